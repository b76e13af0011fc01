"""What every backend offers to the engine, and threads for those that block."""

import asyncio
import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from queue import SimpleQueue
from typing import Any

from pytest_judgesheet.judges.fields import Inputs
from pytest_judgesheet.judges.prompts.prompt import Prompt
from pytest_judgesheet.judges.replies.marks import Said
from pytest_judgesheet.judges.request import Reply, Request
from pytest_judgesheet.kinds import JudgeKind, Reading
from pytest_judgesheet.stimuli.pair import NO_FIELDS, Fields


class Failure(Enum):
    """Why a request got no answer, which decides what the engine does next."""

    THROTTLED = "throttled"
    """Too many requests: slow down and retry."""
    TRANSIENT = "transient"
    """A server error or a reset: retry."""
    TIMEOUT = "timeout"
    UNREACHABLE = "unreachable"
    """Nothing listens there: retry, but only briefly if it never answered."""
    ADJUSTED = "adjusted"
    """The server refused a parameter of ours, which the judge now leaves out: retry at once."""
    BUDGET = "budget"
    """The allowance cannot pay for a whole reply: stop."""
    FATAL = "fatal"
    """A bad key, an unknown model or an exhausted quota: stop."""


class CallFailed(Exception):
    """A request that got no answer. It says nothing about the judge."""

    def __init__(
        self, failure: Failure, message: str, retry_after: float | None = None, cost: float = 0.0
    ) -> None:
        super().__init__(message)
        self.failure = failure
        self.retry_after = retry_after
        self.cost = cost


@dataclass(frozen=True)
class Price:
    """US dollars per token, and the most tokens that one reply can have."""

    input: float
    output: float
    max_output_tokens: int


class Backend(ABC):
    """What answers a judge's requests. Making one is quick; `prepare` does the rest."""

    spec: str
    model: str
    identity: str
    """A digest of all that can change an answer. Only answers with the same one are reused."""
    prompt: Prompt | None = None
    """The prompt, where we hold it."""
    params: Mapping[str, Any] = frozendict()
    api_base: str | None = None
    """The server's address, without any key."""
    simulated = False
    is_registered = False
    """Whether it is a function that was handed over, and has no spec by which to find it."""
    identity_is_complete = False
    """Whether `identity` sees every change, so that reused answers need no spot check."""
    is_deterministic = False
    """Whether the same texts always get the same reply."""
    slows_with_length = False
    """Whether a request takes time in proportion to its length, as on a CPU."""
    kind = JudgeKind.PAIRWISE
    measures: str | None = None
    scale: tuple[float, float] | None = None
    """These two as the judge itself declares them. The settings win over them."""
    margin = 0.0
    """The largest difference of two scores that counts as a tie."""
    price: Price | None = None
    concurrency = 32
    """The most requests worth having in flight when the user sets no limit."""

    @property
    def inputs(self) -> Inputs | None:
        """The texts that it takes by name, where it takes any."""
        return self.prompt.inputs if self.prompt else None

    def pick(self, fields: Fields, source: str) -> Fields:
        """Those of a row's fields that reach the judge. Raises BadSetting if it needs another."""
        return self.prompt.pick(fields, source) if self.prompt else NO_FIELDS

    @property
    def expects(self) -> str:
        """What a readable reply is like, for a message."""
        if self.prompt and self.prompt.reader.labels:
            return str(self.prompt.reader.labels)
        return f"the format {self.prompt.format}" if self.prompt else self.kind.returns

    def essence(self) -> object:
        """All besides the prompt that makes it this judge, put so that it holds on any machine."""
        return self.model, self.params

    def prepare(self) -> None:  # noqa: B027
        """Import and load what `ask` needs, once. Raises JudgesheetError with the remedy."""

    @abstractmethod
    async def ask(self, request: Request, allowance: float | None = None) -> Reply:
        """Make exactly one attempt, costing at most `allowance` dollars, or raise CallFailed."""

    def read(self, text: str) -> Reading:
        return self.said(text).reading

    def said(self, text: str) -> Said:
        """What a reply's text says, and under which names. Without a prompt, it is a bare score."""
        if self.prompt:
            return self.prompt.reader.read(text)
        try:
            return Said(score if math.isfinite(score := float(text)) else None)
        except ValueError:
            return Said(None)

    def worst_cost(self, request: Request) -> float:
        """The most that one attempt can cost, in dollars."""
        return 0.0

    async def close(self) -> None:  # noqa: B027
        """Release connections and workers."""


type _Ending = tuple[Any, BaseException | None]
"""What a function returned, or what it raised. A future cannot hold every exception."""
type _Job = tuple[Callable[[], Any], asyncio.Future[_Ending]]


class DaemonPool:
    """A ThreadPoolExecutor is joined at exit, so a slow function would hold up Ctrl-C."""

    def __init__(self, most: int | None) -> None:
        """A call that timed out keeps its thread, so no more than `most` ever overlap."""
        self._most = most or math.inf
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._busy = 0
        self._closed = False
        self._own = threading.local()

    async def run[T](self, function: Callable[[], T]) -> T:
        self._busy += 1
        if len(self._threads) < min(self._busy, self._most):
            self._threads.append(threading.Thread(target=self._work, daemon=True))
            self._threads[-1].start()
        future = asyncio.get_running_loop().create_future()
        self._jobs.put((function, future))
        result, raised = await future
        if raised:
            raise raised
        return result  # type: ignore[no-any-return]

    @property
    def is_unwanted(self) -> bool:
        """For a function that is running: whether nobody waits for its result any more."""
        return self._closed or bool(self._own.future.cancelled())

    def close(self, wait: bool = False) -> None:
        self._closed = True
        for _ in self._threads:
            self._jobs.put(None)
        for thread in self._threads if wait else ():
            thread.join()

    def _work(self) -> None:
        for function, future in iter(self._jobs.get, None):
            self._own.future = future
            ending: _Ending
            try:
                ending = (
                    (None, asyncio.CancelledError()) if self.is_unwanted else (function(), None)
                )
            except BaseException as error:
                ending = None, error
            with suppress(RuntimeError):  # The loop has closed.
                future.get_loop().call_soon_threadsafe(self._finish, future, ending)

    def _finish(self, future: asyncio.Future[_Ending], ending: _Ending) -> None:
        self._busy -= 1
        if not future.cancelled():
            future.set_result(ending)
