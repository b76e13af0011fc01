"""One arm's outcomes in draw order, and what they decide. No call is made here."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace

from pytest_judgesheet.measure.datasheet import Metric, Op, Result, Trace
from pytest_judgesheet.measure.gates import Limit, Rule
from pytest_judgesheet.measure.outcome import Outcome
from pytest_judgesheet.measure.rates import Advice, Arm, Quantity, Rate, Tally
from pytest_judgesheet.stats.rates import wilson
from pytest_judgesheet.stats.sequential import Sample, draws_ahead, flawless_draws

THINNEST = 3
"""An arm draws at most this many times the cap of a gate that is about only some of its draws."""


class Evidence:
    def __init__(
        self,
        arm: Arm,
        size: int,
        rates: Iterable[Rate],
        gates: Iterable[Limit],
        rule: Rule,
    ) -> None:
        self.arm = arm
        self.size = size
        self.rule = rule
        self.outcomes: list[Outcome] = []
        self.tallies = {declared.name: Tally(declared) for declared in rates}
        self.results: dict[Limit, Result] = dict.fromkeys(
            gates, "inconclusive" if arm.length == 0 else "not_measured"
        )
        self.problem: str | None = None
        """Why the arm was left unfinished, if it was."""
        self.untried = False
        """Whether it was not drawn, since the judge had not passed an arm that it comes after."""
        self.stopped = ""
        """Why it was cut short, where the judge failed elsewhere."""
        self.advice: Advice | None = None
        """What looking into a failure has found."""
        self.cleared: set[tuple[Limit, object]] = set()
        """Gates, each with a group of tasks that it missed and did not miss when asked again."""

    @property
    def n(self) -> int:
        return len(self.outcomes)

    @property
    def done(self) -> bool:
        is_decided = self.n >= self.size and "not_measured" not in self.results.values()
        return is_decided or self.untried or bool(self.stopped)

    @property
    def passed(self) -> bool:
        """Whether it has gates, and every one passed."""
        return set(self.results.values()) == {"pass"}

    @property
    def failed(self) -> bool:
        """Whether it has ended without a pass."""
        return self.untried or not {"fail", "inconclusive"}.isdisjoint(self.results.values())

    @property
    def has_faults(self) -> bool:
        """Whether any draw has gone against the judge under one of its gates."""
        return any(self.tallies[limit.metric].against(limit.op).loss for limit in self.results)

    def add(self, outcome: Outcome) -> None:
        for tally in self.tallies.values():
            tally.add(outcome)
        self.outcomes.append(outcome)
        if self.n >= self.size:
            for limit, earlier in self.results.items():
                self.results[limit] = self._decide(limit, earlier)

    def stop(self, reason: str) -> None:
        """Draw no more. A failure that the draws so far prove stands, however few they are."""
        self.stopped = reason
        for limit in filter(self.rule.tests, self.results):
            if self.tallies[limit.metric].n and self._decide(limit, "not_measured") == "fail":
                self.results[limit] = "fail"

    def is_about_to_fail(self, draws: int) -> bool:
        """Whether a gate would fail within so many draws in all, at its rate so far."""
        for limit in filter(self.rule.tests, self.results):
            tally = self.tallies[limit.metric]
            sample, growth = tally.against(limit.op), draws / max(1, self.n)
            later = Sample(draws, sample.loss * growth, sample.weight * growth)
            if tally.n and later.shows(limit.tolerance, False, self.rule.confidence):
                return True
        return False

    def lookahead(self) -> int:
        """How many draws past the last one counted are worth having asked for.

        It depends on the outcomes alone, so a run makes the same calls at any concurrency.
        """
        if self.n < self.size:
            return self.size - self.n
        undecided = (limit for limit, result in self.results.items() if result == "not_measured")
        return max(map(self._lookahead, undecided), default=0)

    def rate(self, name: str) -> Metric | None:
        """One property's metric so far, with its bounds; None where nothing has been drawn."""
        if not self.n:
            return None
        tally = self.tallies[name]
        gates = {limit: result for limit, result in self.results.items() if limit.metric == name}
        low, high = bounds(tally, gates, self.rule) if tally.n else (None, None)
        return Metric(
            value=tally.value,
            n=tally.n,
            low=low,
            high=high,
            unit=self.arm.unit,
            invalid=tally.unread,
            meaning=tally.declared.meaning,
            better=tally.declared.better,
            trace=self._trace(tally),
        )

    def _trace(self, tally: Tally) -> Trace | None:
        if not self.arm.source or not tally.declared.better:
            return None
        losses = tally.losses(">=" if tally.declared.better == "higher" else "<=")
        return Trace(draws=self.arm.source, faults="".join(str(round(2 * x)) for _, x in losses))

    def _decide(self, limit: Limit, earlier: Result) -> Result:
        sample = self.tallies[limit.metric].against(limit.op)
        within = sample.loss <= limit.tolerance * sample.weight + 1e-9
        side: Result = "pass" if within else "fail"
        if not self.rule.tests(limit):
            return side if sample.n else "inconclusive"
        # While another gate keeps the arm going, a decision holds unless the rate changes sides.
        risk = (1 - self.rule.confidence) / (1 if within else self.arm.one_of)
        if earlier == side or sample.shows(limit.tolerance, within, 1 - risk):
            return side
        return "not_measured" if self._room(limit) > 0 else "inconclusive"

    def _room(self, limit: Limit) -> int:
        cap = self.rule.cap(limit)
        most = THINNEST * cap if self.arm.length is None else self.arm.length
        return min(cap - self.tallies[limit.metric].n, most - self.n)

    def _lookahead(self, limit: Limit) -> int:
        sample = self.tallies[limit.metric].against(limit.op)
        is_behind = sample.loss > limit.tolerance * sample.weight
        to_pass = (
            None if is_behind else flawless_draws(sample, limit.tolerance, self.rule.confidence)
        )
        return min(draws_ahead(self.n, to_pass), self._room(limit))


