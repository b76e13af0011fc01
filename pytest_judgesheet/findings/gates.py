"""A gate's result, with the message that explains anything but a pass."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from textwrap import indent

from pytest_judgesheet.findings.case_words import about, journal_lines, what_it_did
from pytest_judgesheet.findings.cases import case_of, culprits
from pytest_judgesheet.findings.shrink import Shrunk
from pytest_judgesheet.judges.request import Cause
from pytest_judgesheet.measure.datasheet import Baseline, Case, Gate, Metric, Result
from pytest_judgesheet.measure.evidence import (
    Drawn,
    Evidence,
    Figure,
    measure,
    result_of,
    spans_gates,
    tally_of,
    unfinished,
    why_spared,
)
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.measure.outcome import Outcome
from pytest_judgesheet.measure.rates import Advice, Quantity, Tally
from pytest_judgesheet.suites.suite import Suite
from pytest_judgesheet.text import figure, one_line, printable

_WORST_FIRST: tuple[Result, ...] = ("fail", "not_measured", "inconclusive", "pass")


def worst(results: Iterable[Result]) -> Result:
    return min(results, key=_WORST_FIRST.index, default="not_measured")


def gate(suite: Suite, drawn: Drawn, limit: Limit, found: Sequence[str] = ()) -> Gate:
    """`found` is what was learnt by looking into a failure."""
    declared = suite.properties[limit.metric]
    result, metric = result_of(limit, declared, drawn), measure(declared, drawn)
    tally = tally_of(declared, drawn)
    bare = Gate(
        metric=limit.metric,
        op=limit.op,
        limit=limit.value,
        result=result,
        guaranteed=_is_guaranteed(limit, declared, drawn),
    )
    if result == "pass":
        return bare
    if (arm := declared.arms[0]).length == 0:
        fault, advice = f"{limit.metric} had nothing to ask.", f"It needs {arm.needs}."
        return bare.model_copy(update={"message": f"{fault} {advice}", "advice": advice})
    if result == "not_measured" or metric is None:
        spared = why_spared(declared, drawn)
        why = spared or unfinished(declared, drawn) or "No reply gave it a value."
        message = f"{limit.metric} was not measured. {why}"
        return bare.model_copy(update={"message": message, "spared": bool(spared)})
    faults, unread = culprits(limit, declared, drawn)
    more, fault = None, _fault(limit, declared, faults, unread)
    if tally and result == "inconclusive":
        more, fault = more_calls(suite, drawn, limit), ""
        advice, command = way_out(suite, drawn, limit, metric)
    else:
        advised = suite.advice(limit, drawn)
        if len(unread) <= len(faults):
            fault = advised.fault or fault
        elif not any(arm.costly for arm in declared.arms):
            advised = Advice(for_unreadable(unread))
        advice, command = _with_command(suite, limit, advised)
    lines = [
        fault,
        *what_was_measured(limit, metric, tally),
        *(example(case_of(suite, declared, x)) for x in faults[:1] + unread[:1]),
        causes(unread),
        *found,
        advice,
        command and f"  {command}",
    ]
    said = {"fault": fault, "advice": advice, "command": command, "more_calls": more}
    return bare.model_copy(update={"message": "\n".join(filter(None, lines)), **said})


def _is_guaranteed(limit: Limit, declared: Quantity, drawn: Drawn) -> bool:
    """A count of slices is, since the range covers only those that have passed their own test."""
    rule = drawn[declared.arms[0].name].rule
    if isinstance(declared, Figure):
        return bool(declared.diagnose) and rule.sequential
    return rule.tests(limit)


def of_parts(limit: Limit, parts: list[Gate]) -> Gate:
    """A gate that its parts decide. The first with the worst result speaks for it."""
    result = worst(part.result for part in parts)
    more = [part.more_calls for part in parts if part.more_calls]
    own = {
        "metric": limit.metric,
        "op": limit.op,
        "limit": limit.value,
        "guaranteed": all(part.guaranteed for part in parts),
        "more_calls": sum(more) if result == "inconclusive" and more else None,
        "parts": parts,
    }
    return next(part for part in parts if part.result == result).model_copy(update=own)


def _fault(
    limit: Limit, declared: Quantity, faults: Sequence[Outcome], unread: Sequence[Outcome]
) -> str:
    if len(unread) > len(faults) and not spans_gates(declared):
        return unreadable(unread)
    usual = (declared.better == "lower") == (limit.op == "<=")
    return declared.fault if usual and declared.fault else f"The judge misses the gate {limit}."


def _with_command(suite: Suite, limit: Limit, advice: Advice) -> tuple[str, str]:
    if not (advice.text and advice.again):
        return advice.text, ""
    lead = " Try:" if advice.options else " Then measure it again:"
    text = advice.text if advice.text.endswith(":") else advice.text + lead
    stated = limit.metric in suite.from_tests
    return text, suite.judge.command(*advice.options, own_tests=stated)


SAY_WHERE = "name its key or heading with --judge-verdict, or its form with --judge-format."
_FOR_INVALID = {
    Cause.CUT_OFF: "Ask for a shorter reply, or allow more: --judge-param=max_tokens=4000.",
    Cause.CONTEXT_OVERFLOW: "Give the model a longer context, or shorten the prompt.",
    Cause.EXCEPTION: "Fix what the function raises.",
    Cause.NO_PROBABILITY: "Ask for the verdict in one fixed form, or leave --judge-threshold out.",
    Cause.OFF_SCALE: "State the scale in the prompt, or correct --judge-scale. If your own "
    "pipeline sends it as a JSON schema, add --judge-format=schema.",
}
_WHY_INVALID = {
    Cause.CUT_OFF: "The judge's replies are cut off by the token limit.",
    Cause.CONTEXT_OVERFLOW: "The judge's context is too short for these answers.",
    Cause.EXCEPTION: "The judge raises an error on some answers.",
    Cause.NO_PROBABILITY: "Some of the judge's verdicts come with no probability.",
    Cause.OFF_SCALE: "The judge gives scores that are off its scale.",
}


def what_was_measured(limit: Limit, metric: Metric, tally: Tally | None) -> Iterator[str]:
    amount = f"on {metric.n} {metric.unit}"
    if tally and metric.low is not None and metric.high is not None:
        low, high = (figure(bound, limit.value) for bound in (metric.low, metric.high))
        amount = f"{_count(tally, tally.hits)}, interval {low} to {high}"
    bound = figure(limit.value, round(limit.value, 2))
    side = "limit" if limit.op == "<=" else "least allowed"
    value = metric.shown or figure(metric.value, limit.value)
    yield f"{limit.metric} is {value} ({amount}); the {side} is {bound}."
    yield f"  {limit.metric}: {metric.meaning}"
    if tally and tally.unread:
        yield f"{_count(tally, tally.unread)} could not be read, and count against the judge."


def _count(tally: Tally, share: float) -> str:
    calls = 2 if tally.declared.arm.unit == "pairs" else 1
    if calls == 1 or tally.by_call:
        return f"{share * calls:g} of {tally.weight * calls:g} calls"
    return f"{share:g} of {tally.n} pairs"


def example(case: Case) -> str:
    question = "" if case.task else f'"{one_line(case.question, 40)}"{", " * bool(case.note)}'
    unread = (reply for reply, x in zip(case.replies, case.verdicts, strict=True) if x is None)
    quoted = "".join(f': "{one_line(reply, 60)}"' for reply in islice(unread, 1))
    did = f"it {what_it_did(case)}{quoted}"
    return f"  e.g. {question}{one_line(about(case), 160)}: {did}  ({journal_lines(case)})"


def smallest_case(shrunk: Shrunk) -> Iterator[str]:
    yield f"The smallest difference that still sways it, found in {shrunk.calls} calls:"
    yield f"  {one_line(shrunk.difference, 200)}"
    yield "This test holds that pair, and fails while the judge is swayed:"
    yield indent(printable(shrunk.reproducer.rstrip()), "    ")


def causes(unread: Sequence[Outcome]) -> str:
    counts = ", ".join(f"{count} {cause.value}" for cause, count in _causes(unread))
    return counts and f"Invalid replies: {counts}."


def unreadable(unread: Sequence[Outcome]) -> str:
    """The fault of a judge that fails by its unreadable replies."""
    return _WHY_INVALID.get(_causes(unread)[0][0], "Some of the judge's replies cannot be read.")


def for_unreadable(unread: Sequence[Outcome]) -> str:
    usual = f"Ask for the verdict more plainly, or {SAY_WHERE}"
    return _FOR_INVALID.get(_causes(unread)[0][0], usual)


def _causes(unread: Sequence[Outcome]) -> list[tuple[Cause, int]]:
    calls = (call for outcome in unread for call in (*outcome.calls, outcome.earlier) if call)
    return Counter(call.cause for call in calls if call.cause and not call.verdict).most_common()


def drifted(drift: Baseline) -> Iterator[str]:
    for each in drift.metrics:
        if each.worse:
            was, now = figure(each.baseline), figure(each.value)
            yield f"  {each.metric} went from {was} to {now} (p = {each.p:.2g})."
    for change in drift.changed:
        yield f"Changed since then: {one_line(change, 200)}."
    if not drift.changed:
        yield "The model's name, the prompt and the tasks are as they were."


AFFORDABLE = 20_000
ROOM = 4
"""The estimate is met about half the time, so the command allows this many times as much."""


def more_calls(suite: Suite, drawn: Drawn, limit: Limit) -> int | None:
    """About how many more requests would decide the gate, if the rate stays as observed."""
    evidence = _evidence(suite, drawn, limit)
    more = _more_draws(evidence, limit)
    return more and _requests(suite, evidence, limit, more)


def way_out(suite: Suite, drawn: Drawn, limit: Limit, metric: Metric) -> tuple[str, str]:
    """The advice, and the command that goes on where more calls would help."""
    evidence = _evidence(suite, drawn, limit)
    more = _more_draws(evidence, limit)
    bound = metric.high if limit.op == "<=" else metric.low
    if bound is None:
        return f"No draw counted toward it. Remove it with --judge-gate={limit.metric}=off.", ""
    reach = math.ceil(bound * 100) if limit.op == "<=" else math.floor(bound * 100)
    unsure = "These calls cannot tell on which side of the limit the judge is."
    if metric.value is not None and not limit.allows(metric.value):
        unsure += " Its estimate is beyond the limit, so read the cases, and repair it first."
    else:
        unsure += (
            f" You can loosen the gate (they support {Limit(limit.metric, limit.op, reach / 100)}),"
            " or compare the estimate, with no guarantee, with --judge-rule=point."
        )
    if more is None:
        return f"{unsure} The rate is so near the limit that no affordable run would decide it.", ""
    calls = _requests(suite, evidence, limit, more)
    lead = f"{unsure} At this rate about {calls} more calls would decide it"
    if evidence.n == evidence.arm.length:
        what = "examples" if evidence.arm.new_answers == 1 or suite.material.examples else "pairs"
        needed = f"it needs about {metric.n + more} distinct {what}, and has {metric.n}"
        return f"{lead}, but there are no more {what}: {needed}.", ""
    return f"{lead}. To go on:", going_on(suite, drawn)


def going_on(suite: Suite, drawn: Drawn) -> str:
    """The command with enough draws and budget for every gate that is undecided so far."""
    results = [(each, *item) for each in list(drawn.values()) for item in each.results.items()]
    open_ = [(evidence, limit) for evidence, limit, result in results if result == "inconclusive"]
    wanted = (e.tallies[x.metric].n + ROOM * (_more_draws(e, x) or 0) for e, x in open_)
    # The option sets every gate's cap, and must lower none.
    cap = max(*wanted, *(suite.rule.cap(limit) for _, limit, _ in results))
    budget = suite.judge.settings.max_calls + sum(
        _requests(suite, evidence, limit, cap - evidence.tallies[limit.metric].n)
        for evidence, limit in open_
    )
    return suite.judge.command(
        f"--judge-max-draws={cap}", f"--judge-max-calls={budget}", own_tests=bool(suite.from_tests)
    )


def _evidence(suite: Suite, drawn: Drawn, limit: Limit) -> Evidence:
    return drawn[suite.rates[limit.metric].arm.name]


def _more_draws(evidence: Evidence, limit: Limit) -> int | None:
    sample = evidence.tallies[limit.metric].against(limit.op)
    if not sample.n:
        return None
    rate = sample.loss / sample.weight
    more = sample.draws_to_show(limit.tolerance, rate, evidence.rule.confidence)
    return more if more and more <= AFFORDABLE else None


def _requests(suite: Suite, evidence: Evidence, limit: Limit, counted: int) -> int:
    """What it takes for so many more draws to count toward a gate."""
    draws = math.ceil(counted * evidence.n / max(1, evidence.tallies[limit.metric].n))
    return draws * suite.requests_per_draw(evidence.arm)
