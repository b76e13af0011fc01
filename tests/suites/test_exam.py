"""The exam stays the same unless it is changed on purpose.

A journal is reused by its keys, and a baseline compared on its draws, so a rename or a tidier loop
must move neither. After a change that is meant, put the new values here, and tell users.
"""

import hashlib
import json

import pytest

# A simulated judge with its options: its calls, and a digest of their keys and verdicts.
EXAMS = {
    "sim:ideal profile=quick": (470, "51eff8f90b72"),
    "sim:ideal profile=standard": (1581, "1f36f0635c37"),
    "sim:ideal profile=paper": (840, "6d6264d195dd"),
    "sim:coin profile=quick": (155, "9ab1665f021f"),
    "sim:scorer profile=quick": (624, "49252cf292e2"),
    "sim:scorer profile=standard": (1580, "a714cac94060"),
    "sim:grader profile=quick": (324, "e141f7cc8885"),
    "sim:grader profile=standard": (1040, "9d04386d95f6"),
    "sim:coin profile=quick both-orders strict": (294, "a89969771c0a"),
}


@pytest.mark.parametrize("exam", EXAMS)
def test_the_requests_and_verdicts_are_as_recorded(judged, exam):
    spec, *options = exam.split()
    run = judged(f"--judge={spec}", *(f"--judge-{option}" for option in options))
    counted = (call for call in run.journal if call["arm"] not in ("shrink", "inquiry"))
    calls = sorted((call["key"], str(call["verdict"])) for call in counted)
    assert (len(calls), hashlib.sha256(json.dumps(calls).encode()).hexdigest()[:12]) == EXAMS[exam]
