"""A user's own pairs and examples, labelled or not, from a file."""

import re
from dataclasses import replace
from pathlib import Path

from pytest_judgesheet.records.files import read_records
from pytest_judgesheet.records.lists import as_json, list_in, role_of
from pytest_judgesheet.records.record import Layout, Record, Value, quoted, squash
from pytest_judgesheet.stimuli.files.columns import (
    QUESTION_FIELDS,
    SPARE_QUESTIONS,
    Survey,
    ending_reply,
    fields_of,
    question_field,
    question_of,
    question_roles,
)
from pytest_judgesheet.stimuli.files.vocabulary import (
    ANSWER_NOUNS,
    ANSWERS,
    LABEL_NAMES,
    NO_VALUE,
    PEOPLES_LABELS,
    SAY_WHAT_THEY_MEAN,
    WINNER_COLUMNS,
    grade_of,
    label_of,
    marks_winners,
    word_of,
)
from pytest_judgesheet.stimuli.pair import Example, Fields, Label, Pair, Stimulus

PAIR_FIELDS = {
    **QUESTION_FIELDS,
    "answer_a": tuple(f"{noun}_{side}" for noun in ANSWER_NOUNS for side in "a1"),
    "answer_b": tuple(f"{noun}_{side}" for noun in ANSWER_NOUNS for side in "b2"),
    "label": (*PEOPLES_LABELS, "gold"),
}
_SPARE_ANSWERS = {
    "conversation_a": "conversation_b",
    "chosen": "rejected",
    **{f"chosen_{noun}": f"rejected_{noun}" for noun in ANSWER_NOUNS},
    **{f"{noun}_chosen": f"{noun}_rejected" for noun in ANSWER_NOUNS},
}
PAIRS = Layout(
    noun="pairs",
    needs="A pair has a question, and either chosen and rejected, or answer_a, answer_b and an "
    "optional label (a, b or tie).",
    fields={**PAIR_FIELDS, "label": LABEL_NAMES},
    spare=(*SPARE_QUESTIONS, *_SPARE_ANSWERS, *_SPARE_ANSWERS.values(), *WINNER_COLUMNS),
    guarded=("label",),
    option="--judge-column",
)
_SIDES: tuple[Label, ...] = ("a", "b", "tie")
_CHOSEN: tuple[Label | None, str] = ("a", "")
_TURN = re.compile(r"(?:^\s*|\n\n)(Human|Assistant): ?")


def load_pairs(path: Path, survey: Survey | None = None) -> tuple[Stimulus, ...]:
    """The pairs in a file. Raises JudgesheetError with the line and the cause."""
    survey = survey or Survey()
    with read_records(path, PAIRS.choosing(survey.columns)) as records:
        return tuple(pair_of(record, survey) for record in survey.watch(records))


def pair_of(record: Record, survey: Survey) -> Stimulus:
    first = record.first("answer_a", *_SPARE_ANSWERS) or "answer_a"
    second = _SPARE_ANSWERS.get(first, "answer_b")
    fields = Fields(fields_of(record, record.fields, survey))
    pair = replace(_pair(record, first, second), fields=fields)
    label, kind = _CHOSEN if "chosen" in first else label_of_row(record, survey, 2)
    labels = dict.fromkeys(() if "chosen" in first else ("label", *WINNER_COLUMNS), "label")
    answers = {first: "answer_a", second: "answer_b"}
    survey.used(record, question_roles(record) | answers | labels)
    return Stimulus(pair, kind=kind, note=f"line {record.line}", expected=label)


def _pair(record: Record, first: str, second: str) -> Pair:
    spare = first in _SPARE_ANSWERS
    if chats := _arena_chats(record):
        return _parted(record, "", *chats)
    asks = question_field(record) in record.fields
    one, other = (_chat(record, field, spare, asks) for field in (first, second))
    question = question_of(record, chat=spare) if asks or not (one and other) else ""
    if one and other:
        return _parted(record, question, one, other)
    a = record.written(one or record.value(first), first)
    return Pair(question, a, record.written(other or record.value(second), second))


