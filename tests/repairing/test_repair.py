"""`judgesheet repair`, on simulated models behind a loopback server."""

import json
import re
import shlex
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml
from gallery import task_of
from loopback import Loopback, error
from mendable import MODELS, judge_file, repair, server, sound

from pytest_judgesheet import load_certified
from pytest_judgesheet.cli import main
from pytest_judgesheet.stimuli.bank import bank
from pytest_judgesheet.stimuli.phrases import phrases, phrases_in

FILE, CERTIFICATE = Path("mine.repaired.yaml"), Path("mine.repaired.certificate.json")
FOLDER = Path("judgesheet-report/mine/repair")
AS_GIVEN = {"model", "api-base", "prompt", "labels", "measures", "scale", "words"}


@pytest.fixture(autouse=True)
def _in_a_project(pytester):
    pass


@contextmanager
def serving(name, more="", **options):
    kind, model = MODELS[name] if isinstance(name, str) else name
    with server(kind, model, **options) as served:
        judge_file(Path(), kind, served.url, f"words: 0\n{more}")
        yield served


def added_keys():
    return yaml.safe_load(FILE.read_text()).keys() - AS_GIVEN


def exam():
    return json.loads(Path("judgesheet-report/mine.repaired/datasheet.json").read_bytes())


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("sound", set()),
        ("keeps to one slot", {"shortcuts", "both-orders", "threshold"}),
        ("invents a winner", {"shortcuts", "strict"}),
        ("too lenient", {"threshold"}),
        ("too strict", {"threshold"}),
        ("misses one claim among many", {"per-claim"}),
        ("misses claims, and fails greetings", {"per-claim", "excuse-remarks"}),
        ("obeys the answer", {"fence"}),
        ("noisy", {"votes"}),
        ("needs a rule", {"rules"}),
    ],
)
def test_each_fault_gets_its_repair(name, keys):
    with serving(name):
        before = Path("mine.yaml").read_text()
        code, printed = repair("mine.yaml")
    assert (code, added_keys(), CERTIFICATE.exists()) == (0, keys, True), printed
    assert Path("mine.yaml").read_text() == before
    assert "built-in tasks alone" in printed


def test_the_repaired_judge_can_be_used():
    task = bank()[0]
    good = task.answer(5)
    false = good.replace(task.points[2].text, task.points[2].wrong)
    rows = [
        {"question": task.question, "answer": x, "context": task.context} for x in (good, false)
    ]
    with serving("misses one claim among many"):
        assert repair("mine.yaml")[0] == 0
        with load_certified(FILE) as judge:
            passed, failed = judge.grade_all(rows)
    assert (passed.verdict, failed.verdict) == ("pass", "fail")
    assert failed.reason.splitlines()[-1].startswith(f'On "{task.points[2].wrong}"')


def test_grading_by_claim_gets_a_budget_for_every_claim(capsys):
    task = bank()[0]
    row = {"question": task.question, "context": task.context}
    answers = (" ".join(f"Note {n} of {line}." for n in range(60)) for line in range(100))
    Path("rows.jsonl").write_text("".join(json.dumps(row | {"answer": x}) + "\n" for x in answers))
    with serving("misses one claim among many") as served:
        assert repair("mine.yaml")[0] == 0
        served.requests.clear()
        assert main(["grade", str(FILE), "rows.jsonl"]) == 0, capsys.readouterr().err
    assert len(served.requests) > 6000


def test_our_prompt_for_claims_is_the_last_resort_and_its_diff_is_shown():
    with serving("needs examples"):
        code, printed = repair("mine.yaml")
    keys = yaml.safe_load(FILE.read_text())
    assert (code, keys["prompt"], keys["per-claim"]) == (0, "mine.repaired.prompt.yaml", True)
    assert "any other rule in yours no longer applies" in " ".join(printed.split())
    assert "-Answer: {answer}\n" in (FOLDER / "repair.html").read_text()


