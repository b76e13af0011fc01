"""An OpenAI-style server on 127.0.0.1 whose replies and faults a test decides."""

import asyncio
import functools
import json
import re
import socket
import struct
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pytest_judgesheet.judges.prompts.prompt import BUILTIN
from pytest_judgesheet.judges.request import Request

RESET = object()
"""Returned by `respond` to drop the connection without an answer."""


@dataclass(frozen=True)
class Response:
    """A whole HTTP response. A body that is neither a string nor bytes is sent as JSON."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


def completion(content, finish_reason="stop", model="judge", usage=(100, 7), **message):
    choice = {"role": "assistant", "content": content, **message}
    body = {
        "id": "chatcmpl-0",
        "object": "chat.completion",
        "created": 0,
        "model": model,
        "choices": [{"index": 0, "message": choice, "finish_reason": finish_reason}],
        "usage": {
            "prompt_tokens": usage[0],
            "completion_tokens": usage[1],
            "total_tokens": sum(usage),
        },
    }
    return Response(200, body)


def response_object(content, model="judge"):
    """As `completion`, in the form of OpenAI's Responses API."""
    text = {"type": "output_text", "text": content, "annotations": []}
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
    usage = {"input_tokens": 100, "output_tokens": 7, "total_tokens": 107}
    head = {"id": "resp_0", "object": "response", "created_at": 0, "status": "completed"}
    output = [{**message, "content": [text]}]
    return Response(200, {**head, "model": model, "output": output, "usage": usage})


def error(status, message, headers=None, **fields):
    return Response(status, {"error": {"message": message, **fields}}, headers or {})


_LAYOUT = re.compile(
    re.escape(BUILTIN.messages(Request("\0", ("\0", "\0")))[-1]["content"]).replace("\0", "(.*)"),
    re.DOTALL,
)


def texts_of(body):
    """The question and the two answers in a request made with the built-in prompt."""
    return _LAYOUT.match(body["messages"][-1]["content"]).groups()


@functools.cache
def _ideal_judge():
    from pytest_judgesheet.judges.simulated import simulated_judge

    return simulated_judge("sim:ideal")


def ideal(body):
    """What the simulated judge `sim:ideal` replies to a request made with the built-in prompt."""
    question, first, second = texts_of(body)
    judge = _ideal_judge()
    reply = asyncio.run(judge.ask(Request(question, (first, second))))
    return BUILTIN.verdict_texts()[judge.read(reply.text)]


class Loopback(ThreadingHTTPServer):
    """`respond(body)` returns a reply's text, a Response or RESET.

    `requests`, `headers` and `paths` hold the chat requests in order of arrival, `gets` the paths
    of the others, and `peak` the most chat requests in progress at a time. `pages` maps a path to
    the JSON served there. With `tls`, an SSLContext, it serves https.
    """

    request_queue_size = 512

    def __init__(self, respond=None, models=("judge",), latency=0.0, port=0, tls=None):
        super().__init__(("127.0.0.1", port), _Handler)
        self.respond = respond or ideal
        self.latency = latency
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.root = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.url = f"{self.root}/v1"
        self.pages = {"/v1/models": {"object": "list", "data": [{"id": name} for name in models]}}
        self.requests, self.headers, self.paths, self.gets = [], [], [], []
        self.peak = self._active = 0
        self._lock = threading.Lock()
        self._connections = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self.shutdown()
        self.server_close()
        for connection in self._connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def process_request(self, request, client_address):
        self._connections.append(request)
        super().process_request(request, client_address)

    def handle_error(self, request, client_address):
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, client_address)

    def chat(self, body, headers, path):
        with self._lock:
            self.requests.append(body)
            self.headers.append(headers)
            self.paths.append(path)
            self._active += 1
            self.peak = max(self.peak, self._active)
        try:
            time.sleep(self.latency)
            answer = self.respond(body)
        finally:
            with self._lock:
                self._active -= 1
        if isinstance(answer, str):
            usage = (len(json.dumps(body["messages"])) // 4, len(answer) // 4 + 1)
            return completion(answer, model=body["model"], usage=usage)
        return answer

    def page(self, path):
        self.gets.append(path)
        page = self.pages.get(path.partition("?")[0], error(404, "not found"))
        return page if isinstance(page, Response) else Response(200, page)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self._send(self.server.page(self.path))

    def do_CONNECT(self):
        self._send(error(407, "The proxy wants a password."))

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        raw = self.rfile.read(length)
        if len(raw) < length:
            raise ConnectionResetError
        body = json.loads(raw)
        if body.keys() & {"messages", "contents", "input"} or self.path.endswith("/generate"):
            self._send(self.server.chat(body, self.headers, self.path))
        else:
            self.do_GET()

    def _send(self, response):
        if response is RESET:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            self.close_connection = True
            return
        is_text = isinstance(response.body, str)
        payload = response.body
        if not isinstance(payload, bytes):
            payload = (payload if is_text else json.dumps(payload)).encode()
        self.send_response(response.status)
        kind = "text/html" if is_text else "application/json"
        headers = {"Content-Type": kind, "Content-Length": len(payload), **response.headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *args):
        pass
