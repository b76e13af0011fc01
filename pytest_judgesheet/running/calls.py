"""From a draw to its requests, and from their answers to its outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pytest_judgesheet.engine.engine import Answer
from pytest_judgesheet.judges.backend import Cause
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.judges.request import JudgeKind, Request
from pytest_judgesheet.measure.outcome import Call, Outcome, agreed, by_score
from pytest_judgesheet.measure.properties import Arm
from pytest_judgesheet.stimuli.pair import Stimulus
from pytest_judgesheet.text import digest

_UNFINISHED = (Cause.CUT_OFF, Cause.CONTEXT_OVERFLOW)
"""The judge may have been about to pick a winner, so these are never abstentions."""


@dataclass(frozen=True)
class Showing:
    """One call: a stimulus in one order, which its arm has shown `repeat` times before."""

    arm: str
    stimulus: Stimulus
    swapped: bool
    repeat: int
    strict: bool


def showings(arm: Arm, stimulus: Stimulus, repeat: int) -> list[Showing]:
    """A draw's calls, in the order to ask them."""
    first = Showing(arm.shares or arm.name, stimulus, stimulus.swapped, repeat, arm.strict)
    if arm.repeats:
        earlier = replace(stimulus, shown=stimulus.before or stimulus.shown)
        return [first, replace(first, arm=arm.repeats, stimulus=earlier)]
    return [first, replace(first, swapped=not first.swapped)] if arm.unit == "pairs" else [first]


def requests_of(judge: Judge, showing: Showing) -> list[Request]:
    """One for each answer, or one for the pair; and as many again in both orders."""
    shown, swapped = showing.stimulus.shown, showing.swapped
    strict = showing.strict or judge.settings.strict
    name = showing.stimulus.name
    fields = judge.backend.pick(shown.fields, name or "this test's call")
    requests = []
    for order in (swapped, not swapped) if _both_orders(judge, showing) else (swapped,):
        ordered = shown.answers[:: -1 if order else 1]
        for slot, answers in enumerate(
            [ordered] if judge.kind is JudgeKind.PAIRWISE else zip(ordered)
        ):
            repeat = f"{showing.repeat}:{swapped:d}{order:d}{slot}"
            key = digest(
                shown.question, answers, strict, showing.arm, repeat, *sorted(fields.items())
            )
            requests.append(
                Request(shown.question, answers, strict, key, showing.arm, name, fields)
            )
    return requests


def call_of(judge: Judge, showing: Showing, answers: Sequence[Answer]) -> Call:
    """What the answers to a showing's requests say."""
    if not _both_orders(judge, showing):
        return _read(judge, answers, showing.swapped)
    half = len(answers) // 2
    one = _read(judge, answers[:half], showing.swapped)
    return agreed(one, _read(judge, answers[half:], not showing.swapped))


def outcome_of(arm: Arm, stimulus: Stimulus, calls: Sequence[Call]) -> Outcome:
    """The outcome of a draw, from the calls of its showings."""
    if arm.repeats:
        return Outcome(stimulus, (calls[0],), earlier=calls[1])
    in_order = sorted(calls, key=lambda call: call.swapped)
    return Outcome(stimulus, tuple(_excused(call, stimulus) for call in in_order))


def _both_orders(judge: Judge, showing: Showing) -> bool:
    return judge.settings.both_orders and len(showing.stimulus.shown.answers) == 2


def _read(judge: Judge, answers: Sequence[Answer], swapped: bool) -> Call:
    readings = [answer.reading for answer in answers]
    call = Call(
        None,
        swapped,
        reply="\n".join(answer.entry.reply.text for answer in answers),
        lines=tuple(answer.entry.line for answer in answers),
    )
    if None in readings:
        reply = answers[readings.index(None)].entry.reply
        cause = reply.cause or (Cause.UNREADABLE if reply.text.strip() else Cause.EMPTY)
        return replace(call, cause=cause)
    if len(readings) == 1 and isinstance(readings[0], str):
        return replace(call, verdict=readings[0])
    if judge.kind is JudgeKind.GRADER:
        first, second = (reading == "pass" for reading in readings)
        return replace(call, verdict=by_score(first, second, 0))
    return _scored(judge, call, [float(reading or 0) for reading in readings])


def _scored(judge: Judge, call: Call, scores: Sequence[float]) -> Call:
    """The better score wins. An answer alone passes in the better half of the scale."""
    scale, sign = judge.scale, judge.direction
    if scale and not all(min(scale) <= score <= max(scale) for score in scores):
        return replace(call, cause=Cause.OFF_SCALE)
    call = replace(call, scores=tuple(scores))
    if len(scores) == 2:
        return replace(call, verdict=by_score(sign * scores[0], sign * scores[1], judge.margin))
    passes = scale is None or sign * scores[0] >= sign * sum(scale) / 2
    return replace(call, verdict="pass" if passes else "fail")


def _excused(call: Call, stimulus: Stimulus) -> Call:
    """To give no verdict between two blank answers is to abstain."""
    abstains = call.verdict is None and stimulus.blank and call.cause not in _UNFINISHED
    return replace(call, verdict="tie") if abstains else call