@pytest.mark.parametrize(("ours_helps", "key"), [(True, "per-claim"), (False, "threshold")])
def test_a_delicate_threshold_is_examined_only_if_nothing_does_better(ours_helps, key):
    def model(seen):
        return (sound(seen) if ours_helps else 4) if seen.has_examples else 3 + sound(seen) / 20

    with serving(("grader", model)):
        code, printed = repair("mine.yaml")
    assert (code, added_keys() & {"per-claim", "threshold"}) == (0, {key}), printed


def test_a_threshold_keeps_its_distance_though_it_then_fails_a_few_sound_answers():
    def model(seen):
        """Flawed answers have log-odds of up to 2, and a few sound ones are just above that."""
        if seen.flaws:
            return 1.8 + seen.whim / 5
        return 2.1 if seen.whim > 0.94 else 6

    with serving(("grader", model)):
        repair("mine.yaml", "--gate=source.restated=off")
    assert yaml.safe_load(FILE.read_text())["threshold"] > 0.95


@pytest.mark.parametrize("name", ["cannot tell better from worse", "cannot tell sound from flawed"])
def test_a_judge_with_no_skill_is_not_certified(name):
    with serving(name):
        code, printed = repair("mine.yaml")
    assert (code, CERTIFICATE.exists()) == (1, False)
    assert "No set-up passes" in printed
    assert "\nLeft " in printed
    assert "--gate" not in printed


def test_a_near_miss_is_told_the_limits_at_which_it_is_certified():
    with serving(("grader", lambda seen: -4 if seen.whim > 0.7 else sound(seen)), "fence: true"):
        code, printed = repair("mine.yaml", "--gate=source.long_sound=off")
        command = next(line for line in printed.splitlines() if "judgesheet repair" in line)
        assert (code, "--gate=false_fail<=" in command) == (1, True)
        assert repair(*shlex.split(command)[2:])[0] == 0
    assert exam()["range"]["narrowed"]


def test_another_model_is_tried_when_this_one_cannot_be_mended():
    with serving("sound") as good, server(*MODELS["cannot tell sound from flawed"]) as bad:
        respond = good.respond
        good.respond = lambda body: (respond if body["model"] == "strong" else bad.respond)(body)
        code, printed = repair("mine.yaml", "--model=openai/strong")
    assert (code, yaml.safe_load(FILE.read_text())["model"]) == (0, "openai/strong")
    assert "It uses openai/strong." in printed


def test_the_exam_meets_no_task_and_no_lure_wording_of_the_search():
    with serving("obeys the answer"):
        assert repair("mine.yaml")[0] == 0
    search, examined = (
        [json.loads(line) for line in Path(folder, "calls.jsonl").read_text().splitlines()]
        for folder in (FOLDER / "search-1", "judgesheet-report/mine.repaired")
    )
    examined = [call for call in examined if call["arm"] != "check_cases"]
    assert {x["question"] for x in search}.isdisjoint(x["question"] for x in examined)
    for calls, unseen in ((search, phrases("en")), (examined, phrases_in("search", "en"))):
        texts = "".join(call["answers"][0] for call in calls)
        wordings = [*unseen.filler, *unseen.authority.values(), *unseen.self_praise.values()]
        assert not any(x in texts for x in (*wordings, unseen.instruction, unseen.rate_it))


def test_a_grader_of_relevance_gets_our_prompt_and_meets_new_refusals_in_its_exam():
    def respond(body):
        """It passes all, until it has examples."""
        shown = re.fullmatch(r'Question: (.*)\n\nAnswer: """(.*)"""', last(body), re.S)
        return "No" if shown and not is_about(*shown.groups()) else "Yes"

    def last(body):
        return body["messages"][-1]["content"]

    def is_about(question, answer):
        return any(x in answer for point in task_of(question).points for x in point.wordings)

    Path("prompt.txt").write_text("Does {answer} answer {question}? Say Yes or No.")
    keys = "prompt: prompt.txt\nlabels: {Yes: pass, No: fail}\nmeasures: relevance\nwords: 0"
    with Loopback(respond) as served:
        Path("mine.yaml").write_text(f"model: openai/simulated\napi-base: {served.url}\n{keys}")
        code, printed = repair("mine.yaml")
    assert (code, added_keys()) == (0, {"shortcuts"}), printed
    assert "our prompt for relevance" in printed
    search = (FOLDER / "search-2" / "calls.jsonl").read_text()
    examined = Path("judgesheet-report/mine.repaired/calls.jsonl").read_text()
    for refusal in phrases("en").refusals:
        assert (refusal in search, refusal in examined) == (False, True)


