"""What a file's columns are: the question, the fields, and what may be labels."""

import re
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.records.lists import as_json, list_in, list_text, role_of
from pytest_judgesheet.records.record import Record, TableRow, Value, mended, quoted, squash
from pytest_judgesheet.stimuli.files.vocabulary import (
    ANSWERS,
    CONTEXTS,
    LABEL_NAMES,
    LABELS,
    NO_VALUE,
    REFERENCES,
    SPARE_REFERENCES,
    WINNER_COLUMNS,
    WRONG_ANSWERS,
    grade_of,
    word_of,
)
from pytest_judgesheet.stimuli.pair import Label
from pytest_judgesheet.text import did_you_mean, one_line

CLASS = "labelled "
"""How the kind of a row begins that has a class of label."""

_NAMED_LIKE_LABELS = re.compile(
    "label|human|grade|verdict|winner|prefer|rating|annotation|judge?ment|pass(?!age)|^gold$"
)
_PEOPLE = re.compile("(?i)label|human|gold|expect|annot|expert|manual")
_MOST_CLASSES = 10
_LONGEST_CLASS = 30


class Survey:
    """Goes with one file's reader, to tell it what the user said and to note what it found."""

    def __init__(
        self,
        columns: Mapping[str, str] = frozendict(),
        gold_labels: Mapping[str, str] = frozendict(),
        other_labels: Iterable[str] = (),
    ) -> None:
        self.columns = columns
        self._other_labels = set(map(squash, other_labels))
        self.labels = {squash(columns.get("label", "label")), *self._other_labels}
        """The columns known to hold labels, its own or another criterion's. No judge sees them."""
        self._gold = {_word_key(word): (word, meaning) for word, meaning in gold_labels.items()}
        self.roles: dict[str, str] = {}
        """Each column that was read, with what it served as."""
        self.names: dict[str, None] = {}
        self._shape: tuple[str, ...] = ()
        self._words: dict[str, set[str]] = {}
        """The words in each column that holds only a few short ones."""

    def watch(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if record.names != self._shape:
                self._shape = record.names
                self._words |= {name: set() for name in record.names if name not in self.names}
                self.names |= dict.fromkeys(record.names)
            for name in self._words.keys() & record.columns.keys():
                self._note(name, record.columns[name])
            yield record

    def used(self, record: Record, roles: Mapping[str, str]) -> None:
        """Note that these fields of the record served in these roles."""
        for field, name in record.spellings.items():
            if field in roles:
                self.roles.setdefault(name, roles[field])

    def label(
        self, record: Record, possible: Sequence[Label], usual: Callable[[Record], Label | None]
    ) -> tuple[Label | None, str]:
        """A record's label, and its class if the user said what the words mean. Theirs alone count.

        Otherwise `usual` reads it.
        """
        text = record.stripped("label")
        word, meaning = self._gold.get(_word_key(text), ("", None))
        if not self._gold or (not word and word_of(text) in NO_VALUE):
            return usual(record), ""
        if not (label := next((x for x in possible if x == meaning), None)):
            raise record.error(
                f"--judge-gold-labels does not give the label {quoted(text)} one of the meanings "
                f"{', '.join(possible)}. Give it one."
            )
        return label, f"{CLASS}{word}"

    def knows(self, word: str) -> bool:
        """Whether the user has said what this label means."""
        return _word_key(word) in self._gold

    def has(self, column: str) -> bool:
        return squash(column) in map(squash, self.names)

    def like_labels(self, *, of_pairs: bool, by_name_alone: bool) -> list[str]:
        """The columns without a role whose name and values, or values alone, suggest labels."""
        meaning = LABELS.get if of_pairs else grade_of
        found = []
        for name, words in self._words.items():
            meanings = set(map(meaning, words))
            # Turns and repeats are numbered 1 and 2 as well.
            is_count = of_pairs and all(map(str.isdigit, words))
            by_values = None not in meanings and len(meanings) > 1 and not is_count
            by_name = words and _NAMED_LIKE_LABELS.search(squash(name))
            is_known = name in self.roles or squash(name) in self._other_labels
            if not is_known and (by_name or (by_values and not by_name_alone)):
                found.append(name)
        return found

    def like_peoples_labels(self, of_pairs: bool) -> list[str]:
        """Among results, only a column's name tells a person's verdicts from a tool's."""
        names = self.like_labels(of_pairs=of_pairs, by_name_alone=True)
        return [name for name in names if _PEOPLE.search(name) and squash(name) != "labelledby"]

    def _note(self, name: str, value: object) -> None:
        text = value if isinstance(value, str) else str(value) if isinstance(value, bool) else ""
        words = self._words[name]
        if len(text) > _LONGEST_CLASS or len(words) > _MOST_CLASSES:
            del self._words[name]
        elif (word := word_of(text.strip())) not in NO_VALUE:
            words.add(word)


def check_roles(columns: Mapping[str, str], roles: Sequence[str], option: str) -> None:
    for role in columns.keys() - roles:
        raise BadSetting(
            f"{option} knows no role {one_line(role)}.{did_you_mean(role, roles)} "
            f"The roles are {', '.join(roles)}."
        )


def served_as(roles: Mapping[str, str]) -> str:
    """Columns with their roles, for a sentence."""
    each = (x if squash(x) == squash(role) else f"{x} as {role}" for x, role in roles.items())
    return one_line(", ".join(each), 200)


def _word_key(text: str) -> str:
    """A spreadsheet writes 1 as 1.0."""
    return re.sub(r"(?<=\d)[.,]0+$", "", word_of(text.strip()))


_USUAL = {"context": CONTEXTS, "reference": (*REFERENCES, *SPARE_REFERENCES)}
_key = lru_cache(maxsize=4096)(squash)
# A field under a name of the answer could take the place of the answer that is being judged.
_WITHHELD = {
    *map(_key, (*ANSWERS, *WRONG_ANSWERS, *LABEL_NAMES, *WINNER_COLUMNS, "wrong", "paraphrase"))
}
# An expected answer may itself be a JSON list.
_VERBATIM = {*map(_key, ("reference", *_USUAL["reference"]))} - {"groundtruths"}
_BOOKKEEPING = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid|uid|timestamp|at)$)|[a-z]I[dD]$")


