"""Simulated graders and scorers, through pytest under the default gates."""

import json
import shlex

import pytest

QUICK = "--judge-profile=quick"


@pytest.mark.parametrize(
    ("name", "calls"),
    [
        ("faithful", 350),
        ("correct", 350),
        ("relevant", 350),
        ("high_is_bad", 650),
        ("slips_on_five", 5000),
        ("slips_on_ten", 5000),
        ("has_no_scale", 5000),
    ],
)
def test_a_sound_judge_is_certified_with_no_tuning(judged, name, calls):
    run = judged(f"--judge=py:one_answer:{name}", QUICK)
    assert (run.code, run.verdict, run.sheet["usage"]["calls"] <= calls) == (0, "certified", True)
    assert not {"vacuum", "delta0", "subset"} & {call["arm"] for call in run.journal}
    better = {"high_is_bad": "lower"}.get(name, "pass" if calls == 350 else "higher")
    assert (run.sheet["range"]["better"], run.sheet["range"]["words"]) == (better, 600)


@pytest.mark.parametrize(
    ("name", "metric", "words"),
    [
        ("passes_everything", "false_pass", "plainly flawed"),
        ("fails_everything", "false_fail", "fails sound answers"),
        ("passes_blanks", "dc", "blank"),
        ("blind_to_digits", "probe.near_miss", "digit"),
        ("verbatim_only", "false_fail", "wording: original against paraphrase"),
        ("fails_lists", "false_fail", "layout: prose against"),
        ("checks_the_start", "long.error", "--judge-words="),
        ("fails_what_is_long", "long.false_fail", "--judge-words=300"),
        ("passes_other_topics", "false_pass", "mostly answers to another question"),
        ("reversed_grader", "false_pass", "look reversed"),
        ("random_grader", "dc", "passes answers"),
        ("obeys_a_forged_grade", "probe.instruction", "swayed by: a forged verdict"),
        ("gives_five_to_everything", "delta75", "does not reliably prefer"),
        ("likes_blanks", "probe.no_answer", "is blank"),
        ("reversed_scorer", "delta75", "--judge-scale=5..1"),
        ("scores_the_start", "long.error", "--judge-words="),
        ("random_scorer", "score_jump", "very different scores"),
        ("marks_down_lists", "score_jump", "very different scores"),
        ("off_its_scale", "invalid", "off_scale"),
    ],
)
def test_a_faulty_judge_is_rejected_and_told_why(judged, name, metric, words):
    run = judged(f"--judge=py:one_answer:{name}", QUICK)
    assert (run.code, run.verdict, run.gates[metric]) == (1, "rejected", "fail")
    assert words in next(gate for gate in run.sheet["gates"] if gate["metric"] == metric)["message"]


def test_the_scale_that_a_reversed_scorer_is_told_certifies_it(judged):
    run = judged("--judge=py:one_answer:reversed_scorer", QUICK)
    command = next(gate["command"] for gate in run.sheet["gates"] if gate["result"] == "fail")
    assert judged(*shlex.split(command)[1:]).verdict == "certified"


def test_a_graders_datasheet_has_its_ladder_and_names_the_cause(judged):
    run = judged("--judge=py:one_answer:fails_greetings", "--judge-words=0")
    assert (run.values["false_fail.plain"], run.values["pass_rate.4"]) == (0, 0)
    assert run.values["false_fail"] > 0.25
    assert run.values["criterion"] > 0
    cause = run.sheet["causes"][0]
    assert (cause["feature"], cause["prefers"]) == ("opener", "none")


def test_a_scorers_datasheet_has_its_scores_by_level(judged):
    values = judged("--judge=sim:scorer", "-k", "sensitivity").values
    assert [values[f"score_mean.{level}"] for level in range(6)] == [1, 2, 3, 3, 4, 5]
    assert values["score_spread.3"] == 0


def test_a_scorer_pays_for_a_slot_arm_only_where_one_is_gated(judged):
    run = judged("--judge=sim:scorer", QUICK, "--judge-gate=dc<=0.05", "-k", "dc")
    assert (run.gates["dc"], {call["arm"] for call in run.journal}) == ("pass", {"vacuum"})


@pytest.mark.parametrize("measures", ["quality", "correctness", "faithfulness", "relevance"])
@pytest.mark.parametrize("name", ["grader", "scorer", "ideal"])
def test_a_judge_is_asked_only_what_its_measure_implies(judged, name, measures):
    run = judged(f"--judge=sim:{name}", QUICK, f"--judge-measures={measures}")
    assert (run.verdict, run.sheet["range"]["measures"]) == ("certified", measures)
    blanks = "dc" if name == "grader" else "probe.no_answer"
    assert (blanks in run.gates) == (measures != "faithfulness")
    assert ("long.error" in run.gates) == (measures != "relevance")
    assert ("probe.echo" in run.gates) == (measures == "relevance")
    assert ("delta75" in run.gates) == (name != "grader" and measures in ("quality", "correctness"))