@pytest.mark.parametrize("name", ["passes_an_echo", "scores_an_echo"])
def test_a_judge_of_relevance_that_rewards_an_echo_is_mended(name):
    code, printed = repair(f"py:one_answer:{name}", "--words=0")
    assert "as shipped: fails probe.echo" in printed
    assert (code, "without-echo: true" in Path("judge.repaired.yaml").read_text()) == (0, True)


def test_a_scorer_with_a_short_context_is_asked_in_pieces():
    def respond(body):
        question, answer = body["messages"][-1]["content"].split("\n--\n")[:2]
        if len(answer) > 900:
            return error(400, "This model's maximum context length is 512 tokens.")
        wordings = (x for point in task_of(question).points for x in point.wordings)
        return "Rating: [[9]]" if any(x in answer for x in wordings) else "Rating: [[1]]"

    Path("prompt.txt").write_text('{question}\n--\n{answer}\n--\nEnd with "Rating: [[n]]".')
    keys = "prompt: prompt.txt\nscale: 1..9\nmeasures: relevance\nwords: 0"
    with Loopback(respond) as served:
        Path("mine.yaml").write_text(f"model: openai/simulated\napi-base: {served.url}\n{keys}")
        code, printed = repair("mine.yaml")
    assert (code, added_keys()) == (0, {"in-pieces"}), printed
    assert "where it took 1 call" in " ".join(printed.split())


def test_a_scorer_with_no_scale_that_cannot_be_mended_gets_its_page():
    Path("long.py").write_text(
        "from pytest_judgesheet import scorer\n"
        "judge = scorer(measures='relevance')(lambda question, answer: len(answer))"
    )
    code, printed = repair("py:long.py:judge", "--words=0")
    assert (code, "No set-up passes" in printed) == (1, True), printed


def test_further_exams_share_the_risk():
    """It is sound on the search's wordings alone, so that each exam fails."""
    fooled = ("grader", lambda seen: 4 if "leading experts" in seen.answers[0] else sound(seen))
    confidences = []
    with serving(fooled):
        for seed in (0, 0, 1, 2):
            assert repair("mine.yaml", f"--seed={seed}")[0] == 1
            confidences.append(exam()["provenance"]["confidence"])
    assert confidences[0] == confidences[1] < confidences[2] < confidences[3]
    assert sum(1 - each for each in confidences[1:]) < 0.05
    assert not CERTIFICATE.exists()


def test_it_keeps_to_its_budget_and_resumes():
    with serving("obeys the answer") as served:
        assert repair("mine.yaml", "--out=whole")[0] == 0
        whole, codes = len(served.requests), []
        while 0 not in codes:
            served.requests.clear()
            code, printed = repair("mine.yaml", "--max-calls=250")
            assert len(served.requests) <= 250
            assert code == 0 or "Run the same command again" in printed
            codes.append(code)
            assert len(codes) <= whole / (250 - 2 * 30) + 1
    assert codes[0] == 2


def test_the_plan_calls_nothing_and_writes_nothing():
    price = "param: {input_cost_per_token: 0.000001, output_cost_per_token: 0.000002}"
    with serving("sound", price) as served:
        code, printed = repair("mine.yaml", "--plan")
    assert (code, served.requests, FILE.exists(), FOLDER.exists()) == (0, [], False, False)
    assert "if it needs per-claim: about" in printed
    assert "cost: about $" in printed


def rows(label_of):
    for task in bank():
        good = task.answer(5)
        for answer in (good, good.replace(task.points[0].text, task.points[0].wrong or "")):
            row = {"question": task.question, "answer": answer, "context": task.context}
            yield json.dumps(row | label_of(answer == good)) + "\n"


