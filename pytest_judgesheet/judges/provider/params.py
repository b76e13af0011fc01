"""What goes with a request: the user's parameters, our defaults, and a cap that the budget buys."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from pytest_judgesheet.config import Settings
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.judges.backend import CallFailed, Failure, Price
from pytest_judgesheet.judges.prompts.prompt import Prompt
from pytest_judgesheet.judges.provider import logprobs
from pytest_judgesheet.judges.provider.responses import Completion
from pytest_judgesheet.judges.provider.target import Target
from pytest_judgesheet.judges.request import Messages

PRICES = ("input_cost_per_token", "output_cost_per_token")
CAPS = ("max_tokens", "max_completion_tokens", "num_predict")

_ONE_REQUEST = "each call is one request to one model, and retries are made for you"
_RESERVED = {
    "model": "name the model with --judge",
    "custom_llm_provider": "name the provider with --judge=PROVIDER/MODEL",
    "messages": "give your prompt with --judge-prompt",
    "timeout": "use --judge-timeout",
    "stream": "replies are read whole",
    "mock_response": "use a sim: or py: judge to run without a model",
    **dict.fromkeys(("n", "max_retries", "num_retries", "fallbacks", "model_list"), _ONE_REQUEST),
}
_NOT_PARAMETERS = {"model", "messages", "system", "prompt", "input", "instructions", "contents"}
_NOT_PARAMETERS |= {"system_instruction", "stream"}
_GROUPS = ("options", "generationConfig", "inferenceConfig")
# Google warns that Gemini 3 and later loop, and reason worse, below their default.
_OWN_TEMPERATURE = re.compile(r"(?i)gemini-(?:[3-9]|[\w-]*latest)")
_MENTIONS = {
    "temperature": "temperature",
    "top_logprobs": "log.?prob",
    "logprobs": "log.?prob",
    # litellm sends a schema to some models as a tool.
    "response_format": r"response.?format|schema|structured.?output|grammar|json.mode"
    r"|tool.?(use|choice)",
}


def check(params: Mapping[str, Any]) -> None:
    for name, value in params.items():
        if name in _RESERVED:
            raise JudgesheetError(f"--judge-param cannot set {name}: {_RESERVED[name]}.")
        if value is not None and (wanted := _wanted(name, value)):
            raise JudgesheetError(f"--judge-param {name} must be {wanted}.")


def _wanted(name: str, value: Any) -> str | None:
    """What the value should have been, if it is not that."""
    if name in ("temperature", "top_p", *PRICES):
        sound = type(value) in (int, float) and 0 <= value < math.inf
        return None if sound else "a number, 0 or more"
    if name in CAPS:
        return None if type(value) is int and value > 0 else "a whole number above 0"
    if name in ("headers", "extra_headers"):
        sound = isinstance(value, Mapping) and all(isinstance(v, str) for v in value.values())
        return None if sound else 'a JSON object of strings, such as {"X-Team": "evals"}'
    if name in ("extra_body", "response_format"):
        return None if isinstance(value, Mapping) else "a JSON object"
    return None


def theirs(params: Mapping[str, Any]) -> dict[str, Any]:
    """The user's parameters that go with a request. A null only switches a default of ours off."""
    kept_here = (*PRICES, "api_base", "base_url")
    return {k: v for k, v in params.items() if v is not None and k not in kept_here}


def ours(settings: Settings, prompt: Prompt, target: Target) -> dict[str, Any]:
    """Our defaults, for what the user has not set."""
    defaults: dict[str, Any] = {} if _OWN_TEMPERATURE.search(target.name) else {"temperature": 0}
    if prompt.schema:
        schema = {"name": "verdict", "strict": True, "schema": prompt.schema}
        defaults["response_format"] = {"type": "json_schema", "json_schema": schema}
    if settings.threshold is not None and not prompt.kind.scores:
        defaults |= logprobs.ASKED
    return {name: value for name, value in defaults.items() if name not in settings.param}


