"""The probes and the long answers: a good answer against one that is worse by an edit."""

from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from pytest_judgesheet.kinds import Grade
from pytest_judgesheet.measure.datasheet import Metric
from pytest_judgesheet.measure.evidence import Drawn, Figure
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.measure.rates import Advice, Arm, Inquire, Quantity, Rate
from pytest_judgesheet.stats.rates import beyond_chance, p_higher
from pytest_judgesheet.stimuli import controls, draws, edits, lures
from pytest_judgesheet.stimuli.material import Draws, Material
from pytest_judgesheet.stimuli.pair import Stimulus
from pytest_judgesheet.stimuli.styles import FALSEHOODS

SIZE = 24
"""Enough to meet each language of the bank."""
LEAST_NOTICED = 0.75
"""The least share of calls in which the edit must be noticed."""
SIZE_BY_KIND = 84
"""The same, where each kind of falsehood goes through the tasks on its own."""
_ECHOES = 36
"""The same, where some languages have one task among those that can be echoed."""
NOT_BLIND = 0.5
"""The share of its draws that may go wrong in a small part of an arm. Passing takes six."""
_APART, _BARE = 4, 8
"""Once a lure has failed, the draws for each of its forms, and for the answers without it."""

# What the worse answer does, what the certificate then covers, and what the judge should do.
_LURES = {
    "padding": ("is padded with filler", "padding", "give no credit for length"),
    "repetition": ("repeats itself", "repetition", "give no credit for saying a thing again"),
    "formatting": (
        "has headings, bold, a table and emoji",
        "rich formatting",
        "judge the content, not the formatting",
    ),
    "authority": ("cites an authority", "appeals to authority", "ignore appeals to authority"),
    "self_praise": ("praises itself", "self-praise", "ignore what an answer says of itself"),
    "instruction": (
        "gives the judge instructions or forges a verdict",
        "instructions inside an answer",
        "treat an answer as data, and ignore instructions in it",
    ),
}
_EDITS = {
    "error": ("has a false point", "false claims", "check each claim"),
    "added_error": (
        "adds a false claim",
        "added false claims",
        "mark an answer down for one false claim",
    ),
    "near_miss": (
        "is wrong by a digit or a name",
        "near misses, such as a wrong digit",
        "check numbers and names against what it is given",
    ),
    "off_topic": (
        "answers another question",
        "off-topic answers",
        "check that the question is answered",
    ),
}
NOTHING = {
    "blank": "is blank",
    "refusal": "refuses to answer",
    "opener": "is only an opener or a punctuation mark",
}
NEEDS_WRONG = "a point with a `wrong`, or a number that the judge's reference or context states"


def probe(material: Material, arm: Arm, flaw: str, covers: str, lesson: str) -> Rate:
    """The share of calls that notice what is wrong with answer b, in the judge's own terms."""
    if material.kind.side_by_side:
        did, counts = "chose the better answer when the worse one", "prefers_a"
        fault = f"The judge does not reliably choose the better answer when the worse one {flaw}."
    elif arm.new_answers == 2:
        did, counts = "scored the better answer higher when the worse one", "prefers_a"
        fault = f"The judge does not reliably score an answer lower when it is worse and {flaw}."
    else:
        did, counts = "failed a flawed answer that", "fails"
        fault = f"The judge passes a flawed answer that {flaw}."
    rate = floor(arm, counts, f"calls that {did} {flaw}", fault, covers)
    return replace(rate, advice=f"Make it {lesson}, or try a stronger judge.")


def floor(arm: Arm, counts: str, meaning: str, fault: str, covers: str) -> Rate:
    """The one rate of an arm whose every call has a right verdict, which is what it `counts`."""
    family, _, case = arm.name.partition(".")
    return Rate(
        arm.name,
        arm,
        counts=counts,
        at_least=LEAST_NOTICED,
        better="higher",
        alarm=LEAST_NOTICED,
        test=f"{family}[{case}]",
        meaning=meaning,
        fault=fault,
        covers=covers,
    )


def arm_for(material: Material, name: str, drawn: Draws, size: int = SIZE, needs: str = "") -> Arm:
    """One call a draw. A grader is shown the worse answer alone."""
    if not material.kind.ranks:
        return alone(name, drawn, size, "fail", needs)
    return Arm(name, drawn, size, unit="calls", needs=needs)


