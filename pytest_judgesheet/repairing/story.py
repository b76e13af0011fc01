"""What a repair did, in the words and tables that its page and the terminal share."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from shlex import quote

from pytest_judgesheet.engine.journal import file_name
from pytest_judgesheet.judges.asking import requests_in
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.judges.request import Request
from pytest_judgesheet.measure.datasheet import Datasheet, Gate, Metric
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.repairing.job import Job, Start
from pytest_judgesheet.repairing.repairs import BY_OPTION
from pytest_judgesheet.repairing.trial import Standing, Trial, within_reach
from pytest_judgesheet.repairing.workshop import Cost
from pytest_judgesheet.report.files import link_to
from pytest_judgesheet.report.printing import ABSENT, money, titled
from pytest_judgesheet.report.tables import Cell, Table
from pytest_judgesheet.report.terminal import Line, labelled, wrapped
from pytest_judgesheet.secrets import mask
from pytest_judgesheet.stimuli.pair import Fields
from pytest_judgesheet.text import count, listed, printable


@dataclass(frozen=True)
class Tried:
    start: Start
    trial: Trial
    cost: Cost | None


@dataclass(frozen=True)
class Story:
    job: Job
    before: Tried
    after: Tried
    """The set-up that was examined, or else the one that came closest."""
    exam: Datasheet | None
    log: Sequence[tuple[str, str]]
    """Each set-up, with what came of it."""
    findings: Sequence[str]
    has_review: bool
    calls: tuple[int, int]
    """Those that this command paid for, in the search and in the exam."""
    typed: str

    @property
    def is_certified(self) -> bool:
        return bool(self.exam and self.exam.verdict == "certified")

    @property
    def name(self) -> str:
        return self.job.name + " (simulated)" * self.after.trial.judge.backend.simulated

    @property
    def outcome(self) -> str:
        file = self.job.file.path
        if self.is_certified:
            return (
                f'{file} is certified. Commit it with its certificate, and use certified("{file}").'
            )
        if self.exam:
            return "The best set-up did not pass its exam on fresh material, and is not certified."
        if self.after.trial.is_within_limits:
            return "No set-up is certified."
        return (
            "No set-up passes. What follows is the one that came closest, which is not certified."
        )

    @property
    def changes(self) -> list[str]:
        judge, was = self.after.trial.judge, self.before.trial.judge
        other = [f"It uses {judge.backend.spec}."] * (judge.backend.spec != was.backend.spec)
        options = list(self.after.trial.changes)
        if ours := self.after.start.ours:
            other.append(f"It has {ours.name}, so any other rule in yours no longer applies.")
            options[:0] = ours.repairs
        words = (BY_OPTION[option].words(judge) for option in options)
        return list(map(mask, [*other, *words])) or ["Nothing is changed."]

    @property
    def prompt_diff(self) -> list[str]:
        before, after = (_sample_prompt(x.trial.judge) for x in (self.before, self.after))
        return list(difflib.unified_diff(before, after, "before", "after", lineterm=""))

    @property
    def costs(self) -> str:
        now, then = (_cost_in_words(x.cost) for x in (self.after, self.before))
        return f"A verdict takes {now}" + ("." if now == then else f", where it took {then}.")

    @property
    def spending(self) -> str:
        exam = f", and the exam {self.calls[1]:,}" if self.exam else ""
        return f"The search made {count(self.calls[0], 'new call')}{exam}."

    @property
    def notes(self) -> list[str]:
        settings = self.job.settings
        is_blind = not (settings.tasks or self.job.shipped.material.rows)
        alone = (
            "It was chosen on the built-in tasks alone. Give it yours, with --tasks or --examples."
        )
        return list(map(mask, [*self.findings, *[alone] * is_blind]))

    @property
    def what_is_left(self) -> list[str]:
        gates = self.after.trial.gates.values() if not self.exam else ()
        return [
            f"{titled(x.limit.metric)}: {_shown(x.metric)}, against a limit of {x.limit.value:g}."
            for x in gates
            if _is_short(x)
        ]

    @property
    def looser_command(self) -> str:
        """With the limits at which it could be certified, if every gate leaves room for one."""
        if self.exam:
            short = [x for x in self._exam_gates if x.result in ("fail", "inconclusive")]
            found = [
                (Limit(x.metric, x.op, x.limit), self.exam.metrics.get(x.metric)) for x in short
            ]
        else:
            found = [(x.limit, x.metric) for x in self.after.trial.gates.values() if _is_short(x)]
        limits = [metric and within_reach(limit, metric) for limit, metric in found]
        if not (limits and all(limits)):
            return ""
        return mask(" ".join([self.typed, *(quote(f"--gate={limit}") for limit in limits)]))

    @property
    def table(self) -> Table:
        before, after = self.before.trial.gates, self.after.trial.gates
        results = {(x.metric, x.op): x.result for x in self._exam_gates}
        rows = []
        for limit in self.job.shipped.limits:
            row = [Cell(titled(limit.metric)), Cell(f"{limit.op} {limit.value:g}")]
            standings = before.get(limit), after.get(limit)
            row += (_cell(x.metric, x.result) if x else Cell(ABSENT) for x in standings)
            if self.exam:
                result = results.get((limit.metric, limit.op))
                row.append(_cell(self.exam.metrics.get(limit.metric), result))
            rows.append(row)
        lead = (
            "Before and after are on the half of the material that chose the repair, and end at "
            "the first failed gate. Only the exam, on the other half, can certify."
        )
        header = ["Gate", "Limit", "Before", "After", *["Exam"] * bool(self.exam)]
        return Table("Before and after", lead, header, rows)

    @property
    def _exam_gates(self) -> list[Gate]:
        return [x for gate in self.exam.gates for x in gate.parts or [gate]] if self.exam else []

    def lines(self) -> Iterator[Line]:
        """For the terminal."""
        yield from wrapped(f"{self.name}: {self.outcome}", None)
        yield from labelled("Change", self.changes)
        yield from labelled("Cost", [self.costs, self.spending])
        yield from labelled("Left", self.what_is_left)
        if command := self.looser_command:
            yield from labelled("Next", ["It could be certified at these looser limits:"])
            yield f"  {printable(command)}", None
        yield from labelled("!", self.notes)

    @property
    def exam_link(self) -> str:
        page = self.job.settings.out / file_name(self.job.file.path.stem) / "datasheet.html"
        return link_to(page, self.job.folder)


def set_up_name(start: Start, trial: Trial) -> str:
    parts = [start.name] if start.name else []
    for option, value in trial.changes.items():
        shown = "" if value is True or isinstance(value, tuple) else f" {value}"
        parts.append(BY_OPTION[option].key + shown)
    return mask(" + ".join(parts)) or "as shipped"


def what_came_of(trial: Trial, result: str) -> str:
    faults = [trial.gates[limit] for limit in trial.faults]
    shown = [f"{each.limit.metric} ({_shown(each.metric)})" for each in faults]
    return f"{result} {listed(shown)}".strip()


def _shown(metric: Metric) -> str:
    return metric.shown or ABSENT if metric.value is None else f"{metric.value:.2f} of {metric.n}"


def _cell(metric: Metric | None, result: str | None) -> Cell:
    if not metric or metric.value is None:
        return Cell(ABSENT)
    decided = result if result in ("pass", "fail") else ""
    return Cell(f"{metric.value:.2f}", f"n = {metric.n}", result=decided)


def _is_short(standing: Standing) -> bool:
    return standing.is_fault or (standing.result == "not_measured" and standing.strain > 1)


def _cost_in_words(cost: Cost | None) -> str:
    if not cost:
        return "no call"
    parts = [f"{round(cost.requests, 1):g} call{'s' * (round(cost.requests, 1) != 1)}"]
    parts += [f"{cost.tokens:,.0f} tokens"] * bool(cost.tokens)
    parts += [f"{money(1000 * cost.dollars)} a thousand"] if cost.dollars else []
    return listed(parts)


def _sample_prompt(judge: Judge) -> list[str]:
    """The lines of its first request, with placeholders for the texts."""
    if not (prompt := judge.backend.prompt):
        return []
    answers = ("{answer_a}", "{answer_b}") if judge.kind.side_by_side else ("{answer}",)
    fields = Fields({name: f"{{{name}}}" for name in prompt.inputs.field_keys})
    request = requests_in(judge, Request("{question}", answers, fields=fields))[0]
    return mask("\n\n".join(x["content"] for x in prompt.messages(request))).splitlines()
