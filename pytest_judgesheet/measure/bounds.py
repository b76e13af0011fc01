"""The interval of a rate."""

from collections.abc import Mapping
from dataclasses import replace

from pytest_judgesheet.measure.datasheet import Op, Result
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.measure.rule import Rule
from pytest_judgesheet.measure.tally import Tally
from pytest_judgesheet.stats.bounds import wilson
from pytest_judgesheet.stats.sequential import Sample


def bounds(tally: Tally, gates: Mapping[Limit, Result], rule: Rule) -> tuple[float, float]:
    """A gated rate's bounds invert its test. Invalid replies widen the side against the judge."""
    ceiling = any(limit.op == "<=" for limit in gates) or tally.declared.better != "higher"
    least, most = tally.hits, tally.hits + (tally.unread if ceiling else 0)
    n, total = tally.n, tally.total
    tested = [limit for limit in gates if rule.tests(limit)]
    if not tested:
        low = wilson(least / total, n, rule.confidence)[0]
        high = wilson(most / total, n, rule.confidence)[1]
    else:
        # A floor and a ceiling are different tests. With both, the wider bound holds for each.
        ops = {limit.op for limit in tested}
        low = min(_inverted(Sample(n, least, total), op, False, rule.confidence) for op in ops)
        high = max(_inverted(Sample(n, most, total), op, True, rule.confidence) for op in ops)
    # A limit ruled out at any draw stays ruled out, though the arm went on for another gate.
    for limit in tested:
        if gates[limit] == ("pass" if limit.op == "<=" else "fail"):
            high = min(high, limit.value)
        elif gates[limit] == "pass" or (gates[limit] == "fail" and not tally.unread):
            low = max(low, limit.value)
    return low, max(high, tally.value or 0)


def _inverted(hits: Sample, op: Op, upper: bool, confidence: float) -> float:
    if op == "<=":
        return hits.bound(upper, confidence)
    return 1 - replace(hits, loss=hits.weight - hits.loss).bound(not upper, confidence)
