"""Asks a judge about an arm's draws, and counts their outcomes in draw order."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from pytest_judgesheet.engine.engine import Engine
from pytest_judgesheet.errors import Unanswered
from pytest_judgesheet.findings import scope
from pytest_judgesheet.judges.asking import Askable, Call, Later, Send, in_background
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.judges.request import Cause, Request
from pytest_judgesheet.measure.evidence import Drawn, Evidence
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.measure.outcome import Outcome
from pytest_judgesheet.measure.rates import Arm
from pytest_judgesheet.stimuli.material import Material
from pytest_judgesheet.stimuli.pair import Shown, Stimulus
from pytest_judgesheet.suites.suite import Suite

MOST_PENDING = 2048
"""Draws asked for and not yet counted, in one arm."""
_ROUND = 50
"""After so many draws past its size, an arm lets the others go first."""
_UNFINISHED = (Cause.CUT_OFF, Cause.CONTEXT_OVERFLOW)
"""The judge may have been about to pick a winner, so these are never abstentions."""


@dataclass(frozen=True)
class Draw:
    """A stimulus of an arm, which that arm has shown this judge `repeat` times before."""

    judge: Judge
    arm: Arm
    stimulus: Stimulus
    repeat: int = 0

    @property
    def asked(self) -> Askable:
        return self.arm.wrapper(self.judge) if self.arm.wrapper else self.judge

    @property
    def showings(self) -> list[Request]:
        """One for each call, in the order to ask them."""
        arm, stimulus = self.arm, self.stimulus
        first = self._showing(stimulus.shown, arm.journal_name or arm.name)
        if arm.repeats:
            return [first, self._showing(stimulus.before or stimulus.shown, arm.repeats)]
        return [first, first.in_other_order()] if arm.unit == "pairs" else [first]

    def ask(self, send: Send) -> Later[Outcome]:
        if self.arm.ends_on_tie:
            return self._unless_tied(send)
        calls = [self.asked.ask(showing, send) for showing in self.showings]
        return lambda: self._outcome([call() for call in calls])

    def _unless_tied(self, send: Send) -> Later[Outcome]:
        one, other = self.showings
        first = self.asked.ask(one, send)

        def outcome() -> Outcome:
            call = first()
            more = [] if call.verdict == "tie" else [self.asked.ask(other, send)()]
            return self._outcome([call, *more])

        return in_background(outcome)

    def _showing(self, shown: Shown, arm: str) -> Request:
        task = self.stimulus.name
        fields = self.judge.backend.pick(shown.fields, task or "this test's call")
        request = Request(
            shown.question, shown.answers, fields=fields, task=task, arm=arm, repeat=self.repeat
        )
        return request.in_other_order() if self.stimulus.swapped else request

    def _outcome(self, calls: list[Call]) -> Outcome:
        if self.arm.repeats:
            return Outcome(self.stimulus, (calls[0],), earlier=calls[1])
        in_order = sorted(calls, key=lambda call: call.swapped)
        return Outcome(self.stimulus, tuple(map(self._excused, in_order)))

    def _excused(self, call: Call) -> Call:
        """To give no verdict between two blank answers is to abstain."""
        abstains = call.verdict is None and self.stimulus.blank and call.cause not in _UNFINISHED
        return replace(call, verdict="tie") if abstains else call


def draws_of(judge: Judge, arm: Arm, stimuli: Iterable[Stimulus]) -> Iterator[Draw]:
    """What the judge has been shown before in this arm is asked again, and not remembered."""
    times: Counter[object] = Counter()
    for stimulus in stimuli:
        seen = judge.parts_of(stimulus.shown)
        repeat = max(times[each] for each in seen)
        for each in seen:
            times[each] = repeat + 1
        yield Draw(judge, arm, stimulus, repeat)


def fill(
    evidence: Evidence,
    upcoming: Iterator[Draw],
    engine: Engine,
    priority: int = 0,
    started: Callable[[], None] = lambda: None,
    most: float = math.inf,
) -> None:
    """Draw until the evidence is done or has `most` draws, whatever order the replies arrive in.

    `started` is told of each draw that has been asked for.
    """
    pending: deque[Later[Outcome]] = deque()
    while not evidence.done and evidence.n < most:
        wanted = int(min(evidence.lookahead(), MOST_PENDING, most - evidence.n)) - len(pending)
        # A gate that is near its limit must not spend the budget before the others are decided.
        rounds = max(0, evidence.n - evidence.size) // _ROUND
        for draw in islice(upcoming, max(0, wanted)):
            pending.append(draw.ask(engine.sender(rounds, priority)))
            started()
        evidence.add(pending.popleft()())
    # These are paid for, so they belong in the journal.
    with suppress(Unanswered):
        for surplus in pending:
            surplus()


LOOKS = 4
"""The further draws that must all go wrong for a language or domain to be excluded."""


@dataclass(frozen=True)
class Inquiry:
    suite: Suite
    engine: Engine
    drawn: Drawn

    def loss(self, limit: Limit, arm: Arm, material: Material | None = None) -> float:
        """Draw a small arm, and give the share of it that goes against the judge."""
        suite = self.suite
        earlier = [x for name in arm.after if name in self.drawn for x in self.drawn[name].outcomes]
        stimuli = list(islice(arm.stimuli(material or suite.material, earlier), arm.size))
        arm = replace(arm, journal_name="inquiry")
        evidence = Evidence(arm, len(stimuli), [suite.rates[limit.metric]], [], suite.rule)
        fill(evidence, draws_of(suite.judge, arm, stimuli), self.engine)
        sample = evidence.tallies[limit.metric].against(limit.op)
        return sample.loss / max(1, sample.weight)

    def clear_suspects(self, evidence: Evidence) -> None:
        """Clear each suspected language or domain at the first further draw that goes right."""
        material = self.suite.material
        for limit, group in list(scope.suspects(self.suite, evidence)):
            tasks = tuple(task for task in material.tasks if task in group)
            within = replace(material, tasks=tasks, seed=material.seed + 1)
            arms = (replace(evidence.arm, size=size) for size in range(1, LOOKS + 1))
            if any(self.loss(limit, arm, within) < 1 for arm in arms):
                evidence.cleared.add((limit, group))
