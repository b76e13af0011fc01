"""The assertions on a system, in values that can reach xdist's workers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pytest_judgesheet.audit.result import MIN_QUESTIONS
from pytest_judgesheet.config import Options, Settings
from pytest_judgesheet.errors import BadSetting, JudgesheetError
from pytest_judgesheet.judges.asking import Later
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.measure.datasheet import Metric
from pytest_judgesheet.measure.gates import FINEST
from pytest_judgesheet.running.material import ROLES
from pytest_judgesheet.secrets import mask
from pytest_judgesheet.stimuli.files.columns import check_roles
from pytest_judgesheet.stimuli.order import Dice
from pytest_judgesheet.stimuli.pair import Stimulus, showing
from pytest_judgesheet.text import count
from pytest_judgesheet.using import claims, wording
from pytest_judgesheet.using.bench import Bench, Certified
from pytest_judgesheet.using.claims import Claim, Decided, Scored
from pytest_judgesheet.using.results import Graded, RowResult, ask, caveats, every_result
from pytest_judgesheet.using.rows import Source, SystemRow, paired, read_rows, units


@dataclass(frozen=True)
class Use:
    """Which judge, and how its rows are read."""

    file: Path
    criterion: str | None = None
    reading: Options = frozendict()
    """`column` and `gold_labels`, where they differ from the judge file's."""

    def reader(self, judge: Judge) -> Judge:
        """The judge with these settings too."""
        if not self.reading:
            return judge
        given, own = Settings.read(self.reading), judge.settings
        check_roles(given.column, ROLES, "column")
        column, words = {**own.column, **given.column}, given.gold_labels or own.gold_labels
        return replace(judge, settings=replace(own, column=column, gold_labels=words))


@dataclass(frozen=True)
class Method:
    is_point: bool
    cluster: str | None


@dataclass(frozen=True)
class Conclusion:
    failure: str
    """Empty if the assertion holds."""
    metric: Metric
    properties: Mapping[str, float]


class Assertions:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.notes: dict[str, None] = {}
        """What a user should know even of assertions that held."""

    def check(self, use: Use) -> str:
        """Raises unless the judge is fit for use, and else gives its name."""
        return self.bench.checked(use.file, use.criterion).name

    def summary(self) -> list[str]:
        return [*map(wording.account, self.bench.in_use()), *self.notes]

    def grade_all(self, use: Use, source: Source) -> list[Graded]:
        by = self._judge(use)
        results = every_result(by, read_rows(source, by.judge, by.judge.kind.side_by_side))
        self._note(by, caveats(results))
        return [result.graded for result in results]

    def passes(
        self, use: Use, source: Source, at_least: float | None, at_most: float | None
    ) -> tuple[Graded, str]:
        """The one row's result, and why that is no pass, if it is none."""
        by = self._judge(use)
        judge, has_limit = by.judge, (at_least, at_most) != (None, None)
        if has_limit and not judge.kind.scores:
            raise BadSetting(f"{judge.name} gives no score. Leave the limit out.")
        needs_limit = has_limit or (judge.kind.scores and not judge.scale)
        least = _claim(judge).share(_limit(judge, at_least, at_most)) if needs_limit else 0.5
        (result,) = every_result(by, read_rows(source, judge, judge.kind.side_by_side))
        graded, holds = result.graded, result.judged is not None and result.judged >= least - 1e-9
        notes = self._note(by, caveats([result]))
        if holds:
            return graded, ""
        lines = [f"{by.name} does not pass this answer.", *wording.case(result), *notes]
        return graded, "\n".join(lines)

    def rate(
        self,
        use: Use,
        source: Source,
        limits: tuple[float | None, float | None],
        gold: Path | None,
        method: Method,
    ) -> Conclusion:
        """`limits` are at least and at most, of which one is given."""
        by = self._judge(use)
        judge = by.judge
        claim = _claim(_with_scale(judge))
        claim = _checked(replace(claim, limit=claim.share(_limit(judge, *limits))), method)
        rows = read_rows(source, judge, judge.kind.side_by_side, gold)
        together = _units(rows, rows, judge, method)

        def scored(row: SystemRow) -> Later[Scored]:
            result = ask(by, row)
            return lambda: Scored((done := result()).merit or 0, done)

        def is_labelled(row: SystemRow) -> bool:
            return (row.score if judge.kind.scores else row.given.expected) is not None

        if sum(any(map(is_labelled, unit)) for unit in together) < MIN_QUESTIONS:
            decided = _decide(claim, together, scored, by, method)
            notes = [wording.few_labels(n)] if (n := sum(map(is_labelled, rows))) else []
        else:
            kind = "score" if judge.kind.scores else "winner" if judge.kind.ranks else "grade"
            asked = claims.all_of(together, scored, by.engine)
            decided, notes = claims.corrected(claim, asked, kind, method.is_point), []
        return self._conclusion(claim, decided, by, together, notes)

    def no_worse(
        self, use: Use, source: Source, than: Source, margin: float, method: Method
    ) -> Conclusion:
        by = self._judge(use)
        judge = _with_scale(by.judge)
        worst, best = judge.scale or (0, 1)
        span = abs(best - worst)
        claim = Claim(f"gain in {_claim(judge).noun}", 0, (-span, span), usual=0.5)
        limit = claim.share(-margin)
        if judge.kind.side_by_side:
            claim, limit = Claim("win rate", 0, usual=0.5), 0.5 - margin
        if not 0 < limit <= 0.5:
            most = 0.5 if judge.kind.side_by_side else span
            raise BadSetting(f"margin must be from 0 to under {most:g}, and is {margin:g}.")
        claim = replace(claim, limit=limit)
        rows = read_rows(source, judge, pairs=False)
        pairs = paired(rows, read_rows(than, judge, pairs=False), judge)
        together = _units([new for new, _ in pairs], pairs, judge, method)

        def scored(pair: tuple[SystemRow, SystemRow]) -> Later[Scored]:
            if judge.kind.side_by_side:
                result = ask(by, _side_by_side(*pair))
                return lambda: Scored((done := result()).merit or 0, done)
            new, old = (ask(by, row) for row in pair)
            return lambda: _gain(new(), old())

        unpaired = len(rows) - len(pairs)
        notes = [f"{count(unpaired, 'new row')} with no counterpart left out."] * bool(unpaired)
        decided = _decide(claim, together, scored, by, method)
        return self._conclusion(claim, decided, by, together, notes)

    def _judge(self, use: Use) -> Certified:
        by = self.bench.checked(use.file, use.criterion)
        return replace(by, judge=use.reader(by.judge))

    def _conclusion(
        self,
        claim: Claim,
        decided: Decided,
        by: Certified,
        together: Sequence[Sequence[object]],
        notes: list[str],
    ) -> Conclusion:
        if by.engine.stopped:  # As by another model, in a reply that came after the decision.
            raise JudgesheetError(by.engine.stopped)
        scored = [x for unit in decided.units for x in unit]
        # An earlier answer counts under the row that it is paired with.
        earlier = [replace(x.before, row=x.result.row) for x in scored if x.before]
        results = [*(x.result for x in scored), *earlier]
        notes = self._note(by, [*caveats(results), *notes])
        low, high = sorted(map(claim.figure, (decided.low, decided.high)))
        value = None if decided.value is None else claim.figure(decided.value)
        unread = len({x.row.id for x in results if not x.outcome.readable})
        metric = Metric(
            value=value,
            n=len(scored),
            low=low,
            high=high,
            unit="calls",
            invalid=unread,
            meaning=f"the {claim.noun}",
        )
        outside = len({x.row.id for x in results if x.outside})
        name = f"{by.judge.name}.{claim.noun.replace(' ', '_')}"
        lines = wording.failure(claim, decided, by, list(map(len, together)))
        failure = "" if decided.decision == "pass" else mask("\n".join([*lines, *notes]))
        return Conclusion(failure, metric, {**metric.properties(name), f"{name}.outside": outside})

    def _note(self, by: Certified, notes: Iterable[str]) -> list[str]:
        notes = list(notes)
        self.notes |= dict.fromkeys(f"{by.name}: {note}" for note in notes)
        return notes


