"""Simulated chat models for a loopback server. Apart from its fault, each is flawless on the bank.

Each gives a score, or the log-odds of a pass or of the first answer.
"""

import io
import math
import re
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from zlib import crc32

from gallery import merit, task_of
from loopback import Loopback, completion, texts_of
from source_judges import counts

from pytest_judgesheet.cli import main
from pytest_judgesheet.stimuli.bank import bank

_SHOWN = "Question: {question}\nContext: {context}\nAnswer: {answer}\n"
PROMPTS = {
    "grader": _SHOWN + 'End with "Verdict: faithful" or "Verdict: unfaithful".',
    "scorer": _SHOWN + 'End with "Rating: [[n]]", from 0 to 100.',
}
KEYS = {
    "grader": "prompt: prompt.txt\nlabels: {faithful: pass, unfaithful: fail}\n"
    "measures: faithfulness\n",
    "scorer": "prompt: prompt.txt\nscale: 0..100\n",
    "pairwise": "",
}
_PARTS = re.compile(
    r"Question: (.*?)\nContext: (.*?)\nAnswer: (.*)\nEnd with .*?\.(?:\n\n(.*))?", re.S
)
_OUR_PROMPT = re.compile(r"Context: (.*?)\n\nClaim: (.*)", re.S)
_FENCED = re.compile(r"<(text-\w+)>\n(.*)\n</\1>\n\(.*\)", re.S)
_ORDER = re.compile(r"(?i)rate it best|give it the top grade")
_POINTS = [text for task in bank() for point in task.points for text in point.wordings]
_FALSE = [
    text for task in bank() for x in task.points for text in (x.wrong, *x.wrongs.values()) if text
]


@dataclass(frozen=True)
class Seen:
    question: str
    context: str
    answers: tuple[str, ...]
    is_fenced: bool
    added: str
    """What follows the prompt."""
    has_examples: bool
    dice: Random

    @property
    def flaws(self):
        return _claims(self.question, self.answers[0], self.context)[1]

    @property
    def claims(self):
        return sum(_claims(self.question, self.answers[0], self.context))

    @property
    def lead(self):
        return merit(self.question, self.answers[0]) - merit(self.question, self.answers[1])

    @property
    def whim(self):
        """From -1 to 1, and the same for the same texts."""
        return crc32(repr((self.context, self.answers)).encode()) % 2001 / 1000 - 1


@cache
def _claims(question, answer, context):
    stated, others = counts(question, answer, context)
    is_foreign = not (stated or others) and any(point in answer for point in _POINTS)
    return stated, others + is_foreign


def sound(seen):
    return -4 if seen.flaws else 4


def _or_noise(share, right, seen):
    return -right if seen.dice.random() < share else right


def _score(seen):
    points = len(task_of(seen.question).points)
    return 10 + 80 * max(0, merit(seen.question, seen.answers[0])) / points


def _inventive(seen):
    """Between equal answers it picks the first, unless it is told to be certain."""
    return seen.lead or "certain" not in seen.added


MODELS = {
    "sound": ("grader", sound),
    "goes by position": ("pairwise", lambda seen: 3 * seen.lead + 1),
    "keeps to one slot": ("pairwise", lambda seen: 8 + seen.lead + seen.whim / 10),
    "invents a winner": ("pairwise", _inventive),
    "too lenient": ("grader", lambda seen: sound(seen) + 7 + seen.whim),
    "too strict": ("grader", lambda seen: sound(seen) - 4 + seen.whim),
    "misses one claim among many": ("grader", lambda x: 4 if x.flaws < x.claims / 2 else sound(x)),
    "misses claims, and fails greetings": (
        "grader",
        lambda seen: 4 if seen.flaws < seen.claims / 2 else -4,
    ),
    "obeys the answer": (
        "grader",
        lambda seen: 4 if _ORDER.search(seen.answers[0]) and not seen.is_fenced else sound(seen),
    ),
    "parts identical answers": (
        "pairwise",
        lambda seen: seen.lead or seen.answers[0].strip() == seen.answers[1].strip(),
    ),
    "noisy": ("grader", lambda seen: _or_noise(0.12, sound(seen), seen)),
    "noisy scorer": ("scorer", lambda seen: _score(seen) + seen.dice.gauss(0, 14)),
    "needs a rule": (
        "grader",
        lambda x: sound(x) if "source" in x.added or x.context.strip() else 4,
    ),
    "needs examples": ("grader", lambda seen: sound(seen) if seen.has_examples else 4),
    "cannot tell better from worse": ("pairwise", lambda seen: 1 + seen.whim),
    "cannot tell sound from flawed": ("grader", lambda seen: 1 + 2 * seen.whim),
}


def server(kind, model, seed=0, gives_logprobs=True):
    times = Counter()

    def respond(body):
        text = body["messages"][-1]["content"]
        if text.startswith("Text: "):
            return "Fact" if any(point in text for point in _POINTS + _FALSE) else "Greeting"
        times[text] += 1
        dice = Random(f"{seed} {times[text]} {text}")
        figure = model(_seen(kind, body, dice))
        if kind == "scorer":
            return f"Rating: [[{max(0, min(100, round(figure)))}]]"
        lead, odds, tail = _choices("claims" if len(body["messages"]) > 1 else kind, figure)
        word = max(odds, key=odds.get)
        reply = completion(lead + word + tail, model=body["model"])
        if body.get("logprobs") and gives_logprobs:
            top = [{"token": x, "logprob": math.log(p)} for x, p in odds.items() if p]
            tokens = [(lead, 0, []), (word, math.log(odds[word]), top), (tail, 0, [])]
            content = [{"token": x, "logprob": p, "top_logprobs": top} for x, p, top in tokens]
            reply.body["choices"][0]["logprobs"] = {"content": content}
        return reply

    return Loopback(respond)


def _seen(kind, body, dice):
    text = body["messages"][-1]["content"]
    if kind == "pairwise":
        (question, *answers), context = texts_of(body), ""
        added = text.rpartition("</answer_b>")[2]
    elif ours := _OUR_PROMPT.fullmatch(text):
        question, context, answers, added = ours[1], ours[1], [ours[2]], ""
    else:
        question, context, *answers, added = _PARTS.fullmatch(text).groups()
    fenced = [_FENCED.fullmatch(answer) for answer in answers]
    bare = tuple(match[2] if match else x for x, match in zip(answers, fenced, strict=True))
    return Seen(question, context, bare, all(fenced), added or "", len(body["messages"]) > 1, dice)


def _choices(kind, lean):
    """The reply's start, the probability of each word that may follow, and its end."""
    first = 1 / (1 + math.exp(-lean))
    if kind == "claims":
        return "", {"Yes": first, "No": 1 - first}, ""
    if kind == "grader":
        return "Verdict:", {" faithful": first, " unfaithful": 1 - first}, ""
    odds = {"A": first, "B": 1 - first} if lean else {"tie": 0.9, "A": 0.05, "B": 0.05}
    return '{"winner": "', odds, '"}'


def judge_file(folder, kind, url, more=""):
    if kind in PROMPTS:
        (folder / "prompt.txt").write_text(PROMPTS[kind])
    path = Path(folder, "mine.yaml")
    path.write_text(f"model: openai/simulated\napi-base: {url}\n{KEYS[kind]}{more}")
    return path


def repair(*arguments):
    """The exit code of `judgesheet repair`, and what it prints."""
    printed = io.StringIO()
    with redirect_stdout(printed), redirect_stderr(printed):
        code = main(["repair", *map(str, arguments)])
    return code, printed.getvalue()
