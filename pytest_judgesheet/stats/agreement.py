"""Agreement and signal detection."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

_OTHER_SLOT: Mapping[str | None, str] = {"a": "b", "b": "a"}


@dataclass(frozen=True)
class Agreement:
    pairs: int
    accuracy: float
    """The share of calls that chose the label. An unreadable call did not."""
    kappa: float | None
    invalid: float
    """The unreadable calls, in pairs."""


def agreement(pairs: Iterable[tuple[str | None, Sequence[str | None]]]) -> Agreement | None:
    """How far a judge agrees with the labels; None where no pair has one.

    A pair is its label and the judge's two choices: with answer a shown first, then with b first.
    Each is "a", "b", "tie" or None. The table is by slot, so kappa does not depend on which answer
    a file calls a, and still has a meaning where every label is a.
    """
    table: Counter[tuple[str | None, str | None]] = Counter()
    for label, (straight, swapped) in pairs:
        if label:
            table[label, straight] += 1
            table[_OTHER_SLOT.get(label, label), _OTHER_SLOT.get(swapped, swapped)] += 1
    if not (calls := table.total()):
        return None
    correct = sum(count for (label, choice), count in table.items() if label == choice)
    invalid = sum(count for (_, choice), count in table.items() if choice is None)
    return Agreement(calls // 2, correct / calls, kappa(table), invalid / 2)


def kappa[Cell: tuple[Hashable, Hashable]](table: Mapping[Cell, int]) -> float | None:
    """Cohen's kappa from counts of (one rating, the other). None where chance explains all."""
    rows: Counter[Hashable] = Counter()
    columns: Counter[Hashable] = Counter()
    for (row, column), count in table.items():
        rows[row] += count
        columns[column] += count
    total = rows.total()
    agreed = sum(count for (row, column), count in table.items() if row == column)
    chance = sum(rows[rating] * columns[rating] for rating in rows)
    return None if chance == total**2 else (agreed * total - chance) / (total**2 - chance)


def z_score(rate: float, trials: int) -> float:
    """The probit of a rate, kept finite by adding half a trial to each side (Hautus 1995)."""
    return NormalDist().inv_cdf((rate * trials + 0.5) / (trials + 1))
