"""One backend's requests: each is asked once, retried until answered, and journalled."""

import asyncio
import heapq
import shlex
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Protocol

from pytest_judgesheet.config import Settings
from pytest_judgesheet.engine import limits
from pytest_judgesheet.engine.journal import Journal
from pytest_judgesheet.engine.limits import Budget, Dispatcher, Window
from pytest_judgesheet.errors import JudgesheetError, Unanswered
from pytest_judgesheet.judges.asking import Send
from pytest_judgesheet.judges.backend import Backend, CallFailed, Failure
from pytest_judgesheet.judges.request import Entry, Readings, Reply, Request
from pytest_judgesheet.text import one_line

STAGGER = 0.01
"""The most seconds between the first starts. Requests that start together stay in lockstep."""
FEW_TASKS = 3
RESUME = "The answers so far are kept: add --judge-reuse to resume."


class Listener(Protocol):
    """Whoever reads the replies. The engine itself reads none."""

    @property
    def is_on_trial(self) -> bool:
        """Whether the judge has yet to show that it is set up. Meanwhile one request goes out."""

    @property
    def bad_replies(self) -> Counter[str]:
        """Those of the trial, by arm."""

    def hear(self, request: Request, reply: Reply) -> tuple[Readings, str | None]:
        """What the journal is to note of a fresh reply, and any reason to stop at it."""

    def hear_again(self, entry: Entry) -> str | None:
        """Any reason to stop at a reply from an earlier run."""


@dataclass(order=True)
class _Job:
    rank: tuple[int, ...]
    request: Request = field(compare=False)
    future: Future[Entry] = field(compare=False)
    attempts: int = field(default=0, compare=False)


