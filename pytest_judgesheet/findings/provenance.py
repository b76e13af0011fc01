"""What was measured and how, what it cost, and what has changed since the baseline."""

import json
import platform
import shlex
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from itertools import islice
from typing import Any

from pytest_judgesheet.engine.journal import now
from pytest_judgesheet.engine.limits import Budget
from pytest_judgesheet.judges.fields import key_of
from pytest_judgesheet.judges.judge import WAYS_OF_ASKING, Judge
from pytest_judgesheet.judges.request import Entry
from pytest_judgesheet.measure.datasheet import Baseline, Datasheet, JudgeInfo, Provenance, Usage
from pytest_judgesheet.measure.evidence import Drawn, measure
from pytest_judgesheet.secrets import without_keys
from pytest_judgesheet.stimuli.files.columns import served_as, sources_of
from pytest_judgesheet.suites import baseline
from pytest_judgesheet.suites.suite import Suite
from pytest_judgesheet.text import digest, one_line


def judge_info(judge: Judge) -> JudgeInfo:
    ways = {option: getattr(judge.settings, option) for option in WAYS_OF_ASKING}
    ways["margin"] = judge.margin
    return JudgeInfo(
        spec=judge.name,
        model=judge.backend.model,
        simulated=judge.backend.simulated,
        kind=judge.kind.value,
        scale=judge.scale,
        scores=judge.kind.scores,
        criterion=judge.criterion,
        **ways,
    )


def provenance(suite: Suite, entries: Sequence[Entry]) -> Provenance:
    settings, backend, material = suite.judge.settings, suite.judge.backend, suite.material
    tasks, prompt = material.tasks, backend.prompt
    replies = [entry.reply for entry in entries]
    sent = Counter(repr(reply.params) for reply in replies)
    usual = max(replies, key=lambda reply: sent[repr(reply.params)], default=None)
    ours = suite.arms_for(name for name in suite.declared if name in suite.rates)
    first_draws = [
        [each.shown for each in islice(arm.draws(material), 2)]
        for arm in ours
        if not (arm.wrapper or arm.costly)
    ]
    own = [(each.shown, each.expected) for each in (*material.pairs, *material.examples)]
    tasks_digest = digest([(task.question, task.points, task.language) for task in tasks])
    return Provenance(
        time=now(),
        command=shlex.join(
            ["pytest", *["judgesheet"] * (not suite.from_tests), *suite.judge.arguments]
        ),
        profile=settings.profile.value,
        rule="sequential" if suite.rule.sequential else "point",
        confidence=settings.confidence,
        seed=settings.seed,
        reported_models=sorted({reply.model for reply in replies if reply.model}),
        api_base=backend.api_base,
        parameters=without_keys(usual.params if usual else backend.params),
        prompt=prompt.source if prompt else None,
        prompt_digest=prompt.digest if prompt else None,
        format=prompt.format if prompt else settings.format,
        judge_digest=backend.identity,
        tasks=str(settings.tasks or "built-in bank") if tasks else None,
        task_count=len(tasks),
        tasks_digest=tasks_digest,
        stimulus_digest=digest(tasks_digest, first_draws, own, material.words),
        fields_digest=digest([x for task in tasks if (x := backend.pick(task.fields, task.id))]),
        rows_digest=digest([(*x, x[0].fields) for x in own]),
        versions=_versions(tuple(name for name in _IF_LOADED if name in sys.modules)),
    )


_IF_LOADED = ("pytest", "scipy", "transformers", "torch")


@cache
def _versions(packages: tuple[str, ...]) -> dict[str, str]:
    installed = {name: version(name) for name in ("pytest-judgesheet", "litellm", *packages)}
    return {**installed, "python": platform.python_version()}


