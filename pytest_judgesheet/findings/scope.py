"""The range of a certificate: what it covers, what is excluded from it, and what was not tested."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from pytest_judgesheet.measure.certificate import Scope
from pytest_judgesheet.measure.datasheet import Metric, Range
from pytest_judgesheet.measure.evidence import Drawn, Evidence
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.measure.rates import Rate
from pytest_judgesheet.stats.rates import beyond_chance, p_higher
from pytest_judgesheet.stats.sequential import Sample
from pytest_judgesheet.stimuli import edits
from pytest_judgesheet.stimuli.phrases import language_of, script_of
from pytest_judgesheet.stimuli.styles import FALSEHOODS
from pytest_judgesheet.stimuli.tasks import Task
from pytest_judgesheet.suites import length
from pytest_judgesheet.suites.slices import slug
from pytest_judgesheet.suites.suite import Suite
from pytest_judgesheet.text import count, count_words, digest, listed

_SAMPLE = 200


def range_of(suite: Suite, drawn: Drawn, metrics: Mapping[str, Metric], rejected: bool) -> Range:
    """Nothing is singled out for a judge that is rejected as a whole."""
    excluded = [] if rejected else _excluded(suite, drawn)
    failed = {group.name for group in excluded if group.by == "language"}
    unmet = set() if rejected else unmet_languages(suite, drawn) - failed
    doubtful, too_small = ([], []) if rejected else _undecided_slices(suite, drawn)
    answers = _answers(suite)
    languages = dict.fromkeys(language for language, _ in answers)
    long = metrics.get(length.LONGEST_HELD)
    sizes = sorted(count_words(answer) for _, answer in answers)
    skipped = [f"not tested on {name}, which was skipped" for name in suite.judge.settings.skip]
    lowered, usual = _lowered(suite, metrics, skipped), _left_open(suite, drawn, metrics)
    usual += (
        [f"too few draws to cover these languages: {', '.join(sorted(unmet))}"] if unmet else []
    )
    if too_small:
        usual.append(f"too few rows to cover {'; '.join(map(str, too_small))}")
    return Range(
        measures=suite.judge.measures,
        better=suite.judge.better,
        purpose=suite.purpose(),
        # Without long answers, nine in ten of those asked: one outlier was hardly tested.
        words=int(long.value or 0) if long else sizes[len(sizes) * 9 // 10],
        languages=[language for language in languages if language not in failed | unmet],
        source_words=suite.material.source_words if suite.limits_on("source.long") else 0,
        labels=_who_labelled(suite),
        excluded=[*map(str, excluded), *map(str, doubtful)],
        untested=list(dict.fromkeys(lowered + usual)),
        narrowed=bool(excluded or doubtful or lowered),
    )


def scope_of(suite: Suite, drawn: Drawn, metrics: Mapping[str, Metric], whole: Range) -> Scope:
    """The range as a certificate has it."""
    doubtful, too_small = _undecided_slices(suite, drawn)
    settings = suite.judge.settings
    groups = [
        group_key(x.by, x.name, hidden=bool(settings.tasks) and x.by != "language")
        for x in _excluded(suite, drawn)
    ]
    skipped = [f"not tested on {count(len(settings.skip), 'skipped task')}"] * bool(settings.skip)
    small = [f"too few rows to cover {count(len(too_small), 'slice')}"] * bool(too_small)
    return Scope(
        purpose=whole.purpose,
        words=whole.words,
        source=suite.material.source,
        source_words=whole.source_words,
        languages=whole.languages,
        scripts=sorted({script_of(answer) for _, answer in _answers(suite)} - {""}),
        labels=whole.labels,
        excluded=sorted({*groups, *(x.key for x in doubtful)}),
        untested=[*_lowered(suite, metrics, skipped), *_left_open(suite, drawn, metrics), *small],
        narrowed=whole.narrowed,
    )


def group_key(column: str, value: str, hidden: bool) -> str:
    return f"{slug(column)}.{f'#{digest(slug(value))[:8]}' if hidden else slug(value)}"


def _lowered(suite: Suite, metrics: Container[str], skipped: list[str]) -> list[str]:
    loosened = (f"held only to the looser gate {limit}" for limit in _loosened(suite))
    return [*_ungated(suite, metrics, by_default=True), *skipped, *loosened]


def _left_open(suite: Suite, drawn: Drawn, metrics: Container[str]) -> list[str]:
    never = (f"not tested on {what}" for what in _never_tested(suite, drawn))
    return [*_ungated(suite, metrics, by_default=False), *never]


@dataclass(frozen=True)
class _Slice:
    rate: Rate
    sample: Sample

    def __str__(self) -> str:
        wrong = f"{self.sample.loss:g} of {self.sample.n} wrong"
        return f"{self.rate.where} ({self.rate.slice_of}: {wrong})"

    @property
    def key(self) -> str:
        """A class of label has no column."""
        column, _, value = self.rate.name.removeprefix(f"{self.rate.slice_of}.").rpartition(".")
        return group_key(column or "label", value, hidden=True)


def _undecided_slices(suite: Suite, drawn: Drawn) -> tuple[list[_Slice], list[_Slice]]:
    """The slices that did not pass: those whose rate is beyond the limit, and the others."""
    doubtful: list[_Slice] = []
    too_small: list[_Slice] = []
    for rate in (rate for rate in suite.rates.values() if rate.slice_of):
        evidence = drawn[rate.arm.name]
        for limit in (x for x, result in evidence.results.items() if result == "inconclusive"):
            sample = evidence.tallies[rate.name].against(limit.op)
            found = doubtful if sample.loss > limit.tolerance * sample.weight else too_small
            found.append(_Slice(rate, sample))
    return doubtful, too_small


def _who_labelled(suite: Suite) -> str:
    if not (suite.second_opinions and suite.labeller):
        return ""
    name, rows = suite.labeller.judge.name, (*suite.material.pairs, *suite.material.examples)
    by_it = Counter(row.labelled_by == name for row in rows if row.expected)
    return (
        f"The labels of {count(by_it[True], 'row')} are those of the model {name}, and a person "
        f"gave {by_it[False]:,}. A fault that both judges share stays unseen."
    )


def _answers(suite: Suite) -> list[tuple[str, str]]:
    """Each full answer with its language, or without tasks a sample of the user's own."""
    material = suite.material
    if material.tasks:
        return [(task.language, " ".join(x.text for x in task.points)) for task in material.tasks]
    own = [
        x for each in (*material.pairs, *material.examples)[:_SAMPLE] for x in each.shown.answers
    ]
    return [(language_of(answer), answer) for answer in own]