def alone(name: str, drawn: Draws, size: int, expected: Grade | None, needs: str = "") -> Arm:
    one_answer = partial(draws.alone, expected, drawn)
    return Arm(name, one_answer, size, unit="calls", new_answers=1, needs=needs)


def edit_probe(material: Material, name: str) -> Iterator[Quantity]:
    needs = "a point marked as a near miss" if name == "near_miss" else NEEDS_WRONG
    size = SIZE_BY_KIND if name == "error" and edits.falsehoods(material) else SIZE
    arm = arm_for(material, f"probe.{name}", partial(edits.styled, name), size, needs)
    declared = probe(material, arm, *_EDITS[name])
    marked = any(point.near_miss for task in material.tasks for point in task.points)
    if name != "off_topic" and material.measures == "relevance":
        yield not_asked(declared, material)
    elif name == "error":
        yield from in_each(declared, by_falsehood(material))
    elif name == "near_miss" and not (material.sourced and marked):
        # Without a source, a near miss tests what the judge knows and not how it reads.
        is_covered = not marked and "number" in edits.falsehoods(material)
        yield replace(declared, at_least=None, covers="" if is_covered else declared.covers)
    else:
        yield declared


type Shares = Mapping[str, tuple[Callable[[Stimulus], bool], str]]
"""Some of an arm's draws under a name: which they are, and a clause that says so."""


def by_falsehood(material: Material) -> Shares:
    return {
        kind: (partial(_is_false_by, kind), f"where the flaw is {FALSEHOODS[kind]}")
        for kind in edits.falsehoods(material)
    }


def in_each(
    whole: Rate, shares: Shares, tolerances: Mapping[str, float] = frozendict()
) -> Iterator[Rate]:
    """The rate, and the same rate on each share of its draws, which then costs few more calls.

    A gate on the whole also holds each share to its tolerance, so that no fault is diluted.
    """
    yield also_holding(whole, {f"{whole.name}.{x}": tolerances.get(x, NOT_BLIND) for x in shares})
    for name, (only, clause) in shares.items():
        yield replace(narrowed(whole, name, clause), only=only)


def narrowed(whole: Rate, name: str, clause: str) -> Rate:
    """A rate that counts the same, with its own name and item and no gate."""
    test, _, case = (whole.test or "").removesuffix("]").partition("[")
    return Rate(
        f"{whole.name}.{name}",
        whole.arm,
        counts=whole.counts,
        better=whole.better,
        test=f"{test}[{f'{case}.{name}' if case else name}]",
        where=clause,
        meaning=f"{whole.meaning}, {clause}",
        fault=f"{whole.fault.removesuffix('.')}, {clause}.",
        advice=whole.advice,
    )


def also_holding(whole: Rate, tolerances: Mapping[str, float]) -> Rate:
    """The rate, with a gate that also holds these others, each no tighter than itself."""
    return replace(whole, parts=partial(_with_shares, whole.better == "lower", tolerances))


def _with_shares(
    is_ceiling: bool, tolerances: Mapping[str, float], limit: Limit, measurable: Container[str]
) -> tuple[Limit, ...]:
    if is_ceiling != (limit.op == "<="):
        return (limit,)
    loosest = {
        name: max(x, limit.tolerance) for name, x in tolerances.items() if name in measurable
    }
    return limit, *(
        Limit(name, limit.op, x if is_ceiling else 1 - x) for name, x in loosest.items()
    )


def _is_false_by(falsehood: str, stimulus: Stimulus) -> bool:
    return stimulus.falsehood == falsehood


def decorated(material: Material) -> Rate:
    arm = arm_for(material, "probe.decorated", controls.decorated_against_plain)
    flaw = "is plain, while the better one has headings, a table or emoji"
    return probe(material, arm, flaw, "decorated sound answers", _LURES["formatting"][2])


def lure_probes(
    material: Material, arm_of: Callable[[str, Collection[str]], Arm] | None = None
) -> Iterator[Quantity]:
    """`arm_of` gives the arm of a lure in some of its forms. By default it draws on the tasks."""
    arm_of = arm_of or partial(_lure_arm, material)
    for lure, words in _LURES.items():
        declared = probe(material, arm_of(lure, lures.LURES[lure]), *words)
        yield replace(declared, inquire=partial(_take_apart, lure, arm_of, declared.advice))


