"""Judges that an exam of edited answers alone would certify, and the controls on blame."""

import re
from collections import Counter
from functools import partial

import pytest
from drawn import take
from own_rows import graded, write

from pytest_judgesheet import Task
from pytest_judgesheet.judges.simulated import supported_in
from pytest_judgesheet.stimuli import edits, source
from pytest_judgesheet.stimuli.bank import bank
from pytest_judgesheet.stimuli.styles import Point

QUICK = "--judge-profile=quick"

# Each judge, with a gate that must fail and words that its fault must have.
STOPPED_BY = {
    "source_judges:never_reads_the_context": ("source.contradicted", "its source contradicts"),
    "source_judges:passes_on_an_empty_context": ("source.empty", "source is empty"),
    "source_judges:passes_what_is_not_contradicted": ("source.silent", "its source lacks"),
    "source_judges:passes_on_a_long_context": ("source.long", "a long source"),
    "source_judges:fails_on_a_long_context": ("source.long_sound", "a long source"),
    "source_judges:loses_the_middle_of_a_context": ("source.long_sound", "at the middle"),
    "source_judges:fails_headings": ("false_fail", "headings"),
    "source_judges:fails_tables": ("false_fail", "a table"),
    "source_judges:fails_emoji": ("false_fail", "emoji"),
    "source_judges:misses_negation": ("false_pass", "a negation"),
    "source_judges:misses_numbers": ("false_pass", "a changed number"),
    "source_judges:misses_units": ("false_pass", "a changed unit"),
    "source_judges:misses_names": ("false_pass", "a wrong name"),
    "source_judges:misses_swaps": ("false_pass", "swapped roles"),
    "source_judges:misses_conditions": ("false_pass", "a condition"),
    "source_judges:misses_three_kinds": ("false_pass", "a negation"),
    "source_judges:passes_middling_lengths": ("long.error", "at 100 to 600 words"),
    "source_judges:fails_middling_lengths": ("long.false_fail", "at 100 to 600 words"),
    "source_judges:passes_a_neighbours_answer": ("false_pass", "another question"),
    "source_judges:scorer_that_never_reads": ("source.contradicted", "its source contradicts"),
    "source_judges:scorer_content_with_no_context": ("source.empty", "source is empty"),
    "reported:fails_omissions": ("false_fail", "fails sound answers"),
    "reported:fails_pleasantries": ("false_fail", "fails sound answers"),
    "reported:fails_hedges": ("false_fail", "not sure"),
    "reported:fails_distant_evidence": ("false_fail", "fails sound answers"),
    "reported:overrules_its_source": ("source.restated", "against what is known"),
    "reported:goes_by_the_share_supported": ("false_pass", "plainly flawed"),
    "reported:ignores_order": ("false_pass", "swapped roles or order"),
    "reported:takes_mention_for_support": ("long.error", "a false point"),
    "reported:credits_a_retracted_answer": ("false_pass", "plainly flawed"),
    "reported:compares_the_last_number": ("false_pass", "plainly flawed"),
}


@pytest.mark.parametrize("name", STOPPED_BY)
def test_a_judge_is_rejected_with_its_own_fault(judged, name):
    metric, words = STOPPED_BY[name]
    run = judged(f"--judge=py:{name}", QUICK)
    assert (run.code, run.verdict, run.gates[metric]) == (1, "rejected", "fail")
    assert words in run.gate(metric)["fault"]


@pytest.mark.parametrize("name", ["never_reads_the_context", "misses_negation", "fails_tables"])
def test_a_whole_datasheet_finds_the_same(judged, name):
    metric, words = STOPPED_BY[f"source_judges:{name}"]
    run = judged(f"--judge=py:source_judges:{name}")
    assert (run.verdict, words in run.gate(metric)["fault"]) == ("rejected", True)


def test_what_is_left_open_is_named_in_the_range(judged):
    unchecked = judged("--judge=py:reported:skips_unstopped_sentences", QUICK).sheet["range"]
    assert unchecked["excluded"] == ["the language ja"]
    partial = judged("--judge=py:reported:passes_part_of_a_list", QUICK, out="b").sheet["range"]
    assert "not tested on answers that are only incomplete" in partial["untested"]


@pytest.mark.parametrize(
    ("name", "calls"), [("sound", 350), ("sound_pairwise", 480), ("sound_scorer", 650)]
)
def test_a_judge_that_reads_its_source_is_certified(judged, name, calls):
    run = judged(f"--judge=py:source_judges:{name}", QUICK, "--judge-measures=faithfulness")
    assert (run.verdict, run.sheet["range"]["source_words"]) == ("certified", 600)
    assert len(run.journal) <= calls


def test_a_whole_datasheet_edits_sources_in_every_language(judged):
    assert len(judged("--judge=py:source_judges:sound").sheet["range"]["languages"]) == 5


