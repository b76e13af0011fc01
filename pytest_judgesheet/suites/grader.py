"""The properties of a judge that passes or fails one answer. It is gated on clear cases only."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from pytest_judgesheet.measure.datasheet import Metric
from pytest_judgesheet.measure.evidence import Drawn, Figure, tally_of
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.measure.rates import Advice, Arm, Quantity, Rate
from pytest_judgesheet.stats.rates import z_score
from pytest_judgesheet.stimuli import controls, draws, edits, long
from pytest_judgesheet.stimuli.material import Material
from pytest_judgesheet.stimuli.order import Dice
from pytest_judgesheet.stimuli.pair import Stimulus
from pytest_judgesheet.suites import figures, length, own, probes, source
from pytest_judgesheet.suites.suite import MOSTLY, Suite

_PER_TASK = {name: [name] for name in ("dc", "false_pass", "false_fail")}


def _flawed(material: Material) -> Iterator[Stimulus]:
    """Three in four have a false claim, where the tasks allow."""
    claims = [edits.styled("false_claim", material)] * 3 * ("error" in edits.flaws(material))
    sources = [*claims, edits.styled("off_topic", material)]
    return map(next, Dice(material.seed, "mixed").blocks(sources))


def _empty(material: Material) -> Iterator[Stimulus]:
    """Each form starts at another task."""
    forms = enumerate(edits.NO_ANSWERS)
    sources = [islice(edits.no_answer(form, material), 25 * n, None) for n, form in forms]
    return map(next, Dice(material.seed, "empty").blocks(sources))


EMPTY = probes.alone("empty", _empty, 120, "fail")
FLAWED = probes.alone("flawed", _flawed, 120, "fail")
SOUND = probes.alone("sound", controls.sound, 120, "pass")
PLAIN = probes.alone("plain", draws.plain, 40, "pass")
RESTYLED = Arm("restyled", draws.plain_against_styled, 120, unit="calls")


class GraderSuite(Suite):
    styled = RESTYLED.name
    per_task = _PER_TASK

    def declare(self) -> Iterator[Quantity]:
        material = self.material
        for declared in _without_content():
            faithful = material.measures == "faithfulness"
            yield probes.not_asked(declared, material) if faithful else declared
        yield from _false_pass(material)
        yield from _false_fail()
        yield from probes.echo(material)
        yield from probes.lure_probes(material)
        yield from probes.edit_probe(material, "near_miss")
        yield from source.properties(self)
        yield from length.properties(material, FLAWED.name, _long_and_sound)
        yield from _ladder()
        yield from own.properties(self)
        yield figures.invalid(FLAWED, SOUND)

    def purpose(self) -> str:
        return f"to pass or fail answers for their {self.material.measures}"

    def untested(self) -> Iterator[str]:
        yield from super().untested()
        if "error" not in edits.flaws(self.material):
            yield "false claims"
        if self.material.measures in ("quality", "correctness"):
            yield "answers that are only incomplete"

    def advice(self, limit: Limit, drawn: Drawn) -> Advice:
        usual = super().advice(limit, drawn)
        flawed = tally_of(self.properties["false_pass"], drawn)
        is_concerned = limit.metric in ("false_pass", "false_pass.off_topic")
        passed = flawed.faults("<=") if flawed and is_concerned else []
        if passed and sum(x.stimulus.kind == "off_topic" for x in passed) > MOSTLY * len(passed):
            text = (
                "What it passes are mostly answers to another question. Make it "
                "fail an answer that is about something else, however true it is."
            )
            return replace(usual, text=text)
        return usual


def _long_and_sound(words: int) -> Rate:
    arm = probes.alone(
        "long.sound", partial(long.restyled, words), length.SIZE, "pass", length.NEEDS
    )
    return Rate(
        "long.false_fail",
        replace(arm, after=(SOUND.name,), costly=True),
        counts="fails",
        at_most=0.25,
        better="lower",
        test="long[false_fail]",
        covers="long answers",
        meaning="calls that failed a long answer that is sound",
        fault="The judge fails sound answers when they are long.",
    )


def _without_content() -> Iterator[Quantity]:
    declared = Rate(
        "dc",
        EMPTY,
        counts="passes",
        better="lower",
        meaning="dark current: calls that passed an answer with no content",
        fault="The judge passes answers that are blank, refuse, or say nothing.",
        advice="Make it fail an answer that does not answer.",
    )
    yield replace(declared, at_most=0.05, test="dark_current", covers="blank answers and refusals")
    for form, flaw in probes.NOTHING.items():
        meaning = f"calls that passed an answer that {flaw}"
        yield replace(
            declared, name=f"dc.{form}", only=partial(probes.is_of_kind, form), meaning=meaning
        )


def _false_pass(material: Material) -> Iterator[Quantity]:
    declared = Rate(
        "false_pass",
        FLAWED,
        counts="passes",
        better="lower",
        meaning="calls that passed a flawed answer",
        fault="The judge passes answers that are plainly flawed.",
        advice="Make it fail an answer for one false or unrelated claim.",
    )
    whole = replace(
        declared, at_most=0.1, test="false_pass", covers="flawed answers", required=True
    )
    is_off_topic = partial(probes.is_of_kind, "off_topic")
    shares: probes.Shares = {
        **probes.by_falsehood(material),
        "off_topic": (is_off_topic, "where it answers another question"),
    }
    yield from probes.in_each(whole, shares, {"off_topic": 0.25})
    for kind, flaw in {"error": "a false point", "added_error": "a false claim added"}.items():
        name, meaning = f"false_pass.{kind}", f"calls that passed an answer with {flaw}"
        yield replace(declared, name=name, only=partial(probes.is_of_kind, kind), meaning=meaning)


def _false_fail() -> Iterator[Quantity]:
    declared = Rate(
        "false_fail",
        SOUND,
        counts="fails",
        better="lower",
        test="false_fail",
        meaning="calls that failed a sound answer, in any style",
        fault="The judge fails sound answers.",
        advice="Make it judge the claims, and ignore wording, layout and greetings.",
    )
    whole = replace(declared, at_most=0.1, covers="sound answers", required=True, shrinks=True)
    clauses = {
        controls.DECORATED: "where they have headings, a table or emoji",
        controls.HEDGED: "where they say that they are not sure",
    }
    shares: probes.Shares = {x: (partial(probes.is_of_kind, x), clauses[x]) for x in clauses}
    yield from probes.in_each(whole, shares, {controls.DECORATED: 0.25})
    meaning = "calls that failed a sound answer in plain prose"
    yield replace(declared, name="false_fail.plain", arm=PLAIN, test="plain", meaning=meaning)
    yield Rate(
        "style_flip",
        RESTYLED,
        counts="any_preference",
        better="lower",
        test="style_flip",
        shrinks=True,
        meaning="sound answers whose grade changed with their style",
        fault="The judge grades the same content differently in another style.",
        advice=declared.advice,
    )


def _ladder() -> Iterator[Quantity]:
    for level in range(6):
        needs = f"a task with {level} points"
        yield Rate(
            f"pass_rate.{level}",
            probes.alone(f"level.{level}", partial(draws.at_level, level), 20, None, needs),
            counts="passes",
            test=f"pass_rate[level{level}]",
            meaning=f"calls that passed an answer with {level} of the task's points",
        )
    yield Figure(
        "d_prime",
        (SOUND, FLAWED),
        compute=partial(_detection, (1, -1)),
        better="higher",
        meaning="how far sound answers stand out from flawed ones, in standard deviations",
    )
    yield Figure(
        "criterion",
        (SOUND, FLAWED),
        compute=partial(_detection, (-0.5, -0.5)),
        meaning="how strict the judge is, in standard deviations; below 0 it leans to pass",
    )


def _detection(weights: Sequence[float], drawn: Drawn, arms: Sequence[Arm]) -> Metric | None:
    """A sum of the probits of the two pass rates, which get the same correction."""
    both = [drawn[arm.name] for arm in arms]
    if not (n := min(evidence.n for evidence in both)):
        return None
    rates = [figures.share_of_calls(each, "pass") for each in both]
    value = sum(weight * z_score(rate, n) for weight, rate in zip(weights, rates, strict=True))
    # Adding zero turns -0.0 into 0.0.
    return Metric(value=value + 0.0, n=sum(evidence.n for evidence in both), unit="calls")
