"""The difference between two answers, cut into a few parts that can be kept or dropped."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import accumulate, pairwise, takewhile

import regex

from pytest_judgesheet.stimuli.pair import Stimulus
from pytest_judgesheet.stimuli.styles import AXES, Style
from pytest_judgesheet.text import one_line

MAX_HUNKS = 6
_MAX_TOKENS = 600
"""difflib takes cubic time at worst, so a longer stretch is compared in larger tokens."""

# Japanese has no spaces, but a change of script is nearly a word boundary.
_WORDS = regex.compile(
    r"(?V1)\p{Han}+|\p{Hiragana}+|[\p{Katakana}ー]+"
    r"|[\w--[\p{Han}\p{Hiragana}\p{Katakana}]]+|\s+|."
)
_SENTENCES = regex.compile(r"\s+|[^.!?。！？\n]+[.!?。！？]*|[.!?。！？]+")
_LINES = regex.compile(r"\n+|[^\n]+")


@dataclass(frozen=True)
class Differences:
    parts: Sequence[str]
    """Each part in words, answer a's side first."""
    answer_b: Callable[[Sequence[int]], str]
    """Answer a with only these parts changed as they are in answer b."""


def differences(stimulus: Stimulus) -> Differences:
    """The style axes on which the answers differ or, where they have no styles, the words."""
    if stimulus.styles and stimulus.restyle:
        return _by_axis(*stimulus.styles, stimulus.restyle)
    return _by_hunk(stimulus.pair.answer_a, stimulus.pair.answer_b)


def _by_axis(a: Style, b: Style, restyle: Callable[[Style], str]) -> Differences:
    # An axis that does not show, such as the marker of prose, counts as plain.
    a, b = Style(**a.features()), Style(**b.features())
    axes = [axis for axis in AXES if getattr(a, axis) != getattr(b, axis)]
    return Differences(
        [f"{axis}: {getattr(a, axis)} against {getattr(b, axis)}" for axis in axes],
        lambda kept: restyle(replace(a, **{axes[i]: getattr(b, axes[i]) for i in kept})),
    )


@dataclass(frozen=True)
class _Hunk:
    """The characters from `start` to `end` of answer a stand for `b_start` to `b_end` of b."""

    start: int
    end: int
    b_start: int
    b_end: int


def _by_hunk(a: str, b: str) -> Differences:
    hunks = _merged(_diff(a, b))

    def answer_b(kept: Sequence[int]) -> str:
        text = a
        for hunk in (hunks[i] for i in sorted(kept, reverse=True)):
            text = text[: hunk.start] + b[hunk.b_start : hunk.b_end] + text[hunk.end :]
        return text

    parts = [
        f"{_quoted(a[h.start : h.end])} against {_quoted(b[h.b_start : h.b_end])}" for h in hunks
    ]
    return Differences(parts, answer_b)


def _quoted(text: str) -> str:
    return f'"{one_line(text.strip() or text, 60)}"' if text else "nothing"


def _diff(a: str, b: str) -> list[_Hunk]:
    """The hunks, in the finest tokens that are quick to compare."""
    whole = _Hunk(0, len(a), 0, len(b))
    for token in (_WORDS, _SENTENCES, _LINES):
        within = _trimmed(a, b, whole, token)
        old = token.findall(a[within.start : within.end])
        new = token.findall(b[within.b_start : within.b_end])
        if max(len(old), len(new)) <= _MAX_TOKENS:
            at = list(accumulate(map(len, old), initial=within.start))
            b_at = list(accumulate(map(len, new), initial=within.b_start))
            codes = SequenceMatcher(str.isspace, old, new, autojunk=False).get_opcodes()
            return [
                _trimmed(a, b, _Hunk(at[i], at[j], b_at[k], b_at[m]))
                for tag, i, j, k, m in codes
                if tag != "equal"
            ]
    return [_trimmed(a, b, within)]


def _trimmed(a: str, b: str, hunk: _Hunk, token: regex.Pattern[str] = _WORDS) -> _Hunk:
    """The hunk without the tokens that both sides begin or end with."""
    old = token.findall(a[hunk.start : hunk.end])
    new = token.findall(b[hunk.b_start : hunk.b_end])
    head = _shared(old, new)
    tail = _shared(old[len(head) :][::-1], new[len(head) :][::-1])
    left, right = sum(map(len, head)), sum(map(len, tail))
    return _Hunk(hunk.start + left, hunk.end - right, hunk.b_start + left, hunk.b_end - right)


def _shared(old: Sequence[str], new: Sequence[str]) -> list[str]:
    return [
        word for word, _ in takewhile(lambda two: two[0] == two[1], zip(old, new, strict=False))
    ]


def _merged(hunks: list[_Hunk]) -> list[_Hunk]:
    """At most MAX_HUNKS, made by joining the nearest neighbours."""
    if len(hunks) <= MAX_HUNKS:
        return hunks
    widest = sorted(range(1, len(hunks)), key=lambda i: hunks[i - 1].end - hunks[i].start)
    cuts = [0, *sorted(widest[: MAX_HUNKS - 1]), len(hunks)]
    return [
        replace(hunks[i], end=hunks[j - 1].end, b_end=hunks[j - 1].b_end) for i, j in pairwise(cuts)
    ]
