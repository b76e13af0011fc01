"""The event loop that makes every call, and the limits that all judges of a run share."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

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
            drained.result(grace + 0.4)
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join(0.1)
        if not self._thread.is_alive():
            self.loop.close()

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        self.pump()
