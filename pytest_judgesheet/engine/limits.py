"""What holds requests back: the budget, retries, the window, and the limits of a whole run."""

import asyncio
import math
import random
import threading
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from pytest_judgesheet.judges.backend import CallFailed, Failure


class Budget:
    def __init__(self, max_calls: int, max_cost: float | None) -> None:
        self.max_calls = max_calls
        self.max_cost = max_cost
        self.requests = 0
        self.billed = 0.0
        self._unknown = 0.0
        self._reserved: list[float] = []

    @property
    def out_of_calls(self) -> bool:
        return self.requests >= self.max_calls

    @property
    def spent(self) -> float:
        """In dollars, with what may have been billed unseen."""
        return self.billed + self._unknown

    def must_wait(self, worst_cost: float) -> bool:
        """Whether the requests in flight could leave too little for one more."""
        return bool(self._reserved) and worst_cost > self._left()

    def reserve(self, worst_cost: float) -> float | None:
        """Count a request, and return the most that it may cost."""
        self.requests += 1
        if self.max_cost is None:
            return None
        self._reserved.append(max(0.0, min(worst_cost, self._left())))
        return self._reserved[-1]

    def settle(self, allowance: float | None, cost: float | None) -> None:
        """An unknown cost, as after a timeout, uses up the whole allowance."""
        self.billed += cost or 0.0
        if allowance is not None:
            self._reserved.remove(allowance)
            self._unknown += allowance if cost is None else 0.0

    def _left(self) -> float:
        return (self.max_cost or 0.0) - self.spent - sum(self._reserved)


ATTEMPTS = 16
"""For one request, while the server answers others."""
PATIENCE = 30.0
"""Seconds of nothing but failures after which a server counts as down."""
THROTTLED_PATIENCE = 90.0
"""The same for 429s, long enough to outlast a limit per minute."""
LONGEST_RETRY_AFTER = 300.0
LONGEST_BACKOFF = 5.0
_FEWEST_TRIES = 3
"""One slow timeout can outlast all patience, and is no outage yet."""
_PROBE_AFTER = 4
"""Failures in a row, as many as the first window holds."""

# Not the shared generator, which belongs to the user's tests.
_JITTER = random.Random()


def backoff(seconds: float) -> float:
    return _JITTER.uniform(0.5, 1.0) * min(LONGEST_BACKOFF, max(0.05, seconds))


class Outage:
    """The failures since the last answer."""

    def __init__(self) -> None:
        self._failures = 0
        self._since = 0.0
        self._ever_answered = False
        self.resume_at = 0.0

    @property
    def suspected(self) -> bool:
        """Whether to probe with one request at a time, so that retries cannot drain the budget."""
        return self._failures >= _PROBE_AFTER

    def answered(self) -> None:
        self._failures = 0
        self._ever_answered = True

    def failed(self, error: CallFailed, now: float) -> str | None:
        """Take in a failure. Returns the reason to stop, if it is time to."""
        if self._failures == 0:
            self._since = now
        self._failures += 1
        lasted = now - self._since
        wait = error.retry_after or 0.0
        if wait > LONGEST_RETRY_AFTER:
            return f"{error} The server asks for a wait of {wait:.0f} s."
        unreachable = error.failure is Failure.UNREACHABLE and not self._ever_answered
        if unreachable and self._failures >= _FEWEST_TRIES:
            return str(error)
        patience = THROTTLED_PATIENCE if error.failure is Failure.THROTTLED else PATIENCE
        if self._failures >= _FEWEST_TRIES and lasted > patience:
            return f"{error} Gave up after {self._failures} failures in a row over {lasted:.0f} s."
        if self.suspected or not self._ever_answered:
            wait = max(wait, backoff(lasted))
        self.resume_at = max(self.resume_at, now + wait)
        return None


FIRST = 4
"""The window after the trial call, where the user set no concurrency."""


class Window:
    """Doubles each round trip until the server pushes back, then creeps up from what it took."""

    def __init__(self, most: int, fixed: bool, timeout: float) -> None:
        self._most = most
        self._fixed = fixed
        self._timeout = timeout
        self._size = float(most if fixed else min(FIRST, most))
        self._pushed_back = False

    @property
    def size(self) -> int:
        return int(self._size)

    def answered(self, latency: float, in_flight: int) -> None:
        """Take in an answer to a request that was one of `in_flight` when it was sent."""
        # Once pushed back, it grows by one in four round trips, so that it is seldom refused.
        self._size = min(self._most, self._size + (0.25 / self._size if self._pushed_back else 1))
        if not self._fixed:
            # Were the server a queue, this many would wait a third of the timeout (Little's law).
            affordable = in_flight * self._timeout / (3 * max(latency, 1e-6))
            self._size = min(self._size, math.ceil(affordable))

    def throttled(self, in_flight: int) -> None:
        """The server refused a request that was one of `in_flight`."""
        self._shrink_to(in_flight - 1)

    def timed_out(self, in_flight: int) -> None:
        self._shrink_to(in_flight // 2)

    def _shrink_to(self, size: int) -> None:
        self._pushed_back = True
        self._size = max(1.0, min(self._size, size))


type Starter = Callable[[float], float | None]
"""Given the time, starts one request and returns 0, or says how long to wait; None if idle."""


class Dispatcher:
    """Runs in a daemon thread, so that no judge can hold up Ctrl-C."""

    def __init__(self, concurrency: int | None, rpm: float | None) -> None:
        self._concurrency = concurrency
        self._gap = 60 / rpm if rpm else 0.0
        self._next_start = 0.0
        self._starters: deque[Starter] = deque()
        self._tasks: set[asyncio.Task[None]] = set()
        self._timer: asyncio.TimerHandle | None = None
        self.loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()

    def add(self, starter: Starter) -> None:
        self._starters.append(starter)

    def spawn(self, attempt: Coroutine[Any, Any, None]) -> None:
        task = self.loop.create_task(attempt)
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    def pump(self) -> None:
        """Start all that the limits allow, taking the judges in turn."""
        waits: list[float | None] = []
        while len(waits) < len(self._starters):
            if self._concurrency and len(self._tasks) >= self._concurrency:
                return
            now = self.loop.time()
            if now < self._next_start:
                waits = [self._next_start - now]
                break
            wait = self._starters[0](now)
            self._starters.rotate(-1)
            if wait == 0:
                self._next_start = now + self._gap
                waits = []
            else:
                waits.append(wait)
        if soonest := min(filter(None, waits), default=None):
            if self._timer:
                self._timer.cancel()
            self._timer = self.loop.call_later(soonest, self.pump)

    def close(self, grace: float, cleanup: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Give the requests in flight, which are paid for, `grace` seconds to be journalled."""

        async def drain() -> None:
            if self._tasks:
                await asyncio.wait(self._tasks, timeout=grace)
            for task in self._tasks:
                task.cancel()
            await cleanup()
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for other in others:
                other.cancel()
            await asyncio.gather(*others, return_exceptions=True)

        drained = asyncio.run_coroutine_threadsafe(drain(), self.loop)
        with suppress(Exception):
            # Cleaning up takes a moment more, and Ctrl-C must end a run within two seconds.
            drained.result(grace + 0.4)
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join(0.1)
        if not self._thread.is_alive():
            self.loop.close()

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        self.pump()
