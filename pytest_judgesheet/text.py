"""Small helpers for text that comes from users and judges."""

import difflib
import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from pytest_judgesheet.secrets import mask

# Controls other than the line feed, line separators, bidirectional overrides, and lone surrogates.
_UNPRINTABLE = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
UNSPACED = "\u3040-\u30ff\u4e00-\u9fff"
"""The characters of Japanese and Chinese, for a character class."""
_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")


def printable(text: str) -> str:
    """The text with every character that could steer a terminal spelled as its escape."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str, width: int = 100) -> str:
    """A printable excerpt that fits in one line of a message. Half a key could not be masked."""
    line = printable(mask(text)[: width + 1]).replace("\n", "\\n")
    return line if len(line) <= width else line[: width - 1] + "…"


def digest(*parts: object) -> str:
    """A fingerprint of JSON-like values that is the same in every process."""
    canonical = json.dumps(parts, sort_keys=True, default=repr)
    return hashlib.sha256(canonical.encode()).hexdigest()[:20]


def common_start[T](*sequences: Sequence[T]) -> list[T]:
    alike = takewhile(lambda items: len(set(items)) == 1, zip(*sequences, strict=False))
    return [items[0] for items in alike]


def did_you_mean(word: str, known: Iterable[str], likeness: float = 0.6) -> str:
    """A sentence that proposes the nearest known word, after a space; empty if none is near."""
    near = difflib.get_close_matches(word[:100].lower(), list(known), n=1, cutoff=likeness)
    return f" Did you mean {near[0]}?" if near else ""


def excerpt(text: str, most: int = 2000) -> str:
    """Both ends of a long text, since a reply's verdict may stand at either."""
    text = mask(text)
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n[{len(text) - most:,} characters left out]\n{text[-most // 2 :]}"


def figure(value: float | None, beside: float | None = None) -> str:
    """Two decimals, or as many more as it takes to tell the value from one beside it."""
    if value is None:
        return "undefined"
    places = 2
    while beside is not None and places < 6 and abs(value - beside) > 1e-9:
        if f"{value:.{places}f}" != f"{beside:.{places}f}":
            break
        places += 1
    return f"{value:.{places}f}"


def count_words(text: str) -> int:
    """Chinese and Japanese have no spaces, and about two characters to a word."""
    return len(text.split()) + len(_UNSPACED_CHARACTER.findall(text)) // 2


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str], most: int = 4) -> str:
    """The items as part of a sentence: "a, b and c", or "a, b and 7 more"."""
    shown = (
        list(items) if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1} more"]
    )
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
