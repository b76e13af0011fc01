"""Finds the threshold or margin at which the recorded replies would have done best."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise

from pytest_judgesheet.judges.asking import Call, marked, tied_within
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.judges.mending import held_to, log_odds
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.measure.rates import Tally
from pytest_judgesheet.repairing.trial import ROOM, WORTH_KEEPING, Trial, strain_of

_MOST_CUTS = 48
_SUREST = 30
"""Past these log-odds a probability rounds to 1."""
_LEEWAY = 0.5
"""In log-odds. The best cut on other material may well be this far away."""


@dataclass(frozen=True)
class _Dial:
    """A cut on some figure of each call."""

    figure: Callable[[Call], float | None]
    recut: Callable[[float, Call], Call]
    floor: tuple[float, ...] = ()
    """Where the figure has a least value, that one, so that a cut below all others is tried."""
    leeway: float = 0


def threshold(trials: Sequence[Trial]) -> float | None:
    judge = trials[-1].judge
    if judge.kind.scores:
        gap = _best_gap(_Dial(_only_score, partial(marked, judge.scale)), trials)
        return gap and _round_within(*_middle_of(*gap))
    dial = _Dial(lambda call: call.lean, held_to, leeway=_LEEWAY)
    if judge.kind.side_by_side:
        dial = _Dial(lambda call: call.lean and abs(call.lean), held_to, (0,), _LEEWAY)
    if not (gap := _best_gap(dial, trials)):
        return None
    low, high = (max(-_SUREST, min(end, _SUREST)) for end in _middle_of(*gap))
    return _round_within(_probability(low), _probability(high))


def strain_nearby(trial: Trial) -> float:
    """The most that a probability close to the one that was tuned would strain a gate."""
    if "threshold" not in trial.changes or trial.judge.kind.scores:
        return 0
    cut, tallies = log_odds(trial.changes["threshold"]), _longest_tallies([trial])
    nearby = (partial(held_to, cut + step) for step in (-_LEEWAY, _LEEWAY))
    return max((strain for recut in nearby for strain in _strains(tallies, recut)), default=0)


def margin(trials: Sequence[Trial]) -> float | None:
    dial = _Dial(_score_gap, partial(_tied, trials[-1].judge), (0,))
    return (gap := _best_gap(dial, trials)) and _round_within(*_middle_of(*gap))


def _best_gap(dial: _Dial, trials: Sequence[Trial]) -> tuple[float, float] | None:
    """The two neighbouring figures between which a cut strains the gates least, and is safest.

    None where that would do little for the last trial.
    """
    tallies = _longest_tallies(trials)
    calls = (call for x in tallies.values() for outcome, *_ in x.counted for call in outcome.calls)
    figures = sorted({x for x in map(dial.figure, calls) if x is not None}.union(dial.floor))
    gaps = list(pairwise(figures))

    def badness(gap: tuple[float, float]) -> tuple[float, ...]:
        """Of the cuts that leave every gate room, the best is the one that can be off a little."""
        cuts = (sum(gap) / 2 + step for step in (0, -dial.leeway, dial.leeway))
        here, *nearby = (list(_strains(tallies, partial(dial.recut, cut))) for cut in cuts)
        lacks_room = max(here, default=0) > ROOM
        return lacks_room * _size(here), _size(chain(here, *nearby)), gap[0] - gap[1]

    # Coarsely first, and then around the best of those.
    step = math.ceil(len(gaps) / _MOST_CUTS) or 1
    near = min(range(0, len(gaps), step), key=lambda n: badness(gaps[n]), default=0)
    best = min(gaps[max(0, near - 2 * step) : near + 2 * step], key=badness, default=None)
    if not best:
        return None
    last = _longest_tallies(trials[-1:])
    then = _size(_strains(last, partial(dial.recut, sum(best) / 2)))
    return best if then <= WORTH_KEEPING * _size(_strains(last, lambda call: call)) else None


def _size(strains: Iterable[float]) -> float:
    return round(sum(strain**2 for strain in strains), 9)


def _longest_tallies(trials: Sequence[Trial]) -> dict[Limit, Tally]:
    found = [(x.limit, x.tally) for trial in trials for x in trial.gates.values() if x.tally]
    return dict(sorted(found, key=lambda each: each[1].n))


def _strains(tallies: dict[Limit, Tally], recut: Callable[[Call], Call]) -> Iterator[float]:
    for limit, tally in tallies.items():
        outcomes = (
            replace(x, calls=tuple(map(recut, x.calls)), earlier=x.earlier and recut(x.earlier))
            for x, *_ in tally.counted
        )
        yield strain_of(Tally(tally.declared, outcomes).against(limit.op), limit)


def _only_score(call: Call) -> float | None:
    return call.scores[0] if len(call.scores) == 1 else None


def _score_gap(call: Call) -> float | None:
    return abs(call.scores[0] - call.scores[1]) if len(call.scores) == 2 else None


def _tied(judge: Judge, cut: float, call: Call) -> Call:
    return tied_within(cut, marked(judge.scale, judge.pass_mark, call))


def _probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


def _middle_of(low: float, high: float) -> tuple[float, float]:
    third = (high - low) / 3
    return low + third, high - third


def _round_within(low: float, high: float) -> float:
    """The number with the fewest decimals between them."""
    rounded = (round((low + high) / 2, places) for places in range(16))
    return next((x for x in rounded if low <= x <= high), (low + high) / 2)
