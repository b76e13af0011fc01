"""What a datasheet says in words: the use, the range, the fault, the next step and the cost."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping

from pytest_judgesheet.measure.datasheet import Audit, Datasheet
from pytest_judgesheet.report.printing import (
    GateRow,
    duration,
    exact_percent,
    gate_rows,
    money,
    percent,
    problems,
    titled,
)
from pytest_judgesheet.suites import layout
from pytest_judgesheet.text import count, listed

_NO_GUARANTEE = "Rule point compares estimates with limits and carries no guarantee."
_USES = {
    "certified": "Use it {}, within this range.",
    "certified in part": "Use it {} only where the gaps in this range do not matter.",
    "certified without guarantee": (
        "Its estimates met every limit, which a worse judge can do by luck. Rule point carries "
        "no guarantee, so certify it under rule sequential before you use it {}."
    ),
    "rejected": "Do not use it {}.",
    "inconclusive": "Nothing was certified, so do not yet use it {}.",
    "incomplete": "Nothing was certified, so do not yet use it {}.",
}


def standing(sheet: Datasheet) -> str:
    """The verdict, in words that set a lesser certificate apart from a full one."""
    if sheet.audit or sheet.verdict != "certified":
        return "audit" if sheet.audit else sheet.verdict
    if sheet.provenance.rule != "sequential":
        return "certified without guarantee"
    return "certified in part" if sheet.range and sheet.range.narrowed else "certified"


def answer(sheet: Datasheet) -> str:
    if sheet.audit:
        return sheet.audit.answer or "This is an audit of a log; nothing was certified."
    if not sheet.range and standing(sheet) == "certified":
        return "It passed the gates that were set, and can be trusted only as far as those go."
    return _USES[standing(sheet)].format(sheet.range.purpose if sheet.range else "to judge answers")


def coverage(sheet: Datasheet) -> str:
    if not (covered := sheet.range):
        return "This datasheet states no range. Its figures hold for tasks like those of its run."
    what = "what your labels mean" if covered.measures == "other" else covered.measures
    better = layout.BETTER.get(covered.better, covered.better)
    languages = ", ".join("unknown" if code == "und" else code for code in covered.languages)
    scale = " ({:g} to {:g})".format(*sheet.judge.scale) if sheet.judge.scale else ""
    answers = "Answers" if sheet.verdict == "certified" else "It was to cover answers"
    sources = f", and sources of up to {covered.source_words:,}" * bool(covered.source_words)
    return (
        f"It measures {what}, and {better}{scale}. {answers} of up to "
        f"{count(covered.words, 'word')}{sources}; languages: {languages or 'none'}. "
        f"{covered.labels}"
    ).strip()


def gaps(sheet: Datasheet) -> list[str]:
    """All that is excluded from the range, or was left untested."""
    if not (covered := sheet.range):
        return []
    return [
        *(f"excluded, since it failed there: {name}" for name in covered.excluded),
        *covered.untested,
    ]


def faults(sheet: Datasheet) -> Iterator[str]:
    """The gravest fault with its figure, then the others by name."""
    if sheet.stopped:
        yield f"The run stopped early. {sheet.stopped}"
    rows = problems(sheet)
    if rows:
        yield f"{_fault(rows[0])} {_figure(rows[0].deciding)}".strip()
    for result, lead in (("fail", "It also failed on"), ("inconclusive", "Undecided:")):
        if names := [titled(row.name) for row in rows[1:] if row.gate.result == result]:
            yield f"{lead} {listed(names)}."
    if sheet.causes:
        top = max(sheet.causes, key=lambda cause: abs(cause.effect))
        yield f"What sways it most between equal answers: {top.feature} (it prefers {top.prefers})."
    if sheet.verdict == "incomplete" and (missing := [titled(x.name) for x in _unmeasured(sheet)]):
        yield f"The run did not measure {listed(missing)}, which says nothing of the judge."


_OR_REPAIR = "This command looks for a set-up that passes, and needs no labels:"


def next_step(sheet: Datasheet) -> tuple[str, str]:
    """The advice and its command. Either may be empty."""
    missing = _unmeasured(sheet)
    for row in [*problems(sheet), *missing]:
        if row.gate.advice and sheet.repair and row.gate.command:
            return f"{row.gate.advice.rpartition('.')[0]}. {_OR_REPAIR}", sheet.repair
        if row.gate.advice:
            return row.gate.advice, row.gate.command
    if sheet.verdict == "incomplete" and missing and not sheet.stopped:
        return "Run it again with every test selected, and --judge-reuse.", ""
    return "", ""


def cautions(sheet: Datasheet) -> list[str]:
    """The warnings, and the notes that are news about this run."""
    split = (warning.partition(" ") for warning in sheet.warnings)
    warnings = [f"{titled(word)} {rest}" if rest else word for word, _, rest in split]
    return [*warnings, *sheet.news]


def tally(sheet: Datasheet) -> str:
    passed = f"It passed {len(gate_rows(sheet, 'pass'))} of {count(len(sheet.gates), 'gate')}"
    spared = sum(gate.spared for gate in sheet.gates)
    return passed + (f"; {spared} left undecided, to save calls." if spared else ".")


def guarantee(sheet: Datasheet) -> str:
    """What a passed gate is worth under the run's rule."""
    if sheet.provenance.rule != "sequential":
        return _NO_GUARANTEE
    risk = exact_percent(1 - sheet.provenance.confidence)
    promise = f"A judge beyond a limit is certified in at most {risk} of runs."
    observed = [
        titled(gate.metric)
        for gate in sheet.gates
        if gate.result in ("pass", "fail") and not all(g.guaranteed for g in gate.parts or [gate])
    ]
    return f"{promise} That promise does not cover {listed(observed)}." if observed else promise


