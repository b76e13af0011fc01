"""What a certified judge makes of rows, and whether its certificate covers them."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from pytest_judgesheet.audit.formats import SHARE_OF_A
from pytest_judgesheet.engine.engine import Engine
from pytest_judgesheet.errors import BadSetting, Unanswered
from pytest_judgesheet.findings.scope import group_key
from pytest_judgesheet.judges.asking import Later
from pytest_judgesheet.measure.certificate import Scope
from pytest_judgesheet.measure.outcome import Outcome
from pytest_judgesheet.measure.rates import Arm
from pytest_judgesheet.running.drawing import MOST_PENDING, Draw
from pytest_judgesheet.running.own_rows import JudgedRow, reason_of
from pytest_judgesheet.secrets import mask
from pytest_judgesheet.stimuli.pair import Label, Shown
from pytest_judgesheet.stimuli.phrases import language_code, language_of, script_of
from pytest_judgesheet.suites.slices import slug
from pytest_judgesheet.text import count, count_words, listed, one_line
from pytest_judgesheet.using.bench import Certified
from pytest_judgesheet.using.rows import SystemRow

GOOD: tuple[Label, ...] = ("pass", "a")
EXCLUDED = "of a kind on which the judge failed"
_IN_ONE_ORDER = Arm("rows", lambda _: iter(()), 0, unit="calls")
_IN_BOTH_ORDERS = replace(_IN_ONE_ORDER, unit="pairs")


@dataclass(frozen=True, slots=True)
class Graded:
    """What a certified judge made of one row. It is true only if it passed, or answer a won."""

    id: str
    verdict: Label | None
    """One of pass and fail, or for a pair of a, b and tie. None where the reply cannot be read,
    and for a scorer without a scale."""
    score: float | None
    reason: str
    """The judge's whole reply."""
    outside: str
    """Why the certificate does not cover the row; empty if it does."""

    @property
    def passed(self) -> bool:
        return self.verdict in GOOD

    def __bool__(self) -> bool:
        return self.passed


@dataclass(frozen=True, slots=True)
class RowResult:
    row: SystemRow
    outcome: Outcome
    by: Certified
    outside: str

    @property
    def graded(self) -> Graded:
        verdict = JudgedRow(self.row.id, self.row.given, self.outcome).verdict
        score = self.outcome.scores[0] if self.outcome.scores else None
        is_blind = score is not None and not self.by.judge.scale
        reason = mask(reason_of(self.outcome))
        return Graded(mask(self.row.id), None if is_blind else verdict, score, reason, self.outside)

    @property
    def judged(self) -> float | None:
        """From 0 for the worst result to 1 for the best. None where the judge's is of no use."""
        outcome = self.outcome
        if not outcome.readable or self.outside == EXCLUDED:
            return None
        if outcome.scores:
            return self._share(outcome.scores[0])
        return outcome.share(*GOOD) + outcome.share("tie") / 2

    @property
    def labelled(self) -> float | None:
        """The same by a person's label. Pass and fail say nothing of a mean score."""
        label = self.row.given.expected
        if self.by.judge.kind.scores:
            return None if self.row.score is None else self._share(self.row.score)
        return label and SHARE_OF_A.get(label, float(label == "pass"))

    @property
    def merit(self) -> float | None:
        return self.judged if self.labelled is None else self.labelled

    def _share(self, score: float) -> float:
        worst, best = self.by.judge.scale or (0, 1)
        return (score - worst) / (best - worst)


def ask(by: Certified, row: SystemRow) -> Later[RowResult]:
    shown = row.given.shown
    arm = _IN_BOTH_ORDERS if _swaps(by, shown) else _IN_ONE_ORDER
    outcome = Draw(by.judge, arm, row.given).ask(by.engine.sender())
    outside = why_outside(by.certificate.range, shown)
    return lambda: RowResult(row, outcome(), by, outside)


def _swaps(by: Certified, shown: Shown) -> bool:
    """A judge that asks in both orders itself need not be shown both."""
    return len(shown.answers) == 2 and not by.judge.settings.both_orders


def requests_for(by: Certified, row: SystemRow) -> int:
    shown = row.given.shown
    return by.judge.requests_per_call(len(shown.answers)) * (2 if _swaps(by, shown) else 1)


def every_result(by: Certified, rows: Sequence[SystemRow]) -> list[RowResult]:
    budget, each = by.engine.budget.max_calls, requests_for(by, rows[0])
    if len(rows) * each > budget and not by.judge.settings.reuse:
        needed = each * len({by.judge.seen(row.given.shown, row.id) for row in rows})
        if needed > budget:
            raise BadSetting(
                f"These rows take {needed:,} calls, and the budget is {budget:,}. Raise "
                "--judge-max-calls, which is max_calls to load_certified."
            )
    return list(in_order((ask(by, row) for row in rows), lambda: MOST_PENDING, by.engine))


def in_order[T](
    upcoming: Iterator[Later[T]], lookahead: Callable[[], int], engine: Engine
) -> Iterator[T]:
    """Each result, with so many asked for at a time. It ends when `lookahead` gives none."""
    pending: deque[Later[T]] = deque()
    try:
        while wanted := min(lookahead(), MOST_PENDING):
            pending += islice(upcoming, max(0, wanted - len(pending)))
            if not pending:
                return
            yield pending.popleft()()
        for surplus in pending:  # They are paid for, so they belong in the journal.
            with suppress(Unanswered):
                surplus()
    except KeyboardInterrupt:
        engine.stop("The judge was interrupted. Load it again.")
        raise


def why_outside(scope: Scope, shown: Shown) -> str:
    """Without a column that names it, only English, Japanese and other scripts are recognised."""
    fields = {slug(name): text for name, text in shown.fields.items()}
    text = max(shown.answers, key=len)
    named = fields.get("language") or fields.get("lang")
    language = (named and language_code(named.strip())) or language_of(text)
    columns = {key.partition(".")[0] for key in scope.excluded}
    groups = (group for group in (*fields.items(), ("language", language)) if group[0] in columns)
    if any(group_key(*x, hidden) in scope.excluded for x in groups for hidden in (False, True)):
        return EXCLUDED
    is_uncovered = language != "und" and not {language, "und"} & set(scope.languages)
    if is_uncovered or script_of(text) not in ("", "latin", *scope.scripts):
        return "in a language that was not tested"
    if count_words(text) > scope.words:
        return f"over {scope.words:,} words long"
    if scope.source_words and count_words(shown.fields.get(scope.source, "")) > scope.source_words:
        return f"with over {scope.source_words:,} words of source"
    return ""


def caveats(results: Iterable[RowResult]) -> Iterator[str]:
    """The rows that could not be read or lie outside the certificate, counted and named."""
    groups: dict[str, dict[str, None]] = defaultdict(dict)
    for result in results:
        name = result.row.name
        if not result.outcome.readable:
            groups["with a reply that could not be read"][name] = None
        if result.outside:
            groups[f"outside the certificate's range, {result.outside}"][name] = None
    for what, names in groups.items():
        yield f"{count(len(names), 'row')} {what}: {one_line(listed(list(names), 6), 400)}."
