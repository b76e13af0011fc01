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
from zlib import crc32
from source_judges import counts
from pytest_judgesheet import grader

@grader(measures="faithfulness")
async def judge(question, answer, *, context):
    stated, others = counts(question, answer, context)
    slips = crc32(f"{salt} {{answer}}".encode()) % 10 == 0
    return stated > 0 and not others and not slips
"""
"""It fails a tenth of the sound answers, which is the limit, and no repair changes that."""
MODELS_TRIED = 5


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


def promise(seed):
    """Whether an exam was held, and whether it certified one of the models."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for number in range(MODELS_TRIED):
            Path(f"bad{number}.py").write_text(AT_THE_LIMIT.format(salt=f"{seed} {number}"))
        others = (f"--model=py:bad{number}.py:judge" for number in range(1, MODELS_TRIED))
        code, printed = repair("py:bad0.py:judge", *others, "--words=0", f"--seed={seed}")
    assert code in (0, 1), printed
    return "\nexam 1" in printed, code == 0


if __name__ == "__main__":
    if sys.argv[1] == "mended":
        heads = ["judge", "repairs", "verdict", "search", "quick run", "ratio"]
        simulation.table("Mended", heads, map(mended, MODELS))
    else:
        runs = [promise(seed) for seed in range(int(sys.argv[2]) if sys.argv[2:] else 100)]
        counts = len(runs), *map(sum, zip(*runs, strict=True))
        simulation.table("The promise", ["runs", "examined", "certified"], [counts])