def usage(entries: Sequence[Entry], budget: Budget, timed_out: int, seconds: float) -> Usage:
    fresh = [entry.reply for entry in entries if not entry.reused]
    reused = [entry.time for entry in entries if entry.reused]
    costs = [cost for entry in entries if (cost := entry.reply.cost) is not None]
    latencies = sorted(entry.latency for entry in entries)
    return Usage(
        calls=len(fresh),
        reused=len(reused),
        reused_from=min(reused, default=None),
        requests=budget.requests,
        timed_out=timed_out,
        input_tokens=sum(reply.input_tokens for reply in fresh),
        output_tokens=sum(reply.output_tokens for reply in fresh),
        cost=budget.billed if costs else None,
        cost_per_thousand=1000 * sum(costs) / len(costs) if costs else None,
        latency_median=latencies[len(latencies) // 2] if latencies else None,
        latency_p95=latencies[len(latencies) * 95 // 100] if latencies else None,
        seconds=round(seconds, 2),
    )


_MOST_NAMES = 3


def reading(suite: Suite, entries: Sequence[Entry], parameters: Mapping[str, Any]) -> str:
    """`parameters` are those that were really sent."""
    judge = suite.judge
    columns = "; ".join(_columns(suite)) or "none"
    added, verdict = _added(judge, parameters), _verdict(judge, entries)
    return f"Added: {added}. Verdict: {verdict}. Columns: {columns}."


def _added(judge: Judge, parameters: Mapping[str, Any]) -> str:
    prompt = judge.backend.prompt
    added = ["our prompt"] * bool(prompt and prompt.builtin)
    added += ["the strict instruction"] * judge.settings.strict
    added += ["the rules"] * bool(judge.settings.rules) + ["a fence"] * judge.settings.fence
    for name, value in parameters.items():
        if name in judge.settings.param:
            continue
        is_schema = not isinstance(value, str) and "properties" in json.dumps(value, default=str)
        added.append("a JSON schema" if is_schema else f"{name}={one_line(str(value), 30)}")
    return ", ".join(dict.fromkeys(added)) or "nothing"


def _verdict(judge: Judge, entries: Sequence[Entry]) -> str:
    settings, prompt = judge.settings, judge.backend.prompt
    form = prompt.format if prompt else settings.format
    said = map(judge.said_in, entries)
    found = Counter(name for each in said if each.reading is not None for name in each.names)
    names = [name for name, _ in found.most_common(_MOST_NAMES)] or filter(None, [settings.verdict])
    under = " or ".join(f'"{one_line(name, 40)}"' for name in names)
    labels = ", ".join(f"{one_line(word, 30)}={x}" for word, x in settings.labels.items())
    parts = [f"format {one_line(form, 60)}" if form else "as returned", under and f"under {under}"]
    return ", ".join(filter(None, [*parts, labels and f"with {labels}"]))


def _columns(suite: Suite) -> Iterator[str]:
    """For each file, its columns with their roles, and then those that the judge got as fields."""
    inputs = suite.judge.backend.inputs
    for kind, survey in suite.material.surveys.items():
        roles, names = dict(survey.roles), {key_of(name): name for name in survey.names}
        for field in sorted(inputs.field_keys) if inputs else ():
            if keys := sources_of(field, names, survey.columns):
                roles.setdefault(names[keys[0]], field)
        yield f"{kind} ({served_as(roles)})"


def against_baseline(
    suite: Suite, drawn: Drawn, judge: JudgeInfo, origin: Provenance
) -> Baseline | None:
    compared = suite.baseline and measure(suite.properties[baseline.GATE.metric], drawn)
    if not suite.baseline or not isinstance(compared, baseline.Compared):
        return None
    return Baseline(
        file=str(suite.judge.settings.baseline),
        changed=changes(suite.baseline, judge, origin),
        metrics=compared.drifts,
    )


def changes(baseline: Datasheet, judge: JudgeInfo, now: Provenance) -> list[str]:
    """What is not as it was in the baseline's run."""
    was, old = baseline.judge, baseline.provenance
    compared = {
        "the model": (was.model, judge.model),
        "the model that the provider reports": (old.reported_models, now.reported_models),
        "the parameters": (old.parameters, now.parameters),
        "the prompt": (old.prompt_digest, now.prompt_digest),
        "the task set": (old.tasks_digest, now.tasks_digest),
        "asking in both orders": (was.both_orders, judge.both_orders),
        "the strict instruction": (was.strict, judge.strict),
        "the margin": (was.margin, judge.margin),
        "the threshold": (was.threshold, judge.threshold),
        "asking about each claim": (was.per_claim, judge.per_claim),
        "excusing remarks": (was.excuse_remarks, judge.excuse_remarks),
        "scoring in pieces": (was.in_pieces, judge.in_pieces),
        "the votes": (was.votes, judge.votes),
        "the fence": (was.fence, judge.fence),
        "the shortcuts": (was.shortcuts, judge.shortcuts),
        "cutting out the question": (was.without_echo, judge.without_echo),
        "the rules": (was.rules, judge.rules),
    }
    if old.fields_digest:  # Older datasheets have neither.
        compared["the tasks' contexts or other fields"] = (old.fields_digest, now.fields_digest)
        compared["your own pairs or examples"] = (old.rows_digest, now.rows_digest)
    if now.prompt is None:
        compared["the judge's code or weights"] = (old.judge_digest, now.judge_digest)
    return [
        f"{what} ({_spelled(then)}, now {_spelled(today)})"
        for what, (then, today) in compared.items()
        if then != today
    ]


def _spelled(value: object) -> str:
    return (", ".join(value) or "none") if isinstance(value, list) else str(value)
