"""How much of one text stands in another, going by its words. It only ever rules a case out."""

import re
from functools import lru_cache

from pytest_judgesheet.text import UNSPACED

_TERM = re.compile(rf"(?=([{UNSPACED}]{{2}}))|(\d+(?:[.,]\d+)*|[^\W\d_{UNSPACED}]{{3,}})")
_COMMON = frozenset(
    re.findall(
        r"\w+",
        "the and are was were for with that this from has have had its you your our not but can "
        "will into than then they their them each any all one who what which when how does",
    )
)
_STEM = 5
"""Letters enough to tell words apart, and few enough to drop most endings."""


@lru_cache(maxsize=4096)
def terms(text: str) -> frozenset[str]:
    """Its numbers and the stems of its words, or each two characters where there are no spaces."""
    found = (pair or word for pair, word in _TERM.findall(text.casefold()))
    return frozenset(
        term.replace(",", "") if term[0].isdigit() else term[:_STEM]
        for term in found
        if term not in _COMMON
    )


def share_in(part: frozenset[str], whole: frozenset[str]) -> float:
    """The share of these terms that are among those. All of nothing is."""
    return len(part & whole) / len(part) if part else 1.0
