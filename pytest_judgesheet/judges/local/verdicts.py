"""Which verdict greedy decoding would write, if it could write nothing else.

The replies' tokens form a tree. With three replies it has at most two forks, and both lie on one
path, the stem. So one forward pass over the prompt and the stem gives all the logits that matter.
More replies may fork off that path, and then it does not.
"""

import math
from collections.abc import Mapping
from itertools import combinations, takewhile
from typing import Any


class VerdictTree:
    def __init__(self, replies: Mapping[str, list[int]]) -> None:
        """`replies` has the tokens of each reply's text; none is the start of another."""
        self._replies = replies
        shared = [common_start(*pair) for pair in combinations(replies.values(), 2)]
        self.stem: list[int] = max(shared, key=len)
        self.has_one_stem = all(tokens == self.stem[: len(tokens)] for tokens in shared)
        self._forks = sorted({len(tokens) for tokens in shared})
        """How many of a reply's tokens come before each fork."""

    @property
    def deciding_tokens(self) -> list[int]:
        """The tokens whose logits `choose` may compare."""
        replies = self._replies.values()
        return sorted({tokens[n] for tokens in replies for n in self._forks if n < len(tokens)})

    def choose(self, logits: Any) -> str:
        """The reply. Row n of the logits follows n tokens of the stem."""
        left = self._replies
        for fork in self._forks:
            if len(left) == 1:
                break
            offered = {tokens[fork]: float(logits[fork, tokens[fork]]) for tokens in left.values()}
            if not all(map(math.isfinite, offered.values())):
                raise FloatingPointError("the logits overflowed; try --judge-param=dtype=float32")
            best = min(offered, key=lambda token: (-offered[token], token))
            left = {text: tokens for text, tokens in left.items() if tokens[fork] == best}
        return next(iter(left))


def common_start(a: list[int], b: list[int]) -> list[int]:
    return [x for x, _ in takewhile(lambda both: both[0] == both[1], zip(a, b, strict=False))]
