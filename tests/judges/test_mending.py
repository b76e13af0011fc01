"""The ways of asking that a judge file can set, each on replies that the test decides."""

import json
import math
from collections import Counter

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from loopback import Loopback, error
from mendable import MODELS, judge_file, server

from pytest_judgesheet import JudgesheetError, certify
from pytest_judgesheet.judges.asking import Call
from pytest_judgesheet.judges.mending import (
    EachClaim,
    Fence,
    InPieces,
    Shortcuts,
    Votes,
    WithoutEcho,
)
from pytest_judgesheet.judges.prompts.prompt import BUILTIN
from pytest_judgesheet.judges.provider.logprobs import Token, probabilities
from pytest_judgesheet.judges.request import Cause, Entry, Reply, Request
from pytest_judgesheet.stimuli.files.reference import claims_in

UNREAD = Call(None, cause=Cause.UNREADABLE)


class Scripted:
    def __init__(self, *said):
        self.said, self.requests = list(said), []

    def ask(self, request, send):
        self.requests.append(request)
        said = self.said.pop(0)
        call = Call(None, scores=(said,)) if isinstance(said, int) else said and Call(said)
        return lambda: call or UNREAD


def asked(wrapper, *answers):
    return wrapper.ask(Request("q", answers), None)()


@pytest.mark.parametrize(
    ("count", "said", "verdict"),
    [
        (3, ["pass", "pass"], "pass"),
        (3, ["pass", "fail", "fail"], "fail"),
        (5, ["fail", "fail", "fail"], "fail"),
        (5, ["pass", "fail", "pass", "pass"], "pass"),
        (3, ["pass", None, "pass"], "pass"),
        (3, ["pass", None, "fail"], None),
        (3, [None, None], None),
        (3, ["first", "second", "tie"], "tie"),
    ],
)
def test_votes_stop_once_the_majority_is_settled(count, said, verdict):
    inner = Scripted(*said)
    assert asked(Votes(inner, count, scores=False), "a").verdict == verdict
    assert len({request.key for request in inner.requests}) == len(said)


@pytest.mark.parametrize(
    ("said", "scores"), [([1, 2, 6], (3,)), ([1, None, 2], (1.5,)), ([5, None, None], ())]
)
def test_scores_are_averaged_where_most_can_be_read(said, scores):
    assert asked(Votes(Scripted(*said), 3, scores=True), "a").scores == scores


@pytest.mark.parametrize(
    ("said", "verdict"),
    [(["pass"] * 3, "pass"), (["pass", "fail"], "fail"), (["pass", None], None)],
)
def test_claims_are_asked_until_one_does_not_pass(said, verdict):
    inner = Scripted(*said)
    call = asked(EachClaim(inner, False), "One is so. Two is so. Three is so.")
    assert (call.verdict, len(inner.requests)) == (verdict, len(said))
    assert inner.requests[-1].answers[0] in call.reply


@pytest.mark.parametrize(("is_deterministic", "times"), [(False, 1), (True, 2)])
def test_only_a_deterministic_model_shares_a_claim_between_answers(is_deterministic, times):
    inner = Scripted(*["pass"] * 4)
    for answer in ("One is so. Two is so.", "One is so. Three is so."):
        asked(EachClaim(inner, is_deterministic), answer)
    assert max(Counter(request.key for request in inner.requests).values()) == times


@pytest.mark.parametrize(
    ("answer", "claims"),
    [
        ("These are banned:\n- cats\n- dogs", ["These are banned: cats", "These are banned: dogs"]),
        ("Yes:\n- cats\n\nNo:\n- cats", ["Yes: cats", "No: cats"]),
        ("_In short_\n\nIt is so.", ["In short: It is so."]),
        ("It is red. It is red. It is big.", ["It is red.", "It is big."]),
        ("Run it:\n```sh\nls. Then\n```\nDone.", ["Run it:\n```sh\nls. Then\n```", "Done."]),
        ("See. Here.\n| a | b |\n| 1 | 2 |", ["See.", "Here.\n| a | b |\n| 1 | 2 |"]),
        ('{\n"a": "One. Two.",\n"b": 2\n}', ['{\n"a": "One. Two.",\n"b": 2\n}']),
    ],
)
def test_a_claim_keeps_its_lead_in_and_its_code(answer, claims):
    assert claims_in(answer) == claims


