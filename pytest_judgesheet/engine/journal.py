"""calls.jsonl: every answer, appended as it arrives."""

import json
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from typing import Any

from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.judges.backend import Cause, Reply
from pytest_judgesheet.judges.request import Reading
from pytest_judgesheet.records.atomic import write_atomically
from pytest_judgesheet.secrets import mask_data

NAME = "calls.jsonl"
VERSION = 1
RECHECK = "recheck"
"""The arm of the calls that check a journal. They count toward nothing, and are never reused."""
MOST_NOISE = 0.3
"""Two runs that differ on more of the same requests are not of the same judge."""

type _Record = dict[str, Any]


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(frozen=True)
class Entry:
    key: str
    reply: Reply
    """With its keys masked."""
    latency: float
    time: str
    line: int
    verdict: Reading = None
    """Kept only where masking changed the reply, which then cannot be read again."""


class Journal:
    """The journal of one run, and the answers of earlier runs that it may take over."""

    def __init__(self, path: Path, identity: str, earlier: Sequence[Path]) -> None:
        """`earlier` are the journals of former runs, newest first."""
        self.path = path
        self.identity = identity
        self.held: dict[str, Entry] = {}
        """The earlier answers that have been taken over."""
        self._offered = _merged([_records(source, identity) for source in earlier])
        self._lines = 0
        self._lock = threading.Lock()
        write_atomically(path, "")
        self._file = path.open("ab", buffering=0)

    def offered(self, key: str) -> Entry | None:
        """An earlier answer, which may not have been checked yet."""
        return _entry(self._offered[key], 0) if key in self._offered else None

    @property
    def undecided(self) -> bool:
        return bool(self._offered)

    def unread(self) -> list[Reply] | None:
        """The earlier replies, if not one of them was read, and so none has counted yet."""
        records = self._offered.values()
        if any(record["verdict"] is not None for record in records):
            return None
        return [_entry(record, 0).reply for record in records]

    def settle(self, trusted: bool) -> None:
        """Take over every earlier answer, or none."""
        records, self._offered = self._offered, {}
        if trusted:
            first = self._write(list(records.values()))
            self.held = {key: _entry(records[key], n) for n, key in enumerate(records, first)}

    def append(self, key: str, reply: Reply, latency: float, asked: Mapping[str, Any]) -> Entry:
        """`asked` has what was shown, and the verdict as read before any key was masked."""
        said = {"reply": reply.text, "model": reply.model, "params": reply.params}
        record = {
            **mask_data({**asked, **said}, spare=("arm", "verdict")),
            "cause": reply.cause,
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "cost": reply.cost,
            "latency": round(latency, 4),
            "time": now(),
            "key": key,
            "judge": self.identity,
            "version": VERSION,
        }
        if record["reply"] != reply.text:
            record["masked"] = True
        return _entry(record, self._write([record]))

    def close(self) -> None:
        self._file.close()

    def _write(self, records: Sequence[_Record]) -> int:
        """Append the records, and give the line of the first."""
        lines = (json.dumps(record, ensure_ascii=False, default=repr) + "\n" for record in records)
        data = memoryview("".join(lines).encode(errors="backslashreplace"))
        with self._lock:
            try:
                while data:
                    data = data[self._file.write(data) :]
            except OSError as error:
                raise JudgesheetError(
                    f"Cannot write {self.path}: {error.strerror}. "
                    "Free some space, then resume with --judge-reuse."
                ) from None
            self._lines += len(records)
            return self._lines - len(records) + 1


def _entry(record: _Record, line: int) -> Entry:
    reply = Reply(
        record["reply"],
        record["cause"] and Cause(record["cause"]),
        record["model"],
        record["params"],
        record["input_tokens"],
        record["output_tokens"],
        record["cost"],
    )
    verdict = record["verdict"] if record.get("masked") else None
    return Entry(record["key"], reply, record["latency"], record["time"], line, verdict)


def _records(path: Path, identity: str) -> dict[str, _Record]:
    """The whole lines of one judge, by key. A torn line is an answer that was lost."""
    records = {}
    with path.open("rb") as file:
        for raw in file:
            with suppress(ValueError, KeyError, TypeError):
                record = json.loads(raw)
                if record["judge"] == identity and record["arm"] != RECHECK:
                    records[_entry(record, 0).key] = record
    # A function that only ever raised was not set up, and has yet to be measured.
    return records if any(each["cause"] != Cause.EXCEPTION for each in records.values()) else {}


def _merged(journals: Sequence[dict[str, _Record]]) -> dict[str, _Record]:
    """The newest answer to each request, going back only while the runs agree with each other."""
    merged: dict[str, _Record] = {}
    for older in journals:
        scores = [each["verdict"] for each in older.values() if isinstance(each["verdict"], float)]
        near = (max(scores) - min(scores)) / 4 if scores else 0
        differing = defaultdict(list)
        for key in merged.keys() & older.keys():
            differs = _differ(merged[key]["verdict"], older[key]["verdict"], near)
            differing[older[key]["arm"]].append(differs)
            differing[None].append(differs)
        changed = {arm for arm, differs in differing.items() if fmean(differs) > MOST_NOISE}
        if None in changed:
            break
        merged = {key: each for key, each in older.items() if each["arm"] not in changed} | merged
    return merged


def _differ(one: Reading, other: Reading, near: float) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return abs(one - other) > near
    return one != other
