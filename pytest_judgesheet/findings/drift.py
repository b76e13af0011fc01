"""What a run has to say against its baseline."""

from pytest_judgesheet.measure.datasheet import Baseline, Datasheet, JudgeInfo, Provenance
from pytest_judgesheet.measure.evidence import Drawn, measure
from pytest_judgesheet.suites import baseline
from pytest_judgesheet.suites.suite import Suite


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
