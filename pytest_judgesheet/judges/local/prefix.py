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
KEPT_BYTES = 2**30
"""About 12,000 tokens of a model of 3 billion weights. A larger state counts as half of it."""

type Pieces = tuple[tuple[int, ...], ...]


class PrefixCache:
    def __init__(self, loaded: Loaded) -> None:
        self._loaded = loaded
        self._states: LRUCache[Pieces, Any] = LRUCache(KEPT_BYTES, getsizeof=_size)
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
            before = self._state(pieces[:-1])
            self._states[pieces] = self._loaded.forward(pieces[-1], cache=before).cache
        return copy.deepcopy(self._states[pieces])


def _size(state: Any) -> int:
    """Each architecture lays its state out in its own way, and copying finds every tensor."""
    copies: dict[int, Any] = {}
    copy.deepcopy(state, copies)
    size: int = sum(each.nbytes for each in copies.values() if torch.is_tensor(each))
    return min(size, KEPT_BYTES // 2)


def _longest_to_cut(loaded: Loaded) -> int:
    with torch.inference_mode():
        if not _can_resume(loaded):
            return 0
    rope = getattr(loaded.model.config.get_text_config(), "rope_parameters", None) or {}
    # Past this length, LongRoPE encodes even the first tokens in another way.
    if rope.get("rope_type") == "longrope":
        return int(rope["original_max_position_embeddings"])
    return loaded.context


def _can_resume(loaded: Loaded) -> bool:
    """Try it: given several tokens at once, some recurrent models silently drop their state."""
    tokens = loaded.tokenizer.encode("One, two, three, four, five, six, seven, eight, nine, ten.")
    whole = loaded.forward(tokens, count=4).logits.float()
    try:
        state = copy.deepcopy(loaded.forward(tokens[:-4]).cache)
        resumed = loaded.forward(tokens[-4:], count=4, cache=state).logits.float()
    except Exception:  # Those that keep no state at all fail in ways of their own.
        return False
    rounding = max(1e-3, 8 * torch.finfo(loaded.model.dtype).eps)
    return bool((whole[0, -4:] - resumed[0, -4:]).std() <= rounding * whole[0, -4:].std())