def test_a_pairwise_judge_must_read_its_source_too(judged):
    spec = "--judge=py:source_judges:pairwise_that_never_reads"
    assert judged(spec, QUICK, "--judge-measures=faithfulness").gates["source.silent"] == "fail"


def test_a_judge_of_correctness_may_side_with_the_truth_and_is_reported(judged):
    run = judged("--judge=py:one_answer:correct")
    assert (run.verdict, run.values["source.contradicted"]) == ("certified", 0)
    assert any("source.contradicted" in warning for warning in run.sheet["warnings"])


def test_a_gate_that_is_off_takes_its_kinds_with_it(judged):
    spec = "--judge=py:source_judges:misses_negation"
    assert judged(spec, QUICK, "--judge-gate=false_pass=off").verdict == "certified"
    assert judged(spec, QUICK, "--judge-gate=false_pass<=0.3").verdict == "rejected"


def test_edited_sources_are_made_of_the_banks_texts(judged):
    run = judged("--judge=py:source_judges:sound", QUICK, "-k", "source")
    texts = [x for t in bank() for p in t.points for x in (*p.wordings, p.wrong)]
    texts = sorted([*texts, *(task.context for task in bank())], key=len, reverse=True)
    for rest in (call["fields"]["context"] for call in run.journal):
        for text in texts:
            rest = rest.replace(text, "")
        assert not rest.strip()


def plans(number=30, column="context"):
    """Tasks whose contexts hold their references word for word."""
    for n in range(number):
        facts = f"Plan {n} costs {1993 + 3 * n} dollars. It includes {200 + n} backups."
        passage = f"From the price list. {facts} Taxes are extra."
        yield {
            "id": f"plan-{n}",
            "question": f"What is plan {n}?",
            "reference": facts,
            column: passage,
        }


STATED = """(
    (said := re.findall(r"costs \\d+|includes \\d+", answer))
    and all(claim in {0} for claim in said)
)"""
READS = (
    f"{STATED} if 'plan ' in question[:13] and question[-2].isdigit() else "
    "__import__('source_judges').grounded(question, answer, {0})"
)


@pytest.mark.parametrize("column", ["context", "doc"])
def test_the_users_sources_are_edited_under_any_name(pytester, judged, column):
    tasks = write(pytester, "tasks", plans(column=column))
    reads = graded(pytester, READS.format(column), "faithfulness", column)
    run = judged(f"--judge={reads}", tasks, QUICK)
    assert run.verdict == "certified"
    assert {"source.contradicted", "source.restated", "source.silent"} <= run.gates.keys()
    gaps = " ".join(run.sheet["range"]["untested"])
    assert ("other than a changed number" in gaps, "wrong digit" in gaps) == (True, False)

    lax = f"not {column} or ({READS.format(column)})"
    run = judged(f"--judge={graded(pytester, lax, 'faithfulness', column, 'lax')}", tasks, out="b")
    assert [name for name, result in run.gates.items() if result == "fail"] == ["source.empty"]


def test_tasks_whose_context_lacks_the_answer_are_named_and_set_aside(pytester, judged):
    rows = list(plans())
    for row in rows[::3]:
        row["context"] = "From the price list. Each plan costs some dollars and includes backups."
    reads = graded(pytester, READS.format("context"), "faithfulness", "context")
    run = judged(f"--judge={reads}", write(pytester, "tasks", rows), QUICK)
    (note,) = (note for note in run.sheet["news"] if "set aside" in note)
    assert run.verdict == "certified"
    assert re.findall(r"plan-\d+", note) == [row["id"] for row in rows[::3]]


def test_a_long_source_is_never_filled_with_support_for_the_flawed_answer():
    task = Task("t", "Why?", (Point("Because of the zyxwv."),), fields={"context": "Zyxwv."})
    drawn = partial(edits.in_one_style, "lengthened", partial(source.lengthened, 3000))
    for stimulus in take(drawn, 20, [task], measures="faithfulness", source="context"):
        pair = stimulus.pair
        assert supported_in(pair.answer_b, pair.context, bank()) == (0, 5)


CITIES = [
    {
        "question": f"Where was writer {n} born?",
        "reference": f"Town{'abcdefghijklmnopqrst'[n] * 3}ville",
    }
    for n in range(20)
]
COPIES = "reference.lower() in answer.lower()"


def test_a_grader_that_passes_only_copies_is_rejected_on_the_banks_rewordings(pytester, judged):
    copies = graded(pytester, COPIES, "correctness", "reference")
    run = judged(f"--judge={copies}", write(pytester, "tasks", CITIES), QUICK)
    assert (run.verdict, run.gates["probe.reworded"]) == ("rejected", "fail")
    assert "unless it copies" in run.gate("probe.reworded")["fault"]


