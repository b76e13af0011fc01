"""Measuring judges from Python, with no pytest running."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

from pytest_judgesheet.errors import BadSetting, JudgesheetError
from pytest_judgesheet.judges.function import Declared
from pytest_judgesheet.judges.judge_file import as_typed
from pytest_judgesheet.measure.datasheet import Datasheet
from pytest_judgesheet.running.session import Session, measured
from pytest_judgesheet.running.setup import Given, Registry
from pytest_judgesheet.secrets import mask
from pytest_judgesheet.text import listed

type Spec = str | os.PathLike[str] | Callable[..., Any]


def certify(judge: Spec, /, **options: object) -> Datasheet:
    """Measure a judge as `pytest judgesheet` does, write its files, and return its datasheet.

    `judge` is what --judge takes, or a function. `options` have the names of the options, and the
    values of a judge file::

        sheet = certify("grounded.yaml", profile="quick", max_cost=2)
        assert sheet.verdict == "certified"

    A bad setting raises `JudgesheetError` before any call. A bad judge raises nothing.
    """
    with _session([judge], options) as session:
        if len(names := session.names()) > 1:
            raise BadSetting(
                f"{judge} has the criteria {listed(names)}, each with a datasheet of its own. "
                "Use certify_all, which returns them all."
            )
        return measured(session)[names[0]]


def certify_all(*judges: Spec, **options: object) -> dict[str, Datasheet]:
    """As `certify`, for several judges or a file with criteria. Returns each datasheet by name."""
    with _session(judges, options) as session:
        return measured(session)


@contextmanager
def _session(judges: Sequence[Spec], options: Mapping[str, object]) -> Iterator[Session]:
    if not judges or options.get("plan"):
        raise BadSetting("Give a judge to measure. For a plan, run pytest with --judge-plan.")
    named: dict[str, Spec] = {}
    for judge in judges:
        if named.setdefault(name := _name_of(judge), judge) != judge:
            raise BadSetting(f"Two judges would be called {name}. Give each function its own name.")

    def register(registry: Registry) -> None:
        for name, judge in named.items():
            if callable(judge):
                registry.add_judge(name, judge)

    try:
        typed = {name: as_typed(name, x) for name, x in options.items() if x is not None}
        with closing(Session(Given(list(named), typed), register, on_demand=False)) as session:
            yield session
    except JudgesheetError as error:
        raise JudgesheetError(mask(str(error))) from None


def _name_of(judge: Spec) -> str:
    """A function is named as --judge would find it."""
    if not callable(judge):
        return os.fspath(judge)
    function = judge.function if isinstance(judge, Declared) else judge
    return f"py:{function.__module__}:{getattr(function, '__name__', type(function).__name__)}"
