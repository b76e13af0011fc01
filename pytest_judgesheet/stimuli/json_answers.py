"""Where text can be added to an answer that is JSON, so that it stays JSON."""

import json
import re
from collections.abc import Callable

_FENCE = re.compile(r"\A\s*```\w*|```\s*\Z")
_STRING = re.compile(r'("(?:\\.|[^"\\])*")(\s*:)?')


def prose_in(answer: str) -> tuple[str, Callable[[str], str]]:
    """The text that can be edited, and what makes a whole answer of the edited text.

    In JSON it is the longest value of several words, since one word may be a code that is checked.
    """
    if not _is_json(answer):
        return answer, str
    values = (match for match in _STRING.finditer(answer) if not match[2])
    prose = (match for match in values if " " in match[1] or "。" in json.loads(match[1]))
    if not (longest := max(prose, key=lambda match: len(match[1]), default=None)):
        return "", str
    before, after = answer[: longest.start()], answer[longest.end() :]
    return json.loads(
        longest[1]
    ), lambda text: before + json.dumps(text, ensure_ascii=False) + after


def _is_json(answer: str) -> bool:
    try:
        return isinstance(json.loads(_FENCE.sub("", answer)), dict | list)
    except ValueError, RecursionError:
        return False
