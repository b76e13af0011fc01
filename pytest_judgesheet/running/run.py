"""One judge's run: its engine, its folder and its evidence."""

import json
import threading
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial

from pytest_judgesheet.engine.dispatcher import Dispatcher
from pytest_judgesheet.engine.engine import Engine
from pytest_judgesheet.engine.folder import CASES, Folder
from pytest_judgesheet.engine.journal import NAME, Journal
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.findings import gates, messages
from pytest_judgesheet.findings.cases import whole_own_cases
from pytest_judgesheet.findings.drift import against_baseline
from pytest_judgesheet.findings.provenance import judge_info, provenance, usage
from pytest_judgesheet.findings.reading import reading
from pytest_judgesheet.findings.sheet import datasheet
from pytest_judgesheet.findings.shrink import Shrunk, shrink_failure
from pytest_judgesheet.measure.datasheet import Datasheet, Gate, Metric, Result
from pytest_judgesheet.measure.evidence import Evidence, measure, result_of, tally_of, unfinished
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.measure.outcome import Outcome
from pytest_judgesheet.measure.properties import Arm, Property
from pytest_judgesheet.measure.tally import Tally
from pytest_judgesheet.records.atomic import write_atomically
from pytest_judgesheet.running import custom, drawing
from pytest_judgesheet.running.inquiry import Inquiry
from pytest_judgesheet.secrets import mask, mask_data
from pytest_judgesheet.stimuli.pair import Shown, Stimulus, showing
from pytest_judgesheet.suites import baseline
from pytest_judgesheet.suites.suite import Suite
from pytest_judgesheet.text import one_line

CHANGED = (
    "The judge no longer gives the answers in its journal, so none was reused and it was "
    "measured afresh."
)


@dataclass(frozen=True)
class Finding:
    """How a test item ends. An ungated one passes once its metric is measured."""

    result: Result
    message: str
    metrics: dict[str, Metric]
    spared: bool = False


