"""The built-in test items."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.text import printable
lazy from pytest_judgesheet.running.plan import Item
lazy from pytest_judgesheet.running.run import Finding
lazy from pytest_judgesheet.running.session import Session

SUITE = "judgesheet"


def names_items(argument: str) -> bool:
    return argument.rstrip("/") == SUITE or argument.startswith(f"{SUITE}::")


class Items(pytest.Collector):
    def __init__(self, *, judges: Session, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._judges = judges

    def collect(self) -> Iterator[pytest.Item]:
        for spec in self._judges.items():
            # pytest 9 would not split a derived id at its bracket, and --lf would then miss it.
            nodeid = f"{SUITE}::{spec.name}"
            yield JudgeItem.from_parent(
                self, name=spec.name, nodeid=nodeid, spec=spec, judges=self._judges
            )


class JudgeItem(pytest.Item):
    """No function and no fixtures, so that no fixture of the user's can change it."""

    def __init__(self, *, spec: Item, judges: Session, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.spec = spec
        self._judges = judges
        self.add_marker(SUITE)
        if self.config.pluginmanager.hasplugin("timeout"):
            # An item waits for hundreds of calls, each of which --judge-timeout bounds.
            self.add_marker(pytest.mark.timeout(0))

    def runtest(self) -> None:
        conclude(self, self._judges.check(self.spec), self._judges)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path / SUITE, 0, self.name

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, JudgesheetError | pytest.fail.Exception):
            return printable(str(excinfo.value))
        return super().repr_failure(excinfo, style)


def conclude(item: pytest.Item, finding: Finding, judges: Session) -> None:
    """Put the metric in the item's JUnit properties, and fail it on anything but a pass."""
    __tracebackhide__ = True
    for name, metric in finding.metrics.items():
        item.user_properties += metric.properties(name).items()
    if finding.spared:
        pytest.skip(finding.message)
    if finding.result == "not_measured" and judges.all_stopped():
        item.session.shouldfail = "the judge cannot go on"
    if finding.result != "pass":
        heading = "Inconclusive: " if finding.result == "inconclusive" else ""
        pytest.fail(printable(heading + finding.message), pytrace=False)


def fail_whatever(report: pytest.TestReport, message: str) -> None:
    """Make it a failure, even if the test was skipped or expected to fail."""
    if not report.failed:
        report.outcome, report.longrepr = "failed", message
        vars(report).pop("wasxfail", None)
