"""Owns the session's judges: starts them, writes their files, and decides the exit code."""

import signal
import threading
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pytest

from pytest_judgesheet.engine.journal import REVIEW
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.measure.datasheet import Datasheet
from pytest_judgesheet.plugin import options, remote
from pytest_judgesheet.running import plan
from pytest_judgesheet.running.plan import Meter
from pytest_judgesheet.running.progress import Progress
from pytest_judgesheet.running.session import Session
from pytest_judgesheet.running.setup import Given
from pytest_judgesheet.secrets import mask
from pytest_judgesheet.text import printable
lazy from pytest_judgesheet.report import files, terminal

_IDLE = ("judge_plan", "collectonly", "setuponly", "showfixtures", "show_fixtures_per_test")


class Controller:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        option = config.option
        self._offline = any(getattr(option, name, False) for name in _IDLE)
        given = Given(
            options.judge_specs(config),
            options.given_options(config),
            options.ini_options(config),
            self._offline,
        )
        on_demand = bool(option.maxfail or getattr(option, "stepwise", False))
        hook = config.hook.pytest_judgesheet_register
        with _as_usage_error():
            self.session = Session(given, lambda registry: hook(registry=registry), on_demand)
        config.add_cleanup(self.session.close)
        _interrupt_on_sigterm(config)
        if option.judge_plan and hasattr(option, "dist"):
            option.dist = "no"
        self._summary = Summary()
        self._passed: set[str] = set()
        self._judge_item_passed = False
        self._uncollected: list[str] = []

    def pytest_report_header(self) -> list[str]:
        return [mask(plan.heading(suite)) for suite in self.session.suites.values()]

    def pytest_sessionstart(self) -> None:
        if not self._offline and self._config.option.verbose >= -1:
            self._config.pluginmanager.register(_ProgressHooks(Meter(self.session.runs).pace))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        channel = node.workerinput["judgesheet"] = node.gateway.newchannel()
        remote.serve(channel, self.session)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._uncollected.append(report.nodeid)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self) -> None:
        self._begin()

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        self._begin()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> bool | None:
        if not self._config.option.judge_plan:
            return None
        for name, suite in self.session.suites.items():
            lines = plan.describe(suite, self.session.metrics_selected(name))
            self._summary.add_plan(list(map(mask, lines)))
        return True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # Collection cannot see a test that gets its judge from `request.getfixturevalue`.
        if judge := getattr(report, "judgesheet_used", None):
            self.session.tests[report.nodeid] = judge
        # A subtest that passed has the id of its test, whose own report comes last.
        if report.failed:
            self._passed.discard(report.nodeid)
        elif report.when == "call" and (report.passed or hasattr(report, "wasxfail")):
            self._passed.add(report.nodeid)
            self._judge_item_passed |= bool(judge) or hasattr(report, "judgesheet_gated")

    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        ungated = getattr(report, "judgesheet_gated", None) is False
        if ungated and report.when == "call" and report.passed:
            return "passed", ".", "REPORTED"
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        """Before xdist waits for its workers, which may themselves be waiting for an answer."""
        failed = {name: list(self._uncollected) for name in self.session.suites}
        for test, name in self.session.tests.items():
            failed[name] += [] if test in self._passed else [test]
        files = self.session.end(failed)
        sheets, written = files.sheets, self._summary.write(files)
        saving = self.session.saving
        self._summary.say_saved(saving.notes, saving.problems)
        is_green = written and not saving.problems and self._green(sheets)
        if session.exitstatus == pytest.ExitCode.OK and not is_green:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
            self._summary.say_not_green()
        elif session.exitstatus == pytest.ExitCode.OK:
            for name in (name for name, x in sheets.items() if x.verdict != "certified"):
                self._summary.say_not_certified(name, self.session.suites[name].judge.command())
        yield

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        self._summary.show(terminalreporter)

    def _green(self, sheets: Mapping[str, Datasheet]) -> bool:
        """Exit code 0 means certified, unless this command line asked for less."""
        if not sheets:
            return options.idles(self._config)
        if all(sheet.verdict == "certified" for sheet in sheets.values()):
            return True
        session = self.session
        excused = [
            part.result == "not_measured" and part.metric in session.metrics_unasked(name)
            for name, sheet in sheets.items()
            for gate in sheet.gates
            for part in gate.parts or [gate]
            if part.result != "pass"
        ]
        excused += [test in session.unasked for test in session.tests.keys() - self._passed]
        is_sound = self._judge_item_passed and not session.has_problem()
        return is_sound and bool(session.unasked) and all(excused)

    def _begin(self) -> None:
        if late := self.session.late:
            raise pytest.UsageError(
                f"pytest loads {late[0]} too late for its pytest_judgesheet_register to be "
                "called. Move that hook to the conftest.py at the root of the project."
            )
        if self._offline or self.session.runs:
            return
        with _as_usage_error():
            self.session.begin()
        reporter: Any = self._config.pluginmanager.getplugin("terminalreporter")
        for run in self.session.runs.values():
            least = plan.least_calls(run.suite, run.selected)
            settings = run.judge.settings
            if reporter and run.suite.blind_spot:
                reporter.write_line(printable(run.suite.blind_spot), yellow=True)
            if reporter and least > settings.max_calls and not settings.reuse:
                reporter.write_line(
                    f"The whole datasheet takes {least} calls or more, so --judge-max-calls="
                    f"{settings.max_calls} will leave it incomplete.",
                    yellow=True,
                )


