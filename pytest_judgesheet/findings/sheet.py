"""Assembles a judge's datasheet, with its warnings and notes, from what its run has measured."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from pytest_judgesheet.config import Profile
from pytest_judgesheet.findings import gates
from pytest_judgesheet.findings.cases import cases, own_faults
from pytest_judgesheet.findings.causes import find_causes
from pytest_judgesheet.findings.provenance import against_baseline, judge_info
from pytest_judgesheet.findings.scope import range_of
from pytest_judgesheet.findings.shrink import Shrunk
from pytest_judgesheet.measure.datasheet import (
    Datasheet,
    Gate,
    InvalidCalls,
    Metric,
    Provenance,
    Result,
    RunVerdict,
    TaskRate,
    Usage,
)
from pytest_judgesheet.measure.evidence import Drawn, measure, tally_of
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.measure.rates import Rate
from pytest_judgesheet.secrets import mask_data
from pytest_judgesheet.suites import own
from pytest_judgesheet.suites.suite import Suite
from pytest_judgesheet.text import count, figure, listed, one_line

_VERDICTS: dict[Result, RunVerdict] = {
    "fail": "rejected",
    "not_measured": "incomplete",
    "inconclusive": "inconclusive",
    "pass": "certified",
}
_OUR_WORDS = {
    "verdict",
    "verdicts",
    "result",
    "metric",
    "name",
    "better",
    "profile",
    "rule",
    "kind",
}
"""Fields that hold no one else's text. Masking must not change them, whatever is called a key."""


def datasheet(
    suite: Suite,
    drawn: Drawn,
    decided: Mapping[Limit, Gate],
    shrunk: Mapping[Limit, Shrunk | None],
    usage: Usage,
    origin: Provenance,
    reading: str,
    stopped: str | None,
) -> Datasheet:
    """`decided` has the gates whose items were to run; `stopped` says why the run is not whole."""
    measured = {name: measure(declared, drawn) for name, declared in suite.properties.items()}
    metrics = {name: metric for name, metric in measured.items() if metric}
    every_gate = [_gate(limit, parts, decided) for limit, parts in suite.gates.items()]
    # A spared gate has no say beside the one that caused it, but never counts as passed.
    results = [gate.result for gate in every_gate if not gate.spared]
    if len(results) < len(every_gate) and gates.worst(results) == "pass":
        results.append("not_measured")
    quick = suite.judge.settings.profile is Profile.QUICK
    judge, styled = judge_info(suite.judge), drawn.get(suite.styled)
    verdict = _VERDICTS[gates.worst([*results, "not_measured"] if stopped else results)]
    slots = suite.judge.kind.side_by_side
    # The command runs without pytest, so it could not hold a judge to the user's own properties.
    is_plain = not (suite.registered or suite.from_tests or suite.judge.settings.half)
    news = list(_news(suite, drawn, usage))
    sheet = Datasheet(
        judge=judge,
        verdict=verdict,
        range=range_of(suite, drawn, metrics, verdict == "rejected"),
        label=None if quick else suite.label(metrics, drawn),
        metrics=metrics,
        gates=every_gate,
        usage=usage,
        provenance=origin,
        reading=reading,
        stopped=stopped,
        warnings=list(warnings(suite, drawn, metrics, origin)),
        notes=[*news, *usual_notes(suite)],
        news=news,
        causes=find_causes(styled.outcomes, suite.rule.confidence, slots) if styled else [],
        remedies=list(suite.remedies(metrics)),
        repair=suite.judge.repair_command() if verdict == "rejected" and is_plain else "",
        examples=list(cases(suite, drawn, decided, shrunk)),
        own_cases=sum(len(outcomes) for _, outcomes in own_faults(suite, drawn)),
        per_task=_per_task(suite, drawn),
        invalid_calls=_invalid_calls(drawn),
        baseline=against_baseline(suite, drawn, judge, origin),
    )
    return Datasheet.model_validate(mask_data(sheet.model_dump(), spare=_OUR_WORDS))


def _gate(limit: Limit, parts: tuple[Limit, ...], decided: Mapping[Limit, Gate]) -> Gate:
    found = [decided.get(part) or _deselected(part) for part in parts]
    return found[0] if parts == (limit,) else gates.of_parts(limit, found)


def _deselected(limit: Limit) -> Gate:
    message = f"{limit.metric} was not measured. Its test was deselected."
    return Gate(
        metric=limit.metric, op=limit.op, limit=limit.value, result="not_measured", message=message
    )


