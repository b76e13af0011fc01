"""How far a run is: a bar below any other output on a terminal, and else a line each minute."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from tqdm import tqdm

from pytest_judgesheet.running.plan import Pace

SECONDS_BETWEEN_LINES = 60.0
_SECONDS_BETWEEN_BARS = 0.25
_BAR = "judging {percentage:3.0f}% |{bar}| {n}/{total} calls, {remaining} left"
_LINE = "\njudging: {n}/{total} calls in {elapsed}, about {remaining} left\n"
# Make sure that a line exists below, then draw there and put the cursor back.
_BELOW = "\x1bD\x1bM\x1b7\x1b[B\r{}\x1b[K\x1b8"
_ERASE = "\x1b[J"


class Progress:
    def __init__(self, pace: Callable[[], Pace], between_lines: float | None = None) -> None:
        self._pace, self._between_lines = pace, between_lines or SECONDS_BETWEEN_LINES
        self._watched = os.isatty(2) and not os.getenv("CI") and os.getenv("TERM") != "dumb"
        # While a test runs, pytest points the descriptor itself at its capture file.
        self._output = os.dup(2)
        self._lock = threading.RLock()
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._tick, daemon=True)

    @contextmanager
    def shown(self) -> Iterator[None]:
        self._thread.start()
        try:
            yield
        finally:
            self._ended.set()
            self._thread.join()
            self._erase()

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """Keeps the bar out of the way while something else is printed."""
        with self._lock:
            self._erase()
            yield

    def close(self) -> None:
        os.close(self._output)

    def _tick(self) -> None:
        began = time.monotonic()
        interval = _SECONDS_BETWEEN_BARS if self._watched else self._between_lines
        while not self._ended.wait(interval):
            done, total, slowdown = self._pace()
            elapsed = time.monotonic() - began
            rate = done / elapsed / slowdown
            if done >= total:
                self._erase()
            elif self._watched:
                width = min(os.get_terminal_size(self._output).columns or 80, 80) - 1
                bar = tqdm.format_meter(done, total, elapsed, width, rate=rate, bar_format=_BAR)
                self._write(_BELOW.format(bar))
            else:
                self._write(tqdm.format_meter(done, total, elapsed, rate=rate, bar_format=_LINE))

    def _erase(self) -> None:
        if self._watched:
            self._write(_ERASE)

    def _write(self, text: str) -> None:
        with self._lock:
            os.write(self._output, text.encode())
