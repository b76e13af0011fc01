"""Whether a repair that sees no label helps on rows that people labelled.

DATA is a domain of SummEdits, for a grader of faithfulness, or a set of LLMBar, for a pairwise
judge. SummEdits' documents and original summaries are the repair's tasks, and its `test` split is
graded. For LLMBar the repair has the built-in tasks. All is written to the working directory, and
the same command resumes.

Run: python benchmarks/real_repair.py JUDGE.yaml DATA
"""

import csv
import json
import subprocess
import sys
from pathlib import Path
from statistics import fmean

import simulation

from pytest_judgesheet.cli import main

QUESTION = "Summarise the document."


def write(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def summedits(rows):
    """Writes its files, and gives the repair's options and those that grade every row."""
    originals = {row["doc"]: row["original_summary"] for row in rows}
    tasks = ({"question": QUESTION, "context": x, "reference": y} for x, y in originals.items())
    write("tasks.jsonl", tasks)
    examples = (
        {"question": QUESTION, "context": row["doc"], "answer": row["summary"], "label": label}
        for row in rows
        if row["split"] == "test"
        for label in ["pass" if row["label"] else "fail"]
    )
    write("examples.jsonl", examples)
    return ["--tasks=tasks.jsonl"], ["--judge-examples=examples.jsonl", "-k=examples and not flip"]


def llmbar(rows):
    pairs = (
        {"question": x["input"], "answer_a": x["output_1"], "answer_b": x["output_2"]}
        | {"label": "ab"[x["label"] - 1]}
        for x in rows
    )
    write("pairs.jsonl", pairs)
    return ["--words=0"], ["--judge-pairs=pairs.jsonl", "-k=pairs and accuracy"]


def accuracy(judge, options):
    """The number of rows, and the mean over the two labels. A tie counts as half right."""
    command = ["-m", "pytest", "judgesheet", f"--judge={judge}", "--judge-reuse", *options]
    subprocess.run([sys.executable, *command, "--judge-out=graded"], check=False)
    with Path("graded", judge.stem, "rows.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert all(row["verdict"] for row in rows), "Some rows have no verdict."
    shares = (
        fmean({label: 1, "tie": 0.5}.get(x["verdict"], 0) for x in rows if x["label"] == label)
        for label in {row["label"] for row in rows}
    )
    return len(rows), fmean(shares)


if __name__ == "__main__":
    judge, data = map(Path, sys.argv[1:])
    rows = json.loads(data.read_bytes())
    to_repair, to_grade = (summedits if "doc" in rows[0] else llmbar)(rows)
    code = main(["repair", str(judge), *to_repair])
    assert code in (0, 1)
    count, before = accuracy(judge, to_grade)
    _, after = accuracy(judge.with_suffix(".repaired.yaml"), to_grade)
    result = judge.stem, "no" if code else "yes", count, before, after
    simulation.table(data.stem, ["judge", "certified", "rows", "before", "after"], [result])
