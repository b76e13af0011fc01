"""Long answers, and the length up to which a certificate holds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from pytest_judgesheet.measure.datasheet import Metric
from pytest_judgesheet.measure.evidence import Drawn, Figure
from pytest_judgesheet.measure.rates import Advice, Arm, Inquire, Quantity, Rate
from pytest_judgesheet.stimuli import edits, long
from pytest_judgesheet.stimuli.material import Material
from pytest_judgesheet.suites import probes

LONGEST_HELD = "range.words"
LONGEST = 2400
SHORTEST = 75
SIZE = 13
"""Long calls cost much, so even a whole datasheet stops where a flawless judge has passed."""
_MOST = 3 * SIZE
_TRIAL = 6
NEEDS = "a --judge-words above 0 that the tasks can fill"
_LESSON = "read each answer to its end"

type AtLength = Callable[[int], Rate]
type ArmAt = Callable[[int], Arm]


def properties(material: Material, short: str, equal: AtLength | None = None) -> Iterator[Quantity]:
    """`short` is the arm with the same flaw in short answers. `equal` gives the suite's own
    ceiling on long answers that have no flaw."""
    checkable = "error" in edits.flaws(material)
    arm_at = partial(_arm, material, checkable)
    if checkable:
        forms = [_shortened(_at_place(material, x, short), material, arm_at) for x in long.PLACES]
        arm = replace(arm_at(material.words), name="long.error", after=(short,), costly=True)
        anywhere = probes.probe(material, arm, "has a false point", "long answers", _LESSON)
        shorter = _in_between(anywhere, material, arm_at)
        gated = list(probes.by_form(forms, "is long and has a false point", shorter))
    else:
        arm = replace(arm_at(material.words), name="long.off_topic", after=(short,), costly=True)
        whole = probes.probe(material, arm, "is long and off topic", "long answers", _LESSON)
        gated = _at_every_length(whole, material, arm_at)
    if equal and material.kind.side_by_side:
        gated.append(_shortened(equal(material.words), material, lambda x: equal(x).arm))
    elif equal:
        gated += _at_every_length(equal(material.words), material, lambda x: equal(x).arm)
    for each in gated:
        yield replace(each, required=True) if material.words else probes.unmeasured(each, NEEDS)

    steps = {material.words: [each for each in gated if isinstance(each, Rate)]}
    while 0 < (words := max(steps)) < LONGEST:
        after = tuple(each.arm.name for each in steps[words])
        words = min(LONGEST, 2 * words)
        steps[words] = [_flawed_at(material, arm_at(words), words, after)]
        steps[words] += [_spot_check(equal(words), words, after)] if equal else []
        yield from steps[words]
    yield Figure(
        LONGEST_HELD,
        [each.arm for step in steps.values() for each in step],
        compute=partial(_longest, steps),
        test="range[words]",
        better="higher",
        needs="" if material.words else NEEDS,
        meaning="the longest answers, in words, on which the judge was shown to hold",
    )


def _flawed_at(material: Material, arm: Arm, words: int, after: tuple[str, ...]) -> Rate:
    arm = replace(arm, name=f"long.{words}", length=_MOST, after=after, costly=True)
    declared = probes.probe(material, arm, f"has {words:,} words", "", _LESSON)
    return replace(declared, at_least=None, stop_at=declared.gate, alarm=None, test=None)


def _spot_check(declared: Rate, words: int, after: tuple[str, ...]) -> Rate:
    """A few calls, so that a judge does not hold by failing all that is long, or by position."""
    name, size = f"{declared.name}.{words}", 2 if declared.arm.unit == "pairs" else 4
    arm = replace(declared.arm, name=name, size=size, after=after, is_spot_check=True)
    meaning = f"{declared.meaning}, at {words:,} words"
    declared = replace(declared, name=name, arm=arm, meaning=meaning, covers="", test=None)
    return replace(declared, at_most=None, stop_at=declared.gate)


def _shortened(declared: Rate, material: Material, arm_at: ArmAt) -> Rate:
    """The same, but that where it fails it looks for a length that the judge can take."""
    return replace(declared, inquire=partial(_shorten, material.words, arm_at))


def _at_every_length(longest: Rate, material: Material, arm_at: ArmAt) -> list[Quantity]:
    shorter = _in_between(longest, material, arm_at)
    whole = probes.also_holding(longest, {each.name: 0 for each in shorter})
    return [_shortened(whole, material, arm_at), *shorter]


def _in_between(longest: Rate, material: Material, arm_at: ArmAt) -> list[Rate]:
    """The same rate over the lengths that the longest would skip, if there are any."""
    if not (lengths := long.lengths_below(material)):
        return []
    name, clause = f"{longest.name}.shorter", f"at {lengths[-1]} to {material.words} words"
    drawn = partial(long.in_between, lambda words: arm_at(words).draws)
    arm = replace(longest.arm, name=name, draws=drawn)
    return [replace(probes.narrowed(longest, "shorter", clause), arm=arm)]


def _arm(material: Material, checkable: bool, words: int, places: Sequence[str] = ()) -> Arm:
    drawn = (
        partial(long.with_error, words, places or list(long.PLACES))
        if checkable
        else partial(long.off_topic, words)
    )
    return probes.arm_for(material, "long", drawn, SIZE, NEEDS)


def _at_place(material: Material, place: str, short: str) -> Rate:
    arm = _arm(material, True, material.words, [place])
    arm = replace(arm, name=f"long.error.{place}", after=(short,), costly=True)
    flaw = f"is long and has a false point at its {place}"
    return probes.probe(material, arm, flaw, "long answers", _LESSON)


def _shorten(words: int, arm_at: ArmAt, inquire: Inquire) -> Advice:
    tried = words // 2
    while tried >= SHORTEST and inquire(replace(arm_at(tried), size=_TRIAL)):
        tried //= 2
    tried = tried if tried >= SHORTEST else 0
    held = f"answers of {tried} words" if tried else "short answers"
    return Advice(
        f"It fails at {words} words, and held on {held} in a few calls. Give it a longer context "
        "or a stronger judge, or, if your answers are no longer than that, certify it for them:",
        (f"--judge-words={tried}",),
    )


def _longest(steps: Mapping[int, list[Rate]], drawn: Drawn, _: Sequence[Arm]) -> Metric | None:
    held = n = 0
    for words, step in steps.items():
        names = [each.arm.name for each in step]
        if not all(name in drawn and drawn[name].passed for name in names):
            break
        held, n = words, n + sum(drawn[name].n for name in names)
    return Metric(value=held, n=n, unit="calls") if held else None
