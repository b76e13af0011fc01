"""Seeded orders that are the same in every process and Python version.

`random` promises that only for `random()` itself, not for `shuffle` or `choice`.
"""

import hashlib
import itertools
import struct
from collections.abc import Iterable, Iterator, Sequence

from pytest_judgesheet.text import digest

_CHUNK = struct.Struct("<128Q")


class Dice:
    """A stream of choices, fixed by a key of JSON-like values."""

    def __init__(self, *key: object) -> None:
        prefix = digest(*key)
        chunks = (
            hashlib.shake_128(f"{prefix}:{number}".encode()).digest(_CHUNK.size)
            for number in itertools.count()
        )
        self._numbers: Iterator[int] = itertools.chain.from_iterable(map(_CHUNK.unpack, chunks))

    def pick[T](self, items: Sequence[T]) -> T:
        return items[next(self._numbers) % len(items)]

    def shuffled[T](self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: next(self._numbers))

    def spread[T](self, groups: Sequence[Sequence[T]]) -> Iterator[T]:
        """As `blocks`, with each group's items spaced evenly through every block."""
        while len(groups) > 1:
            placed = [
                ((rank + offset) / len(group), item)
                for group in groups
                for offset in [next(self._numbers) / 2**64]
                for rank, item in enumerate(self.shuffled(group))
            ]
            yield from (item for _, item in sorted(placed, key=lambda each: each[0]))
        yield from self.blocks(groups[0] if groups else ())

    def blocks[T](self, items: Sequence[T]) -> Iterator[T]:
        """All the items, over and over, in a new order each time so that cycles cannot alias."""
        while items:
            yield from self.shuffled(items)


def shuffled[T](items: Iterable[T], *key: object) -> list[T]:
    """The items in an order that depends only on their number and the key."""
    return Dice(*key).shuffled(items)
