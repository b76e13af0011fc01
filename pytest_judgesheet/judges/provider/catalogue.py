"""litellm's bundled list of models, read without the seconds that importing litellm takes.

The file's place is no promise of litellm's. Without it every model is unknown, and still works.
"""

import functools
import importlib.util
import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from operator import itemgetter
from pathlib import Path
from typing import Any

type Entry = Mapping[str, Any]


@functools.cache
def _entries() -> dict[str, Entry]:
    package = importlib.util.find_spec("litellm")
    for folder in (package and package.submodule_search_locations) or ():
        for path in Path(folder).glob("model_prices*.json"):
            with suppress(OSError, ValueError, AttributeError):
                listed = json.loads(path.read_bytes()).items()
                return {name: entry for name, entry in listed if isinstance(entry, dict)}
    return {}


def bare_names() -> dict[str, str]:
    """The chat models that litellm knows without a prefix, each with its provider."""
    return {
        name: _provider(entry)
        for name in _entries()
        if "/" not in name and (entry := _entry(name)).get("mode") in ("chat", "responses")
    }


def providers() -> set[str]:
    return set(map(_provider, _entries().values()))


def entry_of(provider: str, name: str) -> Entry:
    """What litellm knows of a model: prices, limits and abilities. Empty if it is unknown."""
    if prefixed := _entry(f"{provider}/{name}"):
        return prefixed
    return bare if _provider(bare := _entry(name)) == provider else {}


def _entry(name: str) -> Entry:
    """With an alias followed, and the prices that hold today for a short prompt."""
    entry = _entries().get(name, {})
    entry = {**_entries().get(entry.get("alias_of", ""), {}), **entry}
    now = datetime.now(UTC).isoformat()
    for change in sorted(entry.get("scheduled_pricing", ()), key=itemgetter("effective_at")):
        entry |= change if change["effective_at"] <= now else {}
    return {**entry, **next(iter(entry.get("tiered_pricing") or ()), {})}


def _provider(entry: Entry) -> str:
    # The list splits some providers by API: "vertex_ai-language-models", "bedrock_converse".
    family: str = entry.get("litellm_provider", "")
    return family.partition("-")[0].removesuffix("_converse")
