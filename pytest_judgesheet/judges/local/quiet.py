"""Keeps the libraries' warnings and progress bars out of logs, and then puts them back."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

lazy import transformers
lazy from huggingface_hub import logging, utils


@contextmanager
def quiet_hub() -> Iterator[None]:
    """Someone at a terminal still sees a download's progress, since it can take minutes."""
    with warnings.catch_warnings(), ExitStack() as restore:
        warnings.simplefilter("ignore")
        restore.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity(logging.CRITICAL)
        # Either way, since transformers' switch moves this one too.
        hidden = utils.are_progress_bars_disabled()
        restore.callback(utils.disable_progress_bars if hidden else utils.enable_progress_bars)
        if not sys.stderr.isatty():
            utils.disable_progress_bars()
        yield


@contextmanager
def quiet_transformers() -> Iterator[None]:
    with quiet_hub(), ExitStack() as restore:
        log = transformers.logging
        restore.callback(log.set_verbosity, log.get_verbosity())
        log.set_verbosity(log.CRITICAL)
        if not sys.stderr.isatty() and log.is_progress_bar_enabled():
            log.disable_progress_bar()
            restore.callback(log.enable_progress_bar)
        yield
