"""A pytest session's judges. Tests ask it for everything, in values that can cross to a worker."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

from pytest_judgesheet.config import Settings
from pytest_judgesheet.engine.dispatcher import Dispatcher
from pytest_judgesheet.engine.folder import Folder, file_name
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.judges.backend import Backend
from pytest_judgesheet.measure.datasheet import Datasheet
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.measure.outcome import Outcome
from pytest_judgesheet.measure.properties import Count, Property
from pytest_judgesheet.running import custom, plan
from pytest_judgesheet.running.registry import Registry
from pytest_judgesheet.running.run import Finding, Run
from pytest_judgesheet.running.setup import Given, suites_for
from pytest_judgesheet.stimuli.pair import Shown
from pytest_judgesheet.stimuli.tasks import Task

GRACE = 30.0
"""Seconds to wait at the end for answers in flight, which are paid for."""
GRACE_WHEN_INTERRUPTED = 0.2
INTERRUPTED = "The run was interrupted. Add --judge-reuse to resume it."


class Session:
    def __init__(self, given: Given, register: Callable[[Registry], object], on_demand: bool):
        """Check all that can be checked with no call, and nothing written.

        With `on_demand`, as under -x, an arm is drawn only once an item needs it.
        """
        self.suites = suites_for(given, register)
        self._items = [item for suite in self.suites.values() for item in plan.items(suite)]
        self._locks = ExitStack()
        self.runs: dict[str, Run] = {}
        self.selected: frozenset[str] = frozenset()
        """The names of the built-in items that will run."""
        self.tests: dict[str, str] = {}
        """The user's tests that take `judge`, selected or not, each with its judge."""
        self.unasked: frozenset[str] = frozenset()
        """The items, by name, and the tests, by id, that the command line itself left out."""
        self.late: list[str] = []
        """The plugins and conftest files whose hook was loaded too late to be called."""
        self._on_demand = on_demand
        self._told: dict[str, str] = {}
        self._dispatchers: dict[Dispatcher, list[Backend]] = defaultdict(list)
        self._shared = Settings.read({**given.defaults, **given.options})

    def names(self) -> list[str]:
        return list(self.suites)

    def items(self) -> list[plan.Item]:
        return self._items

    def select(
        self, items: frozenset[str], tests: dict[str, str], late: list[str], unasked: frozenset[str]
    ) -> None:
        self.selected, self.tests, self.late, self.unasked = items, tests, late, unasked
        for name, suite in self.suites.items():
            suite.span(self.metrics_selected(name))

    def metrics_selected(self, judge: str) -> list[str]:
        return [x.metric for x in self._items if x.judge == judge and x.name in self.selected]

    def metrics_unasked(self, judge: str) -> set[str]:
        return {x.metric for x in self._items if x.judge == judge and x.name in self.unasked}

    def begin(self) -> None:
        """Get ready to measure the selected items. On an error, no file has been moved."""
        folders = {}
        for name, suite in self.suites.items():
            plan.check_budget(suite, self.metrics_selected(name))
            folders[name] = Folder(suite.judge.settings.out / file_name(name, list(self.suites)))
        for folder in folders.values():
            folder.lock()
            self._locks.callback(folder.release)
        try:
            for name, suite in self.suites.items():
                if self.metrics_selected(name) and not suite.judge.settings.reuse:
                    suite.judge.backend.prepare()
        except KeyboardInterrupt:
            # Loading takes long enough to be interrupted, and no earlier verdict may then stay.
            self._take_over(folders)
            raise
        self._take_over(folders)

    def check(self, item: plan.Item) -> Finding:
        for run in () if self._on_demand else self.runs.values():
            run.start(run.selected)
        finding = self.runs[item.judge].check(item.metric)
        if finding.result != "not_measured" or not self.runs[item.judge].engine.stopped:
            return finding
        if (first := self._told.setdefault(item.judge, item.name)) == item.name:
            return finding
        return replace(finding, message=f"Not measured, as the judge stopped: see {first}.")

    def all_stopped(self) -> bool:
        return all(run.engine.stopped for run in self.runs.values())

    def has_problem(self) -> bool:
        """Whether any arm that was started was left unfinished."""
        return any(each.problem for run in self.runs.values() for each in run.drawn.values())

    def tasks(self, judge: str) -> tuple[Task, ...]:
        return self.suites[judge].material.tasks

    def share_tasks(self) -> bool:
        """Whether every judge has the same tasks."""
        return len({self.tasks(judge) for judge in self.suites}) == 1

    def sampling(self, judge: str, limit: Limit) -> tuple[int, int]:
        """The seed, and the most pairs to draw from a strategy for this gate."""
        suite = self.suites[judge]
        return suite.material.seed, custom.strategy_draws(suite.rule, [limit])

    def ask(self, judge: str, shown: Shown, repeat: int) -> Outcome:
        return self.runs[judge].ask(
            "compare" if len(shown.answers) == 2 else "grade", shown, repeat
        )

    def certify(
        self, judge: str, declared: Property, test: str, attempt: str, counts: str | Count
    ) -> Finding:
        """`counts` comes apart from its property, since a function stays with its worker."""
        return self.runs[judge].certify(replace(declared, counts=counts), test, attempt)

    def end(
        self, interrupted: bool, failed_tests: Mapping[str, Collection[str]]
    ) -> dict[str, Datasheet]:
        """Stop calling, and give each judge's datasheet."""
        for run in self.runs.values():
            run.engine.stop("The session ended first.")
        for dispatcher, backends in self._dispatchers.items():
            try:
                grace = GRACE_WHEN_INTERRUPTED if interrupted else GRACE
                dispatcher.close(grace, partial(_close, backends))
            except KeyboardInterrupt:
                interrupted = True
        sheets = {}
        for name, run in self.runs.items():
            run.engine.close()
            run.wait(run.drawn, timeout=0.2)
            with suppress(JudgesheetError):  # Writing the datasheet will fail too, and say why.
                run.keep_own_cases()
            sheets[name] = run.datasheet(INTERRUPTED if interrupted else None, failed_tests[name])
        return sheets

    def close(self) -> None:
        """Release the folders."""
        self._locks.close()

    def _take_over(self, folders: Mapping[str, Folder]) -> None:
        """The judges share the run's limits on requests, unless a judge's file sets its own."""
        limits = self._shared.concurrency, self._shared.rpm
        shared = None
        for name, suite in self.suites.items():
            settings = suite.judge.settings
            if (settings.concurrency, settings.rpm) == limits:
                dispatcher = shared = shared or Dispatcher(*limits)
            else:
                dispatcher = Dispatcher(settings.concurrency, settings.rpm)
            self._dispatchers[dispatcher].append(suite.judge.backend)
            self.runs[name] = Run(suite, self.metrics_selected(name), folders[name], dispatcher)


async def _close(backends: list[Backend]) -> None:
    for backend in backends:
        await backend.close()
