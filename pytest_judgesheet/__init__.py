"""Measure an LLM judge as an instrument.

Every pytest run imports this package, so its public names load only when first used.
"""

lazy from pytest_judgesheet.errors import JudgesheetError
lazy from pytest_judgesheet.judges.python.decorators import grader, scorer
lazy from pytest_judgesheet.judges.replies.reader import parse_reply
lazy from pytest_judgesheet.measure.datasheet import Datasheet, load_datasheet
lazy from pytest_judgesheet.measure.outcome import Outcome
lazy from pytest_judgesheet.measure.properties import Property
lazy from pytest_judgesheet.plugin.handle import JudgeHandle
lazy from pytest_judgesheet.running.registry import Registry
lazy from pytest_judgesheet.stimuli.pair import Example, Pair
lazy from pytest_judgesheet.stimuli.strategies import styles
lazy from pytest_judgesheet.stimuli.styles import Style
lazy from pytest_judgesheet.stimuli.tasks import Task

__all__ = [
    "Datasheet",
    "Example",
    "JudgeHandle",
    "JudgesheetError",
    "Outcome",
    "Pair",
    "Property",
    "Registry",
    "Style",
    "Task",
    "grader",
    "load_datasheet",
    "parse_reply",
    "scorer",
    "styles",
]
