"""What a repair keeps: the repaired judge file, and the count of exams that it has used."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy import yaml

from pytest_judgesheet.config import Options
from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.judges.judge_file import is_judge_file
from pytest_judgesheet.measure.certificate import certificate_of
from pytest_judgesheet.records.files import read_text, write_atomically
from pytest_judgesheet.secrets import mask
from pytest_judgesheet.text import digest, printable

_HEADER = "# Written by judgesheet repair, which replaces it unless it is edited ({}).\n"
_MAX_BYTES = 10_000_000
FIRST_SHARE = 3 / 4
"""Of the risk that is left, what an exam takes. All of them together stay within the whole."""
_SUREST = 0.99999


@dataclass(frozen=True)
class RepairedFile:
    path: Path

    @property
    def certificate(self) -> Path:
        return certificate_of(self.path, self.path.stem)

    @property
    def prompt(self) -> Path:
        return self.path.with_suffix(".prompt.yaml")

    def check_prompt_is(self, ours: Path) -> None:
        if _text_of(self.prompt) not in ("", _text_of(ours)):
            raise _in_the_way(self.prompt)

    def copy_prompt(self, ours: Path) -> None:
        write_atomically(self.prompt, _text_of(ours))

    def check_is_ours(self) -> None:
        header, _, body = (text := _text_of(self.path)).partition("\n")
        if text and f"{header}\n" != _HEADER.format(digest(body)[:8]):
            raise _in_the_way(self.path)

    def text(self, model: str, options: Options) -> str:
        keys = {name.replace("_", "-"): self._as_value(x) for name, x in options.items()}
        keys |= {"against": self._spec(options["against"])} if "against" in options else {}
        body: str = yaml.safe_dump(
            {"model": self._spec(model), **keys}, sort_keys=False, allow_unicode=True, width=100
        )
        return _HEADER.format(digest(body)[:8]) + body

    def holds(self, text: str) -> bool:
        return _text_of(self.path) == text

    @contextmanager
    def holding(self, text: str) -> Iterator[None]:
        """An earlier set-up that is certified comes back, unless this one is certified too."""
        earlier, certificate = _text_of(self.path), _text_of(self.certificate)
        if earlier != text:
            self.certificate.unlink(missing_ok=True)
        write_atomically(self.path, text)
        try:
            yield
        finally:
            if earlier and certificate and earlier != text and not self.certificate.exists():
                write_atomically(self.path, earlier)
                write_atomically(self.certificate, certificate)

    def _as_value(self, value: Any) -> Any:
        if isinstance(value, Path):
            return self._from_here(value)
        return list(value) if isinstance(value, tuple) else value

    def _spec(self, spec: str) -> str:
        """With any file or folder in it as the judge file will find it."""
        kind, _, rest = spec.partition(":")
        source, _, function = rest.rpartition(":")
        if is_judge_file(spec):
            return self._from_here(Path(spec))
        if kind == "hf" and Path(rest).is_dir():
            return f"hf:{self._from_here(Path(rest))}"
        if kind == "py" and source.endswith(".py"):
            return f"py:{self._from_here(Path(source))}:{function}"
        return spec

    def _from_here(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.path.parent)).as_posix()


def keys_apart(options: Options) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options that may be written down, and those that hold a key."""
    public, secret = dict(options), {}
    if (address := public.get("api_base")) and mask(address) != address:
        secret["api_base"] = public.pop("api_base")
    if hidden := [x for x in public.get("param", ()) if mask(x) != x]:
        secret["param"] = hidden
        public["param"] = [x for x in public["param"] if x not in hidden]
    return {name: value for name, value in public.items() if value != []}, secret


class Attempts:
    """The set-ups that have been examined since one was last certified."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._names = _text_of(path).split()

    def enter(self, name: str, is_resumed: bool) -> int:
        """Its number, from 1. An exam that goes on from its journal keeps the one that it had."""
        if not (is_resumed and name in self._names):
            self._names.append(name)
            write_atomically(self._path, "".join(f"{each}\n" for each in self._names))
        return len(self._names) - self._names[::-1].index(name)

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)

    def check_one_is_left(self, confidence: float) -> None:
        if confidence_of(len(self._names) + 1, confidence) > _SUREST:
            raise BadSetting(
                f"{len(self._names)} exams have failed on this material, and have used up the risk "
                f"that they share. Give other tasks or rows, and delete {self._path}."
            )


def confidence_of(attempt: int, overall: float) -> float:
    return round(1 - (1 - overall) * FIRST_SHARE * (1 - FIRST_SHARE) ** (attempt - 1), 10)


def _in_the_way(path: Path) -> BadSetting:
    return BadSetting(
        f"{printable(str(path))} was written or edited by someone, and the repair may replace it. "
        "Rename or delete it."
    )


def _text_of(path: Path) -> str:
    return read_text(path, "the file", _MAX_BYTES) if os.path.lexists(path) else ""
