"""Runs each example's commands from its README, and checks the outcome that the README states."""

import re
import shlex
import shutil

import pytest
from example_projects import EXAMPLES, command_in, copy_example
from loopback import Loopback

INDEX = (EXAMPLES / "README.md").read_text("utf-8")
NEEDING_NO_KEY = re.findall(r"^\| \[(\w+)\]", INDEX.partition("These call a model")[0], re.M)


def test_the_index_lists_every_example():
    folders = {path.parent.name for path in EXAMPLES.glob("*/README.md")}
    assert set(re.findall(r"^\| \[(\w+)\]\(\1\)", INDEX, re.M)) == folders
    assert len(NEEDING_NO_KEY) >= 9


@pytest.mark.parametrize("name", NEEDING_NO_KEY)
def test_an_example_does_what_its_readme_says(pytester, judged, name):
    _, *steps = copy_example(name, pytester.path).split("```console\n")
    assert steps
    for step in steps:
        commands, claim = step.split("```")
        for program, *arguments in map(shlex.split, commands.splitlines()):
            if program == "cp":
                shutil.copy(*arguments)
            else:
                assert program == "pytest"
                spec = next(a for a in arguments if a.startswith("--judge=")).partition("=")[2]
                run = judged(*arguments)
        sheet = run.sheets[spec.removesuffix(".yaml")]
        assert sheet["verdict"] == re.search(r"\*\*(\w+)\*\*", claim)[1]
        assert run.code == (sheet["verdict"] != "certified")
        gates = {gate["metric"]: gate["result"] for gate in sheet["gates"]}
        for metric, result in re.findall(r"`([\w.]+)`\s(pass|fail)", claim):
            assert gates[metric] == result, metric


@pytest.mark.parametrize(("reads_numbers", "verdict"), [(True, "certified"), (False, "rejected")])
def test_the_rag_grader_on_a_simulated_model(pytester, judged, monkeypatch, reads_numbers, verdict):
    command = command_in(copy_example("rag_grader", pytester.path))

    def claims(text):
        found = re.findall(r"(\d+) (days|euros|working|minutes|characters|months|percent)", text)
        return set(found) if reads_numbers else {unit for _, unit in found}

    def respond(body):
        passage, _, answer = body["messages"][-1]["content"].partition("<answer>")
        grounded = claims(answer) and claims(answer) <= claims(passage)
        return "Verdict: grounded" if grounded else "Verdict: ungrounded"

    monkeypatch.setenv("OPENAI_API_KEY", "not-a-key")
    with Loopback(respond, models=["gpt-6-luna"]) as server:
        run = judged(*command, f"--judge-api-base={server.url}", subprocess=True)
    assert (run.verdict, run.values["false_fail"]) == (verdict, 0)
    assert run.gates["false_pass"] == ("pass" if reads_numbers else "fail")
