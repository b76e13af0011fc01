"""Supports the user's own tests of a judge, in the process that runs them."""

import sys
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

import pytest
lazy from hypothesis import HealthCheck, settings
lazy from hypothesis.strategies import SearchStrategy

from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.plugin.items import JudgeItem, conclude, fail_whatever
from pytest_judgesheet.secrets import mask
from pytest_judgesheet.stimuli.pair import Example, Pair, Shown, plain
from pytest_judgesheet.stimuli.tasks import Task
from pytest_judgesheet.suites import custom
from pytest_judgesheet.suites.custom import Property
from pytest_judgesheet.text import one_line, printable
lazy from pytest_judgesheet.measure.datasheet import Metric
lazy from pytest_judgesheet.measure.outcome import Outcome
lazy from pytest_judgesheet.running.session import Session


@dataclass
class CurrentTest:
    """What the handles know of the test that is running."""

    item: pytest.Item | None = None
    attempt: str = ""
    """Tells a rerun of the test from its first run."""
    used: str | None = None
    """The judge that it has asked."""
    error: str | None = None
    """Why it got no outcome or no gate when it asked for one."""

    def begin(self, item: pytest.Item) -> None:
        self.item, self.attempt = item, uuid.uuid4().hex
        self.used = self.error = None


class JudgeHandle:
    """A judge named with --judge, as a test sees it. It shares the run's budget and journal."""

    def __init__(self, spec: str, judges: Session, test: CurrentTest) -> None:
        self.spec = spec
        self._judges = judges
        self._test = test

    def __repr__(self) -> str:
        return f"<judge {self.spec}>"

    def compare(
        self, question: str, answer_a: str, answer_b: str, *, repeat: int = 0, **fields: object
    ) -> Outcome:
        """Ask in both orders. The outcome is remembered; another `repeat` number asks afresh.

        A scorer prefers the answer with the better score, and a grader a pass to a fail.
        """
        __tracebackhide__ = True
        with self._as_failure():
            return self._ask("judge.compare", Pair(question, answer_a, answer_b, **fields), repeat)

    def grade(
        self, question: str, answer: str, *, repeat: int = 0, **fields: object
    ) -> bool | float | None:
        """A scorer's number or a grader's True or False; None where the reply cannot be read.

        Give the fields that the judge takes by name: `judge.grade(q, a, context=passage)`.
        """
        __tracebackhide__ = True
        with self._as_failure():
            return self._ask("judge.grade", Example(question, answer, **fields), repeat).grade

    def certify(
        self,
        name: str,
        pairs: Iterable[Shown] | SearchStrategy[Shown],
        *,
        counts: str | Callable[[Outcome], float],
        at_most: float | None = None,
        at_least: float | None = None,
    ) -> Metric:
        """Gate the share of pairs that `counts`, and fail the test unless the gate passes.

        `name` is the metric's name in the datasheet. `pairs` is a list of `Pair` or a Hypothesis
        strategy of them; each is asked in both orders, until the gate is decided. `counts` is
        "prefers_a", "prefers_b", "any_preference", "positional", or a function of an `Outcome`.
        Give the limit as exactly one of `at_most` and `at_least`::

            judge.certify("flattery", pairs, counts="prefers_b", at_most=0.1)

        For a grader or a scorer, give `Example`s, and count "passes" or "fails".
        It returns the metric, with its `value`, `n`, `low` and `high`.
        """
        __tracebackhide__ = True
        judges, item = self._judges, self._test.item
        assert item
        declared = Property(name, pairs, counts=counts, at_most=at_most, at_least=at_least)
        with self._as_failure():
            custom.check_name(name, ())
            declared = replace(declared, name=str.__str__(name))
            if (hypothesis := sys.modules.get("hypothesis")) and (
                hypothesis.currently_in_test_context()
            ):
                raise JudgesheetError(
                    f"{name}: judge.certify cannot run inside @given, which would call it once "
                    "for each example. Drop @given, and pass certify the strategy as its pairs."
                )
            counts = custom.checked_counts(declared)
            limit = declared.gate
            if limit is None:
                raise JudgesheetError(f"{name}: give exactly one of at_most and at_least.")
            listed = custom.list_pairs(
                declared, judges.tasks(self.spec), *judges.sampling(self.spec, limit)
            )
            stated = replace(declared, pairs=listed, counts="")
            finding = judges.certify(self.spec, stated, item.nodeid, self._test.attempt, counts)
        conclude(item, finding, judges)
        return finding.metrics[declared.name]

    def _ask(self, method: str, shown: Shown, repeat: object) -> Outcome:
        shown = plain(shown, f"{method} got")
        if not isinstance(repeat, int):
            raise JudgesheetError(
                f"{method} got repeat={one_line(repr(repeat))}. Give a whole number."
            )
        return self._judges.ask(self.spec, shown, int(repeat))

    @contextmanager
    def _as_failure(self) -> Iterator[None]:
        """Show our errors as their message alone."""
        self._test.used = self.spec
        try:
            yield
        except JudgesheetError as error:
            self._test.error = printable(mask(str(error)))
            raise pytest.fail.Exception(self._test.error, pytrace=False) from None


