"""How often an assertion passes a system, the rows that it takes, and the check of a judge.

The systems and judges are simulated. The deciding and the check are the plugin's own.

Run: python benchmarks/using.py
"""

from functools import cache, partial
from random import Random
from statistics import fmean, quantiles
from types import SimpleNamespace

from simulation import RUNS, table

from pytest_judgesheet import grader, scorer
from pytest_judgesheet.config import Settings
from pytest_judgesheet.judges.function import FunctionJudge
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.judges.request import Entry, Reply
from pytest_judgesheet.judges.simulated import points_in, task_of
from pytest_judgesheet.running import check_cases
from pytest_judgesheet.using.claims import Claim, Scored, sequentially

ROWS = 1000
RATE = Claim("pass rate", 0.9)
NO_WORSE = Claim("gain in pass rate", (1 - 0.03) / 2, usual=0.5)


def alone(rate, dice):
    return [[dice.random() < rate] for _ in range(ROWS)]


def in_tens(rate, dice):
    """All ten answers to a question pass or fail together."""
    return [[dice.random() < rate] * 10 for _ in range(ROWS // 10)]


def loosely_in_tens(rate, dice):
    """A fifth of the questions have all the failures."""
    rates = (1 - 5 * (1 - rate) * (dice.random() < 0.2) for _ in range(ROWS // 10))
    return [[dice.random() < own for _ in range(10)] for own in rates]


def uneven(rate, dice):
    """Half of the rows are in fives, and those have all the failures."""
    sizes = [1] * (ROWS // 2) + [5] * (ROWS // 10)
    return [
        [size == 1 or dice.random() < 2 * rate - 1] * size
        for size in dice.sample(sizes, len(sizes))
    ]


def scores(mean, dice):
    """On a scale of five steps, at the two that lie around the mean."""
    step, part = divmod(4 * mean, 1)
    return [[(step + (dice.random() < part)) / 4] for _ in range(ROWS)]


def changes(lost, won, size, dice):
    """A half is no change."""
    shares = dice.choices((0, 1, 0.5), (lost, won, 1 - lost - won), k=ROWS // size)
    return [[share] * size for share in shares]


def wrongly_passed(name, claim, system):
    return decided(name, claim, system, runs=1000)[:2]


def decided(name, claim, system, runs=500):
    dice, passed, rows = Random(0), 0, []

    def ask(share):
        rows[-1] += 1
        return lambda: Scored(float(share), None)

    for _ in range(runs):
        rows.append(0)
        passed += sequentially(claim, system(dice), ask, None, 0.95).decision == "pass"
    tenths, few = quantiles(rows, n=10), fmean(asked <= ROWS / 10 for asked in rows)
    return [name, passed / runs, round(fmean(rows)), round(tenths[4]), round(tenths[8]), few]


JUST_UNDER = [
    ("89.9%, limit 90%", RATE, partial(alone, 0.899)),
    ("the same, ten rows to a question", RATE, partial(in_tens, 0.899)),
    ("the same, failing on some rows of a question", RATE, partial(loosely_in_tens, 0.899)),
    ("the same, failing only where a question has five rows", RATE, partial(uneven, 0.899)),
    ("mean 4.19, limit 4.2", Claim("mean score", 0.8), partial(scores, 0.7975)),
    ("3.1 points worse, margin 3", NO_WORSE, partial(changes, 0.031, 0, 1)),
    ("the same, with 10% changed either way", NO_WORSE, partial(changes, 0.131, 0.1, 1)),
    ("the same, five rows to a question", NO_WORSE, partial(changes, 0.051, 0.02, 5)),
]
OTHERS = [
    ("98%, limit 90%", RATE, partial(alone, 0.98)),
    ("95%, limit 90%", RATE, partial(alone, 0.95)),
    ("70%, limit 90%", RATE, partial(alone, 0.7)),
    ("98%, ten rows to a question", RATE, partial(in_tens, 0.98)),
    ("98%, failing on some rows of a question", RATE, partial(loosely_in_tens, 0.98)),
    ("mean 4.6, limit 4.2", Claim("mean score", 0.8), partial(scores, 0.9)),
    ("no change, margin 3", NO_WORSE, partial(changes, 0, 0, 1)),
    ("no worse, with 2% changed either way", NO_WORSE, partial(changes, 0.02, 0.02, 1)),
]


@cache
def is_good(question, answer):
    true, false = points_in(answer, task_of(question))
    return true > 0 and not false


KINDS = {
    "grader": (grader(lambda q, a: None, measures="correctness"), ("fail", "pass")),
    "house rule": (grader(lambda q, a: None, measures="other"), ("fail", "pass")),
    "scorer": (scorer(lambda q, a: None, scale=(1, 5)), ("1", "2", "3", "4", "5")),
    "pairwise": (lambda q, a, b: None, ("second", "tie", "first")),
}
"""A function that says what kind it is, and its replies from the worst to the best."""


def checked(kind, noise, changed, dice):
    """Record a judge's check cases, change a share of its verdicts, and check it."""
    function, replies = KINDS[kind]
    judge = Judge(kind, Settings(), FunctionJudge(kind, Settings(), function))
    turned, asked = {}, []

    def send(share, request):
        is_turned = share and turned.setdefault(request.answers, dice.random() < share)
        reply = (
            replies[-1]
            if is_good(request.question, request.answers[0]) != is_turned
            else replies[0]
        )
        if dice.random() < noise:
            reply = dice.choice([other for other in replies if other != reply])
        asked.append(request)
        return lambda: Entry(Reply(reply))

    def engine(share):
        asked.clear()
        return SimpleNamespace(sender=lambda: partial(send, share))

    checks = check_cases.record(judge, engine(0), ())
    return check_cases.has_changed(judge, engine(changed), checks, ()), len(asked)


def check_row(name, noise, changed):
    dice = Random(0)
    runs = [[checked(kind, noise, changed, dice) for _ in range(RUNS)] for kind in KINDS]
    shares = [fmean(refused for refused, _ in own) for own in runs]
    return [name, *shares, max(requests for own in runs for _, requests in own)]


JUDGES = [
    ("unchanged, 10% noise", 0.1, 0),
    ("a third of its verdicts changed", 0, 1 / 3),
    ("a third changed, 10% noise", 0.1, 1 / 3),
    ("a twentieth changed", 0, 0.05),
]

if __name__ == "__main__":
    table("Just under the limit", ["system", "passed"], (wrongly_passed(*x) for x in JUST_UNDER))
    heads = ["system", "passed", "rows asked: mean", "median", "nine in ten", "at most 100"]
    table("Rows asked, of 1,000", heads, (decided(*system) for system in OTHERS))
    heads = ["judge", *KINDS, "most requests"]
    table("Runs in which the check refuses a judge", heads, (check_row(*x) for x in JUDGES))
