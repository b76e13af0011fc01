"""The built-in items among pytest's own ways to select, stop and report."""

from xml.etree import ElementTree

import pytest
from scripted import only_gates, suite_for

FEW = only_gates("dc", "osc", "delta75", "invalid")
IDEAL = ("--judge=sim:ideal", *FEW)
LOCKED = ("--judge=sim:slot-locked", *FEW)
DARK_CURRENT = "judgesheet::test_dark_current[sim:slot-locked]"
GATED = 7
"""The items of those few gates: delta75 has one for each of four steps."""


def test_an_empty_folder_is_enough(judged):
    run = judged("--judge=sim:ideal", "--judge-profile=quick")
    run.result.assert_outcomes(passed=len(suite_for().limits))
    assert run.verdict == "certified"
    assert "sim:ideal (simulated)" in run.text


def test_items_join_the_tests_of_testpaths(pytester, judged):
    pytester.makeini("[pytest]\ntestpaths = mine")
    pytester.makepyfile(**{"mine/test_a": "def test_a(): pass", "test_b": "def test_b(): 1 / 0"})
    judged(*IDEAL).result.assert_outcomes(passed=GATED + 1)
    judged("judgesheet", *IDEAL).result.assert_outcomes(passed=GATED)
    judged("test_b.py", *IDEAL).result.assert_outcomes(passed=GATED, failed=1)


def test_k_pays_only_for_what_is_selected_and_certifies_nothing(judged):
    run = judged(*IDEAL, "-k", "dark_current")
    run.result.assert_outcomes(passed=1, deselected=GATED - 1)
    assert (run.code, run.verdict) == (0, "incomplete")
    assert {call["arm"] for call in run.journal} == {"vacuum"}
    assert run.gates["dc"] == "pass"
    assert run.gates["osc"] == "not_measured"
    assert "nothing was certified" in run.text.lower()


@pytest.mark.parametrize("left_out", ["one_sided", "step4", "invalid"])
def test_one_deselected_gate_is_enough_to_withhold_the_certificate(judged, left_out):
    assert judged(*IDEAL, "-k", f"not {left_out}").verdict == "incomplete"


def test_m_selects_and_deselects_the_items(pytester, judged):
    pytester.makepyfile("def test_mine(): pass")
    run = judged(*IDEAL, "--strict-markers", "-m", "judgesheet")
    run.result.assert_outcomes(passed=GATED, deselected=1)
    run = judged(*IDEAL, "-m", "not judgesheet")
    run.result.assert_outcomes(passed=1, deselected=GATED)
    assert (run.verdict, run.journal) == ("incomplete", [])


def test_x_spares_the_later_tests_of_a_whole_datasheet(judged):
    run = judged("--judge=sim:slot-locked", "-x")
    run.result.assert_outcomes(failed=1)
    assert run.verdict == "rejected"
    assert len(run.journal) == run.sheet["usage"]["requests"] == 120


@pytest.mark.parametrize("own_test", ["pass", "assert False"])
@pytest.mark.parametrize("arguments", [(), ("tests",), ("tests/test_a.py",), ("judgesheet",)])
def test_lf_runs_every_failed_gate_again(pytester, judged, own_test, arguments):
    pytester.makepyfile(**{"tests/test_a": f"def test_a(): {own_test}"})
    every_gate = ("--judge=py:gallery:worse", *FEW)
    failed = judged(*every_gate, *arguments).outcomes["failed"]
    again = judged(*every_gate, *arguments, "--lf")
    assert again.outcomes["failed"] == failed > 3
    assert "passed" not in again.outcomes


def test_stepwise_resumes_at_the_failed_gate(judged):
    for _ in range(2):
        run = judged(*LOCKED, "--sw")
        assert f"FAILED {DARK_CURRENT}" in run.text


def test_co_lists_ids_and_touches_nothing(judged):
    run = judged("--judge=sim:slot-locked", "--co", "-q")
    run.result.stdout.fnmatch_lines(["judgesheet::test_positional_false_preference*"])
    assert DARK_CURRENT in run.result.outlines
    assert not run.out.exists()


