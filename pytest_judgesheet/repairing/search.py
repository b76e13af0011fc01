"""Mends one fault after another, and goes back where a repair leads nowhere."""

from collections.abc import Callable, Sequence

from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.repairing.own_rows import OwnRows
from pytest_judgesheet.repairing.repairs import BY_OPTION, REPAIRS, Repair
from pytest_judgesheet.repairing.trial import Changes, Trial
from pytest_judgesheet.repairing.workshop import Workshop

MOST_SET_UPS = 24
WORTH_KEEPING = 2 / 3
"""A repair is followed up if it leaves at most this share of the errors that it was meant for."""


class Search:
    def __init__(self, workshop: Workshop, rows: OwnRows, tell: Callable[[Trial, str], None]):
        """`tell` hears of each set-up, with a word on what came of it."""
        self._workshop, self._rows, self._tell = workshop, rows, tell
        self._tried: dict[Changes, Trial] = {}
        self._added_for: dict[str, Sequence[Limit]] = {}
        self.followed: list[Trial] = []
        """The set-ups that were held to every gate, the first of which has no change."""

    def best(self) -> Trial | None:
        """The set-up that is worth an exam, if there is one."""
        if found := self._mended(self._follow(frozendict())):
            return self._cheapest(found)
        narrow = [trial for trial in self.followed if trial.is_within_limits]
        return next(filter(self._keeps_labels, sorted(narrow, key=lambda x: x.distance)), None)

    def _mended(self, trial: Trial) -> Trial | None:
        if not trial.faults:
            return trial if self._keeps_labels(trial) else None
        for repair in REPAIRS:
            targets = repair.targets(trial)
            changes = self._with(repair, trial) if targets else None
            if changes and self._helps(changes, targets, trial.error_rate(targets)):
                self._added_for[repair.option] = targets
                if found := self._mended(self._follow(changes)):
                    return found
        return None

    def _with(self, repair: Repair, trial: Trial) -> Changes | None:
        """None where the repair does not apply, or gives nothing new."""
        option, judge = repair.option, trial.judge
        if not repair.is_for(judge) or len(self._tried) >= MOST_SET_UPS:
            return None
        rest = _without(option, trial.changes)
        alike = [x for x in self._tried.values() if _without(option, x.changes) == rest]
        value = repair.value([*alike, trial])
        changes = trial.changes | {option: value}
        is_new = value not in (None, getattr(judge.settings, option))
        return changes if is_new and changes not in self._tried else None

    def _helps(self, changes: Changes, targets: Sequence[Limit], before: float) -> bool:
        """Found out on the failed gates alone, which is cheap."""
        trial = self._tried[changes] = self._workshop.attempt(changes, targets)
        helps = not trial.faults or trial.error_rate(targets) <= WORTH_KEEPING * before
        if not helps:
            self._tell(trial, "does not mend")
        return helps

    def _follow(self, changes: Changes) -> Trial:
        trial = self._tried[changes] = self._workshop.attempt(changes)
        self.followed.append(trial)
        self._tell(trial, "fails" if trial.faults else "passes")
        return trial

    def _cheapest(self, found: Trial) -> Trial:
        """A later repair may have made a dear one needless."""
        for option in [x for x in found.changes if BY_OPTION[x].dear_value]:
            fewer = _without(option, found.changes)
            if fewer in self._tried or not self._helps(fewer, self._added_for[option], 0):
                continue
            if not (trial := self._follow(fewer)).faults and self._keeps_labels(trial):
                found = trial
        return found

    def _keeps_labels(self, trial: Trial) -> bool:
        if loses := self._rows.loses("search", self._workshop, trial.changes):
            self._tell(trial, "does worse than before on your labelled rows")
        return not loses


def _without(option: str, changes: Changes) -> Changes:
    return frozendict({name: value for name, value in changes.items() if name != option})