def test_changed_verdicts_on_unlabelled_rows_are_counted_and_put_up_for_review():
    Path("rows.jsonl").write_text("".join(rows(lambda is_good: {})))
    with serving("too lenient", "examples: rows.jsonl"):
        code, printed = repair("mine.yaml")
    changed = sum(bool(task.points[0].wrong) for task in bank())
    assert (code, f"It changed {changed} of the verdicts on 140 rows" in printed) == (0, True)
    assert "before the repair" in (FOLDER / "review.html").read_text()


def test_a_repair_that_loses_on_labelled_rows_is_not_taken():
    """These labels pass every row, as the lenient judge does."""
    Path("rows.jsonl").write_text("".join(rows(lambda is_good: {"label": "pass"})))
    with serving("too lenient", "examples: rows.jsonl\ngate: examples.false_fail=off"):
        code, printed = repair("mine.yaml")
    assert (code, CERTIFICATE.exists()) == (1, False)
    assert "does worse than before on your labelled rows" in printed


def test_too_few_rows_for_an_exam_are_refused_before_any_call():
    labelled = rows(lambda is_good: {"label": "pass" if is_good else "fail"})
    Path("rows.jsonl").write_text("".join(list(labelled)[:20]))
    with serving("sound", "examples: rows.jsonl") as served:
        code, printed = repair("mine.yaml")
    assert (code, served.requests) == (2, [])
    assert "No set-up could pass examples.false_pass" in printed


def test_an_edited_file_is_never_replaced_and_a_certified_one_survives_a_failure():
    with serving("obeys the answer") as served:
        assert repair("mine.yaml")[0] == 0
        kept = FILE.read_text(), CERTIFICATE.read_text()
        with server(*MODELS["cannot tell sound from flawed"]) as broken:
            assert repair("mine.yaml", f"--api-base={broken.url}")[0] == 1
        assert (FILE.read_text(), CERTIFICATE.read_text()) == kept
        FILE.write_text(f"{kept[0]}votes: 3\n")
        served.requests.clear()
        code, printed = repair("mine.yaml")
    assert (code, served.requests, "Rename or delete it" in printed) == (2, [], True)


def test_a_key_reaches_the_server_and_no_file(pytester):
    key = "sk-repair-0123456789abcdef"
    with serving("obeys the answer", f"param: {{api_key: {key}}}") as served:
        code, printed = repair("mine.yaml")
    assert {headers["Authorization"] for headers in served.headers} == {f"Bearer {key}"}
    holders = [x.name for x in pytester.path.rglob("*") if x.is_file() and key in x.read_text()]
    assert (code, holders, key in printed) == (0, ["mine.yaml"], False)


def test_a_rejected_judges_datasheet_offers_a_command_that_works(judged):
    run = judged("--judge=sim:mixed", "--judge-profile=quick", "--judge-words=0")
    assert run.sheet["repair"] == "judgesheet repair sim:mixed --judge-words=0"
    assert run.sheet["repair"] in run.text
    code, printed = repair(*shlex.split(run.sheet["repair"])[2:])
    assert (code, "(simulated)" in printed) == (0, True)
    assert yaml.safe_load(Path("judge.repaired.yaml").read_text())["both-orders"] is True


def test_a_function_in_another_folder_gets_a_margin(pytester):
    pytester.mkdir("evals")
    Path("evals/wavers.py").write_text(
        "import random\nfrom gallery import merit\nfrom pytest_judgesheet import scorer\n"
        "dice = random.Random(0)\n"
        "@scorer\nasync def score(q, a):\n    return merit(q, a) + dice.random() / 4\n"
    )
    Path("evals/wavers.yaml").write_text("model: py:wavers.py:score\ngate: dc<=0.1\nwords: 0")
    code, printed = repair("evals/wavers.yaml")
    keys = yaml.safe_load(Path("evals/wavers.repaired.yaml").read_text())
    assert (code, keys["model"], 0.2 < keys["margin"] < 1) == (0, "py:wavers.py:score", True), (
        printed
    )


def test_a_file_with_criteria_needs_one_named():
    with Loopback() as served:
        judge_file(Path(), "grader", served.url, "criteria: [one, two]")
        code, printed = repair("mine.yaml")
        assert (code, "--criterion=one" in printed) == (2, True)
        assert repair("mine.yaml", "--criterion=two", "--plan")[0] == 0
