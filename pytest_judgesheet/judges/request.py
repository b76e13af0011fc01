"""What a judge is asked, and what comes back."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from pytest_judgesheet.kinds import Reading
from pytest_judgesheet.stimuli.pair import NO_FIELDS, Fields
from pytest_judgesheet.text import digest

type Messages = list[dict[str, str]]


@dataclass(frozen=True)
class Request:
    """What is shown: a question with two answers in slot order, or with one to score or grade."""

    question: str
    answers: tuple[str, ...]
    strict: bool = False
    """Whether the judge is told to call a tie unless it is certain."""
    _: KW_ONLY
    fields: Fields = NO_FIELDS
    """Those of the task's, pair's or example's fields that the judge takes."""
    rules: tuple[str, ...] = ()
    """Sentences to add to the prompt."""
    asks_if_remark: bool = False
    """Whether, in place of the judge's prompt, it is asked if its one answer claims anything."""
    task: str = ""
    """Where it comes from, for messages."""

    # No judge is shown the rest. They tell requests apart that must each get a reply of their own.
    arm: str = ""
    repeat: int = 0
    """How often its arm has shown these texts before."""
    swapped: bool = False
    """Whether answer b stands first."""
    is_second_order: bool = False
    slot: int = 0
    """For one answer that was taken out of a pair, its place there."""
    part: str = ""
    """For one of several requests that make up a verdict, which one."""

    @cached_property
    def key(self) -> str:
        """Its identity in the journal, which must never change. It seeds simulated noise too."""
        drawn_swapped = self.swapped != self.is_second_order
        place = f"{self.repeat}:{drawn_swapped:d}{self.swapped:d}{self.slot}"
        texts = sorted(self.fields.items())
        shown = self.question, self.answers, self.strict
        return digest(*shown, self.arm, place + self.part, *texts, *self.rules)

    def as_part(self, name: str) -> Request:
        return replace(self, part=f"{self.part}/{name}")

    def in_other_order(self) -> Request:
        return replace(self, answers=self.answers[::-1], swapped=not self.swapped)


class Cause(StrEnum):
    """Why a reply holds no verdict."""

    UNREADABLE = "unreadable"
    OFF_SCALE = "off_scale"
    EMPTY = "empty"
    REFUSAL = "refusal"
    CONTENT_FILTER = "content_filter"
    CUT_OFF = "cut_off"
    CONTEXT_OVERFLOW = "context_overflow"
    EXCEPTION = "exception"
    NO_PROBABILITY = "no_probability"


@dataclass(frozen=True)
class Reply:
    """The judge's answer to a request, readable or not."""

    text: str
    cause: Cause | None = None
    """Set where the backend already knows that the text must not be read as a verdict."""
    model: str | None = None
    """The model that the provider says answered."""
    params: Mapping[str, Any] = frozendict()
    """The parameters really sent, without messages or keys."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    probabilities: Mapping[str, float] = frozendict()
    """Of each verdict, by the shortest reply that gives it, where the backend can tell."""


type Readings = Mapping[str, Reading]
"""One reply as each criterion reads it. A judge that is no criterion has the name ""."""


@dataclass(frozen=True)
class Entry:
    """A reply as the journal holds it, with its keys masked."""

    reply: Reply
    line: int = 0
    reused: bool = False
    latency: float = 0.0
    time: str = ""
    unmasked: Readings = frozendict()
    """Where masking changed the reply, how it was read before that."""
