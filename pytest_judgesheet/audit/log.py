"""One pass over a log, with its rows kept apart by group."""

import io
import math
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from pytest_judgesheet.audit.counts import (
    DISPUTED,
    IDS,
    MAX_NAME_CHARS,
    NOT_PAIRWISE,
    TEXT_FIELDS,
    LogCounts,
    format_of,
)
from pytest_judgesheet.audit.formats import (
    BENCHMARK_FIELDS,
    TABLE_FIELDS,
    LogFormat,
    dig,
    name_key,
)
from pytest_judgesheet.audit.once import ONCE, ONCE_FIELDS
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.records.files import read_records
from pytest_judgesheet.records.record import Layout, Record, quoted, squash
from pytest_judgesheet.stimuli.files.columns import Survey, check_roles
from pytest_judgesheet.stimuli.files.gold import Gold, is_a_judges
from pytest_judgesheet.stimuli.files.rows import PAIR_FIELDS
from pytest_judgesheet.text import one_line, printable

MAX_GROUPS = 100
_GROUPS = re.compile(
    "key|(?:metric|criterion|evaluator|scorer|model|system|judge)(?:name|model|id)?"
)
"""Columns that tell apart what lone answers were judged for, by whom, or who wrote them."""
_ROLES = (
    *("grade", "score", "winner", "label", "error", "question", "id", "judge", "answer"),
    *("model_a", "model_b", "answer_a", "answer_b", *TABLE_FIELDS),
)
_SUMMARIES = ("total", "totals", "sum", "mean", "average")
_LOOKAHEAD = 200
_JOURNAL = re.compile(rb'\{"arm": "[^"]*", "question": ')
_LOG = Layout(
    noun="results",
    needs="An audit reads a table with a grade (pass or fail), a score, or model_a, model_b and "
    "winner; one whose verdict_ab and verdict_ba hold first, second or tie; and the logs of "
    "MT-Bench, Arena-Hard, JudgeBench, LLMBar, AlpacaEval and Chatbot Arena.",
    fields={
        **dict.fromkeys((*BENCHMARK_FIELDS, *IDS, "turn"), ()),
        **PAIR_FIELDS,
        **TABLE_FIELDS,
        "model_a": ("model_1", "generator_1"),
        "model_b": ("model_2", "generator_2"),
        "judge": ("judge_model",),
    },
    spare=(*ONCE_FIELDS, *TEXT_FIELDS, "results", "labelled_by", "trace_id"),
    guarded=("label",),
    max_records=2_000_000,
    max_bytes=20_000_000_000,
    max_chars=20_000_000,
    option="--column",
)


def tally_log(
    path: Path, columns: Mapping[str, str], by: Sequence[str] | None, gold: Gold | None = None
) -> dict[str, LogCounts]:
    """A tally for each group of rows, under a name such as "key=tone"; under "" if all are one."""
    _check_is_a_log(path)
    survey = Survey(_by_field(columns))
    tallies: dict[tuple[str, ...], LogCounts] = {}
    names: dict[tuple[str, ...], str] = {}
    with read_records(path, _LOG.choosing(survey.columns)) as unread:
        records = _with_peoples_labels(survey.watch(unread), gold)
        first = list(islice(records, _LOOKAHEAD))
        _check_columns(first[0], survey, [*columns.values(), *(by or ())])
        format = format_of(first[0])
        by = _grouping(first, format) if by is None else list(filter(None, by))
        by = [name for name in survey.names if squash(name) in map(squash, by)]
        for record in chain(first, records):
            values = [_group_value(record, name) for name in by]
            if (group := tuple(map(name_key, values))) not in tallies:
                if len(tallies) == MAX_GROUPS:
                    raise record.error(
                        f"There are over {MAX_GROUPS} groups by {one_line(', '.join(by))}. Name "
                        "another column with --by, or pool all rows with --by=."
                    )
                tallies[group] = LogCounts(format)
                names[group] = ", ".join(f"{x}={y}" for x, y in zip(by, values, strict=True))
            tallies[group].add(record)
        if format is ONCE:
            _check_results(list(tallies.values()), record)
        if format is ONCE and not gold:
            _check_labels(list(tallies.values()), survey, record)
    return {one_line(names[group], 200): tally for group, tally in tallies.items()}


