"""Draws a run's arms side by side, in rounds, and stops where more calls could not certify.

Only what is known at the end of a round can stop the run, so its calls do not depend on the order
in which replies arrive.
"""

import math
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, count

from pytest_judgesheet.config import Profile
from pytest_judgesheet.engine.engine import Engine
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.measure.datasheet import Result
from pytest_judgesheet.measure.evidence import Drawn, Evidence, result_of, spans_gates, unfinished
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.measure.rates import Arm
from pytest_judgesheet.running.drawing import Draw, Inquiry, draws_of, fill
from pytest_judgesheet.suites.suite import Suite
from pytest_judgesheet.text import one_line

FIRST_FEW = 4
"""The fewest draws in which a judge can fail a gate that allows a quarter of them to go wrong."""
FOR_ADVICE = 16
"""The draws that an arm may still reach after a failure, where it would add to the diagnosis."""
_THEN_EVERY = 64
_TO_SEE_IF_READABLE = 8


def draws_by_round(profile: Profile, arm: Arm) -> Iterator[float]:
    """How many draws an arm may have by the end of its first round, its second, and so on."""
    if profile is Profile.QUICK:
        return chain((FIRST_FEW, FOR_ADVICE), count(_THEN_EVERY, _THEN_EVERY))
    at_once = profile is Profile.PAPER or arm.after
    return iter((math.inf,) if at_once else (_TO_SEE_IF_READABLE, math.inf))


class Rounds:
    def __init__(
        self, suite: Suite, engine: Engine, drawn: Drawn, selected: Collection[str]
    ) -> None:
        """`selected` are the metrics to be tested. No other gate stops the run."""
        self._suite, self._engine, self._drawn, self._selected = suite, engine, drawn, selected
        self._profile = suite.judge.settings.profile
        self.ended: dict[str, threading.Event] = {}
        """For each arm that has been started, whether its drawing is over."""
        self._turns: dict[str, threading.Event] = {}
        """Whether its latest turn is over."""
        self._allowed: dict[str, Iterator[float]] = {}
        self._upcoming: dict[str, Iterator[Draw]] = {}
        self._priorities: dict[str, int] = {}

    def start(self, arms: Iterable[Arm]) -> None:
        """Draw in the background. An arm started earlier gets its calls first."""
        if not (new := [self._drawn[arm.name] for arm in arms if arm.name not in self.ended]):
            return
        for arm in (evidence.arm for evidence in new):
            self.ended[arm.name] = threading.Event()
            self._allowed[arm.name] = draws_by_round(self._profile, arm)
            self._priorities[arm.name] = len(self.ended)
        # What waits for another arm costs more, or needs its outcomes, so it misses a short round.
        first = [x for x in new if self._profile is Profile.PAPER or not self._awaited(x)]
        with self._engine.gathering():
            self._give_turns(first)
        threading.Thread(target=self._go_on, args=(new,), daemon=True).start()

    def wait(self, arms: Iterable[str], timeout: float | None = None) -> None:
        """Wait for those of these arms that have been started."""
        deadline = None if timeout is None else time.monotonic() + timeout
        for ended in filter(None, map(self.ended.get, arms)):
            ended.wait(deadline and max(0.0, deadline - time.monotonic()))

    def _go_on(self, arms: Sequence[Evidence]) -> None:
        try:
            while going := self._after_round(arms):
                results = self._results()
                if lost := [limit for limit, result in results.items() if result == "fail"]:
                    self._stop(going, lost)
                    return
                self._give_turns(self._worth_going_on(going, results))
        finally:
            for evidence in arms:
                self.ended[evidence.arm.name].set()

    def _stop(self, going: Sequence[Evidence], lost: Sequence[Limit]) -> None:
        informing = {name for limit in lost for name in self._suite.informs(limit)}
        telling = [x for x in going if x.arm.name in informing or x.is_about_to_fail(FOR_ADVICE)]
        self._allowed |= {evidence.arm.name: iter((FOR_ADVICE,)) for evidence in telling}
        self._give_turns(telling)
        for evidence in self._after_round(going):
            evidence.stop(f"The judge had already failed {lost[0].metric}")

    def _worth_going_on(
        self, going: Sequence[Evidence], results: Mapping[Limit, Result]
    ) -> list[Evidence]:
        """Once a gate is inconclusive: the user's own rows, and where the judge has gone wrong."""
        # While its arm goes on for another gate, an undecided one may yet pass.
        undecided = (limit.metric for limit, result in results.items() if result == "inconclusive")
        ended = [x for x in undecided if not unfinished(self._suite.properties[x], self._drawn)]
        for evidence in going if ended else ():
            if not (evidence.arm.source or evidence.has_faults):
                evidence.stop(f"The run could no longer pass {ended[0]}")
                self.ended[evidence.arm.name].set()
        return [evidence for evidence in going if not evidence.stopped]

    def _results(self) -> dict[Limit, Result]:
        """Of the gates that can end the run. Only `invalid` ends one that is to measure it all."""
        suite = self._suite
        ends_early = self._profile is Profile.QUICK and not suite.baseline
        gated = {x: suite.properties[x.metric] for x in suite.limits if x.metric in self._selected}
        return {
            limit: result_of(limit, declared, self._drawn)
            for limit, declared in gated.items()
            if ends_early or spans_gates(declared)
        }

    def _after_round(self, arms: Sequence[Evidence]) -> list[Evidence]:
        """Wait for its end, and give the arms that go on."""
        for turn in filter(None, (self._turns.get(evidence.arm.name) for evidence in arms)):
            turn.wait()
        return [evidence for evidence in arms if not self.ended[evidence.arm.name].is_set()]

    def _give_turns(self, arms: Sequence[Evidence]) -> None:
        self._turns |= {evidence.arm.name: threading.Event() for evidence in arms}
        for evidence in arms:
            asked = threading.Event()
            threading.Thread(target=self._turn, args=(evidence, asked.set), daemon=True).start()
            asked.wait()

    def _turn(self, evidence: Evidence, has_asked: Callable[[], None]) -> None:
        arm = evidence.arm
        try:
            if self._awaited(evidence):
                has_asked()
            if arm.name in self._upcoming or self._begin(evidence):
                draws, most = self._upcoming[arm.name], next(self._allowed[arm.name])
                fill(evidence, draws, self._engine, self._priorities[arm.name], has_asked, most)
            if evidence.done:
                with suppress(JudgesheetError):
                    Inquiry(self._suite, self._engine, self._drawn).clear_suspects(evidence)
        except JudgesheetError as error:
            evidence.problem = str(error)
        except BaseException as error:  # A registered property's `counts` is the user's code.
            evidence.problem = f"Counting {arm.name} raised {one_line(repr(error), 300)}."
        finally:
            has_asked()
            if evidence.done or evidence.problem:
                self.ended[arm.name].set()
            self._turns[arm.name].set()

    def _begin(self, evidence: Evidence) -> bool:
        """Whether the arms that it comes after have gone far enough for it to be drawn."""
        arm, earlier = evidence.arm, self._awaited(evidence)
        going = self._after_round(earlier)
        if going and arm.adapts:
            return False
        evidence.untried = arm.costly and any(each.failed for each in earlier)
        outcomes = [outcome for each in earlier for outcome in each.outcomes]
        stimuli = arm.stimuli(self._suite.material, outcomes)
        self._upcoming[arm.name] = draws_of(self._suite.judge, arm, stimuli)
        return True

    def _awaited(self, evidence: Evidence) -> list[Evidence]:
        return [self._drawn[name] for name in evidence.arm.after if name in self.ended]
