"""Whether a judge still answers as its journal says, found out in a few calls.

A noisy judge also differs from its journal, but not twice in the same place. So a call that
differs is asked again, and counts only if it never comes back to the recorded verdict. For that the
recorded verdict must not be the noise itself, so only the usual ones are tried.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import zip_longest
from random import Random

BUDGET = 30
"""The most requests that the check makes."""
STRIKES = 4
"""A call that differs this often in a row has changed, or was very unlucky."""
DRAWS = 24
"""How many of each arm's first draws are candidates."""
_USUAL = 0.7
_BATCH = 6

type Recorded[C] = tuple[C, Hashable]
"""A call, and its verdict in the journal."""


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
    candidates: Sequence[Recorded[C]], ask: Callable[[list[C]], list[Hashable]], budget: int
) -> bool:
    """Ask at most `budget` calls.

    With a whole budget it takes two changed calls to decide, or one that strikes out twice.
    """
    needed = 2 if budget > BUDGET / 2 else 1
    waiting = list(candidates)
    changed: list[Recorded[C]] = []
    suspects: list[Recorded[C]] = []
    while len(changed) < needed:
        # Enough is kept back to follow up one more suspect.
        room = min(_BATCH, budget - STRIKES * (needed - len(changed)) + 1 - len(changed))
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


def _strikes[C](suspect: Recorded[C], ask: Callable[[list[C]], list[Hashable]], most: int) -> int:
    """How often in a row the call differs from its recorded verdict."""
    call, verdict = suspect
    return next((count for count in range(most) if ask([call]) == [verdict]), most)
