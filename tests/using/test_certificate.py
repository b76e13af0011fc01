"""Writing a certificate, and refusing a judge that it is not for."""

import json
import shutil
from pathlib import Path

import deployed
import pytest
from loopback import error
from own_rows import graded, write

from pytest_judgesheet import JudgesheetError, certify, load_certified

QUICK = "--judge-profile=quick"
RELEASED = Path(__file__).with_name("version_1.certificate.json")


def refusal(file, **options):
    with pytest.raises(JudgesheetError) as caught:
        load_certified(file, **options)
    return str(caught.value)


def edit(name, old, new):
    text = Path(name).read_text("utf-8")
    assert old in text
    Path(name).write_text(text.replace(old, new), "utf-8")


@pytest.mark.parametrize(("model", "is_written"), [("grader", True), ("lenient-grader", False)])
def test_only_a_certified_judge_gets_one(pytester, judged, model, is_written):
    pytester.makefile(".yaml", g=f"model: sim:{model}")
    run = judged("--judge=g.yaml", QUICK, "--judge-save")
    assert (Path("g.certificate.json").exists(), run.code == 0) == (is_written, is_written)


def test_a_partial_run_writes_none(pytester, judged):
    pytester.makefile(".yaml", g="model: sim:grader")
    run = judged("--judge=g.yaml", QUICK, "--judge-save", "-k", "dark_current")
    assert (run.verdict, Path("g.certificate.json").exists()) == ("incomplete", False)


def test_it_needs_a_judge_file(judged):
    run = judged("--judge=sim:grader", "--judge-save")
    assert (run.code, run.out.exists()) == (pytest.ExitCode.USAGE_ERROR, False)


def test_a_run_that_cannot_write_it_is_not_green(pytester, judged):
    pytester.makefile(".yaml", g="model: sim:grader")
    Path("g.certificate.json").mkdir()
    run = judged("--judge=g.yaml", QUICK, "--judge-save")
    assert (run.verdict, run.code) == ("certified", 1)


def test_a_rejection_of_the_same_judge_withdraws_it(checkout, monkeypatch):
    file = checkout("grades")
    monkeypatch.setenv("SPOIL", "lenient")
    assert certify(file, profile="quick", save=True).verdict == "rejected"
    assert Path("judgesheet-report/grades/withdrawn.certificate.json").exists()
    assert "has not been shown fit" in refusal(file)


def test_an_option_that_was_only_typed_must_go_into_the_file(pytester, judged):
    pytester.makefile(".yaml", g="model: sim:ideal\n")
    run = judged("--judge=g.yaml", QUICK, "--judge-save", "--judge-both-orders")
    assert "It holds only with --judge-both-orders" in run.text
    assert "its both-orders" in refusal("g.yaml")
    pytester.makefile(".yaml", g="model: sim:ideal\nboth-orders: true")
    with load_certified("g.yaml") as judge:
        assert judge.name == "g (simulated)"


def test_it_is_small_and_holds_nothing_of_the_users(pytester, judged, monkeypatch):
    monkeypatch.setenv("OUR_API_KEY", "sk-canary-0123456789")
    teams = ["canary-sales"] * 5 + ["canary-help"] * 95
    rows = [
        {"id": f"canary{n}", "question": f"canary {n}?", "team": teams[n % 100], "label": n < 100}
        | {"answer": f"canary {n} {'ok' * (1 < n < 100)}"}
        for n in range(200)
    ]
    spec = graded(
        pytester, "'ok' in answer or 'canary' not in answer", takes="team='sk-canary-0123456789'"
    )
    pytester.makefile(".yaml", g=f"model: {spec}\nby: team\nskip: line 150\nfield: {{x: canary}}")
    run = judged("--judge=g.yaml", write(pytester, "examples", rows), "--judge-save")
    text = Path("g.certificate.json").read_text("utf-8")
    assert "canary-sales" in run.sheet["range"]["excluded"][0]
    assert ("canary" in text, len(text) < 12_000, text.count("\n") < 160) == (False, True, True)
    with load_certified("g.yaml", column={"label": ""}) as judge:
        sales, help_ = judge.grade_all([rows[2], rows[9]])
        assert (sales.passed, bool(sales.outside), help_.outside) == (True, True, "")
        with pytest.raises(AssertionError, match="on which the judge failed: canary2"):
            judge.assert_rate([rows[2], rows[9]], at_least=1, rule="point", cluster="id")


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("prompt.txt", "End with", "Finish with", "its prompt"),
        ("grounded.yaml", "openai/judge", "openai/other", "its model"),
        ("grounded.yaml", "measures", "param: {temperature: 1}\nmeasures", "its parameters"),
        (
            "grounded.yaml",
            "faithful: pass, unfaithful: fail",
            "faithful: fail, unfaithful: pass",
            "its labels",
        ),
        ("grounded.yaml", "measures", "verdict: Verdict\nmeasures", "its verdict"),
        ("grounded.yaml", "faithfulness", "correctness", "its measures"),
        ("grounded.certificate.json", '"words": 600', '"words": 6000', "was edited"),
        (
            "grounded.certificate.json",
            '"certificate_version": 1',
            '"certificate_version": 2',
            "Upgrade",
        ),
        ("grounded.certificate.json", '"gates"', "<<<<<<< HEAD", "Cannot read"),
    ],
)
def test_a_change_is_refused_before_any_call(checkout, server, file, old, new, named):
    checkout("grounded")
    edit(file, old, new)
    assert (named in refusal("grounded.yaml"), server.requests) == (True, [])


