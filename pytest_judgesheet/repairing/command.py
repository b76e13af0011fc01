"""`judgesheet repair`: a search from each start in turn, the exam, and the page."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pytest_judgesheet.config import Options
from pytest_judgesheet.engine.journal import REPAIR_PAGE, Folder
from pytest_judgesheet.engine.limits import Budget
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.measure.datasheet import Datasheet
from pytest_judgesheet.records.files import write_atomically
from pytest_judgesheet.repairing.files import confidence_of, keys_apart
from pytest_judgesheet.repairing.job import Job, Start
from pytest_judgesheet.repairing.own_rows import OwnRows, Verdicts
from pytest_judgesheet.repairing.search import Search
from pytest_judgesheet.repairing.story import Story, Tried, set_up_name, what_came_of
from pytest_judgesheet.repairing.trial import Trial
from pytest_judgesheet.repairing.tuning import strain_nearby
from pytest_judgesheet.repairing.workshop import Workshop
from pytest_judgesheet.report.files import render
from pytest_judgesheet.running import plan
from pytest_judgesheet.running.progress import Progress
from pytest_judgesheet.running.session import Session, measured
from pytest_judgesheet.running.setup import Given
from pytest_judgesheet.text import digest

DRAWS = (64, 256)
"""The most that a gate gets in the first search, and in the one after a failed exam."""
EXAM_DRAWS = 1200
"""More than usual, since an exam must be surer, and one that ends undecided wastes the search."""


@dataclass(frozen=True)
class _Found:
    start: Start
    tried: Tried
    passes: bool
    """In the search, if only narrowly."""
    on_rows: Verdicts = frozendict()
    loses_on_rows: bool = False
    """On those kept for the exam. It ends the repair, since no choice may rest on them."""

    @property
    def is_worth_an_exam(self) -> bool:
        return self.passes and not self.loses_on_rows

    @property
    def shortfall(self) -> tuple[float, ...]:
        trial = self.tried.trial
        return not self.passes, trial.distance, strain_nearby(trial)

    @property
    def options(self) -> Options:
        return {**self.start.options, **self.tried.trial.changes}


class Repairing:
    def __init__(self, job: Job, typed: str, say: Callable[[str], None]) -> None:
        """`typed` is the command, and `say` prints a line."""
        self._job, self._typed, self._say = job, typed, say
        self._rows = OwnRows({"search": job.shipped.material, "exam": job.exam.material})
        self._folder = Folder(job.folder, may_be_compared=False)
        self._calls, self._dollars = 0, 0.0
        self._log: list[tuple[str, str]] = []
        self._before: Tried | None = None
        self._exam_calls = 0

    @property
    def page(self) -> Path:
        return self._job.folder / REPAIR_PAGE

    def run(self) -> Story:
        self._folder.lock()
        try:
            self._folder.archive()
            story = self._story(*self._search_and_examine())
            write_atomically(self.page, render("repair", "html", story=story))
            return story
        finally:
            self._folder.release()

    def _search_and_examine(self) -> tuple[_Found, Datasheet | None]:
        """After a failed exam it looks harder, and examines what that finds if it is new."""
        found = self._search(DRAWS[0], reuse=self._job.settings.reuse)
        sheet = self._write_and_examine(found)
        if sheet and sheet.verdict != "certified":
            self._say("It did not pass, so the search goes on with more draws.")
            again = self._search(DRAWS[1], reuse=True)
            if again.is_worth_an_exam and self._text(again) != self._text(found):
                return again, self._write_and_examine(again)
        return found, sheet

    def _search(self, draws: int, reuse: bool) -> _Found:
        closest: list[_Found] = []
        for number, start in enumerate(self._job.starts, 1):
            with self._workshop(start, number, draws, reuse) as (workshop, tell):
                found = self._search_in(workshop, start, tell)
                trial = found.tried.trial
                if found.passes and not trial.faults and strain_nearby(trial) <= 1:
                    return found
                closest.append(found)
                if number < len(self._job.starts):
                    self._rows.keep_before()
        return min(closest, key=lambda found: found.shortfall)

    def _search_in(
        self, workshop: Workshop, start: Start, tell: Callable[[Trial, str], None]
    ) -> _Found:
        is_shipped = not start.name
        if is_shipped:
            self._rows.ask_before_in(workshop)
        search = Search(workshop, self._rows, tell)
        best = search.best()
        if is_shipped:
            self._before = Tried(start, search.followed[0], workshop.cost(search.followed[0]))
        if not best:
            closest = workshop.in_full(min(search.followed, key=lambda trial: trial.distance))
            return _Found(start, Tried(start, closest, workshop.cost(closest)), False)
        is_changed = best.changes or not is_shipped
        on_rows = self._rows.compare(workshop, best.changes) if is_changed else {}
        loses = self._rows.loses("exam", workshop, best.changes)
        return _Found(start, Tried(start, best, workshop.cost(best)), True, on_rows, loses)

    @contextmanager
    def _workshop(
        self, start: Start, number: int, draws: int, reuse: bool
    ) -> Iterator[tuple[Workshop, Callable[[Trial, str], None]]]:
        suite = start.suite
        folder = self._job.folder / f"search-{number}"
        workshop = Workshop(suite, folder, draws, {**self._left(), "reuse": reuse})
        engine, run = workshop.engine, plan.least_calls(suite, [x.metric for x in suite.limits])
        progress = Progress(lambda: _pace(len(engine.entries), run))

        def tell(trial: Trial, result: str) -> None:
            entry = set_up_name(start, trial), what_came_of(trial, result)
            self._log.append(entry)
            with progress.hidden():
                self._say(": ".join(entry))

        is_interrupted = False
        try:
            with closing(progress), progress.shown():
                workshop.resume()
                yield workshop, tell
        except KeyboardInterrupt:
            is_interrupted = True
            raise
        except JudgesheetError as error:
            raise self._stopped(str(error), engine.budget.out_of_calls) from None
        finally:
            workshop.close(is_interrupted)
            self._count(engine.budget)

    def _count(self, budget: Budget) -> None:
        self._calls += budget.requests
        self._dollars += budget.spent

    def _left(self) -> dict[str, Any]:
        """Of the budget."""
        settings = self._job.settings
        left: dict[str, Any] = {"max_calls": settings.max_calls - self._calls}
        left |= {"max_cost": settings.max_cost - self._dollars} if settings.max_cost else {}
        if min(left.values()) <= 0:
            raise self._stopped("", is_spent=True)
        return left

    def _stopped(self, reason: str, is_spent: bool) -> JudgesheetError:
        if is_spent:
            reason = f"The budget of {self._job.settings.max_calls:,} calls is spent."
            return JudgesheetError(f"{reason} Run the same command again to go on from here.")
        return JudgesheetError(reason)

    def _text(self, found: _Found) -> str:
        file, options = self._job.file, keys_apart(found.options)[0]
        prompt = {"prompt": file.prompt} if found.start.ours else {}
        return file.text(found.start.spec, options | prompt)

    def _write_and_examine(self, found: _Found) -> Datasheet | None:
        if found.start.ours:
            self._job.file.copy_prompt(found.start.ours.path)
        with self._job.file.holding(self._text(found)):
            keys = keys_apart(found.options)[1]
            return self._exam(found.tried.trial, keys) if found.is_worth_an_exam else None

    def _story(self, found: _Found, sheet: Datasheet | None) -> Story:
        assert self._before
        job, notes = self._job, list(self._rows.findings(found.on_rows))
        if found.loses_on_rows:
            notes.append("It was not examined, since a repair may not lose on your labelled rows.")
        if not job.file.holds(self._text(found)):
            notes.append(f"{job.file.path} keeps its earlier set-up, which is certified.")
        elif keys_apart(found.options)[1]:
            notes.append(f"Keys are not copied, so add yours to {job.file.path}.")
        if found.on_rows:
            before = replace(self._before.trial.judge, name=f"{job.name}, before the repair")
            after = replace(found.tried.trial.judge, name=job.file.path.stem)
            command = f"{self._typed} --gold=labels.csv"
            self._rows.write_review(found.on_rows, before, after, self._folder, command)
        calls = self._calls - self._exam_calls, self._exam_calls
        has_review = bool(found.on_rows)
        return Story(
            job, self._before, found.tried, sheet, self._log, notes, has_review, calls, self._typed
        )

    def _exam(self, trial: Trial, keys: dict[str, Any]) -> Datasheet:
        """As any run would measure the file, so that what is certified is what was written."""
        job, settings, left = self._job, self._job.settings, self._left()
        rule = job.exam.rule
        asked = job.exam.material.tasks, [(x.shown, x.expected) for x in job.exam.material.rows]
        name = digest(trial.judge.digests(), asked, settings.seed, settings.skip, settings.gate)
        attempt = job.attempts.enter(name, is_resumed=settings.reuse)
        confidence = confidence_of(attempt, settings.confidence)
        self._say(f"exam {attempt}, on the other half, at a confidence of {confidence:g}")
        exam = {"profile": "quick", "half": "exam", "confidence": confidence, "save": True}
        exam["max_draws"] = settings.max_draws or max(EXAM_DRAWS, *map(rule.cap, job.exam.limits))
        given = Given([str(job.file.path)], {**job.run_options, **keys, **left, **exam})
        with closing(Session(given, lambda registry: None, on_demand=False)) as session:
            (sheet,) = measured(session).values()
        (run,) = session.runs.values()
        self._count(budget := run.engine.budget)
        self._exam_calls += budget.requests
        self._log.append((f"exam {attempt}", sheet.verdict))
        if sheet.verdict == "certified":
            job.attempts.clear()
        elif sheet.verdict == "incomplete" and sheet.stopped:
            raise self._stopped(sheet.stopped, budget.out_of_calls)
        return sheet


def _pace(done: int, quick_run: int) -> plan.Pace:
    """A search mostly takes two quick runs. One that takes longer is thought to need one more."""
    return plan.Pace(done, max(2 * quick_run, done + quick_run // 2), 1)
