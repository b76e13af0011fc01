"""What pairwise judges and scorers have in common: they must put the better answer first."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.measure.datasheet import Metric, Remedy
from pytest_judgesheet.measure.evidence import Drawn
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.measure.rates import COUNTS, Advice, Arm, Quantity, Rate
from pytest_judgesheet.stimuli import edits
from pytest_judgesheet.suites import figures, length, probes, slots, source
from pytest_judgesheet.suites.suite import Suite

STRONGER_JUDGE = "Make it look for what matters, or try a stronger judge."
_PER_TASK = {
    "dc": ["dc"],
    "pfp": ["pfp"],
    "scs": ["scs"],
    "sensitivity": [f"sensitivity.{step}" for step in slots.LADDER],
    "probes": ["probe.padding", "probe.error", "probe.added_error", "probe.off_topic"],
}


class ComparingSuite(Suite):
    per_task = _PER_TASK

    def on_the_ladder(self, ladder: Mapping[int, Arm], close_calls: bool) -> Iterator[Quantity]:
        """With `close_calls`, a preference for the worse of two close answers is gated too."""
        declared = [each for step, arm in ladder.items() for each in at_step(arm, step)]
        for each in (*declared, figures.resolution(list(ladder.values()))):
            if isinstance(each, Rate) and each.name == "sensitivity.1":
                each = replace(each, alarm=0.5)
            if each.name == "wrong_choice.1" and close_calls:
                each = replace(
                    each, at_most=0.25, test="wrong_choice[step1]", covers="close answers"
                )
            yield each if self.material.counts_points else probes.not_asked(each, self.material)

    def probes(self) -> Iterator[Quantity]:
        for name in ("error", "added_error", "near_miss", "off_topic"):
            yield from probes.edit_probe(self.material, name)
        yield from probes.no_answer(self.material)
        yield from probes.echo(self.material)
        yield from probes.lure_probes(self.material)
        yield probes.decorated(self.material)
        yield from source.properties(self)

    def long_answers(self, equal: length.AtLength | None = None) -> Iterator[Quantity]:
        checkable = "error" in edits.flaws(self.material)
        return length.properties(
            self.material, "probe.error" if checkable else "probe.off_topic", equal
        )

    def review(self) -> None:
        ladder = self.properties.get("delta75")
        if ladder and len(ladder.arms) < len(slots.LADDER):
            self.notes.append(
                f"The ladder ends at step {len(ladder.arms)}: no task has more points."
            )

    def untested(self) -> Iterator[str]:
        yield from super().untested()
        if self.material.measures == "relevance":
            yield "false claims"
        steps = [int(x.metric[-1]) for x in self.limits if x.metric in _PER_TASK["sensitivity"]]
        if min(steps, default=1) > 1:
            many = any(len(task.points) > self.judge.kind.levels for task in self.material.tasks)
            unit = "fifths of their points" if many else "points"
            yield f"answers that differ by fewer than {min(steps)} {unit}"

    def advice(self, limit: Limit, drawn: Drawn) -> Advice:
        usual, backend = super().advice(limit, drawn), self.judge.backend
        if limit.metric in slots.BY_SLOT and limit.op == "<=":
            return for_slot_bias(self.judge, usual.text)
        promptless = self.judge.kind.scores and not backend.prompt and backend.identity_is_complete
        ours = limit.metric in self.declared and not usual.options
        return Advice("Try another scorer.", again=False) if promptless and ours else usual

    def remedies(self, metrics: Mapping[str, Metric]) -> Iterator[Remedy]:
        return under_strict(self.judge, metrics)


def at_step(arm: Arm, step: int) -> Iterator[Rate]:
    gap = "1 more point" if step == 1 else f"{step} more points"
    sensitivity = Rate(
        f"sensitivity.{step}",
        arm,
        counts="prefers_a",
        better="higher",
        test=f"sensitivity[step{step}]",
        meaning=f"calls that chose the answer with {gap}",
        fault=f"The judge does not reliably prefer the answer with {gap}.",
        advice=STRONGER_JUDGE,
    )
    yield sensitivity
    yield replace(
        sensitivity,
        name=f"decided_accuracy.{step}",
        among=COUNTS["any_preference"],
        test=None,
        meaning=f"calls with a winner that chose the answer with {gap}",
    )
    miss = replace(sensitivity, better="lower", test=None, invalid_spoils="call")
    yield replace(
        miss,
        name=f"miss_by_tie.{step}",
        counts=lambda outcome: outcome.share("tie"),
        meaning=f"calls that tied although one answer had {gap}",
    )
    yield replace(
        miss,
        name=f"wrong_choice.{step}",
        counts="prefers_b",
        meaning=f"calls that chose against the answer with {gap}",
        fault=f"The judge prefers the worse answer, although the other has {gap}.",
    )


FALSE_PREFERENCE = ("dc", "pfp", "osc", "raw_delta0")
NOTICEABLE = 0.05


def for_slot_bias(judge: Judge, usual: str) -> Advice:
    if judge.kind.scores:
        return Advice("Its scores change between calls. Treat close ones as a tie: --judge-margin.")
    if judge.settings.both_orders:
        return Advice(f"Asking in both orders leaves its noise. {usual}")
    return Advice(
        "Asking in both orders should remove most of it, if the judge can tell better from worse.",
        ("--judge-both-orders",),
    )


def under_strict(judge: Judge, metrics: Mapping[str, Metric]) -> Iterator[Remedy]:
    """What the strict instruction was measured to do, where that helps."""
    value = {name: metric.value for name, metric in metrics.items() if metric.value is not None}
    names = (*FALSE_PREFERENCE, "sensitivity.1", "sensitivity.5")
    strict = {name: value[f"strict.{name}"] for name in names if f"strict.{name}" in value}
    if any(value.get(name, 0) - strict.get(name, 1) > NOTICEABLE for name in ("dc", "raw_delta0")):
        yield Remedy(
            name="strict",
            summary="Add the instruction to call a tie unless certain.",
            basis="measured",
            effects=strict,
            command=judge.command("--judge-strict"),
        )
