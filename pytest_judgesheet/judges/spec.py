"""From what the user typed after --judge to a backend."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pytest_judgesheet.config import Settings
from pytest_judgesheet.judges.backend import Backend
from pytest_judgesheet.judges.python.function import FunctionJudge
from pytest_judgesheet.judges.python.loading import load
from pytest_judgesheet.stimuli.tasks import Task
lazy from pytest_judgesheet.judges.local import local_judge
lazy from pytest_judgesheet.judges.provider import provider_judge
lazy from pytest_judgesheet.judges.simulated import simulated_judge


def make_backend(
    spec: str,
    options: Settings,
    tasks: Sequence[Task],
    registered: Mapping[str, Callable[..., Any]],
) -> Backend:
    if spec in registered:
        return FunctionJudge(spec, options, registered[spec])
    kind = spec.partition(":")[0]
    if kind == "py":
        return FunctionJudge(spec, options, *load(spec))
    if kind == "sim":
        return simulated_judge(spec, tasks, options.measures)
    if kind == "hf":
        return local_judge(spec, options)
    return provider_judge(spec, options)
