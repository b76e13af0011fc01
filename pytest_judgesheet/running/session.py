"""The judges of one run. pytest's tests ask it for everything, in values that reach a worker."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace

from pytest_judgesheet.config import Settings
from pytest_judgesheet.engine.journal import Folder, file_name
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.measure.datasheet import Datasheet
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.measure.outcome import Outcome
from pytest_judgesheet.measure.rates import Count
from pytest_judgesheet.running import plan
from pytest_judgesheet.running.caller import Caller
from pytest_judgesheet.running.dispatchers import Dispatchers
from pytest_judgesheet.running.labelling import Labelling
from pytest_judgesheet.running.progress import Progress
from pytest_judgesheet.running.run import Finding, Run
from pytest_judgesheet.running.saving import Saving
from pytest_judgesheet.running.setup import Given, Registry, suites_for
from pytest_judgesheet.stimuli.pair import Shown
from pytest_judgesheet.stimuli.tasks import Task
from pytest_judgesheet.suites import custom
from pytest_judgesheet.suites.custom import Property
from pytest_judgesheet.suites.suite import Suite
lazy from pytest_judgesheet.report.files import RunFiles

INTERRUPTED = "The run was interrupted. Add --judge-reuse to resume it."


class Session:
    def __init__(self, given: Given, register: Callable[[Registry], object], on_demand: bool):
        """Check all that can be checked with no call, and nothing written.

        With `on_demand`, as under -x, a whole datasheet draws an arm only once an item needs it.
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
        self.late: Sequence[str] = ()
        """The plugins and conftest files whose hook was loaded too late to be called."""
        self._on_demand = on_demand
        self._told: dict[str, str] = {}
        self._interrupted = False
        self._shared = Settings.read({**given.defaults, **given.options})
        self._dispatchers = Dispatchers(self._shared)
        self._labelling = Labelling((), self._shared.out)
        self.saving = Saving((suite.judge for suite in self.suites.values()), given.options)

    def names(self) -> list[str]:
        return list(self.suites)

    def items(self) -> list[plan.Item]:
        return self._items

    def select(
        self,
        items: frozenset[str],
        tests: Mapping[str, str] = frozendict(),
        late: Sequence[str] = (),
        unasked: frozenset[str] = frozenset(),
    ) -> None:
        self.selected, self.tests, self.late, self.unasked = items, dict(tests), late, unasked
        for name, suite in self.suites.items():
            suite.span(self.metrics_selected(name))

    def metrics_selected(self, judge: str) -> list[str]:
        chosen = (x.metric for x in self._items if x.judge == judge and x.name in self.selected)
        return list(filter(self.suites[judge].properties.__contains__, chosen))

    def metrics_unasked(self, judge: str) -> set[str]:
        return {x.metric for x in self._items if x.judge == judge and x.name in self.unasked}

    def begin(self) -> None:
        """Get ready to measure the selected items. Before any call, an error moves no file."""
        for name, suite in self.suites.items():
            plan.check_budget(suite, self.metrics_selected(name))
        judges = [suite.judge for suite in self.suites.values()]
        names = list(dict.fromkeys(filter(None, (x for j in judges for x in (j.name, j.file)))))
        folders = {name: Folder(self._shared.out / file_name(name, names)) for name in names}
        tested = (suite for name, suite in self.suites.items() if self.metrics_selected(name))
        self._labelling = Labelling(tested, self._shared.out)
        for folder in (*folders.values(), *self._labelling.groups):
            folder.lock()
            self._locks.callback(folder.release)
        groups = by_journal(judges)
        try:
            for first, *others in groups.values():
                is_tested = any(self.metrics_selected(x.name) for x in (first, *others))
                if is_tested and not first.settings.reuse:
                    first.backend.prepare()
            self._label_rows(folders.values())
        except KeyboardInterrupt:
            # These take long enough to be interrupted, and no earlier verdict may then stay.
            self._take_over(folders, groups)
            raise
        self._take_over(folders, groups)

    def interrupt(self) -> None:
        self._interrupted = True

    def check(self, item: plan.Item) -> Finding:
        for run in () if self._on_demand else self.runs.values():
            run.start(run.selected)
        if item.metric not in self.suites[item.judge].properties:
            message = f"{item.metric} is left out, since the labels give it no rows to ask."
            return Finding("not_measured", message, {}, spared=True)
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

    def end(self, failed_tests: Mapping[str, Collection[str]] = frozendict()) -> RunFiles:
        """Stop calling, and give each judge's datasheet, ready to be written."""
        try:
            for name, run in () if self._interrupted else self.runs.items():
                self.saving.save(run, failed_tests.get(name, ()))
        except KeyboardInterrupt:
            self.interrupt()
        for run in (*self.runs.values(), *self._labelling.runs.values()):
            run.engine.stop("The session ended first.")
        interrupted = self._dispatchers.close(self._interrupted)
        for run in self._labelling.runs.values():
            run.engine.close()
        sheets = {}
        for name, run in self.runs.items():
            run.engine.close()
            run.wait(run.drawn, timeout=0.2)
            with suppress(JudgesheetError):  # Writing the datasheet will fail too, and say why.
                run.keep_own_rows()
            stopped = INTERRUPTED if interrupted else None
            sheets[name] = run.datasheet(stopped, failed_tests.get(name, ()))
        out = self._shared.out
        return RunFiles(
            sheets, {x: out / run.folder.path.name for x, run in self.runs.items()}, out
        )

    def close(self) -> None:
        """Release the folders."""
        self._locks.close()

    def _label_rows(self, folders: Iterable[Folder]) -> None:
        labelling = self._labelling
        if not labelling.groups:
            return
        for folder in (*folders, *labelling.groups):
            folder.archive()
        labelling.label(self._dispatchers.of)
        self.suites = {name: labelling.with_labels(suite) for name, suite in self.suites.items()}
        self.select(self.selected, self.tests, self.late, self.unasked)

    def _take_over(self, folders: Mapping[str, Folder], groups: Mapping[str, list[Judge]]) -> None:
        for folder in folders.values():
            folder.archive()
        callers: dict[Suite, Caller] = {}
        for keeper, judges in groups.items():
            selected = {self.suites[x.name]: self.metrics_selected(x.name) for x in judges}
            caller = Caller(selected, folders[keeper], self._dispatchers.of(judges[0]))
            callers |= dict.fromkeys(selected, caller)
        for name, suite in self.suites.items():
            self.runs[name] = Run(suite, self.metrics_selected(name), folders[name], callers[suite])


def measured(session: Session) -> dict[str, Datasheet]:
    """Run every item with no pytest, and write the files."""
    session.select(frozenset(item.name for item in session.items()))
    try:
        session.begin()
        with closing(Progress(plan.Meter(session.runs).pace)) as progress, progress.shown():
            for item in session.items():
                session.check(item)
    except KeyboardInterrupt:
        session.interrupt()
        raise
    finally:
        files = session.end()
        for name in files.sheets:
            files.write(name)
        files.write_comparison()
    for problem in session.saving.problems:
        raise JudgesheetError(problem)
    return dict(files.sheets)


def by_journal(judges: Sequence[Judge]) -> dict[str, list[Judge]]:
    """The judges that share each journal, under the name of the folder that keeps it.

    A file's criteria share one in the file's own folder, unless they are sent other requests.
    """
    alike = defaultdict(list)
    for judge in judges:
        alike[(judge.file, judge.backend.identity) if judge.file else judge.name].append(judge)
    groups: dict[str, list[Judge]] = {}
    for group in alike.values():
        file, name = group[0].file, group[0].name
        groups[file if file and file not in groups else name] = group
    return groups
