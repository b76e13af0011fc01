"""The speed of `judgesheet grade`: against promptfoo on the same rows, and against the latency.

    python benchmarks/grade_rate.py --promptfoo=PROGRAM

The set-up is that of call_rate.py, with a simulated grader of faithfulness as the server.
"""

import json
import sys
from pathlib import Path

import call_rate
from call_rate import CONCURRENCY, LATENCY, header, row

from deployed import PROMPT, Model, rows  # isort: skip

JUDGE = "model: openai/judge\nprompt: prompt.txt\nmeasures: faithfulness\n"
JUDGE += "labels: {faithful: pass, unfaithful: fail}\n"


def grade(number, folder):
    given = [
        {**x, "context": x["context"] + " It is made of steel." * 40}
        for x in rows(number, number // 10)
    ]
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, given)))
    return [
        Path(sys.executable).with_name("judgesheet"),
        "grade",
        "judge.yaml",
        "rows.jsonl",
        "--no-reuse",
    ]


async def benchmark(args, folder):
    server = call_rate.Server(Model())
    url = await server.start()
    (folder / "prompt.txt").write_text(PROMPT)
    (folder / "judge.yaml").write_text(f"{JUDGE}api-base: {url}\n")
    saving = ["judgesheet", "--judge=judge.yaml", "--judge-profile=quick", "--judge-save"]
    await server.measure([sys.executable, "-m", "pytest", *saving], folder)
    await server.measure(command := grade(10_000, folder), folder)  # fills the memory of replies

    ours = await server.median(command, folder, args.repeats)
    runs = {"judgesheet grade": ours}
    if args.promptfoo:
        theirs = call_rate.promptfoo(args.promptfoo, url, ours.prompts[-10_000:], folder, "Verdict")
        runs["promptfoo"] = await server.median(theirs, folder, args.repeats)
    slow = await server.measure(command, folder, LATENCY)
    runs["judgesheet grade, ten times the rows"] = await server.measure(
        grade(100_000, folder), folder
    )

    header("no latency", "calls", "calls a second", "judgesheet's rate over it", "whole process")
    for name, run in runs.items():
        row(
            name,
            len(run.prompts),
            f"{run.rate:.0f}",
            f"{ours.rate / run.rate:.2f}",
            f"{run.whole:.1f} s",
        )
    least = 10_000 * LATENCY / CONCURRENCY
    header(f"{LATENCY * 1000:.0f} ms a call", "whole process", "ideal", "ratio")
    row("judgesheet grade", f"{slow.whole:.1f} s", f"{least:.1f} s", f"{slow.whole / least:.2f}")


if __name__ == "__main__":
    call_rate.main(benchmark, __doc__, "--promptfoo")
