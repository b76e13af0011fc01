"""The `certified` fixture, in a user's pytest run."""

import json
import re
from pathlib import Path
from textwrap import dedent
from xml.etree import ElementTree

import pytest
from deployed import Model, rows
from loopback import error

HEAD = "import asyncio, pytest\nfrom deployed import rows\n"
GATE = """
    @pytest.mark.parametrize("number", [50, 60, 70, 80])
    def test_gate(certified, number):
        certified("grounded.yaml").assert_rate(rows(number), at_least=0.9, rule="point")
"""


@pytest.fixture
def run(pytester):
    def tests(source, *arguments):
        pytester.makepyfile(test_system=HEAD + dedent(source))
        return pytester.runpytest_subprocess(*arguments, timeout=300)

    return tests


@pytest.mark.parametrize("workers", [0, 2])
def test_a_run_has_one_check_one_journal_and_junit_properties(checkout, run, server, workers):
    checkout("grounded")
    run(GATE, f"-n{workers}", "--junitxml=junit.xml").assert_outcomes(passed=4)
    (journal,) = Path("judgesheet-report").rglob("calls.jsonl")
    assert len(server.requests) == len(journal.read_text().splitlines()) == 16 + 80
    case = ElementTree.parse("junit.xml").find(".//testcase[@name='test_gate[50]']")
    found = {x.get("name"): float(x.get("value")) for x in case.iter("property")}
    assert found.pop("grounded.pass_rate.low") > 0.9
    assert found == {
        f"grounded.pass_rate{x}": y for x, y in {"": 1, ".n": 50, ".high": 1, ".outside": 0}.items()
    }


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("fault", ["no certificate", "server down"])
def test_without_a_fit_judge_nothing_passes_or_skips(checkout, run, server, workers, fault):
    checkout("grounded")
    if fault == "no certificate":
        Path("grounded.certificate.json").unlink()
    else:
        server.__exit__()
    source = """
        def test_plain(certified):
            certified("grounded.yaml")

        @pytest.mark.xfail
        def test_expected_to_fail(certified):
            certified("grounded.yaml")

        @pytest.mark.parametrize("then", [pytest.skip, str])
        def test_swallowed(certified, then):
            try:
                certified("grounded.yaml")
            except BaseException:
                then("no judge")
    """
    result = run(source, f"-n{workers}")
    result.assert_outcomes(failed=4)
    assert ("--judge=grounded.yaml --judge-profile=quick --judge-save" in result.stdout.str()) == (
        fault == "no certificate"
    )
    assert "pytest_judgesheet/" not in result.stdout.str()


def test_a_bad_system_fails_its_own_test_and_not_the_judge(checkout, run):
    checkout("grades")
    source = """
        def test_bad(certified):
            certified("grades.yaml").assert_rate(rows(99, 99), at_least=0.9)

        @pytest.mark.xfail(strict=True)
        def test_known_to_be_bad(certified):
            certified("grades.yaml").assert_passes(**rows(1, 1)[0])
    """
    result = run(source, "--judge=grades.yaml", "--judge-profile=quick")
    assert (result.parseoutcomes()["failed"], result.parseoutcomes()["xfailed"]) == (1, 1)
    sheet = json.loads(Path("judgesheet-report/grades/datasheet.json").read_bytes())
    assert sheet["verdict"] == "certified" and "pytest_judgesheet/" not in result.stdout.str()


def test_it_serves_async_tests_and_session_fixtures(checkout, run):
    checkout("grades")
    source = """
        @pytest.fixture(scope="session")
        def judge(certified):
            return certified("grades.yaml")

        @pytest.fixture
        def anyio_backend():
            return "asyncio"

        @pytest.mark.anyio
        async def test_in_a_loop(judge, monkeypatch, tmp_path):
            monkeypatch.chdir(tmp_path)
            judge.assert_rate(rows(50), at_least=0.9)
            many = (asyncio.to_thread(judge.assert_passes, **row) for row in rows(60))
            assert all(await asyncio.gather(*many))
    """
    run(source).assert_outcomes(passed=1)


def test_criteria_pay_for_a_row_and_for_the_check_once(checkout, run, server):
    checkout("rubric")
    source = """
        @pytest.mark.parametrize(("name", "limit"), [("grounded", 0.9), ("marks", 4.6)])
        def test_gate(certified, name, limit):
            certified("rubric.yaml", name).assert_rate(rows(50), at_least=limit)
    """
    run(source).assert_outcomes(passed=2)
    assert len(server.requests) == 16 + 36


def test_the_budget_holds_and_a_run_resumes(checkout, run, server):
    checkout("grounded")
    run(GATE, "--judge-max-calls=80").assert_outcomes(passed=2, failed=2)
    assert len(server.requests) == 80
    run(GATE, "--judge-reuse").assert_outcomes(passed=4)
    assert len(server.requests) == 2 * 16 + 80


def test_requests_are_retried_and_keys_are_masked(checkout, run, server, monkeypatch):
    checkout("grounded")
    monkeypatch.setenv("OUR_API_KEY", key := "sk-ours-0123456789")
    server.respond = lambda body: (
        error(503, "busy") if len(server.requests) % 5 == 0 else Model()(body)
    )
    source = """
        import os
        def test_leaks(certified):
            answer = "wrong " + os.environ["OUR_API_KEY"]
            certified("grounded.yaml").assert_passes("Why?", answer, context="")
    """
    result = run(source)
    assert "judge: wrong *** Verdict: unfaithful" in result.stdout.str()
    assert (
        key
        not in result.stdout.str() + Path("judgesheet-report/grounded/use/calls.jsonl").read_text()
    )


def test_a_green_run_names_the_rows_outside_the_range(checkout, run):
    checkout("grades")
    result = run("""
        def test_gate(certified):
            certified("grades.yaml").assert_passes("Why?", "word " * 700, context="")
    """)
    result.assert_outcomes(passed=1)
    assert (
        "1 row outside the certificate's range, over 600 words long: row 1." in result.stdout.str()
    )


def test_the_file_is_found_beside_the_test_unless_there_are_two(checkout, pytester):
    checkout("grades")
    pytester.makeini("[pytest]")
    pytester.makepyfile(**{"evals/test_it": "def test_it(certified): certified('grades.yaml')"})
    for file in list(Path().glob("grades.*")):
        file.copy_into("evals")
    assert "could be" in pytester.runpytest_subprocess().stdout.str()
    Path("grades.yaml").unlink()
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_an_option_with_no_judge_to_apply_to_is_refused(run):
    assert run("def test_nothing(): pass", "--judge-max-calls=9").ret == pytest.ExitCode.USAGE_ERROR


@pytest.mark.parametrize("page", ["README.md", "docs/using.md"])
def test_the_manuals_python_runs(checkout, run, page):
    checkout("grounded")
    Path("answers.jsonl").write_text("\n".join(map(json.dumps, rows(5))))
    code = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[2] / page).read_text("utf-8"), re.S
    )
    code = [block for block in code if "grounded.yaml" in block]
    fixtures = (
        f"@pytest.fixture\ndef {x}(): return rows(125)\n" for x in ("answers", "last_release")
    )
    run("".join((*fixtures, *code))).assert_outcomes(passed=1)
