"""The reply in a response, and whether its text may be read as a verdict."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pytest_judgesheet.judges.backend import Cause
from pytest_judgesheet.judges.provider.exchange import Exchange

_ENDINGS = {"finish_reason", "native_finish_reason", "finishReason", "stop_reason", "stopReason"}
_ENDINGS |= {"done_reason"}
_BROKEN = {"error", "network_error", "abort", "aborted", "cancelled", "failed", "other", "timeout"}
_BROKEN |= {"insufficient_system_resource", "load", "unload"}
_CUT = {"length", "max_tokens", "max_output_tokens", "model_length"}
_CUT |= {"model_context_window_exceeded"}
_FILTERED = {"content_filter", "content_filtered", "guardrail_intervened", "sensitive", "refusal"}
_FILTERED |= {"safety", "prohibited_content", "blocklist", "recitation"}
_WHOLE = {"stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "completed"}
_WHOLE |= {"tool_calls", "tool_use"}


@dataclass(frozen=True)
class Completion:
    text: str
    cause: Cause | None
    interrupted: bool
    """The server broke it off, or gave nothing and did not say that the model had finished."""
    thoughts: str
    model: str | None
    input_tokens: int
    output_tokens: int
    from_ollama: bool
    """It came through Ollama's OpenAI API."""


def completion_in(exchange: Exchange) -> Completion | None:
    """None where the response is an error, or no chat reply."""
    if not 200 <= exchange.status < 300:
        return None
    try:
        return _read(exchange)
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        return None


def _read(exchange: Exchange) -> Completion | None:
    # litellm's translation loses refusals, and calls every ending that it does not know "stop".
    original = json.loads(exchange.text)
    objects = list(_objects(original))
    body = exchange.translation or original
    choice = (body.get("choices") or [{}])[0]
    message, usage = choice.get("message") or {}, body.get("usage") or {}
    refusal = next((each["refusal"] for each in objects if _is_refusal(each)), None)
    endings = {str(each[name]).lower() for each in objects for name in _ENDINGS if each.get(name)}
    # The Responses API has a status, and a reason where that is "incomplete".
    incomplete = original.get("incomplete_details") or {}
    endings.add(str(incomplete.get("reason") or original.get("status")))
    said = endings | {choice.get("finish_reason")}
    text = _text(message.get("content"))
    if original.get("error") or choice.get("error"):
        return None
    if said & _FILTERED or any(each.get("blockReason") for each in objects):
        cause: Cause | None = Cause.CONTENT_FILTER
    elif refusal:
        cause = Cause.REFUSAL
    elif said & _CUT:
        cause = Cause.CUT_OFF
    elif choice:
        cause = None if text.strip() else Cause.EMPTY
    else:
        return None
    return Completion(
        text or str(refusal or ""),
        cause,
        interrupted=bool(endings & _BROKEN) or (cause is Cause.EMPTY and not endings & _WHOLE),
        thoughts=str(message.get("reasoning_content") or message.get("reasoning") or ""),
        model=str(original.get("model") or body.get("model") or "") or None,
        input_tokens=int(usage.get("prompt_tokens") or usage.get("input_tokens") or 0),
        output_tokens=int(usage.get("completion_tokens") or usage.get("output_tokens") or 0),
        from_ollama=body.get("system_fingerprint") == "fp_ollama",
    )


def _objects(data: Any) -> Iterator[dict[str, Any]]:
    if isinstance(data, dict):
        yield data
        data = list(data.values())
    for item in data if isinstance(data, list) else ():
        yield from _objects(item)


def _is_refusal(part: Mapping[str, Any]) -> bool:
    return bool(part.get("refusal")) and ("role" in part or part.get("type") == "refusal")


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return str(content or "")
