"""Every option, declared once.

A field of `Settings` is the flag `--judge-NAME` and the ini key `judge_NAME`. Its declaration holds
the default, the help and the reader that checks a value. Every pytest run imports this module, so
it imports nothing heavy.
"""

import dataclasses
import json
import math
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any

from pytest_judgesheet.errors import BadSetting

MEASURES = ("quality", "correctness", "faithfulness", "relevance", "other")


class Profile(Enum):
    """How much of a suite is asked."""

    STANDARD = "standard"
    """The whole datasheet."""
    QUICK = "quick"
    """The gates alone, each decided as early as the evidence allows."""
    PAPER = "paper"
    """The arms, sizes and gates of arXiv 2606.15610."""


@dataclass(frozen=True)
class Option:
    """How a field of `Settings` is given. `read` raises ValueError with what it wanted."""

    metavar: str
    """What the value is, as in the help. Empty for a flag."""
    help: str
    read: Callable[[Any], Any]
    repeatable: bool = False
    secret: bool = False
    """Whether the value can hold a key, and so is never quoted in an error."""
    reproduces: bool = True
    """Whether it belongs in the command that makes the same measurement again."""
    decides: bool = False
    """Whether it says how a judge is asked or read, so that a certificate holds for one value."""
    in_use: bool = False
    """Whether a run that only uses a certified judge can set it too."""

    @property
    def is_path(self) -> bool:
        return self.metavar in ("FILE", "DIR")


def _option(default: Any, metavar: str, help: str, read: Any, **traits: bool) -> Any:
    option = Option(metavar, help, read, **traits)
    return dataclasses.field(default=default, repr=not option.secret, metadata={"option": option})


def _number(value: Any, kind: type = float, low: float = -math.inf, high: float = math.inf) -> Any:
    try:
        number = kind(str(value))
    except ValueError:
        number = math.nan
    if not (low <= number <= high and abs(number) < math.inf):
        what = "whole number" if kind is int else "number"
        limits = f" from {low:g}" * (low > -math.inf) + f" to {high:,}" * (high < math.inf)
        raise ValueError(f"write a valid {what}{limits}")
    return number


def _positive(value: Any) -> float:
    if (number := float(_number(value))) <= 0:
        raise ValueError("write a number above 0")
    return number


def _count(most: float = math.inf) -> Callable[[Any], Any]:
    return partial(_number, kind=int, low=1, high=most)


def _odd(value: Any) -> int:
    if (number := int(_count(25)(value))) % 2 == 0:
        raise ValueError("write an odd number, so that there is a majority")
    return number


def _one_of(*names: str) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if (name := str(value).strip().lower()) not in names:
            raise ValueError(f"write {', '.join(map(repr, names[:-1]))} or {names[-1]!r}")
        return name

    return read


def _profile(value: Any) -> Profile:
    return Profile(_one_of(*(profile.value for profile in Profile))(value))


def _url(value: Any) -> str:
    if not re.fullmatch(r"(?i)https?://[^/\s]+\S*", str(value)):
        raise ValueError("it is not a URL. Write it as http://localhost:8000/v1")
    return str(value)


def _scale(value: Any) -> tuple[float, float]:
    worst, _, best = str(value).partition("..")
    try:
        scale = _number(worst), _number(best)
    except ValueError:
        scale = 0, 0
    if scale[0] == scale[1]:
        raise ValueError("write the worst score and the best, as 1..5, or 1..0 where high is bad")
    return scale


def _labels(value: Any) -> dict[str, str | float]:
    labels: dict[str, str | float] = {}
    example = "as in 'faithful=pass,unfaithful=fail'"
    for item in re.split(r"(?<!\\),", str(value)):
        label, _, word = (part.strip() for part in item.replace("\\,", ",").rpartition("="))
        named = word.lower() in ("pass", "fail", "first", "second", "tie")
        if not label or not (named or re.fullmatch(r"[+-]?\d*\.?\d+", word)):
            meanings = "pass, fail, first, second, tie or a number"
            raise ValueError(f"write LABEL=MEANING, {example}. A meaning is {meanings}")
        meaning = word.lower() if named else _number(word)
        if labels.setdefault(label, meaning) != meaning:
            raise ValueError(f"{label[:100]!r} fits two meanings. Give each label one, {example}")
    return labels


