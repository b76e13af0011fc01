"""Simulated judges that are flawless on the bank, and that tests can spoil with no change of code.

Of a system's answers, they fail one with "wrong" in it, and have no verdict on one with "garbled".
"""

import json
import os
import re
from random import Random

import source_judges
from loopback import completion

from pytest_judgesheet import grader, scorer
from pytest_judgesheet.judges import simulated

PROMPT = """<q>{question}</q> <c>{context}</c> <a>{answer}</a>
End with "Verdict: faithful" or "Verdict: unfaithful"."""
RUBRIC = """<q>{question}</q> <c>{context}</c> <a>{answer}</a>
Reply in JSON, with "grounded" as true or false, and "marks" from 1 to 5."""
ASKED = []
_NOISE = Random(0)


def rows(number, wrong=0, **more):
    """A system's answers, of which the first are wrong."""
    return [
        {
            "question": f"What is part {n} for?",
            "context": f"Part {n} holds the lid.",
            "answer": f"Part {n} is {'wrong' if n < wrong else 'for the lid'}.",
            **more,
        }
        for n in range(number)
    ]


def merit(question, answer, context):
    """From 1 to 5."""
    if not source_judges.parts_of(question):
        return 1 if "wrong" in answer else 4 if "fair" in answer else 5
    stated, others = source_judges.counts(question, answer, context)
    return 5 if stated and not others else 2 if stated else 1


def _spoilt(verdict, lenient, others):
    ASKED.append(verdict)
    match os.environ.get("SPOIL"):
        case "lenient":
            return lenient
        case "raises":
            raise ValueError("no model")
        case "noisy" if _NOISE.random() < 0.1:
            return _NOISE.choice([other for other in others if other != verdict])
    return verdict


@grader(measures="faithfulness")
async def grades(question, answer, *, context):
    grade = _spoilt(
        "pass" if merit(question, answer, context) > 3 else "fail", "pass", ("pass", "fail")
    )
    return (
        "Hm."
        if "garbled" in answer
        else f"I read <{answer[:30]}>. Verdict: {grade}"
        if "Part" in answer
        else grade
    )


@scorer(scale=(1, 5), measures="faithfulness")
async def scores(question, answer, *, context):
    return (
        None if "garbled" in answer else _spoilt(merit(question, answer, context), 5, range(1, 6))
    )


@scorer(scale=(1, 0), measures="faithfulness")
async def risks(question, answer, *, context):
    return (5 - merit(question, answer, context)) / 4


async def compares(question, first, second):
    task = simulated.task_of(question) if source_judges.parts_of(question) else None
    both = [simulated.points_in(x, task) if task else (0, "wrong" in x) for x in (first, second)]
    lead = both[0][0] - both[1][0] - 2 * (both[0][1] - both[1][1])
    verdict = "first" if lead > 0 else "second" if lead < 0 else "tie"
    return _spoilt(verdict, "first", ("first", "second", "tie"))


@grader(measures="other")
async def house_rule(question, answer, *, policy):
    return _spoilt("wrong" not in answer, True, (True, False))


class Model:
    """Answers for a loopback server, to either prompt."""

    def __init__(self):
        self.name = "judge-2027-01"

    def __call__(self, body):
        text = body["messages"][-1]["content"]
        question, context, answer = re.match(
            "<q>(.*)</q> <c>(.*)</c> <a>(.*)</a>", text, re.S
        ).groups()
        marks = merit(question, answer, context)
        reply = f"Verdict: {'faithful' if marks > 3 else 'unfaithful'}"
        if "JSON" in text.rpartition("</a>")[2]:
            reply = json.dumps({"grounded": marks > 3, "marks": marks})
        return completion(f"{answer} {reply}" if "sk-" in answer else reply, model=self.name)
