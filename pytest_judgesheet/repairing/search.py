"""Mends one fault after another, and goes back where a repair leads nowhere."""

from collections.abc import Callable, Sequence

from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.repairing.own_rows import OwnRows
from pytest_judgesheet.repairing.repairs import BY_OPTION, REPAIRS, Repair
from pytest_judgesheet.repairing.trial import WORTH_KEEPING, Changes, Trial
from pytest_judgesheet.repairing.workshop import Workshop

MOST_SET_UPS = 24


class Search:
    def __init__(self, workshop: Workshop, rows: OwnRows, tell: Callable[[Trial, str], None]):
        """`tell` hears of each set-up, with a word on what came of it."""
        self._workshop, self._rows, self._tell = workshop, rows, tell
        self._tried: dict[Changes, Trial] = {}
        self._added_for: dict[str, Sequence[Limit]] = {}
        self._run = 0
        """The requests of a quick run of the dearest set-up so far."""
        self.followed: list[Trial] = []
        """The set-ups that were held to every gate, the first of which has no change."""

    def best(self) -> Trial | None:
        """One that passes, or else one that is narrowly within the limits."""
        if found := self._mended(self._follow(frozendict())):
            return self._cheapest(found)
        narrow = [trial for trial in self.followed if trial.is_within_limits]
        return next(filter(self._keeps_labels, sorted(narrow, key=lambda x: x.distance)), None)

    def _mended(self, trial: Trial) -> Trial | None:
        if not trial.faults:
            return trial if self._keeps_labels(trial) else None
        for repair in self._repairs_for(trial):
            targets = repair.targets(trial)
            changes = self._with(repair, trial) if targets else None
            if changes and self._helps(changes, targets, trial.error_rate(targets)):
                self._added_for[repair.option] = targets
                if found := self._mended(self._follow(changes)):
                    return found
        return None

    def _repairs_for(self, trial: Trial) -> list[Repair]:
        """Votes are for noise. Where that is the fault, another repair can only seem to help."""
        votes, others = BY_OPTION["votes"], [x for x in REPAIRS if x.option != "votes"]
        may_vote = votes.is_for(trial.judge) and self._has_room()
        if not (may_vote and self._workshop.errs_by_chance(trial)):
            return others
        return [BY_OPTION["margin"], votes, *others]

    def _has_room(self) -> bool:
        """For one more set-up, within three runs of the dearest."""
        return len(self._tried) < MOST_SET_UPS and self._workshop.engine.asked <= 2 * self._run

    def _with(self, repair: Repair, trial: Trial) -> Changes | None:
        """None where the repair does not apply, or gives nothing new."""
        option, judge = repair.option, trial.judge
        if not repair.is_for(judge) or not self._has_room():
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
        self._run = max(self._run, self._workshop.run_length(trial))
        self._tell(trial, "fails" if trial.faults else "passes")
        return trial

    def _cheapest(self, found: Trial) -> Trial:
        """A later repair may have made a dear one needless."""
        for option in [x for x in found.changes if BY_OPTION[x].dear_value]:
            changes = found.changes.items()
            fewer = frozendict({x: y for x, y in changes if option not in (x, BY_OPTION[x].needs)})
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