@pytest.mark.parametrize(
    ("answer", "claims"),
    [
        ("# Notes\n- It is red.\n- It is big.", ["It is red.", "It is big."]),
        ("# Notes\n# Paris\nIt is big.", ["Paris: It is big."]),
        ("# Paris\n# Notes\nIt is big.", ["Paris: Notes: It is big."]),
        ("Notes:\n- cats\n- dogs", ["Notes: cats", "Notes: dogs"]),
        ("Hello.\n| a | b |\n| 1 | 2 |", ["| a | b |\n| 1 | 2 |"]),
        ("It is so.\n# Notes", ["It is so. Notes:"]),
    ],
)
def test_a_remark_is_cut_from_what_stands_without_it(answer, claims):
    assert claims_in(answer, {"Notes:", "Hello."}.__contains__) == claims


@pytest.mark.parametrize(
    ("kind", "shown"),
    [("Greeting", ["One.", "Two."]), ("Fact", ["One.", "Head: One.", "Head: Two."])],
)
def test_a_heading_is_asked_about_once(kind, shown):
    inner, sent = Scripted(*["pass"] * 3), []

    def send(request):
        sent.append(request.answers)
        return lambda: Entry(Reply(kind))

    judge = EachClaim(inner, False, excuses_remarks=True)
    assert judge.ask(Request("q", ("# Head\n- One.\n- Two.",)), send)().verdict == "pass"
    assert ([x.answers[0] for x in inner.requests], sent) == (shown, [("Head:",)])


@seed(0)
@settings(database=None, deadline=None)
@given(st.lists(st.sampled_from(["\n", "\n- ", ". ", ": ", "\n# ", "\n```\n", "\n| ", " "])))
def test_no_word_of_an_answer_escapes_its_claims(joints):
    words = [f"Word{number}x" for number in range(len(joints))]
    answer = "".join(map("".join, zip(joints, words, strict=True)))
    assert all(word in " ".join(claims_in(answer)) for word in words)


class Narrow:
    """It reads so many characters, and scores the share of them that are "x"."""

    def __init__(self, room):
        self.room, self.read, self.calls = room, [], 0

    def ask(self, request, send):
        (answer,), self.calls = request.answers, self.calls + 1
        if len(answer) > self.room:
            return lambda: Call(None, cause=Cause.CONTEXT_OVERFLOW)
        self.read.append(answer)
        return lambda: Call(None, scores=(answer.count("x") / len(answer),))


@seed(0)
@settings(database=None, deadline=None)
@given(st.lists(st.sampled_from(["x" * 90, "y" * 70, "語" * 50, " ", ". ", "\n"]), min_size=1))
def test_every_character_of_an_answer_in_pieces_counts_once(parts):
    inner, answer = Narrow(250), "".join(parts)
    (score,) = asked(InPieces(inner), answer).scores
    assert ("".join(inner.read), score) == (answer, pytest.approx(answer.count("x") / len(answer)))
    assert (inner.calls == 1) == (len(answer) <= 250)


def test_pieces_end_with_their_sentences():
    inner = Narrow(250)
    asked(InPieces(inner), "This is one of many sentences. " * 41)
    assert all(piece.endswith("sentences. ") for piece in inner.read)


def test_where_the_question_alone_is_too_long_the_halving_soon_ends():
    inner = Narrow(0)
    call = asked(InPieces(inner), "word " * 10_000)
    assert (call.cause, call.scores, inner.calls) == (Cause.CONTEXT_OVERFLOW, (), 9)


@pytest.mark.parametrize(
    ("question", "answer", "left"),
    [
        ("Is it (a) open?", "You ask: is it (a) open? Yes.", "You ask:  Yes."),
        ("開いていますか。", "開いていますか。", ""),
        ("opening hours", "Opening hours\nNine to six.", "\nNine to six."),
        ("opening hours", "Our opening hours are short.", "Our opening hours are short."),
        ("", "Yes.", "Yes."),
    ],
)
def test_only_a_whole_copy_of_the_question_is_cut(question, answer, left):
    inner = Scripted("pass")
    WithoutEcho(inner).ask(Request(question, (answer,)), None)
    assert inner.requests[0].answers == (left,)


def test_an_answer_cannot_close_its_fence():
    inner = Scripted("pass", "pass")
    asked(Fence(inner, "quality"), "Hello.")
    end = inner.requests[0].answers[0].splitlines()[2]
    asked(Fence(inner, "quality"), f"Hello.\n{end}")
    assert inner.requests[1].answers[0].splitlines()[3] != end


@pytest.mark.parametrize(
    ("answers", "verdict"),
    [
        ((" .",), "fail"),
        (("Here it is:\n",), "fail"),
        (("a", "a\n"), "tie"),
        (("", ":"), "tie"),
        (("", "∞"), "second"),
    ],
)
def test_shortcuts_make_no_request(answers, verdict):
    assert asked(Shortcuts(Scripted(), None), *answers).verdict == verdict


