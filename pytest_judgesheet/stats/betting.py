"""An anytime-valid test of a mean of values in [0, 1] that gains from their varying little.

A gambler stakes a fixed share of their wealth on each value being above the limit. If the mean is
not, the wealth ever grows 1 / alpha times with probability at most alpha (Waudby-Smith and Ramdas
2024). For values of 0 and 1 this is the test of `sequential`, which takes every value for a coin's
toss. It would need thousands of rows where two systems mostly tie, and this one about a hundred.
"""

import math
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pytest_judgesheet.stats.sequential import first_count, nearest_ruled_out

type Draws = Mapping[tuple[float, float], int]
"""Each value with its weight, which is at most 1, and how often they came."""

_STAKES = 1 - ((np.arange(64) + 0.5) / 64) ** 2
"""The shares that are staked. An even split over them amounts to the prior of `sequential`."""
_EVEN = np.full(len(_STAKES), 1 / len(_STAKES))
_MOSTLY_BOLD = (_EVEN + (np.arange(len(_STAKES)) == np.abs(_STAKES - 0.8).argmin())) / 2
"""Half goes on the stake that is best where a fifth of the faults that are allowed occur."""


class Wager:
    """Bets that the mean is above a limit between 0 and 1, and also that it is below."""

    def __init__(self, limit: float, confidence: float, bold: bool = False) -> None:
        """`bold` is quicker where faults are rare, and slower where the mean is near the limit."""
        self._split = np.log(_MOSTLY_BOLD if bold else _EVEN)
        self._limit, self._goal = limit, -math.log1p(-confidence)
        self._draws: Counter[tuple[float, float]] = Counter()
        self._above = self._below = np.zeros_like(_STAKES)
        self._total = self._weight = 0.0

    def add(self, value: float, weight: float) -> None:
        self._draws[value, weight] += 1
        self._above = self._above + _gain(value, weight, self._limit, above=True)
        self._below = self._below + _gain(value, weight, self._limit, above=False)
        self._total, self._weight = self._total + value * weight, self._weight + weight

    @property
    def mean(self) -> float:
        return self._total / self._weight

    @property
    def is_behind(self) -> bool:
        return self._total < self._limit * self._weight

    @property
    def shows_above(self) -> bool:
        return self._is_won(self._above)

    @property
    def shows_below(self) -> bool:
        return self._is_won(self._below)

    def would_show_above(self, more: Draws) -> bool:
        return self._is_won(self._above + _gains(more, self._limit, above=True))

    def draws_to_show_above(self, value: float, weight: float) -> float:
        """How many more of these it would take."""
        gain = _gain(value, weight, self._limit, above=True)
        found = value > self._limit and first_count(lambda n: self._is_won(self._above + n * gain))
        return found or math.inf

    def bound(self, upper: bool) -> float:
        """The nearest limit that the draws rule out on that side."""
        return nearest_ruled_out(
            self.mean, upper, lambda limit: self._is_won(_gains(self._draws, limit, not upper))
        )

    def _is_won(self, log_wealth: NDArray[np.float64]) -> bool:
        return bool(np.logaddexp.reduce(log_wealth + self._split) >= self._goal)


@lru_cache(maxsize=1024)
def _gain(value: float, weight: float, limit: float, above: bool) -> NDArray[np.float64]:
    return _gains({(value, weight): 1}, limit, above)


def _gains(draws: Draws, limit: float, above: bool) -> NDArray[np.float64]:
    """The log of what the draws multiply each stake's wealth by. The worst draw loses the stake."""
    most_lost = limit if above else limit - 1
    returns = [weight * (value - limit) / most_lost for value, weight in draws]
    return np.asarray(np.dot(list(draws.values()), np.log1p(np.outer(returns, _STAKES))))
