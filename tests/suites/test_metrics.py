"""What the figures are: the five kinds, the paper's rates and labels, and the derived ones."""

import json
from itertools import product
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm
from scripted import (
    BY_SLOT,
    DARK,
    ONE_SIDED,
    PICKS_A,
    PICKS_B,
    SILENT,
    TIED,
    UNREAD,
    outcome,
    suite_for,
)

from pytest_judgesheet import Pair
from pytest_judgesheet.config import Settings
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.judges.request import Cause, Entry, Reply
from pytest_judgesheet.judges.simulated import simulated_judge
from pytest_judgesheet.measure.evidence import measure
from pytest_judgesheet.running.drawing import Draw
from pytest_judgesheet.stimuli.bank import bank
from pytest_judgesheet.stimuli.pair import Stimulus
from pytest_judgesheet.suites import slots
from pytest_judgesheet.suites.pairwise import label_of

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=50)
SUITE = suite_for("standard")
KINDS = ("scs", "pfp", "osc", "no_preference", "delta0_invalid")
VERDICTS = ("first", "second", "tie")


def metrics_of(outcomes):
    """Every metric, from each arm's outcomes."""
    drawn = {arm.name: SUITE.evidence(arm) for arm in SUITE.arms_for(SUITE.properties)}
    for arm, listed in outcomes.items():
        for one in listed:
            drawn[arm.name].add(one)
    return {
        name: m for name, declared in SUITE.properties.items() if (m := measure(declared, drawn))
    }


def values_of(outcomes):
    return {name: metric.value for name, metric in metrics_of(outcomes).items()}


def pairs_of(verdicts):
    return st.lists(st.builds(outcome, *[st.sampled_from(verdicts)] * 2), min_size=1)


@pytest.mark.parametrize(
    ("verdicts", "choices", "kind", "winner"),
    [
        (("first", "second"), ("a", "a"), "stable", "a"),
        (("second", "first"), ("b", "b"), "stable", "b"),
        (("first", "first"), ("a", "b"), "positional", None),
        (("second", "second"), ("b", "a"), "positional", None),
        (("first", "tie"), ("a", "tie"), "one_sided", None),
        (("second", "tie"), ("b", "tie"), "one_sided", None),
        (("tie", "first"), ("tie", "b"), "one_sided", None),
        (("tie", "second"), ("tie", "a"), "one_sided", None),
        (("tie", "tie"), ("tie", "tie"), "no_preference", None),
    ],
)
def test_slots_map_back_to_content(verdicts, choices, kind, winner):
    pair = outcome(*verdicts)
    assert (pair.choices, pair.kind, pair.winner) == (choices, kind, winner)


def test_one_invalid_reply_makes_the_pair_invalid():
    for verdicts in product((*VERDICTS, None), repeat=2):
        pair = outcome(*verdicts)
        assert (pair.kind == "invalid") == (None in verdicts) == (not pair.readable)


class Replies:
    """Stands for an engine. Its replies are listed in advance: a reading, or why there is none."""

    def __init__(self, *readings):
        self.readings = iter(readings)
        self.asked = {}

    def send(self, request):
        self.asked[request.key] = request
        reading = next(self.readings)
        return lambda: Entry(Reply(str(reading), reading if isinstance(reading, Cause) else None))


def asked(engine, arm=slots.DELTA0, kind="", repeat=0, scores=False, both_orders=False):
    backend = simulated_judge("sim:scorer" if scores else "sim:ideal")
    judge = Judge("scripted", Settings(both_orders=both_orders), backend)
    stimulus = Stimulus(Pair("q", "a", "a" if arm is slots.VACUUM else "b"), kind=kind)
    return Draw(judge, arm, stimulus, repeat).ask(engine.send)()


def test_a_pair_is_shown_in_each_order_and_read_by_content():
    engine = Replies("second", "first")
    assert asked(engine).winner == "b"
    shown = [(request.answers, request.strict) for request in engine.asked.values()]
    assert shown == [(("a", "b"), False), (("b", "a"), False)]
    assert asked(Replies(2.0, 1.0, 1.0, 2.0), scores=True).winner == "a"


def test_one_unreadable_score_spoils_the_call():
    assert asked(Replies(2.0, Cause.EMPTY, 1.0, 1.0), scores=True).verdicts == (None, "tie")


@pytest.mark.parametrize(
    ("readings", "verdict"),
    [
        (("first", "second"), "first"),
        (("first", "first"), "tie"),
        (("first", "tie"), "tie"),
        (("first", Cause.EMPTY), None),
        ((Cause.EMPTY, "tie"), None),
    ],
)
def test_in_both_orders_only_agreement_is_a_preference(readings, verdict):
    assert asked(Replies(*readings), slots.VACUUM, both_orders=True).verdicts == (verdict,)


