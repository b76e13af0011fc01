"""Decides a claim about a system from a certified judge's results on its rows.

Rows that belong together are one draw, weighed by their number, so the claim is about the mean over
rows. A row without a usable result counts against it.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from statistics import fmean

from pytest_judgesheet.audit.formats import Row
from pytest_judgesheet.audit.result import Headline
from pytest_judgesheet.engine.engine import Engine
from pytest_judgesheet.judges.asking import Later
from pytest_judgesheet.measure.datasheet import Result
from pytest_judgesheet.running.drawing import MOST_PENDING
from pytest_judgesheet.stats import means
from pytest_judgesheet.stats.betting import Wager
from pytest_judgesheet.stats.sequential import draws_ahead
from pytest_judgesheet.using.results import RowResult, in_order

SPARE = 2
"""Units are plenty while this many times those that a sound system would take are left."""
FOR_DIAGNOSIS = 100
"""So few rows are asked even where they could not pass, since they may show what is wrong."""


@dataclass(frozen=True)
class Claim:
    """That a mean is at least `limit`. It is worked out in shares, from 0 at worst to 1 at best."""

    noun: str
    limit: float
    ends: tuple[float, float] = (0, 1)
    """The worst figure and the best, in the user's terms."""
    usual: float = 1
    """The share that a sound system mostly gets."""

    def wager(self, confidence: float) -> Wager:
        return Wager(self.limit, confidence, bold=self.usual == 1)

    def figure(self, share: float) -> float:
        return self.ends[0] + share * (self.ends[1] - self.ends[0])

    def share(self, figure: float) -> float:
        return (figure - self.ends[0]) / (self.ends[1] - self.ends[0])


@dataclass(frozen=True, slots=True)
class Scored:
    share: float
    result: RowResult
    before: RowResult | None = None


@dataclass(frozen=True)
class Decided:
    decision: Result
    units: list[list[Scored]] = field(default_factory=list)
    value: float | None = None
    low: float = 0
    high: float = 1
    """These three are shares."""
    uncorrected: float | None = None
    label_fault: str = ""


def sequentially[T](
    claim: Claim,
    units: Sequence[Sequence[T]],
    ask: Callable[[T], Later[Scored]],
    engine: Engine,
    confidence: float,
) -> Decided:
    """Ask the units in this order until the claim is decided."""
    largest, rows = max(map(len, units)), sum(map(len, units))
    wager, weight = claim.wager(confidence), rows / len(units) / largest
    flawless = Counter((1.0, len(unit) / largest) for unit in units)  # Those still to come.
    asked: list[list[Scored]] = []

    def to_pass() -> float:
        return wager.draws_to_show_above(claim.usual, weight)

    def lookahead() -> int:
        """It depends on the results alone, so the same rows are asked at any concurrency."""
        is_lost = rows > FOR_DIAGNOSIS and not wager.would_show_above(+flawless)
        if wager.shows_above or wager.shows_below or is_lost:
            return 0
        return draws_ahead(len(asked), None if wager.is_behind else to_pass())

    def upcoming() -> Iterator[Later[list[Scored]]]:
        """One row stands for its unit while there are units to spare."""
        for left, unit in zip(count(len(units), -1), units, strict=False):
            can_spare = len(unit) > 1 and left >= SPARE * to_pass()
            yield _together(map(ask, unit[:1] if can_spare else unit))

    for scored in in_order(upcoming(), lookahead, engine):
        share = len(units[len(asked)]) / largest
        wager.add(fmean(x.share for x in scored), share)
        flawless[1.0, share] -= 1
        asked.append(scored)
    if not asked:
        return Decided("inconclusive")
    decision: Result = (
        "pass" if wager.shows_above else "fail" if wager.shows_below else "inconclusive"
    )
    return Decided(decision, asked, wager.mean, wager.bound(False), wager.bound(True))


def all_of[T](
    units: Sequence[Sequence[T]], ask: Callable[[T], Later[Scored]], engine: Engine
) -> list[list[Scored]]:
    asking = (_together(map(ask, unit)) for unit in units)
    return list(in_order(asking, lambda: MOST_PENDING, engine))


def _together(asked: Iterable[Later[Scored]]) -> Later[list[Scored]]:
    sent = list(asked)
    return lambda: [each() for each in sent]


def as_observed(claim: Claim, units: list[list[Scored]]) -> Decided:
    value, low, high, _ = means.mean(Counter(tuple(x.share for x in unit) for unit in units))
    return Decided("pass" if value >= claim.limit - 1e-9 else "fail", units, value, low, high)


def corrected(claim: Claim, units: list[list[Scored]], kind: str, is_point: bool) -> Decided:
    """By a person's labels, as an audit does. `kind` is the audit's word for the results."""
    every = [(index, x.result) for index, unit in enumerate(units) for x in unit]
    rows = [
        Row(index, _figure(claim, x.judged), None, _figure(claim, x.labelled), ("", ""), None)
        for index, x in every
        if x.merit is not None
    ]
    judged = fmean(result.judged or 0 for _, result in every)
    headline = Headline(kind, rows)
    if not (headline.values and headline.corrected):
        fault = headline.label_fault if headline.values else "no reply could be read."
        return replace(as_observed(claim, units), decision="inconclusive", label_fault=fault)
    usable = len(rows) / len(every)
    value, *ends = (usable * claim.share(figure) for figure in headline.corrected[:3])
    low, high = (value, value) if is_point else sorted(ends)
    decision: Result = (
        "pass" if low >= claim.limit else "fail" if high < claim.limit else "inconclusive"
    )
    return Decided(decision, units, value, min(ends), max(ends), uncorrected=judged)


def _figure(claim: Claim, share: float | None) -> float | None:
    return None if share is None else claim.figure(share)
