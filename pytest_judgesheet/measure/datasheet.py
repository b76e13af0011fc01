"""The datasheet: all that a run found, as the data behind datasheet.json and every report."""

import json
import os
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.kinds import JudgeKind
from pytest_judgesheet.text import one_line

SCHEMA_VERSION = 1
MAX_BYTES = 50_000_000

Op = Literal["<=", ">="]
Result = Literal["pass", "fail", "inconclusive", "not_measured"]
RunVerdict = Literal["certified", "rejected", "incomplete", "inconclusive"]


class Part(BaseModel):
    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )


class JudgeInfo(Part):
    spec: str
    model: str
    simulated: bool = False
    kind: Literal["pairwise", "scorer", "grader"] | None = None
    scale: tuple[float, float] | None = None
    """A scorer's worst score and its best."""
    scores: bool = False
    """Whether the judge scores one answer at a time."""
    margin: float = 0.0
    both_orders: bool = False
    strict: bool = False
    threshold: float | None = None
    per_claim: bool = False
    excuse_remarks: bool = False
    in_pieces: bool = False
    votes: int = 1
    fence: bool = False
    shortcuts: bool = False
    without_echo: bool = False
    rules: list[str] = []
    criterion: str = ""
    """Its name among the criteria of its judge file, if it is one of them."""

    @property
    def known_kind(self) -> JudgeKind:
        """Also for a datasheet that has no `kind`."""
        return JudgeKind(self.kind or ("scorer" if self.scores else "pairwise"))


class Trace(Part):
    """A metric on the user's own data, draw by draw, so that a later run can be paired with it."""

    draws: str
    """A digest of the data and its order."""
    faults: str
    """For each draw, 0, 1 or 2: none, half or all of it went against the judge."""


class Metric(Part):
    value: float | None
    """Null where it is undefined, as accuracy among non-ties is for a judge that always ties."""
    n: int = Field(ge=0)
    low: float | None = None
    high: float | None = None
    """Each bound is one-sided at the run's confidence. Null for a metric that is not a rate."""
    unit: Literal["calls", "pairs", "questions"] = "pairs"
    invalid: float = 0.0
    """How many of the n could not be read. Half a pair is one of its calls."""
    shown: str | None = None
    """How to print a value that is off its scale, such as "≤ 1" or "> 5" for delta75."""
    meaning: str = ""
    better: Literal["lower", "higher"] | None = None
    trace: Trace | None = None

    def properties(self, name: str) -> dict[str, float]:
        """Its figures, under their names in a JUnit report."""
        figures = {"": self.value, ".n": self.n, ".low": self.low, ".high": self.high}
        return {name + key: x for key, x in figures.items() if x is not None}


class Gate(Part):
    metric: str
    op: Op
    limit: float
    result: Result
    guaranteed: bool = False
    """Whether the sequential test decided it. Otherwise the observed value was compared."""
    message: str = ""
    """For any result but a pass: what was measured, an example, and what to do."""
    more_calls: int | None = None
    """For an inconclusive gate, about how many more calls would decide it."""
    parts: list[Gate] = []
    """The gates that decide it, such as one for each step of the ladder or form of a probe."""
    spared: bool = False
    """Whether it was not measured because the judge had already failed another gate."""
    fault: str = ""
    """For a failure, what the judge does wrong, in one plain sentence."""
    advice: str = ""
    command: str = ""
    """What to do about it, and the command to run next."""


class Range(Part):
    """What a certificate covers. It says nothing of what lies outside."""

    measures: str
    better: str
    """Which direction is better: "the winner", "higher", "lower" or "pass"."""
    purpose: str
    """What the judge may be used for, as in "to pass or fail answers for their relevance"."""
    words: int
    """The longest answers."""
    languages: list[str]
    source_words: int = 0
    """The longest context or reference, where long ones were tested."""
    labels: str = ""
    """Who labelled the user's rows, where a second judge did."""
    excluded: list[str] = []
    """The languages, domains, tasks and slices of rows on which the judge failed."""
    untested: list[str] = []
    narrowed: bool = False
    """Whether something is excluded or skipped, or a default gate was left out or loosened."""


class StyleCause(Part):
    """Something other than content that sways the judge between equal answers."""

    feature: str
    prefers: str
    effect: float
    """Where only this feature differs: the share of calls for `prefers` less the share against."""


class Remedy(Part):
    name: Literal["both_orders", "strict", "margin"]
    summary: str
    basis: Literal["measured", "derived"]
    effects: dict[str, float]
    """What each metric would be. Its value today is under `metrics`."""
    command: str


class Case(Part):
    """A draw that counted against the judge."""

    metric: str
    task: str | None = None
    note: str = ""
    question: str
    answer_a: str
    answer_b: str
    verdicts: list[Literal["first", "second", "tie", "pass", "fail"] | None]
    """By slot: with answer a shown first, then, for a pair, with answer b shown first."""
    alone: bool = False
    """Whether answer a was shown by itself, and there is no answer b."""
    expected: Literal["a", "b", "tie", "pass", "fail"] | None = None
    """The better answer, or the right grade, where that is known."""
    fields: dict[str, str] = {}
    """What else the judge was shown."""
    scores: list[float] = []
    """The scores of answers a and b."""
    before: Case | None = None
    """For a flip, the same case before its surface was changed."""
    replies: list[str]
    lines: list[int] = []
    """Where its requests stand in calls.jsonl."""
    reproducer: str | None = None
    """For a shrunk example, a test that reproduces it."""


class TaskRate(Part):
    value: float
    n: int


class InvalidCalls(Part):
    arm: str
    cause: str
    calls: int


