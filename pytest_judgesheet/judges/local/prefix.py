"""Forward passes that reuse the model's state after the part of a prompt that others share.

All prompts share the instructions, and those about one task share its question and context too.
Rounding depends on where a prompt is cut, and in bfloat16 that can change a verdict. So the cuts
follow from the prompt alone, and a kept state has the very bits that computing it again would give.
"""

import copy
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from cachetools import LRUCache

from pytest_judgesheet.judges.local.loading import Loaded

SHORTEST_PIECE = 24
"""In tokens. A pass of its own reads all the weights again, which costs about as much as these."""
LEAST_SHARE = 1 / 8
"""Attention over a kept state needs a mask, which slows the rest of a long prompt down."""
KEPT_TOKENS = 12_000
"""About 1 GB for a model of 3 billion weights. The state that was used last is always kept."""

type Pieces = tuple[tuple[int, ...], ...]


class PrefixCache:
    def __init__(self, loaded: Loaded) -> None:
        self._loaded = loaded
        self._states: LRUCache[Pieces, tuple[Any, int]] = LRUCache(
            KEPT_TOKENS, getsizeof=lambda kept: min(kept[1], KEPT_TOKENS // 2)
        )
        self._longest = _longest_to_cut(loaded)

    def start(self, tokens: list[int], shared: Sequence[int]) -> tuple[Any, int]:
        """A state for the caller to use up, or None, and the number of tokens that it covers.

        `shared` are the lengths of the starts that other prompts may have too, shortest first.
        """
        cuts = [0]
        for length in shared:
            if length - cuts[-1] >= SHORTEST_PIECE:
                cuts.append(length)
        if len(tokens) > self._longest or cuts[-1] < LEAST_SHARE * len(tokens):
            return None, 0
        return self._state(tuple(tuple(tokens[a:z]) for a, z in pairwise(cuts))), cuts[-1]

    def _state(self, pieces: Pieces) -> Any:
        if not pieces:
            return None
        if pieces not in self._states:
            state = self._loaded.forward(pieces[-1], cache=self._state(pieces[:-1])).cache
            self._states[pieces] = state, sum(map(len, pieces))
        return copy.deepcopy(self._states[pieces][0])


def _longest_to_cut(loaded: Loaded) -> int:
    if not _can_resume(loaded):
        return 0
    rope = getattr(loaded.model.config.get_text_config(), "rope_parameters", None) or {}
    # Past this length, LongRoPE encodes even the first tokens in another way.
    if rope.get("rope_type") == "longrope":
        return int(rope["original_max_position_embeddings"])
    return loaded.context


@torch.inference_mode()
def _can_resume(loaded: Loaded) -> bool:
    """Try it, since some recurrent architectures silently drop their state before several tokens."""
    tokens = loaded.tokenizer.encode("One, two, three, four, five, six, seven, eight, nine, ten.")
    whole = loaded.forward(tokens, count=4).logits.float()
    try:
        state = copy.deepcopy(loaded.forward(tokens[:-4]).cache)
        resumed = loaded.forward(tokens[-4:], count=4, cache=state).logits.float()
    except Exception:  # Those that keep no state at all fail in ways of their own.
        return False
    rounding = max(1e-3, 8 * torch.finfo(loaded.model.dtype).eps)
    return bool((whole[0, -4:] - resumed[0, -4:]).std() <= rounding * whole[0, -4:].std())
