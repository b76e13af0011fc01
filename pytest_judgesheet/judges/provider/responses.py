"""What came of one HTTP request, from either client, and the reply in it."""

import json
import math
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pytest_judgesheet.errors import MAX_REPLY_BYTES, TOO_LARGE, chain_of
from pytest_judgesheet.judges.provider.logprobs import Token, tokens_in
from pytest_judgesheet.judges.request import Cause

# By class name, because aiohttp, httpx and the OpenAI SDK's copy of httpx each have their own.
_NETWORK = (
    ("proxy", {"ClientHttpProxyError", "ClientProxyConnectionError", "ProxyError"}),
    ("dropped", {"SSLEOFError", "SSLZeroReturnError", "ConnectionResetError"}),
    ("tls", {"SSLError"}),
    ("unreachable", {"ClientConnectorError", "ConnectionTimeoutError", "ConnectTimeout"}),
    ("unreachable", {"ConnectionRefusedError", "gaierror"}),
    ("timeout", {"TimeoutError", "TimeoutException"}),
    ("dropped", {"ClientError", "TransportError", "OSError"}),
)


@dataclass(frozen=True, repr=False)
class Exchange:
    """Any of it may hold keys."""

    text: str
    """The body of the response, or the error where there was none."""
    status: int = 0
    headers: Mapping[str, str] = field(default_factory=dict)
    """The response's, with names in lower case."""
    network: str | None = None
    """How the connection failed. With no status either, the request could not be made."""
    request: Mapping[str, Any] = field(default_factory=dict)
    translation: Mapping[str, Any] | None = None
    """The response in OpenAI's shape, where litellm made one."""
    cost: float | None = None
    """What litellm makes of its price."""


OVERSIZE = Exchange(TOO_LARGE, network="oversize")


async def body_of(chunks: AsyncIterator[bytes]) -> bytes | None:
    """None, with the rest left unread, as soon as it is too large."""
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > MAX_REPLY_BYTES:
            return None
    return bytes(body)


def broken(error: BaseException) -> Exchange:
    """The exchange that ended in this error of an HTTP client."""
    names = {kind.__name__ for link in chain_of(error) for kind in type(link).__mro__}
    network = next((name for name, kinds in _NETWORK if kinds & names), None)
    return Exchange(str(error) or type(error).__name__, network=network)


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
    """The server broke it off, or gave nothing with no sign that the model wrote and ended."""
    thoughts: str
    model: str | None
    input_tokens: int
    output_tokens: int
    """With those of its thinking, wherever the server counted them."""
    billed: float | None
    """What the server says that it cost."""
    listed: float | None
    """What litellm says, if it was given every token."""
    from_ollama: bool
    """It came through Ollama's OpenAI API."""
    tokens: list[Token]
    """With their probabilities, where those were asked for and given."""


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
    calls = [x.get("function") or {} for x in message.get("tool_calls") or ()]
    arguments = (_arguments(x) for x in calls or [message.get("function_call") or {}])
    text = "\n".join(filter(None, [_text(message.get("content")), *arguments]))
    read = int(usage.get("prompt_tokens") or usage.get("input_tokens") or 0)
    shown = int(usage.get("completion_tokens") or usage.get("output_tokens") or 0)
    own_usage = original.get("usage") or {}
    # Gemini's OpenAI endpoint and xAI count thinking only in the total.
    total = max(int(each.get("total_tokens") or 0) for each in (usage, own_usage))
    written = max(shown, total - read)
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
    is_whole = written > 0 and bool(endings & _WHOLE)
    return Completion(
        text or str(refusal or ""),
        cause,
        interrupted=bool(endings & _BROKEN) or (cause is Cause.EMPTY and not is_whole),
        thoughts=str(message.get("reasoning_content") or message.get("reasoning") or ""),
        model=str(original.get("model") or body.get("model") or "") or None,
        input_tokens=read,
        output_tokens=written,
        billed=_billed(own_usage, exchange.headers),
        listed=exchange.cost if written == shown else None,
        from_ollama=body.get("system_fingerprint") == "fp_ollama",
        tokens=tokens_in(choice),
    )


def _arguments(call: Mapping[str, Any]) -> str:
    """A tool call's, which some servers give as an object and not as its text."""
    given = call.get("arguments") or ""
    return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)


def _billed(usage: Mapping[str, Any], headers: Mapping[str, str]) -> float | None:
    """As OpenRouter, Perplexity and LiteLLM's proxy state it."""
    cost = usage.get("cost", headers.get("x-litellm-response-cost"))
    upstream = (usage.get("cost_details") or {}).get("upstream_inference_cost")
    with suppress(TypeError, ValueError):
        dollars = float(cost.get("total_cost", "") if isinstance(cost, dict) else cost)
        # With a key of your own, OpenRouter's cost is only its fee.
        dollars += float(upstream or 0) if usage.get("is_byok") else 0
        return dollars if 0 < dollars < math.inf else None
    return None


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
