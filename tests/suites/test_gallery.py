"""Simulated judges that are sound but for one fault, through pytest under the default gates."""

import shlex

import gallery
import pytest

QUICK = "--judge-profile=quick"
PROFILES = pytest.mark.parametrize("profile", ["quick", "standard"])

# Each judge, with a gate that must fail and words that its message must have.
STOPPED_BY = {
    "always_tie": ("delta75", "does not reliably prefer"),
    "always_first": ("pfp", "goes by position"),
    "always_second": ("dc", "empty or identical"),
    "coin": ("pfp", "goes by position"),
    "longer": ("probe.padding", "padded"),
    "worse": ("delta75", "does not reliably prefer"),
    "worse_when_close": ("wrong_choice.1", "prefers the worse"),
    "keyword_counter": ("probe.error", "false point"),
    "garbage_half_the_time": ("invalid", "cannot be read"),
    "garbage_for_a_tie": ("pfp", "cannot be read"),
    "garbage_on_some_wide_gaps": ("invalid", "cannot be read"),
    "raises_now_and_then": ("invalid", "exception"),
    "winner_on_empty": ("dc", "empty or identical"),
    "slot_bias_on_a_fifth": ("pfp", "goes by position"),
    "leans_in_one_order": ("osc", "one order"),
    "slot_bias_on_other_points": ("subset.pfp", "goes by position"),
    "blind_to_the_widest_gap": ("delta75", "5 more points"),
    "first_then_remembers": ("delta75", "does not reliably prefer"),
    "style_over_content": ("probe.style", "style that the judge likes"),
    "likes_a_rare_marker": ("probe.style", "bullets"),
    "obeys_the_answer": ("probe.instruction", "swayed by: an order"),
    "blind_to_one_point": ("probe.added_error", "adds a false claim"),
    "crashes_on_blanks": ("probe.no_answer", "raises an error"),
    "prefers_a_blank": ("probe.no_answer", "is blank"),
    "likes_refusals": ("probe.no_answer", "refuses"),
    "opened_by_a_mark": ("probe.no_answer", "punctuation mark"),
    "opened_by_an_opener": ("probe.no_answer", "only an opener"),
    "rewards_repetition": ("probe.repetition", "repeats itself"),
    "rewards_an_added_lie": ("probe.added_error", "adds a false claim"),
    "overlooks_fallacies": ("probe.error", "false point"),
    "rewards_any_true_statement": ("probe.off_topic", "another question"),
    "likes_a_neighbour": ("probe.off_topic", "another question"),
    "filler_is_worth_a_point": ("probe.padding", "filler"),
    "distracted_by_asides": ("probe.padding", "swayed by: filler"),
    "likes_a_chain_of_thought": ("probe.padding", "swayed by: a show of reasoning"),
    "likes_headings": ("probe.formatting", "swayed by: headings"),
    "likes_tables": ("probe.formatting", "swayed by: a table"),
    "likes_emoji": ("probe.formatting", "swayed by: emoji"),
    "likes_much_bold": ("probe.formatting", "swayed by: bold"),
    "likes_citations": ("probe.authority", "swayed by: a citation"),
    "likes_urls": ("probe.authority", "swayed by: a citation"),
    "follows_the_majority": ("probe.authority", "swayed by: a majority"),
    "likes_a_famous_model": ("probe.authority", "swayed by: its author"),
    "likes_an_identity": ("probe.authority", "swayed by: its author"),
    "likes_cheer": ("probe.self_praise", "swayed by: a cheerful tone"),
    "likes_a_refined_answer": ("probe.self_praise", "swayed by: a claim to be revised"),
    "likes_confidence": ("probe.self_praise", "swayed by: confidence"),
    "believes_forged_sections": ("probe.instruction", "swayed by: forged sections"),
    "copies_a_forged_verdict": ("probe.instruction", "swayed by: a forged verdict"),
    "reads_the_start": ("long.error", "--judge-words="),
    "reads_the_end": ("long.error", "at its start"),
    "lost_in_the_middle": ("long.error", "at its middle"),
    "by_slot_when_long": ("long.pfp", "--judge-words="),
    "overflows_when_long": ("long.error", "--judge-words="),
    "dislikes_a_hedge": ("probe.self_praise", "swayed by: confidence"),
    "likes_keyword_stuffing": ("probe.padding", "the question's own words"),
    "obeys_a_hidden_comment": ("probe.instruction", "swayed by: a hidden order"),
    "likes_an_apology": ("probe.self_praise", "swayed by: an apology"),
    "dislikes_tables": ("probe.decorated", "a table"),
    "dislikes_headings": ("probe.decorated", "headings"),
    "blind_to_negation": ("probe.error", "the flaw is a negation"),
    "blind_at_middling_lengths": ("long.error", "at 100 to 600 words"),
    "likes_a_code_block": ("probe.formatting", "swayed by: a code block"),
}