type Drawn = Mapping[str, Evidence]
"""A run's evidence, by the name of the arm."""


@dataclass(frozen=True, eq=False)
class Figure(Quantity):
    """A number that is worked out from whole arms. A gate compares it as observed."""

    sources: Sequence[Arm]
    compute: Callable[[Drawn, Sequence[Arm]], Metric | None]
    """From a run's evidence and those of its sources that can be drawn."""
    _: KW_ONLY
    spans_gates: bool = False
    """Whether it is a share of all that is drawn for the other gates."""
    proves_failure: Callable[[Limit, Sequence[Evidence]], bool] | None = None
    """Whether its arms already show it to fail a gate, though they may be unfinished."""
    diagnose: Callable[[Sequence[Evidence]], Advice] | None = None
    """For a count of arms that failed their own tests, which those were."""

    @property
    def arms(self) -> tuple[Arm, ...]:
        return tuple(self.sources)


def measure(declared: Quantity, drawn: Drawn) -> Metric | None:
    """Its metric so far; None where nothing of it has been drawn."""
    if not isinstance(declared, Figure):
        return drawn[declared.arms[0].name].rate(declared.name)
    metric = declared.compute(drawn, declared.arms)
    described = {"meaning": declared.meaning, "better": declared.better}
    return metric and metric.model_copy(update=described)


def tally_of(declared: Quantity, drawn: Drawn) -> Tally | None:
    """None for a figure, which counts no draws."""
    return drawn[declared.arm.name].tallies[declared.name] if isinstance(declared, Rate) else None


def unfinished(declared: Quantity, drawn: Drawn) -> str | None:
    """Why its arms are unfinished, if they are."""
    waiting = (drawn[arm.name] for arm in declared.arms if not drawn[arm.name].done)
    return next((evidence.problem or "The run ended before it." for evidence in waiting), None)


def why_spared(declared: Quantity, drawn: Drawn) -> str:
    """Why no more calls were spent on it, if that was for a failure elsewhere."""
    for evidence in (drawn[arm.name] for arm in declared.arms):
        if evidence.stopped:
            return f"{evidence.stopped}, so no more calls were spent on it."
        if evidence.untried and isinstance(declared, Rate):
            return (
                "The judge did not pass the same test on short texts, so no call was spent on it."
            )
    return ""


def result_of(limit: Limit, declared: Quantity, drawn: Drawn) -> Result:
    if isinstance(declared, Rate):
        return drawn[declared.arm.name].results[limit]
    assert isinstance(declared, Figure)
    evidence = [drawn[arm.name] for arm in declared.arms]
    if declared.proves_failure and declared.proves_failure(limit, evidence):
        return "fail"
    if unfinished(declared, drawn) or any(each.stopped for each in evidence):
        return "not_measured"
    metric = measure(declared, drawn)
    if metric is None or metric.value is None:
        return "inconclusive"
    return "pass" if limit.allows(metric.value) else "fail"


def spans_gates(declared: Quantity) -> bool:
    return isinstance(declared, Figure) and declared.spans_gates


def bounds(tally: Tally, gates: Mapping[Limit, Result], rule: Rule) -> tuple[float, float]:
    """A gated rate's bounds invert its test. Invalid replies widen the side against the judge."""
    ceiling = any(limit.op == "<=" for limit in gates) or tally.declared.better != "higher"
    least, most = tally.hits, tally.hits + (tally.unread if ceiling else 0)
    n, total = tally.n, tally.total
    tested = [limit for limit in gates if rule.tests(limit)]
    if not tested:
        low = wilson(least / total, n, rule.confidence)[0]
        high = wilson(most / total, n, rule.confidence)[1]
    else:
        # A floor and a ceiling are different tests. With both, the wider bound holds for each.
        ops = {limit.op for limit in tested}
        low = min(_inverted(Sample(n, least, total), op, False, rule.confidence) for op in ops)
        high = max(_inverted(Sample(n, most, total), op, True, rule.confidence) for op in ops)
    # A limit ruled out at any draw stays ruled out, though the arm went on for another gate.
    for limit in tested:
        if gates[limit] == ("pass" if limit.op == "<=" else "fail"):
            high = min(high, limit.value)
        elif gates[limit] == "pass" or (gates[limit] == "fail" and not tally.unread):
            low = max(low, limit.value)
    return low, max(high, tally.value or 0)


def _inverted(hits: Sample, op: Op, upper: bool, confidence: float) -> float:
    if op == "<=":
        return hits.bound(upper, confidence)
    return 1 - replace(hits, loss=hits.weight - hits.loss).bound(not upper, confidence)