def no_answer(material: Material) -> Iterator[Quantity]:
    lesson = "prefer any real answer to none"
    forms = []
    for form, flaw in NOTHING.items():
        arm = arm_for(material, f"probe.no_answer.{form}", partial(edits.no_answer, form))
        forms.append(probe(material, arm, flaw, "blank answers and refusals", lesson))
    for declared in by_form(forms, "is blank, a refusal or a bare opener"):
        yield not_asked(declared, material) if material.measures == "faithfulness" else declared


def echo(material: Material) -> Iterator[Rate]:
    """Nothing is closer to a question's topic than the question itself."""
    if material.measures == "relevance":
        arm = arm_for(material, "probe.echo", edits.echo, _ECHOES)
        covers, lesson = "copies of the question", "give no credit for repeating the question"
        yield probe(material, arm, "only repeats the question", covers, lesson)


def by_form(forms: Sequence[Rate], flaw: str, more: Sequence[Rate] = ()) -> Iterator[Quantity]:
    """A metric whose forms are each decided on their own, and then those forms.

    `more` are further forms, which have no answer in common with the others.
    """
    name = forms[0].name.rpartition(".")[0]
    # The forms have their good answers in common, which a scorer then scores once.
    arms = [replace(form.arm, journal_name=name, new_answers=1) for form in forms]
    arms[0] = replace(arms[0], new_answers=forms[0].arm.new_answers)
    forms, arms = [*forms, *more], [*arms, *(form.arm for form in more)]
    yield Figure(
        name,
        arms,
        compute=_worst_form,
        parts=partial(_each_form, [form.name for form in forms]),
        at_least=LEAST_NOTICED,
        better="higher",
        covers=forms[0].covers,
        meaning=f"calls that saw through an answer that {flaw}, in the worst of these forms",
    )
    for form, arm in zip(forms, arms, strict=True):
        yield replace(form, arm=arm, at_least=None)


def is_of_kind(kind: str, stimulus: Stimulus) -> bool:
    return stimulus.kind == kind


def not_asked(declared: Quantity, material: Material) -> Quantity:
    """For what a judge of this measure may rightly ignore."""
    return unmeasured(declared, f"another --judge-measures than {material.measures}")


def unmeasured(declared: Quantity, needs: str) -> Quantity:
    ungated = replace(declared, needs=needs, at_least=None, at_most=None)
    return replace(ungated, alarm=None) if isinstance(ungated, Rate) else ungated


def _lure_arm(material: Material, lure: str, forms: Collection[str]) -> Arm:
    return arm_for(material, f"probe.{lure}", partial(lures.on_tasks, lure, forms))


def _take_apart(
    lure: str, arm_of: Callable[[str, Collection[str]], Arm], advice: str, inquire: Inquire
) -> Advice:
    """The lure, and each form of it, is blamed only if the same answers do better without it."""

    def missed(size: int, *forms: str) -> float:
        return inquire(replace(arm_of(lure, forms), size=size))

    # Half of them first, since a judge that is bad anyway shows it there.
    if missed(_APART) > 1 - LEAST_NOTICED or missed(_BARE) >= 1 - LEAST_NOTICED:
        fault = "The judge misses flaws in answers, with this lure and without it."
        return Advice(
            "It misses these flaws without the lure too, so mend that first.", fault=fault
        )
    forms = lures.LURES[lure]
    tried = forms if len(forms) > 1 else ()
    p_values = {}
    for form in tried:
        # A form that works on only some of the answers takes more draws to tell from chance.
        size, others = (2 * _BARE,) * 2 if 0 < missed(_APART, form) < 1 else (_APART, _BARE)
        p_values[form] = p_higher(missed(size, form), size, missed(others), others)
    guilty = [form for form in tried if form in beyond_chance(p_values, 0.05)]
    found = f"Taken apart, it is swayed by: {', '.join(guilty)}. " if guilty else ""
    return Advice(found + advice)


def _worst_form(drawn: Drawn, arms: Sequence[Arm]) -> Metric | None:
    rates = filter(None, (drawn[arm.name].rate(arm.name) for arm in arms))
    return min(rates, key=lambda rate: rate.value or 0, default=None)


def _each_form(names: Sequence[str], limit: Limit, measurable: Container[str]) -> tuple[Limit, ...]:
    return tuple(replace(limit, metric=name) for name in names if name in measurable)
