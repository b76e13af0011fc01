"""Loads a checkpoint's weights and tokenizer, on a device and in a number type that suit it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers

from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.judges.local.checkpoint import WRAP_IT, Checkpoint, describe
from pytest_judgesheet.text import one_line


@dataclass(frozen=True)
class Loaded:
    checkpoint: Checkpoint
    model: Any
    tokenizer: Any

    @property
    def context(self) -> int:
        """The most tokens that the model reads. A tokenizer with no limit gives a huge one."""
        limit: int = self.tokenizer.model_max_length
        config = self.model.config.get_text_config()
        return min(limit, getattr(config, "max_position_embeddings", None) or limit)

    @property
    def params(self) -> dict[str, str]:
        dtype = str(self.model.dtype).removeprefix("torch.")
        return {"dtype": dtype, "device": str(self.model.device)}

    def forward(self, tokens: Sequence[int], count: int = 1, cache: Any = None) -> Any:
        """A chat model's pass, with logits at the last `count` tokens. It adds to `cache`."""
        return self.model(self.tensor(tokens), cache=cache, use_cache=True, logits_to_keep=count)

    def tensor(self, tokens: Sequence[int]) -> Any:
        """A batch of one."""
        return torch.tensor([tokens], device=self.model.device)


def load(checkpoint: Checkpoint, device: Any, dtype: str) -> Loaded:
    name, source = checkpoint.name, {"revision": checkpoint.commit, "trust_remote_code": False}
    with _loading(f"The configuration of {name}", f"Upgrade transformers if it is new. {WRAP_IT}"):
        config = transformers.AutoConfig.from_pretrained(name, **source)
    with _loading(f"The tokenizer of {name}", "Check its download, and its tokenizer.json."):
        # Left to choose, transformers takes mistral-common's tokenizer, which has no chat template.
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, mistral_format=False, **source)
    auto = _auto_class(checkpoint, config)
    with _loading(f"The weights of {name}", "Check their download, and that they fit in memory."):
        model, report = auto.from_pretrained(name, dtype=dtype, output_loading_info=True, **source)
        move_to(model, device)
        multiply_with_onednn(model)
    # transformers fills in missing weights at random, and makes up an empty tokenizer.
    if report["missing_keys"]:
        raise JudgesheetError(
            f"{checkpoint.name} has no weights for {min(report['missing_keys'])}, so its "
            f"answers would be random. It may need code of its own. {WRAP_IT}"
        )
    if len(tokenizer) <= len(tokenizer.added_tokens_decoder) + 1:
        raise JudgesheetError(
            f"{checkpoint.name} has no tokenizer files. Add them with `tokenizer.save_pretrained`."
        )
    return Loaded(checkpoint, model, tokenizer)


def _auto_class(checkpoint: Checkpoint, config: Any) -> Any:
    if checkpoint.scores:
        return transformers.AutoModelForSequenceClassification
    if type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        return transformers.AutoModelForCausalLM
    # Chat models that can also see, such as Mistral 3 and Qwen3-VL, take text alone as well.
    if type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        return transformers.AutoModelForImageTextToText
    raise JudgesheetError(
        f"{checkpoint.name} is of the type {config.model_type}, which transformers does not run "
        f"as a chat model. {WRAP_IT}"
    )


@contextmanager
def _loading(part: str, remedy: str) -> Iterator[None]:
    try:
        yield
    # Five libraries take part, and their errors have no common base.
    except Exception as error:
        raise JudgesheetError(
            f"{part} could not be loaded ({describe(error)}). Code that comes with a model is "
            f"never run. {remedy}"
        ) from None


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


def multiply_with_onednn(model: Any) -> None:
    """For float32, torch calls Intel's MKL, which on AMD's CPUs can take twice as long."""
    name = torch.cpu.get_capabilities().get("cpu_name", "")
    is_amd = model.device.type == "cpu" and "AMD" in name
    if is_amd and model.dtype == torch.float32 and torch.backends.mkldnn.is_available():
        for layer in (x for x in model.modules() if type(x) is torch.nn.Linear):
            layer.forward = partial(_onednn_linear, layer)


def _onednn_linear(layer: Any, rows: Any) -> Any:
    return torch.nn.functional.linear(rows.to_mkldnn(), layer.weight, layer.bias).to_dense()
