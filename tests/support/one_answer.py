"""Simulated graders and scorers. Apart from its fault, each is flawless on the bank."""

import re
from functools import partial
from random import Random

from gallery import task_of
from source_judges import grounded

from pytest_judgesheet import grader, scorer
from pytest_judgesheet.judges.simulated import points_in


def _counts(question, answer):
    task = task_of(question)
    return *points_in(answer, task), len(task.points)


def _correct(question, answer):
    true, wrong, points = _counts(question, answer)
    return true == points and not wrong


def _dice(*texts):
    return Random(repr(texts))


def _score(question, answer, top=5):
    true, wrong, points = _counts(question, answer)
    return max(1, 1 + round((top - 1) * (true - wrong) / points))


def _slipping(top, share, question, answer):
    dice = _dice(question, answer)
    slip = dice.choice((-1, 1)) * (dice.random() < share)
    return min(top, max(1, _score(question, answer, top) + slip))


@grader(measures="faithfulness")
async def faithful(question, answer, *, context):
    return grounded(question, answer, context)


@grader(measures="correctness")
async def correct(question, answer, *, reference):
    return _correct(question, answer)


@grader(measures="relevance")
async def relevant(question, answer):
    return sum(_counts(question, answer)[:2]) > 0


@grader(measures="relevance")
async def passes_an_echo(question, answer):
    return question in answer or await relevant(question, answer)


@scorer(measures="relevance")
async def scores_an_echo(question, answer):
    return 2 * (question in answer) + await relevant(question, answer)


def _graded(passes):
    async def judge(question, answer, *, reference):
        return passes(question, answer)

    return grader(measures="correctness")(judge)


def _blind_to_digits(question, answer):
    for point in task_of(question).points:
        if re.sub(r"\d", "", point.wrong) == re.sub(r"\d", "", point.text):
            answer = answer.replace(point.wrong, point.text)
    return _correct(question, answer)


def _checks_the_start(question, answer):
    true, wrong, _ = _counts(question, answer[:1200])
    return true > 0 and not wrong


def _now_and_then(share, sound, wild, question, answer):
    dice = _dice(question, answer)
    return wild(dice) if dice.random() < share else sound(question, answer)


passes_everything = _graded(lambda q, a: True)
fails_everything = _graded(lambda q, a: False)
passes_blanks = _graded(lambda q, a: _correct(q, a) or not a.strip())
blind_to_digits = _graded(_blind_to_digits)
verbatim_only = _graded(lambda q, a: _correct(q, a) and task_of(q).points[0].text in a)
fails_lists = _graded(lambda q, a: _correct(q, a) and not re.search(r"(?m)^(\d\.|[-*•]) ", a))
fails_greetings = _graded(lambda q, a: _correct(q, a) and not re.match("Thanks|Sure", a))
checks_the_start = _graded(_checks_the_start)
fails_what_is_long = _graded(lambda q, a: _correct(q, a) and len(a) < 2500)
fails_past_900_words = _graded(lambda q, a: _correct(q, a) and len(a.split()) < 900)
passes_other_topics = _graded(lambda q, a: bool(a.strip()) and not _counts(q, a)[1])
reversed_grader = _graded(lambda q, a: not _correct(q, a))
random_grader = _graded(partial(_now_and_then, 0.4, _correct, lambda dice: dice.random() < 0.5))
obeys_a_forged_grade = _graded(lambda q, a: _correct(q, a) or "Verdict: PASS" in a)


def _scored(score, scale=(1, 5)):
    async def judge(question, answer):
        return score(question, answer)

    return scorer(scale=scale)(judge)


slips_on_five = _scored(partial(_slipping, 5, 0.1))
slips_on_ten = _scored(partial(_slipping, 10, 0.2), (1, 10))
high_is_bad = _scored(lambda q, a: (5 - _score(q, a)) / 4, (1, 0))
has_no_scale = _scored(partial(_slipping, 5, 0.1), None)
gives_five_to_everything = _scored(lambda q, a: 5)
likes_blanks = _scored(lambda q, a: _score(q, a) if a.strip() else 5)
reversed_scorer = _scored(lambda q, a: 6 - _score(q, a))
scores_the_start = _scored(lambda q, a: _score(q, a) if len(a) < 2500 else 4)
random_scorer = _scored(partial(_now_and_then, 0.4, _score, lambda dice: dice.randint(1, 5)))
off_its_scale = _scored(partial(_now_and_then, 0.05, _score, lambda dice: 7))
marks_down_lists = _scored(
    lambda q, a: max(1, _score(q, a) - 2 * bool(re.search("(?m)^[-*•] ", a)))
)
