"""A real model on a real llama.cpp server, which fails every request when its cache is full."""

import json


def measure(judged, llamacpp, *options):
    judge = ("--judge=smol", f"--judge-api-base={llamacpp.url}", "--judge-profile=quick")
    return judged("judgesheet", *judge, *options, subprocess=True)


def test_a_full_shared_cache_is_not_held_against_the_model(judged, llamacpp):
    # This test asks both orders at once, so that several requests are sure to be in flight.
    run = measure(judged, llamacpp, "--judge-concurrency=4", "-k", "one_sided")
    assert "Context size has been exceeded" in llamacpp.log.read_text()
    assert run.sheet["usage"]["requests"] > len(run.journal) > 4
    assert run.gates["osc"] != "not_measured"
    for call in run.journal:
        # A few of the bank's prompts are over 512 tokens by themselves.
        too_long = "exceeds the available context size" in json.dumps(call)
        assert call["cause"] == ("context_overflow" if too_long else None)


def test_a_prompt_that_alone_is_too_long_is_an_overflow(judged, llamacpp, pytester):
    pytester.makepyfile("def test_huge(judge):\n    judge.compare('Why?', 'So. ' * 600, 'No.')")
    run = measure(judged, llamacpp, ".", "-k", "test_huge")
    assert {call["cause"] for call in run.journal} == {"context_overflow"}


def test_its_logprobs_give_each_verdict_a_probability(judged, llamacpp):
    options = "--judge-threshold=0.6", "--judge-concurrency=1", "-k", "dark_current"
    run = measure(judged, llamacpp, *options)
    read = [call for call in run.journal if call["verdict"]]
    assert read
    for call in read:
        odds = call["probabilities"]
        assert json.loads(max(odds, key=odds.get)) == json.loads(call["reply"])
        assert 0 < min(odds.values()) < max(odds.values()) <= 1