def _assignments(assignments: list[str]) -> dict[str, str]:
    if not all(re.match(r"\s*[^=\s][^=]*=", assignment) for assignment in assignments):
        raise ValueError("write NAME=TEXT, such as 'rubric=Be concise.'")
    texts = {name.strip(): text for name, _, text in (x.partition("=") for x in assignments)}
    if "NAME" in texts or "TEXT" in texts.values():
        raise ValueError("put your own name and text in place of NAME and TEXT")
    return texts


def _name(value: Any) -> str:
    if not any(map(str.isalnum, name := str(value).strip())) or name == "NAME":
        raise ValueError("write the name as the judge does, such as 'Final verdict'")
    return name


def read_columns(assignments: list[str]) -> dict[str, str]:
    """Each role with its column. An empty one says that no column has that role."""
    if not all(re.match(r"\s*\w[\w -]*=", assignment) for assignment in assignments):
        raise ValueError("write ROLE=COLUMN, such as label=human_grade")
    parts = (assignment.partition("=") for assignment in assignments)
    return {re.sub("[ -]", "_", role.strip().lower()): name.strip() for role, _, name in parts}


def _gold_labels(value: Any) -> dict[str, str]:
    """The better of a pair is a or b here, as in the files, since a row has no slots."""
    sides = {"a": "first", "b": "second"}
    labels = _labels(re.sub(r"(?i)= *([ab]) *(?=,|$)", lambda x: f"={sides[x[1].lower()]}", value))
    if not all(isinstance(meaning, str) for meaning in labels.values()):
        raise ValueError("let each word mean pass or fail, or for pairs a, b or tie")
    letters = {slot: letter for letter, slot in sides.items()}
    return {word: letters.get(str(meaning), str(meaning)) for word, meaning in labels.items()}


def _parameters(assignments: list[str]) -> dict[str, Any]:
    params: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals or not key:
            raise ValueError("write KEY=VALUE, such as max_tokens=2000")
        try:
            params[key] = value if key.endswith(("_key", "_version")) else json.loads(value)
        except ValueError, RecursionError:
            params[key] = {"True": True, "False": False, "None": None}.get(value, value)
    return params


