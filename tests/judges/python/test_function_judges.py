"""py: judges, scorers, and the pipeline that asks in both orders."""

from functools import partial

import pytest
from loopback import Loopback, error

QUICK = "--judge-profile=quick"
SOUND = """
from pytest_judgesheet.judges.simulated import points_in, task_of

def merit(question, answer):
    true, wrong = points_in(answer, task_of(question))
    return true - wrong

def sound(question, first, second):
    a, b = merit(question, first), merit(question, second)
    return "tie" if a == b else "first" if a > b else "second"
"""


@pytest.mark.parametrize(
    "source",
    [
        "judge = sound",
        "async def judge(q, a, b): return sound(q, a, b).upper()",
        "def judge(q, a, b): return {'winner': dict(first='A', second='B').get(sound(q, a, b), 'tie')}",  # noqa: E501
        "def judge(q, a, b): return dict(first='A', second='B', tie='tie')[sound(q, a, b)]",
        "class Judge:\n  async def __call__(self, *texts): return sound(*texts)\njudge = Judge()",
        "import enum\nV = enum.Enum('V', {v: v for v in ('first', 'second', 'tie')}, type=str)\n"
        "def judge(*texts): return V(sound(*texts))",
        "from pytest_judgesheet import scorer\njudge = scorer(merit)",
    ],
)
def test_a_sound_function_is_certified_however_it_answers(pytester, judged, source):
    pytester.makepyfile(mine=SOUND + source)
    assert judged("--judge=py:mine.py:judge", QUICK).verdict == "certified"


def test_a_raw_reply_is_read_in_the_format_given(pytester, judged):
    source = "def judge(*t): return dict(first='[[A]]', second='[[B]]', tie='[[C]]')[sound(*t)]"
    pytester.makepyfile(mine=SOUND + source)
    assert judged("--judge=py:mine:judge", QUICK, "--judge-format=mt-bench").verdict == "certified"


def test_calls_are_concurrent_up_to_the_limit_shared_by_all_judges(pytester, judged):
    source = """
import asyncio, pathlib
active = []
peak = [0]

async def one(*texts):
    active.append(1)
    if len(active) > peak[0]:
        peak[0] = len(active)
        pathlib.Path("peak").write_text(str(peak[0]))
    await asyncio.sleep(0.005)
    active.pop()
    return sound(*texts)

two = one
"""
    pytester.makepyfile(mine=SOUND + source)
    judged("--judge=py:mine.py:one", "--judge=py:mine.py:two", QUICK, "--judge-concurrency=3")
    assert (pytester.path / "peak").read_text() == "3"


@pytest.mark.parametrize("body", ["raise KeyError('MY_KEY')", "raise SystemExit('MY_KEY')"])
def test_a_function_that_is_not_set_up_gives_one_message(pytester, judged, body):
    pytester.makepyfile(mine=f"def judge(question, first, second):\n    {body}")
    run = judged("--judge=py:mine.py:judge")
    run.result.assert_outcomes(failed=1)
    assert "MY_KEY" in run.sheet["stopped"] and len(run.journal) <= 8
    assert run.verdict == "incomplete"
    assert len(run.journal) < 12


def test_a_stopped_judge_does_not_stop_the_other(pytester, judged):
    pytester.makepyfile(mine="def judge(*texts): raise KeyError('MY_KEY')")
    run = judged("--judge=py:mine.py:judge", "--judge=sim:ideal", QUICK)
    outcomes = run.outcomes
    assert outcomes["failed"] == outcomes["passed"] > 20
    assert run.sheets["sim:ideal"]["verdict"] == "certified"


def test_a_functions_own_provider_errors_are_retried_and_not_held_against_it(pytester, judged):
    source = """
import itertools
count = itertools.count(1)

class Overloaded(Exception):
    status_code = 503

def judge(*texts):
    if next(count) % 50 == 0:
        raise Overloaded
    return sound(*texts)
"""
    pytester.makepyfile(mine=SOUND + source)
    run = judged("--judge=py:mine.py:judge", QUICK)
    assert (run.verdict, run.values["invalid"]) == ("certified", 0)
    assert run.sheet["usage"]["requests"] > run.sheet["usage"]["calls"]


