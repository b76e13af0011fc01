"""The libraries' settings while we use them, such as quiet logs. All are put back afterwards."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

lazy import transformers
lazy from huggingface_hub import constants, logging, utils

_LONGEST_WAIT = 86_400
"""In seconds. Some mirrors ask for a timeout of years, which overflows in the hub's client."""


@contextmanager
def using_hub() -> Iterator[None]:
    """Someone at a terminal still sees a download's progress, since it can take minutes."""
    with warnings.catch_warnings(), ExitStack() as restore:
        warnings.simplefilter("ignore")
        restore.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity(logging.CRITICAL)
        wait = constants.HF_HUB_ETAG_TIMEOUT
        restore.callback(setattr, constants, "HF_HUB_ETAG_TIMEOUT", wait)
        constants.HF_HUB_ETAG_TIMEOUT = min(wait, _LONGEST_WAIT)
        # Either way, since transformers' switch moves this one too.
        hidden = utils.are_progress_bars_disabled()
        restore.callback(utils.disable_progress_bars if hidden else utils.enable_progress_bars)
        if not sys.stderr.isatty():
            utils.disable_progress_bars()
        yield


@contextmanager
def using_transformers() -> Iterator[None]:
    with using_hub(), ExitStack() as restore:
        log = transformers.logging
        restore.callback(log.set_verbosity, log.get_verbosity())
        log.set_verbosity(log.CRITICAL)
        if not sys.stderr.isatty() and log.is_progress_bar_enabled():
            log.disable_progress_bar()
            restore.callback(log.enable_progress_bar)
        yield