def test_what_decides_no_verdict_may_change(checkout, server):
    file = checkout("grounded")
    edit(file, "measures", "# Ours.\nconcurrency: 2\nparam: {api_key: sk-new-0123456789}\nmeasures")
    for name in ("prompt.txt", "grounded.certificate.json"):
        Path(name).write_bytes(Path(name).read_bytes().replace(b"\n", b"\r\n"))
    load_certified(file).close()
    assert 0 < len(server.requests) <= 30


@pytest.mark.parametrize(
    ("file", "is_stale"),
    [("mine.py", True), ("helpers/deep.py", True), ("rule.txt", True), ("app.py", False)],
)
def test_a_function_is_known_by_all_that_it_imports(pytester, monkeypatch, file, is_stale):
    monkeypatch.setenv("MINE_API_KEY", "sk-first-0123456789")
    pytester.mkpydir("one")
    pytester.makepyfile(
        **{
            "one/mine": """
                import os, pathlib
                from deployed import grades
                KEY, HERE = os.environ["MINE_API_KEY"], str(pathlib.Path(__file__).parent)
                RULE = pathlib.Path(HERE, "rule.txt").read_text()
                def later():
                    import helpers.near
            """,
            "one/helpers/near": "from . import deep",
            "one/helpers/deep": "LIMIT = 1",
            "one/app": "import mine",
        }
    )
    pytester.makefile(".txt", **{"one/rule": "Be fair."})
    pytester.makefile(".yaml", **{"one/g": "model: py:mine.py:grades"})
    certify("one/g.yaml", profile="quick", save=True)
    shutil.copytree("one", "two")
    monkeypatch.setenv("MINE_API_KEY", "sk-second-0123456789")
    with Path("two", file).open("a") as changed:
        changed.write("\n# Changed.")
    if is_stale:
        assert "is stale" in refusal("two/g.yaml")
    else:
        load_certified("two/g.yaml").close()


@pytest.mark.parametrize("fault", ["lenient", "raises"])
@pytest.mark.parametrize("name", ["grades", "scores", "compares", "house_rule"])
def test_a_judge_that_changed_under_its_name_fails_its_check(checkout, monkeypatch, name, fault):
    file = checkout(name)
    monkeypatch.setenv("SPOIL", fault)
    assert "no longer answers its check cases" in refusal(file)
    assert len(deployed.ASKED) <= 30


@pytest.mark.parametrize("name", ["grades", "scores", "compares", "house_rule"])
def test_noise_does_not(checkout, monkeypatch, name):
    file = checkout(name)
    monkeypatch.setenv("SPOIL", "noisy")
    monkeypatch.setattr(deployed, "_NOISE", deployed.Random(0))
    for _ in range(10):
        deployed.ASKED.clear()
        load_certified(file).close()
        assert 16 <= len(deployed.ASKED) <= 30


def test_a_house_rule_can_be_used_without_its_examples(checkout):
    file = checkout("house_rule")
    Path("labelled.jsonl").unlink()
    load_certified(file).close()
    assert len(deployed.ASKED) == 16


def test_another_reported_model_stops_it_at_once(checkout, server):
    file = checkout("grounded")
    server.respond.name = "judge-2027-06"
    assert "judge-2027-06, and reported judge-2027-01" in refusal(file)
    assert len(server.requests) == 1


@pytest.mark.parametrize("fault", ["model", "key"])
def test_so_does_a_change_after_the_check(load, server, fault):
    judge = load("grounded")
    judge.assert_rate(deployed.rows(50), at_least=0.9)
    server.respond.name = "judge-2027-06"
    if fault == "key":
        server.respond = lambda body: error(401, "bad key")
    for number in (60, 50):  # The second has all its answers already.
        with pytest.raises(JudgesheetError):
            judge.assert_rate(deployed.rows(number), at_least=0.9, rule="point")


def test_the_first_format_still_opens(checkout):
    file = checkout("grounded")
    shutil.copy(RELEASED, "grounded.certificate.json")
    assert json.loads(RELEASED.read_bytes())["certificate_version"] == 1
    with load_certified(file) as judge:
        judge.assert_rate(deployed.rows(50), at_least=0.9)