@dataclass(frozen=True)
class Settings:
    """One judge's settings, checked."""

    api_base: str | None = _option(
        None, "URL", "the address of the judge's server", _url, secret=True, in_use=True
    )
    param: Mapping[str, Any] = _option(
        frozendict(),
        "KEY=VALUE",
        "a parameter for the provider or the local model, read as JSON where it is JSON",
        _parameters,
        repeatable=True,
        secret=True,
        in_use=True,
    )
    gate: tuple[str, ...] = _option(
        (), "EXPR", "set a gate ('pfp<=0.2') or remove one (pfp=off)", tuple, repeatable=True
    )
    rule: str | None = _option(
        None,
        "NAME",
        "how gates are decided: sequential, or point, which compares the estimate and carries no "
        "guarantee (default sequential, and point in the paper profile)",
        _one_of("sequential", "point"),
    )
    confidence: float = _option(
        0.95,
        "X",
        "the confidence of each gate and bound",
        partial(_number, low=0.501, high=0.99999),
    )
    profile: Profile = _option(
        Profile.STANDARD,
        "NAME",
        "standard for the whole datasheet, quick for the gates alone, or paper",
        _profile,
    )
    prompt: Path | None = _option(
        None, "FILE", "your own prompt, sent as written", Path, decides=True
    )
    format: str | None = _option(
        None,
        "NAME",
        "how a reply gives its verdict, such as json, mt-bench, schema or regex:PATTERN",
        str,
        decides=True,
    )
    verdict: str | None = _option(
        None,
        "NAME",
        "the JSON key or dotted path, tag or heading that holds the verdict",
        _name,
        decides=True,
    )
    measures: str | None = _option(
        None,
        "NAME",
        "what the judge is meant to measure: quality, correctness, faithfulness, relevance or "
        "other (default quality; a grader must say)",
        _one_of(*MEASURES),
        decides=True,
    )
    labels: Mapping[str, str | float] = _option(
        frozendict(),
        "LIST",
        "what the judge's own words mean: 'faithful=pass,unfaithful=fail'",
        _labels,
        decides=True,
    )
    scale: tuple[float, float] | None = _option(
        None,
        "WORST..BEST",
        "a scorer's scale, such as 1..5, or 1..0 where high is bad",
        _scale,
        decides=True,
    )
    field: Mapping[str, str] = _option(
        frozendict(),
        "NAME=TEXT",
        "define a field; the text may hold placeholders: 'retrieval_context={context}'",
        _assignments,
        repeatable=True,
        decides=True,
    )
    both_orders: bool = _option(
        False, "", "ask in both orders, and call a disagreement a tie", bool, decides=True
    )
    strict: bool = _option(
        False,
        "",
        "add the instruction to call a tie unless certain to every prompt",
        bool,
        decides=True,
    )
    margin: float | None = _option(
        None,
        "X",
        "for a scorer, the largest difference that is a tie",
        partial(_number, low=0),
        decides=True,
    )
    threshold: float | None = _option(
        None,
        "X",
        "the probability that a pass or a winner needs, or the score that a pass needs",
        _number,
        decides=True,
    )
    per_claim: bool = _option(
        False, "", "ask a grader about each claim, and fail an answer for any", bool, decides=True
    )
    excuse_remarks: bool = _option(
        False,
        "",
        "with --judge-per-claim, let a sentence fail only if the model says that it states a fact",
        bool,
        decides=True,
    )
    in_pieces: bool = _option(
        False,
        "",
        "where an answer is too long for a scorer, take the mean score of its pieces",
        bool,
        decides=True,
    )
    votes: int = _option(
        1, "N", "take the majority of up to N replies, or the mean of N scores", _odd, decides=True
    )
    fence: bool = _option(
        False, "", "put each answer between tags, and repeat the task after it", bool, decides=True
    )
    shortcuts: bool = _option(
        False,
        "",
        "with no call, fail a blank answer or a bare lead-in, and tie identical ones",
        bool,
        decides=True,
    )
    without_echo: bool = _option(
        False, "", "cut the question out of an answer that repeats it", bool, decides=True
    )
    rules: tuple[str, ...] = _option(
        (), "TEXT", "a sentence to add to the prompt", tuple, repeatable=True, decides=True
    )
    tasks: Path | None = _option(
        None, "FILE", "your own tasks, in JSON, JSON Lines, YAML or CSV", Path
    )
    pairs: Path | None = _option(None, "FILE", "your own pairs, labelled or not", Path)
    examples: Path | None = _option(
        None, "FILE", "your own answers to grade or score, labelled or not", Path
    )
    column: Mapping[str, str] = _option(
        frozendict(),
        "ROLE=COLUMN",
        "the column of your files that holds the question, answer, label and so on",
        read_columns,
        repeatable=True,
    )
    gold_labels: Mapping[str, str] = _option(
        frozendict(),
        "LIST",
        "what the words in your label column mean: 'Correct=pass,Wrong=fail,Refusal=fail'",
        _gold_labels,
    )
    against: str | None = _option(
        None, "SPEC", "a stronger judge, which labels the pairs or examples that have no label", str
    )
    gold: Path | None = _option(
        None, "FILE", "a person's labels by id, as review.html saves them, which win over any", Path
    )
    by: tuple[str, ...] = _option(
        (),
        "COLUMN",
        "hold the gates on your labels for each value of this column, as for domain and language",
        tuple,
        repeatable=True,
    )
    words: int | None = _option(
        None,
        "N",
        "the length of answer that the certificate covers; 0 skips long answers (default 600, or "
        "with your own tasks their own length)",
        partial(_number, kind=int, low=0, high=100_000),
    )
    skip: tuple[str, ...] = _option(
        (), "TASK", "leave out the task with this id", tuple, repeatable=True
    )
    half: str | None = _option(
        None,
        "NAME",
        "use only the half of the tasks and rows that a repair keeps for its search or its exam",
        _one_of("search", "exam"),
    )
    seed: int = _option(0, "N", "the seed of the draws", partial(_number, kind=int))
    concurrency: int | None = _option(
        None,
        "N",
        "the most requests in flight (default: adapts, up to 32 a judge)",
        _count(1024),
        in_use=True,
    )
    rpm: float | None = _option(None, "X", "the most requests a minute", _positive, in_use=True)
    timeout: float = _option(300.0, "X", "seconds to wait for one answer", _positive, in_use=True)
    max_calls: int = _option(
        5000, "N", "stop a judge after this many requests, retries included", _count(), in_use=True
    )
    max_cost: float | None = _option(
        None,
        "X",
        "stop a judge before it costs more than this many US dollars",
        _positive,
        in_use=True,
    )
    max_draws: int | None = _option(
        None,
        "N",
        "the draws after which a gate is inconclusive (default 400, or 40 / tolerance)",
        _count(10**6),
    )
    plan: bool = _option(
        False,
        "",
        "print the calls, tokens, cost and a sample prompt, and call nothing",
        bool,
        reproduces=False,
    )
    reuse: bool = _option(
        False,
        "",
        "take answers from the journal, and ask only for what is missing",
        bool,
        reproduces=False,
        in_use=True,
    )
    save: bool = _option(
        False, "", "if the judge is certified, write its certificate beside its judge file", bool
    )
    baseline: Path | None = _option(
        None, "FILE", "fail where the judge is significantly worse than in this datasheet", Path
    )
    out: Path = _option(
        Path("judgesheet-report"), "DIR", "where the files go", Path, reproduces=False, in_use=True
    )

    offline: bool = False
    """No option: the run will make no call, so the judge's server must not be asked anything."""

    @classmethod
    def read(cls, given: Mapping[str, Any], offline: bool = False) -> Settings:
        """The settings from what the user typed, by option name."""
        return cls(**{name: _read(name, value) for name, value in given.items()}, offline=offline)