class Drift(Part):
    """One headline metric against the baseline."""

    metric: str
    baseline: float
    value: float
    p: float
    worse: bool


class Baseline(Part):
    file: str
    changed: list[str]
    """What differs besides the figures: the model, the prompt, the task set."""
    metrics: list[Drift]


class WinRate(Part):
    """A model's share of wins in an audited log, a tie counting half."""

    model: str
    pairs: int
    value: float
    low: float
    high: float
    """The lower and the higher of its win rates when shown first and when shown second."""
    interval: tuple[float, float] | None = None
    """Two-sided at 95%."""


class Audit(Part):
    file: str
    format: str
    counts: dict[str, int]
    """The number of pairs, and of each kind of pair; or of rows and of invalid rows."""
    win_rates: list[WinRate] = []
    answer: str = ""
    """The result in a sentence, which heads the reports."""
    influences: list[str] = []
    """What else could move the result: answer order, unreadable replies and length."""


class Usage(Part):
    calls: int = 0
    """The answers obtained in this run."""
    reused: int = 0
    reused_from: str | None = None
    """When the oldest reused answer was obtained."""
    requests: int = 0
    """The attempts made in this run, retries included."""
    timed_out: int = 0
    """The attempts that were given up. A provider may bill them, and `cost` leaves them out."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """US dollars spent in this run; null where the price is unknown."""
    cost_per_thousand: float | None = None
    """Over every answer behind the figures, reused ones included."""
    latency_median: float | None = None
    latency_p95: float | None = None
    seconds: float = 0.0


class Provenance(Part):
    time: str
    command: str = ""
    """Reproduces the run, once any key shown as *** is put back."""
    profile: Literal["standard", "quick", "paper"] | None = None
    rule: Literal["sequential", "point"] | None = None
    confidence: float = 0.95
    seed: int | None = None
    reported_models: list[str] = []
    api_base: str | None = None
    parameters: dict[str, Any] = {}
    """As really sent."""
    prompt: str | None = None
    """The prompt's source: "built-in" or a file. Null where the judge holds its own."""
    prompt_digest: str | None = None
    format: str | None = None
    judge_digest: str | None = None
    tasks: str | None = None
    """The tasks' source: "built-in bank" or a file."""
    task_count: int = 0
    tasks_digest: str | None = None
    stimulus_digest: str | None = None
    """Covers the tasks, any own pairs, the seed and the way that answers are drawn and rendered."""
    fields_digest: str | None = None
    """Covers the tasks' fields that the judge was shown, such as their contexts."""
    rows_digest: str | None = None
    """Covers the user's own pairs and examples, with their fields and labels."""
    versions: dict[str, str] = {}


class Datasheet(Part):
    """What pytest-judgesheet measured of one judge."""

    schema_version: Literal[1] = 1
    judge: JudgeInfo
    verdict: RunVerdict
    range: Range | None = None
    label: str | None = None
    metrics: dict[str, Metric]
    gates: list[Gate]
    usage: Usage
    provenance: Provenance
    reading: str = ""
    """What was sent beyond the prompt, what was read as the verdict, and what each column was."""
    stopped: str | None = None
    """Why the run ended early, if it did."""
    warnings: list[str] = []
    """Ungated findings alarming enough to stand beside the verdict."""
    notes: list[str] = []
    """What was left out or derived, and the limits of the claim."""
    news: list[str] = []
    """Those of the notes that are particular to this run, and so stand beside the verdict too."""
    causes: list[StyleCause] = []
    remedies: list[Remedy] = []
    repair: str = ""
    """For a judge that is rejected, the command that looks for a set-up of it that passes."""
    examples: list[Case] = []
    own_cases: int = 0
    """How many cases of the user's own went wrong. `examples` has some, and cases.jsonl all."""
    per_task: dict[str, dict[str, TaskRate]] = {}
    """Task id, then metric."""
    invalid_calls: list[InvalidCalls] = []
    baseline: Baseline | None = None
    audit: Audit | None = None
    """Set where the figures come from another tool's log. Its verdict is always incomplete."""

    def to_json(self) -> str:
        return json.dumps(self.model_dump(), indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def load_datasheet(path: str | os.PathLike[str]) -> Datasheet:
    """Read a datasheet.json, or raise JudgesheetError with what is wrong with it."""
    remedy = "Give the datasheet.json that a run wrote."
    return read_versioned(
        Path(path), Datasheet, "schema_version", SCHEMA_VERSION, MAX_BYTES, remedy
    )[1]


def read_versioned[T: Part](
    file: Path, kind: type[T], key: str, newest: int, max_bytes: int, remedy: str
) -> tuple[dict[str, Any], T]:
    """A JSON file of ours that has its format's version under `key`: as data, and checked."""
    noun = kind.__name__.lower()
    try:
        if file.stat().st_size > max_bytes:
            raise ValueError(f"it is larger than {max_bytes // 10**6} MB")
        data = json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise JudgesheetError(f"Cannot read the {noun} {file}: {error}. {remedy}") from None
    version = data.get(key) if isinstance(data, dict) else None
    if not isinstance(version, int):
        raise JudgesheetError(f"{file} is not a {noun}: it has no {key}. {remedy}")
    if version > newest:
        raise JudgesheetError(
            f"{file} has {key.replace('_', ' ')} {version}, newer than the {newest} that this "
            "release reads. Upgrade pytest-judgesheet."
        )
    try:
        return data, kind.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = one_line(".".join(map(str, first["loc"])))
        raise JudgesheetError(f"{file} is damaged at {where}: {first['msg']}. {remedy}") from None
