"""What a repair does to the user's own rows: it may not lose on their labels."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from pytest_judgesheet.engine.journal import Folder
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.measure.outcome import Outcome
from pytest_judgesheet.repairing.trial import Changes
from pytest_judgesheet.repairing.workshop import Workshop
from pytest_judgesheet.running.material import read_files
from pytest_judgesheet.running.own_rows import JudgedRow, write_review
from pytest_judgesheet.stimuli.files.gold import ids_of
from pytest_judgesheet.stimuli.material import Material
from pytest_judgesheet.stimuli.pair import Stimulus
from pytest_judgesheet.suites import own
from pytest_judgesheet.text import count

MOST_ROWS = 100
"""Of each half. Those with a label come first."""
_KINDS = ("pairs", "examples")

type Verdicts = Mapping[str, Outcome]
"""By the row's kind and name."""


class OwnRows:
    def __init__(self, halves: Mapping[str, Material]) -> None:
        self._rows = {name: _sample(material) for name, material in halves.items()}
        self._before: dict[str, Outcome] = {}
        self._shipped: Workshop | None = None

    def ask_before_in(self, workshop: Workshop) -> None:
        self._shipped = workshop

    def keep_before(self) -> None:
        """Ask the judge as shipped about every row, since its model is about to be closed."""
        self._asked_before(self._all())

    def loses(self, half: str, workshop: Workshop, changes: Changes) -> bool:
        labelled = [row for row in self._rows[half] if row.expected]
        if not labelled or (workshop is self._shipped and not changes):
            return False
        before, after = self._asked_before(labelled), _ask(workshop, changes, labelled)
        return _accuracy(list(after.values())) < _accuracy(list(before.values())) - 1e-9

    def compare(self, workshop: Workshop, changes: Changes) -> Verdicts:
        """The verdicts of this set-up on every row, to be held against those from before."""
        self.keep_before()
        return _ask(workshop, changes, self._all())

    def findings(self, after: Verdicts) -> Iterator[str]:
        for half, words in {"search": "that chose it", "exam": "that were kept aside"}.items():
            if keys := [_key(row) for row in self._rows[half] if row.expected and after]:
                was, now = (_accuracy([each[x] for x in keys]) for each in (self._before, after))
                yield (
                    f"On {count(len(keys), 'labelled row')} {words}, its balanced accuracy went "
                    f"from {was:.0%} to {now:.0%}."
                )
        if rows := self._judged(after):
            changed = sum(map(_has_changed, rows))
            yield f"It changed {changed:,} of the verdicts on {count(len(rows), 'row')} of yours."

    def write_review(
        self, verdicts: Verdicts, before: Judge, after: Judge, folder: Folder, command: str
    ) -> None:
        # A row's id can depend on the other rows of its file.
        whole = read_files(replace(after.settings, half=None), frozenset()).rows
        ids = ids_of(whole, after.settings.column.get("id", ""))
        by_key = dict(zip(map(_key, whole), ids, strict=True))
        rows = [replace(row, id=by_key[row.id]) for row in self._judged(verdicts)]
        write_review(rows, after, before, folder, command, _has_changed)

    def _all(self) -> list[Stimulus]:
        return [row for rows in self._rows.values() for row in rows]

    def _judged(self, after: Verdicts) -> list[JudgedRow]:
        return [JudgedRow(key, x.stimulus, x, self._before[key]) for key, x in after.items()]

    def _asked_before(self, rows: Sequence[Stimulus]) -> Verdicts:
        assert self._shipped
        new = [row for row in rows if _key(row) not in self._before]
        self._before |= _ask(self._shipped, frozendict(), new)
        return {_key(row): self._before[_key(row)] for row in rows}


def _sample(material: Material) -> list[Stimulus]:
    rows = [row for kind in _KINDS for row in own.in_order(material, kind)]
    return sorted(rows, key=lambda row: row.expected is None)[:MOST_ROWS]


def _key(row: Stimulus) -> str:
    return f"{len(row.shown.answers)} {row.name}"


def _ask(workshop: Workshop, changes: Changes, rows: Sequence[Stimulus]) -> dict[str, Outcome]:
    """In the arms that the gates use, so that a row is paid for once."""
    outcomes = []
    for kind, answers in zip(_KINDS, (2, 1), strict=True):
        alike = [row for row in rows if len(row.shown.answers) == answers]
        outcomes += workshop.verdicts(changes, own.arm_of(kind, alike, 0), alike) if alike else []
    return {_key(outcome.stimulus): outcome for outcome in outcomes}


def _accuracy(outcomes: Sequence[Outcome]) -> float:
    """The mean over the labels. A tie on a pair with a winner is as good as a coin: half right."""
    by_label = defaultdict(list)
    for outcome in outcomes:
        label = outcome.stimulus.expected
        by_label[label].append(outcome.share(label) + outcome.share("tie") / 2 * (label != "tie"))
    return fmean(map(fmean, by_label.values()))


def _has_changed(row: JudgedRow) -> bool:
    return bool(row.judged and row.second and row.judged.choices != row.second.choices)
