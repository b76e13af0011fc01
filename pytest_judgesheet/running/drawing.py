"""Asks an engine for draws, and counts their outcomes in draw order."""

import uuid
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from random import Random

from pytest_judgesheet.engine.engine import Answer, Engine
from pytest_judgesheet.engine.journal import RECHECK
from pytest_judgesheet.errors import Unanswered
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.judges.request import JudgeKind
from pytest_judgesheet.measure.evidence import Evidence
from pytest_judgesheet.measure.outcome import Call, Outcome
from pytest_judgesheet.measure.properties import Arm
from pytest_judgesheet.running import recheck
from pytest_judgesheet.running.calls import Showing, call_of, outcome_of, requests_of, showings
from pytest_judgesheet.stimuli.material import Material
from pytest_judgesheet.stimuli.pair import Stimulus

_ROUND = 50
MOST_PENDING = 2048
"""Draws asked for and not yet counted, in one arm."""


@dataclass(frozen=True)
class _Asked:
    showing: Showing
    answers: list[Future[Answer]]


def draw(
    judge: Judge,
    engine: Engine,
    evidence: Evidence,
    stimuli: Iterable[Stimulus],
    priority: int = 0,
    started: Callable[[], None] = lambda: None,
) -> None:
    """Fill the evidence, whatever order the answers arrive in. `started` is told of each ask."""
    arm = evidence.arm
    upcoming = draws_of(judge, arm, stimuli)
    pending: deque[list[_Asked]] = deque()
    while not evidence.done:
        wanted = min(evidence.lookahead(), MOST_PENDING) - len(pending)
        # A gate that is near its limit must not spend the budget before the others are decided.
        rank = (max(0, evidence.n - evidence.size) // _ROUND, priority)
        for calls in islice(upcoming, max(0, wanted)):
            pending.append([_ask(judge, engine, showing, rank) for showing in calls])
            started()
        evidence.add(_outcome(judge, arm, pending.popleft()))
    # These are paid for, so they belong in the journal.
    with suppress(Unanswered):
        for surplus in pending:
            _outcome(judge, arm, surplus)


def ask_once(judge: Judge, engine: Engine, arm: Arm, stimulus: Stimulus, repeat: int) -> Outcome:
    """One draw that counts toward no rate."""
    asked = [_ask(judge, engine, showing) for showing in showings(arm, stimulus, repeat)]
    return _outcome(judge, arm, asked)


def draws_of(judge: Judge, arm: Arm, stimuli: Iterable[Stimulus]) -> Iterator[list[Showing]]:
    """Each draw's calls. What the judge has been shown before in this arm is asked again."""
    times: Counter[object] = Counter()
    for stimulus in stimuli:
        shown = stimulus.shown
        apart = [(shown.question, answer) for answer in shown.answers]
        seen: Sequence[object] = [shown] if judge.kind is JudgeKind.PAIRWISE else apart
        repeat = max(times[each] for each in seen)
        for each in seen:
            times[each] = repeat + 1
        yield showings(arm, stimulus, repeat)


def journal_holds(
    judge: Judge, engine: Engine, arms: Iterable[Arm], material: Material
) -> bool | None:
    """Whether the judge still answers these arms as journalled; None where nothing of them is."""
    alike: dict[tuple[str, Hashable], list[recheck.Recorded[Showing]]] = defaultdict(list)
    for arm in arms:
        for showing, *_ in islice(draws_of(judge, arm, arm.stimuli(material)), recheck.DRAWS):
            answers = list(map(engine.recorded, requests_of(judge, showing)))
            if None not in answers:
                verdict = call_of(judge, showing, list(filter(None, answers))).verdict
                group = arm.name, (showing.swapped, showing.stimulus.label)
                alike[group].append((showing, verdict))
    if not alike:
        return None
    candidates = recheck.sample(alike, Random())
    budget = recheck.BUDGET // max(len(requests_of(judge, call)) for call, _ in candidates)
    return not recheck.has_changed(candidates, partial(_afresh, judge, engine), budget)


def _afresh(judge: Judge, engine: Engine, calls: list[Showing]) -> list[Hashable]:
    fresh = (replace(showing, arm=RECHECK, repeat=uuid.uuid4().int) for showing in calls)
    asked = [_ask(judge, engine, showing) for showing in fresh]
    return [_call(judge, each).verdict for each in asked]


def _ask(judge: Judge, engine: Engine, showing: Showing, rank: tuple[int, int] = (0, 0)) -> _Asked:
    requests = requests_of(judge, showing)
    return _Asked(showing, [engine.submit(request, rank) for request in requests])


def _call(judge: Judge, asked: _Asked) -> Call:
    return call_of(judge, asked.showing, [answer.result() for answer in asked.answers])


def _outcome(judge: Judge, arm: Arm, asked: list[_Asked]) -> Outcome:
    return outcome_of(arm, asked[0].showing.stimulus, [_call(judge, each) for each in asked])