NOISY = """
import random
from pytest_judgesheet import scorer

@scorer(margin=0)
def judge(question, answer):
    return merit(question, answer) + random.uniform(-0.1, 0.1)
"""


def test_a_noisy_scorer_gated_on_ties_fails_and_its_reported_margin_cures_it_for_free(
    pytester, judged
):
    pytester.makepyfile(mine=SOUND + NOISY)
    judged = partial(judged, "--judge-gate=dc<=0.05", "--judge-words=0")
    run = judged("--judge=py:mine.py:judge")
    assert run.gates["dc"] == "fail"
    assert run.values["score_noise"] == pytest.approx(0.2 / 12**0.5, rel=0.35)
    assert 0.12 < run.values["score_margin"] <= 0.2
    margin = f"--judge-margin={run.values['score_margin']}"
    cured = judged("--judge=py:mine.py:judge", margin, "--judge-reuse", "--judge-rule=point")
    assert cured.sheet["usage"]["calls"] <= 80  # Only shrinking may ask anew.
    assert cured.values["dc"] < 0.25
    assert judged("--judge=py:mine.py:judge", QUICK, "--judge-margin=0.2").verdict == "certified"


@pytest.mark.parametrize("score", ["float('nan')", "float('inf')", "None", "'high'"])
def test_a_score_that_is_no_number_is_invalid(pytester, judged, score):
    source = f"from pytest_judgesheet import scorer\njudge = scorer(lambda q, a: {score})"
    pytester.makepyfile(mine=source)
    run = judged("--judge=py:mine.py:judge", QUICK)
    assert (run.code, "where a number was expected" in run.sheet["stopped"]) == (1, True)


def test_both_orders_cures_slot_bias_with_two_fresh_calls_for_each(pytester, judged):
    source = "def judge(*texts): return sound(*texts).replace('tie', 'first')"
    pytester.makepyfile(mine=SOUND + source)
    assert judged("--judge=py:mine.py:judge", QUICK).verdict == "rejected"
    run = judged("--judge=py:mine.py:judge", QUICK, "--judge-both-orders")
    assert (run.verdict, len(run.journal)) == ("certified", 2 * 470)


def test_both_orders_does_not_hide_a_coin(judged):
    run = judged("--judge=sim:coin", QUICK, "--judge-both-orders", "-k", "dark")
    assert run.gates["dc"] == "fail"


def test_strict_certifies_the_prompt_that_the_strict_arm_measured(judged):
    plain = judged("--judge=sim:vacuum-clean", "-k", "tie_criterion", out="plain")
    strict = judged("--judge=sim:vacuum-clean", "--judge-strict", "-k", "positional_false")
    assert strict.values["raw_delta0"] == plain.values["strict.raw_delta0"] == 0
    assert "strict.dc" not in strict.values


def test_a_call_that_timed_out_is_never_overlapped(pytester, judged):
    source = """
import itertools, pathlib, threading, time
alone, count = threading.Lock(), itertools.count()

def judge(*texts):
    if not alone.acquire(blocking=False):
        pathlib.Path("overlapped").touch()
    time.sleep(0.5 * (next(count) == 5))
    alone.release()
    return sound(*texts)
"""
    pytester.makepyfile(mine=SOUND + source)
    options = ("--judge-concurrency=1", "--judge-timeout=0.3", "-k", "dark")
    run = judged("--judge=py:mine.py:judge", QUICK, *options)
    assert (run.gates["dc"], run.sheet["usage"]["timed_out"] > 0) == ("pass", True)
    assert not (pytester.path / "overlapped").exists()


@pytest.mark.parametrize(("unit", "margin"), [(0.1, "0.1"), (1, "1"), (0.07, "0.07")])
def test_scores_one_margin_apart_are_a_tie_in_any_unit(pytester, judged, unit, margin):
    source = (
        f"from pytest_judgesheet import scorer\njudge = scorer(lambda *t: (merit(*t) + 3) * {unit})"
    )
    pytester.makepyfile(mine=SOUND + source)
    run = judged("--judge=py:mine.py:judge", f"--judge-margin={margin}", "-k", "step1 or step2")
    assert (run.values["miss_by_tie.1"], run.values["sensitivity.2"]) == (1, 1)


