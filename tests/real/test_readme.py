"""The README's three steps on a real model, after its set-up."""

import re
import shlex
import sys
from pathlib import Path

from example_projects import command_in

README = (Path(__file__).parents[2] / "README.md").read_text("utf-8")


def test_a_real_model_is_rejected_repaired_and_used(pytester, judged):
    rejection, certificate, *_ = re.findall(r"```text\n(.*?)```", README, re.S)
    run = judged(*command_in(README), subprocess=True)
    assert run.sheet["judge"]["spec"].startswith("hf:")
    assert (run.code, run.verdict) == (1, "rejected")
    assert set(rejection.splitlines()) <= set(run.result.outlines)

    assert f".venv/bin/{run.sheet['repair']}\n" in README
    program, *arguments = shlex.split(run.sheet["repair"])
    repaired = pytester.run(Path(sys.executable).with_name(program), *arguments)
    assert repaired.ret == 0
    assert set(certificate.splitlines()) <= set(repaired.outlines)

    test = re.search(r"```python\n(.*?)```", README, re.S)[1]
    off_topic = test.replace("The museum closes at six.", "Bread needs flour.")
    pytester.makepyfile(test_assistant=test, test_off_topic=off_topic)
    used = pytester.runpytest_subprocess("-v")
    used.assert_outcomes(passed=1, failed=1)
    used.stdout.fnmatch_lines(["test_assistant.py::* PASSED*"])
