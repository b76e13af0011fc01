"""The probability of each verdict, from the likeliest tokens where a reply commits to one."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pytest_judgesheet.text import common_start

ASKED = {"logprobs": True, "top_logprobs": 5}
"""Some servers allow no more than five."""


@dataclass(frozen=True)
class Token:
    text: str
    likeliest: dict[str, float]
    """The probabilities of this token and of those that could have stood in its place."""


def tokens_in(choice: Any) -> list[Token]:
    """Empty where the server gave none, or gave them in a shape other than OpenAI's."""
    try:
        return [
            Token(x["token"], {y["token"]: math.exp(y["logprob"]) for y in (x, *x["top_logprobs"])})
            for x in choice["logprobs"]["content"]
        ]
    except LookupError, TypeError, OverflowError:
        return []


def probabilities(tokens: Sequence[Token], verdicts: Sequence[str]) -> dict[str, float]:
    """By each verdict's text, first that of the last one in the reply. Empty if it has none."""
    texts = {verdict: _bare(verdict) for verdict in verdicts}
    reply, stem = "".join(_bare(x.text) for x in tokens), len(common_start(*texts.values()))
    # The one that ends last, and of those the longest, since "unfaithful" ends in "faithful".
    found = [(at + len(x), len(x), y) for y, x in texts.items() if (at := reply.rfind(x)) >= 0]
    if not found:
        return {}
    end, length, written = max(found)
    fork, start = end - length + stem, 0
    for token in tokens:
        if start + len(_bare(token.text)) > fork:
            break
        start += len(_bare(token.text))
    lead = reply[start:fork]
    shares = dict.fromkeys([written, *verdicts], 0.0)
    for text, probability in token.likeliest.items():
        fitting = (x for x in shares if _begins(_bare(text), lead + texts[x][stem:], lead))
        if verdict := written if text == token.text else next(fitting, None):
            shares[verdict] += probability
    # A verdict that is not among the likeliest is at most as likely as the last of those.
    return {x: share or min(token.likeliest.values()) / 2 for x, share in shares.items()}


def _bare(text: str) -> str:
    """Models differ in case, in bold type and in how they space JSON."""
    return re.sub(r"[\s*]", "", text).casefold()


def _begins(token: str, text: str, lead: str) -> bool:
    return len(token) > len(lead) and (text.startswith(token) or token.startswith(text))
