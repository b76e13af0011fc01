"""The review page in Chromium. Skipped where it or Playwright is not installed."""

import pytest
from browsing import label, open_review, reload, save, shown_answers, shown_id

from pytest_judgesheet.report.review import Opinion, ReviewRow, review_page

COMMAND = "pytest judgesheet --judge-gold=labels.csv"
MARKUP = '<!--<script>"></pre><img src="x.png"></script><script>throw 1</script>{{ 1 }} &amp;'
PHONE = {"width": 375, "height": 667}


@pytest.fixture
def page(browser):
    """A page that must ask for nothing but its own file, and log no error or broken policy."""
    with browser.new_context(offline=True, has_touch=True) as context:
        page, faults = context.new_page(), []
        page.on("request", lambda r: r.is_navigation_request() or faults.append(r.url))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        yield page
    assert faults == []


@pytest.fixture
def show(page, tmp_path):
    def show(rows, *, key="data", given=None, judge="judge", command=COMMAND, page=page):
        file = tmp_path / "review.html"
        file.write_text(review_page(judge, rows, key, given or {}, command), "utf-8")
        open_review(page, file)

    return show


@pytest.fixture
def saved(page, tmp_path):
    return lambda: save(page, tmp_path / "labels.csv")


def row(id, answers=("Four.",), opinions=(), question="What is two and two?"):
    return ReviewRow(id, [("Question", question)], answers, opinions)


def rows(ids):
    return [row(id) for id in ids]


def progress(page):
    return page.text_content("#progress")


def said(page):
    return page.text_content("[aria-live]")


def test_thirty_rows_by_keyboard_with_a_reload_half_way(page, show, saved):
    wanted = {f"row-{n}": "pass" if n % 3 else "fail" for n in range(30)}
    show(rows(wanted), given={"earlier": "fail"})
    for number, (id, verdict) in enumerate(wanted.items()):
        if number == 15:
            reload(page)
        assert (shown_id(page), progress(page)) == (id, f"{number} of 30 labelled")
        assert page.is_hidden("#finished")
        label(page, verdict[0])
    assert progress(page) == "30 of 30 labelled"
    assert page.is_visible("#finished")
    assert page.inner_text(".command") == COMMAND
    assert saved() == [("earlier", "fail"), *wanted.items()]


def test_skipping_clearing_and_relabelling(page, show, saved):
    show(rows("wxyz"))
    label(page, "ArrowLeft", "ArrowRight", "p", "P", "ArrowRight", "f")
    assert shown_id(page) == "w"
    label(page, "ArrowRight", "ArrowRight", "Backspace")
    reload(page)
    assert (shown_id(page), progress(page)) == ("y", "2 of 4 labelled")
    label(page, "ArrowLeft", "f")
    assert shown_id(page) == "y"
    assert saved() == [("x", "fail"), ("z", "fail")]


def test_shortcuts_held_keys_and_the_keys_of_pairs_label_nothing(page, show, saved):
    show(rows("wxyz"))
    label(page, "Control+f", "Meta+f", "Alt+f", "1", "t")
    for _ in range(3):
        page.keyboard.down("p")
    assert saved() == [("w", "pass")]


def test_a_focused_button_labels_one_row_for_each_press_of_enter(page, show, saved):
    show(rows("wxyz"))
    page.get_by_role("button", name="Fail").focus()
    label(page, "Enter")
    for _ in range(3):
        page.keyboard.down("Enter")
    assert saved() == [("w", "fail"), ("x", "fail")]


@pytest.mark.parametrize("key", ["Space", "ArrowDown"])
def test_keys_still_scroll_after_a_click(key, page, show):
    show([row(id, ["line\n" * 200]) for id in "xyz"])
    page.get_by_role("button", name="Pass").click()
    label(page, key)
    page.wait_for_function("() => scrollY > 0")
    assert progress(page) == "1 of 3 labelled"


