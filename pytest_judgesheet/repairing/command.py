"""`judgesheet repair`: the search on each model in turn, one exam, and the page."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pytest_judgesheet.engine.journal import REPAIR_PAGE, Folder
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.measure.datasheet import Datasheet
from pytest_judgesheet.records.files import write_atomically
from pytest_judgesheet.repairing.files import confidence_of, keys_apart
from pytest_judgesheet.repairing.job import Job, Model
from pytest_judgesheet.repairing.own_rows import OwnRows
from pytest_judgesheet.repairing.search import Search
from pytest_judgesheet.repairing.story import Story, Tried, set_up_name, what_came_of
from pytest_judgesheet.repairing.trial import Trial
from pytest_judgesheet.repairing.workshop import Workshop
from pytest_judgesheet.report.files import render
from pytest_judgesheet.running import plan
from pytest_judgesheet.running.material import read_files
from pytest_judgesheet.running.progress import Progress
from pytest_judgesheet.running.session import Session, measured
from pytest_judgesheet.running.setup import Given
from pytest_judgesheet.text import digest


@dataclass(frozen=True)
class _Found:
    model: Model
    tried: Tried
    is_worth_an_exam: bool


class Repairing:
    def __init__(self, job: Job, typed: str, say: Callable[[str], None]) -> None:
        """`typed` is the command, and `say` prints a line."""
        self._job, self._typed, self._say = job, typed, say
        self._rows = OwnRows({"search": job.shipped.material, "exam": job.exam.material})
        self._folder = Folder(job.folder, may_be_compared=False)
        self._calls, self._dollars = 0, 0.0
        self._log: list[tuple[str, str]] = []
        self._before: Tried | None = None
        self._notes: list[str] = []

    @property
    def page(self) -> Path:
        return self._job.folder / REPAIR_PAGE

    def run(self) -> Story:
        self._folder.lock()
        try:
            self._folder.archive()
            found = self._search()
            story = self._conclude(found)
            write_atomically(self.page, render("repair", "html", story=story))
            return story
        finally:
            self._folder.release()

    def _search(self) -> _Found:
        closest: list[_Found] = []
        for number, model in enumerate(self._job.models, 1):
            with self._workshop(model, number) as (workshop, tell):
                found = self._search_in(workshop, model, tell)
                if found.is_worth_an_exam:
                    return found
                closest.append(found)
                if number < len(self._job.models):
                    self._rows.keep_before()
        return min(closest, key=lambda each: each.tried.trial.distance)

    def _search_in(
        self, workshop: Workshop, model: Model, tell: Callable[[Trial, str], None]
    ) -> _Found:
        is_shipped = model is self._job.models[0]
        if is_shipped:
            self._rows.ask_before_in(workshop)
        search = Search(workshop, self._rows, tell)
        best = search.best()
        if is_shipped:
            self._before = Tried(search.followed[0], workshop.cost(search.followed[0]))
        if not best:
            closest = workshop.in_full(min(search.followed, key=lambda trial: trial.distance))
            return _Found(model, Tried(closest, workshop.cost(closest)), False)
        if best.changes or not is_shipped:
            self._rows.compare(workshop, best.changes)
        if loses := self._rows.loses("exam", workshop, best.changes):
            self._notes.append("It was not examined, since it loses on your labelled rows.")
        return _Found(model, Tried(best, workshop.cost(best)), not loses)

    @contextmanager
    def _workshop(
        self, model: Model, number: int
    ) -> Iterator[tuple[Workshop, Callable[[Trial, str], None]]]:
        suite = model.suite
        workshop = Workshop(suite, self._job.folder / f"search-{number}", self._left())
        engine, run = workshop.engine, plan.least_calls(suite, [x.metric for x in suite.limits])
        progress = Progress(lambda: _pace(len(engine.entries), run))

        def tell(trial: Trial, result: str) -> None:
            entry = set_up_name(trial, model is self._job.models[0]), what_came_of(trial, result)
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
            self._calls += engine.budget.requests
            self._dollars += engine.budget.spent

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

    def _conclude(self, found: _Found) -> Story:
        job, trial = self._job, found.tried.trial
        options, keys = keys_apart({**found.model.options, **trial.changes})
        text, sheet, search_calls = job.file.text(found.model.spec, options), None, self._calls
        with job.file.holding(text):
            if found.is_worth_an_exam:
                sheet = self._exam(trial, keys)
        if not job.file.holds(text):
            self._notes.append(f"{job.file.path} keeps its earlier set-up, which is certified.")
        if keys:
            self._notes.append(f"Keys are not copied, so add yours to {job.file.path}.")
        assert self._before
        before = replace(self._before.trial.judge, name=f"{job.name}, before the repair")
        after = replace(trial.judge, name=job.file.path.stem)
        whole = read_files(replace(job.settings, half=None), frozenset())
        command = f"{self._typed} --gold=labels.csv"
        has_review = self._rows.write_review(before, after, whole, self._folder, command)
        return Story(
            job,
            self._before,
            found.tried,
            sheet,
            self._log,
            [*self._rows.findings(), *self._notes],
            has_review,
            search_calls,
            self._typed,
        )

    def _exam(self, trial: Trial, keys: dict[str, Any]) -> Datasheet:
        """As any run would measure the file, so that what is certified is what was written."""
        job, settings, left = self._job, self._job.settings, self._left()
        asked = job.exam.material.tasks, [(x.shown, x.expected) for x in job.exam.material.rows]
        name = digest(trial.judge.digests(), asked, settings.seed, settings.skip, settings.gate)
        attempt = job.attempts.enter(name, is_resumed=settings.reuse)
        confidence = confidence_of(attempt, settings.confidence)
        self._say(f"exam {attempt}, on the other half, at a confidence of {confidence:g}")
        exam = {"profile": "quick", "half": "exam", "confidence": confidence, "save": True}
        given = Given([str(job.file.path)], {**job.run_options, **keys, **left, **exam})
        with closing(Session(given, lambda registry: None, on_demand=False)) as session:
            (sheet,) = measured(session).values()
        if sheet.verdict == "certified":
            job.attempts.clear()
        elif sheet.verdict == "incomplete" and sheet.stopped:
            raise self._stopped(sheet.stopped, sheet.usage.requests >= left["max_calls"])
        return sheet


def _pace(done: int, quick_run: int) -> plan.Pace:
    """A search mostly takes two quick runs. One that takes longer is thought to need one more."""
    return plan.Pace(done, max(2 * quick_run, done + quick_run // 2), 1)