def _per_task(suite: Suite, drawn: Drawn) -> dict[str, dict[str, TaskRate]]:
    hits: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for column, names in suite.per_task.items():
        for name in filter(suite.properties.__contains__, names):
            tally = tally_of(suite.properties[name], drawn)
            for outcome, hit, _ in tally.counted if tally else ():
                hits[outcome.stimulus.task or ""][column].append(hit)
    return {
        task.id: {
            name: TaskRate(value=sum(x) / len(x), n=len(x)) for name, x in hits[task.id].items()
        }
        for task in suite.material.tasks
        if task.id in hits
    }


def _invalid_calls(drawn: Drawn) -> list[InvalidCalls]:
    counts = Counter(
        (arm, call.cause.value)
        for arm, evidence in drawn.items()
        for outcome in evidence.outcomes
        for call in outcome.calls
        if call.verdict is None and call.cause
    )
    return [InvalidCalls(arm=arm, cause=cause, calls=n) for (arm, cause), n in counts.items()]


def warnings(
    suite: Suite, drawn: Drawn, metrics: Mapping[str, Metric], origin: Provenance
) -> Iterator[str]:
    """What no gate stopped, but a reader of the verdict should know."""
    for name, declared in suite.rates.items():
        if (
            (metric := metrics.get(name))
            and _alarming(declared, metric)
            and not suite.limits_on(name)
        ):
            yield f"{name} is {figure(metric.value)}, and not gated. {declared.fault}"
    yield from filter(None, [suite.blind_spot])
    yield from suite.warnings(drawn)
    yield from own.false_alarms(drawn)
    before = suite.baseline.provenance.reported_models if suite.baseline else []
    if before and origin.reported_models and before != origin.reported_models:
        yield (
            f"The server now reports the model {', '.join(origin.reported_models)}, and reported "
            f"{', '.join(before)} for the baseline."
        )
    if (models := len(origin.reported_models)) > 1:
        yield f"The answers came from {models} models, going by what the provider reported."


def _alarming(declared: Rate, metric: Metric) -> bool:
    if declared.alarm is None:
        return False
    higher = declared.better == "higher"
    # On a quick run's few draws a value is alarming by chance, so there its bound must be.
    few = metric.n < declared.arm.size // 2
    seen = (metric.high if higher else metric.low) if few else metric.value
    return seen is not None and (seen < declared.alarm if higher else seen > declared.alarm)


def _news(suite: Suite, drawn: Drawn, usage: Usage) -> Iterator[str]:
    """The notes that are particular to this run."""
    tasks = suite.material.tasks
    yield from suite.notes
    if not suite.gates:
        yield "No gate is set, so nothing can be certified."
    if aside := suite.material.set_aside:
        yield (
            f"{count(len(aside), 'task')} set aside, whose context seems not to state the answer, "
            f"so that a judge would be right to fail it: {one_line(listed(aside, 50), 2000)}."
        )
    if derived := sum(task.derived for task in tasks):
        yield (
            f"For {derived} of the {len(tasks)} tasks the ladder was derived by splitting a "
            "reference answer, whose sentences may differ in weight."
        )
    for name, evidence in drawn.items():
        if (
            evidence.arm.source
            and not evidence.arm.within
            and 0 < evidence.n < (evidence.arm.length or 0)
        ):
            yield (
                f"Of your {evidence.arm.length:,} cases for {name}, a random sample of "
                f"{evidence.n:,} was asked. A standard run asks all that the budget allows."
            )
    if usage.timed_out:
        yield (
            f"Requests that timed out: {usage.timed_out}. A provider may bill them, and the cost "
            "and tokens shown leave them out."
        )


def usual_notes(suite: Suite) -> Iterator[str]:
    settings, tasks = suite.judge.settings, suite.material.tasks
    if not suite.rule.sequential:
        yield "Rule point compares each estimate with its limit, and carries no guarantee."
    if settings.profile is Profile.QUICK:
        yield (
            "A quick run leaves out the probes that have no gate. It stops each arm early, which "
            "biases its estimates, so it has no label."
        )
    if suite.material.rows:
        yield (
            "Beside this page, rows.csv has each of your rows with its verdict and label, and "
            "review.html lets you label the disputed ones."
        )
    if not tasks:
        return
    if settings.half == "exam":
        yield "This run used the half of the tasks and rows on which no repair is chosen."
    source = "tasks of your own" if settings.tasks else "model-written tasks"
    yield (
        f"The figures hold for these {len(tasks)} {source}, in these styles. "
        "On other inputs the judge may do better or worse."
    )