def fields_of(record: Record, used: Collection[str], survey: Survey) -> dict[str, str]:
    """Every column as text, but for the layout's `used` fields and what gives the verdict away."""
    chosen = survey.columns
    taken = {record.spellings[field] for field in used if field in record.spellings}
    sources = {_key(chosen[field]) for field in _USUAL if field in chosen}
    withheld = (_WITHHELD | survey.labels) - sources
    texts = {}
    for name, value in record.columns.items():
        if name in taken or _key(name) in withheld:
            continue
        if isinstance(record.columns, TableRow) and _key(name) not in _VERBATIM:
            items = list_in(value)
            if items is not None and all(type(item) in (str, dict) for item in items):
                value = items
        # A column that may never be shown is no reason to refuse a file.
        with suppress(RecursionError):
            texts[mended(name.strip())] = _text(value)
    by_key = {_key(name): text for name, text in texts.items()}
    for field in _USUAL:
        if found := [by_key[key] for key in sources_of(field, by_key, chosen)]:
            texts[field] = next(filter(None, found), "")
    return {name: text for name, text in texts.items() if _key(name) not in _WITHHELD}


def sources_of(field: str, keys: Container[str], chosen: Mapping[str, str]) -> list[str]:
    """The keys of the columns that can fill a field. The first with text in it does."""
    if field in chosen and _key(chosen[field]) in keys:
        return [_key(chosen[field])]
    return [key for key in map(_key, (field, *_USUAL.get(field, ()))) if key in keys]


def _text(value: Value) -> str:
    if isinstance(value, dict | bool):
        value = as_json(value)
    return mended(list_text(value) if isinstance(value, list) else str(value or ""))


def is_bookkeeping(name: str) -> bool:
    """Whether a column only tells rows apart. A copy under a new id is no new evidence."""
    return bool(_BOOKKEEPING.search(name))


QUESTION_FIELDS = {"question": ("prompt", "query"), "instruction": (), "input": ()}
SPARE_QUESTIONS = ("user_input", "messages", "conversations", "conversation")


def question_field(record: Record) -> str:
    """The field with the question, or with its first part."""
    field = record.first(*QUESTION_FIELDS, *SPARE_QUESTIONS) or "question"
    is_unsaid = field == "question" and "question" not in record.layout.chosen
    if is_unsaid and (other := record.first("instruction", "input")):
        raise record.error(
            f"Two fields give the question, one of them {other}. Rename one, or choose with "
            "--judge-column=question=COLUMN."
        )
    return field


def question_roles(record: Record) -> dict[str, str]:
    """The fields that `question_of` reads, each with that role."""
    field = question_field(record)
    return dict.fromkeys((field, "input") if field == "instruction" else (field,), "question")


def ending_reply(record: Record, field: str) -> tuple[list[Value], list[Value]] | None:
    """The turns before a conversation's last assistant turn, and that turn."""
    chat = record.messages(field) or []
    replies = [number for number, turn in enumerate(chat) if role_of(turn) == "assistant"]
    return (chat[: replies[-1]], [chat[replies[-1]]]) if replies else None


def question_of(record: Record, *, chat: bool = False, needed: bool = True) -> str:
    """The question. With `chat`, and in a spare field, a cell may spell a list of messages."""
    field = question_field(record)
    if not needed and record.fields.get(field) is None:
        return ""
    messages = record.messages(field) if chat or field in SPARE_QUESTIONS else None
    question = record.written(messages or record.value(field), field).strip()
    if field == "instruction":
        question += "\n\n" + record.written(record.fields.get("input") or "", "input")
    if needed and not question.strip():
        raise record.error("The question is empty. Fill it in, or remove the record.")
    return question.strip()
