"""The three ways in which a loaded model answers a request."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import torch
from transformers import GenerationConfig

from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.judges.local.chat import Chat
from pytest_judgesheet.judges.local.checkpoint import WRAP_IT
from pytest_judgesheet.judges.local.loading import Loaded
from pytest_judgesheet.judges.local.prefix import PrefixCache
from pytest_judgesheet.judges.prompts import remarks
from pytest_judgesheet.judges.prompts.prompt import Prompt
from pytest_judgesheet.judges.request import Cause, Reply, Request
from pytest_judgesheet.stimuli.pair import Fields
from pytest_judgesheet.text import common_start

MAX_NEW_TOKENS = 1024
_ANY_TEXT = "…"


class Method(ABC):
    name: str

    def __init__(self, loaded: Loaded) -> None:
        self._loaded = loaded

    def answer(self, request: Request) -> Reply:
        """The reply, which is the same whatever was asked before."""
        with torch.inference_mode():
            return self._answer(request)

    @abstractmethod
    def _answer(self, request: Request) -> Reply: ...

    def _reply(self, text: str, read: int, written: int = 0, cause: Cause | None = None) -> Reply:
        checkpoint = self._loaded.checkpoint
        params = {"method": self.name, **self._loaded.params}
        name = f"{checkpoint.name}@{checkpoint.commit}" if checkpoint.commit else checkpoint.name
        return Reply(text, cause, name, params, input_tokens=read, output_tokens=written)

    def _overflow(self, read: int) -> Reply:
        return self._reply("", read, cause=Cause.CONTEXT_OVERFLOW)


class Prompted(Method):
    """A chat model that is given a prompt."""

    def __init__(self, loaded: Loaded, prompt: Prompt, chat: Chat) -> None:
        super().__init__(loaded)
        self._prompt = prompt
        self._chat = chat
        self._prefixes = PrefixCache(loaded)

    def _tokens(self, request: Request) -> list[int]:
        return self._chat.prompt(self._prompt.messages(request))

    def _start(self, request: Request, tokens: list[int]) -> tuple[Any, int]:
        """The model's state after what other requests share with this one, and its length."""
        same_task = replace(request, answers=(_ANY_TEXT,) * len(request.answers))
        blanks = Fields(dict.fromkeys(request.fields, _ANY_TEXT))
        any_task = replace(same_task, question=_ANY_TEXT, fields=blanks)
        starts = [common_start(tokens[:-1], self._tokens(x)) for x in (any_task, same_task)]
        return self._prefixes.start(tokens, list(map(len, starts)))


class ScoreVerdicts(Prompted):
    name = "score_verdicts"

    def __init__(self, loaded: Loaded, prompt: Prompt, chat: Chat, tree: VerdictTree) -> None:
        super().__init__(loaded, prompt, chat)
        self._tree = tree
        self._remark_tree = _tree_of((remarks.REMARK, remarks.FACT), loaded, chat)
        head = loaded.model.get_output_embeddings()
        tokens = {*tree.deciding_tokens, *self._remark_tree.deciding_tokens}
        head.forward = partial(_few_logits, head, sorted(tokens))

    def _answer(self, request: Request) -> Reply:
        tree = self._remark_tree if request.asks_if_remark else self._tree
        tokens, stem = self._tokens(request), tree.stem
        length, count = len(tokens) + len(stem), len(stem) + 1
        if length > self._loaded.context:
            return self._overflow(length)
        state, known = self._start(request, tokens)
        logits = self._loaded.forward(tokens[known:] + stem, count, state).logits[0, -count:]
        reply = self._reply(tree.choose(logits), length)
        return replace(reply, probabilities=tree.probabilities(logits))


def _few_logits(head: Any, tokens: list[int], hidden: Any) -> Any:
    """These tokens' logits in float32, and 0 for the rest, whose weights need not be read.

    bfloat16 rounds a logit of 20 to an eighth. The ties that follow would all go to one verdict.
    """
    bias = None if head.bias is None else head.bias[tokens].float()
    logits = hidden.new_zeros(*hidden.shape[:-1], len(head.weight), dtype=torch.float32)
    logits[..., tokens] = torch.nn.functional.linear(
        hidden.float(), head.weight[tokens].float(), bias
    )
    return logits


