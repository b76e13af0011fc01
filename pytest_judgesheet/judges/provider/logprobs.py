"""The probability of each verdict, from the likeliest tokens where a reply commits to one."""

import math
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
    """By each verdict's text. Empty unless the last verdict in the reply has one of those texts."""
    reply = "".join(token.text for token in tokens)
    stem = len(common_start(*verdicts))
    # The one that ends last, and of those the longest, since "unfaithful" ends in "faithful".
    found = [(at + len(x), len(x), x) for x in verdicts if (at := reply.rfind(x)) >= 0]
    if not found:
        return {}
    end, length, written = max(found)
    fork, start = end - length + stem, 0
    for token in tokens:
        if start + len(token.text) > fork:
            break
        start += len(token.text)
    lead = reply[start:fork]
    shares = dict.fromkeys([written, *verdicts], 0.0)
    for text, probability in token.likeliest.items():
        fitting = (x for x in shares if _begins(text, lead + x[stem:], lead))
        if verdict := written if text == token.text else next(fitting, None):
            shares[verdict] += probability
    # A verdict that is not among the likeliest is at most as likely as the last of those.
    return {x: share or min(token.likeliest.values()) / 2 for x, share in shares.items()}


def _begins(token: str, text: str, lead: str) -> bool:
    token, text = token.casefold(), text.casefold()
    return len(token) > len(lead) and (text.startswith(token) or token.startswith(text))