def _interrupt_on_sigterm(config: pytest.Config) -> None:
    """A CI runner ends a job with SIGTERM, which would leave no datasheet."""
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        config.add_cleanup(_end_on_sigterm)


def _end_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except JudgesheetError as error:
        raise pytest.UsageError(printable(mask(str(error)))) from None


class Summary:
    def __init__(self) -> None:
        self._sections: list[tuple[str, list[terminal.Line]]] = []
        self._whole = True

    def add_plan(self, lines: list[str]) -> None:
        self._sections.append(("judge plan", [(line, None) for line in lines]))

    def write(self, run: files.RunFiles) -> bool:
        """Write every report that can be written, and say whether all were."""
        if not (every := list(run.sheets.values())):
            return True
        for name, sheet in run.sheets.items():
            with self._section("judge datasheet", terminal.terminal_datasheet(sheet)) as lines:
                lines.append((printable(f"See {run.write(name)}"), None))
                if (review := run.folders[name] / REVIEW).exists():
                    lines.append((printable(f"Label your rows in {review}"), None))
        shown = terminal.terminal_comparison(every) if len(every) > 1 else []
        with self._section("judges compared", shown) as lines:
            if page := run.write_comparison():
                lines.append((printable(f"See {page}"), None))
        with self._section("job summary", []):
            files.append_step_summary(every)
        return self._whole

    def say_saved(self, notes: list[str], problems: list[str]) -> None:
        lines: list[terminal.Line] = [(printable(note), None) for note in notes]
        self._sections.append(
            ("judge certificate", lines + [(printable(x), "red") for x in problems])
        )

    def say_not_green(self) -> None:
        """For a session in which no test failed."""
        line = "The exit code is 1, since not every judge was certified and its files written."
        self._sections.append(("judge not certified", [(line, "red")]))

    def say_not_certified(self, judge: str, command: str) -> None:
        """For a green run in which the command line left gates out."""
        line = (
            f"{judge} is not certified, since this command left gates out. Tests that rest on its "
            "verdicts show nothing until it is certified with:"
        )
        lines: list[terminal.Line] = [
            (printable(line), "yellow"),
            (printable(f"  {mask(command)}"), "bold"),
        ]
        self._sections.append(("judge not certified", lines))

    def show(self, reporter: Any) -> None:
        for title, lines in self._sections:
            if lines:
                reporter.section(title)
            for text, colour in lines:
                reporter.write_line(text, **({colour: True} if colour else {}))

    @contextmanager
    def _section(self, title: str, lines: list[terminal.Line]) -> Iterator[list[terminal.Line]]:
        """A file that cannot be written is one more line, and does not stop the others."""
        self._sections.append((title, lines))
        try:
            yield lines
        except JudgesheetError as error:
            self._whole = False
            lines.append((printable(str(error)), "red"))


class _ProgressHooks(Progress):
    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        with self.shown():
            return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self) -> Generator[None]:
        with self.hidden():
            yield

    pytest_runtest_logstart = pytest_runtest_logfinish = pytest_runtest_logreport

    def pytest_unconfigure(self) -> None:
        self.close()
