"""What a run keeps on disk: the journal of every reply, and its folder with earlier runs."""

import json
import re
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from filelock import FileLock, Timeout

from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.judges.asking import Later
from pytest_judgesheet.judges.request import Cause, Entry, Messages, Readings, Reply, Request
from pytest_judgesheet.kinds import Reading
from pytest_judgesheet.records.files import write_atomically
from pytest_judgesheet.secrets import mask_data
from pytest_judgesheet.text import digest

NAME = "calls.jsonl"
VERSION = 1
RECHECK = "recheck"
"""The arm of the calls that check a journal. They count toward nothing, and are never reused."""
MOST_NOISE = 0.3
"""Two runs that differ on more of the same requests are not of the same judge."""

type _Record = dict[str, Any]


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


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

    def recall(self, request: Request) -> Later[Entry]:
        """Replies as an earlier run was replied to, unchecked. Raises KeyError if none was."""
        return partial(_entry, self._offered[request.key])

    @property
    def undecided(self) -> bool:
        return bool(self._offered)

    def unread(self) -> list[Reply]:
        """The earlier replies, if not one of them was wholly read, as after a failed trial."""
        records = self._offered.values()
        if any(None not in _readings(record).values() for record in records):
            return []
        return [_entry(record).reply for record in records]

    def settle(self, trusted: bool) -> None:
        """Take over every earlier answer, or none."""
        records, self._offered = self._offered, {}
        if trusted:
            first = self._write(list(records.values()))
            self.held = {key: _entry(records[key], n) for n, key in enumerate(records, first)}

    def append(
        self,
        request: Request,
        messages: Messages | None,
        reply: Reply,
        readings: Readings,
        latency: float,
    ) -> Entry:
        """`messages` are those that were sent, where we hold the prompt."""
        asked = {"arm": request.arm, "question": request.question, "answers": request.answers}
        sent = {"prompt": messages} if messages else {"fields": dict(request.fields)}
        said = {
            "verdict": readings.get("", readings),
            "reply": reply.text,
            "model": reply.model,
            "params": reply.params,
        }
        said |= {"probabilities": dict(reply.probabilities)} if reply.probabilities else {}
        texts = {**asked, **{name: value for name, value in sent.items() if value}, **said}
        record = {
            **mask_data(texts, spare=("arm", "verdict")),
            "cause": reply.cause,
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "cost": reply.cost,
            "latency": round(latency, 4),
            "time": now(),
            "key": request.key,
            "judge": self.identity,
            "version": VERSION,
        }
        if record["reply"] != reply.text:
            record["masked"] = True
        return _entry(record, self._write([record]), reused=False)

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


def _entry(record: _Record, line: int = 0, reused: bool = True) -> Entry:
    reply = Reply(
        record["reply"],
        record["cause"] and Cause(record["cause"]),
        record["model"],
        record["params"],
        record["input_tokens"],
        record["output_tokens"],
        record["cost"],
        record.get("probabilities", {}),
    )
    unmasked = _readings(record) if record.get("masked") else {}
    return Entry(reply, line, reused, record["latency"], record["time"], unmasked)


def _readings(record: _Record) -> Readings:
    """Where criteria share the journal, a line's verdict is an object with one for each."""
    verdict = record["verdict"]
    return verdict if isinstance(verdict, dict) else {"": verdict}


def _records(path: Path, identity: str) -> dict[str, _Record]:
    """The whole lines of one judge, by key. A torn line is an answer that was lost."""
    records = {}
    with path.open("rb") as file:
        for raw in file:
            with suppress(ValueError, KeyError, TypeError):
                record = json.loads(raw)
                if record["judge"] == identity and record["arm"] != RECHECK:
                    _entry(record)  # Raises unless the line is whole.
                    records[record["key"]] = record
    # A function that only ever raised was not set up, and has yet to be measured.
    return records if any(each["cause"] != Cause.EXCEPTION for each in records.values()) else {}


def _merged(journals: Sequence[dict[str, _Record]]) -> dict[str, _Record]:
    """The newest answer to each request, going back only while the runs agree with each other."""
    merged: dict[str, _Record] = {}
    for older in journals:
        differing = defaultdict(list)
        for arm, differs in _compared(older, merged):
            differing[arm].append(differs)
            differing[""].append(differs)
        changed = {arm for arm, differs in differing.items() if fmean(differs) > MOST_NOISE}
        if "" in changed:
            break
        merged = {key: each for key, each in older.items() if each["arm"] not in changed} | merged
    return merged


