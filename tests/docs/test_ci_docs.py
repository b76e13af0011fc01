"""The jobs of docs/ci.md: linted, validated, and run with simulated judges."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import yaml
from example_projects import copy_example

PAGE = (Path(__file__).parents[2] / "docs/ci.md").read_text("utf-8")
GITHUB, GITLAB = re.findall(r"```yaml\n(.*?)```", PAGE, re.S)
(BASELINE,) = re.findall(r"```sh\n(.*?)```", PAGE, re.S)


def check(folder, workflow, *command):
    (folder / "workflow.yml").write_text(workflow, "utf-8")
    return subprocess.run([*command, "workflow.yml"], cwd=folder, capture_output=True, text=True)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint on PATH")
def test_actionlint_accepts_the_workflow(tmp_path):
    done = check(tmp_path, GITHUB, "actionlint")
    assert done.returncode == 0, done.stdout
    assert check(tmp_path, GITHUB.replace("event_name", "event_nam"), "actionlint").returncode


@pytest.mark.skipif(not find_spec("check_jsonschema"), reason="needs check-jsonschema")
@pytest.mark.parametrize("schema", ["github-workflows", "gitlab-ci"])
def test_the_workflow_fits_its_schema(tmp_path, schema):
    workflow = GITLAB if schema == "gitlab-ci" else GITHUB
    command = (sys.executable, "-m", "check_jsonschema", f"--builtin-schema=vendor.{schema}")
    done = check(tmp_path, workflow, *command)
    assert done.returncode == 0, done.stdout


def github_job(name):
    """The job's commands, and the paths that it keeps."""
    steps = yaml.safe_load(GITHUB)["jobs"][name]["steps"]
    commands = [step["run"] for step in steps if "run" in step]
    assert commands[0].startswith("pip install")
    return commands[1:], [steps[-1]["with"]["path"]]


def gitlab_job(name):
    jobs = yaml.safe_load(GITLAB)
    job = jobs[jobs[name]["extends"]] | jobs[name]
    kept = [*job["artifacts"]["paths"], job["artifacts"]["reports"]["junit"]]
    return job["script"] + job.get("after_script", []), kept


def shell(command, folder, judge):
    if not shutil.which("sh"):
        pytest.skip("needs a POSIX shell")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    summary = str(folder / "summary.md")
    variables = os.environ | {"PATH": path, "JUDGE": judge, "GITHUB_STEP_SUMMARY": summary}
    return subprocess.run(["sh", "-ec", command], cwd=folder, env=variables).returncode


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    assert shell(BASELINE, folder, "sim:ideal") == 0
    return folder / "judge-baseline.json"


@pytest.mark.parametrize(
    ("job", "name", "judge", "verdict"),
    [
        (github_job, "gate", "sim:ideal", "certified"),
        (gitlab_job, "gate", "sim:slot-locked", "rejected"),
        (github_job, "nightly", "sim:mixed", "rejected"),
        (gitlab_job, "nightly", "sim:ideal", "certified"),
    ],
)
def test_a_jobs_commands_run(tmp_path, baseline, job, name, judge, verdict):
    shutil.copy(baseline, tmp_path)
    commands, kept = job(name)
    first, *others = (shell(command, tmp_path, judge) for command in commands)
    assert first == (verdict == "rejected") and not any(others)
    assert all((tmp_path / path).exists() for path in kept)
    assert verdict in (tmp_path / "summary.md").read_text("utf-8").lower()

    (path,) = (tmp_path / kept[0]).glob("*/datasheet.json")
    sheet = json.loads(path.read_bytes())
    assert sheet["verdict"] == verdict
    if name == "nightly":
        assert any(x["worse"] for x in sheet["baseline"]["metrics"]) == (verdict == "rejected")
        assert (tmp_path / kept[0] / "comparison.html").exists()


@pytest.mark.parametrize("job", [github_job, gitlab_job])
def test_the_system_job_follows_the_assistant_and_the_certificate(tmp_path, job):
    copy_example("gated_assistant", tmp_path)
    (command,), kept = job("system")
    assert shell(command, tmp_path, "") == 0
    assert all((tmp_path / path).exists() for path in kept)
    for name, old, new in (
        ("assistant", ": answer}", ": 'In 2 days.'}"),
        ("judge", "fail", "pass"),
    ):
        file = tmp_path / f"{name}.py"
        file.write_text((sound := file.read_text("utf-8")).replace(old, new), "utf-8")
        assert shell(command, tmp_path, "") == 1
        file.write_text(sound, "utf-8")
