"""Judges that run in this process with transformers: `hf:REPO_OR_FOLDER`.

torch is imported only once a run begins.
"""

import asyncio
import atexit
import json
import shlex
from functools import cached_property, partial
from importlib import metadata
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from pytest_judgesheet.config import Settings
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.judges.backend import Backend, CallFailed, DaemonPool, Failure
from pytest_judgesheet.judges.local.checkpoint import describe, find_checkpoint, using_transformers
from pytest_judgesheet.judges.prompts.prompt import prompt_of
from pytest_judgesheet.judges.request import Reply, Request
from pytest_judgesheet.kinds import JudgeKind
from pytest_judgesheet.text import did_you_mean, digest, one_line
lazy from pytest_judgesheet.judges.local.loading import choose_device, default_dtype, load
lazy from pytest_judgesheet.judges.local.methods import Method, method_for

_PARAMS = ("device", "dtype", "revision")
_DTYPES = ("float32", "bfloat16", "float16")


class LocalJudge(Backend):
    # One is computed while the next waits.
    concurrency = 2
    identity_is_complete = is_deterministic = slows_with_length = True

    def __init__(self, spec: str, options: Settings) -> None:
        self.spec = spec
        self.params = _checked_params(options)
        self._versions = library_versions()
        self.model = spec.removeprefix("hf:")
        self._checkpoint = find_checkpoint(self.model, self.params.get("revision"), options.offline)
        if not self._checkpoint.scores:
            self.prompt = prompt_of(options)
        elif options.prompt:
            raise JudgesheetError(
                f"{spec} gives scores from a head of its own and takes no prompt. "
                "Run it without --judge-prompt."
            )
        self.kind = self.prompt.kind if self.prompt else JudgeKind.SCORER
        self._method: Method | None = None
        self._needs_odds = options.threshold is not None and not self.kind.scores

    @cached_property
    def identity(self) -> str:  # type: ignore[override]
        """The default device and number type differ between machines, and can change a verdict."""
        asked = self.prompt and (self.prompt.digest, self.prompt.verdict_texts())
        # An earlier release's journal has no probabilities.
        odds = ["probabilities"] * self._needs_odds
        return digest(self._checkpoint, asked, self._hardware, self._versions, *odds)

    @cached_property
    def _hardware(self) -> tuple[Any, str]:
        device = choose_device(self.params.get("device"))
        return device, self.params.get("dtype") or default_dtype(self._checkpoint, device)

    def essence(self) -> object:
        return self._checkpoint.contents(), str(self._hardware[1])

    def prepare(self) -> None:
        if self._method:
            return
        with using_transformers():
            loaded = load(self._checkpoint, *self._hardware)
            self._method = method_for(loaded, self.prompt)
        self._pool = DaemonPool(1)
        for module in loaded.model.modules():
            module.register_forward_pre_hook(self._give_up_if_unwanted)
        # A daemon thread that is inside torch when the interpreter ends aborts the process.
        atexit.register(self._stop)

    async def ask(self, request: Request, allowance: float | None = None) -> Reply:
        assert self._method, "prepare() comes first"
        try:
            return await self._pool.run(partial(self._method.answer, request))
        # Running out of memory, say, tells nothing of the judge, and would happen again.
        except Exception as error:
            message = f"The model could not be run ({describe(error)})."
            raise CallFailed(Failure.FATAL, message) from None

    async def close(self) -> None:
        if self._method:
            await asyncio.to_thread(self._stop)

    def _give_up_if_unwanted(self, *_: object) -> None:
        """torch cannot be interrupted in any other way."""
        if self._pool.is_unwanted:
            raise asyncio.CancelledError

    def _stop(self) -> None:
        self._pool.close(wait=True)
        self._method = None
        atexit.unregister(self._stop)


def _checked_params(options: Settings) -> dict[str, str]:
    params = {key: str(value) for key, value in options.param.items()}
    for key in params:
        if key not in _PARAMS:
            raise JudgesheetError(
                f"An hf: judge has no parameter {one_line(key)}.{did_you_mean(key, _PARAMS)} "
                f"--judge-param can set {', '.join(_PARAMS)}."
            )
    if "dtype" in params and params["dtype"] not in _DTYPES:
        raise JudgesheetError(
            f"There is no dtype {one_line(params['dtype'])}. Choose from {', '.join(_DTYPES)}."
        )
    return params


def library_versions() -> dict[str, str]:
    try:
        return {name: metadata.version(name) for name in ("torch", "transformers")}
    except metadata.PackageNotFoundError as missing:
        raise JudgesheetError(
            f"hf: judges need the extra `local`, and {missing.name} is not installed. "
            f"Run: pip install {_requirement()}"
        ) from None


def _requirement() -> str:
    """The extra, from the checkout or git URL that pip recorded for this package (PEP 610)."""
    record = metadata.distribution("pytest-judgesheet").read_text("direct_url.json")
    origin = json.loads(record or "{}")
    url = urlsplit(origin.get("url", ""))
    if "vcs_info" in origin:
        # pip has already taken any password out of the URL.
        source = f"git+{origin['url']}@{origin['vcs_info']['commit_id']}"
        return shlex.quote(f"pytest-judgesheet[local] @ {source}")
    if "dir_info" in origin:
        editable = "-e " if origin["dir_info"].get("editable") else ""
        return editable + shlex.quote(f"{url2pathname(url.path)}[local]")
    return "'.[local]' (in a checkout of pytest-judgesheet)"
