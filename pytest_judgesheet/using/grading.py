"""`judgesheet grade`: a file's every row judged, as a table, a page to label and an audit."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pytest_judgesheet.audit.sheet import audit
from pytest_judgesheet.config import Options
from pytest_judgesheet.engine.engine import Engine
from pytest_judgesheet.engine.journal import ROWS, RUN_FILES, Folder, file_name
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.findings.provenance import judge_info
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.judges.judge_file import read_judge_file
from pytest_judgesheet.measure.datasheet import Datasheet
from pytest_judgesheet.report.files import check_is_for_audits, write_reports
from pytest_judgesheet.running.own_rows import JudgedRow, write_review, write_table
from pytest_judgesheet.running.plan import Pace
from pytest_judgesheet.running.progress import Progress
from pytest_judgesheet.running.setup import Given
from pytest_judgesheet.stimuli.files.gold import PERSON
from pytest_judgesheet.text import count
from pytest_judgesheet.using import wording
from pytest_judgesheet.using.assertions import Use
from pytest_judgesheet.using.bench import Bench, near
from pytest_judgesheet.using.results import GOOD, RowResult, caveats, every_result, requests_for
from pytest_judgesheet.using.rows import SystemRow, read_rows, units

SECONDS_BETWEEN_LINES = 10
RETRIES = 2
"""Without a budget, each request may be made so many times on average."""


@dataclass(frozen=True)
class Report:
    sheet: Datasheet
    folder: Path


def grade(
    use: Use, rows: Path, out: Path, gold: Path | None, options: Options, command: str
) -> list[Report]:
    """A report for the judge, or for each of a file's criteria. `command` is what was typed."""
    described = read_judge_file(use.file)
    criteria = [x.criterion for x in described] if use.criterion is None else [use.criterion]
    has_budget = "max_calls" in options or "max_calls" in described[0].options
    with ExitStack() as held:

        @cache
        def folder_of(name: str) -> Folder:
            path = out / file_name(name) if described[0].criterion else out
            return _claimed(path, [rows, *filter(None, [gold])], held)

        bench = Bench(Given((), options), folder_of=folder_of)
        held.push(lambda kind, *_: bench.close(interrupted=kind is KeyboardInterrupt))
        judges = [use.reader(bench.unchecked(use.file, criterion)) for criterion in criteria]
        read = [read_rows(rows, judge, judge.kind.side_by_side, gold) for judge in judges]
        folders = [folder_of(judge.name) for judge in judges]
        print(f"Grading {count(len(read[0]), 'row')}", file=sys.stderr)
        checked = [bench.checked(use.file, criterion) for criterion in criteria]
        work = list(zip(checked, read, strict=True))
        needed = {
            by.engine: _claims_asked(by.judge, own) * requests_for(by, own[0]) for by, own in work
        }
        for engine, requests in () if has_budget else needed.items():
            engine.budget.max_calls += RETRIES * requests * len(judges)
        checks = {engine: len(engine.entries) for engine in needed}
        progress = Progress(lambda: _pace(needed, checks), SECONDS_BETWEEN_LINES)
        with closing(progress), progress.shown():
            results = [every_result(by, own) for by, own in work]
        return [_report(*each, command) for each in zip(results, folders, strict=True)]


def _claimed(path: Path, inputs: Sequence[Path], held: ExitStack) -> Folder:
    check_is_for_audits(path)
    for file in inputs:
        if file.name in RUN_FILES and file.resolve().parent == path.resolve():
            raise JudgesheetError(
                f"{file} would be replaced by the results. Choose another folder with --out."
            )
    (folder := Folder(path, may_be_compared=False)).lock()
    held.callback(folder.release)
    folder.archive()
    return folder


def _claims_asked(judge: Judge, rows: Sequence[SystemRow]) -> int:
    return sum(judge.claims_asked(row.given.shown.answers[0]) for row in rows)


def _pace(needed: Mapping[Engine, int], checks: Mapping[Engine, int]) -> Pace:
    """Reused answers take no time, so they are left out, as are those of the check."""
    entries = [entry for engine in needed for entry in engine.entries[checks[engine] :]]
    reused = sum(entry.reused for entry in entries)
    return Pace(len(entries) - reused, sum(needed.values()) - reused, 1)


def _report(results: Sequence[RowResult], folder: Folder, command: str) -> Report:
    by = results[0].by
    together = units([result.row for result in results], by.judge, None)
    cases = {index: number for number, unit in enumerate(together, 1) for index in unit}
    rows = [
        JudgedRow(x.row.id, x.row.given, x.outcome, more=_more_cells(x, cases[index]))
        for index, x in enumerate(results)
    ]
    write_table(rows, by.judge, None, folder)
    if by.judge.scale or not by.judge.kind.scores:
        again = f"{command} --reuse --gold labels.csv"
        write_review(rows, by.judge, None, folder, again, lambda row: row.verdict not in GOOD)
    table = near(folder.path / ROWS)
    if not any(result.outcome.readable for result in results):
        raise JudgesheetError(f"No reply could be read. They are in {table}.")
    sheet, _ = audit(table, {"question": ""}, by=[""])
    known = {
        "judge": judge_info(by.judge),
        "reading": "",
        "warnings": [*caveats(results), *sheet.warnings],
        "notes": [f"{wording.account(by)}.", *sheet.notes[1:]],  # The first says it is uncertified.
    }
    sheet = sheet.model_copy(update=known)
    write_reports(sheet, folder.path)
    return Report(sheet, table.parent)


def _more_cells(result: RowResult, case: int) -> dict[str, object]:
    """With these, the table alone gives the audit. Rows that belong together are one case."""
    cells: dict[str, object] = {"outside": result.outside, "case_id": case}
    if result.by.judge.kind.scores:
        cells["verdict"] = result.graded.verdict or ("" if result.outcome.readable else "invalid")
    if result.row.score is not None:
        cells |= {"label": result.row.score, "labelled_by": PERSON}
    if len(result.row.given.shown.answers) == 2:
        choices = result.outcome.choices
        cells |= {"content_ab": choices[0], "content_ba": choices[-1]}
    return cells
