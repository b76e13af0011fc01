"""Calls a second, against other evaluation tools, and how well slow calls overlap.

    python benchmarks/call_rate.py --inspect-python=PYTHON --deepeval-python=PYTHON \
        --promptfoo=PROGRAM

A tool whose location is not given is left out. This process is the server, which answers as the
simulated judge sim:ideal. Every tool runs in a process of its own at concurrency 32 and sends the
prompts of one `standard` run. Rates are taken at the server from the first request to the last, so
start-up time is shown apart. All of it runs in a network namespace that has only loopback, because
some tools report usage even when told not to; that needs Linux, with `unshare` and `ip`.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests" / "support"))

from loopback import completion, ideal  # noqa: E402

CONCURRENCY = 32
LATENCY = 0.3
THROUGH_LITELLM = "openrouter/some/judge"
ENVIRONMENT = {
    "OPENAI_API_KEY": "none",
    "PYTHONDONTWRITEBYTECODE": "",  # an installed package is compiled once, not in every run
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
}


@dataclass(frozen=True)
class Run:
    prompts: list[str]
    span: float
    """Seconds from the first request to the last."""
    start: float
    """Seconds from the command to the first request."""
    whole: float
    """Seconds that the process ran."""

    @property
    def rate(self):
        return len(self.prompts) / self.span


class Server:
    """Bare asyncio with remembered replies, so that the clients are what is measured."""

    def __init__(self, respond):
        self.respond = respond
        self.latency = 0.0
        self.arrivals = []
        self.replies = {}

    async def start(self):
        self.listener = await asyncio.start_server(self.serve, "127.0.0.1", 0)
        return f"http://127.0.0.1:{self.listener.sockets[0].getsockname()[1]}/v1"

    async def serve(self, reader, writer):
        try:
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                length = int(head.partition(b"content-length:")[2].split()[0])
                body = json.loads(await reader.readexactly(length))
                prompt = body["messages"][-1]["content"]
                self.arrivals.append((time.perf_counter(), prompt))
                if prompt not in self.replies:
                    reply = await asyncio.to_thread(self.respond, body)
                    self.replies[prompt] = json.dumps(reply.body).encode()
                await asyncio.sleep(self.latency)
                writer.write(
                    b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n"
                    b"content-length: %d\r\n\r\n%b"
                    % (len(self.replies[prompt]), self.replies[prompt])
                )
        except asyncio.IncompleteReadError, ConnectionError:
            writer.close()

    async def median(self, command, folder, repeats):
        """The run with the middle rate, with the middle start-up time of all."""
        runs = [await self.measure(command, folder) for _ in range(repeats)]
        middle = sorted(runs, key=lambda run: run.rate)[repeats // 2]
        return replace(middle, start=statistics.median(run.start for run in runs))

    async def measure(self, command, folder, latency=0.0):
        self.latency, self.arrivals = latency, []
        began = time.perf_counter()
        done = await asyncio.to_thread(
            subprocess.run,
            command,
            cwd=folder,
            env={**os.environ, **ENVIRONMENT, "HOME": folder, "PYTHONPYCACHEPREFIX": folder},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        whole = time.perf_counter() - began
        if done.returncode or not self.arrivals:
            sys.exit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        times, prompts = zip(*self.arrivals, strict=True)
        return Run(list(prompts), times[-1] - times[0], times[0] - began, whole)


def judgesheet(url, judge="openai/judge"):
    options = [f"--judge={judge}", f"--judge-api-base={url}", f"--judge-concurrency={CONCURRENCY}"]
    return [sys.executable, "-m", "pytest", "judgesheet", "-q", *options]


def promptfoo(program, url, prompts, folder, word=None):
    check = {"type": "contains", "value": word} if word else {"type": "is-json"}
    config = {
        "prompts": ["{{prompt}}"],
        "providers": [{"id": "openai:chat:judge", "config": {"apiBaseUrl": url}}],
        "defaultTest": {"assert": [check]},
        "tests": [{"vars": {"prompt": prompt}} for prompt in prompts],
    }
    (folder / "promptfoo.json").write_text(json.dumps(config))
    quickest = ["--no-cache", "--no-write", "--no-table", "--no-progress-bar"]
    return [program, "eval", "-c", "promptfoo.json", "-j", str(CONCURRENCY), *quickest]


def peer_commands(args, url, prompts, folder):
    (folder / "prompts.json").write_text(json.dumps(prompts))
    scripts = {
        "plain litellm": (sys.executable, "with_litellm.py"),
        "Inspect AI": (args.inspect_python, "with_inspect.py"),
        "DeepEval": (args.deepeval_python, "with_deepeval.py"),
    }
    commands = {
        name: [python, HERE / "peers" / script, url, str(CONCURRENCY), "prompts.json"]
        for name, (python, script) in scripts.items()
        if python
    }
    if args.promptfoo:
        commands["promptfoo"] = promptfoo(args.promptfoo, url, prompts, folder)
    return commands


async def benchmark(args, folder):
    server = Server(lambda body: completion(ideal(body)))
    url = await server.start()
    await server.measure(judgesheet(url), folder)  # fills the server's memory of replies
    ours = await server.median(judgesheet(url), folder, args.repeats)
    runs = {"judgesheet": ours}
    translated = {"judgesheet through litellm": judgesheet(url, THROUGH_LITELLM)}
    for name, command in (translated | peer_commands(args, url, ours.prompts, folder)).items():
        runs[name] = await server.median(command, folder, args.repeats)
    columns = ("calls a second", "judgesheet's rate over it", "to first request", "whole process")
    header("no latency", "calls", *columns)
    for name, run in runs.items():
        rates = (f"{run.rate:.0f}", f"{ours.rate / run.rate:.2f}")
        row(name, len(run.prompts), *rates, f"{run.start:.2f} s", f"{run.whole:.1f} s")

    header(f"{LATENCY * 1000:.0f} ms a call", "calls", "first to last", "ideal", "ratio")
    for name, command in {"judgesheet": judgesheet(url), **translated}.items():
        run = await server.measure(command, folder, LATENCY)
        least = len(run.prompts) * LATENCY / CONCURRENCY
        row(
            name, len(run.prompts), f"{run.span:.2f} s", f"{least:.2f} s", f"{run.span / least:.2f}"
        )


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def main(benchmark, description, *programs):
    parser = argparse.ArgumentParser(description=description.partition("\n")[0])
    for option in programs:
        parser.add_argument(option, type=os.path.abspath)
    parser.add_argument("--repeats", type=int, default=3, help="runs of which to take the median")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.isolated:
        again = [sys.executable, *sys.argv, "--isolated"]
        os.execvp("unshare", ["unshare", "--map-root-user", "--net", *again])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(benchmark(args, Path(folder)))


if __name__ == "__main__":
    main(benchmark, __doc__, "--inspect-python", "--deepeval-python", "--promptfoo")