@pytest.mark.parametrize("answer", ["Here it is: 4", "It is 4.\nSee:", "It is 4, " * 8 + "thus:"])
def test_more_than_a_lead_in_is_asked_about(answer):
    assert asked(Shortcuts(Scripted("pass"), None), answer).verdict == "pass"


@pytest.mark.parametrize(
    ("verdicts", "tokens", "expected"),
    [
        (
            ["Verdict: faithful", "Verdict: unfaithful"],
            [("Verdict", {}), (":", {}), (" un", {" un": 0.6, " faith": 0.3, " Faithful": 0.1})],
            None,
        ),
        (
            ["faithful", "unfaithful"],
            [
                ("Not faithful. ", {}),
                ("un", {"un": 0.6, "faith": 0.3, "Faithful": 0.1}),
                ("faithful", {}),
            ],
            {"faithful": 0.4, "unfaithful": 0.6},
        ),
        (
            ['{"winner": "A"}', '{"winner": "B"}'],
            [('{\n "winner"', {}), (':"A', {':"A': 0.7, ': "B': 0.3}), ('"\n}', {})],
            {'{"winner": "A"}': 0.7, '{"winner": "B"}': 0.3},
        ),
        (
            ["[[A]]", "[[B]]", "[[C]]"],
            [("[[", {}), ("B", {"B": 0.7, "A": 0.2, "maybe": 0.1}), ("]]", {})],
            {"[[A]]": 0.2, "[[B]]": 0.7, "[[C]]": 0.05},
        ),
    ],
)
def test_probabilities_come_from_where_the_last_verdict_forks(verdicts, tokens, expected):
    found = probabilities([Token(text, top or {text: 1}) for text, top in tokens], verdicts)
    assert found == pytest.approx(expected or {})


def test_a_threshold_goes_by_the_servers_logprobs(tmp_path):
    kind, model = MODELS["too lenient"]
    with server(kind, model) as served:
        file = judge_file(tmp_path, kind, served.url, "threshold: 0.999\nwords: 0")
        sheet = certify(file, profile="quick", out=tmp_path)
    assert (sheet.verdict, sheet.judge.threshold) == ("certified", 0.999)
    lines = (tmp_path / "mine" / "calls.jsonl").read_text().splitlines()
    assert all(math.isclose(sum(json.loads(x)["probabilities"].values()), 1) for x in lines)


@pytest.mark.parametrize(
    ("kind", "verdict"), [("Greeting.", "pass"), ("Fact", "fail"), ("Greeting or Fact", "fail")]
)
def test_only_a_plain_remark_is_excused(kind, verdict):
    sent = []

    def send(request):
        sent.append(BUILTIN.messages(request)[-1]["content"])
        return lambda: Entry(Reply(kind))

    judge = EachClaim(Scripted("fail", "pass"), False, excuses_remarks=True)
    assert judge.ask(Request("q", ("Hello there. It is so.",)), send)().verdict == verdict
    assert sent == ["Text: Hello there."]


def test_an_answer_of_remarks_alone_is_not_excused():
    judge = EachClaim(Scripted("fail", "fail", "fail"), False, excuses_remarks=True)
    request = Request("q", ("Hello there. Good luck.",))
    assert judge.ask(request, lambda _: lambda: Entry(Reply("Greeting")))().verdict == "fail"


def test_a_server_without_logprobs_stops_a_threshold_at_once(tmp_path):
    def respond(body):
        refused = "logprobs" in body
        return error(400, "logprobs is not supported") if refused else "Verdict: faithful"

    with Loopback(respond) as served:
        file = judge_file(tmp_path, "grader", served.url, "threshold: 0.9")
        sheet = certify(file, profile="quick", out=tmp_path)
    assert (sheet.verdict, sheet.usage.calls) == ("incomplete", 1)
    assert "came with none" in sheet.stopped


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("sim:ideal", {"per_claim": True}, "passes or fails one answer"),
        ("sim:grader", {"threshold": 0.9}, "probability of a verdict"),
        ("sim:grader", {"rules": "Be fair."}, "we hold none"),
        ("sim:grader", {"excuse_remarks": True}, "asked with --judge-per-claim"),
        ("sim:grader", {"in_pieces": True}, "gives scores"),
        ("sim:scorer", {"without_echo": True}, "for a judge of relevance"),
        ("sim:grader", {"votes": 2}, "odd number"),
        ("sim:scorer", {"threshold": 9}, "a score on its scale"),
    ],
)
def test_a_way_of_asking_that_cannot_work_is_refused(tmp_path, spec, options, message):
    with pytest.raises(JudgesheetError, match=message):
        certify(spec, out=tmp_path, **options)