def test_opinions_are_not_in_the_document_until_the_row_is_labelled(page, show):
    def opinions(id):
        return [Opinion("strict", "fail", f"because of {id}"), Opinion("mute", None, "")]

    show([row(id, opinions=opinions(id)) for id in "xy"])
    assert "because of" not in page.content()
    label(page, "p")
    assert said(page) == "Row 1. You: Pass · strict: Fail · mute: unreadable reply"
    assert "because of" not in page.content()
    label(page, "ArrowLeft")
    assert "because of x" in page.inner_text("#opinions")
    assert "because of y" not in page.content()
    assert page.get_by_role("button", pressed=True).text_content() == "p Pass"
    label(page, "Backspace")
    assert "because of" not in page.content()


def test_pairs_are_shown_in_both_orders_and_mapped_back(page, show, saved):
    wanted = {f"pair-{n}": "ab"[n % 2] for n in range(16)}
    pairs = [row(id, ["a", "b"], [Opinion("judge", "a", "")]) for id in wanted]
    show([*pairs, row("even", ["a", "b"])])
    orders = set()
    for better in wanted.values():
        answers = shown_answers(page)
        orders.add(tuple(answers))
        label(page, str(answers.index(better) + 1))
        assert said(page).endswith(f"judge: Answer {answers.index('a') + 1}")
    label(page, "t")
    assert orders == {("a", "b"), ("b", "a")}
    assert saved() == [*wanted.items(), ("even", "tie")]
    for _ in pairs:
        label(page, "ArrowLeft")
        slot = shown_answers(page).index("a") + 1
        assert page.text_content("#opinions .outcome") == f"Answer {slot}"


def test_a_newer_page_neither_loses_nor_misplaces_labels(page, show, saved):
    show(rows("wxy"))
    label(page, "p", "f")
    show(rows("xzv"))
    assert (shown_id(page), progress(page)) == ("z", "1 of 3 labelled")
    label(page, "p")
    assert saved() == [("x", "fail"), ("z", "pass")]
    show(rows("wxy"), key="other data")
    assert saved() == []
    show(rows("wxy"))
    assert saved() == [("w", "pass"), ("x", "fail")]


def test_storage_is_left_alone_until_the_first_frame(page, show, saved):
    """Before it, a busy Chromium may hand out an empty one."""
    show(rows("xy"))
    label(page, "p")
    page.add_init_script("""
        const real = localStorage;
        let handedOut, isEarly = true;
        requestAnimationFrame(() => { isEarly = false; });
        const get = () => (handedOut ??= isEarly ? sessionStorage : real);
        Object.defineProperty(window, 'localStorage', { get });
    """)
    reload(page)
    assert saved() == [("x", "pass")]


def test_two_tabs_keep_each_others_labels(page, show, saved):
    other = page.context.new_page()
    show(rows("xyz"))
    show(rows("xyz"), page=other)
    label(other, "ArrowRight", "f")
    page.wait_for_function("() => localStorage.data.includes('fail')")
    label(page, "p")
    reload(page)
    assert saved() == [("x", "pass"), ("y", "fail")]


@pytest.mark.parametrize(
    "breakage",
    [
        "Object.defineProperty(window, 'localStorage', { get() { throw new Error('denied') } })",
        """localStorage.setItem('data', '{"labels": []}');
        Storage.prototype.setItem = () => { throw new Error('full') }""",
    ],
    ids=["denied", "full"],
)
def test_without_storage_the_page_warns_and_works(breakage, page, show, saved):
    page.add_init_script(breakage)
    show(rows("xy"))
    assert "lost on reload" in page.get_by_role("alert").inner_text()
    label(page, "p", "f")
    assert saved() == [("x", "pass"), ("y", "fail")]


def test_unreadable_storage_is_replaced(page, show, saved):
    show(rows("xy"))
    page.evaluate("localStorage.setItem('data', '{')")
    reload(page)
    label(page, "f")
    reload(page)
    assert page.is_hidden("#no-storage")
    assert saved() == [("x", "fail")]