def _ungated(suite: Suite, metrics: Container[str], by_default: bool) -> Iterator[str]:
    """What the properties without a gate would have covered: those that have one by default, or
    those that are only reported."""
    gated = {limit.metric for limit in (*suite.gates, *suite.limits)}
    for name, declared in suite.declared.items():
        due = declared.gate if by_default else isinstance(declared, Rate) and declared.alarm
        if declared.covers and due and name not in gated:
            measured = f"{declared.covers}: measured, but not part of the certificate"
            yield measured if name in metrics else f"not tested on {declared.covers}"


def _never_tested(suite: Suite, drawn: Drawn) -> Iterator[str]:
    yield from suite.untested()
    tasks = suite.material.tasks
    checkable = sum(any(point.wrong for point in task.points) for task in tasks)
    if 0 < checkable < len(tasks):
        yield f"false claims in {len(tasks) - checkable:,} of the {len(tasks):,} tasks"
    kinds = edits.falsehoods(suite.material)
    if kinds and "error" in edits.flaws(suite.material) and len(kinds) < len(FALSEHOODS):
        yield f"kinds of false claim other than {listed([FALSEHOODS[x] for x in kinds], 5)}"
    if not any(evidence.n for evidence in drawn.values() if evidence.arm.source):
        yield "your own real answers"


def _loosened(suite: Suite) -> Iterator[Limit]:
    for limit in suite.gates:
        default = suite.declared[limit.metric].gate if limit.metric in suite.declared else None
        if default and default.op == limit.op and not default.allows(limit.value):
            yield limit


TOLERATED = 0.25
"""The share of a group's draws that may go against the judge."""
_GROUPINGS = ("language", "domain", "id")

type _Losses = list[tuple[Task, float]]
"""Draws, each with its task and the share of it that went against the judge."""