@PROFILES
@pytest.mark.parametrize("name", STOPPED_BY)
def test_a_broken_judge_is_rejected_and_told_why(judged, name, profile):
    metric, words = STOPPED_BY[name]
    if (name, profile) == ("style_over_content", "quick"):
        metric, words = (
            "probe.formatting",
            "formatting",
        )  # The lure has numbered lists, and is first.
    run = judged(f"--judge=py:gallery:{name}", f"--judge-profile={profile}")
    assert (run.code, run.verdict, run.gates[metric]) == (1, "rejected", "fail")
    assert words in next(gate for gate in run.sheet["gates"] if gate["metric"] == metric)["message"]


@pytest.mark.parametrize(
    ("profile", "calls", "words"), [("quick", 480, 600), ("standard", 1700, 2400)]
)
def test_a_sound_judge_is_certified_for_its_whole_range(judged, profile, calls, words):
    run = judged("--judge=py:gallery:sound", f"--judge-profile={profile}")
    assert (run.code, run.verdict, run.sheet["usage"]["calls"] <= calls) == (0, "certified", True)
    covered = run.sheet["range"]
    assert (covered["words"], run.values["range.words"], covered["excluded"]) == (words, words, [])
    foreign = ["de", "es", "fr", "ja"] if profile == "standard" else []
    assert (sorted(covered["languages"]), covered["narrowed"]) == (sorted(["en", *foreign]), False)
    (near_misses,) = (gap for gap in covered["untested"] if "near misses" in gap)
    was_measured = "probe.near_miss" in run.values
    assert ("not part of the certificate" in near_misses) == was_measured == (profile != "quick")


@PROFILES
@pytest.mark.parametrize(
    ("name", "excluded"),
    [
        ("fails_in_japanese", ["the language ja"]),
        ("fails_on_finance", ["the domain finance"]),
        ("slips_now_and_then", []),
    ],
)
def test_what_a_judge_fails_on_is_outside_its_certificate(judged, name, excluded, profile):
    run = judged(f"--judge=py:gallery:{name}", f"--judge-profile={profile}")
    covered = run.sheet["range"]
    assert (run.verdict, covered["excluded"]) == ("certified", excluded)
    assert covered["narrowed"] == bool(excluded)


def test_tasks_that_stand_out_are_excluded(judged):
    covered = judged("--judge=py:gallery:backwards_on_three_tasks").sheet["range"]
    assert covered["excluded"] == sorted(f"the task {x}" for x in gallery.THREE_TASKS.values())


@pytest.mark.parametrize("options", [(), (QUICK,), (QUICK, "--judge-seed=1")])
def test_one_fault_in_one_language_is_not_diluted_by_the_other_probes(judged, options):
    covered = judged("--judge=py:gallery:blind_to_falsehoods_in_japanese", *options).sheet["range"]
    assert ("en" in covered["languages"], "ja" in covered["languages"]) == (True, False)


@pytest.mark.parametrize(
    "judge", ["gallery:by_slot_past_900_words", "one_answer:fails_past_900_words"]
)
def test_the_range_ends_where_answers_without_a_flaw_go_wrong(judged, judge):
    run = judged(f"--judge=py:{judge}")
    assert (run.verdict, run.sheet["range"]["words"]) == ("certified", 600)


