"""Where each text that a judge takes by name comes from: a row's field, or a definition."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from pytest_judgesheet.config import line
from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.judges.request import Request
from pytest_judgesheet.records.layout import squash
from pytest_judgesheet.stimuli.fields import Fields
from pytest_judgesheet.text import did_you_mean, one_line

_NAME = r"[ \t]{0,8}([^\W\d][\w.\[\]-]{0,60}(?: \w{1,20})?)[ \t]{0,8}"
PLACEHOLDER = re.compile(rf"\{{\{{\{{{_NAME}\}}\}}\}}|\$?\{{\{{{_NAME}\}}\}}|\$?\{{{_NAME}\}}")
ROLES = {"question": "question", "answer": "answer", "answera": "answer_a", "answerb": "answer_b"}
"""The texts of a request itself, by key."""
_HINTS = {
    "context": r"(?:retriev(?:al|ed))?(?:context|document)s?(?:str)?",
    "reference": r"(?:ref(?:erence)?|expected|gold|ideal|correct)(?:answer|output|response)s?1?"
    r"|groundtruth|ideal",
}
"""The fields of the built-in tasks, with the keys that plainly mean each."""


@lru_cache(maxsize=4096)
def key_of(name: str) -> str:
    """A name without braces, case, separators, or an owner as in promptfoo's `vars.question`."""
    return squash(re.sub(r"^\W*(?:vars|item|sample|inputs)\.", "", name.lower()))


def fill(text: str, values: Mapping[str, str]) -> str:
    """Replace placeholders in one pass, so that those inside the values stay text."""
    return PLACEHOLDER.sub(lambda match: values.get(key_of(match[0]), match[0]), text)


def line_to_add(name: str, text: str) -> str:
    """A definition, for the command line and for a judge file."""
    name = one_line(name.strip("${} \t"))
    return line("field", text, name)


@dataclass(frozen=True)
class Inputs:
    """The texts that a judge takes by name."""

    judge: str
    names: Mapping[str, bool]
    """Each name as the judge writes it, and whether the judge cannot do without it."""
    definitions: Mapping[str, str]
    """By key. Their placeholders stand for a request's own texts and a row's own fields."""
    takes_all: bool = False

    @cached_property
    def _sources(self) -> dict[str, bool]:
        """The names, with each defined one replaced by the placeholders of its definition."""
        sources = {x: need for x, need in self.names.items() if key_of(x) not in self.definitions}
        for key, text in self.definitions.items():
            # A name that is defined as itself stays text where no row has it.
            is_itself = PLACEHOLDER.fullmatch(text) and key_of(text) == key
            sources |= {match[0]: not is_itself for match in PLACEHOLDER.finditer(text)}
        return sources

    @cached_property
    def roles(self) -> set[str]:
        """Those of a request's own texts that are taken."""
        return {ROLES[key] for key in map(key_of, self._sources) if key in ROLES}

    @cached_property
    def field_keys(self) -> set[str]:
        """Those of the fields that are taken by name."""
        return set(map(key_of, self._sources)) - ROLES.keys()

    def pick(self, fields: Fields, source: str) -> Fields:
        """Those of a row's fields that reach the judge. Raises BadSetting if it needs another."""
        at_hand = {*ROLES, *map(key_of, fields)}
        for name, needed in self._sources.items():
            if needed and key_of(name) not in at_hand:
                raise self._missing(name, fields, source)
        taken = self.field_keys | (at_hand - self.definitions.keys() if self.takes_all else set())
        return Fields({name: text for name, text in fields.items() if key_of(name) in taken})

    def values(self, request: Request) -> dict[str, str]:
        """Every text at hand for a request, by key."""
        own = {key_of(name): text for name, text in request.fields.items()}
        slots = ("answer",) if len(request.answers) == 1 else ("answera", "answerb")
        own.update(zip(slots, request.answers, strict=True), question=request.question)
        return own | {key: fill(text, own) for key, text in self.definitions.items()}

    def _missing(self, name: str, fields: Fields, source: str) -> BadSetting:
        slip = did_you_mean(key_of(name), fields, 0.8)
        lacks = (
            f"{self.judge} takes {one_line(name)}, but {source} has no such field (it has "
            f"{one_line(', '.join(fields), 200) or 'none'}).{slip}"
        )
        if name not in self.names or key_of(name) in self.definitions:
            return BadSetting(
                f"{lacks} Add that column, or correct the --judge-field that names it. A "
                "definition can name a column, {question}, {answer}, {answer_a} and {answer_b}."
            )
        hinted = [
            x for x, sign in _HINTS.items() if x in fields and re.fullmatch(sign, key_of(name))
        ]
        definition = line_to_add(name, f"{{{hinted[0]}}}" if hinted else "TEXT")
        return BadSetting(
            f"{lacks} Add that column, or define it: {definition}. A definition can name a column, "
            "{question} or {answer}. Braces that are meant as text are defined as themselves."
        )