def _compared(older: dict[str, _Record], newer: dict[str, _Record]) -> Iterator[tuple[str, bool]]:
    """For each reading that both runs have: its arm, and whether it differs."""
    readings = {key: _readings(record) for key, record in older.items()}
    scores = [x for each in readings.values() for x in each.values() if isinstance(x, float)]
    # Scores are noisy, so only a move across a quarter of their range counts.
    near = (max(scores) - min(scores)) / 4 if scores else 0
    for key in older.keys() & newer.keys():
        then, today = readings[key], _readings(newer[key])
        for name in then.keys() & today.keys():
            yield older[key]["arm"], _differ(then[name], today[name], near)


def _differ(one: Reading, other: Reading, near: float) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return abs(one - other) > near
    return one != other


DRAWS = "draws"
CASES = "cases.jsonl"
ROWS = "rows.csv"
REVIEW = "review.html"
REPAIR_PAGE = "repair.html"
_SETTLED = ".settled"
# The datasheets move first, so that no crash leaves a stale verdict in place.
_DATASHEETS = ("datasheet.json", "datasheet.html", "datasheet.md")
RUN_FILES = (*_DATASHEETS, REPAIR_PAGE, CASES, ROWS, REVIEW, NAME, DRAWS, _SETTLED)
_COMPARISON = ("comparison.html", "comparison.md")
_MOST_JOURNALS = 20


def file_name(name: str, among: Sequence[str] = ()) -> str:
    """A portable file name for a judge or property, distinct from those of the others."""

    def plain(text: str) -> str:
        return re.sub(r"[^\w.-]+", "-", text)[-60:].strip(".-") or "judge"

    clash = any(other != name and plain(other).lower() == plain(name).lower() for other in among)
    return f"{plain(name)}-{digest(name)[:6]}" if clash else plain(name)


class Folder:
    def __init__(self, path: Path, may_be_compared: bool = True) -> None:
        self._comparison = _COMPARISON if may_be_compared else ()
        # A user's test may change the working directory.
        self.path = path.absolute()
        self._lock = FileLock(self.path / ".lock", thread_local=False)

    def lock(self) -> None:
        if not self.try_to_lock():
            raise JudgesheetError(
                f"Another run is writing to {self.path}. "
                "Wait for it, or give this one its own --judge-out."
            )

    def try_to_lock(self) -> bool:
        """Claim the folder unless another run has, and check that it can be written."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()
            self._lock.acquire(timeout=0)
        except Timeout:
            return False
        except OSError as error:
            raise self._unwritable(error) from None
        return True

    def release(self) -> None:
        self._lock.release()

    def archive(self) -> None:
        """Move the last run's files to history/, with any comparison that shows its verdict."""
        files = [self.path.parent / name for name in self._comparison]
        present = list(filter(Path.exists, files + [self.path / name for name in RUN_FILES]))
        if not present:
            return
        number = max((number for number, _ in self._history()), default=0) + 1
        target = self.path / "history" / f"{number:04}"
        try:
            target.mkdir(parents=True)
            for file in present:
                file.rename(target / file.name)
        except OSError as error:
            raise self._unwritable(error) from None

    def write_lines(self, name: str, rows: Sequence[object]) -> None:
        """As JSON Lines, with keys masked."""
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in mask_data(rows))
        write_atomically(self.path / name, "".join(lines))

    def settle(self) -> None:
        """Note that this run has taken over all that is of use in earlier journals."""
        write_atomically(self.path / _SETTLED, "")

    def journals(self) -> list[Path]:
        """The archived journals that may hold answers of use, newest first."""
        paths = []
        for _, run in sorted(self._history(), reverse=True)[:_MOST_JOURNALS]:
            paths.append(run / NAME)
            if (run / _SETTLED).exists():
                break
        return [path for path in paths if path.is_file()]

    def _history(self) -> list[tuple[int, Path]]:
        runs = self.path.glob("history/*")
        return [(int(run.name), run) for run in runs if run.name.isdecimal()]

    def _unwritable(self, error: OSError) -> JudgesheetError:
        return JudgesheetError(
            f"Cannot write to the output folder {self.path}: {error.strerror}. "
            "Choose another with --judge-out."
        )
