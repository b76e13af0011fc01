"""A datasheet that fits one screen, and the comparison as one table."""

import re
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from pytest_judgesheet.findings.case_words import where_it_is
from pytest_judgesheet.measure.datasheet import Audit, Datasheet
from pytest_judgesheet.report import cases, summary, tables
from pytest_judgesheet.report.comparison import compare, numbered
from pytest_judgesheet.report.printing import ABSENT, matching, money, titled
from pytest_judgesheet.suites import layout
from pytest_judgesheet.text import count, one_line

type Line = tuple[str, str | None]

WIDTH = 80
GUTTER = 7
MAX_WIN_RATES = 10

_COLOURS = {"certified": "green", "rejected": "red"}
# Stands for a space at which a line must not break.
_GLUE = "\N{NO-BREAK SPACE}"
_SHORT_GAP = re.compile(r"not tested on \w+ \w+(?=;|$)")


def terminal_datasheet(sheet: Datasheet) -> list[Line]:
    """The lines, each with None or the colour to print it in."""
    rest = _audit(sheet, sheet.audit) if sheet.audit else _run(sheet)
    return [*wrapped(summary.judge_name(sheet), "bold"), *rest]


def terminal_comparison(sheets: Sequence[Datasheet]) -> list[Line]:
    comparison = compare(sheets)
    criteria = {sheet.judge.criterion for sheet in sheets} - {""}
    # Criteria are no rivals, so a line for each says all.
    are_rivals = len(criteria) < len(sheets)
    lines = list(wrapped(comparison.choice, "bold")) if are_rivals else []
    for name, sheet in zip(comparison.names, sheets, strict=True):
        standing = summary.standing(sheet)
        lines += wrapped(f"{name}: {standing.upper()}", _COLOURS.get(standing, "yellow"))
        lines += _range(sheet) if are_rivals else ()
    if not are_rivals:
        return lines
    lines += labelled("!", comparison.cautions, "yellow")
    rows = [["Figures that differ", *(numbered([n]) for n in range(1, len(sheets) + 1))]]
    for number, (heading, *cells) in enumerate(comparison.table.rows[1:]):
        if len({cell.text for cell in cells} - {ABSENT}) > 1 or number >= len(comparison.metrics):
            rows.append(
                [
                    heading.text,
                    *(c.text + "*" * bool(c.shade) + " ✕" * (c.result == "fail") for c in cells),
                ]
            )
    lines += _table(rows)
    lines += labelled("*" if comparison.real else "", comparison.findings)
    return [*lines, *labelled("", [comparison.method])]


def _run(sheet: Datasheet) -> Iterator[Line]:
    standing, usage = summary.standing(sheet), sheet.usage
    colour = _COLOURS.get(standing, "yellow")
    yield from wrapped(f"{standing.upper()}. {summary.answer(sheet)}", colour)
    yield from _range(sheet)
    yield from labelled("Found", summary.faults(sheet))
    if case := cases.leading(sheet):
        shown = [f"Question: {one_line(case.question, 60)}"]
        texts = [*cases.fields(case, 60)[:2], *cases.excerpts(case, 104)]
        shown += (f"{name}: {text}" for name, text in texts)
        yield from labelled("Case", [*shown, f"{cases.outcome(case)} ({where_it_is(case)})"])
    step, command = summary.next_step(sheet)
    yield from labelled("Next", [step])
    if command:
        yield f"  {_whole(command)}", "bold"
    yield from labelled("!", summary.cautions(sheet), "yellow")
    yield from labelled("Yours", [cases.own_summary(sheet)])
    yield from labelled("Gates", [summary.tally(sheet)])
    profile = sheet.provenance.profile and f"profile {sheet.provenance.profile}"
    reused = usage.reused and f"reused {summary.reused(sheet)}"
    run = [count(usage.calls, "call"), f"cost {money(usage.cost)}", profile, reused]
    yield from labelled("Read", [sheet.reading])
    yield from labelled("Run", [", ".join(str(part) for part in run if part)])


def _range(sheet: Datasheet) -> Iterator[Line]:
    gaps = _SHORT_GAP.sub(lambda gap: gap[0].replace(" ", _GLUE), "; ".join(summary.gaps(sheet)))
    yield from labelled("Range", [] if sheet.audit else [summary.coverage(sheet)])
    yield from labelled("Gaps", [gaps])


def _audit(sheet: Datasheet, audit: Audit) -> Iterator[Line]:
    yield from wrapped(summary.answer(sheet), "yellow")
    yield from labelled("!", summary.cautions(sheet), "yellow")
    yield from labelled("Found", summary.influences(audit))
    agreed = matching(sheet, *layout.AGREEMENT.patterns)
    yield from labelled("Labels", [", ".join(f"{titled(x.name)} {x.shown}" for x in agreed)])
    noun = "row" if "rows" in audit.counts else "pair"
    size = count(audit.counts.get(f"{noun}s", 0), noun)
    yield from labelled("Log", [f"{audit.file}, format {audit.format}, {size}"])
    yield from labelled("Read", [sheet.reading])
    table = tables.win_rates(sheet)
    if rows := [[cell.text for cell in row] for row in table.rows[:MAX_WIN_RATES]]:
        yield from _table([[name.lower() for name in table.header], *rows])
    if len(table.rows) > len(rows):
        yield f"and {count(len(table.rows) - len(rows), 'more model')} in the datasheet", None
    for note in sheet.notes:
        yield from wrapped(note, None, "- ")


def _table(rows: list[list[str]]) -> Iterator[Line]:
    """Aligned columns under a bold header. The first column gives way to fit the screen."""
    cells = [[one_line(cell, 60) for cell in row] for row in rows]
    widths = [max(map(len, column)) + 2 for column in zip(*cells, strict=True)]
    widths[0] = min(widths[0], max(24, WIDTH + 2 - sum(widths[1:])))
    for row in cells:
        padded = (one_line(c, width - 2).ljust(width) for c, width in zip(row, widths, strict=True))
        yield "".join(padded).rstrip(), "bold" if row is cells[0] else None


def labelled(label: str, texts: Iterable[str], colour: str | None = None) -> Iterator[Line]:
    """A word stands before the first text, and a sign before each."""
    for text in filter(None, texts):
        yield from wrapped(text, colour, label.ljust(GUTTER))
        label = "" if label.isalpha() else label


def wrapped(text: str, colour: str | None, prefix: str = "") -> Iterator[Line]:
    lines = textwrap.wrap(
        _whole(text.replace("\n", " ")),
        WIDTH,
        initial_indent=prefix,
        subsequent_indent=" " * len(prefix),
        break_on_hyphens=False,
    )
    return ((line.replace(_GLUE, " "), colour) for line in lines)


def _whole(text: str) -> str:
    return one_line(text, sys.maxsize)
