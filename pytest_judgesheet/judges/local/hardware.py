"""The device, the number type and the memory in which a model runs."""

from typing import Any

import numpy as np
import torch

from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.judges.local.checkpoint import Checkpoint, describe
from pytest_judgesheet.text import one_line

_BFLOAT16_INSTRUCTIONS = ("avx512_bf16", "amx_bf16")
_CACHE_LINE = 64


def choose_device(name: str | None) -> Any:
    if name is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        probe = torch.zeros(1, device=name)
        probe.item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise JudgesheetError(
            f"torch cannot use the device {one_line(name)} ({describe(error)}). "
            "Name another, such as cpu, cuda:0 or mps, or leave the parameter out."
        ) from None
    return probe.device


def default_dtype(checkpoint: Checkpoint, device: Any) -> str:
    """bfloat16 is several times faster than float32 on a CPU made for it, and else slower."""
    if device.type != "cpu":
        return "auto"
    is_faster = any(map(torch.cpu.get_capabilities().get, _BFLOAT16_INSTRUCTIONS))
    # It has under three digits, so it would make ties of scores that the model tells apart.
    loses_digits = checkpoint.scores and checkpoint.dtype != "bfloat16"
    return "bfloat16" if is_faster and not loses_digits else "float32"


def move_to(model: Any, device: Any) -> None:
    """On a CPU, every pass reads all the weights, which is a tenth faster from huge pages.

    numpy asks Linux for those. torch does not, and leaves the weights mapped from their file.
    """
    model.to(device)
    for weight in model.parameters() if device.type == "cpu" else ():
        memory = torch.from_numpy(np.empty(weight.nbytes + _CACHE_LINE, np.uint8))
        aligned = memory[-memory.data_ptr() % _CACHE_LINE :][: weight.nbytes]
        weight.data = aligned.view(weight.dtype).view(weight.shape).copy_(weight.data)
