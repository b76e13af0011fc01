"""Which columns an audit reads, and which rows it keeps apart, through the command."""

import json
from random import Random

import pytest
from exports import export

from pytest_judgesheet.cli import main


@pytest.fixture
def audit(tmp_path, capsys):
    """The datasheet, or else the error."""

    def run(records, *options, suffix="csv"):
        log = records if hasattr(records, "suffix") else export(tmp_path, suffix, records)
        if main(["audit", str(log), f"--out={tmp_path / 'out'}", *options]):
            return capsys.readouterr().err
        return json.loads((tmp_path / "out" / "datasheet.json").read_bytes())

    return run


def judged(sheet, group=""):
    return sheet["metrics"][f"result.judged{group and '.'}{group}"]


@pytest.mark.parametrize("column", ["faithfulness", "faithfulness_score"])
def test_a_metrics_own_column(audit, column):
    rows = [{"user_input": f"Q{n}", column: n % 2, "answer_relevancy": 1} for n in range(20)]
    assert column in audit(rows)
    assert "--column=ROLE=COLUMN" in audit(rows)
    sheet = audit(rows, "--column", f"score={column}")
    assert judged(sheet)["value"] == 0.5
    assert f"{column} as score" in sheet["reading"]
    assert "no column" in audit(rows, "--column", "score=absent")


def test_a_chosen_result_wins_over_the_usual_ones(audit):
    rows = [{"id": n, "grade": "pass", "score": 9, "mine": n % 2} for n in range(20)]
    assert judged(audit(rows, "--column=score=mine"))["value"] == 0.5


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
@pytest.mark.parametrize(
    ("column", "sound", "failed"),
    [
        ("verdict", "pass", "error"),
        ("verdict", "pass", "skip"),
        ("status", "ok", "Skipped"),
        ("judge_failed", False, True),
        ("parse_ok", True, False),
        ("judge_error", None, "timed out"),
    ],
)
def test_a_stand_in_for_a_failed_call_is_unreadable(audit, suffix, column, sound, failed):
    rows = [{"id": n, column: sound, "score": 0.9 + n % 2 / 10} for n in range(30)]
    rows += [{"id": n, column: failed, "score": 0} for n in range(30, 40)]
    sheet = audit(rows, suffix=suffix)
    assert judged(sheet)["value"] == pytest.approx(0.95)
    assert sheet["audit"]["counts"]["invalid"] == 10


def test_an_error_that_may_be_the_answers_is_asked_about(audit):
    rows = [{"id": n, "score": n % 2, "error": "" if n % 2 else "wrong date"} for n in range(20)]
    assert "--column error=error" in audit(rows)
    assert judged(audit(rows, "--column=error=error"))["value"] == 1
    assert judged(audit(rows, "--column=error="))["value"] == 0.5


@pytest.mark.parametrize(
    ("column", "options"), [("key", ()), ("model_name", ()), ("arm", ("--by=arm",))]
)
def test_metrics_and_models_are_kept_apart(audit, tmp_path, column, options):
    rows = [
        {"id": n, column: name, "score": base + n % 2}
        for n in range(20)
        for name, base in (("one", 1), ("two", 3))
    ]
    sheet = audit(rows, *options)
    assert [judged(sheet, f"{column}={name}")["value"] for name in ("one", "two")] == [1.5, 3.5]
    assert "result.judged" not in sheet["metrics"]
    assert len(list((tmp_path / "out" / "groups").glob("*/datasheet.html"))) == 2
    assert judged(audit(rows, "--by="))["value"] == 2.5


def test_a_key_that_is_an_id_makes_no_groups(audit):
    assert judged(audit([{"key": n, "grade": n % 2} for n in range(300)]))["value"] == 0.5


@pytest.mark.parametrize("column", ["task_id", "conversation_id", "Sample ID"])
def test_repeats_of_a_task_are_one_unit(audit, column):
    def figure(name, *options):
        rows = [{name: n % 30, "run": n, "grade": n % 30 < 24} for n in range(600)]
        return judged(audit(rows, *options))

    assert figure(column) == figure("question_id") == figure("ticket", "--column=id=ticket")
    assert figure(column)["n"] == 30


def test_labels_on_every_failure_and_a_few_passes_correct_the_rate(audit):
    dice = Random(0)
    passes = [
        {"grade": "pass", "label": dice.random() < 0.9 if n < 40 else None} for n in range(900)
    ]
    failures = [{"grade": "fail", "label": dice.random() < 0.3} for _ in range(100)]
    corrected = audit(passes + failures)["metrics"]["result.corrected"]
    assert 0.65 < corrected["low"] < 0.84 < corrected["high"]


def test_labels_under_another_name_are_asked_about(audit):
    rows = [{"id": n, "grade": "pass", "expected_pass": n % 2} for n in range(40)]
    assert "--column label=expected_pass" in audit(rows)
    assert (
        audit(rows, "--column=label=expected_pass")["metrics"]["result.corrected"]["value"] == 0.5
    )
    assert "result.corrected" not in audit(rows, "--column=label=")["metrics"]


def test_our_own_journal_gets_a_message_that_fits(audit, pytester):
    pytester.runpytest("--judge=sim:grader", "--judge-profile=quick", "-k", "dark")
    (journal,) = pytester.path.glob("*/*/calls.jsonl")
    assert "journal of a judgesheet run" in audit(journal)


@pytest.mark.parametrize("word", ["Total", "Average:"])
def test_a_row_that_sums_up_is_no_group(audit, word):
    rows = [{"id": n, "key": n % 2, "score": 1} for n in range(4)]
    assert "row of totals" in audit([*rows, {"id": word, "key": "", "score": 1}])