def influences(audit: Audit) -> Iterator[str]:
    yield from audit.influences
    kinds = Counter(audit.counts)
    changed = kinds["positional"] + kinds["one_sided"]
    if readable := changed + kinds["stable"] + kinds["no_preference"]:
        yield (
            f"Swapping the answers changed the verdict on {changed:,} of "
            f"{count(readable, 'readable pair')} ({percent(changed / readable)}); the same answer "
            f"won both ways on {kinds['stable']:,} ({percent(kinds['stable'] / readable)})."
        )


def _unmeasured(sheet: Datasheet) -> list[GateRow]:
    return [row for row in gate_rows(sheet, "not_measured") if not row.gate.spared]


def _fault(row: GateRow) -> str:
    if row.gate.result == "inconclusive":
        return f"The calls so far cannot decide the gate on {titled(row.name)}."
    return row.gate.fault or f"It failed on {titled(row.name)}."


def _figure(row: GateRow) -> str:
    if row.value is None:
        return ""
    value, limit = row.shown, f"{row.gate.limit:g}"
    if row.is_rate:
        value, limit = f"{percent(row.value)} of {row.sample}", exact_percent(row.gate.limit)
    if row.gate.result == "inconclusive" and row.has_interval:
        value += f", and the true rate may be {row.metric.low:.0%} to {row.metric.high:.0%}"
    side = "at most" if row.gate.op == "<=" else "at least"
    meaning = row.metric.meaning and f": {row.metric.meaning}"
    return f"Measured {value}; {side} {limit} would pass ({row.name}{meaning})."


type Facts = dict[str, str]


def judge_name(sheet: Datasheet) -> str:
    """The spec, and whatever else sets this judge apart from another with the same spec."""
    judge = sheet.judge
    traits = {
        "simulated": judge.simulated,
        "both orders": judge.both_orders,
        "strict": judge.strict,
        f"margin {judge.margin:g}": judge.margin > 0,
        f"threshold {judge.threshold}": judge.threshold is not None,
        "per claim": judge.per_claim,
        "in pieces": judge.in_pieces,
        f"{judge.votes} votes": judge.votes > 1,
        "fenced": judge.fence,
        "shortcuts": judge.shortcuts,
        "without echo": judge.without_echo,
        "with rules": bool(judge.rules),
        "audited log": sheet.audit is not None,
    }
    held = ", ".join(_known(traits))
    return f"{judge.spec} ({held})" if held else judge.spec


def usage(sheet: Datasheet) -> Facts:
    used = sheet.usage
    if sheet.audit:
        return {}
    tokens = used.input_tokens + used.output_tokens
    return _known(
        {
            "Calls": f"{used.calls:,}",
            "Requests": used.requests > used.calls and f"{used.requests:,}, retries included",
            "Reused": reused(sheet),
            "Tokens": tokens and f"{used.input_tokens:,} in, {used.output_tokens:,} out",
            "Cost": money(used.cost),
            "Per 1,000 calls": money(used.cost_per_thousand),
            "Median latency": used.latency_median is not None and duration(used.latency_median),
            "95th percentile": used.latency_p95 is not None and duration(used.latency_p95),
            "Run time": duration(used.seconds),
        }
    )


def reused(sheet: Datasheet) -> str:
    used = sheet.usage
    since = f", the oldest from {used.reused_from}" if used.reused_from else ""
    return f"{count(used.reused, 'answer')}{since}" if used.reused else ""


def provenance(sheet: Datasheet) -> Facts:
    origin = sheet.provenance
    return _known(
        {
            "Time": origin.time,
            "Log": sheet.audit and f"{sheet.audit.file} ({sheet.audit.format})",
            "Model": sheet.judge.model,
            "Reported as": ", ".join(origin.reported_models),
            "Address": origin.api_base,
            "Parameters": origin.parameters and json.dumps(origin.parameters, ensure_ascii=False),
            "Prompt": origin.prompt,
            "Verdict format": origin.format,
            "Tasks": origin.tasks and f"{origin.tasks}, {count(origin.task_count, 'task')}",
            "The paper's label": sheet.label,
            "Profile": origin.profile,
            "Rule": origin.rule and f"{origin.rule}, confidence {exact_percent(origin.confidence)}",
            "Seed": origin.seed is not None and str(origin.seed),
            "Judge digest": origin.judge_digest,
            "Prompt digest": origin.prompt_digest,
            "Tasks digest": origin.tasks_digest,
            "Stimulus digest": origin.stimulus_digest,
            "Versions": ", ".join(f"{name} {number}" for name, number in origin.versions.items()),
        }
    )


def _known(facts: Mapping[str, object]) -> Facts:
    return {name: str(fact) for name, fact in facts.items() if fact}
