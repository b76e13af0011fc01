"""Reads records from JSON, JSON Lines, YAML, CSV and TSV, and writes a file whole or not at all."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.records.json_values import json_values
from pytest_judgesheet.records.record import Layout, LineError, Record, Value
from pytest_judgesheet.records.table_values import table_values
from pytest_judgesheet.text import one_line, printable
lazy from pytest_judgesheet.records.yaml_values import yaml_values


def _yaml_values(file: TextIO, layout: Layout) -> Iterator[tuple[int, Value]]:
    """Naming `yaml_values` in the table would import PyYAML, which is slow, for every file."""
    return yaml_values(file, layout)


_PARSERS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), json_values),
    **dict.fromkeys((".yaml", ".yml"), _yaml_values),
    **dict.fromkeys((".csv", ".tsv", ".txt"), table_values),
}


@contextmanager
def read_records(path: Path, layout: Layout) -> Iterator[Iterator[Record]]:
    """Stream the records, one or more, of a file or of the only such file in a folder.

    A LineError raised in the block, by a parser or by the caller, leaves with the file's name.
    """
    cell_limit = csv.field_size_limit(max(layout.max_chars, csv.field_size_limit()))
    try:
        with _reading(path):
            path = _only_file(path) if path.is_dir() else path
        with _reading(path):
            _check(path, layout)
            with path.open(encoding="utf-8-sig") as file:
                yield records_of(_PARSERS[path.suffix.lower()](file, layout), layout)
    except LineError as error:
        raise JudgesheetError(f"{printable(str(path))}, {error}") from None
    finally:
        csv.field_size_limit(cell_limit)


def read_text(path: Path, what: str, max_bytes: int) -> str:
    """A whole text file. `what` it is, such as "the prompt", goes into any error."""
    with _reading(path, f"{what} "):
        if path.stat().st_size > max_bytes or not path.is_file():
            why = f"it is not a regular file of {max_bytes // 10**6} MB or less. Name {what}'s file"
            raise _refusal(path, why, f"{what} ")
        return path.read_text(encoding="utf-8-sig")


@contextmanager
def _reading(path: Path, what: str = "") -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        sheet = "" if what else '; in a spreadsheet, choose "CSV UTF-8"'
        raise _refusal(path, f"it is not UTF-8. Save it as UTF-8{sheet}", what) from None
    except OSError as error:
        raise _refusal(path, f"{error.strerror}. Check the path", what) from None


def records_of(values: Iterator[tuple[int, Value]], layout: Layout) -> Iterator[Record]:
    count = 0
    for count, (line, value) in enumerate(values, 1):
        if count > layout.max_records:
            raise LineError(
                line, f"There are more than {layout.max_records:,} {layout.noun}. Use a sample."
            )
        yield Record.of(line, value, layout)
    if not count:
        raise LineError(1, f"The file holds no {layout.noun}. {layout.needs}")


def _only_file(folder: Path) -> Path:
    files = sorted(
        file
        for file in folder.iterdir()
        if file.suffix.lower() in _PARSERS.keys() - {".txt"} and not file.name.startswith(".")
    )
    if len(files) != 1:
        found = one_line(", ".join(file.name for file in files), 300) or "no JSON, YAML or CSV file"
        raise _refusal(folder, f"it is a folder that holds {found}. Name one file")
    return files[0]


def _check(path: Path, layout: Layout) -> None:
    size = path.stat().st_size
    if not path.is_file():
        raise _refusal(path, "it is not a regular file. Save the records in one")
    if path.suffix.lower() not in _PARSERS:
        raise _refusal(
            path,
            f"its name ends in none of {', '.join(_PARSERS)}. Save it in one of these formats; "
            'in a spreadsheet, choose "CSV UTF-8"',
        )
    if size > layout.max_bytes:
        raise _refusal(path, f"it is larger than {layout.max_bytes // 10**6:,} MB. Use a sample")


def _refusal(path: Path, why: str, what: str = "") -> JudgesheetError:
    return JudgesheetError(f"Cannot read {what}{printable(str(path))}: {why}.")


def write_atomically(path: Path, text: str | Iterable[str]) -> None:
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            file.writelines([text] if isinstance(text, str) else text)
        partial.replace(path)
    except OSError as error:
        raise JudgesheetError(
            f"Cannot write {path}: {error.strerror}. Free some space or choose another folder."
        ) from None
