"""Judges behind an API: an OpenAI-style server, or any provider that litellm knows."""

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pytest_judgesheet.config import Settings
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.judges.backend import Backend, CallFailed, Failure
from pytest_judgesheet.judges.prompts.prompt import Prompt, prompt_of
from pytest_judgesheet.judges.provider import catalogue, params, plain
from pytest_judgesheet.judges.provider.faults import Fault, what_to_install
from pytest_judgesheet.judges.provider.logprobs import probabilities
from pytest_judgesheet.judges.provider.plain import PlainClient
from pytest_judgesheet.judges.provider.responses import Completion, completion_in
from pytest_judgesheet.judges.provider.target import ollama_context, resolve
from pytest_judgesheet.judges.provider.translated import TranslatedClient
from pytest_judgesheet.judges.request import Cause, Messages, Reply, Request
from pytest_judgesheet.secrets import mask, mask_data, read_env_file, remember, without_keys
from pytest_judgesheet.text import did_you_mean, digest, one_line

# Ollama answers a few requests at a time and queues the rest.
_OLLAMA_CONCURRENCY = 4


class ProviderJudge(Backend):
    """The judge for "PROVIDER/MODEL" or a bare name."""

    prompt: Prompt

    def __init__(self, spec: str, options: Settings) -> None:
        params.check(options.param)
        env_file = read_env_file(Path(".env"))
        remember(options.param, options.api_base, env_file)
        self._env = {**env_file, **os.environ}
        self._target = target = resolve(spec, options, self._env)
        self._timeout = options.timeout
        self.spec, self.model = spec, target.model
        self.api_base = mask(target.address) if target.address else None
        self.prompt = prompt_of(options)
        self.kind = self.prompt.kind
        self._theirs = params.theirs(options.param)
        self._ours = params.ours(options, self.prompt, target)
        self._last_shown: tuple[Mapping[str, Any], Mapping[str, Any]] = ({}, {})
        self.params = self._shown(self._ours | self._theirs)
        self.identity = digest(self.model, self.api_base, self.params, self.prompt.digest)
        self._tariff = params.tariff_of(target, options.param)
        self.price = self._tariff.price if self._tariff else None
        if target.is_ollama:
            self.concurrency = _OLLAMA_CONCURRENCY
        self._cap_name = next((name for name in params.CAPS if name in self._theirs), "max_tokens")
        self._client: PlainClient | TranslatedClient | None = None
        self._plain: PlainClient | None = None
        self._may_widen = self._cap_name not in self._theirs and not target.is_ollama
        self._context: int | None = None
        self._stalled = False

    def prepare(self) -> None:
        target = self._target
        if self._client:
            return
        if target.address and target.is_plain:
            self._plain = PlainClient(target.address, self._theirs, self._env, target.key_variable)
        if self._plain and self._theirs.keys() <= plain.PARAMETERS:
            self._client = self._plain
            return
        client = TranslatedClient(target, self._theirs, self._env, self._timeout)
        if objection := client.objection(self._theirs):
            client.end()
            raise JudgesheetError(self._explain(objection))
        for name, value in list(self._ours.items()):
            if client.objection({**self._theirs, name: value}):
                del self._ours[name]
        self._client = client

    async def ask(self, request: Request, allowance: float | None = None) -> Reply:
        assert self._client
        messages = self.prompt.messages(request)
        cap = None
        if self._tariff and allowance is not None:
            cap = self._tariff.cap_within(messages, allowance)
        if self._stalled:
            await self._learn_context()
        added = dict(self._ours)
        if request.asks_if_remark:
            added.pop("response_format", None)
        # Ollama lets a model ramble on for ten contexts, though only the first can be valid.
        if limit := cap or (self._cap_name not in self._theirs and self._context):
            added[self._cap_name] = limit
        try:
            asked = {"model": self._target.name, **self._theirs, **added}
            exchange = await self._client.complete(messages, asked)
        except asyncio.CancelledError:
            self._stalled = True
            raise
        sent = self._shown(params.within(exchange.request))
        answer = completion_in(exchange)
        if answer is None:
            return self._refused(Fault(exchange), added, cap, sent)
        if answer.from_ollama:
            await self._learn_context()
        reply = self._reply(answer, messages, cap, sent)
        self._excuse(answer, added, cap, reply.cost or 0.0)
        return reply

    def worst_cost(self, request: Request) -> float:
        return self._tariff.worst(self.prompt.messages(request)) if self._tariff else 0.0

    async def close(self) -> None:
        for client in filter(None, {self._client, self._plain}):
            await client.close()

    def _explain(self, objection: str) -> str:
        if "provider not provided" not in objection.lower():
            said = one_line(" ".join(objection.split()), 300)
            remedy = what_to_install(objection) or "Check --judge and --judge-param."
            return f"litellm cannot ask {self.model}: {said} {remedy}"
        provider = self._target.provider
        return (
            f"litellm has no provider '{one_line(provider)}'."
            f"{did_you_mean(provider, catalogue.providers())} For a model on an OpenAI-style "
            f"server, write --judge=openai/{one_line(self.model)} --judge-api-base=URL."
        )

    async def _learn_context(self) -> None:
        """Ollama's OpenAI API cuts a prompt to fit and cannot be told not to, so ask what fits."""
        self._stalled = False
        if self._context is None and self._plain:
            self._context = await ollama_context(self._plain, self._target.name)

    def _reply(
        self, answer: Completion, messages: Messages, cap: int | None, sent: Mapping[str, Any]
    ) -> Reply:
        tokens = (answer.input_tokens, answer.output_tokens)
        overflows = self._context and sum(tokens) > self._context
        cause = Cause.CONTEXT_OVERFLOW if overflows else answer.cause
        cost = self._tariff.charge(messages, answer, cap) if self._tariff else answer.billed
        return Reply(answer.text, cause, answer.model, sent, *tokens, cost, self._odds(answer))

    def _odds(self, answer: Completion) -> dict[str, float]:
        """Empty unless they are from the place in the reply that gives its verdict."""
        verdicts = self.prompt.verdict_texts() if answer.tokens else None
        odds = probabilities(answer.tokens, list(verdicts.values())) if verdicts else {}
        agrees = odds and self.prompt.read(next(iter(odds))) == self.prompt.read(answer.text)
        return odds if agrees else {}

    def _excuse(
        self, answer: Completion, added: Mapping[str, Any], cap: int | None, cost: float
    ) -> None:
        """Raises where the server, our schema or our cap spoilt the reply."""
        misplaced = answer.cause is Cause.EMPTY and answer.thoughts.lstrip().startswith("{")
        if misplaced and "response_format" in added:
            # LM Studio holds a model's reasoning to the schema, and leaves no reply after it.
            raise self._without("response_format", cost)
        if answer.interrupted:
            message = f"{self.model} broke a reply off. Check the server, or try again later."
            raise CallFailed(Failure.TRANSIENT, message, cost=cost)
        # A reply that ends well short of the cap was cut by the model's context.
        reached = cap and not 0 < answer.output_tokens < cap / 2
        if self._tariff and cap and reached and answer.cause is Cause.CUT_OFF:
            self._tariff.outgrown(cap, cost)
        if answer.cause is Cause.CUT_OFF and self._may_widen and not (cap or self._context):
            self._widen(answer.output_tokens, added.get("max_tokens"), cost)

    def _widen(self, written: int, limit: int | None, cost: float) -> None:
        """Raises where a reply was cut by a default that nobody chose, such as Bedrock's 4,096."""
        longest = self._target.entry.get("max_output_tokens") or params.ASSUMED_REPLY_TOKENS
        # A cut at any other length comes from the model's context.
        is_round = written > 0 and (written % 256 == 0 or written % 1000 == 0)
        if written < longest and (written >= limit if limit else is_round):
            wider = min(longest, 4 * written)
            self._ours["max_tokens"] = max(wider, self._ours.get("max_tokens", 0))
            raise CallFailed(Failure.ADJUSTED, f"A reply needed over {written} tokens.", cost=cost)

    def _refused(
        self, fault: Fault, added: Mapping[str, Any], cap: int | None, sent: Mapping[str, Any]
    ) -> Reply:
        """The reply that an error amounts to. Most amount to none, and raise CallFailed."""
        if cap and fault.status in (400, 422) and self._cap_name not in self._theirs:
            self._blame_cap(fault, added, cap)
        widened = not (cap or self._context) and "max_tokens" in added
        if widened and fault.status in (400, 422):
            self._may_widen = False
            raise self._without("max_tokens")
        if fault.cause:
            return Reply(fault.quote, fault.cause, params=sent, cost=0.0 if self._tariff else None)
        blamed = params.blamed(fault.param or fault.message, added)
        if blamed and fault.status in (400, 404, 422, 500, 501):
            raise self._without(blamed)
        subject = f"{self.model} at {self.api_base}" if self.api_base else self.model
        raise fault.failure(subject, self._target.provider, self._target.name)

    def _blame_cap(self, fault: Fault, added: Mapping[str, Any], cap: int) -> None:
        """Raises where it is our budget's token cap that the server refused, not the prompt."""
        if fault.cause and fault.says("max_(completion_|new_)?tokens|in the completion"):
            raise CallFailed(
                Failure.FATAL,
                f"The token cap that holds the cost limit does not fit the context of "
                f"{self.model}. Set a smaller one with --judge-param=max_tokens=N.",
            )
        if "max_tokens" in added and fault.says("max_completion_tokens"):
            self._cap_name = "max_completion_tokens"
            raise CallFailed(Failure.ADJUSTED, f"{self.model} wants max_completion_tokens.")
        # Anthropic wants a cap above the budget for thinking; OpenAI may report a cut as an error.
        if self._tariff and fault.says("budget_tokens|output limit was reached"):
            self._tariff.outgrown(cap, 0.0)

    def _without(self, name: str, cost: float = 0.0) -> CallFailed:
        self._ours.pop(name, None)
        return CallFailed(Failure.ADJUSTED, f"{self.model} cannot take {name}.", cost=cost)

    def _shown(self, sent: Mapping[str, Any]) -> Mapping[str, Any]:
        """Parameters without their keys. Nearly every request has the same as the last."""
        if sent != self._last_shown[0]:
            self._last_shown = (sent, mask_data(without_keys(sent)))
        return self._last_shown[1]
