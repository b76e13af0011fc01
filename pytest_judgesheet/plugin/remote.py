"""An object over an execnet channel, so that xdist's workers share the controller's engine."""

import itertools
import pickle
import threading
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

from pytest_judgesheet.errors import JudgesheetError

_CALLBACK = b"callback"
"""Stands in a call for an argument that is a function, and so stays with the caller."""
_GONE = "The test that asked for this has ended."

type _Message = tuple[str, int, bytes]
"""Its kind ("call", "result" or "error"), the number of the sender's call, and what it carries."""


class _Line:
    """Calls in both directions, from any thread.

    Each message names the call that it is for, so a test that timed out cannot leave its answer
    to the next. A callback runs in the thread that passed it.
    """

    def __init__(self, channel: Any, served: object) -> None:
        self._channel = channel
        self._served = served
        self._numbers = itertools.count(1)
        self._inboxes: dict[int, SimpleQueue[_Message]] = {}
        channel.setcallback(self._route, endmarker=None)

    def call(self, to: int, name: str, *arguments: Any) -> Any:
        """Call a method of the other side's object (0), or of the callback of its call `to`."""
        number = next(self._numbers)
        inbox = self._inboxes[number] = SimpleQueue()
        try:
            sent = [_CALLBACK if callable(argument) else argument for argument in arguments]
            self._send(to, "call", number, (name, sent))
            while (message := inbox.get())[0] == "call":
                self._answer(next(filter(callable, arguments)), *message[1:])
        finally:
            del self._inboxes[number]
        if message[0] == "error":
            raise JudgesheetError(pickle.loads(message[2]))
        return pickle.loads(message[2])

    def _route(self, envelope: tuple[int, _Message] | None) -> None:
        """Runs in execnet's receiver thread, which must never wait."""
        if envelope is None:
            for waiting in list(self._inboxes.values()):
                waiting.put(("error", 0, pickle.dumps(_GONE)))
            return
        to, message = envelope
        if inbox := self._inboxes.get(to):
            inbox.put(message)
        elif message[0] == "call":
            arguments = (None if to else self._served, *message[1:])
            threading.Thread(target=self._answer, args=arguments, daemon=True).start()

    def _answer(self, target: object, caller: int, payload: bytes) -> None:
        try:
            if target is None:
                raise JudgesheetError(_GONE)
            name, arguments = pickle.loads(payload)
            back = partial(self.call, caller, "__call__")
            result = getattr(target, name)(*(back if a == _CALLBACK else a for a in arguments))
            self._send(caller, "result", 0, result)
        except Exception as error:
            ours = isinstance(error, JudgesheetError)
            with suppress(JudgesheetError):
                self._send(caller, "error", 0, str(error) if ours else repr(error))

    def _send(self, to: int, kind: str, number: int, value: object) -> None:
        try:
            self._channel.send((to, (kind, number, pickle.dumps(value))))
        except OSError:
            raise JudgesheetError(_GONE) from None


class _Proxy:
    def __init__(self, line: _Line) -> None:
        self._line = line

    def __getattr__(self, name: str) -> Any:
        return partial(self._line.call, 0, name)


def connect(channel: Any) -> Any:
    """What stands for the object that is served at the other end."""
    return _Proxy(_Line(channel, None))


def serve(channel: Any, served: object) -> None:
    _Line(channel, served)
