"""What the pages of real runs say, and must not say."""

import json
import re

from loopback import Loopback, completion

QUICK = "--judge-profile=quick"
GRADER = """
from pytest_judgesheet import grader
judge = grader(lambda question, answer, context: {}, measures="faithfulness")
"""


def test_replaced_contexts_are_named_against_the_baseline(pytester, judged):
    def run(context, *options):
        tasks = (
            {"question": f"Q{n}?", "reference": f"It is {n}x.", "context": f"{context} {n}"}
            for n in range(20)
        )
        pytester.makefile(".jsonl", tasks="\n".join(map(json.dumps, tasks)))
        return judged("--judge=py:mine:judge", "--judge-tasks=tasks.jsonl", *options)

    pytester.makepyfile(mine=GRADER.format("True"))
    (pytester.path / "before.json").write_text(json.dumps(run("Old").sheet))
    assert run("Old", "--judge-baseline=before.json").sheet["baseline"]["changed"] == []
    (change,) = run("New", "--judge-baseline=before.json").sheet["baseline"]["changed"]
    assert "contexts" in change


def test_another_reported_model_stands_beside_the_verdict(pytester, judged):
    with Loopback(lambda body: completion('{"winner": "tie"}', model=model)) as server:
        options = (
            "--judge=openai/judge",
            f"--judge-api-base={server.url}",
            "--judge-profile=paper",
        )
        model = "judge-june"
        (pytester.path / "before.json").write_text(json.dumps(judged(*options).sheet))
        model = "judge-july"
        run = judged(*options, "--judge-baseline=before.json")
    top = (run.out / "openai-judge" / "datasheet.md").read_text().partition("\n## ")[0]
    assert re.search("judge-july.*judge-june", top)


def test_a_run_of_one_of_the_compared_judges_brings_the_comparison_up_to_date(judged):
    run = judged("--judge=sim:mixed", "--judge=sim:coin", QUICK)
    page = (run.out / "comparison.html").read_text()
    assert 'class="outcome fail"' in page
    assert "Read each datasheet" in page
    assert not re.search("0 comparisons|stimuli differ", page)
    judged("--judge=sim:mixed", QUICK, "--judge-reuse", "--judge-both-orders")
    assert 'class="outcome pass"' in (run.out / "comparison.html").read_text()
    assert "Prefer J1" in (run.out / "comparison.md").read_text()
    assert "../comparison.html" in (run.out / "sim-mixed" / "datasheet.html").read_text()


def test_judges_of_one_run_saw_the_same_stimuli(pytester, judged):
    source = GRADER.format("True") + "other = grader(lambda q, a: True, measures='faithfulness')"
    pytester.makepyfile(mine=source)
    assert "stimuli differ" not in judged("--judge=py:mine:judge", "--judge=py:mine:other").text


def test_what_is_measured_without_a_gate_is_not_called_untested(judged):
    sheet = judged("--judge=sim:grader").sheet
    (gap,) = (gap for gap in sheet["range"]["untested"] if "near misses" in gap)
    assert sheet["metrics"]["probe.near_miss"]["n"]
    assert gap.endswith("not part of the certificate")


def test_a_judge_beyond_its_limit_is_not_told_to_loosen_the_gate(pytester, judged):
    rows = [{"answer": f"{n % 20 < 9} {n}", "context": "C", "label": n > 19} for n in range(40)]
    pytester.makefile(".jsonl", own="\n".join(map(json.dumps, rows)))
    pytester.makepyfile(mine=GRADER.format("answer[0] == 'T'"))
    run = judged("--judge=py:mine:judge", "--judge-examples=own.jsonl", "-k", "examples")
    (gate,) = (gate for gate in run.sheet["gates"] if gate["metric"] == "examples.false_pass")
    assert gate["result"] == "inconclusive"
    assert "read the cases" in gate["advice"]
    assert "loosen" not in gate["advice"]
