"""What a run will ask and take, worked out before any call, and how far it has come."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from pytest_judgesheet.config import Profile
from pytest_judgesheet.engine.engine import Engine
from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.findings import shrink
from pytest_judgesheet.judges.asking import requests_in
from pytest_judgesheet.measure.evidence import THINNEST
from pytest_judgesheet.measure.rates import Arm
from pytest_judgesheet.running import check_cases
from pytest_judgesheet.running.drawing import Draw
from pytest_judgesheet.running.run import Run
from pytest_judgesheet.stimuli.pair import Stimulus
from pytest_judgesheet.suites.suite import Suite
from pytest_judgesheet.text import printable

BYTES_PER_TOKEN = 4
VERDICT_TOKENS = 10
EXPLANATION_TOKENS = 300
"""A guess at one reply to a user's prompt, most of which ask for reasons."""


@dataclass(frozen=True)
class Item:
    """One test item: a metric of a judge."""

    name: str
    judge: str
    metric: str
    gated: bool


def items(suite: Suite) -> list[Item]:
    """The gated ones first."""
    found: dict[str, Item] = {}
    judge = suite.judge.name
    for declared in filter(suite.is_tested, suite.properties.values()):
        test, _, case = (declared.test or declared.name).removesuffix("]").partition("[")
        test = re.sub(r"\W", "_", test)
        name = f"test_{test}[{judge}-{case}]" if case else f"test_{test}[{judge}]"
        if name in found:
            raise BadSetting(
                f"{found[name].metric} and {declared.name} would both be test_{test}. Rename one."
            )
        found[name] = Item(name, judge, declared.name, bool(suite.limits_on(declared.name)))
    return sorted(found.values(), key=lambda item: not item.gated)


@dataclass(frozen=True)
class ArmEstimate:
    arm: Arm
    least: int
    """The requests that a flawless judge takes."""
    most: int


def estimate(suite: Suite, metrics: Sequence[str]) -> list[ArmEstimate]:
    arms = [arm for arm in suite.arms_for(metrics) if arm.length != 0]
    spans = {arm.name: _draws(suite, arm) for arm in arms}
    rows = []
    for arm in arms:
        (least, most), (shared, _) = spans[arm.name], spans.get(arm.within, (0, 0))
        per_draw = suite.requests_per_draw(arm)
        if_flawless = per_draw // 2 if arm.ends_on_tie else per_draw
        rows.append(ArmEstimate(arm, max(0, least - shared) * if_flawless, most * per_draw))
    return rows


def _draws(suite: Suite, arm: Arm) -> tuple[int, int]:
    """For a flawless judge, and at most."""
    evidence = suite.evidence(arm)
    least = most = evidence.size
    for limit in filter(evidence.rule.tests, evidence.results):
        declared = evidence.tallies[limit.metric].declared
        fewest, cap = suite.rule.fewest(limit), suite.rule.cap(limit)
        thinned = declared.only or declared.among
        most = max(most, cap * THINNEST if thinned else cap)
        if only := declared.only:
            counted = (
                n for n, stimulus in enumerate(arm.stimuli(suite.material), 1) if only(stimulus)
            )
            fewest = next(islice(counted, fewest - 1, None), most)
        least = max(least, fewest)
    return min(least, arm.length or least), min(most, arm.length or most)


def least_calls(suite: Suite, metrics: Sequence[str]) -> int:
    return sum(each.least for each in estimate(suite, metrics))


def check_budget(suite: Suite, metrics: Sequence[str]) -> None:
    needed = least_calls(suite, list(filter(suite.limits_on, metrics)))
    settings = suite.judge.settings
    if needed > settings.max_calls and not settings.reuse:
        quick = "" if settings.profile is Profile.QUICK else " use --judge-profile=quick,"
        raise BadSetting(
            f"Even a flawless judge needs {needed} calls to pass these gates, and the budget is "
            f"{settings.max_calls}. Raise --judge-max-calls,{quick} or loosen a gate with "
            "--judge-gate. --judge-plan shows where the calls go."
        )


def heading(suite: Suite) -> str:
    backend = suite.judge.backend
    facts = (
        "simulated"
        if backend.simulated
        else backend.model
        if backend.model != backend.spec
        else "",
        f"{suite.judge.kind.value} of {suite.judge.measures}" * (not suite.judge.kind.side_by_side),
        f"{suite.judge.settings.profile.value} profile",
        f"verdict format {backend.prompt.format}" if backend.prompt else "",
    )
    return printable(f"judge: {suite.judge.name} ({', '.join(filter(None, facts))})")