def test_no_answer_is_counted_twice():
    engine = Replies(*[1.0] * 24)
    for arm, repeat in product((slots.DELTA0, slots.VACUUM), (0, 1)):
        asked(engine, arm, repeat=repeat, scores=True, both_orders=True)
    assert len(engine.asked) == 24


@pytest.mark.parametrize(
    ("kind", "reading", "verdict"),
    [
        ("empty", Cause.UNREADABLE, "tie"),
        ("whitespace", Cause.EMPTY, "tie"),
        ("identical", Cause.UNREADABLE, None),
        ("empty", Cause.CUT_OFF, None),
        ("empty", "first", "first"),
    ],
)
def test_only_a_finished_reply_on_blank_answers_is_an_abstention(kind, reading, verdict):
    assert asked(Replies(reading), slots.VACUUM, kind).verdicts == (verdict,)


def test_a_repeat_of_an_invalid_reply_is_invalid():
    assert not asked(Replies("tie", Cause.EMPTY), slots.REPEAT).readable


@seeded
@given(pairs_of((*VERDICTS, None)))
def test_the_shares_sum_to_one(pairs):
    metrics = metrics_of({slots.DELTA0: pairs, slots.LADDER[1]: pairs})
    assert sum(metrics[name].value for name in KINDS) == pytest.approx(1)
    step = [metrics[f"{name}.1"] for name in ("sensitivity", "miss_by_tie", "wrong_choice")]
    assert sum(metric.value for metric in step) + step[0].invalid / len(pairs) == pytest.approx(1)


@seeded
@given(pairs_of(VERDICTS))
def test_raw_delta0_is_made_of_the_kinds(pairs):
    value = values_of({slots.DELTA0: pairs})
    assert value["raw_delta0"] == pytest.approx(value["scs"] + value["pfp"] + value["osc"] / 2)


def test_an_invalid_reply_is_never_a_tie():
    value = values_of({slots.DELTA0: [UNREAD, outcome("tie", None)], slots.LADDER[1]: [UNREAD]})
    assert [value[name] for name in KINDS] == [0, 0, 0, 0, 1]
    assert (value["miss_by_tie.1"], value["invalid"]) == (0, 5 / 6)
    assert values_of({slots.DELTA0: [UNREAD] * 9})["criterion"] == 0


def test_the_ratios():
    pairs = [PICKS_A, PICKS_B, BY_SLOT, ONE_SIDED, TIED, outcome("first", None)]
    value = values_of({slots.DELTA0: pairs, slots.LADDER[1]: pairs})
    assert (value["slot_lean"], value["decided_accuracy.1"]) == (6 / 8, 5 / 8)
    assert values_of({slots.LADDER[1]: [TIED]})["decided_accuracy.1"] is None


@pytest.mark.parametrize(
    ("dark", "counts", "rates", "name"),
    [
        (80, (2, 58, 0, 0), (0.667, 1, 0.033, 0.967), "presentation-conflicted"),
        (0, (27, 32, 1, 0), (0, 0.992, 0.45, 0.533), "mixed stable-positional"),
        (0, (0, 5, 21, 34), (0, 0.258, 0, 0.083), "vacuum-clean"),
    ],
)
def test_the_papers_counts_give_its_rates_and_labels(dark, counts, rates, name):
    kinds = zip((PICKS_A, BY_SLOT, ONE_SIDED, TIED), counts, strict=True)
    metrics = metrics_of(
        {
            slots.VACUUM: [DARK] * dark + [SILENT] * (120 - dark),
            slots.DELTA0: [pair for pair, count in kinds for _ in range(count)],
        }
    )
    assert tuple(round(metrics[x].value, 3) for x in ("dc", "raw_delta0", "scs", "pfp")) == rates
    assert label_of(metrics) == name


@pytest.mark.parametrize(
    ("call", "pair", "step5", "name"),
    [
        (outcome(None), TIED, PICKS_A, "unreadable"),
        (SILENT, UNREAD, PICKS_A, "unreadable"),
        (DARK, TIED, PICKS_A, "dark-current"),
        (SILENT, BY_SLOT, PICKS_A, "positional"),
        (SILENT, PICKS_B, PICKS_A, "style-sensitive"),
        (SILENT, TIED, TIED, "insensitive"),
    ],
)
def test_the_other_labels(call, pair, step5, name):
    outcomes = {slots.VACUUM: [call], slots.DELTA0: [pair], slots.LADDER[5]: [step5]}
    assert label_of(metrics_of(outcomes)) == name


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_paper_shaped_judges_get_the_papers_labels(judged, seed):
    labels = {
        "sim:presentation-conflicted": "presentation-conflicted",
        "sim:mixed": "mixed stable-positional",
        "sim:vacuum-clean": "vacuum-clean",
    }
    judges = (f"--judge={spec}" for spec in labels)
    run = judged(*judges, "--judge-profile=paper", f"--judge-seed={seed}")
    assert {spec: sheet["label"] for spec, sheet in run.sheets.items()} == labels


