"""The records of a YAML file, each with its line.

Values are built from the parser's events, since `yaml.load` keeps no lines, drops a repeated key,
and overflows the C stack on deep nesting. `no` and `1.10` stay the text typed.
"""

import re
from collections.abc import Iterator
from typing import Any, TextIO

import yaml

from pytest_judgesheet.records.layout import Layout
from pytest_judgesheet.records.lists import Bare
from pytest_judgesheet.records.record import LineError, Value, quoted, wrapped_list
from pytest_judgesheet.text import one_line

MAX_DEPTH = 50
_NULLS = ("~", "null", "Null", "NULL")
_JSON_LITERAL = re.compile(r"true|false|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
HASHED_WORD = re.compile(r" #[^\s#]")
KEEP_THE_HASH = "Put quotes around the text, or a space after the # of a comment."
_QUOTE = 'Put quotes around text that holds ": " or " #", or starts with a sign such as * or [.'


def yaml_values(file: TextIO, layout: Layout) -> Iterator[tuple[int, Value]]:
    text = file.read(layout.max_chars + 1)
    if len(text) > layout.max_chars:
        raise LineError(1, layout.too_long("The YAML"))
    if control := yaml.reader.Reader.NON_PRINTABLE.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise LineError(line, f"YAML does not allow the character {quoted(control[0])}. Remove it.")
    try:
        for line, document in _Builder(text).until(yaml.StreamEndEvent, 1):
            if isinstance(document, dict) and (key := wrapped_list(document, layout)) is not None:
                document = document[key]
            if isinstance(document, _List):
                yield from zip(document.lines, document, strict=True)
            elif document:
                yield line, document
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = one_line(error.problem or "", 200)
        if error.context_mark:
            cause += f" {error.context} that starts on line {error.context_mark.line + 1}"
        raise LineError(line, f"Not valid YAML: {cause}. Indent with spaces. {_QUOTE}") from None


class _List(list[Value]):
    def __init__(self, items: list[tuple[int, Value]]) -> None:
        super().__init__(value for _, value in items)
        self.lines = [line for line, _ in items]


class _Builder:
    def __init__(self, text: str) -> None:
        self._events: Iterator[Any] = yaml.parse(text, yaml.CBaseLoader)
        self._lines = text.splitlines() if HASHED_WORD.search(text) else []
        self._anchors: dict[str, tuple[Value, int]] = {}
        # In characters with aliases written out, each value counting ten more.
        self._room = 30_000_000 + 10 * len(text)

    def until(self, end: type, depth: int) -> Iterator[tuple[int, Value]]:
        """The values before an event of this type, each with its line."""
        while not isinstance(event := next(self._events), end):
            if isinstance(event, yaml.NodeEvent):
                yield self._value(event, depth)

    def _value(self, event: Any, depth: int) -> tuple[int, Value]:
        line, room = event.start_mark.line + 1, self._room
        if isinstance(event, yaml.AliasEvent):
            return line, self._alias(str(event.anchor), line)
        if depth > MAX_DEPTH:
            raise LineError(line, f"The YAML is nested over {MAX_DEPTH} deep. Flatten it.")
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise LineError(line, f"{quoted(event.tag)} is read as a tag. {_QUOTE}")
        self._room -= 10
        value: Value
        if isinstance(event, yaml.SequenceStartEvent):
            value = _List([*self.until(yaml.SequenceEndEvent, depth + 1)])
        elif isinstance(event, yaml.MappingStartEvent):
            value = _mapping([*self.until(yaml.MappingEndEvent, depth + 1)], line)
        else:
            value = self._scalar(event)
        if event.anchor:
            self._anchors[event.anchor] = value, room - self._room
        return line, value

    def _scalar(self, event: Any) -> str | None:
        self._room -= len(event.value)
        unquoted, end = event.implicit[0] and event.value, event.end_mark
        source = self._lines[end.line] if end.line < len(self._lines) else ""
        # YAML reads `Why use #include?` as "Why use" and a comment.
        if unquoted and HASHED_WORD.match(source, end.column):
            raise LineError(
                end.line + 1,
                f"YAML would drop {quoted(source[end.column + 1 :])} as a comment. {KEEP_THE_HASH}",
            )
        if unquoted and _JSON_LITERAL.fullmatch(unquoted):
            return Bare(unquoted)
        return None if unquoted in _NULLS else str(event.value)

    def _alias(self, name: str, line: int) -> Value:
        if name not in self._anchors:
            raise LineError(line, f"{quoted('*' + name)} names no earlier anchor. {_QUOTE}")
        value, size = self._anchors[name]
        self._room -= size
        if self._room < 0:
            raise LineError(line, "With its aliases written out, the YAML is too large. Use fewer.")
        return value


def _mapping(items: list[tuple[int, Value]], start: int) -> Value:
    own: dict[str, Value] = {}
    for (line, key), (_, value) in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, str):
            raise LineError(line, f"This key is not text. {_QUOTE}")
        if key in own:
            raise LineError(
                line, f'The key {quoted(key)} is there twice. Start each record with "- ".'
            )
        own[key] = value
    merged = own.pop("<<", [])
    for defaults in merged if isinstance(merged, list) else [merged]:
        if not isinstance(defaults, dict):
            raise LineError(start, "<< merges only mappings. Give it an alias of one.")
        own |= {key: value for key, value in defaults.items() if key not in own}
    return own
