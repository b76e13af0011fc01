"""How a judge is asked: from what is shown to requests, and from their replies to a verdict.

`Once` makes one request and reads its reply. Every variant is a wrapper around another way of
asking, so that they combine freely, and the plan counts their requests without knowing of them.
"""

import math
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Protocol

from pytest_judgesheet.errors import Unanswered
from pytest_judgesheet.judges.request import Cause, Entry, Reply, Request
from pytest_judgesheet.kinds import Grade, Reading, Verdict
from pytest_judgesheet.stimuli.pair import Label

type Later[T] = Callable[[], T]
"""Waits for a result. Asking returns one of these, so that many calls can be in flight."""
type Send = Callable[[Request], Later[Entry]]

THEN_SWAPPED = "\n(swapped:) "
"""Stands between the replies to a pair's two orders."""


@dataclass(frozen=True)
class Call:
    """What a judge made of one showing: a pair in one order, or a single answer."""

    verdict: Verdict | Grade | None
    swapped: bool = False
    cause: Cause | None = None
    """Why the reply held no verdict. Beside a tie, it marks an abstention on blank answers."""
    reply: str = ""
    scores: tuple[float, ...] = ()
    """A scoring judge's scores, in slot order."""
    lines: tuple[int, ...] = ()
    """Where its requests stand in calls.jsonl."""
    lean: float | None = None
    """The log-odds of a pass, or of the first answer's winning, where the backend gives them."""

    @property
    def choice(self) -> Label | None:
        return choice_of(self.verdict, self.swapped)


def choice_of(verdict: Verdict | Grade | None, swapped: bool) -> Label | None:
    """The content that a verdict chose, where `swapped` says that answer b was shown first."""
    if verdict != "first" and verdict != "second":
        return verdict
    return "a" if (verdict == "first") != swapped else "b"


class Askable(Protocol):
    def ask(self, request: Request, send: Send) -> Later[Call]:
        """Send what is certain to be needed at once. More may be sent while the call is awaited."""


def requests_in(judge: Askable, request: Request) -> list[Request]:
    """What a judge would send at once, without sending it."""
    sent: list[Request] = []

    def note(each: Request) -> Later[Entry]:
        sent.append(each)
        return unanswered

    def unanswered() -> Entry:
        raise Unanswered

    judge.ask(request, note)
    return sent


def in_background[T](later: Later[T]) -> Later[T]:
    """So that what it sends on getting a reply does not wait until it is counted."""
    future: Future[T] = Future()

    def settle() -> None:
        try:
            future.set_result(later())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=settle, daemon=True).start()
    return future.result


@dataclass(frozen=True)
class Once:
    read: Callable[[Entry], Reading]
    lean_of: Callable[[Reply], float | None]
    needs_lean: bool

    def ask(self, request: Request, send: Send) -> Later[Call]:
        entry = send(request)
        return lambda: self._call(entry(), request.swapped)

    def _call(self, entry: Entry, swapped: bool) -> Call:
        reading, reply = self.read(entry), entry.reply
        call = Call(None, swapped, reply=reply.text, lines=(entry.line,))
        if reading is None:
            unexplained = Cause.UNREADABLE if reply.text.strip() else Cause.EMPTY
            return replace(call, cause=reply.cause or unexplained)
        if not isinstance(reading, str):
            return replace(call, scores=(float(reading),))
        if (lean := self.lean_of(reply)) is None and self.needs_lean:
            return replace(call, cause=Cause.NO_PROBABILITY)
        return replace(call, verdict=reading, lean=lean)


@dataclass(frozen=True)
class OnScale:
    """A score outside the scale is no verdict."""

    inner: Askable
    scale: tuple[float, float]

    def ask(self, request: Request, send: Send) -> Later[Call]:
        call = self.inner.ask(request, send)
        return lambda: self._checked(call())

    def _checked(self, call: Call) -> Call:
        if all(min(self.scale) <= score <= max(self.scale) for score in call.scores):
            return call
        return replace(call, cause=Cause.OFF_SCALE, scores=())