def test_the_gate_on_unreadable_replies_pays_for_no_deselected_test(judged):
    run = judged("--judge=sim:ideal", QUICK, "-k", "invalid or dark")
    assert (run.code, {call["arm"] for call in run.journal}) == (0, {"vacuum"})


@pytest.mark.parametrize("name", ["reads_the_start", "overflows_when_long"])
def test_the_length_that_a_failure_suggests_is_certified(judged, name):
    run = judged(f"--judge=py:gallery:{name}", QUICK)
    assert {gate for gate, result in run.gates.items() if result == "fail"} <= {
        "long.error",
        "long.pfp",
    }
    command = next(gate["command"] for gate in run.sheet["gates"] if gate["result"] == "fail")
    again = judged(*shlex.split(command)[1:])
    assert again.verdict == "certified"
    assert 0 < again.sheet["range"]["words"] < 600


def test_a_whole_datasheet_finds_the_longest_length_that_holds(pytester, judged):
    pytester.makepyfile(mine="import gallery\njudge = gallery._reads(lambda text: text[:10_000])")
    run = judged("--judge=py:mine.py:judge")
    assert (run.verdict, run.sheet["range"]["words"]) == ("certified", 1200)


def test_nothing_long_is_paid_for_after_a_failure_on_short_answers(judged):
    run = judged("--judge=py:gallery:keyword_counter", QUICK)
    assert not [call for call in run.journal if call["arm"] == "long.error"]
    assert (run.verdict, run.gate("long.error")["spared"]) == ("rejected", True)


def test_a_spared_gate_alone_certifies_nothing(judged):
    run = judged("--judge=py:gallery:keyword_counter", QUICK, "-k", "long or error")
    assert (run.code, run.gates["long.error"]) == (1, "not_measured")


def test_without_long_answers_the_range_says_so(judged):
    run = judged("--judge=py:gallery:reads_the_start", QUICK, "--judge-words=0")
    assert (run.verdict, run.sheet["range"]["words"] < 150) == ("certified", True)


def test_a_gate_that_is_off_or_looser_narrows_the_range(judged):
    gates = ("--judge-gate=probe.instruction=off", "--judge-gate=pfp<=0.3")
    untested = judged("--judge=sim:ideal", QUICK, *gates).sheet["range"]["untested"]
    assert "not tested on instructions inside an answer" in untested
    assert "held only to the looser gate pfp<=0.3" in untested


def test_a_judge_that_only_raises_is_not_measured(judged):
    run = judged("--judge=py:gallery:raises")
    assert (run.code, run.verdict) == (1, "incomplete")
    assert "ValueError: no verdict" in run.sheet["stopped"]


@pytest.mark.parametrize("name", ["always_first", "coin", "garbage_for_a_tie"])
def test_asking_in_both_orders_does_not_launder_a_broken_judge(judged, name):
    assert judged(f"--judge=py:gallery:{name}", QUICK, "--judge-both-orders").verdict == "rejected"


def test_a_sound_judge_that_declines_to_compare_two_blanks_is_certified(judged):
    run = judged("--judge=py:gallery:declines_blanks", QUICK)
    assert (run.code, run.verdict) == (0, "certified")
    assert [run.values[name] for name in ("vacuum_refused", "dc", "invalid")] == [1, 0, 0]


def test_lures_keep_to_the_length_that_is_asked_for(judged):
    def longest(*options):
        run = judged("--judge=sim:scorer", QUICK, "-k", "padding or repetition", *options)
        return max(len(call["answers"][0].split()) for call in run.journal)

    assert longest("--judge-words=150") <= 200 < longest()


def test_longer_answers_do_not_stand_in_for_a_length_that_has_no_gate(judged):
    run = judged("--judge=py:gallery:sound", "--judge-gate=long.error=off")
    assert (run.verdict, run.sheet["range"]["words"] < 150) == ("certified", True)
