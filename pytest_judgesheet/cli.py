"""The judgesheet command: all but measuring a judge, which pytest does."""

import argparse
import io
import os
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
lazy from importlib.metadata import version

from pytest_judgesheet.config import NOT_FOR_REPAIR, OPTIONS, READING, Settings, flag, read_columns
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.secrets import mask
from pytest_judgesheet.text import printable
lazy from pytest_judgesheet.audit.sheet import audit
lazy from pytest_judgesheet.engine.journal import file_name
lazy from pytest_judgesheet.judges.judge_file import as_typed
lazy from pytest_judgesheet.measure.datasheet import load_datasheet
lazy from pytest_judgesheet.repairing.command import Repairing
lazy from pytest_judgesheet.repairing.job import Job
lazy from pytest_judgesheet.report.files import (
    check_is_for_audits,
    write_comparison,
    write_pages,
    write_reports,
)
lazy from pytest_judgesheet.report.terminal import terminal_comparison, terminal_datasheet
lazy from pytest_judgesheet.using.assertions import Use
lazy from pytest_judgesheet.using.grading import grade

MAX_COMPARED = 20
_GRADE_OPTIONS = [name for name, x in OPTIONS.items() if x.in_use and name != "out"] + [*READING]
_REPAIR_OPTIONS = [name for name in OPTIONS if name not in (*NOT_FOR_REPAIR, "out")]


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    arguments.typed = shlex.join(["judgesheet", *(sys.argv[1:] if argv is None else argv)])
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A redirected stream on Windows has no Δ or ≤.
        sys.stdout.reconfigure(errors="backslashreplace")
    code = 0
    try:
        code = arguments.run(arguments) or 0
        sys.stdout.flush()
    except JudgesheetError as error:
        print(f"judgesheet: {printable(mask(str(error)))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("judgesheet: Interrupted. Any answers that were paid for are kept.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # The reader, such as head, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return code


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="judgesheet",
        description="Repair a judge, grade rows with one, audit logs, and work with datasheets.",
        epilog="To measure a judge, run: pytest judgesheet --judge=SPEC",
    )
    parser.add_argument(
        "--version", action="version", version=f"%(prog)s {version('pytest-judgesheet')}"
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, summary: str, out: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        sub.add_argument("--out", type=Path, metavar="DIR", help=out)
        return sub

    repair = command(
        "repair",
        "look for the cheapest set-up of a judge that passes, and certify it on fresh material",
        "where the page, the datasheet and the journals go (default judgesheet-report)",
    )
    repair.add_argument("judge", metavar="JUDGE", help="a judge file, or a spec")
    repair.add_argument("--criterion", metavar="NAME", help="the one of the file's to repair")
    repair.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="SPEC",
        help="another model to try if no set-up of this one passes; repeatable",
    )
    for name in _REPAIR_OPTIONS:
        _add_option(repair, name)
    repair.set_defaults(run=_repair)

    grade = command(
        "grade",
        "have a certified judge grade every row of a file, or go on where it stopped",
        "where rows.csv, review.html and the audit go (default judgesheet-report/JUDGE/graded)",
    )
    grade.add_argument("judge", type=Path, metavar="JUDGE", help="a judge file with a certificate")
    grade.add_argument("rows", type=Path, metavar="ROWS", help="answers, traces or pairs")
    grade.add_argument("--criterion", metavar="NAME", help="one of the file's (default: each)")
    for name in _GRADE_OPTIONS:
        _add_option(grade, name)
    grade.set_defaults(run=_grade, reuse=True)

    audit = command(
        "audit",
        "say whether to believe a pass rate, mean score or win rate that a judge gave",
        "write datasheet.json, .html and .md there; without it nothing is written",
    )
    audit.add_argument("log", type=Path, metavar="LOG", help="a table or log of judged results")
    audit.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="ROLE=COLUMN",
        help="the column that holds the score, grade, winner, label, id and so on; repeatable",
    )
    audit.add_argument(
        "--by",
        action="append",
        metavar="COLUMN",
        help="give a result for each value of this column, or with --by= pool all rows; repeatable",
    )
    for each in (grade, audit):
        each.add_argument(
            "--gold",
            type=Path,
            metavar="FILE",
            help="a person's labels by id, which win over the rows' own",
        )
    audit.set_defaults(run=_audit)

    compare = command(
        "compare",
        "put datasheets side by side",
        "write comparison.html and .md there; without it nothing is written",
    )
    compare.add_argument("files", type=Path, nargs="+", metavar="FILE", help="a datasheet.json")
    compare.set_defaults(run=_compare)

    render = command(
        "render",
        "print a datasheet and write its pages again",
        "where the pages go (default: beside FILE, under its name)",
    )
    render.add_argument("file", type=Path, metavar="FILE", help="a datasheet.json")
    render.set_defaults(run=_render)
    return parser


