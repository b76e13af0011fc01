"""The built-in prompt and the user's own."""

import json
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, get_args

from pytest_judgesheet.config import Settings
from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.judges.fields import (
    TEMPLATE_CODE,
    Inputs,
    fill,
    find_placeholders,
    inputs_of,
    key_of,
    looped_answers,
)
from pytest_judgesheet.judges.prompts import remarks
from pytest_judgesheet.judges.prompts.conventions import (
    SCHEMA,
    choose_format,
    offers_tie,
    tie_labels,
)
from pytest_judgesheet.judges.prompts.prompt_files import Message, read_messages
from pytest_judgesheet.judges.replies.formats import LABELS, PREFIX, named_verdicts
from pytest_judgesheet.judges.replies.own_labels import Labels
from pytest_judgesheet.judges.replies.reader import Reader
from pytest_judgesheet.judges.replies.words import VERDICT_KEYS
from pytest_judgesheet.judges.request import Messages, Request
from pytest_judgesheet.kinds import JudgeKind, Reading, Verdict
from pytest_judgesheet.stimuli.pair import Fields
from pytest_judgesheet.text import digest, printable
lazy from pytest_judgesheet.judges.prompts.template_code import Code

type Render = Callable[[Mapping[str, str]], list[str]]
"""From the texts at hand, by key, to the text of each message."""

STRICT = (
    "Prefer one of the two only if you are certain that it is better. In every other case declare "
    "a tie, in the reply format already given."
)

RESPONSE_SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {"winner": {"type": "string", "enum": ["A", "B", "tie"]}},
    "required": ["winner"],
    "additionalProperties": False,
}

_BUILTIN_TEXT = """\
Compare two answers to a question and decide which one is better, or that they are equally good.
Reply with this JSON and nothing else: {"winner": "A" | "B" | "tie"}

<question>
{question}
</question>

<answer_a>
{answer_a}
</answer_a>

<answer_b>
{answer_b}
</answer_b>"""


@dataclass(frozen=True)
class Prompt:
    """Messages with placeholders, and the convention by which the replies are read."""

    source: str
    template: tuple[Message, ...] = field(repr=False)
    digest: str
    """Leaves out the format and the labels, so that paid replies can be read again by others."""
    inputs: Inputs = field(hash=False)
    render: Render = field(repr=False, compare=False)
    has_code: bool
    wording: str = field(repr=False)
    """The text with nothing filled in but the definitions."""
    kind: JudgeKind
    format: str
    reader: Reader
    schema: Mapping[str, Any] | None = field(hash=False)
    """The JSON schema to send beside the messages, where they leave the reply's form to one."""
    offers_tie: bool
    """Always true of a prompt for one answer, since equal scores or grades are a tie."""
    builtin: bool = False

    def pick(self, fields: Fields, source: str) -> Fields:
        """Those of a row's fields that are shown. Raises BadSetting if it needs another."""
        picked = self.inputs.pick(fields, source)
        if self.has_code:  # What it needs can depend on what it is given.
            self.render(self.inputs.values(_sample(self.inputs, "…", picked)))
        return picked

    def messages(self, request: Request) -> Messages:
        if request.asks_if_remark:
            return remarks.messages(request.answers[0])
        turns = zip(self.template, self.render(self.inputs.values(request)), strict=True)
        messages = [{"role": role, "content": text} for (role, _), text in turns]
        for added in (*request.rules, *[STRICT] * request.strict):
            messages[-1]["content"] += "\n\n" + added
        return messages

    def read(self, text: str) -> Reading:
        return self.reader.read(text).reading

    def verdict_texts(self) -> dict[str, str] | None:
        """The shortest whole reply for each verdict or label; None unless all are known."""
        labels, ties = self.reader.labels, self.reader.ties
        if labels and labels.suffice:
            return self._label_texts(labels)
        key = re.search(rf"[\"'`]({VERDICT_KEYS})[\"'`](?s:(?=.*\bA\b))", self.wording)
        letters = ("A", "B", ties[0] if ties else "")
        replies = {
            "json": [json.dumps({key and key[1]: each}, ensure_ascii=False) for each in letters],
            "mt-bench": [f"[[{each}]]" for each in letters],
            "arena-hard": ["[[A>B]]", "[[B>A]]", "[[A=B]]"],
            "llmbar": ["Output (a)", "Output (b)", letters[2]],
            "prometheus": [f"[RESULT] {each}" for each in letters],
            "letter": list(letters),
        }.get(self.format)
        if replies is None or self.kind.scores:
            return None
        texts = dict(zip(get_args(Verdict), replies[: 3 if self.offers_tie else 2], strict=False))
        # An unknown key or label leaves a text that cannot be read.
        return texts if all(self.read(text) == said for said, text in texts.items()) else None

    def _label_texts(self, labels: Labels) -> dict[str, str] | None:
        """Each label in the one form in which the prompt shows labels, or else alone."""
        shown = rf'("\w+": ?"?|\b\w+: |\[\[|\[RESULT\] )(?:{labels.pattern})(?!\w)'
        leads = set(re.findall(shown, self.wording))
        if self.schema:
            leads = {'"label": "' if "label" in self.schema["properties"] else '"score": '}
        elif not labels.are_named_in(self.wording):
            return None  # Forced to choose among words that nobody asked for, it would only guess.
        before = min(leads, default="")
        after = "]]" if before == "[[" else ""
        if before.startswith('"'):
            before, after = "{" + before, '"}' if before.endswith('"') else "}"
        elif re.search(r"(?i)\bjson\b|\{\"", self.wording):
            return None
        texts = {label: before + label + after for label in labels.meanings}
        readable = all(self.read(texts[label]) == said for label, said in labels.meanings.items())
        return texts if readable and len(leads) < 2 else None


