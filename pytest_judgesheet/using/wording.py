"""What a user reads of a claim about their system: the figure, the worst rows, and what to do."""

from collections.abc import Iterator, Sequence

from pytest_judgesheet.audit.result import MIN_QUESTIONS
from pytest_judgesheet.findings.provenance import usage
from pytest_judgesheet.report.printing import money
from pytest_judgesheet.text import count, figure, one_line
from pytest_judgesheet.using.bench import Certified, near
from pytest_judgesheet.using.claims import Claim, Decided, Scored
from pytest_judgesheet.using.results import RowResult

WORST_SHOWN = 5
_POINT = 'or for a small fixed set compare the figure itself, with no guarantee, with rule="point"'


def failure(claim: Claim, decided: Decided, by: Certified, sizes: Sequence[int]) -> Iterator[str]:
    """`sizes` has the number of rows in each unit, asked or not."""
    is_floor = claim.ends[0] < claim.ends[1]
    limit = f"{claim.figure(claim.limit):g}"
    if decided.decision == "fail":
        yield f"The {claim.noun} is {'below' if is_floor else 'above'} {limit}."
    else:
        wanted = f"at {'least' if is_floor else 'most'} {limit}"
        yield f"Inconclusive: these rows do not show that the {claim.noun} is {wanted}."
    if decided.value is not None:
        yield f"{_measured(claim, decided, by, sizes)}."
    scored = sorted((x for unit in decided.units for x in unit), key=lambda x: x.share)
    if worst := [x for x in scored if x.share < claim.usual - 1e-9]:
        yield f"The worst of them ({min(len(worst), WORST_SHOWN)} of {len(worst):,}):"
        yield from (line for each in worst[:WORST_SHOWN] for line in _case(each))
    if decided.decision != "fail":
        yield _way_out(claim, decided, sizes, by.judge.settings.confidence)


def _measured(claim: Claim, decided: Decided, by: Certified, sizes: Sequence[int]) -> str:
    assert decided.value is not None
    limit = claim.figure(claim.limit)
    low, high = sorted(map(claim.figure, (decided.low, decided.high)))
    shown = f"{figure(claim.figure(decided.value), limit)} "
    shown += f"(interval {figure(low, limit)} to {figure(high, limit)})"
    asked = f"{sum(map(len, decided.units)):,} of {count(sum(sizes), 'row')}"
    if decided.uncorrected is None:
        return f"As {by.name} judged it, it is {shown}, on {asked}"
    judged = figure(claim.figure(decided.uncorrected))
    return f"Corrected by a person's labels it is {shown}, on {asked}. {by.name} gave {judged}"


def _way_out(claim: Claim, decided: Decided, sizes: Sequence[int], confidence: float) -> str:
    if decided.label_fault:
        return (
            f"The labels cannot correct the figure: {decided.label_fault} To go without them, get "
            'the judge with column={"label": ""}.'
        )
    if decided.uncorrected is not None:
        return "The interval is as wide as the labels are few. Label more rows, drawn at random."
    together = ""
    if len(sizes) < sum(sizes):
        together = (
            f" Rows that share a question or an id count as one, so these are {len(sizes):,}, and "
            f"weigh as {sum(sizes) / max(sizes):,.0f} of the largest. If another column says which "
            'belong together, name it with cluster="COLUMN".'
        )
    needed = claim.wager(confidence).draws_to_show_above(claim.usual, 1)
    least = f"A system with no fault takes {needed:,} rows. " if needed < float("inf") else ""
    return f"{least}Give more rows, loosen the limit, {_POINT}.{together}"


def _case(scored: Scored) -> Iterator[str]:
    before = f", and was {_said(scored.before)}" if scored.before else ""
    yield from case(scored.result, before)


def case(result: RowResult, more: str = "") -> Iterator[str]:
    shown, lines = result.row.given.shown, [x for call in result.outcome.calls for x in call.lines]
    where = f"calls.jsonl line {', '.join(map(str, lines))}" if lines else "no call"
    yield f"  {one_line(result.row.name, 60)}: {_said(result)}{more}  ({where})"
    if shown.question:
        yield f"    question: {_ends_of(shown.question, 200)}"
    names = ("answer",) if len(shown.answers) == 1 else ("answer", "against")
    for name, answer in zip(names, shown.answers, strict=True):
        yield f"    {name}: {one_line(answer, 200)}"
    yield f"    judge: {_ends_of(result.graded.reason, 600)}"


def _ends_of(text: str, width: int) -> str:
    """A conversation's last turn and a judge's conclusion stand at the end."""
    line = one_line(text, 10 * len(text))  # An escape has up to ten characters.
    return line if len(line) <= width else f"{line[: width // 3]}…{line[-2 * width // 3 :]}"


def _said(result: RowResult) -> str:
    graded, label = result.graded, result.row.given.expected or result.row.score
    words = {"a": "won", "b": "lost", None: "unreadable"}
    said = (
        words.get(graded.verdict, graded.verdict) if graded.score is None else f"{graded.score:g}"
    )
    return f"{said}, labelled {label}" if label is not None else str(said)


def few_labels(labelled: int) -> str:
    return (
        f"A person's label took the place of the judge's verdict in {count(labelled, 'row')}. To "
        f"correct the whole rate takes labels on {MIN_QUESTIONS} questions."
    )


def account(by: Certified) -> str:
    """What a judge is, and what its use has cost."""
    engine = by.engine
    used = usage(list(engine.entries), engine.budget, engine.timed_out, 0)
    reused = f", {used.reused:,} reused" * bool(used.reused)
    certificate = by.certificate
    weaker = " under rule point" * (certificate.rule == "point")
    weaker += " for a narrowed range" * certificate.range.narrowed
    return (
        f"{by.name}, certified on {certificate.time[:10]}{weaker}: {count(used.calls, 'call')}"
        f"{reused}, cost {money(used.cost)}, in {near(engine.journal.path)}"
    )
