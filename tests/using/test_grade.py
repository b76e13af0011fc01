"""`judgesheet grade`."""

import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from deployed import ASKED, Model, rows
from own_rows import table_of

from pytest_judgesheet import load_datasheet
from pytest_judgesheet.cli import main

OUT = Path("out")


def save(given):
    Path("answers.jsonl").write_text("\n".join(map(json.dumps, given)))


def grade(file, *options):
    return main(["grade", file, "answers.jsonl", "--out=out", *options])


def figure(name="result", folder=OUT):
    metrics = load_datasheet(folder / "datasheet.json").metrics
    return next(x.value for key, x in metrics.items() if name in key)


def test_it_writes_the_table_the_page_and_the_audit(checkout, capsys):
    save([*rows(100, 20), *rows(1, answer="garbled"), *rows(1, answer="=1+1 " * 700)])
    assert grade(checkout("grades")) == 0
    table = table_of(OUT / "rows.csv")
    assert [x["verdict"] for x in table] == [*["fail"] * 20, *["pass"] * 80, "invalid", "pass"]
    assert (table[-1]["outside"], table[-1]["answer"][:2]) == ("over 600 words long", "'=")
    assert figure("judged") == pytest.approx(81 / 101)
    assert "Part 19 is wrong" in (OUT / "review.html").read_text("utf-8")
    assert "could not be read: line 101" in " ".join(capsys.readouterr().out.split())


def test_labels_then_correct_it_for_the_price_of_the_check(checkout):
    save([{**row, "id": f"q{n}"} for n, row in enumerate(rows(100, 20))])
    grade(file := checkout("grades"))
    ASKED.clear()
    Path("labels.csv").write_text("id,label\n" + "".join(f"q{n},pass\n" for n in range(0, 100, 3)))
    assert grade(file, "--gold=labels.csv") == 0
    assert (figure("judged"), figure("corrected"), len(ASKED)) == (0.8, 1, 16)


@pytest.mark.parametrize(
    ("more", "units"), [({}, 40), ({"question": "Summarise."}, 40), ({"Thread ID": 1}, 1)]
)
def test_the_audit_counts_rows_together_as_an_assertion_would(checkout, more, units):
    save({**row, "ID": n} for n, row in enumerate(rows(40, 10, **more)))
    assert grade(checkout("grades")) == 0
    assert [x.n for x in load_datasheet(OUT / "datasheet.json").metrics.values()] == [units]


def test_a_scorer_gets_a_mean(checkout):
    save(rows(100, 25))
    assert (grade(checkout("scores")), figure("judged")) == (0, 4)


def test_a_pairwise_judge_gets_a_win_rate(checkout):
    save({**x, "answer_a": "Fine.", "answer_b": x.pop("answer")} for x in rows(100, 50))
    assert (grade(checkout("compares")), figure("judged"), figure("positional")) == (0, 0.75, 0)


def test_criteria_get_a_folder_each_and_share_their_calls(checkout, server):
    save(rows(100, 25))
    assert (grade(checkout("rubric")), len(server.requests)) == (0, 16 + 100)
    assert (grade("rubric.yaml"), len(server.requests)) == (0, 2 * 16 + 100)
    assert [figure("judged", OUT / f"rubric.{x}") for x in ("grounded", "marks")] == [0.75, 4]


def test_it_needs_no_budget_for_a_large_file_and_keeps_one_that_is_given(checkout):
    save(rows(5100))
    assert (grade(file := checkout("grades"), "--max-calls=100"), len(ASKED)) == (2, 100)
    assert not (OUT / "rows.csv").exists()
    assert (grade(file), len(ASKED)) == (0, 5100 + 2 * 16)


@pytest.mark.parametrize("fault", ["no certificate", "bad row", "input in the way"])
def test_bad_input_costs_nothing_and_moves_nothing(checkout, fault):
    save(rows(20))
    grade(file := checkout("grades"))
    ASKED.clear()
    before, source = (OUT / "rows.csv").read_bytes(), "answers.jsonl"
    if fault == "no certificate":
        Path("grades.certificate.json").unlink()
    elif fault == "bad row":
        save([*rows(20), {"question": "Why?"}])
    else:
        source = "out/rows.csv"
    assert main(["grade", file, source, "--out=out"]) == 2
    assert ((OUT / "rows.csv").read_bytes(), ASKED) == (before, [])


def test_it_resumes_after_a_kill(checkout, server):
    save(rows(300))
    halfway, killed = threading.Event(), threading.Event()

    def respond(body):
        if len(server.requests) > 150:
            halfway.set()
            killed.wait()
        return Model()(body)

    server.respond = respond
    program = Path(sys.executable).with_name("judgesheet")
    with subprocess.Popen(
        [program, "grade", checkout("grounded"), "answers.jsonl", "--out=out"]
    ) as first:
        assert halfway.wait(120)
        first.kill()
    killed.set()
    assert (grade("grounded.yaml"), len(table_of(OUT / "rows.csv"))) == (0, 300)
    assert len(server.requests) <= 300 + 2 * 16 + 32


def test_it_shows_its_progress(checkout, server, monkeypatch, capfd):
    save(rows(20))
    file = checkout("grounded")
    monkeypatch.setattr("pytest_judgesheet.using.grading.SECONDS_BETWEEN_LINES", 0.01)
    server.latency = 0.05
    grade(file, "--concurrency=2")
    assert "/20 calls in 00:" in capfd.readouterr().err