def test_an_item_runs_again_by_its_id(judged):
    judged(*LOCKED, DARK_CURRENT).result.assert_outcomes(failed=1)
    judged(*IDEAL, "judgesheet::test_sensitivity").result.assert_outcomes(passed=4)
    judged(*LOCKED, "-k", "dark", "--deselect", DARK_CURRENT).result.assert_outcomes()
    unknown = judged(*IDEAL, DARK_CURRENT)
    assert unknown.code == pytest.ExitCode.USAGE_ERROR
    assert "not found" in unknown.text


def test_junit_has_the_failure_and_the_metric(pytester, judged):
    judged(*LOCKED, "-k", "dark_current", "--junitxml=junit.xml")
    case = ElementTree.parse(pytester.path / "junit.xml").find(".//testcase")
    assert case.get("classname") == "judgesheet"
    assert case.find("failure").text.splitlines()[1].startswith("dc is 1.00 (2 of 2 calls")
    properties = {each.get("name"): each.get("value") for each in case.iter("property")}
    assert (properties["dc"], properties["dc.n"]) == ("1.0", "2")


def test_two_judges_run_side_by_side(judged):
    run = judged(*IDEAL, "--judge=sim:slot-locked", "--judge=sim:ideal")
    verdicts = {spec: sheet["verdict"] for spec, sheet in run.sheets.items()}
    assert verdicts == {"sim:ideal": "certified", "sim:slot-locked": "rejected"}
    assert (run.out / "comparison.html").exists()


def test_the_users_names_do_not_break_the_items(pytester, judged):
    pytester.makeconftest(
        """
        import pytest

        @pytest.fixture(autouse=True)
        def judge():
            return "mine"
        """
    )
    pytester.makepyfile(**{"judgesheet/test_a": "def test_a(judge): assert judge == 'mine'"})
    for arguments in [(), ("judgesheet",)]:
        run = judged(*IDEAL, *arguments)
        run.result.assert_outcomes(passed=GATED + 1)
        assert run.verdict == "certified"


def test_a_collection_error_leaves_no_stale_certificate(pytester, judged):
    assert judged(*IDEAL).verdict == "certified"
    pytester.makepyfile("import missing_module")
    assert judged(*IDEAL).verdict == "incomplete"
    assert judged(*IDEAL, "--continue-on-collection-errors").verdict == "incomplete"


def test_an_ungated_item_says_that_it_only_reports(judged):
    run = judged("--judge=sim:coin", "-v", "-k", "repeatability")
    run.result.stdout.fnmatch_lines(["judgesheet::test_repeatability*REPORTED*"])
    assert run.values["repeatability"] < 0.8


def test_a_failure_reads_as_a_finding_and_points_into_the_journal(judged):
    run = judged("--judge=sim:mixed", "-k", "positional_false or step1", "--showlocals")
    run.result.stdout.re_match_lines(
        [
            r"The judge goes by position: it keeps to a slot when answers are swapped\.",
            r"pfp is 0\.\d+ \(\d+ of 120 pairs, interval 0\.\d+ to 0\.\d+\); the limit is 0\.10\.",
            r"  pfp: pairs of equal answers that chose the same slot in both orders",
            r'  e\.g\. task ".+", .+: it preferred .+ shown first  \(calls\.jsonl lines \d+, \d+\)',
            r"The smallest difference that still sways it, found in \d+ calls:",
        ],
        consecutive=True,
    )
    run.result.stdout.re_match_lines(
        [
            r"Asking in both orders should remove most of it, if the judge can tell better from",
            r"  pytest judgesheet --judge=sim:mixed --judge-reuse --judge-both-orders",
        ],
        consecutive=True,
    )
    assert "pytest_judgesheet" not in run.text
    example = run.sheet["examples"][-1]
    one, other = (run.journal[line - 1] for line in example["lines"])
    assert one["answers"] == other["answers"][::-1] == [example["answer_a"], example["answer_b"]]