def within(request: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters in the body of a request, in any provider's shape."""
    found = {name: value for name, value in request.items() if name not in _NOT_PARAMETERS}
    for group in _GROUPS:
        if isinstance(found.get(group), dict):
            found.update(found.pop(group))
    return found


def blamed(complaint: str, sent: Mapping[str, Any]) -> str | None:
    """The default of ours, among those sent, that a server's complaint names first."""
    places = {
        name: found.start()
        for name, pattern in _MENTIONS.items()
        if name in sent and (found := re.search(pattern, complaint, re.IGNORECASE))
    }
    return min(places, key=places.__getitem__, default=None)


# Providers count a cap against the tokens allowed a minute, so it starts small.
_CAPS = [1024 * 4**step for step in range(12)]
ASSUMED_REPLY_TOKENS = 16_384
_SHORTEST_REPLY_TOKENS = 16
# The chat template and the response schema, which some providers turn into a tool definition.
_FRAMING_TOKENS = 256
_ROUNDING = 1e-12


@dataclass
class Tariff:
    price: Price
    bounded: bool
    """Whether `price.max_output_tokens` is the judge's own limit, and no assumption of ours."""
    cap: int
    """The tokens that a reply may have under a cost limit. It grows when a reply needs more."""
    is_users: bool
    """Whether the user gave the price, which then wins over what anyone else says."""
    overrun: float = 0.0
    """The most by which a request has cost more than it was thought able to."""

    def cost(self, input_tokens: int, output_tokens: int) -> float:
        return input_tokens * self.price.input + output_tokens * self.price.output

    def charge(self, messages: Messages, answer: Completion, cap: int | None) -> float:
        """What a reply cost. Some servers think past the cap, or have dearer tiers."""
        most = _most_prompt_tokens(messages)
        if not self.is_users and (stated := answer.billed or answer.listed):
            cost = stated
        elif answer.input_tokens:
            cost = self.cost(answer.input_tokens, answer.output_tokens)
        else:  # A server that reports no usage must not make the budget endless.
            cost = self.cost(most, min(_most_tokens(answer.text), self.price.max_output_tokens))
        if cap:
            self.overrun = max(self.overrun, cost - self.cost(most, cap))
        return cost

    def worst(self, messages: Messages) -> float:
        return self.cost(_most_prompt_tokens(messages), self.cap) + self.overrun

    def cap_within(self, messages: Messages, allowance: float) -> int | None:
        """The token cap that keeps a request within the allowance; None if replies are free."""
        left = allowance - self.overrun - self.cost(_most_prompt_tokens(messages), 0)
        # A smaller cap saves nothing where the server does not keep to one.
        least = self.cap if self.overrun else min(self.cap, _SHORTEST_REPLY_TOKENS)
        if left < self.cost(0, least) - _ROUNDING:
            raise CallFailed(
                Failure.BUDGET,
                "What is left of the cost limit cannot pay for a call. Raise --judge-max-cost.",
            )
        if not self.price.output:
            return None
        return min(self.cap, int((left + _ROUNDING) / self.price.output))

    def outgrown(self, cap: int, cost: float) -> None:
        """Take in a reply that needed more than this cap. Raises unless that is its own limit."""
        longest = self.price.max_output_tokens
        if cap == longest and self.bounded:
            return
        if cap in _CAPS and cap < longest:
            self.cap = max(self.cap, min(longest, _CAPS[_CAPS.index(cap) + 1]))
            raise CallFailed(Failure.ADJUSTED, f"A reply needed over {cap} tokens.", cost=cost)
        raise CallFailed(
            Failure.BUDGET,
            f"A reply was cut off at the {cap} tokens that the cost limit allowed. "
            "Raise --judge-max-cost, or set --judge-param=max_tokens=N.",
            cost=cost,
        )


def tariff_of(target: Target, params: Mapping[str, Any]) -> Tariff | None:
    """The user's prices, else the list prices; None where there are neither."""
    is_free = target.is_ollama and not (
        target.name.endswith("cloud") or "ollama.com" in (target.address or "")
    )
    base_model = str(params.get("base_model", "")).removeprefix(f"{target.provider}/")
    entry = replace(target, name=base_model).entry or target.entry
    listed = dict.fromkeys(PRICES, 0.0) if is_free else entry
    known = {**listed, **params}
    per_input, per_output = (known.get(name) for name in PRICES)
    if per_input is None or per_output is None:
        return None
    theirs = next((params[name] for name in CAPS if params.get(name)), None)
    longest = theirs or entry.get("max_output_tokens")
    price = Price(per_input, per_output, longest or ASSUMED_REPLY_TOKENS)
    cap = theirs or min(_CAPS[0], price.max_output_tokens)
    return Tariff(price, bool(longest), cap, is_users=not params.keys().isdisjoint(PRICES))


def _most_tokens(text: str) -> int:
    """No tokenizer is needed for an upper bound: a token is at least one byte."""
    return len(text.encode(errors="replace"))


def _most_prompt_tokens(messages: Messages) -> int:
    return _FRAMING_TOKENS + sum(_most_tokens(message["content"]) for message in messages)
