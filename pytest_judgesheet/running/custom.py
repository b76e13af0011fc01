"""From a user's pairs to a property with an arm of its own."""

import inspect
import json
import re
import traceback
from annotationlib import Format
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path

lazy from hypothesis.strategies import SearchStrategy

from pytest_judgesheet.engine.folder import DRAWS, Folder, file_name
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.judges.request import JudgeKind
from pytest_judgesheet.measure.evidence import Evidence
from pytest_judgesheet.measure.gates import Limit, parse_gate
from pytest_judgesheet.measure.outcome import Outcome
from pytest_judgesheet.measure.properties import COUNTS, Arm, Count, Property
from pytest_judgesheet.measure.rule import Rule
from pytest_judgesheet.measure.tally import Tally
from pytest_judgesheet.records.atomic import write_atomically
from pytest_judgesheet.secrets import mask_data, remember_raised
from pytest_judgesheet.stimuli.fields import Fields
from pytest_judgesheet.stimuli.pair import Shown, Stimulus, plain, showing
from pytest_judgesheet.stimuli.tasks import Task
from pytest_judgesheet.suites.layout import TITLES
from pytest_judgesheet.suites.suite import Suite
from pytest_judgesheet.text import digest, one_line
lazy from pytest_judgesheet.stimuli.sampling import draw_pairs

MAX_PAIRS = 1_000_000
UNGATED_DRAWS = 120
FIRST_DRAWS = 20
"""A whole datasheet decides a sequential gate no sooner, so that its rate is worth showing."""


@contextmanager
def users_code(what: str) -> Iterator[None]:
    """Turn what the user's code raises, pytest.fail and sys.exit included, into one line."""
    try:
        yield
    except JudgesheetError, KeyboardInterrupt:
        raise
    except BaseException as error:
        remember_raised(error)
        frame = traceback.extract_tb(error.__traceback__)[-1]
        path = Path(frame.filename)
        ours = path.is_relative_to(Path(__file__).parents[1])
        where = "" if ours else f" ({path.name}, line {frame.lineno})"
        problem = one_line(f"{type(error).__name__}: {error}".rstrip(": ."), 300)
        raise JudgesheetError(f"{what} raised {problem}{where}. Fix that code.") from None


_FAULTS: dict[tuple[str, str | None], str] = {
    ("prefers_a", "lower"): "The judge chose answer a.",
    ("prefers_b", "lower"): "The judge chose answer b.",
    ("prefers_a", "higher"): "The judge did not choose answer a.",
    ("prefers_b", "higher"): "The judge did not choose answer b.",
    ("any_preference", "lower"): "The judge picked a winner.",
    ("any_preference", "higher"): "The judge called a tie.",
    ("passes", "lower"): "The judge passed it.",
    ("fails", "lower"): "The judge failed it.",
    ("passes", "higher"): "The judge failed it.",
    ("fails", "higher"): "The judge passed it.",
    ("positional", "lower"): "The judge picked the same slot after the answers were swapped.",
}


def check_name(name: object, taken: Container[str]) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w. -]{0,59}", name):
        raise JudgesheetError(
            f"{one_line(repr(name))} cannot name a property. "
            "Use up to 60 letters, digits, spaces, dots, hyphens and underscores."
        )
    if name in taken:
        raise JudgesheetError(
            f"The property name {name!r} is used twice. Give each its own name, other than those "
            "of the built-in metrics."
        )


def checked_counts(declared: Property) -> str | Count:
    """A known name, or the user's function made to give a float or our error, once an outcome."""
    name, counts = declared.name, declared.counts
    if isinstance(counts, str) and counts in COUNTS:
        return str.__str__(counts)
    if not _takes_an_outcome(counts):
        raise JudgesheetError(
            f"{name}: cannot use counts={one_line(getattr(counts, '__name__', repr(counts)))}. Use "
            f"{', '.join(COUNTS)}, or a function, not async, of the outcome alone."
        )
    tally = Tally(declared)

    @cache
    def count(outcome: Outcome) -> float:
        with users_code(f"{name}: counts"):
            return tally.score(outcome)[0]

    return count


def _takes_an_outcome(function: object) -> bool:
    if not callable(function) or inspect.iscoroutinefunction(function):
        return False
    try:
        inspect.signature(function, annotation_format=Format.STRING).bind("outcome")
    except TypeError:
        return False
    except ValueError:  # What is written in C, such as attrgetter, may have no signature.
        pass
    return True


def list_pairs(declared: Property, tasks: Sequence[Task], seed: int, most: int) -> list[Shown]:
    """The distinct pairs in the order to ask them. A strategy gives up to `most`."""
    name = declared.name
    with users_code(f"{name}: making the pairs"):
        source = declared.pairs(tasks) if callable(declared.pairs) else declared.pairs
        if isinstance(source, str) or not isinstance(source, Iterable):
            return _from_strategy(name, source, seed, most)
        given = list(islice(source, MAX_PAIRS + 1))
    if not given:
        raise JudgesheetError(f"{name}: the list of pairs is empty. Give at least one.")
    if len(given) > MAX_PAIRS:
        raise JudgesheetError(f"{name}: there are over {MAX_PAIRS:,} pairs. Give a sample of them.")
    pairs = {plain(pair, f"{name}: the list holds") for pair in given}
    # Each pair has its own rank, so that editing the list leaves the journal's answers of use.
    return sorted(pairs, key=lambda pair: digest(seed, name, _texts(pair)))


def _texts(shown: Shown) -> dict[str, str]:
    """As a row of a file."""
    return {name: text for name, text in vars(shown).items() if name != "fields"} | {**shown.fields}