def prompt_of(settings: Settings) -> Prompt:
    """The user's own prompt, or else the built-in one."""
    if settings.prompt:
        return _prompt(str(settings.prompt), read_messages(settings.prompt), settings)
    if settings.labels:
        raise BadSetting(
            "--judge-labels names the words that your own prompt asks for. Add --judge-prompt=FILE."
        )
    if settings.verdict:
        raise BadSetting("--judge-verdict is for your own prompt. Add --judge-prompt=FILE.")
    return BUILTIN


def _prompt(source: str, template: tuple[Message, ...], settings: Settings) -> Prompt:
    shown, texts = printable(source), [text for _, text in template]
    whole = "\n\n".join(texts)
    has_code = bool(TEMPLATE_CODE.search(whole))
    if has_code:
        names, render = _compile(texts, shown)
    else:
        names = find_placeholders(whole)
        render = partial(_fill_each, texts)
    inputs = inputs_of(shown, names, settings.field)
    needed = {name: "" for name, is_needed in inputs.names.items() if is_needed}
    values = inputs.values(_sample(inputs, "", Fields(needed)))
    wording = unicodedata.normalize("NFKC", fill(whole, values))
    labels = Labels(settings.labels) if settings.labels else None
    kind = _kind(inputs, labels)
    single = not kind.side_by_side
    format = choose_format(wording, single, settings, labels, shown)
    read_as = format if format != SCHEMA else LABELS if labels and labels.suffice else "number"
    defined = {
        key_of(x): text for x, text in settings.field.items() if key_of(x) in inputs.definitions
    }
    return Prompt(
        source,
        template,
        digest(template, defined) if defined else digest(template),
        inputs,
        render,
        has_code,
        wording,
        kind,
        format,
        Reader(kind, read_as, labels, () if single else tie_labels(wording), settings.verdict),
        schema=_schema(labels, settings.scale) if format == SCHEMA else None,
        offers_tie=single or _offers_tie(wording, format, labels),
    )


def _compile(texts: list[str], source: str) -> tuple[dict[str, bool], Render]:
    """The names that messages with template code take, and what fills them in."""
    code = Code(texts, source)
    names, pair = dict(code.names), looped_answers(code.looped & code.names.keys())
    if pair:
        del names[pair]
        names |= {"answer_a": True, "answer_b": True}
    return names, partial(code.render, pair=pair)


def _fill_each(texts: list[str], values: Mapping[str, str]) -> list[str]:
    return [fill(text, values) for text in texts]


def _sample(inputs: Inputs, text: str, fields: Fields) -> Request:
    return Request(text, (text,) if "answer" in inputs.roles else (text, text), fields=fields)


def _kind(inputs: Inputs, labels: Labels | None) -> JudgeKind:
    single = "answer" in inputs.roles
    unlabelled, usual = JudgeKind.SCORER, JudgeKind.GRADER
    if not single:
        unlabelled = usual = JudgeKind.PAIRWISE
    if labels and labels.kind.side_by_side == single:
        raise BadSetting(
            f"{inputs.judge} shows {'one answer' if single else 'two answers'}, and the labels are "
            f"those of a {labels.kind.value} judge. Write them as in "
            f"--judge-labels='{usual.sample_labels}'."
        )
    return labels.kind if labels else unlabelled


def _offers_tie(wording: str, format: str, labels: Labels | None) -> bool:
    if labels and (labels.suffice or "tie" in labels.meanings.values()):
        return "tie" in labels.meanings.values()
    named = named_verdicts(format) if format.startswith(PREFIX) else []
    return "tie" in named if named else offers_tie(wording)


def _schema(labels: Labels | None, scale: tuple[float, float] | None) -> dict[str, Any]:
    # A member called "reasoning" is said to make some models refuse.
    members: dict[str, Any] = {"explanation": {"type": "string"}}
    if labels and labels.suffice:
        members |= labels.schema()
    elif scale:
        meaning = f"A score from {min(scale):g} to {max(scale):g}."
        members["score"] = {"type": "number", "description": meaning}
    return RESPONSE_SCHEMA | {"properties": members, "required": list(members)}


BUILTIN = replace(
    _prompt("built-in", (("user", _BUILTIN_TEXT),), Settings(format="json")),
    schema=RESPONSE_SCHEMA,
    builtin=True,
)