OPTIONS: dict[str, Option] = {
    f.name: f.metadata["option"] for f in dataclasses.fields(Settings) if f.metadata
}
READING = ("column", "gold_labels")
"""The options that say how rows are read, which may differ where a judge is used."""
NOT_FOR_REPAIR = ("profile", "half", "save", "baseline")
"""The options that a repair sets itself."""


type Options = Mapping[str, Any]
"""By name, each as the command line gives it."""


def layered(*layers: Options) -> dict[str, Any]:
    """A later layer replaces a value, and adds to a list."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for name, value in layer.items():
            merged[name] = [*merged.get(name, ()), *value] if isinstance(value, list) else value
    return merged


def flag(name: str) -> str:
    return "--judge-" + name.replace("_", "-")


def line(option: str, value: str, name: str | None = None) -> str:
    """How to set an option, or one `name` in it, on the command line and in a judge file."""
    key, written = option.replace("_", "-"), json.dumps(value, ensure_ascii=False)
    if name is None:
        written = value if re.fullmatch(r"\w[\w .]*", value) else written
        return f"{flag(option)}={shlex.quote(value)} (in a judge file, {key}: {written})"
    entry = f"{{{json.dumps(name, ensure_ascii=False)}: {written}}}"
    assignment = shlex.quote(f"{name}={value}")
    assignment = assignment if assignment.startswith("'") else f"'{assignment}'"
    return f"{flag(option)}={assignment} (in a judge file, {key}: {entry})"


def help_of(name: str) -> str:
    """An option's help, with its default where it has one."""
    option, default = OPTIONS[name], getattr(Settings(), name)
    if option.repeatable:
        return f"{option.help}; repeatable"
    if default in (None, {}) or not option.metavar:
        return option.help
    shown = f"{default:g}" if isinstance(default, float) else getattr(default, "value", default)
    return f"{option.help} (default {shown})"


def as_arguments(given: Mapping[str, Any]) -> list[str]:
    """The options that would make the same measurement again."""
    return [
        flag(name) if value is True else f"{flag(name)}={value}"
        for name, values in given.items()
        for value in (values if OPTIONS[name].repeatable else [values])
        if OPTIONS[name].reproduces and value is not False
    ]


def _read(name: str, value: Any) -> Any:
    option = OPTIONS[name]
    try:
        return option.read(value)
    except ValueError as error:
        shown = "" if option.secret else f"={str(value)[:100]}"
        raise BadSetting(f"Cannot use {flag(name)}{shown}: {error}.") from None
