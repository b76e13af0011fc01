"""A gate on the user's labels, held in each slice of their rows so that none hides in the rest.

A slice is tested like the gate. It is covered if it passes, rejects the judge if it fails beyond
chance, and is otherwise named in the range: a sound judge must not lose by a slice being small.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from pytest_judgesheet.measure.datasheet import Metric
from pytest_judgesheet.measure.evidence import Drawn, Evidence, Figure
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.measure.rates import Advice, Arm, Quantity, Rate
from pytest_judgesheet.records.record import squash
from pytest_judgesheet.stimuli.files.columns import CLASS
from pytest_judgesheet.stimuli.material import Material
from pytest_judgesheet.stimuli.pair import Stimulus
from pytest_judgesheet.text import count, listed, one_line

MOST_VALUES = 30
"""The values of one column that get a slice each. The rarest of any more share one."""
_TOP_UP = 26
"""The rows that a slice may have asked, however few of them are in its gate's own sample."""

type _Slices = dict[tuple[str, str], list[Stimulus]]
"""Rows, under a slice's name in metrics and its name in sentences."""


def held_in_each(whole: Rate, material: Material) -> Iterator[Quantity]:
    """The rate, whose gate also needs that no slice fails, then that count and each slice."""
    rows = [row for row in whole.arm.draws(material) if row.expected]
    if not (slices := _by_class(rows) | _by_columns(rows, material.by)):
        yield whole
        return
    sampled = {row.name for row in rows[: whole.arm.size]}
    each = [_rate(whole, *names, own, sampled, len(slices)) for names, own in slices.items()]
    name, test = f"{whole.name}.slices", whole.name.replace(".", "[")
    yield replace(whole, parts=partial(_and_no_slice_fails, name))
    yield Figure(
        name,
        [rate.arm for rate in each],
        compute=_count_failed,
        proves_failure=lambda limit, own: not limit.allows(len(failed(own))),
        diagnose=partial(_diagnose, whole),
        better="lower",
        test=f"{test}.slices]",
        meaning=f"slices of your rows in which {whole.name} is beyond its limit",
    )
    yield from each


def _by_class(rows: Sequence[Stimulus]) -> _Slices:
    classes = defaultdict(list)
    for row in rows:
        classes[row.kind].append(row)
    return {
        (squash(kind.removeprefix(CLASS)), f"the rows {one_line(kind, 50)}"): classes[kind]
        for kind in sorted(filter(None, classes))
        if len(classes) > 1
    }


def _by_columns(rows: Sequence[Stimulus], columns: Sequence[str]) -> _Slices:
    slices: _Slices = {}
    for column in columns:
        by_value = defaultdict(list)
        for row in rows:
            by_value[slug(row.shown.fields.get(column, ""))].append(row)
        values = sorted(by_value, key=lambda value: (-len(by_value[value]), value))
        for value in values[:MOST_VALUES] if len(values) > 1 else ():
            typed = one_line(by_value[value][0].shown.fields.get(column, "").strip(), 40)
            words = f"the rows whose {one_line(column, 40)} is {typed or 'empty'}"
            slices[f"{slug(column)}.{value or '_'}", words] = by_value[value]
        if rare := set(values[MOST_VALUES:]):
            words = f"the rows with the {len(rare):,} rarest values of {one_line(column, 40)}"
            own = [x for x in rows if slug(x.shown.fields.get(column, "")) in rare]
            slices[f"{slug(column)}._rare", words] = own
    return slices


@lru_cache(maxsize=4096)
def slug(text: str) -> str:
    """As a gate can name it. C and C++ stay apart."""
    return re.sub(r"[\s.<>=]+", "_", one_line(text.strip(), 60).casefold())


def _rate(
    whole: Rate,
    name: str,
    words: str,
    rows: Sequence[Stimulus],
    sampled: Container[str],
    slices: int,
) -> Rate:
    """Its arm asks the gate's own requests, in the same order, so most are paid for already."""
    name, size = f"{whole.name}.{name}", max(1, sum(row.name in sampled for row in rows))
    arm = replace(
        whole.arm,
        name=name,
        draws=lambda _: iter(rows),
        size=size,
        paper_size=size,
        length=min(len(rows), max(size, _TOP_UP)),
        journal_name=whole.arm.journal_name or whole.arm.name,
        within=whole.arm.name,
        one_of=slices,
    )
    return Rate(
        name,
        arm,
        counts=whole.counts,
        invalid_spoils=whole.invalid_spoils,
        better=whole.better,
        slice_of=whole.name,
        where=words,
        meaning=f"{whole.meaning}, among {words}",
    )


def _and_no_slice_fails(name: str, limit: Limit, _: Container[str]) -> tuple[Limit, ...]:
    return limit, Limit(name, "<=", 0)


def failed(own: Sequence[Evidence]) -> list[Evidence]:
    return [evidence for evidence in own if "fail" in evidence.results.values()]


def _count_failed(drawn: Drawn, arms: Sequence[Arm]) -> Metric | None:
    own = [drawn[arm.name] for arm in arms]
    asked = len({x.stimulus.name for evidence in own for x in evidence.outcomes})
    is_tested = asked and any(evidence.results for evidence in own)
    return Metric(value=len(failed(own)), n=asked, unit=arms[0].unit) if is_tested else None


def _diagnose(whole: Rate, own: Sequence[Evidence]) -> Advice:
    where = []
    for evidence in failed(own):
        tally = evidence.tallies[evidence.arm.name]
        ops = {limit.op for limit in evidence.results}
        wrong = sum(bool(loss) for op in ops for _, loss in tally.losses(op))
        where.append(f"{tally.declared.where} ({wrong} of {count(tally.n, 'row')} wrong)")
    return Advice(whole.advice, fault=f"{whole.fault.removesuffix('.')}, among {listed(where)}.")
