"""From unlabelled traces to a verdict, through review.html, to a second verdict."""

import json
import shlex
from collections import Counter

import pytest
import traces
from browsing import label, open_review, reload, save, shown_id
from command import audited
from own_rows import table_of

FIRST = ("--judge=rule.yaml", "--judge-against=strong.yaml")


@pytest.mark.parametrize(("form", "profile"), [("openai", "standard"), ("anthropic", "quick")])
def test_traces_get_a_verdict_and_then_a_persons_labels(pytester, judged, browser, form, profile):
    with traces.server(cheap=5, strong=2) as server:
        traces.write_project(pytester.path, server.url, form)
        first = judged(*FIRST, f"--judge-profile={profile}")
        assert (first.code, first.verdict) == (0, "certified")
        assert "300 rows are those of the model strong" in first.sheet["range"]["labels"]
        assert first.gates["examples.flip"] == "pass"
        assert Counter(body["model"] for body in server.requests)["strong"] == 300
        paid = {json.dumps(body) for body in server.requests}
        del server.requests[:]

        with browser.new_context(offline=True, viewport={"width": 375, "height": 667}) as context:
            page, seen = context.new_page(), ""
            open_review(page, first.out / "rule" / "review.html")
            for done in range(30):
                if done == 15:
                    reload(page)
                seen += page.text_content("#row")
                assert page.evaluate("document.documentElement.scrollWidth") <= 375
                assert not page.locator("#row img, #row b, #opinions").count()
                is_kept = traces.amount_of(int(shown_id(page).removeprefix("t-"))) <= 50
                label(page, "p" if is_kept else "f")
            given = dict(save(page, pytester.path / "labels.csv"))
            command = page.text_content("pre.command")
        assert len(given) == 30
        assert all(text.strip() in seen for text in traces.EXTRAS)

        second = judged(*shlex.split(command)[1:])
        again = Counter(body["model"] for body in server.requests if json.dumps(body) in paid)
    assert (second.code, second.verdict) == (0, "certified")
    assert "a person gave 30" in second.sheet["range"]["labels"]
    # Only the check that each judge is unchanged asks anything twice.
    assert max(again.values()) <= 30
    assert len(server.requests) <= 60 + 10
    rows = table_of(second.out / "rule" / "rows.csv")
    assert {x["id"]: x["label"] for x in rows if x["labelled_by"] == "person"} == given
    assert Counter(row["labelled_by"] for row in rows) == {"person": 30, "strong": 270}
    if profile == "standard":
        # One trace in five breaks the rule, and half of the rows on the page were disputed.
        (before,) = second.out.glob("rule/history/*/rows.csv")
        assert "the pass rate is 80%" in audited(before, "--gold", "labels.csv")[1]
        assert "under history/, with --gold" in audited(second.out / "rule" / "rows.csv")[1]
