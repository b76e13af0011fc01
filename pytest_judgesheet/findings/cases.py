"""The cases that a datasheet shows: draws that went against the judge."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from pytest_judgesheet.findings.gates import culprits
from pytest_judgesheet.findings.shrink import Shrunk
from pytest_judgesheet.measure.datasheet import Case, Gate
from pytest_judgesheet.measure.evidence import Drawn
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.measure.outcome import Outcome
from pytest_judgesheet.measure.properties import Property
from pytest_judgesheet.stimuli.pair import Label
from pytest_judgesheet.suites.suite import Suite
from pytest_judgesheet.text import excerpt

PER_GATE = 2
OF_OWN_DATA = 10
"""Users mend their prompt with these, so they are shown for a gate that passed too."""

# What was right in a built-in draw, from what its property counts and which way is better.
_EXPECTED: Mapping[tuple[object, str | None], Label] = {
    ("prefers_a", "higher"): "a",
    ("prefers_b", "lower"): "a",
    ("fails", "higher"): "fail",
    ("passes", "lower"): "fail",
    ("fails", "lower"): "pass",
}


def cases(
    suite: Suite, drawn: Drawn, gates: Mapping[Limit, Gate], shrunk: Mapping[Limit, Shrunk | None]
) -> Iterator[Case]:
    for limit, gate in gates.items():
        declared = suite.properties[limit.metric]
        if gate.result not in ("fail", "inconclusive") or declared.shows:
            continue
        if small := shrunk.get(limit):
            shown = {"note": f"shrunk to {small.difference}", "reproducer": small.reproducer}
            yield _case(suite, declared, small.outcome).model_copy(update=shown)
        faults, unread = culprits(limit, declared, drawn)
        for outcome in (faults[:1] + unread[:1] + faults[1:2])[: PER_GATE - bool(small)]:
            yield _case(suite, declared, outcome)
    for declared, outcomes in own_faults(suite, drawn):
        yield from (_case(suite, declared, outcome) for outcome in outcomes[:OF_OWN_DATA])


def own_faults(suite: Suite, drawn: Drawn) -> Iterator[tuple[Property, list[Outcome]]]:
    """Each property on the user's own data, with every draw that went against the judge."""
    for declared in suite.properties.values():
        if declared.shows:
            against = Limit(declared.name, "<=" if declared.better == "lower" else ">=", 0)
            faults, unread = culprits(against, declared, drawn)
            yield declared, list({id(each): each for each in faults + unread}.values())


def whole_own_cases(suite: Suite, drawn: Drawn) -> Iterator[Case]:
    for declared, outcomes in own_faults(suite, drawn):
        yield from (_case(suite, declared, outcome, cut=str) for outcome in outcomes)


def _case(
    suite: Suite, declared: Property, outcome: Outcome, cut: Callable[[str], str] = excerpt
) -> Case:
    """Answer a is the one that was shown first."""
    stimulus, swapped = outcome.stimulus, outcome.calls[0].swapped
    shown = stimulus.shown
    first, *second = map(cut, shown.answers[:: -1 if swapped else 1])
    expected = stimulus.label
    if not expected and declared.name in suite.declared and not stimulus.before:
        expected = _EXPECTED.get((declared.counts, declared.better))
        expected = None if second and expected != "a" else expected
    if swapped and expected in ("a", "b"):
        expected = "b" if expected == "a" else "a"
    before = None
    if stimulus.before and outcome.earlier:
        original = replace(stimulus, shown=stimulus.before, before=None)
        before = _case(suite, declared, Outcome(original, (outcome.earlier,)), cut)
    fields = suite.judge.backend.pick(shown.fields, stimulus.name)
    return Case(
        metric=declared.name,
        task=stimulus.task,
        note=stimulus.note,
        question=cut(shown.question),
        answer_a=first,
        answer_b="".join(second),
        alone=not second,
        expected=expected,
        fields={name: cut(text) for name, text in fields.items()},
        verdicts=list(outcome.verdicts),
        scores=list(outcome.calls[0].scores),
        replies=[cut(call.reply) for call in outcome.calls],
        lines=[line for call in outcome.calls for line in call.lines],
        before=before,
    )
