"""What a reader expects of a file: its fields, the ways they are spelled, and its limits."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

MAX_FIELDS = 1_000

_NO_FALLBACK = ("label", "grade", "score", "winner")
_NUMBER = re.compile("0*([0-9]{1,4})")
_NUMBERED = re.compile("([a-z]+)" + _NUMBER.pattern)


def squash(name: str) -> str:
    """A name without its case, spaces and punctuation, so that "Answer A" is answer_a."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True, eq=False)
class Layout:
    noun: str
    """What the records are, in the plural."""
    needs: str
    """A sentence that names the fields a record needs."""
    fields: Mapping[str, tuple[str, ...]]
    """Each field, with its other names."""
    spare: tuple[str, ...] = ()
    """Fields that are read only for want of another. One that is there twice is ignored."""
    numbered: tuple[str, ...] = ()
    """The stems of fields that come in series: point_1, point_2."""
    guarded: tuple[str, ...] = ()
    """Optional fields and stems. A slip in one of these names would otherwise go unnoticed."""
    max_records: int = 100_000
    max_bytes: int = 500_000_000
    max_chars: int = 500_000_000
    """The most text that is held at once: a record, a JSON wrapper or a YAML file."""

    option: str = ""
    """The option by which a user names the column of a field, if there is one."""
    chosen: Mapping[str, str] = frozendict()
    """What they named: each field with its column, or with "" for none."""

    @property
    def wanted(self) -> str:
        way = f" Name a column that is called otherwise with {self.option}=ROLE=COLUMN."
        return self.needs + way * bool(self.option)

    def choosing(self, columns: Mapping[str, str]) -> Self:
        """The layout with the columns that the user named for its fields."""
        known = (*self.fields, *self.spare)
        return replace(self, chosen={role: x for role, x in columns.items() if role in known})

    def fields_among(self, names: Sequence[str]) -> list[str | None]:
        """The field of each name in a record. A chosen column takes the place of the usual one.

        One choice serves several files, so the usual column stays where the chosen one is absent.
        A result or a label never falls back in that way, since JSON may leave out an empty one.
        """
        keys = list(map(squash, names))
        settled = {x for x, name in self.chosen.items() if x in _NO_FALLBACK or not name}
        settled |= {self._chosen_keys[key] for key in keys if key in self._chosen_keys}
        return [
            None if field in settled and key not in self._chosen_keys else field
            for key, field in zip(keys, map(self.field, names), strict=True)
        ]

    def too_long(self, what: str) -> str:
        return f"{what} has over {self.max_chars:,} characters. Use JSON Lines of shorter records."

    def field(self, name: str) -> str | None:
        """The field that a name in a file stands for."""
        key = squash(name)
        if key in self._chosen_keys:
            return self._chosen_keys[key]
        series = _NUMBERED.fullmatch(key)
        if series and series[1] in self.numbered:
            return f"{series[1]}_{series[2]}"
        return self._spellings.get(key)

    def misspelt(self, name: str) -> str | None:
        """The guarded field that an unknown name, such as "lable", was probably meant for."""
        key = squash(name)
        number = _NUMBER.search(key)
        stem = _NUMBER.sub("", key)
        for field in self.guarded:
            slip = abs(len(stem) - len(field)) <= 1 and _shortened(stem) & _shortened(field)
            if field not in self.numbered:
                if slip:
                    return field
            elif slip or (number and field in stem):
                return f"{field}_{number[1] if number else 1}"
        return None

    @cached_property
    def _chosen_keys(self) -> dict[str, str]:
        return {squash(name): field for field, name in self.chosen.items() if name}

    @cached_property
    def _spellings(self) -> dict[str, str]:
        fields = {**dict.fromkeys(self.spare, ()), **self.fields}
        return {squash(name): field for field in fields for name in (field, *fields[field])}


def _shortened(word: str) -> set[str]:
    return {word[:i] + word[i + 1 :] for i in range(len(word) + 1)}
