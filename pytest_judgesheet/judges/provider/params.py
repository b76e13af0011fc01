"""The user's parameters, checked, and the ones that we add while the server accepts them."""

import math
import re
from collections.abc import Mapping
from typing import Any

from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.judges.prompts.prompt import Prompt
from pytest_judgesheet.judges.provider.target import Target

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


def ours(params: Mapping[str, Any], prompt: Prompt, target: Target) -> dict[str, Any]:
    """Our defaults, for what the user has not set."""
    defaults: dict[str, Any] = {} if _OWN_TEMPERATURE.search(target.name) else {"temperature": 0}
    if prompt.schema:
        schema = {"name": "verdict", "strict": True, "schema": prompt.schema}
        defaults["response_format"] = {"type": "json_schema", "json_schema": schema}
    return {name: value for name, value in defaults.items() if name not in params}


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
