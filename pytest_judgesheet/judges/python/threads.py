"""Threads for a user's blocking function."""

import asyncio
import math
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

type _Job = tuple[Callable[[], Any], asyncio.Future[tuple[Any, BaseException | None]]]


class DaemonPool:
    """A ThreadPoolExecutor is joined at exit, so a slow function would hold up Ctrl-C."""

    def __init__(self, most: int | None) -> None:
        """A call that timed out keeps its thread, so no more than `most` ever overlap."""
        self._most = most or math.inf
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._threads = 0
        self._busy = 0

    async def run(self, function: Callable[[], Any]) -> tuple[Any, BaseException | None]:
        """What the function returned, or what it raised."""
        self._busy += 1
        if self._threads < min(self._busy, self._most):
            self._threads += 1
            threading.Thread(target=self._work, daemon=True).start()
        future = asyncio.get_running_loop().create_future()
        self._jobs.put((function, future))
        return await future  # type: ignore[no-any-return]

    def close(self) -> None:
        for _ in range(self._threads):
            self._jobs.put(None)

    def _work(self) -> None:
        for function, future in iter(self._jobs.get, None):
            outcome: tuple[Any, BaseException | None]
            try:
                outcome = None if future.cancelled() else function(), None
            except BaseException as error:
                outcome = None, error
            with suppress(RuntimeError):  # The loop has closed.
                future.get_loop().call_soon_threadsafe(self._finish, future, outcome)

    def _finish(self, future: asyncio.Future[Any], outcome: object) -> None:
        self._busy -= 1
        if not future.cancelled():
            future.set_result(outcome)
