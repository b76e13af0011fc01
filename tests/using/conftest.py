import json
import shutil
from contextlib import chdir
from functools import cache

import deployed
import pytest
from loopback import Loopback

from pytest_judgesheet import certify_all, load_certified

SERVED = "model: openai/judge\napi-base: {url}\nmeasures: faithfulness\n"
FILES = {
    **{x: f"model: py:deployed:{x}\n" for x in ("grades", "scores", "risks", "compares")},
    "house_rule": "model: py:deployed:house_rule\nexamples: labelled.jsonl\n",
    "grounded": SERVED + "prompt: prompt.txt\nlabels: {{faithful: pass, unfaithful: fail}}\n",
    "rubric": SERVED + "prompt: rubric.txt\ncriteria:\n"
    "  grounded: {{labels: {{true: pass, false: fail}}}}\n  marks: {{scale: 1..5}}\n",
}


@pytest.fixture(scope="session")
def _certified_folder(tmp_path_factory):
    @cache
    def certify(name):
        folder = tmp_path_factory.mktemp(name)
        rows = [
            {**x, "label": "wrong" not in x["answer"]}
            for x in deployed.rows(80, 40, policy="Be kind.")
        ]
        (folder / "labelled.jsonl").write_text("\n".join(map(json.dumps, rows)))
        (folder / "prompt.txt").write_text(deployed.PROMPT)
        (folder / "rubric.txt").write_text(deployed.RUBRIC)
        with Loopback(deployed.Model()) as server, chdir(folder):
            (folder / f"{name}.yaml").write_text(FILES[name].format(url=server.url))
            sheets = certify_all(f"{name}.yaml", profile="quick", save=True)
        assert {sheet.verdict for sheet in sheets.values()} == {"certified"}
        shutil.rmtree(folder / "judgesheet-report")
        return folder

    return certify


@pytest.fixture
def server():
    with Loopback(deployed.Model()) as started:
        yield started


@pytest.fixture
def checkout(pytester, server, monkeypatch, _certified_folder):
    """Copies in a judge that was certified elsewhere, on another server, and gives its file."""
    monkeypatch.setenv("PYTHONPATH", deployed.__file__.rpartition("deployed")[0])

    def copy(name):
        shutil.copytree(_certified_folder(name), pytester.path, dirs_exist_ok=True)
        (pytester.path / f"{name}.yaml").write_text(FILES[name].format(url=server.url))
        deployed.ASKED.clear()
        return f"{name}.yaml"

    return copy


@pytest.fixture
def load(checkout):
    """A judge, with the calls of its check forgotten."""
    judges = []

    def loaded(name, **options):
        judges.append(load_certified(checkout(name), **options))
        deployed.ASKED.clear()
        return judges[-1]

    yield loaded
    for judge in judges:
        judge.close()
