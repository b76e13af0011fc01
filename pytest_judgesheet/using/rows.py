"""The rows for a certified judge, from a file or from Python, and which of them belong together."""

import io
import json
import math
import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

lazy from scipy.cluster.hierarchy import DisjointSet

from pytest_judgesheet.audit.counts import IDS
from pytest_judgesheet.errors import BadSetting, JudgesheetError
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.records.files import read_records, records_of
from pytest_judgesheet.records.json_values import json_values
from pytest_judgesheet.records.lists import role_of
from pytest_judgesheet.records.record import Layout, LineError, Record, quoted, squash
from pytest_judgesheet.running.material import with_task_fields
from pytest_judgesheet.stimuli.files import rows as files
from pytest_judgesheet.stimuli.files.columns import Survey
from pytest_judgesheet.stimuli.files.gold import Gold, ids_of, is_a_judges, with_gold
from pytest_judgesheet.stimuli.files.task_file import load_tasks
from pytest_judgesheet.stimuli.pair import Shown, Stimulus, as_row
from pytest_judgesheet.text import listed, one_line

type Source = Path | bytes
"""A file, or rows from Python as JSON Lines. Either can be sent to xdist's controller."""


@dataclass(frozen=True, slots=True)
class SystemRow:
    id: str
    given: Stimulus
    score: float | None = None
    """A person's, where a scorer's rows are labelled in numbers."""

    @property
    def name(self) -> str:
        """Its id if the user gave it one, and else its place."""
        return self.id if self.id in self.given.shown.fields.values() else self.given.note


def source_of(rows: object) -> Source:
    """What a user passed as rows."""
    if isinstance(rows, str | os.PathLike):
        return Path(rows).expanduser().absolute()
    if isinstance(rows, Mapping) or hasattr(rows, "columns") or not isinstance(rows, Iterable):
        raise JudgesheetError(
            f"The rows are a {type(rows).__name__}. Give a file's path or a list of rows, each a "
            'dict or a list of chat messages. A data frame has to_dict("records").'
        )
    given = list(islice(rows, Layout.max_records + 1))  # What a generator raises is the system's.
    try:
        lines = [json.dumps(row, default=_plain) for row in given]
    except (RecursionError, TypeError, ValueError) as error:
        raise JudgesheetError(f"A row cannot be read: {error}.") from None
    if lines and role_of(json.loads(lines[-1])) == "assistant" and role_of(json.loads(lines[0])):
        lines = [f"[{', '.join(lines)}]"]  # One conversation.
    return "\n".join(f'{{"messages": {x}}}' if x[0] == "[" else x for x in lines).encode()


def _plain(value: Any) -> object:
    """For what JSON has no form for. An object that cannot say what it holds is refused."""
    if isinstance(value, Shown):
        return as_row(value)
    if isinstance(value, Mapping):
        return dict(value)
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if hasattr(value, "model_dump"):  # Pydantic
        return value.model_dump(exclude_none=True)
    if hasattr(value, "tolist"):  # NumPy
        return value.tolist()
    if not any("__str__" in vars(kind) for kind in type(value).__mro__[:-1]):
        raise TypeError(f"it holds something of the type {type(value).__name__}. Give its text")
    return str(value)


def read_rows(
    source: Source, judge: Judge, pairs: bool, gold: Path | None = None
) -> list[SystemRow]:
    """Each has the fields that the judge takes. Only a person's labels are kept."""
    settings = judge.settings
    survey = Survey(settings.column, settings.gold_labels)
    layout = (files.PAIRS if pairs else files.EXAMPLES).choosing(settings.column)
    given, scores = [], []
    with _records(source, replace(layout, spare=(*layout.spare, "labelled_by"))) as records:
        for record in survey.watch(records):
            score = None if is_a_judges(record) else _score(record, judge)
            if score is not None or is_a_judges(record):
                record = replace(record, fields={**record.fields, "label": None})
            row = (files.pair_of if pairs else files.example_of)(record, survey)
            given.append(
                row if isinstance(source, Path) else replace(row, note=f"row {record.line}")
            )
            scores.append(score)
    _check_labels(survey, judge, pairs)
    id_column = settings.column.get("id", "")
    ids = ids_of(given, id_column)
    if gold:
        given = list(with_gold(given, Gold(gold), id_column, settings.gold_labels))
    return list(map(SystemRow, ids, _completed(given, judge), scores, strict=True))


def _records(source: Source, layout: Layout) -> AbstractContextManager[Iterator[Record]]:
    return read_records(source, layout) if isinstance(source, Path) else _in_text(source, layout)


@contextmanager
def _in_text(text: bytes, layout: Layout) -> Iterator[Iterator[Record]]:
    if not text:
        raise JudgesheetError("There are no rows. A generator gives its rows only once.")
    try:
        yield records_of(json_values(io.TextIOWrapper(io.BytesIO(text), "ascii"), layout), layout)
    except LineError as error:
        raise JudgesheetError(str(error).replace("line", "Row", 1)) from None


