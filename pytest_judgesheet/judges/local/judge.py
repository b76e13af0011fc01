"""The judge for an `hf:` spec. torch is imported only once a run begins."""

import asyncio
from functools import cached_property
from typing import Any

from pytest_judgesheet.config import Settings
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.judges.backend import Backend, Reply
from pytest_judgesheet.judges.local.checkpoint import find_checkpoint
from pytest_judgesheet.judges.local.extra import library_versions
from pytest_judgesheet.judges.local.libraries import using_transformers
from pytest_judgesheet.judges.local.worker import Worker
from pytest_judgesheet.judges.prompts.prompt import prompt_of
from pytest_judgesheet.judges.request import JudgeKind, Request
from pytest_judgesheet.text import did_you_mean, digest, one_line
lazy from pytest_judgesheet.judges.local.hardware import choose_device, default_dtype
lazy from pytest_judgesheet.judges.local.loading import load
lazy from pytest_judgesheet.judges.local.methods import method_for

_PARAMS = ("device", "dtype", "revision")
_DTYPES = ("float32", "bfloat16", "float16")


def local_judge(spec: str, options: Settings) -> Backend:
    """The judge for `hf:REPO_OR_FOLDER`."""
    return LocalJudge(spec, options)


class LocalJudge(Backend):
    # One is computed while the next waits.
    concurrency = 2
    sealed = slows_with_length = True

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
        self._worker: Worker | None = None

    @cached_property
    def identity(self) -> str:  # type: ignore[override]
        """The default device and number type differ between machines, and can change a verdict."""
        asked = self.prompt and (self.prompt.digest, self.prompt.verdict_texts())
        return digest(self._checkpoint, asked, self._hardware, self._versions)

    @cached_property
    def _hardware(self) -> tuple[Any, str]:
        device = choose_device(self.params.get("device"))
        return device, self.params.get("dtype") or default_dtype(self._checkpoint, device)

    def prepare(self) -> None:
        if self._worker:
            return
        with using_transformers():
            loaded = load(self._checkpoint, *self._hardware)
            method = method_for(loaded, self.prompt)
        self._worker = Worker(method.answer)
        for module in loaded.model.modules():
            module.register_forward_pre_hook(self._worker.give_up_if_unwanted)

    async def ask(self, request: Request, allowance: float | None = None) -> Reply:
        assert self._worker, "prepare() comes first"
        return await self._worker.ask(request)

    async def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            await asyncio.to_thread(worker.stop)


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
