"""What `judgesheet repair` mends, what its search costs, and how often it certifies a bad judge.

The judges are simulated chat models behind a loopback server, and the command is run whole.

Run: python benchmarks/repair.py mended
     python benchmarks/repair.py promise [RUNS]
"""

import re
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import simulation
import yaml
from mendable import MODELS, judge_file, repair, server

from pytest_judgesheet import certify

GIVEN = {"model", "api-base", "labels", "measures", "scale", "words"}
AT_THE_LIMIT = """
from random import Random
from zlib import crc32
from source_judges import counts
from pytest_judgesheet import grader

dice = Random({seed})

@grader(measures="faithfulness")
async def judge(question, answer, *, context):
    stated, others = counts(question, answer, context)
    slips = {slips}
    return stated > 0 and not others and not slips
"""
SLIPS = {
    "fails 10% of sound answers, by their text": "crc32(f'{seed}{{answer}}'.encode()) % 1000 < 100",
    "fails 11% of sound answers, by their text": "crc32(f'{seed}{{answer}}'.encode()) % 1000 < 110",
}


def mended(name):
    kind, model = MODELS[name]
    with tempfile.TemporaryDirectory() as folder, chdir(folder), server(kind, model) as served:
        judge_file(Path(), kind, served.url, "words: 0")
        code, printed = repair("mine.yaml")
        keys = yaml.safe_load(Path("mine.repaired.yaml").read_text())
        search = int(re.search(r"search made ([\d,]+)", printed)[1].replace(",", ""))
        quick = certify("mine.repaired.yaml", profile="quick", max_calls=20_000).usage.calls
    added = [x for x in keys if x not in GIVEN and keys[x] != "prompt.txt"]
    verdict = "not certified" if code else "certified"
    return name, ", ".join(added) or "none", verdict, search, quick, f"{search / quick:.1f}"


def certified(slips, seed):
    """Whether the command certifies it, and whether it got as far as an exam."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        source = AT_THE_LIMIT.format(seed=seed, slips=slips.format(seed=seed))
        Path("bad.py").write_text(source)
        code, printed = repair("py:bad.py:judge", "--words=0", f"--seed={seed}")
    assert code in (0, 1), printed
    return code == 0, "\nexam 1" in printed


def promise(name, runs):
    found = [certified(SLIPS[name], seed) for seed in range(runs)]
    return name, runs, sum(x for _, x in found), sum(x for x, _ in found)


if __name__ == "__main__":
    if sys.argv[1] == "mended":
        heads = ["judge", "repairs", "verdict", "search", "quick run", "ratio"]
        simulation.table("Mended", heads, map(mended, MODELS))
    else:
        runs = int(sys.argv[2]) if len(sys.argv) > 2 else 100
        heads = ["judge", "runs", "examined", "certified"]
        simulation.table("The promise", heads, (promise(name, runs) for name in SLIPS))
