"""Keeps keys out of everything that is printed or written.

A judge's text is read as it came. It is masked on its way out: where it is shortened (`text`),
journalled, or put into a datasheet or a test's report.
"""

import base64
import json
import os
import re
import traceback
from collections.abc import Container, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus, unquote, unquote_plus

lazy from dotenv import dotenv_values

MASK = "***"
_MOST_ITEMS = 500

_SECRET_NAME = re.compile(
    r"(?:key(?:_id)?|(?<!per_)token|secret|password|passwd|credentials?|auth|authorization|cookie)"
    r"(?:[-_]?\d+)?$|api[-_]?key|secret[-_]|bearer",
    re.IGNORECASE,
)
# Placeholders and switches ("x", "EMPTY", "not-needed", "4096") also occur in ordinary text.
_ORDINARY = re.compile(r".{0,5}|[\d.]{6,9}|(?!sk-)[A-Za-z][a-z -]{5,11}|[A-Z]{6,11}", re.DOTALL)
_LABEL = (
    r"bearer |[?&][\w-]{1,40}="
    r"|(?:api[-_ ]?key|token|password)(?: provided)?['\"]?(?:=|: ?)['\"]?"
)
_OPAQUE = re.compile(r"[\w+=.-]{16,}")
_USERINFO = re.compile(r"://([^/?#\s]+)@")
_QUERY_ITEM = re.compile(r"[?&]([^=&#\s]+)=([^&#\s]+)")

_remembered: set[str] = set()
"""Every key seen so far. One that has left the environment again may still be in a text."""
_environment: dict[str, str] = {}


def mask(text: str) -> str:
    """The text with every known key as ***. Call it before a text is shortened."""
    return _current()(text)


def mask_data(data: Any, spare: Container[str] = ()) -> Any:
    """A copy of JSON-like data with its texts masked, but for those under the `spare` names."""
    return _current().data(data, "", spare)


def remember(*data: object) -> None:
    """Learn the keys in parameters and URLs. Those in the environment are always known."""
    _remembered.update(filter(None, _within(data)))


def remember_env_files() -> None:
    """A judge may read its key from a `.env` file and never put it in the environment."""
    here = Path.cwd()
    for file in (*here.glob(".env*"), *here.glob("*.env"), *(up / ".env" for up in here.parents)):
        remember(read_env_file(file))


def remember_raised(error: BaseException) -> None:
    """Wherever a user's code got its key from, it is in a variable when that code raises."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        for name, value in [*frame.f_locals.items(), *frame.f_globals.items()]:
            named = list(value.items()) if isinstance(value, dict) else [(name, value)]
            for label, text in named[:_MOST_ITEMS]:
                if isinstance(text, str) and _OPAQUE.fullmatch(text):
                    remember({label: text})


def read_env_file(file: Path) -> dict[str, str]:
    """The variables of a `.env` file; none where there is no such file."""
    if not os.path.isfile(file) or not os.access(file, os.R_OK):  # noqa: PTH113
        return {}
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        return {name: value for name, value in dotenv_values(stream=stream).items() if value}


class _Masker:
    def __init__(self, secrets: frozenset[str]) -> None:
        self._secrets = secrets
        self._ordinary = ordinary = set(filter(_ORDINARY.fullmatch, secrets))
        forms = {form for secret in secrets - ordinary for form in _spellings(secret)}
        self._anywhere = re.compile(_any_of(forms))
        self._labelled = re.compile(f"((?i:{_LABEL}))(?:{_any_of(ordinary)})(?![\\w-])")
        self._userinfo = re.compile(f"://(?:[^/@:\\s]*:)?(?:{_any_of({MASK, *ordinary})})@")

    def __call__(self, text: str) -> str:
        text = self._anywhere.sub(MASK, text)
        if any(secret in text for secret in self._ordinary):
            text = self._labelled.sub(rf"\1{MASK}", text)
        return self._userinfo.sub(f"://{MASK}@", text)

    def data(self, data: Any, name: str, spare: Container[str]) -> Any:
        if name in spare:
            return data
        if isinstance(data, Mapping):
            return {key: self.data(item, str(key), spare) for key, item in data.items()}
        if isinstance(data, list | tuple):
            return [self.data(item, name, spare) for item in data]
        if isinstance(data, str | int) and str(data) in self._secrets and _SECRET_NAME.search(name):
            return MASK
        return self(data) if isinstance(data, str) else data


_masker = lru_cache(maxsize=1)(_Masker)


def _current() -> _Masker:
    global _environment
    # Not `copy()`, which raises where another thread removes a variable, as pytest does.
    now = {name: os.environ.get(name, "") for name in os.environ}
    if now != _environment:
        remember(now)
        _environment = now
    return _masker(frozenset(_remembered))


def without_keys(params: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that are left when those named as keys are taken out, at any depth."""
    kept = {
        name: without_keys(value) if isinstance(value, Mapping) else value
        for name, value in params.items()
        if not _SECRET_NAME.search(str(name))
    }
    return {name: value for name, value in kept.items() if value != {}}


def _within(obj: object, secret: bool = False, header: bool = False) -> Iterator[str]:
    """The secrets in nested data. Whatever lies under a key's name is one."""
    if isinstance(obj, Mapping):
        for name, item in obj.items():
            named = bool(_SECRET_NAME.search(str(name)))
            yield from _within(item, secret or named, header or str(name).endswith("headers"))
    elif isinstance(obj, list | tuple):
        for item in obj:
            yield from _within(item, secret, header)
    elif isinstance(obj, str | int) and not isinstance(obj, bool):
        text = str(obj).strip()
        if secret or (header and _OPAQUE.fullmatch(text)):
            yield text
        if scheme := re.fullmatch(r"(?:bearer|basic) +(\S+)", text, re.IGNORECASE):
            yield scheme[1]
        if "://" in text:
            yield from _in_url(text)


def _in_url(url: str) -> Iterator[str]:
    for userinfo in _USERINFO.findall(url):
        user, _, password = userinfo.partition(":")
        yield from (password or user, unquote(password or user))
        yield base64.b64encode(os.fsencode(unquote(f"{user}:{password}"))).decode()
    for name, value in _QUERY_ITEM.findall(url):
        if _SECRET_NAME.search(name) or ("version" not in name and len(value) >= 12):
            yield from (value, unquote_plus(value))


def _spellings(secret: str) -> set[str]:
    """The secret as it looks after passing through a URL, JSON or a Python repr."""
    raw = secret.encode(errors="replace")
    escaped = json.dumps(secret)[1:-1]
    return {
        secret,
        quote(raw),
        quote(raw, safe=""),
        quote_plus(raw),
        escaped,
        escaped.replace("/", "\\/"),
        repr(secret)[1:-1],
    }


def _any_of(texts: set[str]) -> str:
    # Longest first, so that a key that starts with another is masked whole.
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"