@dataclass(frozen=True)
class OneAtATime:
    """Shows the answers of a pair apart. A pass beats a fail."""

    inner: Askable

    def ask(self, request: Request, send: Send) -> Later[Call]:
        if len(request.answers) == 1:
            return self.inner.ask(request, send)
        first, second = (
            self.inner.ask(replace(request, answers=(answer,), slot=slot), send)
            for slot, answer in enumerate(request.answers)
        )
        return lambda: self._together(first(), second())

    def _together(self, first: Call, second: Call) -> Call:
        both = _joined(first, second, "\n")
        if both.cause:
            return replace(both, verdict=None, scores=())
        if first.scores:
            return replace(both, scores=first.scores + second.scores)
        return replace(both, verdict=by_score(first.verdict == "pass", second.verdict == "pass"))


@dataclass(frozen=True)
class ByScore:
    """The better score wins. An answer alone passes from the pass mark on."""

    inner: Askable
    scale: tuple[float, float] | None
    """The worst score and the best. Without them, higher is better."""
    pass_mark: float | None

    def ask(self, request: Request, send: Send) -> Later[Call]:
        call = self.inner.ask(request, send)
        return lambda: marked(self.scale, self.pass_mark, call())


def marked(scale: tuple[float, float] | None, pass_mark: float | None, call: Call) -> Call:
    if call.cause:
        return call
    sign = -1 if scale and scale[1] < scale[0] else 1
    merits = [sign * score for score in call.scores]
    if len(merits) == 2:
        return replace(call, verdict=by_score(*merits))
    passes = pass_mark is None or merits[0] >= sign * pass_mark
    return replace(call, verdict="pass" if passes else "fail")


@dataclass(frozen=True)
class Margin:
    """Two scores within the margin are a tie."""

    inner: Askable
    margin: float

    def ask(self, request: Request, send: Send) -> Later[Call]:
        call = self.inner.ask(request, send)
        return lambda: tied_within(self.margin, call())


def tied_within(margin: float, call: Call) -> Call:
    is_tie = len(call.scores) == 2 and _are_within(margin, *call.scores)
    return replace(call, verdict="tie") if is_tie else call


@dataclass(frozen=True)
class BothOrders:
    """Asks again with the answers swapped, and calls a disagreement a tie."""

    inner: Askable

    def ask(self, request: Request, send: Send) -> Later[Call]:
        one = self.inner.ask(request, send)
        if len(request.answers) == 1:
            return one
        other = self.inner.ask(replace(request.in_other_order(), is_second_order=True), send)
        return lambda: agreed(one(), other())


def agreed(call: Call, other: Call) -> Call:
    """Two calls in opposite orders as one."""
    both = _joined(call, other, THEN_SWAPPED)
    if call.verdict is None or other.verdict is None:
        return replace(both, verdict=None)
    if call.lean is not None and other.lean is not None:
        both = replace(both, lean=(call.lean - other.lean) / 2)
    return both if call.choice == other.choice else replace(both, verdict="tie")


@dataclass(frozen=True)
class Strict:
    """Tells the judge to call a tie unless it is certain."""

    inner: Askable

    def ask(self, request: Request, send: Send) -> Later[Call]:
        return self.inner.ask(replace(request, strict=True), send)


def by_score(first: float, second: float) -> Verdict:
    if _are_within(0, first, second):
        return "tie"
    return "first" if first > second else "second"


def _are_within(margin: float, one: float, other: float) -> bool:
    """With room for rounding, since 0.8 - 0.7 is a little over 0.1 in binary."""
    return abs(one - other) <= margin + 4 * math.ulp(max(abs(one), abs(other)))


def _joined(call: Call, other: Call, separator: str) -> Call:
    reply, lines = call.reply + separator + other.reply, call.lines + other.lines
    return replace(call, reply=reply, lines=lines, cause=call.cause or other.cause, lean=None)
