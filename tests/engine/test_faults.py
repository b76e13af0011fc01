"""Throttling, failures and limits, against a loopback provider."""

import itertools
import random
import threading
import time

import pytest
from loopback import RESET, Loopback, error, ideal
from scripted import only_gates, suite_for

from pytest_judgesheet.engine import limits
from pytest_judgesheet.judges.backend import CallFailed, Failure
from pytest_judgesheet.running.plan import least_calls

QUICK = "--judge-profile=quick"
FEW = only_gates("dc", "pfp", "delta75", "invalid")
DARK = ("-k", "dark_current")


@pytest.fixture
def against(judged):
    def run(server, *options, judge="openai/judge", **how):
        address = f"--judge-api-base={server.url}"
        return judged(f"--judge={judge}", address, *FEW, *options, **how)

    return run


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(limits, "PATIENCE", 1)


def least_for_the_gates(suite):
    return least_calls(suite, [limit.metric for limit in suite.limits])


def biased(body):
    """Deterministic, and flawed enough for the metrics to differ from one another."""
    slot_bound = len(body["messages"][-1]["content"]) % 4 == 0
    return '{"winner": "A"}' if slot_bound else ideal(body)


def test_random_failures_change_no_metric(against):
    dice = random.Random(0)
    faults = [error(429, "slow down"), error(500, "oops"), error(503, "busy"), RESET]

    def flaky(body):
        return dice.choice(faults) if dice.random() < 0.3 else biased(body)

    with Loopback(biased) as server:
        clean = against(server).sheet
    with Loopback(flaky) as server:
        rough = against(server).sheet
    assert rough["metrics"] == clean["metrics"]
    assert rough["usage"]["calls"] == clean["usage"]["calls"]
    assert rough["usage"]["requests"] == len(server.requests) > 1.3 * clean["usage"]["calls"]


def test_retry_after_is_honoured(against):
    arrivals = []

    def throttle_once(body):
        arrivals.append(time.monotonic())
        return error(429, "slow down", {"Retry-After": 1}) if len(arrivals) == 1 else ideal(body)

    with Loopback(throttle_once) as server:
        assert against(server, *DARK).gates["dc"] == "pass"
    assert arrivals[1] - arrivals[0] >= 1


def test_a_request_that_times_out_is_asked_again(against):
    count = itertools.count()

    def stall_once(body):
        time.sleep(4 * (next(count) == 5))
        return ideal(body)

    with Loopback(stall_once) as server:
        run = against(server, *DARK, "--judge-timeout=2")
    assert (run.gates["dc"], run.sheet["usage"]["calls"], len(server.requests)) == ("pass", 74, 75)
    assert run.sheet["usage"]["timed_out"] == 1
    assert any("timed out: 1" in note for note in run.sheet["notes"])


def test_a_server_that_is_down_gives_one_message(against):
    with Loopback() as server:
        pass
    run = against(server)
    run.result.assert_outcomes(failed=1)
    assert set(run.gates.values()) == {"not_measured"}
    assert run.sheet["usage"]["requests"] == 3
    assert "Traceback" not in run.text


def test_a_server_that_stays_down_is_given_up_without_draining_the_budget(impatient, against):
    count = itertools.count()
    with Loopback(lambda body: ideal(body) if next(count) < 100 else error(502, "gone")) as server:
        run = against(server)
    assert (run.code, run.verdict, len(run.journal)) == (1, "incomplete", 100)
    assert "--judge-reuse" in run.sheet["stopped"]
    assert len(server.requests) < 160


@pytest.mark.parametrize("failure", [Failure.TRANSIENT, Failure.THROTTLED, Failure.TIMEOUT])
def test_every_outage_ends_in_bounded_time(failure):
    outage, now = limits.Outage(), 0.0
    outage.answered()
    while not outage.failed(CallFailed(failure, "No."), now):
        now = max(now + 0.001, outage.resume_at)
    assert limits.PATIENCE < now <= limits.THROTTLED_PATIENCE + limits.LONGEST_BACKOFF