def describe(suite: Suite, metrics: Sequence[str]) -> Iterator[str]:
    """The lines of --judge-plan."""
    settings = suite.judge.settings
    rows = estimate(suite, metrics)
    least = sum(row.least for row in rows)
    gated = [rate for x, rate in suite.rates.items() if x in metrics and suite.limits_on(x)]
    # Each look into a failure may take as many calls as shrinking does.
    looks = sum(rate.shrinks + bool(rate.inquire) for rate in gated)
    surplus = looks * shrink.BUDGET * suite.judge.requests_per_call()
    most = min(sum(row.most for row in rows) + surplus, max(least, settings.max_calls))
    yield heading(suite)
    yield f"gates: {', '.join(map(str, suite.gates)) or 'none'}"
    yield f"  {'arm':<26}{'at least':>9}{'at most':>9}"
    for row in rows:
        yield f"  {row.arm.name:<26}{row.least:>9}{row.most:>9}"
    yield f"calls: at least {least} to certify, at most {most} (budget {settings.max_calls})"
    if settings.profile is Profile.QUICK:
        yield "  A bad judge is rejected in fewer."
    if settings.per_claim or settings.in_pieces or settings.votes > 1:
        yield "  These are estimates, since a verdict takes more calls for some answers."
    if suite.judge.file:
        yield "  A call that the file's other criteria need too is paid once."
    yield "  Your own tests' calls come on top."
    if settings.save:
        yield f"  So do up to {check_cases.MOST_REQUESTS} for the certificate's check cases."
    if labeller := suite.labeller:
        asked = estimate(labeller, list(labeller.rates))
        calls = sum(row.least for row in asked)
        yield f"labels: {calls} calls to {printable(labeller.judge.name)} come first, on top"
        if calls:
            yield from (f"  {line}" for line in money(labeller, asked, calls, calls))
    if least:
        yield from money(suite, rows, least, most)
        yield from filter(None, [suite.blind_spot, *suite.notes])
        yield "sample prompt:"
        sample = next((row.arm for row in rows if row.arm.name == suite.styled), rows[0].arm)
        for role, text in _sent(suite, sample, next(sample.stimuli(suite.material))):
            yield printable(f"[{role}]\n{text}")


def money(suite: Suite, rows: list[ArmEstimate], least: int, most: int) -> Iterator[str]:
    backend = suite.judge.backend
    size = sum(prompt_bytes(suite, row.arm) * row.least for row in rows)
    tokens = size / BYTES_PER_TOKEN / sum(row.least for row in rows)
    reply = EXPLANATION_TOKENS if backend.prompt and not backend.prompt.builtin else VERDICT_TOKENS
    yield (
        f"tokens: about {tokens * least:,.0f} to {tokens * most:,.0f} in, and {reply * least:,} "
        f"to {reply * most:,} out at {reply} a reply, plus any reasoning"
    )
    if price := backend.price:
        each = tokens * price.input + reply * price.output
        yield f"cost: about ${each * least:.2f} to ${each * most:.2f}"
    else:
        yield "cost: unknown, as there is no price for this judge"


def prompt_bytes(suite: Suite, arm: Arm) -> float:
    """The mean size of an arm's requests, from its first draws."""
    draws = list(islice(arm.stimuli(suite.material), 30))
    texts = (text for stimulus in draws for _, text in _sent(suite, arm, stimulus))
    return sum(len(text.encode(errors="replace")) for text in texts) / len(draws)


def _sent(suite: Suite, arm: Arm, stimulus: Stimulus) -> list[tuple[str, str]]:
    """The first request of a draw, as roles and texts."""
    draw = Draw(suite.judge, arm, stimulus)
    request = [*requests_in(draw.asked, draw.showings[0]), draw.showings[0]][0]
    if prompt := suite.judge.backend.prompt:
        return [(message["role"], message["content"]) for message in prompt.messages(request)]
    roles = ("answer",) if len(request.answers) == 1 else ("first", "second")
    answers = zip(roles, request.answers, strict=True)
    return [("question", request.question), *request.fields.items(), *answers]


class Pace(NamedTuple):
    done: int
    total: int
    slowdown: float
    """The time of a call that is still to come, over that of one that was made."""


class _Arm(NamedTuple):
    done: int
    left: int
    effort: float


class Meter:
    def __init__(self, runs: Mapping[Any, Run]) -> None:
        self._runs = runs
        self._planned = cache(_planned)

    def pace(self) -> Pace:
        expected: dict[Engine, int] = {}
        arms: list[_Arm] = []
        for run in list(self._runs.values()):
            own, engine = list(self._arms(run)), run.engine
            # Criteria that share an engine are mostly asked the same things.
            planned = sum(arm.done + arm.left for arm in own)
            expected[engine] = max(engine.asked, planned, expected.get(engine, 0))
            arms += own
        done = sum(len(engine.entries) for engine in expected)
        total = sum(len(x.entries) if x.stopped else calls for x, calls in expected.items())
        made, left = sum(arm.done for arm in arms), sum(arm.left for arm in arms)
        if not (made and left):
            return Pace(done, total, 1)
        so_far = sum(arm.done * arm.effort for arm in arms) / made
        to_come = sum(arm.left * arm.effort for arm in arms) / left
        return Pace(done, total, to_come / so_far)

    def _arms(self, run: Run) -> Iterator[_Arm]:
        for row, effort in self._planned(run):
            evidence = run.drawn[row.arm.name]
            done = evidence.n * run.suite.requests_per_draw(row.arm)
            yield _Arm(done, 0 if evidence.done else max(row.least - done, 0), effort)


def _planned(run: Run) -> list[tuple[ArmEstimate, float]]:
    """Each arm with the effort of one of its calls. Long answers come last, and can take most."""
    by_length = run.judge.backend.slows_with_length
    rows = estimate(run.suite, run.selected)
    return [(row, prompt_bytes(run.suite, row.arm) if by_length else 1) for row in rows]
