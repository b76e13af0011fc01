"""The `certified` fixture. The process that the user started holds the judges, as in measuring."""

import inspect
import threading
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

from pytest_judgesheet.config import READING, Settings
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.plugin import options, remote
lazy from pytest_judgesheet.plugin.items import fail_whatever
lazy from pytest_judgesheet.running.setup import Given
lazy from pytest_judgesheet.text import printable
lazy from pytest_judgesheet.using.assertions import Assertions, Use
lazy from pytest_judgesheet.using.bench import Bench
lazy from pytest_judgesheet.using.handle import CertifiedJudge, refusing, typed

_CHANNEL = "judgesheet_certified"


class _OnDemand:
    """Stands for the run's assertions, and loads nothing until a test asks for a judge."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._lock = threading.Lock()
        self.made: Assertions | None = None

    def __getattr__(self, name: str) -> Any:
        with self._lock:
            self.made = self.made or self._make()
        return getattr(self.made, name)

    def _make(self) -> Assertions:
        config = self._config
        given, defaults = options.given_options(config), options.ini_options(config)
        # A test may have changed the working directory.
        out = given.get("out") or defaults.get("out") or Settings().out
        given["out"] = config.invocation_params.dir / out
        hook = config.hook.pytest_judgesheet_register
        judges = Given(options.judge_specs(config), given, defaults)
        return Assertions(Bench(judges, lambda registry: hook(registry=registry)))


@dataclass
class _Phase:
    """What came of a test's requests to certified judges, since its last report."""

    properties: list[tuple[str, object]] = field(default_factory=list)
    refused: str = ""

    def measured(self, properties: Mapping[str, float]) -> None:
        self.properties += properties.items()

    def refusal(self, message: str) -> BaseException:
        self.refused = message
        return pytest.fail.Exception(message, pytrace=False)


class Using:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._own, self._phase = config, _OnDemand(config), _Phase()
        self._interrupted = False
        channel = getattr(config, "workerinput", {}).get(_CHANNEL)
        self._assertions: Any = remote.connect(channel) if channel else self._own

    def serve(self, node: Any) -> None:
        channel = node.workerinput[_CHANNEL] = node.gateway.newchannel()
        remote.serve(channel, self._own)

    def certified(
        self, path: str | Path, criterion: str | None = None, **reading: object
    ) -> CertifiedJudge:
        """The judge of this judge file. The test fails unless its certificate holds.

        `criterion` names one of the file's. `column` and `gold_labels` say how rows are read.
        """
        __tracebackhide__ = True
        caller = Path(inspect.stack(0)[1].filename).parent
        with refusing(self._phase):
            file = self._found(Path(path).expanduser(), caller)
            use = Use(file, criterion, typed(reading, READING))
        return CertifiedJudge(use, self._assertions, self._phase)

    def _found(self, path: Path, caller: Path) -> Path:
        """Beside the test, in the project's root or in the working directory."""
        folders = (caller, self._config.rootpath, Path())
        places = [(folder / path).parent.resolve() / path.name for folder in folders]
        found = [place for place in dict.fromkeys(places) if place.exists()]
        if len(found) > 1:
            raise JudgesheetError(f"{path} could be {found[0]} or {found[1]}. Give its whole path.")
        return (found or places)[0]

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        is_used = any("certified" in getattr(item, "fixturenames", ()) for item in items)
        if not (is_used or hasattr(self._config, "workerinput")):
            options.check_has_judge(self._config, in_use_too=True)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        phase = self._phase
        item.user_properties += phase.properties
        refused, phase.refused, phase.properties = phase.refused, "", []
        report = yield
        # Were xfail or an `except` to excuse this, the system would be green with no judge.
        if refused:
            fail_whatever(report, refused)
        return report

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._interrupted = excinfo.type is KeyboardInterrupt

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionfinish(self) -> Generator[None]:
        """Before xdist waits for its workers, which may themselves be waiting for an answer."""
        if made := self._own.made:
            made.bench.close(self._interrupted)
        yield

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._own.made and (lines := self._own.made.summary()):
            terminalreporter.section("certified judges")
            for line in lines:
                terminalreporter.write_line(printable(line))