def _with_peoples_labels(records: Iterable[Record], gold: Gold | None) -> Iterator[Record]:
    """A second judge's labels, as in rows.csv, have errors of their own, and correct nothing."""
    found: dict[int, int] = {}
    for record in records:
        given = gold.get(_id_of(record)) if gold else None
        if given and (first := found.setdefault(given.line, record.line)) != record.line:
            raise record.error(
                f"The id {quoted(given.text('id'))} is also on line {first}, so its label could be "
                "for either row. Name a column that tells them apart with --column id=COLUMN."
            )
        if is_a_judges(record):
            disputed = record.stripped("label") != record.stripped("verdict")
            record = replace(record, fields={**record.fields, "label": None, DISPUTED: disputed})
        if given:
            record = replace(record, fields={**record.fields, "label": given.text("label")})
        yield record
    if gold:
        gold.check_all_found(found)


def _id_of(record: Record) -> str:
    return record.stripped(record.first("id", "trace_id", *IDS) or "id")


def _check_is_a_log(path: Path) -> None:
    if path.suffix == ".eval":
        raise JudgesheetError(f"{printable(str(path))}: {NOT_PAIRWISE.format('Inspect AI')}")
    with suppress(OSError), path.open("rb") if path.is_file() else io.BytesIO() as file:
        if _JOURNAL.match(file.read(200)):
            raise JudgesheetError(
                f"{printable(str(path))} is the journal of a judgesheet run. Its answers were "
                "spoilt on purpose, so their pass rate or win rate means nothing. What they show "
                "is in the datasheet beside it: judgesheet render datasheet.json"
            )


def _by_field(columns: Mapping[str, str]) -> dict[str, str]:
    check_roles(columns, _ROLES, "--column")
    return {"judge_error" if role == "error" else role: name for role, name in columns.items()}


def _check_columns(first: Record, survey: Survey, named: Sequence[str]) -> None:
    """Labels and errors may be rare in JSON, which leaves out what is null."""
    rare = {survey.columns.get(role) for role in ("label", "judge_error")}
    for name in named:
        if name and not survey.has(name) and name not in rare:
            raise first.missing(f"column {quoted(name)}")


def _grouping(first: Sequence[Record], format: LogFormat) -> list[str]:
    """The columns by which results of lone answers are kept apart. An id has no repeats."""
    if format is not ONCE or first[0].first("model_a", "answer_a", "winner"):
        return []
    named = [name for name in first[0].names if _GROUPS.fullmatch(squash(name))]
    return [x for x in named if len({_group_value(record, x) for record in first}) < len(first)]


def _group_value(record: Record, name: str) -> str:
    value = record.columns.get(name)
    return str(dig(value, 0) or value or "").strip()[:MAX_NAME_CHARS]  # MT-Bench lists its judge.


def _check_labels(tallies: Sequence[LogCounts], survey: Survey, last: Record) -> None:
    if name := survey.columns.get("label"):
        if not survey.has(name):
            raise last.missing(f"column {quoted(name)}")
    elif "label" not in survey.columns and not any("label" in x.roles.values() for x in tallies):
        unused = survey.like_peoples_labels(of_pairs=tallies[0].kind == "winner")
        if names := [name for name in unused if not _LOG.field(name)]:
            lines = " or ".join(f"--column {shlex.quote(f'label={x}')}" for x in names)
            raise last.error(
                f"The log has what may be labels. If they are, add {lines}. If not, add "
                "--column label= with nothing after it."
            )


def _check_results(tallies: Sequence[LogCounts], last: Record) -> None:
    tally = tallies[0]
    values = [value for x in tallies for row in x.rows if (value := row.value) is not None]
    if not values:
        raise last.error(
            f"No row has a readable {tally.kind}: each is empty or marked as an error. Check "
            "that the judge's results were saved."
        )
    *others, total = values
    if len(others) > 1 and squash(str(next(iter(last.columns.values())))) in _SUMMARIES:
        raise last.error("The last row sums the others up. Remove the row of totals.")
    # In a short or skewed table, a real score can equal the sum by chance.
    if len(others) > 4 and total > 2 * max(others) > 0 and math.isclose(total, sum(others)):
        raise last.error("The last score is the sum of the others. Remove the row of totals.")
