"""Seconds a grading call through hf:, against transformers' `generate` and an earlier release.

The calls are those of a `quick` run of a sound faithfulness grader, with the README's prompt. hf:
answers all the short ones in order, since what it can share depends on what came before. The
slower ways answer an even sample, and the ratios are on that sample. Each way has a process of its
own and its default settings. Loading and a first call are not timed. `--before` is a checkout of
another release, which runs on the libraries that are installed here.

    python benchmarks/local_judge.py REPO [--before FOLDER] [--short 12] [--long 1]
    python benchmarks/local_judge.py REPO --rounding 80    # the verdicts that differ from float32
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from operator import itemgetter
from pathlib import Path
from random import Random
from statistics import fmean

lazy import transformers

from pytest_judgesheet.config import Settings
from pytest_judgesheet.judges.local import local_judge
from pytest_judgesheet.judges.request import Request
from pytest_judgesheet.stimuli.fields import Fields

PROMPT = """\
Does the context support every claim in the answer?
Context: {context}
Answer: {answer}
End with "Verdict: faithful" or "Verdict: unfaithful".
"""
SOUND_GRADER = """
from pytest_judgesheet import grader
from pytest_judgesheet.judges.simulated import points_in, task_of

@grader(measures="faithfulness")
def judge(question, answer, context):
    true, wrong = points_in(answer, task_of(question))
    return bool(true and not wrong)
"""
LONG_WORDS = 300


def calls_of_a_quick_run(folder):
    """In the order in which a local judge, with its two requests in flight, is asked."""
    (folder / "sound.py").write_text(SOUND_GRADER)
    run = ["--judge=py:sound.py:judge", "--judge-profile=quick", "--judge-concurrency=2"]
    command = [sys.executable, "-m", "pytest", "judgesheet", *run]
    subprocess.run(command, cwd=folder, capture_output=True, check=True)
    (journal,) = folder.glob("*/*/calls.jsonl")
    return [json.loads(line) for line in journal.read_bytes().splitlines()]


def through_hf(model, folder, **params):
    (folder / "prompt.txt").write_text(PROMPT)
    labels = {"faithful": "pass", "unfaithful": "fail"}
    settings = Settings(prompt=folder / "prompt.txt", labels=labels, param=params)
    judge = local_judge(f"hf:{model}", settings)
    judge.prepare()

    def ask(call):
        request = Request(call["question"], tuple(call["answers"]), fields=Fields(call["fields"]))
        return asyncio.run(judge.ask(request)).text

    return ask


def through_generate(model, folder):
    """Its default stops after 20 tokens, which is often before the verdict, and so flatters it."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    weights = transformers.AutoModelForCausalLM.from_pretrained(model)

    def ask(call):
        text = PROMPT.format(answer=call["answers"][0], **call["fields"])
        inputs = tokenizer.apply_chat_template(
            [{"role": "user", "content": text}],
            add_generation_prompt=True,
            enable_thinking=False,
            return_tensors="pt",
        )
        return tokenizer.decode(weights.generate(**inputs)[0, inputs["input_ids"].shape[1] :])

    return ask


WAYS = {
    "hf": through_hf,
    "float32": lambda model, folder: through_hf(model, folder, dtype="float32"),
    "generate": through_generate,
}


def answer_all(way, model, folder):
    """The child process: prints the seconds and the reply of each call."""
    ask = WAYS[way](model, folder)
    warm_up, *calls = json.loads((folder / "calls.json").read_bytes())
    ask(warm_up)
    for call in calls:
        start = time.perf_counter()
        reply = ask(call)
        print(json.dumps([time.perf_counter() - start, reply]))


def measured(way, model, folder, calls, source=None):
    """The seconds and the reply of each call but the first."""
    (folder / "calls.json").write_text(json.dumps(calls))
    command = [sys.executable, __file__, model, "--child", way, str(folder)]
    environment = os.environ | ({"PYTHONPATH": source} if source else {})
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return [json.loads(line) for line in done.stdout.splitlines()]


def print_speed(args, folder, short, long):
    warm_up, *calls = *short, *long[: args.long]
    count = len(short) - 1
    sample = [(2 * n + 1) * count // (2 * args.short) for n in range(args.short)]
    parts = {"short": sample, "long": range(count, len(calls))}
    ours = [seconds for seconds, _ in measured("hf", args.model, folder, [warm_up, *calls])]
    print(f"{args.model}: hf: takes {fmean(ours[:count]):.2f} s a call over {count} short ones.\n")
    print("| against | answers | calls | its seconds a call | `hf:` | times as fast |")
    print("|---|---|---|---|---|---|")
    ways = {"`generate`": ("generate", None)}
    ways |= {"the earlier release": ("hf", args.before)} if args.before else {}
    for name, (way, source) in ways.items():
        chosen = [n for part in parts.values() for n in part]
        timed = measured(way, args.model, folder, [warm_up, *(calls[n] for n in chosen)], source)
        theirs = {n: seconds for n, (seconds, _) in zip(chosen, timed, strict=True)}
        for size, part in filter(itemgetter(1), parts.items()):
            other, own = fmean(theirs[n] for n in part), fmean(ours[n] for n in part)
            figures = f"{len(part)} | {other:.2f} | {own:.2f} | {other / own:.2f}"
            print(f"| {name} | {size} | {figures} |", flush=True)


def print_rounding(args, folder, short):
    distinct = list({call["answers"][0]: call for call in short}.values())
    calls = sorted(Random(0).sample(distinct, args.rounding), key=itemgetter("question"))
    ours, exact = (
        [reply for _, reply in measured(way, args.model, folder, [calls[0], *calls])]
        for way in ("hf", "float32")
    )
    differ = sum(one != other for one, other in zip(ours, exact, strict=True))
    failed = sum("unfaithful" in reply for reply in exact)
    print(f"{args.model}: {differ} of {len(calls)} verdicts differ; float32 fails {failed}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model")
    parser.add_argument("--before", metavar="FOLDER", help="a checkout of an earlier release")
    parser.add_argument("--short", type=int, default=12, help="the size of the sample")
    parser.add_argument("--long", type=int, default=1, help="calls with 600-word answers")
    parser.add_argument("--rounding", type=int, metavar="N", help="compare N verdicts instead")
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        return answer_all(args.child[0], args.model, Path(args.child[1]))
    with tempfile.TemporaryDirectory() as name:
        calls = calls_of_a_quick_run(folder := Path(name))
        short = [call for call in calls if len(call["answers"][0].split()) < LONG_WORDS]
        long = [call for call in calls if call not in short]
        if args.rounding:
            return print_rounding(args, folder, short)
        return print_speed(args, folder, short, long)


if __name__ == "__main__":
    main()