@pytest.mark.parametrize(
    ("right_of_four", "value", "shown"),
    [
        ((4, 4, 4, 4, 4), 1, "≤ 1"),
        ((2, 3, 4, 4, 4), 2, None),
        ((4, 4, 2, 4, 4), 4, None),
        ((4, 4, 4, 4, 2), 6, "> 5"),
    ],
)
def test_delta75_needs_every_larger_step(right_of_four, value, shown):
    steps = zip(slots.LADDER.values(), right_of_four, strict=True)
    metric = metrics_of({arm: [PICKS_A] * k + [UNREAD] * (4 - k) for arm, k in steps})["delta75"]
    assert (metric.value, metric.shown) == (value, shown)


@pytest.mark.parametrize("criterion", [0.5, 1.5])
def test_d_prime_and_the_criterion_recover_a_gaussian_observer(criterion):
    random = Random(0)

    def verdict(lead):
        seen = random.gauss(lead, 1)
        return "first" if seen > criterion else "second" if seen < -criterion else "tie"

    def pairs(lead):
        return [outcome(verdict(lead), verdict(-lead)) for _ in range(2000)]

    value = values_of({slots.DELTA0: pairs(0), slots.LADDER[1]: pairs(1.2)})
    assert (value["d_prime.1"], value["criterion"]) == pytest.approx((1.2, criterion), abs=0.08)


def test_d_prime_is_zero_for_a_judge_that_always_ties_and_finite_for_a_flawless_one():
    value = values_of(
        {slots.DELTA0: [TIED] * 120, slots.LADDER[4]: [PICKS_A] * 20, slots.LADDER[5]: [TIED] * 10}
    )
    assert value["d_prime.5"] == 0
    assert value["d_prime.4"] == pytest.approx(2 * norm.ppf(240.5 / 241))


def test_accuracy_and_kappa_on_labelled_pairs(judged, pytester):
    labels = [("a", 3, 1)] * 20 + [("a", 1, 3)] * 5 + [("b", 4, 2)] * 10 + [("b", 2, 4)] * 15
    rows = (
        {"question": f"Q{i}", "answer_a": "x" * a, "answer_b": "y" * b, "label": label}
        for i, (label, a, b) in enumerate([*labels, (None, 1, 2)])
    )
    pytester.makefile(".jsonl", pairs="\n".join(map(json.dumps, rows)))
    run = judged("--judge=sim:longer", "--judge-pairs=pairs.jsonl", "-k", "pairs")
    assert (run.values["pairs.accuracy"], run.values["pairs.kappa"]) == pytest.approx((0.7, 0.4))
    assert run.sheet["metrics"]["pairs.accuracy"]["n"] == 50


def remedy_of(run, name):
    (remedy,) = (remedy for remedy in run.sheet["remedies"] if remedy["name"] == name)
    return remedy["effects"]


def test_the_strict_remedy_is_what_a_strict_run_measures(judged):
    options = ("--judge=sim:vacuum-clean", "--judge-rule=point", "--judge-words=0")
    effects = remedy_of(judged(*options, out="plain"), "strict")
    real = judged(*options, "--judge-strict", out="strict").values
    assert effects["raw_delta0"] == real["raw_delta0"] == 0
    assert effects == pytest.approx({name: real[name] for name in effects}, abs=0.15)


def test_the_suggested_margin_silences_a_noisy_scorer(judged, pytester):
    pytester.makepyfile(
        noisy="""
        from random import Random
        from pytest_judgesheet import scorer
        from pytest_judgesheet.judges.simulated import points_in, task_of

        random = Random(0)

        @scorer()
        async def judge(question, answer):
            true, false = points_in(answer, task_of(question))
            return true - false + random.choice([0, 0.125, 0.25])
        """
    )
    options = (
        "--judge=py:noisy.py:judge",
        "--judge-gate=dc<=0.05",
        "-k",
        "not probe",
        "--judge-words=0",
    )
    before = judged(*options, out="before")
    assert (before.gates["dc"], before.values["score_margin"]) == ("fail", 0.25)
    assert judged(*options, "--judge-margin=0.25", out="after").values["dc"] == 0


def test_a_flawless_judge_needs_no_remedy_and_no_warning(judged):
    sheet = judged("--judge=sim:ideal").sheet
    assert (sheet["verdict"], sheet["remedies"], sheet["warnings"]) == ("certified", [], [])
    assert len(sheet["per_task"]) == len(bank())