class Generate(Prompted):
    name = "generate"

    def __init__(self, loaded: Loaded, prompt: Prompt, chat: Chat) -> None:
        super().__init__(loaded, prompt, chat)
        ends = loaded.model.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), loaded.tokenizer.eos_token_id]
        self._ends = [end for end in ends if end is not None]
        # The checkpoint's own settings may sample, or penalise repetition.
        loaded.model.generation_config = GenerationConfig(
            do_sample=False, eos_token_id=self._ends, pad_token_id=self._ends[0]
        )

    def _answer(self, request: Request) -> Reply:
        tokens = self._tokens(request)
        room = min(MAX_NEW_TOKENS, self._loaded.context - len(tokens))
        if room < 1:
            return self._overflow(len(tokens))
        row = self._loaded.tensor(tokens)
        state, _ = self._start(request, tokens)
        output = self._loaded.model.generate(
            row, attention_mask=torch.ones_like(row), cache=state, max_new_tokens=room
        )
        written = output[0, len(tokens) :].tolist()
        text = self._loaded.tokenizer.decode(written, skip_special_tokens=True)
        cause = None if written[-1] in self._ends else Cause.CUT_OFF
        return self._reply(text, len(tokens), len(written), cause)


class ScoreHead(Method):
    name = "score_head"

    def __init__(self, loaded: Loaded) -> None:
        super().__init__(loaded)
        self._chat = Chat(loaded.tokenizer) if loaded.tokenizer.chat_template else None

    def _answer(self, request: Request) -> Reply:
        inputs = self._inputs(request.question, *request.answers)
        length = len(inputs["input_ids"])
        if length > self._loaded.context:
            return self._overflow(length)
        rows = {name: self._loaded.tensor(row) for name, row in inputs.items()}
        return self._reply(repr(self._loaded.model(**rows).logits.item()), length)

    def _inputs(self, question: str, answer: str) -> dict[str, list[int]]:
        if self._chat:
            turns = [
                {"role": "user", "content": question},
                {"role": "assistant", "content": answer},
            ]
            tokens = self._chat.conversation(turns)
            return {"input_ids": tokens, "attention_mask": [1] * len(tokens)}
        # Outside a list, an empty answer would be taken for no second text at all.
        pair = self._loaded.tokenizer(
            [question], [answer], split_special_tokens=True, verbose=False
        )
        return {name: rows[0] for name, rows in pair.items()}


def method_for(loaded: Loaded, prompt: Prompt | None) -> Method:
    if prompt is None:
        return ScoreHead(loaded)
    if not loaded.tokenizer.chat_template:
        raise JudgesheetError(
            f"{loaded.checkpoint.name} has no chat template, so it cannot be given a prompt. "
            f"Name its instruction-tuned version. Or: {WRAP_IT}"
        )
    chat = Chat(loaded.tokenizer)
    if texts := prompt.verdict_texts():
        tree = _tree_of(texts.values(), loaded, chat)
        if tree.has_one_stem:
            return ScoreVerdicts(loaded, prompt, chat, tree)
    return Generate(loaded, prompt, chat)


def _tree_of(texts: Iterable[str], loaded: Loaded, chat: Chat) -> VerdictTree:
    return VerdictTree({text: [*chat.reply(text), loaded.tokenizer.eos_token_id] for text in texts})


class VerdictTree:
    """Which verdict greedy decoding would write, if it could write nothing else.

    The replies' tokens form a tree. With three replies it has at most two forks, and both lie on
    one path, the stem. So one forward pass over the prompt and the stem gives all the logits that
    matter. More replies may fork off that path, and then it does not.
    """

    def __init__(self, replies: Mapping[str, list[int]]) -> None:
        """`replies` has the tokens of each reply's text; none is the start of another."""
        self._replies = replies
        shared = [common_start(*pair) for pair in combinations(replies.values(), 2)]
        self.stem: list[int] = max(shared, key=len)
        self.has_one_stem = all(tokens == self.stem[: len(tokens)] for tokens in shared)
        self._forks = sorted({len(tokens) for tokens in shared})
        """How many of a reply's tokens come before each fork."""

    @property
    def deciding_tokens(self) -> list[int]:
        """The tokens whose logits `choose` may compare."""
        replies = self._replies.values()
        return sorted({tokens[n] for tokens in replies for n in self._forks if n < len(tokens)})

    def choose(self, logits: Any) -> str:
        """The reply. Row n of the logits follows n tokens of the stem."""
        left = self._replies
        for fork in self._forks:
            if len(left) == 1:
                break
            offered = {tokens[fork]: float(logits[fork, tokens[fork]]) for tokens in left.values()}
            if not all(map(math.isfinite, offered.values())):
                raise FloatingPointError("the logits overflowed; try --judge-param=dtype=float32")
            best = min(offered, key=lambda token: (-offered[token], token))
            left = {text: tokens for text, tokens in left.items() if tokens[fork] == best}
        return next(iter(left))

    def probabilities(self, logits: Any) -> dict[str, float]:
        """Of each reply, if sampling could write nothing else."""
        found = dict.fromkeys(self._replies, 1.0)
        for fork in self._forks:
            replies = self._replies.items()
            left = {text: x[fork] for text, x in replies if x[:fork] == self.stem[:fork]}
            offered = sorted(set(left.values()))
            shares = logits[fork, offered].cpu().double().softmax(0).tolist()
            for text, token in left.items():
                found[text] *= shares[offered.index(token)]
        return found
