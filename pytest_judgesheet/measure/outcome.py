"""What a judge made of a pair, mapped from slots back to content."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Literal

from pytest_judgesheet.judges.backend import Cause
from pytest_judgesheet.judges.request import Grade, Verdict
from pytest_judgesheet.stimuli.pair import Example, Label, Pair, Stimulus


class Kind(StrEnum):
    STABLE = "stable"
    POSITIONAL = "positional"
    ONE_SIDED = "one_sided"
    NO_PREFERENCE = "no_preference"
    INVALID = "invalid"


def choice_of(verdict: Verdict | Grade | None, swapped: bool) -> Label | None:
    """The content that a verdict chose, where `swapped` says that answer b was shown first."""
    if verdict != "first" and verdict != "second":
        return verdict
    return "a" if (verdict == "first") != swapped else "b"


def kind_of(one: Label | None, other: Label | None) -> Kind:
    """The kind of a pair, from the content chosen in each of its two orders."""
    if one is None or other is None:
        return Kind.INVALID
    if one == other:
        return Kind.NO_PREFERENCE if one == "tie" else Kind.STABLE
    return Kind.ONE_SIDED if "tie" in (one, other) else Kind.POSITIONAL


@dataclass(frozen=True)
class Call:
    """One showing of a pair in one order."""

    verdict: Verdict | Grade | None
    swapped: bool = False
    cause: Cause | None = None
    """Why the reply held no verdict. Beside a tie, it marks an abstention on blank answers."""
    reply: str = ""
    scores: tuple[float, ...] = ()
    """A scoring judge's scores, in slot order."""
    lines: tuple[int, ...] = ()
    """Where its requests stand in calls.jsonl."""

    @property
    def choice(self) -> Label | None:
        return choice_of(self.verdict, self.swapped)


def by_score(first: float, second: float, margin: float) -> Verdict:
    """Scores within the margin are a tie, though 0.8 - 0.7 is a little over 0.1 in binary."""
    rounding = 4 * math.ulp(max(abs(first), abs(second)))
    if abs(first - second) <= margin + rounding:
        return "tie"
    return "first" if first > second else "second"


def agreed(call: Call, other: Call) -> Call:
    """Two calls in opposite orders as one, a disagreement being a tie."""
    both = replace(
        call, reply=f"{call.reply}\n(swapped:) {other.reply}", lines=call.lines + other.lines
    )
    if call.verdict is None or other.verdict is None:
        return replace(both, verdict=None, cause=call.cause or other.cause)
    return both if call.choice == other.choice else replace(both, verdict="tie")


@dataclass(frozen=True, repr=False)
class Outcome:
    """What a judge made of one draw: a pair in both orders, or a single call.

    `judge.compare` returns one, and a `counts` function receives one. `winner` is "a" or "b" where
    that answer won in both orders; `kind` says what happened otherwise.
    """

    stimulus: Stimulus
    calls: tuple[Call, ...]
    earlier: Call | None = None
    """The same call as first asked, or as asked before its surface was changed."""

    @property
    def pair(self) -> Pair:
        given = self.stimulus.given
        return given if isinstance(given, Pair) else self.stimulus.pair

    @property
    def verdicts(self) -> tuple[Verdict | Grade | None, ...]:
        """By slot: with answer a shown first, then with answer b shown first."""
        return tuple(call.verdict for call in self.calls)

    @cached_property
    def choices(self) -> tuple[Label | None, ...]:
        """The same verdicts, by content."""
        return tuple(call.choice for call in self.calls)

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.choices[0], self.choices[-1])

    @cached_property
    def readable(self) -> bool:
        return all(call.verdict for call in (*self.calls, self.earlier) if call)

    @property
    def winner(self) -> Literal["a", "b"] | None:
        """The answer that won in both orders, if one did."""
        choice = self.calls[0].choice
        return choice if self.kind is Kind.STABLE and (choice == "a" or choice == "b") else None

    @property
    def example(self) -> Example:
        assert isinstance(self.stimulus.shown, Example)
        return self.stimulus.shown

    @property
    def scores(self) -> tuple[float, ...]:
        """A scorer's scores in its first call, answer a's first."""
        return self.calls[0].scores[:: -1 if self.calls[0].swapped else 1]

    @property
    def grade(self) -> bool | float | None:
        """For an example: a scorer's number, a grader's True or False, or None if unreadable."""
        call = self.calls[0]
        return call.scores[0] if call.scores else call.verdict and call.verdict == "pass"

    def share(self, *choices: Label | None) -> float:
        """The share of the calls that made one of these choices."""
        return sum(map(self.choices.count, choices)) / len(self.calls)

    def __repr__(self) -> str:
        return f"Outcome(kind='{self.kind}', winner={self.winner!r}, verdicts={self.verdicts})"