class Run:
    """Draws its arms side by side, each in a thread, until their gates are decided."""

    def __init__(
        self, suite: Suite, selected: Sequence[str], folder: Folder, dispatcher: Dispatcher
    ) -> None:
        """Take over the folder from the last run. `selected` are the metrics to be tested."""
        self.suite, self.judge, self.folder = suite, suite.judge, folder
        self.selected = selected
        folder.archive()
        settings, backend = self.judge.settings, self.judge.backend
        earlier = folder.journals() if settings.reuse else []
        journal = Journal(folder.path / NAME, backend.identity, earlier)
        self.engine = Engine(backend, journal, dispatcher, settings)
        self.drawn = {arm.name: suite.evidence(arm) for arm in suite.arms_for(suite.properties)}
        self._shrunk: dict[Limit, Shrunk | None] = {}
        self._tests: dict[str, tuple[str, str]] = {}
        """The properties that tests have stated, each with its test and that test's attempt."""
        self._ended: dict[str, threading.Event] = {}
        """For each arm that has been started, whether its drawing is over."""
        self._lock = threading.RLock()
        self._investigating = threading.RLock()
        self._began = time.monotonic()
        for name in set(selected) - {*suite.declared, baseline.GATE.metric}:
            custom.keep_draws(suite, self.drawn[name], folder)

    def start(self, metrics: Iterable[str]) -> None:
        """Draw their arms in the background. An arm started earlier gets its calls first."""
        with self._lock:
            self._settle_journal(self.suite.arms_for(self.selected))
            new = [arm for arm in self.suite.arms_for(metrics) if arm.name not in self._ended]
            with self.engine.gathering() if new else nullcontext():
                for arm in new:
                    asked, self._ended[arm.name] = threading.Event(), threading.Event()
                    arguments = (self.drawn[arm.name], len(self._ended), asked)
                    threading.Thread(target=self._draw, args=arguments, daemon=True).start()
                    asked.wait()

    def wait(self, arms: Iterable[str], timeout: float | None = None) -> None:
        """Wait for those of these arms that have been started."""
        deadline = None if timeout is None else time.monotonic() + timeout
        for ended in filter(None, map(self._ended.get, arms)):
            ended.wait(deadline and max(0.0, deadline - time.monotonic()))

    def check(self, metric: str) -> Finding:
        """Measure a built-in item. Asking again gives the same finding, and makes no call."""
        self.start([metric])
        self.wait(arm.name for arm in self.suite.properties[metric].arms)
        return self._finding(metric)

    def ask(self, purpose: str, shown: Shown, repeat: int) -> Outcome:
        """One pair or example, outside every arm: it counts toward no rate."""
        task = next((t for t in self.suite.material.tasks if t.question == shown.question), None)
        fields = self.judge.backend.pick(custom.on_task(shown, task).shown.fields, "this call")
        stimulus = Stimulus(showing(shown.question, shown.answers, fields))
        arm = custom.listed_arm(purpose, [stimulus], self.judge)
        with self._lock:
            self._settle_journal([*self.suite.arms_for(self.selected), arm])
        return drawing.ask_once(self.judge, self.engine, arm, stimulus, repeat)

    def certify(self, declared: Property, test: str, attempt: str) -> Finding:
        """Measure a property that a test states. A rerun of the test gets the same answers."""
        name, suite, limit = declared.name, self.suite, declared.gate
        assert limit
        declared = custom.with_arm(declared, suite, [limit])
        with self._lock:
            owner, earlier_attempt = self._tests.get(name, (None, None))
            rerun = owner == test and earlier_attempt != attempt
            if not rerun:
                custom.check_name(name, {*suite.declared, *suite.properties, *self.drawn})
            if not rerun or unfinished(suite.properties[name], self.drawn):
                self._tests[name] = (test, attempt)
                evidence = suite.evidence(declared.pairs, declared)
                self.drawn = {**self.drawn, name: evidence}
                self._ended[name] = threading.Event()
                suite.add(declared, limit)
                self._settle_journal([*suite.arms_for(self.selected), declared.pairs])
        try:
            if not self.drawn[name].done:
                self._draw_stated(declared)
        finally:
            self._ended[name].set()
        return self._finding(name)

    def datasheet(self, stopped: str | None, failed_tests: Collection[str]) -> Datasheet:
        """`failed_tests` are the user's tests of this judge that did not run or did not pass."""
        stated = sorted(self._tests)
        self.suite.sort_stated()
        self.drawn = {k: self.drawn[k] for k in sorted(self.drawn, key=lambda k: k * (k in stated))}
        measured = {*self.selected, *stated}
        decided = {x: self._gate(x) for x in self.suite.limits if x.metric in measured}
        stopped = stopped or self._why_unfinished(decided, failed_tests)
        answers, seconds = list(self.engine.answers), time.monotonic() - self._began
        used = usage(answers, self.engine.budget, self.engine.timed_out, seconds)
        origin = provenance(self.suite, answers)
        read = reading(self.suite, answers, origin.parameters)
        return datasheet(self.suite, self.drawn, decided, self._shrunk, used, origin, read, stopped)

    def keep_own_cases(self) -> None:
        """Save every case of the user's own that went wrong. The datasheet has only excerpts."""
        cases = (case.model_dump() for case in whole_own_cases(self.suite, self.drawn))
        if lines := [json.dumps(mask_data(case), ensure_ascii=False) + "\n" for case in cases]:
            write_atomically(self.folder.path / CASES, "".join(lines))

    def _settle_journal(self, arms: Sequence[Arm]) -> None:
        """Take over earlier answers, once the judge has been seen to give them still."""
        journal = self.engine.journal
        if not journal.undecided:
            return
        try:
            is_trusted = self.judge.backend.sealed or self.engine.can_now_read_its_trial()
            holds = is_trusted or drawing.journal_holds(
                self.judge, self.engine, arms, self.suite.material
            )
            if holds is not None:
                journal.settle(holds)
                self.folder.settle()
                self.suite.notes += [] if holds else [CHANGED]
        except JudgesheetError as error:
            self.engine.stop(str(error))

    def _draw(self, evidence: Evidence, priority: int, asked: threading.Event) -> None:
        arm = evidence.arm
        if arm.after:
            asked.set()
        try:
            self.wait(arm.after)
            earlier = [self.drawn[name] for name in arm.after if name in self._ended]
            evidence.spared = arm.dear and any(each.failed for each in earlier)
            outcomes = [outcome for each in earlier for outcome in each.outcomes]
            stimuli = arm.stimuli(self.suite.material, outcomes)
            drawing.draw(self.judge, self.engine, evidence, stimuli, priority, asked.set)
            with suppress(JudgesheetError):
                Inquiry(self.suite, self.engine, self.drawn).clear_suspects(evidence)
        except JudgesheetError as error:
            evidence.problem = str(error)
        except BaseException as error:  # A registered property's `counts` is the user's code.
            evidence.problem = f"Counting {evidence.arm.name} raised {one_line(repr(error), 300)}."
        finally:
            asked.set()
            self._ended[arm.name].set()

    def _draw_stated(self, declared: Property) -> None:
        """In the test's own thread, where its `counts` can run."""
        evidence = self.drawn[declared.name]
        arm, material = evidence.arm, self.suite.material
        try:
            custom.keep_draws(self.suite, evidence, self.folder)
            if callable(declared.counts):
                # Try the function on one pair before paying for more. The draw reuses its answers.
                first = next(arm.stimuli(material))
                Tally(declared, [drawing.ask_once(self.judge, self.engine, arm, first, 0)])
            drawing.draw(self.judge, self.engine, evidence, arm.stimuli(material))
        except JudgesheetError as error:
            evidence.problem = str(error)

    def _finding(self, name: str) -> Finding:
        declared, limits = self.suite.properties[name], self.suite.limits_on(name)
        for limit in limits:
            if result_of(limit, declared, self.drawn) == "fail":
                self._investigate(limit)
        metric = measure(declared, self.drawn)
        metrics = {name: metric} if metric else {}
        if decided := [self._gate(limit) for limit in limits]:
            message = "\n".join(gate.message for gate in decided if gate.message)
            result = gates.worst(gate.result for gate in decided)
            return Finding(result, mask(message), metrics, decided[0].spared)
        if problem := unfinished(declared, self.drawn):
            return Finding("not_measured", mask(f"{name} was not measured. {problem}"), {})
        return Finding("pass", "", metrics)

    def _investigate(self, limit: Limit) -> None:
        """Get what the message of a failed gate draws on."""
        self.wait(self.suite.informs(limit))
        declared = self.suite.properties[limit.metric]
        if not (tally := tally_of(declared, self.drawn)):
            return
        evidence = self.drawn[declared.pairs.name]
        # A user's `counts` may know only their own pairs, and raise on a shrunk one.
        with self._investigating, suppress(JudgesheetError):
            if declared.shrinks and limit not in self._shrunk:
                self._shrunk[limit] = shrink_failure(limit, tally, partial(self.ask, "shrink"))
            if declared.inquire and not evidence.advice:
                inquiry = Inquiry(self.suite, self.engine, self.drawn)
                evidence.advice = declared.inquire(partial(inquiry.loss, limit))

    def _gate(self, limit: Limit) -> Gate:
        found: Iterable[str] = ()
        if shrunk := self._shrunk.get(limit):
            found = messages.smallest_case(shrunk)
        elif limit == baseline.GATE:
            origin = provenance(self.suite, list(self.engine.answers))
            drift = against_baseline(self.suite, self.drawn, judge_info(self.judge), origin)
            found = messages.drifted(drift) if drift else ()
        return gates.gate(self.suite, self.drawn, limit, list(found))

    def _why_unfinished(self, decided: Mapping[Limit, Gate], failed: Collection[str]) -> str | None:
        for arm in self.suite.arms_for([*self.selected, *sorted(self._tests)]):
            if problem := self.drawn[arm.name].problem:
                return problem
        unpassed = {limit.metric for limit, gate in decided.items() if gate.result != "pass"}
        explained = {test for name, (test, _) in self._tests.items() if name in unpassed}
        if not (others := sorted(set(failed) - explained)):
            return None
        more = f" and {len(others) - 1} more" if len(others) > 1 else ""
        return f"A test of this judge did not run or did not pass: {others[0]}{more}."
