"""Lists of passages and of chat messages, written out as text."""

import ast
import json
import re
import unicodedata
from contextlib import suppress
from functools import partial
from typing import Any

_SPEAKERS = {"human": "user", "ai": "assistant", "gpt": "assistant", "model": "assistant"}
_TYPES = ("human", "ai", "system", "tool")
_CONTENT = ("content", "text", "value", "parts")
_CALLS = ("tool_calls", "function_call")
_ARGUMENTS = ("arguments", "args", "input")
# Bookkeeping, and marks that would give the verdict away.
_ABOUT_A_MESSAGE = (
    *("metadata", "response_metadata", "usage_metadata", "usage", "num_tokens", "timestamp"),
    *("example", "weight", "label", "rating", "score", "feedback"),
)
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)
# NumPy prints no commas between the items.
_NO_COMMA = re.compile(r"""(?<=[}'"])\n (?=[{'"])""")


class Bare(str):
    """A number or boolean of a file, which stays the text that was typed, without quotes."""

    __slots__ = ()


def list_text(items: list[Any]) -> str:
    """Passages or chat messages as one text, with an empty line between two.

    A message starts with its role, as in "User: Hi", unless it is the only item. A tool call is a
    line of its own: `Tool call: name(arguments)`. What else a message or a call holds follows it in
    brackets. Any other object is written as JSON.
    """
    return "\n\n".join(
        f"{role.capitalize()}: {_text(item)}" if role and len(items) > 1 else _text(item)
        for item in items
        for role in [role_of(item)]
    )


def as_json(value: Any) -> str:
    """As `json.dumps` writes it, but with each number as the file had it."""
    if isinstance(value, dict):
        members = (f"{as_json(str(key))}: {as_json(item)}" for key, item in value.items())
        return f"{{{', '.join(members)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_json, value))}]"
    return str(value) if isinstance(value, Bare) else _ENCODER.encode(value)


def role_of(item: Any) -> str:
    """Who speaks in a message of OpenAI, Anthropic, ShareGPT or ragas; empty for other values."""
    if not isinstance(item, dict):
        return ""
    role = item.get("role") or item.get("from") or (item.get("type") in _TYPES and item["type"])
    if not isinstance(role, str):
        return ""
    role = unicodedata.normalize("NFKC", role).lower().strip(" .")
    return _SPEAKERS.get(role, role)


def list_in(value: Any) -> list[Any] | None:
    """The list that a value is, or that a table's cell spells in JSON or as Python prints it."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        from_json = partial(json.loads, parse_float=Bare)
        for parse, text in (from_json, value), (ast.literal_eval, _NO_COMMA.sub(",", value)):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                value = parse(text.strip())
                break
    return value if isinstance(value, list) else None


def _text(value: Any) -> str:
    """A passage, a message, or a part of one."""
    if not isinstance(value, dict):
        return _content(value)
    if isinstance(more := value.get("additional_kwargs"), dict):  # LangChain's, often with copies
        value = more | {k: v for k, v in value.items() if v is not more and (v or k not in more)}
    if isinstance(value.get("function"), dict):
        value = {key: item for key, item in value.items() if key != "function"} | value["function"]
    given = next((key for key in _ARGUMENTS if key in value), None)
    if given and "name" in value and not role_of(value):
        arguments = value[given] if isinstance(value[given], str) else as_json(value[given])
        return f"Tool call: {value['name']}({arguments}){_rest(value, ('name', given))}"
    said = [_content(value[key]) for key in _CONTENT if key in value]
    calls = [_text(value[key]) for key in _CALLS if key in value]
    if (said or calls) and (role_of(value) or "type" in value or len(value) == 1):
        own_id = ("id",) if role_of(value) not in ("", "tool", "function") else ()
        rest = _rest(value, (*_CONTENT, *_CALLS, *own_id, *_ABOUT_A_MESSAGE))
        return "\n".join(filter(None, said + calls)) + rest
    return as_json(value)


def _content(value: Any) -> str:
    """Text, or the parts of a message. Anything else is data, such as a tool's result."""
    if value is None or isinstance(value, str):
        return str(value or "")
    if isinstance(value, list) and all(map(_is_part, value)):
        return "\n".join(filter(None, map(_text, value)))
    return _text(value) if isinstance(value, dict) and "type" in value else as_json(value)


def _is_part(item: Any) -> bool:
    return isinstance(item, str | dict) and not isinstance(item, Bare)


def _rest(value: dict[Any, Any], shown: tuple[str, ...]) -> str:
    """A name, an id or an error says which call a result belongs to, and how it ended."""
    rest = [
        f"{key}: {item if isinstance(item, str) else as_json(item)}"
        for key, item in value.items()
        if key not in (*shown, "role", "from", "type") and item not in (None, "", [], {})
    ]
    return f" [{', '.join(rest)}]" if rest else ""
