"""The certificate: what a judge was shown fit for, and how to tell that it is still that judge.

Users commit it, so it holds no key and none of their texts.
"""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.kinds import Grade, Verdict
from pytest_judgesheet.measure.datasheet import Part, read_versioned
from pytest_judgesheet.text import digest

VERSION = 1
MAX_BYTES = 1_000_000

type Recorded = Verdict | Grade | float


class Figures(Part):
    value: float | None
    n: int
    low: float | None = None
    high: float | None = None


class Scope(Part):
    """A datasheet's range, without what quotes the user's files."""

    purpose: str
    words: int
    source: str
    source_words: int
    """The field that answers are held against, and its greatest length where that was tested."""
    languages: list[str]
    scripts: list[str]
    labels: str
    excluded: list[str]
    """Each as COLUMN.VALUE, with a digest in place of a value of the user's."""
    untested: list[str]
    narrowed: bool


class Check(Part):
    """A built-in question with a good answer and a flawed one, and what the judge said to them."""

    question: str
    fields: dict[str, str]
    answers: tuple[str, str]
    readings: tuple[Recorded | None, Recorded | None]
    """Of each answer, or for a pairwise judge of each order. Null where it was not steady."""


class Checks(Part):
    cases: list[Check]
    tolerance: float = 0
    """How far a score may move."""
    file: str = ""
    rows: dict[str, Recorded] = Field(default_factory=dict)
    """Where it found no fault in any case: digests of rows in that file in which it did."""


class Certificate(Part):
    certificate_version: Literal[1] = 1
    judge: str
    model: str
    simulated: bool
    kind: str
    time: str
    release: str
    profile: str
    rule: str
    confidence: float
    reported_models: list[str]
    digests: dict[str, str]
    range: Scope
    gates: dict[str, Figures]
    checks: Checks

    def to_json(self) -> str:
        data = self.model_dump(mode="json")
        return _laid_out({**data, "seal": digest(data)}) + "\n"


def certificate_of(judge_file: Path, judge: str) -> Path:
    return judge_file.with_name(f"{judge.replace('/', '-')}.certificate.json")


def load_certificate(path: Path, remedy: str) -> Certificate:
    data, certificate = read_versioned(
        path, Certificate, "certificate_version", VERSION, MAX_BYTES, remedy
    )
    if data.pop("seal", None) != digest(data):
        raise JudgesheetError(f"{path} was edited or merged after it was written. {remedy}")
    return certificate


def _laid_out(value: Any, indent: str = "") -> str:
    """JSON in which whatever fits stands on one line, so that a diff is short."""
    line = json.dumps(value, ensure_ascii=False)
    if len(line) <= 80 or not isinstance(value, dict | list):
        return line
    inner = f"{indent}  "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _laid_out(x, inner) for x in value) + f"\n{indent}]"
    members = (f"{inner}{_laid_out(key)}: {_laid_out(x, inner)}" for key, x in value.items())
    return "{\n" + ",\n".join(members) + f"\n{indent}}}"