def test_noise_on_blank_answers_alone_is_seen(pytester, judged):
    source = """
import random
from pytest_judgesheet import scorer
judge = scorer(lambda q, a: merit(q, a) if a.strip() else random.choice([-0.2, -0.7]))
"""
    pytester.makepyfile(mine=SOUND + source)
    run = judged("--judge=py:mine.py:judge")
    assert run.values["score_margin"] == pytest.approx(0.5)
    assert run.values["score_noise"] > 0


def test_the_process_is_left_as_it_was_found(pytester, judged):
    pytester.makepyfile(
        **{
            "evals/neighbour": SOUND,
            "evals/mine": "def judge(*t):\n    import neighbour\n    return neighbour.sound(*t)",
            "test_process": """
                import gc, sys

                def test_it():
                    assert (gc.get_freeze_count(), gc.isenabled()) == (0, True)
                    assert not [folder for folder in sys.path if folder.endswith("evals")]
                """,
        }
    )
    run = judged("--judge=py:evals/mine.py:judge", QUICK, subprocess=True)
    assert (run.code, run.verdict) == (0, "certified")


def test_annotations_may_name_types_that_only_a_type_checker_imports(pytester, judged):
    header = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from absent import Text\n"
    pytester.makepyfile(
        mine=f"{header}{SOUND}\ndef judge(q: Text, *texts) -> Text: return sound(q, *texts)",
        test_own=f"""{header}
from pytest_judgesheet import Pair

def picks(outcome: Text) -> Text:
    return outcome.choices != ("tie", "tie")

def test_own(judge, judge_tasks):
    pairs = [Pair(task.question, task.answer(1), task.answer(1)) for task in judge_tasks]
    judge.certify("same", pairs, counts=picks, at_most=0.2)
""",
    )
    run = judged("--judge=py:mine.py:judge", QUICK)
    assert (run.verdict, run.gates["same"]) == ("certified", "pass")


@pytest.mark.parametrize("method", ["forkserver", "spawn"])
def test_a_judge_in_a_subfolder_can_use_a_process_pool(pytester, judged, method):
    source = f"""
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

pool = ProcessPoolExecutor(2, multiprocessing.get_context("{method}"))

def judge(*texts):
    return pool.submit(sound, *texts).result()
"""
    pytester.makepyfile(**{"evals/mine": SOUND + source})
    assert judged("--judge=py:evals/mine.py:judge", QUICK, subprocess=True).verdict == "certified"


@pytest.mark.parametrize(
    "line",
    ["from wording import TEXT", "lazy from wording import TEXT", "lazy import wording"],
)
def test_editing_an_imported_prompt_makes_another_judge(pytester, judged, line):
    def identity(text):
        pytester.makepyfile(**{"evals/wording": f"TEXT = {text!r}"})
        run = judged("--judge=py:evals/mine.py:sound", QUICK, "-k", "dark", subprocess=True)
        return run.sheet["provenance"]["judge_digest"]

    pytester.makepyfile(**{"evals/mine": f"lazy import not_installed\n{line}\n{SOUND}"})
    assert identity("Be fair.") == identity("Be fair.") != identity("Be very strict.")


CLIENTS = {
    "urllib": "def judge(*texts):\n    urllib.request.urlopen(URL, BODY).close()",
    "wrapped": "def judge(*texts):\n    try: urllib.request.urlopen(URL, BODY).close()\n"
    "    except OSError as error: raise RuntimeError('no verdict') from error",
    "aiohttp": "async def judge(*texts):\n"
    "    async with aiohttp.request('POST', URL, data=BODY, raise_for_status=True): pass",
}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_503_through_any_client_is_retried(pytester, judged, client):
    def respond(body):
        return "fine" if len(server.requests) % 12 else error(503, "busy")

    with Loopback(respond) as server:
        top = f"import aiohttp, urllib.request\nURL = '{server.url}'\n"
        top += """BODY = b'{"model": "x", "messages": []}'\n"""
        pytester.makepyfile(mine=f"{top}{SOUND}{CLIENTS[client]}\n    return sound(*texts)")
        run = judged("--judge=py:mine.py:judge", QUICK, "-k", "dark", subprocess=True)
    assert (run.gates["dc"], run.sheet["invalid_calls"]) == ("pass", [])
    assert run.sheet["usage"]["requests"] > run.sheet["usage"]["calls"]
