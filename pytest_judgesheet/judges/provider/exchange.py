"""One HTTP request and what came of it. Both clients report this, and nothing more."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

type Messages = list[dict[str, str]]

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


def broken(error: BaseException) -> Exchange:
    """The exchange that ended in this error of an HTTP client."""
    chain = [error]
    while (inner := chain[-1].__cause__ or chain[-1].__context__) and inner not in chain:
        chain.append(inner)
    names = {kind.__name__ for link in chain for kind in type(link).__mro__}
    network = next((name for name, kinds in _NETWORK if kinds & names), None)
    return Exchange(str(error) or type(error).__name__, network=network)
