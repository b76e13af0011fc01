"""The placeholders of a prompt, as common evaluation tools spell them."""

import re
from collections.abc import Collection, Mapping

from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.judges.fields import PLACEHOLDER, ROLES, Inputs, key_of, line_to_add
from pytest_judgesheet.text import one_line

TEMPLATE_CODE = re.compile(
    r"\{%-? ?(?:if|for|set|include|raw)\b|\{\{ ?(?:[#^]\w|[\w.\[\]]{1,60} ?\| ?[a-z]{2})"
)

_ANSWER = (
    r"(?:orig|actual|generated|candidate|model|assistant|llm|ai)?"
    r"(?:answer|response|output|completion|prediction|candidate|submission|generation|solution"
    r"|summary|reply)s?"
)
_SPELLINGS = {
    "question": r"(?:orig|original|user)?(?:question1?|inputs?|instruction|prompt|query(?:str)?"
    r"|task|problem|request)|usermessage",
    "answer_a": rf"(?:{_ANSWER}|text)(?:a|1|one)|(?:first|(?:model|assistant)[a1]){_ANSWER}",
    "answer_b": rf"(?:{_ANSWER}|text)(?:b|2|two)|(?:second|(?:model|assistant)[b2]){_ANSWER}",
    "answer": _ANSWER,
}
_PART_OF_THE_REPLY = re.compile(
    r"(?:your|short|brief|final)?(?:.|why|reason(?:ing)?|explanation|rationale|justification"
    r"|feedback|verdict|winner|choice|score|rating|label|grade|letter|number|yesorno)(?:here)?"
)


def find_placeholders(text: str) -> dict[str, bool]:
    """Each placeholder as it is written, and whether it must be filled.

    Only a gap in the reply that the prompt shows, such as {reason}, and LaTeX may stay text.
    """
    without_latex = re.sub(r"\\[a-zA-Z]{2,}(?:\{\w+\})+", "", text)
    return {
        written: written in without_latex and not _PART_OF_THE_REPLY.fullmatch(key_of(written))
        for written in (match[0] for match in PLACEHOLDER.finditer(text))
    }


def looped_answers(looped: Collection[str]) -> str | None:
    """The variable, among those that a template loops over, that lists the answers."""
    return min((name for name in looped if re.fullmatch(_ANSWER, key_of(name))), default=None)


def inputs_of(source: str, names: Mapping[str, bool], field: Mapping[str, str]) -> Inputs:
    """What fills each placeholder. A definition wins over what a spelling suggests."""
    keys = {key_of(name): name for name in names}
    defined = {key_of(name): text for name, text in field.items() if key_of(name) in keys}
    spelt: dict[str, str] = {}
    # Two texts may both show the question, but the answer is never its own reference.
    claimed = {*keys, *({"answer"} & set(map(key_of, defined.values())))}
    for key, name in keys.items():
        role = None if key in defined or key in ROLES else _role(key, keys)
        # Beside {question} itself, {task} is a field.
        if role and key_of(role) not in claimed and (other := spelt.setdefault(role, name)) != name:
            raise BadSetting(
                f"{source} has both {other} and {name}, and either could be {{{role}}}. Define "
                f"the one that is not, as in {line_to_add(name, 'TEXT')}."
            )
    guessed = {key_of(name): f"{{{role}}}" for role, name in spelt.items()}
    inputs = Inputs(source, names, guessed | defined)
    _check_answers(inputs)
    return inputs


def _role(key: str, used: Collection[str]) -> str | None:
    # A pair may be counted from 0, or be LangChain's `prediction` and `prediction_b`.
    if re.fullmatch(f"{_ANSWER}0", key) or (key == "prediction" and "predictionb" in used):
        return "answer_a"
    if re.fullmatch(f"{_ANSWER}1", key) and key[:-1] + "0" in used:
        return "answer_b"
    return next((role for role, names in _SPELLINGS.items() if re.fullmatch(names, key)), None)


def _check_answers(inputs: Inputs) -> None:
    shown = inputs.roles - {"question"}
    if shown in ({"answer"}, {"answer_a", "answer_b"}):
        return
    if "answer" in shown:
        raise BadSetting(
            f"{inputs.judge} has a placeholder for scoring one answer, and also one for comparing "
            "two. Keep either {answer}, or {answer_a} and {answer_b}, and define any other with "
            "--judge-field='NAME=TEXT'."
        )
    role = "{answer}" if not shown else "{answer_b}" if "answer_a" in shown else "{answer_a}"
    unknown = [x for x in inputs.names if key_of(x) not in {*ROLES, *inputs.definitions}]
    raise BadSetting(
        f"{inputs.judge} is missing the placeholder {role}. A prompt needs {{answer}}, or "
        "{answer_a} and {answer_b}. Where it has another name, add "
        f"{line_to_add('NAME', role)}."
        + (f" Not recognised: {one_line(', '.join(unknown), 300)}." if unknown else "")
    )