def _score(record: Record, judge: Judge) -> float | None:
    if not judge.kind.scores or judge.settings.gold_labels:
        return None
    with suppress(ValueError):
        score = float(text := record.stripped("label"))
        low, high = sorted(judge.scale or (score, score))
        if low <= score <= high:
            return score
        if not math.isnan(score):
            raise record.error(
                f"The label {quoted(text)} is off the scale. Write a score, or pass or fail."
            )
    return None


def _check_labels(survey: Survey, judge: Judge, pairs: bool) -> None:
    """Labels that were passed over would leave the judge's errors in the rate."""
    if "label" in survey.columns or "label" in survey.roles.values():
        return
    taken = judge.backend.inputs.field_keys if judge.backend.inputs else ()
    if names := [x for x in survey.like_peoples_labels(pairs) if squash(x) not in taken]:
        name = one_line(names[0])
        raise BadSetting(
            f"The rows have what may be labels under {name}. If a person gave them, add column="
            f'{{"label": "{name}"}} where you get the judge, and if not, column={{"label": ""}}. '
            f"For judgesheet grade, that is --column label={name} or --column label=."
        )


def _completed(rows: Sequence[Stimulus], judge: Judge) -> Iterator[Stimulus]:
    """A row that lacks a field borrows from its task. An empty context is the system's own."""
    settings, pick = judge.settings, judge.backend.pick
    lacking = []
    for index, row in enumerate(rows):
        try:
            pick(row.shown.fields, row.note)
        except BadSetting:
            if not settings.tasks:
                raise
            lacking.append(index)
    borrowed = {}
    if lacking and settings.tasks:
        tasks = load_tasks(settings.tasks, Survey(settings.column))
        filled = with_task_fields([rows[index] for index in lacking], tasks, settings.column)
        borrowed = dict(zip(lacking, filled, strict=True))
    for row in borrowed.values():
        pick(row.shown.fields, row.note)
    if judge.backend.prompt and judge.sees_question and not any(x.shown.question for x in rows):
        raise BadSetting("The prompt shows the question, and no row has one. Add it to each.")
    return (borrowed.get(index, row) for index, row in enumerate(rows))


def _subjects(rows: Sequence[SystemRow], judge: Judge) -> list[Hashable]:
    """What each row answers: its question, or where that is one for all, what comes with it."""
    shown = [row.given.shown for row in rows]
    if len({each.question for each in shown}) > 1:
        return [each.question or each for each in shown]
    given = ((x, judge.texts_with(x, "a row")) for x in shown)
    return [(x.question, texts) if x.question or texts else x for x, texts in given]


def units(rows: Sequence[SystemRow], judge: Judge, cluster: str | None) -> list[list[int]]:
    """The rows that may well pass or fail together: those that share a question or an id.

    With `cluster`, they are those that have the same value in that column.
    """
    if cluster is not None:
        by_value = defaultdict(list)
        for index, row in enumerate(rows):
            by_value[_value_in(row, cluster)].append(index)
        return list(by_value.values())
    joined = DisjointSet(range(len(rows)))
    first: dict[Hashable, int] = {}
    for index, (row, subject) in enumerate(zip(rows, _subjects(rows, judge), strict=True)):
        ids = ((name, text) for name, text in row.given.shown.fields.items() if _is_id(name))
        for key in (subject, *(each for each in ids if each[1])):
            joined.merge(first.setdefault(key, index), index)
    return sorted(map(sorted, joined.subsets()))


@cache
def _is_id(name: str) -> bool:
    return squash(name) in map(squash, IDS)


def _value_in(row: SystemRow, column: str) -> str:
    texts = as_row(row.given.shown)
    if not (found := [text for name, text in texts.items() if squash(name) == squash(column)]):
        raise BadSetting(
            f"cluster={one_line(repr(column))} names no field of {row.given.note}, which has "
            f"{one_line(', '.join(texts), 200)}. Correct it."
        )
    return found[0]


def paired(
    new: Sequence[SystemRow], old: Sequence[SystemRow], judge: Judge
) -> list[tuple[SystemRow, SystemRow]]:
    """Each new row with its counterpart: by id where that fits every old row, else by question.

    A new row may have none. An old one may not, since a system may fail by giving no answer.
    """
    by_id = {row.id: row for row in new}
    if all(
        x.id in by_id and by_id[x.id].given.shown.question == x.given.shown.question for x in old
    ):
        return [(by_id[row.id], row) for row in old]
    sides: dict[Hashable, tuple[list[SystemRow], list[SystemRow]]] = defaultdict(lambda: ([], []))
    both = [*new, *old]
    for index, (row, subject) in enumerate(zip(both, _subjects(both, judge), strict=True)):
        sides[subject][index >= len(new)].append(row)
    if lost := [olds[0] for news, olds in sides.values() if not news]:
        names = [quoted(row.given.shown.question or row.id) for row in lost]
        raise JudgesheetError(
            f"The earlier rows have {len(lost):,} that no new row matches by id or question: "
            f"{listed(names)}. Answer those too, or leave them out of `than`."
        )
    return [
        (row, olds[index % len(olds)])
        for news, olds in sides.values()
        for index, row in enumerate(news if olds else ())
    ]