def test_awkward_ids_are_saved_as_text(page, show, saved):
    plain = ["a,b", 'say "hi"', "two\nlines", " padded ", "日本語", "__proto__", "007", "a=b"]
    formulas = ["=1+1", "+1", "-1", "@x", "'quoted", "\ttab", "\rreturn"]
    show(rows(plain + formulas), given={"=given": "fail"})
    label(page, *"p" * len(plain + formulas))
    reload(page)
    written = [*plain, *(f"'{id}" for id in formulas)]
    assert saved() == [("'=given", "fail"), *((id, "pass") for id in written)]


def test_a_page_without_rows_saves_the_earlier_labels(page, show, saved):
    show([], given={"x": "tie"})
    label(page, "p", "ArrowRight", "Backspace")
    assert saved() == [("x", "tie")]


@pytest.mark.parametrize(
    ("text", "direction"),
    [
        ("A line.\n\n\tIndented  twice.\n" * 1000, "ltr"),
        ("unbroken" * 500, "ltr"),
        ("吾輩は猫である。名前はまだ無い。" * 200, "ltr"),
        ("مرحبا بالعالم! " * 100, "rtl"),
    ],
    ids=["long", "unbroken", "japanese", "arabic"],
)
def test_texts_are_whole(text, direction, page, show):
    show([row("x", [text, text], question=text)])
    assert page.locator("main pre").all_inner_texts() == [text] * 3
    layout = """all => all.map(box => [
        getComputedStyle(box).direction,
        box.scrollWidth - box.clientWidth,
        box.scrollHeight - box.clientHeight,
    ])"""
    assert page.locator("main pre").evaluate_all(layout) == [[direction, 0, 0]] * 3


def test_markup_stays_text(page, show, saved):
    marked = ReviewRow(MARKUP, [(MARKUP, MARKUP)], [MARKUP], [Opinion(MARKUP, MARKUP, MARKUP)])
    show([marked], key=MARKUP, judge=MARKUP, command=MARKUP)
    label(page, "p")
    places = [".masthead span", ".command", "#row-id", "#texts h2", "#texts pre", "#answers pre"]
    places += ["#opinions bdi", "#opinions .outcome", "#opinions pre"]
    assert [page.text_content(place) for place in places] == [MARKUP] * len(places)
    assert page.locator("img").count() == 0
    assert saved() == [(MARKUP, "pass")]


def test_a_lone_surrogate_stays_text(page, show):
    show([row("x\ud800", ["before \ud83d after"])], judge="\udc00", command="\udc00")
    as_json = page.locator("#answers pre").evaluate("box => JSON.stringify(box.textContent)")
    assert as_json == r'"before \ud83d after"'


def test_the_policy_refuses_any_other_script_or_style(browser, show):
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        show(rows("x"), page=page)
        page.evaluate("""() => {
            const added = { script: 'document.title = "ran"', style: 'main { display: none }' };
            for (const [tag, textContent] of Object.entries(added))
                document.head.append(Object.assign(document.createElement(tag), { textContent }));
        }""")
        assert page.title() == "judge: review"
        assert page.is_visible("main")


def test_a_phone_has_every_button_in_reach_and_no_sideways_scroll(page, show):
    wide = "unbroken" * 40
    opinions = [Opinion(wide, "a", wide)] * 3
    page.set_viewport_size(PHONE)
    pairs = [row(wide + id, [wide * 9, wide], opinions, wide) for id in "xy"]
    show(pairs, judge=wide, command=wide)
    for name, labelled in [("Tie", 1), ("Back", 1), ("Clear", 0), ("Next", 0), ("Answer 2", 1)]:
        page.get_by_role("button", name=name).tap()
        assert progress(page) == f"{labelled} of 2 labelled"
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        boxes = [button.bounding_box() for button in page.get_by_role("button").all()]
        assert len(boxes) == 7
        for box in boxes:
            assert min(box["width"], box["height"]) >= 44
            assert PHONE["height"] / 2 < box["y"] <= PHONE["height"] - box["height"]
    with page.expect_download() as download:
        page.get_by_role("button", name="Save").tap()
    assert download.value.suggested_filename == "labels.csv"