class Engine:
    """Requests come from any thread, and are made on the dispatcher's loop."""

    def __init__(
        self,
        backend: Backend,
        journal: Journal,
        listener: Listener,
        dispatcher: Dispatcher,
        settings: Settings,
    ) -> None:
        self.backend = backend
        self.budget = Budget(settings.max_calls, settings.max_cost)
        self.entries: list[Entry] = []
        self.stopped: str | None = None
        self.timed_out = 0
        self.journal = journal
        self._dispatcher = dispatcher
        self._timeout = settings.timeout
        self._window = Window(
            settings.concurrency or backend.concurrency,
            bool(settings.concurrency),
            settings.timeout,
        )
        self._outage = limits.Outage()
        self._futures: dict[str, Future[Entry]] = {}
        self._queue: list[_Job] = []
        self._places = count()
        self._in_flight = 0
        self._listener = listener
        self._failing: Counter[str] = Counter()
        self._stagger = 0.0
        self._next_start = 0.0
        self._lock = threading.Lock()
        self._preparing = threading.Lock()
        self._prepared = False
        self._gathering = False
        dispatcher.add(self._start_next)

    def sender(self, rounds: int = 0, priority: int = 0) -> Send:
        """What sends requests, after any that are waiting with lower numbers.

        All of its requests keep one place in the queue, so that a verdict that takes several is
        finished while its context is still in the model's cache.
        """
        place = rounds, priority, next(self._places)
        return lambda request: self._submit(request, place).result

    def _submit(self, request: Request, priority: tuple[int, ...]) -> Future[Entry]:
        """Ask, unless this run or its journal already has an answer under this request's key."""
        with self._lock:
            if request.key in self._futures:
                return self._futures[request.key]
            future = self._futures[request.key] = Future()
            rank = (*priority, len(self._futures))
        if entry := self.journal.held.get(request.key):
            self._deliver(future, entry, self._listener.hear_again(entry))
        elif self._ready():
            self._dispatcher.loop.call_soon_threadsafe(self._enqueue, _Job(rank, request, future))
        else:
            future.set_exception(Unanswered(self.stopped))
        return future

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """While arms are being started, a bad first reply waits for them all to have asked."""
        self._gathering = True
        try:
            yield
        finally:
            self._gathering = False
            self._dispatcher.loop.call_soon_threadsafe(self._dispatcher.pump)

    def prepare(self) -> None:
        with self._preparing:
            if not self._prepared:
                self.backend.prepare()
                self._prepared = True

    def stop(self, reason: str) -> None:
        """Send nothing more. Requests in flight still get their answers."""
        if not self.stopped:
            self.stopped = reason
            self._dispatcher.loop.call_soon_threadsafe(self._dispatcher.pump)

    def close(self) -> None:
        """Release whoever still waits for an answer, once the dispatcher has closed."""
        with self._lock:
            futures = list(self._futures.values())
        for future in futures:
            with suppress(InvalidStateError):
                future.set_exception(Unanswered(self.stopped))
        self.journal.close()

    @property
    def asked(self) -> int:
        return len(self._futures)

    def _ready(self) -> bool:
        """Load the judge at its first fresh request, so that a wholly reused run never does."""
        try:
            if not self.stopped:
                self.prepare()
        except JudgesheetError as error:
            self.stop(str(error))
        return not self.stopped

    def _enqueue(self, job: _Job) -> None:
        heapq.heappush(self._queue, job)
        self._dispatcher.pump()

    def _start_next(self, now: float) -> float | None:
        if self._queue and self.budget.out_of_calls and not self.stopped:
            limit = self.budget.max_calls
            self._halt(f"The budget of {limit} calls is spent. Raise --judge-max-calls.")
        while self.stopped and self._queue:
            self._queue.pop().future.set_exception(Unanswered(self.stopped))
        if self._gathering and self._listener.is_on_trial and self._listener.bad_replies:
            return None
        room = 1 if self._probing else self._window.size
        if not self._queue or self._in_flight >= room:
            return None
        if (wait := max(self._outage.resume_at, self._next_start) - now) > 0:
            return wait
        job = min(self._queue, key=self._suspicion) if self._probing else self._queue[0]
        worst = self.backend.worst_cost(job.request) if self.budget.max_cost else 0.0
        if self.budget.must_wait(worst):
            return None
        self._in_flight += 1
        if self.budget.requests < room:
            self._next_start = now + self._stagger
        self._take(job)
        self._dispatcher.spawn(self._attempt(job, self.budget.reserve(worst), self._in_flight))
        return 0

    @property
    def _probing(self) -> bool:
        return self._listener.is_on_trial or self._outage.suspected

    def _suspicion(self, job: _Job) -> tuple[int, int, tuple[int, ...]]:
        """While probing, try what has not gone wrong yet: the trouble may be with one task."""
        request = job.request
        return self._failing[request.task], self._listener.bad_replies[request.arm], job.rank

    def _take(self, job: _Job) -> None:
        if job is self._queue[0]:
            heapq.heappop(self._queue)
        else:
            self._queue.remove(job)
            heapq.heapify(self._queue)

    async def _attempt(self, job: _Job, allowance: float | None, in_flight: int) -> None:
        clock = self._dispatcher.loop.time
        began = clock()
        cost: float | None = None
        job.attempts += 1
        try:
            reply = await self._ask(job.request, allowance)
            cost = reply.cost
            self._answered(job, reply, clock() - began, in_flight)
        except CallFailed as error:
            cost = None if error.failure is Failure.TIMEOUT else error.cost
            self._failed(job, error, in_flight)
        except Exception as error:
            ours = isinstance(error, JudgesheetError)
            self.stop(str(error) if ours else f"The judge broke down: {one_line(repr(error), 300)}")
            self._enqueue(job)
        finally:
            self._in_flight -= 1
            self.budget.settle(allowance, cost)

    async def _ask(self, request: Request, allowance: float | None) -> Reply:
        try:
            return await asyncio.wait_for(self.backend.ask(request, allowance), self._timeout)
        except TimeoutError:
            message = f"No answer within {self._timeout:g} s. Raise --judge-timeout."
            raise CallFailed(Failure.TIMEOUT, message) from None

    def _answered(self, job: _Job, reply: Reply, latency: float, in_flight: int) -> None:
        request, prompt = job.request, self.backend.prompt
        if self._listener.is_on_trial:
            self._stagger = min(STAGGER, latency / self._window.size)
        readings, objection = self._listener.hear(request, reply)
        messages = prompt.messages(request) if prompt else None
        entry = self.journal.append(request, messages, reply, readings, latency)
        self._outage.answered()
        self._window.answered(latency, in_flight)
        self._failing[request.task] -= job.attempts - 1
        self._deliver(job.future, entry, objection)

    def _failed(self, job: _Job, error: CallFailed, in_flight: int) -> None:
        loop = self._dispatcher.loop
        self._failing[job.request.task] += 1
        if error.failure in (Failure.FATAL, Failure.BUDGET):
            self._halt(str(error))
        elif error.failure is not Failure.ADJUSTED:
            if error.failure is Failure.THROTTLED:
                self._window.throttled(in_flight)
            elif error.failure is Failure.TIMEOUT:
                self.timed_out += 1
                self._window.timed_out(in_flight)
            if reason := self._outage.failed(error, loop.time()):
                self._halt(reason + self._culprit(error))
        if self.stopped:
            job.future.set_exception(Unanswered(self.stopped))
        elif job.attempts >= limits.ATTEMPTS and not self._outage.suspected:
            message = f"One request failed {job.attempts} times. {error}{self._culprit(error)}"
            job.future.set_exception(Unanswered(f"{message} {RESUME}"))
        elif self._probing:
            heapq.heappush(self._queue, job)
        else:
            loop.call_later(limits.backoff(0.05 * 2**job.attempts), self._enqueue, job)

    def _culprit(self, error: CallFailed) -> str:
        """The way past the tasks that are never answered, where those are few."""
        tasks = sorted(filter(None, +self._failing))
        ours = error.failure in (Failure.TRANSIENT, Failure.TIMEOUT)
        if not (ours and self.entries and 0 < len(tasks) <= FEW_TASKS):
            return ""
        skip = shlex.join(f"--judge-skip={task}" for task in tasks)
        return (
            f" It answered other requests, and fails on {one_line(', '.join(tasks), 200)}. "
            f"To go on without {'that task' if len(tasks) == 1 else 'those'}, add {skip}."
        )

    def _halt(self, reason: str) -> None:
        self.stop(f"{reason} {RESUME}" if self.entries else reason)

    def _deliver(self, future: Future[Entry], entry: Entry, objection: str | None) -> None:
        self.entries.append(entry)
        if objection:
            self.stop(objection)
            future.set_exception(Unanswered(self.stopped))
        else:
            future.set_result(entry)
