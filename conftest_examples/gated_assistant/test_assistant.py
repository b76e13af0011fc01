from pathlib import Path

import pytest
from assistant import reply

QUESTIONS = Path(__file__).with_name("questions.txt").read_text("utf-8").splitlines()


@pytest.fixture
def answers():
    return [reply(question) for question in QUESTIONS]


def test_answers_are_grounded(certified, answers):
    certified("grounded.yaml").assert_rate(answers, at_least=0.9)


def test_the_warranty_is_not_made_up(certified):
    certified("grounded.yaml").assert_passes(**reply("How long is the warranty?"))
