"""How one set-up of a judge did on the material of the search."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pytest_judgesheet.judges.asking import Call
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.measure.datasheet import Metric, Result
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.measure.rates import Tally
from pytest_judgesheet.running.rounds import FIRST_FEW
from pytest_judgesheet.stats.rates import wilson
from pytest_judgesheet.stats.sequential import Sample

type Changes = frozendict[str, Any]
"""The options in which a set-up differs from the user's, in the order that they were added."""

WORTH_KEEPING = 2 / 3
"""A repair is followed up if it leaves at most this share of the errors that it was meant for."""
ROOM = 0.7
"""The share of its tolerance that an undecided gate may use, for an exam to be likely to pass."""
TO_NAME_A_LIMIT = 40
"""The draws from which a looser limit is offered."""
_STEP = 0.05
"""Limits that are offered are multiples of this."""


@dataclass(frozen=True)
class Standing:
    """One gate, as far as it was drawn."""

    limit: Limit
    result: Result
    metric: Metric
    tally: Tally | None
    """None for a gate that is not on a rate."""

    @property
    def sample(self) -> Sample:
        if self.tally:
            return self.tally.against(self.limit.op)
        return Sample(1, self.result == "fail", 1)

    @property
    def strain(self) -> float:
        """The share of its tolerance that it uses."""
        if not self.tally:
            return 2.0 * (self.result == "fail")
        return strain_of(self.sample, self.limit)

    @property
    def is_fault(self) -> bool:
        return self.result == "fail" or (self.result == "inconclusive" and self.strain > ROOM)

    @property
    def is_hopeless(self) -> bool:
        """Whether it has failed so badly that more draws would not bring a limit within reach."""
        metric = self.metric
        if self.result != "fail":
            return False
        if self.tally and metric.value is not None and metric.n < TO_NAME_A_LIMIT:
            low, high = wilson(metric.value, metric.n, 0.95)
            at_best = low if self.limit.op == "<=" else high
            metric = metric.model_copy(update={"value": at_best, "n": TO_NAME_A_LIMIT})
        return not within_reach(self.limit, metric)


def within_reach(limit: Limit, metric: Metric) -> Limit | None:
    """A looser limit. None where it may be no better than a coin, or the gate is on no rate."""
    if metric.value is None or metric.low is None:
        return None
    low, high = wilson(metric.value, metric.n, 0.95)
    tolerance = round(math.ceil((high if limit.op == "<=" else 1 - low) / _STEP) * _STEP, 2)
    tolerance = max(tolerance, round(limit.tolerance + _STEP, 2))
    if tolerance > max(0.5, 1.5 * limit.tolerance):
        return None
    value = tolerance if limit.op == "<=" else round(1 - tolerance, 2)
    return Limit(limit.metric, limit.op, value)


def strain_of(sample: Sample, limit: Limit) -> float:
    return sample.loss / (sample.weight or 1) / max(limit.tolerance, 0.001)


@dataclass(frozen=True, eq=False)
class Trial:
    judge: Judge
    changes: Changes
    gates: Mapping[Limit, Standing]
    """A trial ends at its first failed gate, so others may be undecided or missing."""

    @property
    def faults(self) -> list[Limit]:
        return [limit for limit, standing in self.gates.items() if standing.is_fault]

    @property
    def is_within_limits(self) -> bool:
        return all(x.result != "fail" and x.strain <= 1 for x in self.gates.values())

    @property
    def distance(self) -> float:
        """How far it is from passing, as a mean over its gates."""
        return sum(max(0, x.strain - ROOM) for x in self.gates.values()) / len(self.gates)

    def calls(self) -> Iterator[Call]:
        for tally in (each.tally for each in self.gates.values() if each.tally):
            yield from (call for outcome, *_ in tally.counted for call in outcome.calls)

    def first_calls(self) -> Iterator[Call]:
        """Those on short texts that every trial begins with, so that two can be compared."""
        for tally in (each.tally for each in self.gates.values() if each.tally):
            if not tally.declared.arm.after:
                yield from (call for x, *_ in tally.counted[:FIRST_FEW] for call in x.calls)

    def error_rate(self, limits: Iterable[Limit]) -> float:
        """Over the draws of these gates together."""
        samples = [self.gates[limit].sample for limit in limits if limit in self.gates]
        weight = sum(sample.weight for sample in samples)
        return sum(sample.loss for sample in samples) / weight if weight else 1.0