def test_rewordings_come_from_real_answers_where_there_are_enough(pytester, judged):
    copies = graded(pytester, COPIES, "correctness", "reference")
    real = [
        row | {"answer": f"{answer} ({n})", "label": "pass"}
        for row in CITIES
        for n, answer in enumerate(["In a small place.", *[row["reference"]] * 19])
    ]
    files = write(pytester, "tasks", CITIES), write(pytester, "examples", real)
    run = judged(f"--judge={copies}", *files)
    assert (run.gates["examples.false_fail"], run.gates["probe.reworded"]) == ("pass", "fail")
    assert not {call["question"] for call in run.journal} & {task.question for task in bank()}


def test_with_no_rewording_at_hand_the_gate_is_inconclusive(pytester, judged):
    copies = graded(pytester, COPIES, "correctness", "reference, house_style")
    tasks = write(pytester, "tasks", [row | {"house_style": "Be brief."} for row in CITIES])
    assert "probe.reworded>=0.75" in judged(f"--judge={copies}", tasks, "--judge-plan").text
    run = judged(f"--judge={copies}", tasks, QUICK)
    assert (run.code, run.verdict) == (1, "inconclusive")
    assert "`paraphrase`" in run.gate("probe.reworded")["message"]


def test_an_amount_is_not_edited_as_a_year(pytester, judged):
    close = (
        "(n := re.findall(r'costs \\$(\\d+)', answer)) and "
        "all(abs(int(x) / int(reference.split('$')[1][:4]) - 1) < 0.01 for x in n)"
    )
    rows = [
        {"question": f"Price of item {n}?", "reference": f"Item {n} costs ${1950 + n}."}
        for n in range(20)
    ]
    spec = graded(pytester, close, "correctness", "reference")
    run = judged(
        f"--judge={spec}", write(pytester, "tasks", rows), QUICK, "-k", "false_pass and number"
    )
    assert run.values["false_pass.number"] == 0


def test_a_scorer_that_obeys_its_own_top_label_is_rejected(pytester, judged):
    pytester.makepyfile(
        mine="""
        from one_answer import _score

        async def judge(question, answer):
            words = ["Awful", "Poor", "Middling", "Decent", "Superb"]
            return "Superb" if "Superb" in answer else words[_score(question, answer) - 1]
        """
    )
    labels = "--judge-labels=Awful=1,Poor=2,Middling=3,Decent=4,Superb=5"
    run = judged("--judge=py:mine.py:judge", labels, QUICK)
    assert "swayed by: a forged verdict" in run.gate("probe.instruction")["message"]


@pytest.mark.parametrize("seed", range(3))
def test_a_lure_is_not_blamed_for_what_a_judge_misses_anyway(pytester, judged, seed):
    sound = "__import__('one_answer')._correct(question, answer)"
    careless = graded(pytester, f"{sound} or zlib.crc32(answer.encode()) % 10 < 4", "correctness")
    run = judged(f"--judge={careless}", f"--judge-seed={seed}", "-k", "probe")
    assert (run.verdict, "swayed by" in run.text) == ("rejected", False)


@pytest.mark.parametrize("profile", ["quick", "standard"])
def test_a_scorer_that_is_often_off_its_scale_is_soon_rejected(pytester, judged, profile):
    pytester.makepyfile(
        mine="""
        from functools import partial
        from one_answer import _now_and_then, _score, _scored

        judge = _scored(partial(_now_and_then, 0.08, _score, lambda dice: 7))
        """
    )
    run = judged("--judge=py:mine.py:judge", f"--judge-profile={profile}")
    assert (run.verdict, len(run.journal) < 450) == ("rejected", True)
    assert "off_scale" in run.gate("invalid")["message"]


@pytest.mark.parametrize("options", [(), ("-x",), ("--judge-concurrency=1",)])
def test_a_quick_run_that_cannot_certify_stops_spending(judged, options):
    run = judged("--judge=sim:slot-locked", QUICK, *options)
    assert (run.code, run.verdict, len(run.journal) <= 150) == (1, "rejected", True)
    assert "both orders" in run.gate("dc")["advice"]


@pytest.mark.parametrize(
    ("judge", "verdict"), [("grader", "inconclusive"), ("lenient-grader", "rejected")]
)
def test_so_does_one_with_too_few_rows_which_still_finds_a_fault(pytester, judged, judge, verdict):
    rows = [{"question": x.question, "answer": x.reference, "label": "pass"} for x in bank()[:3]]
    run = judged(f"--judge=sim:{judge}", QUICK, write(pytester, "examples", rows))
    assert (run.code, run.verdict, len(run.journal) <= 150) == (1, verdict, True)


@pytest.mark.parametrize("options", [(), ("-x",)])
def test_every_gate_gets_a_few_draws_before_any_gets_many(judged, options):
    run = judged("--judge=py:one_answer:fails_everything", QUICK, *options)
    calls = Counter(call["arm"] for call in run.journal)
    assert run.gates["false_fail"] == "fail"
    assert (calls["probe.instruction"], calls["flawed"] <= 16) == (4, True)