def test_concurrency_adapts_to_a_server_that_takes_four(against):
    room = threading.Semaphore(4)

    def four_at_a_time(body):
        if not room.acquire(blocking=False):
            return error(429, "too many at once")
        time.sleep(0.02)
        room.release()
        return ideal(body)

    with Loopback(four_at_a_time) as server:
        run = against(server)
    assert run.verdict == "certified"
    assert len(server.requests) < 1.3 * run.sheet["usage"]["calls"]


def test_a_server_that_queues_causes_no_timeout(against):
    turn = threading.Lock()

    def one_at_a_time(body):
        with turn:
            time.sleep(0.1)
        return ideal(body)

    with Loopback(one_at_a_time) as server:
        run = against(server, *DARK, "--judge-timeout=2")
    assert (run.gates["dc"], len(server.requests)) == ("pass", 74)
    assert 1 < server.peak < 20


def test_rpm_spaces_the_requests(pytester, judged):
    source = "import time\ndef judge(*texts):\n    print(time.time(), file=open('times', 'a'))"
    pytester.makepyfile(mine=source + "\n    return 'tie'")
    judged("--judge=py:mine.py:judge", QUICK, *DARK, "--judge-rpm=3000")
    times = list(map(float, (pytester.path / "times").read_text().split()))
    assert max(times) - min(times) >= 0.02 * (len(times) - 4)


def test_max_calls_counts_retries_and_calls_in_flight(against):
    count = itertools.count(1)
    with Loopback(lambda b: ideal(b) if next(count) % 5 else error(500, "oops")) as server:
        run = against(server, "--judge-max-calls=180")
    assert (run.code, run.verdict, len(server.requests)) == (1, "incomplete", 180)
    assert "--judge-max-calls" in run.sheet["stopped"]


def test_a_budget_that_covers_only_the_gates_certifies_nothing(judged):
    budget = least_for_the_gates(suite_for("standard", words=0))
    run = judged("--judge=sim:ideal", "--judge-words=0", f"--judge-max-calls={budget}")
    assert (run.code, run.verdict, len(run.journal)) == (1, "incomplete", budget)


@pytest.mark.parametrize("limit", [0.002, 0.005])
def test_max_cost_is_a_hard_stop_that_uses_the_money(against, limit):
    with Loopback(latency=0.01) as server:
        run = against(server, f"--judge-max-cost={limit}", judge="openai/gpt-4o-mini")
    spent = sum(call["cost"] for call in run.journal)
    assert 0.8 * limit < spent <= limit
    assert run.sheet["usage"]["cost"] == pytest.approx(spent)
    assert (run.code, run.verdict) == (1, "incomplete")


def test_xdist_makes_the_calls_of_a_plain_run(against):
    with Loopback(biased, latency=0.005) as server:
        plain = against(server, "--judge-concurrency=3", out="plain")
        asked = len(server.requests)
        spread = against(server, "--judge-concurrency=3", "-n", "2", subprocess=True)
    assert spread.sheet["metrics"] == plain.sheet["metrics"]
    assert spread.outcomes == plain.outcomes
    assert {call["key"] for call in spread.journal} == {call["key"] for call in plain.journal}
    assert (len(server.requests), server.peak) == (2 * asked, 3)


def test_a_task_that_always_fails_is_named_with_a_way_past_it(impatient, against):
    def poisoned(body):
        return error(500, "oops") if "Git commands" in str(body["messages"]) else ideal(body)

    with Loopback(poisoned) as server:
        run = against(server)
        asked = run.journal
        assert run.verdict == "incomplete"
        assert "--judge-skip=git-commands" in run.sheet["stopped"]
        resumed = against(server, "--judge-skip=git-commands", "--judge-reuse")
    assert (resumed.code, resumed.verdict) == (0, "certified")
    assert resumed.sheet["usage"]["reused"] == len(asked) > 50
    assert "git-commands" in " ".join(resumed.sheet["range"]["untested"])
    assert "git-commands" in resumed.text


def test_only_unreadable_replies_stop_the_run_with_a_sample(against):
    with Loopback(lambda body: "Response 1 is better.") as server:
        run = against(server)
    run.result.assert_outcomes(failed=1)
    assert (run.verdict, len(server.requests) < 12) == ("incomplete", True)
    assert '"Response 1 is better.", where the format json was expected' in run.sheet["stopped"]