def _claim(judge: Judge) -> Claim:
    if judge.kind.scores:
        return Claim("mean score", 0, judge.scale or (0, 1))
    return Claim("win rate" if judge.kind.side_by_side else "pass rate", 0)


def _with_scale(judge: Judge) -> Judge:
    if judge.kind.scores and not judge.scale:
        raise BadSetting(
            f"A mean of {judge.name}'s scores can be decided only on a known scale. Add one to its "
            "file, as in scale: 1..5, and certify it again with --judge-reuse."
        )
    return judge


def _limit(judge: Judge, at_least: float | None, at_most: float | None) -> float:
    """The one that says how good the system must be."""
    is_lower_better = judge.better == "lower"
    limit, other = (at_most, at_least) if is_lower_better else (at_least, at_most)
    if limit is None or other is not None:
        name, better = ("at_most", "lower") if is_lower_better else ("at_least", "higher")
        raise BadSetting(f"For {judge.name} {better} is better, so give {name}, and that alone.")
    return limit


def _checked(claim: Claim, method: Method) -> Claim:
    if not 0 < claim.limit <= 1:
        worst, best = claim.ends
        raise BadSetting(
            f"The {claim.noun} runs from {worst:g} to {best:g}, so a limit of "
            f"{claim.figure(claim.limit):g} tests nothing. Give one between them."
        )
    if claim.limit > 1 - FINEST and not method.is_point:
        raise BadSetting(
            f"No number of rows proves a {claim.noun} of {claim.figure(claim.limit):g}. Allow some "
            'room, or ask that every one of these rows reaches it with rule="point".'
        )
    return claim


def _units[T](
    rows: Sequence[SystemRow], items: Sequence[T], judge: Judge, method: Method
) -> list[list[T]]:
    """An item for each row, in units. Neither they nor their items keep the user's order."""
    dice = Dice(judge.settings.seed, "rows")
    found = dice.shuffled(units(rows, judge, method.cluster))
    return [[items[index] for index in dice.shuffled(unit)] for unit in found]


def _decide[T](
    claim: Claim,
    together: Sequence[Sequence[T]],
    scored: Callable[[T], Later[Scored]],
    by: Certified,
    method: Method,
) -> Decided:
    if method.is_point:
        return claims.as_observed(claim, claims.all_of(together, scored, by.engine))
    return claims.sequentially(claim, together, scored, by.engine, by.judge.settings.confidence)


def _side_by_side(new: SystemRow, old: SystemRow) -> SystemRow:
    shown = new.given.shown
    pair = showing(shown.question, (*shown.answers, *old.given.shown.answers), shown.fields)
    return SystemRow(new.id, Stimulus(pair, note=new.given.note))


def _gain(new: RowResult, old: RowResult) -> Scored:
    """A half is no change. An earlier row without a usable result may have been the best."""
    before = 1 if old.merit is None else old.merit
    return Scored(((new.merit or 0) - before + 1) / 2, new, old)
