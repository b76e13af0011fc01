"""The limits on requests that a run's judges share, and their end."""

from functools import partial

from pytest_judgesheet.config import Settings
from pytest_judgesheet.engine.limits import Dispatcher
from pytest_judgesheet.judges.backend import Backend
from pytest_judgesheet.judges.judge import Judge

GRACE = 30.0
"""Seconds to wait at the end for answers in flight, which are paid for."""
GRACE_WHEN_INTERRUPTED = 0.2


class Dispatchers:
    def __init__(self, shared: Settings) -> None:
        self._shared = shared.concurrency, shared.rpm
        self._by_owner: dict[str, tuple[Dispatcher, list[Backend]]] = {}

    def of(self, judge: Judge) -> Dispatcher:
        """The judges share the run's limits on requests, unless a judge's file sets its own."""
        limits = judge.settings.concurrency, judge.settings.rpm
        owner = "" if limits == self._shared else judge.file or judge.name
        if owner not in self._by_owner:
            self._by_owner[owner] = Dispatcher(*limits), []
        dispatcher, backends = self._by_owner[owner]
        backends.append(judge.backend)
        return dispatcher

    def close(self, interrupted: bool) -> bool:
        """Gives whether the run was interrupted, before this or during it."""
        while self._by_owner:
            dispatcher, backends = self._by_owner.popitem()[1]
            try:
                grace = GRACE_WHEN_INTERRUPTED if interrupted else GRACE
                dispatcher.close(grace, partial(_close, backends))
            except KeyboardInterrupt:
                interrupted = True
        return interrupted


async def _close(backends: list[Backend]) -> None:
    for backend in backends:
        await backend.close()
