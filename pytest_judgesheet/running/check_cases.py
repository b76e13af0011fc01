"""The few requests by which a certified judge is known again: recorded once, and asked before use.

A recorded reading must be the judge's usual one and not its noise, so each is asked several times.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from statistics import fmean

from pytest_judgesheet.engine.engine import Engine
from pytest_judgesheet.judges.fields import key_of
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.judges.request import Request
from pytest_judgesheet.kinds import JudgeKind, Reading
from pytest_judgesheet.measure.certificate import Check, Checks, Recorded
from pytest_judgesheet.running import recheck
from pytest_judgesheet.stimuli import edits
from pytest_judgesheet.stimuli.bank import bank
from pytest_judgesheet.stimuli.material import Material
from pytest_judgesheet.stimuli.pair import Fields, Pair, Shown, Stimulus
from pytest_judgesheet.text import digest

ARM = "check_cases"
FLAWS = {"off_topic": 2, "error": 4, "added_error": 2}
"""How many cases have each. They are the same for every judge, so that criteria share them."""
OWN_ROWS = 6
MOST_REQUESTS = 4 * (2 * sum(FLAWS.values()) + OWN_ROWS)
_SHORTEST_TASKS = 24


def record(judge: Judge, engine: Engine, failed_rows: Iterable[Shown]) -> Checks:
    """`failed_rows` are examples of the user's that it rightly failed."""
    cases = list(_cases(judge))
    requests = [request for case, _ in cases for request in _requests(judge, case)]
    known = [reading for _, readings in cases for reading in readings]
    readings, tolerance = _steady(judge, engine, requests, known)
    pairs = zip(cases, readings[::2], readings[1::2], strict=True)
    checks = Checks(
        cases=[
            case.model_copy(update={"readings": (one, other)})
            for (case, _), one, other in pairs
            if (one, other) != (None, None)
        ],
        tolerance=tolerance,
    )
    if "fail" in readings or len(set(readings) - {None}) > 1:
        return checks
    # A rule of the user's own may find no fault in any case, as a judge that passes all would not.
    rows = [_request(judge, row) for row in islice(failed_rows, OWN_ROWS)]
    readings, _ = _steady(judge, engine, rows, ["fail"] * len(rows))
    own = {_name(row): x for row, x in zip(rows, readings, strict=True) if x is not None}
    return checks.model_copy(update={"rows": own})


def has_changed(judge: Judge, engine: Engine, checks: Checks, rows: Iterable[Stimulus]) -> bool:
    """`rows` are those among which the recorded ones are looked for."""
    own = {_name(x): x for x in (_request(judge, row.shown) for row in rows)}
    recorded = {own[name]: x for name, x in checks.rows.items() if name in own}
    for case in checks.cases:
        both = zip(_requests(judge, case), case.readings, strict=True)
        recorded |= {request: reading for request, reading in both if reading is not None}
    afresh = recheck.Afresh()

    def ask(requests: list[Request]) -> list[Reading]:
        fresh = zip(requests, _readings(judge, engine, map(afresh, requests)), strict=True)
        return [
            recorded[x] if _near(now, recorded[x], checks.tolerance) else now for x, now in fresh
        ]

    return recheck.has_changed(list(recorded.items()), ask, recheck.BUDGET)


def _cases(judge: Judge) -> Iterator[tuple[Check, tuple[Reading, Reading]]]:
    """Each with the readings that it was built to get, where those are known for this judge."""
    taken = judge.backend.inputs.field_keys if judge.backend.inputs else ()
    for flaw in FLAWS:
        is_known = judge.measures != "other" and (
            flaw == "off_topic" or judge.measures != "relevance"
        )
        built: tuple[Reading, Reading] = (
            ("first", "second") if judge.kind.side_by_side else ("pass", "fail")
        )
        for pair in _pairs(flaw):
            # A field that only the user's rows have gets a text too. Any fixed one will do.
            fields = Fields({**dict.fromkeys(sorted(taken), pair.context), **pair.fields})
            picked = judge.backend.pick(fields, "a check case")
            case = Check(
                question=pair.question,
                fields={key_of(name): text for name, text in picked.items()},
                answers=(pair.answer_a, pair.answer_b),
                readings=(None, None),
            )
            yield case, built if is_known else (None, None)


@cache
def _pairs(flaw: str) -> list[Pair]:
    english = (task for task in bank() if task.language == "en")
    short = sorted(english, key=lambda task: len(task.question + task.context + task.reference))
    material = Material(tuple(short[:_SHORTEST_TASKS]), kind=JudgeKind.GRADER)
    return [drawn.pair for drawn in islice(edits.styled(flaw, material), FLAWS[flaw])]


def _requests(judge: Judge, case: Check) -> list[Request]:
    request = Request(
        case.question, case.answers, judge.settings.strict, fields=Fields(case.fields)
    )
    if judge.kind.side_by_side:
        return [request, request.in_other_order()]
    return [replace(request, answers=(answer,)) for answer in case.answers]


def _request(judge: Judge, row: Shown) -> Request:
    return Request(row.question, row.answers, fields=judge.backend.pick(row.fields, "an example"))


def _name(request: Request) -> str:
    return digest(request.question, request.answers, dict(request.fields))


def _steady(
    judge: Judge, engine: Engine, requests: Sequence[Request], known: Sequence[Reading]
) -> tuple[list[Recorded | None], float]:
    """Each reading that comes four times in a row, or twice if it is the known one.

    The second result is how far two scores may lie apart and be the same.
    """

    def ask(time: int, which: Iterable[Request]) -> list[Reading]:
        return _readings(judge, engine, (replace(x, arm=ARM, repeat=time) for x in which))

    first, second = ask(0, requests), ask(1, requests)
    tolerance = _tolerance(first, second)
    steady = {
        x: one
        for x, one, two in zip(requests, first, second, strict=True)
        if _near(one, two, tolerance)
    }
    for time in (2, 3):
        unsure = [
            x for x, built in zip(requests, known, strict=True) if steady.get(x, built) != built
        ]
        for request, reading in zip(unsure, ask(time, unsure), strict=True):
            if not _near(reading, steady[request], tolerance):
                steady.pop(request, None)
    return [steady.get(request) for request in requests], tolerance


def _tolerance(first: Sequence[Reading], second: Sequence[Reading]) -> float:
    """An eighth of the scores' span, or more for a judge whose scores waver."""
    both = zip(first, second, strict=True)
    scores = [(a, b) for a, b in both if isinstance(a, int | float) and isinstance(b, int | float)]
    if not scores:
        return 0
    span = max(map(max, scores)) - min(map(min, scores))
    return float(f"{max(span / 8, 3 * fmean(abs(a - b) for a, b in scores)):.3g}")


def _near(one: Reading, other: Reading, tolerance: float) -> bool:
    if isinstance(one, int | float) and isinstance(other, int | float):
        return abs(one - other) <= tolerance
    return one is not None and one == other


def _readings(judge: Judge, engine: Engine, requests: Iterable[Request]) -> list[Reading]:
    """Of single requests, since a wrapper that asks several would multiply cost and noise."""
    entries = list(map(engine.sender(), requests))
    return [judge.said_in(entry()).reading for entry in entries]