def _add_option(parser: argparse.ArgumentParser, name: str) -> None:
    """It has pytest's spelling too, which is the one in messages."""
    option, flags = OPTIONS[name], (flag(name).replace("judge-", ""), flag(name))
    if not option.metavar:
        parser.add_argument(*flags, action=argparse.BooleanOptionalAction, help=option.help)
        return
    action = "append" if option.repeatable else "store"
    parser.add_argument(*flags, action=action, metavar=option.metavar, help=option.help)


def _audit(arguments: argparse.Namespace) -> None:
    out: Path | None = arguments.out
    if out:
        check_is_for_audits(out)
    try:
        columns = read_columns(arguments.column)
    except ValueError as error:
        raise JudgesheetError(f"Cannot use --column: {error}.") from None
    sheet, groups = audit(arguments.log, columns, arguments.by, arguments.gold)
    if out:
        write_reports(sheet, out)
        for name, group in groups.items():
            write_reports(group, out / "groups" / file_name(name, list(groups)))
    _show(terminal_datasheet(sheet), out and out / "datasheet.html")


def _repair(arguments: argparse.Namespace) -> int:
    given = ((name, getattr(arguments, name)) for name in (*_REPAIR_OPTIONS, "out"))
    typed = {name: as_typed(name, value) for name, value in given if value is not None}
    job = Job(arguments.judge, arguments.criterion, arguments.model, typed)
    for line in job.plan():
        _say(line)
    if job.settings.plan:
        return 0
    repairing = Repairing(job, arguments.typed, _say)
    story = repairing.run()
    print()
    _show(terminal_datasheet(story.exam) if story.exam else (), None)
    _show(story.lines(), repairing.page)
    return 0 if story.is_certified else 1


def _say(line: str) -> None:
    print(printable(mask(line)), flush=True)


def _grade(arguments: argparse.Namespace) -> None:
    given = {name: x for name in _GRADE_OPTIONS if (x := getattr(arguments, name)) is not None}
    reading = {name: given.pop(name) for name in READING if name in given}
    use = Use(arguments.judge.absolute(), arguments.criterion, reading)
    out = arguments.out or Settings().out / arguments.judge.stem / "graded"
    for report in grade(use, arguments.rows, out, arguments.gold, given, arguments.typed):
        _show(terminal_datasheet(report.sheet), None)
        print(f"Wrote rows.csv and its pages to {printable(str(report.folder))}")


def _compare(arguments: argparse.Namespace) -> None:
    if not 2 <= len(arguments.files) <= MAX_COMPARED:
        raise JudgesheetError(
            f"Cannot compare {len(arguments.files)}: give from 2 to {MAX_COMPARED} datasheets."
        )
    sheets = [load_datasheet(file) for file in arguments.files]
    out: Path | None = arguments.out
    if out:
        write_comparison(sheets, out, arguments.files)
    _show(terminal_comparison(sheets), out and out / "comparison.html")


def _render(arguments: argparse.Namespace) -> None:
    file: Path = arguments.file
    sheet = load_datasheet(file)
    folder: Path = arguments.out or file.parent
    # So a baseline.json kept beside a run's datasheet.json leaves that run's pages alone.
    name = "datasheet" if arguments.out else file.name.removesuffix(".json")
    owner = folder / f"{name}.json"
    if os.path.lexists(owner) and load_datasheet(owner) != sheet:
        raise JudgesheetError(
            f"The pages in {folder} belong to {owner}, which is another datasheet. "
            "Choose another folder with --out."
        )
    write_pages(sheet, folder, name)
    _show(terminal_datasheet(sheet), folder / f"{name}.html")


def _show(lines: Iterable[tuple[str, str | None]], page: Path | None) -> None:
    for line, _ in lines:
        print(line)
    if page:
        print(f"Wrote {printable(str(page))}")
