"""An anytime-valid test of a mean of losses in [0, 1] against a limit.

The evidence is a likelihood ratio mixed over a Beta(0.5, 1) prior cut at the limit (Robbins 1970).
Each factor is convex in a draw's loss and weight, so it stays a supermartingale where they are
fractions, and by Ville's inequality it ever reaches 1 / alpha with probability at most alpha.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

lazy from scipy.special import betainc, betaln

HORIZON = 10**7
"""No search for a number of draws looks further."""


@lru_cache(maxsize=1 << 17)
def log_evidence(loss: float, n: float, limit: float, under: bool) -> float:
    """The log e-value for the mean being under the limit, or over it, given the total loss."""
    a, b = loss + 0.5, n - loss + 1
    posterior = float(betainc(a, b, limit) if under else betainc(b, a, 1 - limit))
    if posterior <= 0:
        return -math.inf
    prior = 2 * (math.sqrt(limit) if under else 1 - math.sqrt(limit))
    at_limit = loss * math.log(limit) + (n - loss) * math.log1p(-limit)
    return math.log(posterior) + float(betaln(a, b)) - math.log(prior) - at_limit


@dataclass(frozen=True, slots=True)
class Sample:
    """`loss` out of `weight`, over n draws. A draw weighs under 1 where only one call counts."""

    n: int
    loss: float
    weight: float

    def shows(self, limit: float, under: bool, confidence: float) -> bool:
        """Whether the evidence puts the rate under the limit, or over it."""
        if (self.loss < limit * self.weight) != under:
            return False
        return log_evidence(self.loss, self.weight, limit, under) >= -math.log1p(-confidence)

    def bound(self, upper: bool, confidence: float) -> float:
        """The nearest limit that the test would rule out on that side."""
        shows = partial(self.shows, under=upper, confidence=confidence)
        return nearest_ruled_out(self.loss / self.weight, upper, shows)

    def draws_to_show(self, limit: float, rate: float, confidence: float) -> int | None:
        """How many more draws at this rate would decide the test. None if too many to say."""

        def decided(more: int) -> bool:
            later = Sample(self.n + more, self.loss + rate * more, self.weight + more)
            return later.shows(limit, rate < limit, confidence)

        return first_count(decided)


def nearest_ruled_out(mean: float, upper: bool, is_ruled_out: Callable[[float], bool]) -> float:
    """The limit closest to a mean, on one side of it, that a test rules out."""
    inside, outside = mean, float(upper)
    while abs(outside - inside) > 1e-9:
        middle = (inside + outside) / 2
        if is_ruled_out(middle):
            outside = middle
        else:
            inside = middle
    return outside


def draws_ahead(n: int, to_pass: float | None) -> int:
    """How many draws past the n counted are worth having asked for.

    `to_pass` are the fewest that could pass the test, or None where the mean is beyond its limit.
    """
    if to_pass is None:
        # It may fail at any draw, and calls past that one are wasted.
        # A long run can afford a tenth more, to keep requests in flight.
        return 2 + n // 10
    # It cannot pass sooner. A fault has shown itself before the draws have doubled.
    return int(min(n + 2, to_pass))


def first_count(holds: Callable[[int], bool]) -> int | None:
    """The first count from 1 at which a condition holds that, once true, stays true."""
    high = 1
    while not holds(high):
        if high > HORIZON:
            return None
        high *= 2
    return bisect_left(range(high), True, lo=high // 2 + 1, key=holds) if high > 1 else 1


@lru_cache(maxsize=1 << 16)
def flawless_draws(sample: Sample, limit: float, confidence: float) -> int:
    """The fewest further draws that could put the rate under the limit."""
    return sample.draws_to_show(limit, 0.0, confidence) or HORIZON