def _chat(record: Record, field: str, spare: bool, asks: bool) -> list[Value] | None:
    """The messages of an answer. The text of answer_a or answer_b is never taken for any."""
    text = record.fields.get(field)
    if isinstance(text, str) and not spare:
        return None
    if isinstance(text, str) and not asks and _TURN.match(text):
        _, *parts = _TURN.split(text)
        return [{"role": r, "content": c} for r, c in zip(parts[::2], parts[1::2], strict=True)]
    return record.messages(field)


def _arena_chats(record: Record) -> list[list[Value]]:
    """Chatbot Arena lists the user's turns under prompt, and each model's under its response."""
    if not (marks_winners(record) or {"prompt", "responsea"} <= set(map(squash, record.names))):
        return []
    asked, a, b = (_turns(record.fields.get(f)) for f in ("question", "answer_a", "answer_b"))
    if not 0 < len(asked) == len(a) == len(b):
        if asked and (a or b) and marks_winners(record):
            raise record.error(
                "The responses are not two lists as long as the prompt's. Mend them."
            )
        return []
    chats: list[list[Value]] = [[], []]
    for chat, replies in zip(chats, (a, b), strict=True):
        for turn, reply in zip(asked, replies, strict=True):
            chat += [{"role": "user", "content": turn}, {"role": "assistant", "content": reply}]
    return chats


def _turns(cell: Value) -> list[Value]:
    turns = list_in(cell) or []
    return turns if all(isinstance(turn, str | None) for turn in turns) else []


def _parted(record: Record, question: str, one: list[Value], other: list[Value]) -> Pair:
    """Two conversations are the question up to the last user's turn that they share."""
    cut = 0
    for count, (message, counterpart) in enumerate(zip(one, other, strict=False), 1):
        if message != counterpart:
            break
        cut = count if role_of(message) == "user" else cut
    shared, a, b = (record.written(part, "chat") for part in (one[:cut], one[cut:], other[cut:]))
    if not (question or cut):
        raise record.missing("question, and the two conversations share no user's turn")
    return Pair((shared if question in shared else f"{question}\n\n{shared}").strip(), a, b)


EXAMPLES = Layout(
    noun="examples",
    needs="An example has an answer, or messages with an assistant's turn, and may have a question "
    "and a label (pass or fail).",
    fields={**QUESTION_FIELDS, "answer": ANSWERS, "label": PEOPLES_LABELS},
    spare=SPARE_QUESTIONS,
    guarded=("label", "question"),
    option="--judge-column",
)


def load_examples(path: Path, survey: Survey | None = None) -> tuple[Stimulus, ...]:
    """The examples in a file. Raises JudgesheetError with the line and the cause."""
    survey = survey or Survey()
    with read_records(path, EXAMPLES.choosing(survey.columns)) as records:
        return tuple(example_of(record, survey) for record in survey.watch(records))


def example_of(record: Record, survey: Survey) -> Stimulus:
    example = _example(record, survey)
    label, kind = label_of_row(record, survey, 1)
    return Stimulus(example, kind=kind, note=f"line {record.line}", expected=label)


def _example(record: Record, survey: Survey) -> Example:
    roles = question_roles(record) | {"answer": "answer", "label": "label"}
    chat = record.first(*SPARE_QUESTIONS[1:]) or question_field(record)
    if "answer" not in record.fields and (turns := ending_reply(record, chat)):
        # The turns before it hold all that the answer rests on, and so stand for the question.
        roles = {chat: "question and answer", "label": "label"}
        question, answer = (record.written(part, chat) for part in turns)
    else:
        question, value = question_of(record, needed=False), record.value("answer")
        if isinstance(value, dict):
            value = record.messages("answer") or as_json(value)
        answer = record.written(value, "answer")
    survey.used(record, roles)
    return Example(question, answer, fields=fields_of(record, roles, survey))


def label_of_row(record: Record, survey: Survey, answers: int) -> tuple[Label | None, str]:
    """The label of a row with so many answers, and its class."""
    if answers == 2:
        return survey.label(record, _SIDES, label_of)
    return survey.label(record, ("pass", "fail"), _label)


def _label(record: Record) -> Label | None:
    text = record.stripped("label")
    if (grade := grade_of(text)) or word_of(text) in NO_VALUE:
        return grade
    raise record.error(
        f"The label {quoted(text)} is no grade. Write pass or fail (or true and false, yes and "
        f"no, 1 and 0), or leave it empty. {SAY_WHAT_THEY_MEAN}"
    )