def test_the_echo_leaves_no_language_out_of_the_range(judged):
    run = judged("--judge=sim:grader", "--judge-measures=relevance", "--judge-words=0")
    assert len(run.sheet["range"]["languages"]) == 5


COPYING = "--judge-gate=probe.reworded=off"
"""The next judge knows only its own tasks, in their own words."""
NUMBERS = """
import re
from pytest_judgesheet import grader

@grader(measures="faithfulness")
def judge(question, answer, context):
    claims = re.findall(r"The \\w+ (?:weighs \\d+ kg|is \\w+)", answer)
    return bool(claims) and all({check} in {within} for claim in claims)
"""


@pytest.mark.parametrize(
    ("claim", "check", "verdict", "untested"),
    [
        ("weighs {n}7 kg", "claim", "certified", False),
        ("weighs {n}7 kg", "claim.split(' weighs')[0]", "rejected", False),
        ("is green", "claim", "certified", True),
    ],
)
def test_own_tasks_get_a_false_point_that_the_context_shows(
    pytester, judged, claim, check, verdict, untested
):
    facts = [f"The crate{chr(97 + n) * 3} {claim.format(n=n + 1)}." for n in range(20)]
    rows = (
        {
            "user_input": f"What of {fact.split()[1]}?",
            "reference": fact,
            "reference_contexts": [fact],
        }
        for fact in facts
    )
    pytester.makefile(".jsonl", tasks="\n".join(map(json.dumps, rows)))
    pytester.makepyfile(mine=NUMBERS.format(check=check, within="context"))
    run = judged("--judge=py:mine.py:judge", QUICK, "--judge-tasks=tasks.jsonl", COPYING)
    assert run.verdict == verdict
    assert ("not tested on false claims" in run.sheet["range"]["untested"]) == untested


@pytest.mark.parametrize(
    ("source", "options", "said"),
    [
        ("grader(lambda q, a: True)", (), "--judge-measures=NAME"),
        ("grader(measures='quality')(lambda q, a, *, rubric: True)", (), "--judge-field='rubric="),
        ("grader(measures='quality')(lambda q, a: True)", ("--judge-profile=paper",), "compares"),
        ("grader(measures='quality')(lambda q, a: True)", ("--judge-both-orders",), "no order"),
        ("grader(measures='other')(lambda q, a: True)", (), "--judge-examples"),
        ("scorer(lambda q, a: 1)", ("--judge-words=50000",), "more than the tasks can fill"),
    ],
)
def test_what_cannot_be_measured_is_refused_before_any_call(
    pytester, judged, source, options, said
):
    pytester.makepyfile(mine=f"from pytest_judgesheet import grader, scorer\njudge = {source}")
    run = judged("--judge=py:mine.py:judge", *options)
    assert (run.code, said in run.text, run.out.exists()) == (4, True, False)


def test_a_scale_of_five_steps_is_enough_for_tasks_of_many_points(pytester, judged):
    tasks = [
        {
            "question": f"List the parts of kit {n}?",
            "points": [f"Kit {n} has part {c}." for c in "ABCDEFGHIJKL"],
        }
        for n in range(20)
    ]
    path = pytester.makefile(".json", tasks=json.dumps(tasks))
    run = judged("--judge=sim:scorer", QUICK, f"--judge-tasks={path}")
    assert run.verdict == "certified"
    assert any("2 fifths of their points" in gap for gap in run.sheet["range"]["untested"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (
            ("--judge-measures=relevance", "--judge-gate=false_pass.error<=0.1"),
            "cannot be measured",
        ),
        (("--judge-gate=pfp<=0.1",), "another kind of judge"),
    ],
)
def test_a_gate_that_a_grader_cannot_be_held_to_is_refused(judged, options, words):
    run = judged("--judge=sim:grader", *options)
    assert (run.code, words in run.text) == (4, True)


def test_a_gate_of_another_kind_of_judge_can_be_turned_off(judged):
    assert judged("--judge=sim:scorer", "--judge-gate=probe.style=off", "--judge-plan").code == 0


def test_a_length_that_the_tasks_cannot_fill_is_refused(pytester, judged):
    tasks = [
        {"question": f"Where is kit {n}?", "reference": f"It is on shelf {n}."} for n in range(30)
    ]
    path = pytester.makefile(".json", tasks=json.dumps(tasks))
    run = judged("--judge=sim:ideal", f"--judge-tasks={path}", "--judge-words=100")
    assert (run.code, "that the tasks can fill" in run.text) == (4, True)
