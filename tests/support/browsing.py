"""Chromium for the tests of the pages, and the keys of the review page."""

import csv
import shutil

import pytest

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=OFFLINE)


def open_review(page, file):
    page.goto(file.as_uri())
    _wait_until_drawn(page)


def reload(page):
    page.reload()
    _wait_until_drawn(page)


def _wait_until_drawn(page):
    page.wait_for_selector("#progress:not(:empty)", state="attached")


def shown_id(page):
    return page.text_content("#row-id")


def shown_answers(page):
    return page.locator("#answers pre").all_text_contents()


def label(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def save(page, file):
    """Save by keyboard to the file, and give the table's rows under its header."""
    with page.expect_download() as download:
        page.keyboard.press("s")
    assert download.value.suggested_filename == "labels.csv"
    download.value.save_as(file)
    with file.open(encoding="utf-8", newline="") as lines:
        header, *table = map(tuple, csv.reader(lines, strict=True))
    assert header == ("id", "label")
    return table