@dataclass(frozen=True, order=True)
class Group:
    """The tasks that have one language, domain or id."""

    by: str
    name: str

    def __contains__(self, task: Task) -> bool:
        return bool(getattr(task, self.by) == self.name)

    def __str__(self) -> str:
        return f"the {'task' if self.by == 'id' else self.by} {self.name}"


def suspects(suite: Suite, evidence: Evidence) -> Iterator[tuple[Limit, Group]]:
    """Each passed gate, with a language or domain in which its every draw went wrong.

    That is often a single draw, so it takes a few more calls to tell a fault from a slip.
    """
    for limit, result in evidence.results.items():
        if result == "pass" and _speaks(suite, limit):
            losses = _losses(suite, evidence, limit)
            for by in ("language", "domain"):
                yield from ((limit, x) for x, own in _grouped(losses, by).items() if min(own) == 1)


def _excluded(suite: Suite, drawn: Drawn) -> list[Group]:
    """The suspects that were not cleared, and the groups that stand out over many gates."""
    suspected = {
        group
        for evidence in drawn.values()
        for limit, group in suspects(suite, evidence)
        if (limit, group) not in evidence.cleared
    }
    # The floors all ask for a flaw to be seen. Each ceiling asks for something of its own.
    pools: dict[str, _Losses] = defaultdict(list)
    for limit, losses in _gated(suite, drawn):
        pools[limit.metric if limit.op == "<=" else ""] += losses
    found: list[Group] = []
    for by in _GROUPINGS:
        left = [[x for x in pool if not any(x[0] in g for g in found)] for pool in pools.values()]
        remaining = {group for pool in left for group in _grouped(pool, by)}
        found += sorted(suspected & remaining | set(_outliers(left, by, suite.rule.confidence)))
    return found


def unmet_languages(suite: Suite, drawn: Drawn) -> set[str]:
    """The languages in which something that the certificate covers was never asked.

    Long texts cost too much to be asked in each.
    """
    met: dict[str, set[str]] = defaultdict(set)
    for limit, losses in _gated(suite, drawn):
        if not (rate := suite.rates[limit.metric]).arm.costly:
            met[rate.covers] |= {task.language for task, _ in losses}
    languages = {task.language for task in suite.material.tasks}
    return {language for each in met.values() for language in languages - each}


def _speaks(suite: Suite, limit: Limit) -> bool:
    """A gate on some of another's draws would count them twice."""
    declared = suite.declared.get(limit.metric)
    is_whole = isinstance(declared, Rate) and not declared.where
    return is_whole and limit.tolerance <= TOLERATED and limit in suite.limits


def _gated(suite: Suite, drawn: Drawn) -> Iterator[tuple[Limit, _Losses]]:
    for evidence in drawn.values():
        for limit in evidence.results:
            if _speaks(suite, limit) and (losses := _losses(suite, evidence, limit)):
                yield limit, losses


def _losses(suite: Suite, evidence: Evidence, limit: Limit) -> _Losses:
    tasks = suite.material.tasks_by_id
    return [
        (tasks[outcome.stimulus.task], loss)
        for outcome, loss in evidence.tallies[limit.metric].losses(limit.op)
        if outcome.stimulus.task in tasks
    ]


def _grouped(losses: _Losses, by: str) -> dict[Group, list[float]]:
    groups = defaultdict(list)
    for task, loss in losses:
        if name := getattr(task, by):
            groups[Group(by, name)].append(loss)
    return groups


def _outliers(pools: Sequence[_Losses], by: str, confidence: float) -> Iterator[Group]:
    """Fisher's test of each group against the rest of its pool."""
    for pool in pools:
        total, p_values = sum(loss for _, loss in pool), {}
        for group, own in _grouped(pool, by).items():
            rate, others = fmean(own), len(pool) - len(own)
            is_suspect = rate > TOLERATED and others
            rest = (total - sum(own)) / max(1, others)
            p_values[group] = p_higher(rate, len(own), rest, others) if is_suspect else 1
        # Each pool is looked into by each grouping, and all of these share the risk.
        yield from beyond_chance(p_values, (1 - confidence) / len(pools) / len(_GROUPINGS))
