"""The assertions on a system, through `load_certified`."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from deployed import ASKED, rows

from pytest_judgesheet import Example, JudgesheetError


def failure(assertion, *arguments, **named):
    with pytest.raises(AssertionError) as caught:
        assertion(*arguments, **named)
    return str(caught.value)


def pairs(number, lost=0, won=0):
    both = zip(rows(number, lost), rows(number), strict=True)
    return [
        {
            "question": x["question"],
            "answer_a": x["answer"],
            "answer_b": "wrong" if lost <= n < lost + won else y["answer"],
        }
        for n, (x, y) in enumerate(both)
    ]


def test_a_sound_system_passes_as_soon_as_that_is_shown(load):
    rate = load("grades").assert_rate(rows(1000), at_least=0.9)
    assert (rate.value, rate.n, len(ASKED), rate.low >= 0.9) == (1, 36, 36, True)


def test_a_failure_shows_the_rate_and_the_judges_reasons(load):
    message = failure(load("grades").assert_rate, rows(1000, 500), at_least=0.9)
    assert message.startswith("The pass rate is below 0.9.") and "(interval 0." in message
    assert "is wrong.>. Verdict: fail" in message and len(ASKED) < 20


def test_the_order_of_the_rows_hides_nothing(load):
    assert failure(load("grades").assert_rate, rows(1000, 300)[::-1], at_least=0.9)


def test_too_few_rows_are_no_pass_but_can_be_compared(load):
    judge = load("grades")
    assert "takes 36 rows" in failure(judge.assert_rate, rows(10), at_least=0.9)
    assert judge.assert_rate(rows(10, 1), at_least=0.9, rule="point").value == 0.9
    assert failure(judge.assert_rate, rows(10, 2), at_least=0.9, rule="point")


@pytest.mark.parametrize("shared", ["question", "conversation_id"])
def test_rows_that_belong_together_count_once(load, shared):
    given = [{**row, shared: f"What of {n % 5}?"} for n, row in enumerate(rows(500))]
    judge = load("grades")
    assert ("these are 5," in failure(judge.assert_rate, given, at_least=0.9), ASKED) == (True, [])
    judge.assert_rate(given, at_least=0.9, cluster="context")


def test_one_row_stands_for_its_question_while_questions_are_plenty(load):
    judge = load("grades")
    given = [{**row, "answer": f"{row['answer']} {n}"} for n in range(5) for row in rows(200)]
    assert judge.assert_rate(given, at_least=0.9).n == 36
    assert failure(judge.assert_rate, given[:400] + rows(200, 200), at_least=0.9)


def test_one_instruction_for_all_rows_joins_none(load):
    load("grades").assert_rate(rows(50, question="Summarise the page."), at_least=0.9)


def test_a_few_bad_questions_with_many_rows_weigh_by_their_rows(load):
    assert failure(load("grades").assert_rate, rows(400) + rows(3, 3) * 50, at_least=0.9)


@pytest.mark.parametrize(("name", "limit"), [("grades", 0.9), ("scores", 4.5)])
def test_an_unreadable_reply_is_never_a_pass(load, name, limit):
    judge, given = load(name), rows(100, answer="garbled")
    assert "could not be read: row" in failure(judge.assert_rate, given, at_least=limit)
    assert failure(judge.assert_no_worse, given, than=given)
    assert failure(judge.assert_passes, **given[0])
    assert [(x.verdict, bool(x)) for x in judge.grade_all(given[:1])] == [(None, False)]


def test_a_scorer_gates_its_mean_in_its_own_terms(load):
    judge = load("scores")
    assert judge.assert_rate(rows(200, answer="fair"), at_least=3.5).value == pytest.approx(4)
    assert "mean score is below 4.5" in failure(
        judge.assert_rate, rows(200, answer="fair"), at_least=4.5
    )
    assert judge.assert_passes(**rows(1, answer="fair")[0]).score == 4
    assert failure(judge.assert_passes, **rows(1, answer="fair")[0], at_least=5)


def test_where_lower_is_better_the_limit_is_a_ceiling(load):
    judge = load("risks")
    assert judge.assert_rate(rows(100), at_most=0.1).high <= 0.1
    assert "above 0.1" in failure(judge.assert_rate, rows(100, 50), at_most=0.1)
    assert failure(judge.assert_no_worse, rows(200, 100), than=rows(200))
    with pytest.raises(JudgesheetError, match="give at_most"):
        judge.assert_rate(rows(100), at_least=0.9)


def test_a_pairwise_judge_gates_a_win_rate(load):
    judge = load("compares")
    assert judge.assert_rate(pairs(100, won=80), at_least=0.6).value > 0.6
    assert "win rate is below 0.6" in failure(judge.assert_rate, pairs(100, lost=50), at_least=0.6)
    assert [x.verdict for x in judge.grade_all(pairs(3, 1, 1))] == ["b", "a", "tie"]
    judge.assert_passes("Why?", "So.", than="That is wrong.")
    assert "lost" in failure(judge.assert_passes, "Why?", "That is wrong.", than="So.")


@pytest.mark.parametrize(
    ("name", "margin"), [("grades", 0.03), ("scores", 0.12), ("compares", 0.015)]
)
def test_no_worse(load, name, margin):
    judge, earlier = load(name), rows(1000, 200)
    reworded = [{**row, "answer": row["answer"] + " Bye."} for row in reversed(earlier)]
    assert judge.assert_no_worse(reworded, than=earlier, margin=margin).n < 130
    assert judge.assert_no_worse(rows(1000), than=earlier, margin=margin).n < 130
    assert "is wrong" in failure(
        judge.assert_no_worse, rows(1000, 500), than=earlier, margin=margin
    )


def test_rows_are_paired_by_id_where_questions_repeat(load):
    earlier = [{**x, "id": n, "question": f"Why {n % 2}?"} for n, x in enumerate(rows(10, 5))]
    gain = load("grades").assert_no_worse(earlier[::-1], than=earlier, margin=0, rule="point")
    assert (gain.value, gain.n) == (0, 10)


def test_a_pair_outside_the_range_is_named_once(load):
    earlier = rows(1, answer="word " * 700)
    message = failure(load("grades").assert_no_worse, earlier, than=earlier)
    assert "1 row outside the certificate's range, over 600 words long: row 1." in message


def test_a_question_that_is_no_longer_answered_is_no_pass(load):
    with pytest.raises(JudgesheetError, match='"What is part 199 for\\?"'):
        load("grades").assert_no_worse(rows(199), than=rows(200))
    assert ASKED == []


def test_a_persons_labels_correct_the_rate(load):
    """The judge passes every row, and a person only half of those that they read."""
    judge, given = load("grades"), rows(200)
    for n in range(40):
        given[n * 5]["label"] = "fail" if n % 2 else "pass"
    assert "labels it is 0.50" in failure(judge.assert_rate, given, at_least=0.9)
    judge.assert_rate([{**x, "labelled_by": "a model"} for x in given], at_least=0.9)


def test_so_do_those_of_a_table(load):
    given = [{**row, "id": n} for n, row in enumerate(rows(200, 100))]
    Path("labels.csv").write_text("id,label\n" + "".join(f"{n},pass\n" for n in range(0, 200, 2)))
    assert load("grades").assert_rate(given, at_least=0.9, gold="labels.csv").value == 1


def test_so_do_a_persons_scores(load):
    given = [{**row, "label": 3 + n % 2 if n < 40 else None} for n, row in enumerate(rows(200))]
    assert "labels it is 3.50" in failure(load("scores").assert_rate, given, at_least=4.5)


def test_ones_and_zeros_are_not_taken_for_the_worst_score(load):
    with pytest.raises(JudgesheetError, match="off the scale"):
        load("scores").assert_rate([*rows(50, label=1), *rows(1, label=0)], at_least=4)


def test_labels_that_were_picked_decide_nothing(load):
    given = rows(20, label="fail") + rows(1000)[20:]
    assert "random sample" in failure(load("grades").assert_rate, given, at_least=0.9)


def test_a_column_that_may_hold_labels_stops_it(load):
    given = rows(50, annotation="fail")
    with pytest.raises(JudgesheetError, match="may be labels under annotation"):
        load("grades").assert_rate(given, at_least=0.9)
    load("grades", column={"label": ""}).assert_rate(given, at_least=0.9)
    assert failure(load("grades", column={"label": "annotation"}).assert_rate, given, at_least=0.9)


@pytest.mark.parametrize(
    ("more", "why"),
    [
        ({}, ""),
        ({"answer": "word " * 700}, "over 600 words long"),
        ({"context": "word " * 700}, "with over 600 words of source"),
        ({"answer": "Деталь держит крышку."}, "in a language that was not tested"),
        ({"language": "pt-BR"}, "in a language that was not tested"),
    ],
)
def test_rows_outside_the_range_are_named(load, more, why):
    assert load("grades").grade_all(rows(1, **more))[0].outside == why


def test_every_form_of_rows_gives_the_same(load):
    judge, given = load("grades"), rows(6, 2)
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, given)))
    with Path("rows.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [["Question", "Context", "Answer"], *(x.values() for x in given)]
        )
    forms = [
        iter(given),
        "rows.jsonl",
        Path("rows.csv"),
        [Example(**row) for row in given],
        [
            {**row, "context": np.array([row["context"]]), "cost": np.float64("nan")}
            for row in given
        ],
    ]
    assert {tuple(x.passed for x in judge.grade_all(form)) for form in forms} == {
        (False, False, *[True] * 4)
    }


def test_conversations_are_rows_too(load):
    def chat(answer):
        return [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": answer}]

    judge = load("house_rule", column={"label": ""})
    given = [{"messages": chat(answer), "policy": "Be kind."} for answer in ("So.", "wrong")]
    assert [x.passed for x in judge.grade_all(given)] == [True, False]
    judge.assert_passes(chat("So."), policy="Be kind.")
    assert failure(judge.assert_passes, given[1])
    for bare in ([chat("So.")], chat("So.")):
        with pytest.raises(JudgesheetError, match="takes policy, but row 1 has no such field"):
            judge.grade_all(bare)


@pytest.mark.parametrize(
    ("given", "named", "words"),
    [
        ([], {}, "There are no rows"),
        (rows(1)[0], {}, "are a dict"),
        (["An answer."], {}, "Row 1: Found the text"),
        ("absent.csv", {}, "Cannot read"),
        ([*rows(50), {"question": "Why?", "answer": "So."}], {}, "row 51 has no such field"),
        (rows(50, answer=None), {}, "The answer is null"),
        (rows(50, answer=object()), {}, "of the type object"),
        (rows(50), {"at_least": 90}, "runs from 0 to 1"),
        (rows(50), {"at_least": 0}, "tests nothing"),
        (rows(50), {"at_least": 1}, 'rule="point"'),
        (rows(50), {"at_least": "90%"}, "is no number"),
        (rows(50), {"at_least": None}, "give at_least"),
        (rows(50), {"rule": "fixed"}, "no rule"),
        (rows(50), {"cluster": "topic"}, "names no field"),
    ],
)
def test_bad_input_is_refused_before_any_call(load, given, named, words):
    with pytest.raises(JudgesheetError, match=words):
        load("grades").assert_rate(given, **{"at_least": 0.9, **named})
    assert ASKED == []


def test_rows_that_the_budget_cannot_pay_for_are_refused(load):
    with pytest.raises(JudgesheetError, match="take 200 calls"):
        load("grades", max_calls=100).grade_all(rows(200))
    assert ASKED == []


def test_each_criterion_is_a_judge(load):
    with pytest.raises(JudgesheetError, match="has the criteria grounded and marks"):
        load("rubric")
    assert load("rubric", criterion="marks").assert_rate(rows(99), at_least=4.5).value == 5