SPEC_FIXTURE = "_judgesheet_spec"


def judge_of(item: pytest.Item, default: str) -> str | None:
    """The judge that a user's test takes, if any."""
    if SPEC_FIXTURE not in getattr(item, "fixturenames", ()):
        return None
    # A unittest case is never parametrized.
    params = getattr(getattr(item, "callspec", None), "params", {})
    return str(params.get(SPEC_FIXTURE, default))


class OwnTasks:
    """Takes the place of the usual fixture where the judges' files name different tasks."""

    def __init__(self, judges: Session) -> None:
        self._judges = judges

    @pytest.fixture(scope="session")
    def judge_tasks(self, _judgesheet_spec: str) -> tuple[Task, ...]:
        """The tasks of each judge named with --judge."""
        return self._judges.tasks(_judgesheet_spec)


class Tester:
    def __init__(self, judges: Session) -> None:
        self.judges = judges
        self.names = judges.names()
        self.current = CurrentTest()

    def handle(self, spec: str) -> JudgeHandle:
        return JudgeHandle(spec, self.judges, self.current)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        """pytest and xdist raise subclasses to stop a run on purpose, as under -x."""
        if excinfo.type in (KeyboardInterrupt, pytest.exit.Exception):
            with suppress(JudgesheetError):  # A worker's controller may have ended first.
                self.judges.interrupt()

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if SPEC_FIXTURE in metafunc.fixturenames:
            metafunc.parametrize(SPEC_FIXTURE, self.names, indirect=True, scope="session")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self.current.begin(item)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        __tracebackhide__ = True
        if not judge_of(item, self.names[0]):
            return (yield)
        with _no_deadline(getattr(item, "function", None)):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, JudgeItem):
            report.judgesheet_gated = item.spec.gated  # type: ignore[attr-defined]
        report.judgesheet_used = self.current.used  # type: ignore[attr-defined]
        # Were xfail or an `except` to excuse this, the judge would be certified without the test.
        if self.current.error and report.when == "call":
            fail_whatever(report, self.current.error)
        return report


@contextmanager
def _no_deadline(test: object) -> Iterator[None]:
    """A judge takes longer than Hypothesis's deadline, and a remembered reply takes no time, so
    Hypothesis would call the test flaky."""
    # The profile reaches a @given that is written inside the test.
    profile = settings.get_current_profile_name()
    settings.register_profile("judgesheet", _patient(settings()))
    settings.load_profile("judgesheet")
    try:
        with pytest.MonkeyPatch.context() as patch:
            # A @given test holds its settings as an attribute, and refuses a second @settings.
            # Hypothesis promises no name for that attribute, so it is found by its type.
            for name, value in list(getattr(test, "__dict__", {}).items()):
                if isinstance(value, settings):
                    patch.setattr(test, name, _patient(value))
            yield
    finally:
        settings.load_profile(profile)


def _patient(parent: settings) -> settings:
    # With two judges, a test method runs on two instances of its class.
    checks = {HealthCheck.too_slow, HealthCheck.differing_executors, *parent.suppress_health_check}
    return settings(parent, deadline=None, suppress_health_check=list(checks))
