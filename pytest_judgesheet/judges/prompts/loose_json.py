"""Find the objects in a reply, written as JSON or as loosely as models write it.

`json.JSONDecoder` refuses single quotes, trailing commas and unescaped quotes, and trying it at
every brace takes quadratic time.
"""

import re
from collections.abc import Iterator

_OPENING = re.compile(r"\{(?=\s*(?:[\"'“]|\w+\s*:(?!:)|\w*\Z))")
# A quote ends its string only where the syntax can go on; other quotes are part of the text.
_GOES_ON = r"(?=\s*(?:[:}\]|]|//|,\s*(?:[\"'“{}\[\]\d-]|//|\w+\s*[:\]]))|[ \t\r]*\n\s*[\"'“])"
_STRINGS = "|".join(rf"{a}(?:\\.?|[^\\])*?(?:{z}{_GOES_ON}|\Z)" for a, z in ('""', "''", "“”"))
_TOKEN = re.compile(rf"//[^\n]*|{_STRINGS}|[\w.+-]+|\S", re.S)

type Members = list[tuple[str, str]]


def objects(text: str, keys: str) -> Iterator[tuple[int, int, Members | None]]:
    """The start and end of each outermost object, with its members that `keys` matches.

    Only the least nested count, since deeper ones belong to single criteria. A broken object has
    None for its members.
    """
    end = 0
    while opening := _OPENING.search(text, end):
        end, members = _read_object(text, opening.start(), keys)
        yield opening.start(), end, members


def _read_object(text: str, start: int, keys: str) -> tuple[int, Members | None]:
    by_depth: dict[int, list[tuple[str, list[str]]]] = {}
    value: list[str] = []
    depth, previous, broken = 0, ":", False
    for match in _TOKEN.finditer(text, start):
        token = match[0]
        if token.startswith("//"):
            continue
        if token == "{" and previous not in (":", "[", ","):
            return match.start(), None  # No value can stand here, so another object starts.
        if token == ":":
            key, value = _unquoted(value.pop() if value else "").lower(), []
            if re.fullmatch(keys, key):
                by_depth.setdefault(depth, []).append((key, value))
        elif token in ("{", "}"):
            depth, value = depth + (1 if token == "{" else -1), []
        elif token != ",":
            broken = broken or _swallows_a_key(token, keys)
            value.append(token)
        if not depth:
            top = by_depth[min(by_depth)] if by_depth else []
            return match.end(), None if broken else [(k, _unquoted(" ".join(v))) for k, v in top]
        previous = token
    return len(text), None


def _swallows_a_key(token: str, keys: str) -> bool:
    """Whether a string with bare quotes in it has run on into what may be another verdict."""
    has_bare_quote = token[0] in "\"'“" and token[0] in re.sub(r"\\.", "", token[1:-1])
    return has_bare_quote and bool(re.search(rf"\b(?:{keys})[\"'”]?(?:\Z| ?:)", token, re.I))


def _unquoted(value: str) -> str:
    value = "" if value == "None" else value.strip("\"'“”")
    return re.sub(r"\\u([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), value)
