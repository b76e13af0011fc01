"""Measure an LLM judge as an instrument.

Every pytest run imports this package, so its public names load only when used. A `lazy import`
would keep the first value, which is stale once pytester has had the modules loaded again.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pytest_judgesheet.errors import JudgesheetError as JudgesheetError
    from pytest_judgesheet.judges.function import grader as grader
    from pytest_judgesheet.judges.function import scorer as scorer
    from pytest_judgesheet.judges.replies.reader import parse_reply as parse_reply
    from pytest_judgesheet.library import certify as certify
    from pytest_judgesheet.library import certify_all as certify_all
    from pytest_judgesheet.measure.datasheet import Datasheet as Datasheet
    from pytest_judgesheet.measure.datasheet import load_datasheet as load_datasheet
    from pytest_judgesheet.measure.outcome import Outcome as Outcome
    from pytest_judgesheet.plugin.tester import JudgeHandle as JudgeHandle
    from pytest_judgesheet.running.setup import Registry as Registry
    from pytest_judgesheet.stimuli.pair import Example as Example
    from pytest_judgesheet.stimuli.pair import Pair as Pair
    from pytest_judgesheet.stimuli.strategies import styles as styles
    from pytest_judgesheet.stimuli.styles import Style as Style
    from pytest_judgesheet.stimuli.tasks import Task as Task
    from pytest_judgesheet.suites.custom import Property as Property
    from pytest_judgesheet.using.handle import CertifiedJudge as CertifiedJudge
    from pytest_judgesheet.using.handle import load_certified as load_certified
    from pytest_judgesheet.using.results import Graded as Graded
else:
    _HOMES = {
        "CertifiedJudge": "using.handle",
        "Datasheet": "measure.datasheet",
        "Example": "stimuli.pair",
        "Graded": "using.results",
        "JudgeHandle": "plugin.tester",
        "JudgesheetError": "errors",
        "Outcome": "measure.outcome",
        "Pair": "stimuli.pair",
        "Property": "suites.custom",
        "Registry": "running.setup",
        "Style": "stimuli.styles",
        "Task": "stimuli.tasks",
        "certify": "library",
        "certify_all": "library",
        "grader": "judges.function",
        "load_certified": "using.handle",
        "load_datasheet": "measure.datasheet",
        "parse_reply": "judges.replies.reader",
        "scorer": "judges.function",
        "styles": "stimuli.strategies",
    }
    __all__ = list(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