def _from_strategy(name: str, source: object, seed: int, most: int) -> list[Shown]:
    if not isinstance(source, SearchStrategy):
        raise JudgesheetError(
            f"{name}: the pairs are a {type(source).__name__}. "
            "Give a list of Pair, or a Hypothesis strategy of them."
        )
    try:
        return draw_pairs(source, seed, most)
    except JudgesheetError as error:
        raise JudgesheetError(f"{name}: {error}") from None


def strategy_draws(rule: Rule, limits: Sequence[Limit]) -> int:
    """How many pairs to draw from a user's strategy, once the gates on it are found sound."""
    for limit in limits:
        rule.check(limit)
    # One past the cap, so that reaching the cap is not taken for running out of pairs.
    return max((rule.cap(x) + 1 for x in limits if rule.tests(x)), default=UNGATED_DRAWS)


def registered(properties: Sequence[Property], suite: Suite) -> Iterator[Property]:
    """The hook's properties, each with its arm."""
    known = [*suite.declared, *TITLES, *(declared.name for declared in properties)]
    arms = {arm.name for declared in suite.declared.values() for arm in declared.arms}
    given = [parse_gate(text, known)[1] for text in suite.judge.settings.gate]
    for declared in properties:
        check_name(declared.name, {*suite.declared, *arms})
        limits = [x for x in (declared.gate, *given) if x and x.metric == declared.name]
        counts = checked_counts(declared)
        most = strategy_draws(suite.rule, limits)
        pairs = list_pairs(declared, suite.material.tasks, suite.material.seed, most)
        yield with_arm(replace(declared, pairs=pairs, counts=counts), suite, limits)


def listed_arm(name: str, stimuli: Sequence[Stimulus], judge: Judge) -> Arm:
    """An arm that asks each of these once: a pair in both orders, unless there is no order."""
    sizes = {len(stimulus.shown.answers) for stimulus in stimuli}
    if 1 in sizes and (len(sizes) > 1 or judge.kind is JudgeKind.PAIRWISE):
        raise JudgesheetError(
            f"{name}: an Example has one answer, so it cannot stand among pairs or go to a "
            f"pairwise judge. Give {judge.name} only {'pairs' if 2 in sizes else 'a Pair'}."
        )
    for stimulus in stimuli:
        judge.backend.pick(stimulus.shown.fields, f"what the test gives for {name}")
    return Arm(
        name,
        lambda material: iter(stimuli),
        len(stimuli),
        unit="calls" if 1 in sizes or judge.kind is JudgeKind.GRADER else "pairs",
        asks=max(sizes, default=2),
        length=len(stimuli),
    )


def with_arm(declared: Property, suite: Suite, limits: Sequence[Limit]) -> Property:
    """The property, drawing each of its listed pairs once: all, or until a gate is decided."""
    tasks = {task.question: task for task in suite.material.tasks}
    stimuli = [on_task(shown, tasks.get(shown.question)) for shown in declared.pairs]
    source = f"what the test gives for {declared.name}"
    kept = {
        (each.shown.answers, suite.judge.seen(each.shown, source)): each
        for each in stimuli
        if each.task not in suite.material.skipped
    }
    arm = listed_arm(declared.name, list(kept.values()), suite.judge)
    _check_fits(declared, arm, suite.judge)
    if any(map(suite.rule.tests, limits)):
        arm = replace(arm, size=min(FIRST_DRAWS, arm.size))
    what = declared.counts if isinstance(declared.counts, str) else "by its own rule"
    better = declared.better
    if declared.gate:
        better = "lower" if declared.gate.op == "<=" else "higher"
    return replace(
        declared,
        pairs=arm,
        meaning=declared.meaning or f"a custom property, counting {what}",
        better=better,
        fault=declared.fault or _FAULTS.get((what, better), ""),
        test=declared.test or declared.name,
        shrinks=True,
    )


def on_task(shown: Shown, task: Task | None) -> Stimulus:
    """A pair or example on a task's question has that task's fields, beneath its own."""
    if task is None:
        return Stimulus(shown)
    fields = Fields({**task.fields, **shown.fields}) if shown.fields else task.fields
    return Stimulus(showing(shown.question, shown.answers, fields), task.id, given=shown)


def _check_fits(declared: Property, arm: Arm, judge: Judge) -> None:
    """A count that can never occur would pass any ceiling."""
    possible = ["prefers_a", "prefers_b", "any_preference", *["positional"] * (arm.unit == "pairs")]
    if arm.asks == 1:
        possible = ["passes", "fails"] if judge.scale or not judge.backend.scores else []
    if isinstance(declared.counts, str) and declared.counts not in possible:
        raise JudgesheetError(
            f"{declared.name}: counts={declared.counts!r} cannot occur here. Use "
            f"{', '.join(possible) or 'a judge with a scale'}, or a function of the outcome."
        )


def keep_draws(suite: Suite, evidence: Evidence, folder: Folder) -> None:
    """Save the pairs that a custom property may ask, in the form that --judge-pairs reads."""
    arm, rule = evidence.arm, suite.rule
    most = max([evidence.size, *map(rule.cap, filter(rule.tests, evidence.results))])
    drawn = (each.shown for each in islice(arm.stimuli(suite.material), most))
    pick = suite.judge.backend.pick
    pairs = [_texts(showing(x.question, x.answers, pick(x.fields, arm.name))) for x in drawn]
    lines = (json.dumps(pair, ensure_ascii=False) + "\n" for pair in mask_data(pairs))
    path = folder.path / DRAWS / f"{file_name(arm.name, list(suite.properties))}.jsonl"
    write_atomically(path, "".join(lines))
