"""The reports of whole runs, against simulated judges."""

import json
from importlib.resources import files

import jsonschema
import pytest


def test_a_run_of_two_judges_writes_valid_datasheets_and_a_comparison(pytester):
    result = pytester.runpytest("judgesheet", "--judge=sim:ideal", "--judge=sim:slot-locked")
    result.stdout.fnmatch_lines(["Prefer J1: it alone is certified.", "* J2 is worse than J1 on *"])
    out = pytester.path / "judgesheet-report"
    schema = json.loads((files("pytest_judgesheet") / "datasheet.schema.json").read_bytes())
    for folder, words in {"sim-ideal": "Use it to", "sim-slot-locked": "Do not use it"}.items():
        jsonschema.validate(json.loads((out / folder / "datasheet.json").read_bytes()), schema)
        for page in (f"{folder}/datasheet.md", f"{folder}/datasheet.html", "comparison.html"):
            assert words in (out / page).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "verdict", "section"),
    [
        (["--judge=sim:grader"], "CERTIFIED. Use it to pass or fail", "Pass rate by level"),
        (["--judge=sim:scorer"], "CERTIFIED. Use it to rank", "Scores by level"),
        (["--judge=sim:longer"], "REJECTED. Do not use it", "Cases that went wrong"),
        (
            ["--judge=sim:ideal", "--judge-profile=quick", "--judge-gate=probe.padding=off"],
            "CERTIFIED IN PART.",
            "Flaws and tricks",
        ),
    ],
)
def test_each_kind_of_judge_is_told_on_one_screen(options, verdict, section, pytester):
    lines = pytester.runpytest("judgesheet", *options).outlines
    start, end = (
        next(n for n, line in enumerate(lines) if words in line)
        for words in ("= judge datasheet =", "datasheet.html")
    )
    assert any(line.startswith(verdict) for line in lines[start:end])
    assert end - start <= 31
    (page,) = pytester.path.rglob("datasheet.md")
    assert f"# {section}" in page.read_text(encoding="utf-8")
