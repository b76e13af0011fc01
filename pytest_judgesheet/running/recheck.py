"""Whether a judge still answers as its journal says, found out in a few calls.

A noisy judge also differs from its journal, but not twice in the same place. So a call that
differs is asked again, and counts only if it never comes back to the recorded verdict. For that the
recorded verdict must not be the noise itself, so only the usual ones are tried.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, zip_longest
from random import Random

from pytest_judgesheet.engine.engine import Engine
from pytest_judgesheet.engine.journal import RECHECK
from pytest_judgesheet.judges.asking import requests_in
from pytest_judgesheet.judges.request import Request
from pytest_judgesheet.measure.rates import Arm
from pytest_judgesheet.running.drawing import Draw, draws_of
from pytest_judgesheet.suites.suite import Suite

BUDGET = 30
"""The most requests that the check makes, unless a judge is asked by claim or by vote."""
STRIKES = 4
"""A call that differs this often in a row has changed, or was very unlucky."""
DRAWS = 24
"""How many of each arm's first draws are candidates."""
_USUAL = 0.7
"""The share of like calls that must agree for their verdict to be taken as free of noise."""
_BATCH = 6
_FEWEST = 7
"""The fewest calls that can show a change, however many requests each takes."""

type Recorded[C] = tuple[C, Hashable]
"""A call, and its verdict in the journal."""


class Afresh:
    """Makes a request one that has not been asked before, and will never be reused."""

    def __init__(self) -> None:
        self._times: Counter[str] = Counter()

    def __call__(self, request: Request) -> Request:
        request = replace(request, arm=RECHECK, repeat=0)
        self._times[request.key] += 1
        return replace(request, repeat=self._times[request.key])


def journal_holds(suite: Suite, arms: Iterable[Arm], engine: Engine, dice: Random) -> bool | None:
    """Whether the judge still answers these arms as journalled; None where nothing of them is."""
    alike: dict[tuple[str, Hashable], list[Recorded[Draw]]] = defaultdict(list)
    for draw, verdict in _journalled(suite, arms, engine):
        alike[draw.arm.name, (draw.stimulus.swapped, draw.stimulus.expected)].append(
            (draw, verdict)
        )
    if not alike:
        return None
    afresh = Afresh()

    def ask(draws: list[Draw]) -> list[Hashable]:
        calls = [draw.asked.ask(afresh(draw.showings[0]), engine.sender()) for draw in draws]
        return [call().verdict for call in calls]

    candidates = sample(alike, dice)
    per_call = max(len(requests_in(draw.asked, draw.showings[0])) for draw, _ in candidates)
    return not has_changed(candidates, ask, max(BUDGET // per_call, _FEWEST))


def _journalled(suite: Suite, arms: Iterable[Arm], engine: Engine) -> Iterator[Recorded[Draw]]:
    """Each arm's first draws, with the verdict of their first call, where the journal has it."""
    for arm in arms:
        for draw in islice(draws_of(suite.judge, arm, arm.stimuli(suite.material)), DRAWS):
            with suppress(KeyError):
                call = draw.asked.ask(draw.showings[0], engine.journal.recall)()
                if call.lines:  # Else the model had no say in it.
                    yield draw, call.verdict


def sample[C](
    alike: Mapping[tuple[str, Hashable], Sequence[Recorded[C]]], dice: Random
) -> list[Recorded[C]]:
    """The calls to try, taking the arms in turn.

    `alike` groups the calls that should agree: under their arm, and what else they have in common.
    """
    clear: dict[str, list[Recorded[C]]] = defaultdict(list)
    unclear: list[Recorded[C]] = []
    for (arm, _), calls in alike.items():
        usual, count = Counter(verdict for _, verdict in calls).most_common(1)[0]
        typical = [call for call in calls if call[1] == usual]
        (clear[arm] if count >= _USUAL * len(calls) else unclear).extend(typical)
    arms = [dice.sample(calls, len(calls)) for calls in clear.values()]
    dice.shuffle(arms)
    in_turn = [call for turn in zip_longest(*arms) for call in turn if call]
    return in_turn + dice.sample(unclear, len(unclear))


def has_changed[C](
    candidates: Sequence[Recorded[C]], ask: Callable[[list[C]], Sequence[Hashable]], budget: int
) -> bool:
    """Ask at most `budget` calls.

    With a whole budget it takes two changed calls to decide, or one that strikes out twice.
    """
    needed = 2 if budget > BUDGET / 2 else 1
    waiting = list(candidates)
    changed: list[Recorded[C]] = []
    suspects: list[Recorded[C]] = []
    while len(changed) < needed:
        # Kept back: the strikes of each call still needed, less the first, which the batch pays.
        follow_ups = STRIKES * (needed - len(changed)) - 1
        # With one changed call in hand, one more is kept so that it could strike out again.
        room = min(_BATCH, budget - follow_ups - len(changed))
        if suspects:
            suspect = suspects.pop()
            strikes = _strikes(suspect, ask, min(STRIKES - 1, budget))
            budget -= min(strikes + 1, STRIKES - 1, budget)
            changed += [suspect] * (strikes == STRIKES - 1)
        elif waiting and room > 0:
            batch, waiting = waiting[:room], waiting[room:]
            budget -= len(batch)
            verdicts = ask([call for call, _ in batch])
            suspects = [old for old, new in zip(batch, verdicts, strict=True) if old[1] != new]
        else:
            return bool(changed) and _strikes(changed[0], ask, min(STRIKES, budget)) == STRIKES
    return True


def _strikes[C](
    suspect: Recorded[C], ask: Callable[[list[C]], Sequence[Hashable]], most: int
) -> int:
    """How often in a row the call differs from its recorded verdict."""
    call, verdict = suspect
    return next((count for count in range(most) if ask([call])[0] == verdict), most)
