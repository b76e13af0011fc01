"""The reply formats. Each says what a mark looks like."""

import re

from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.judges.replies.labels import (
    NOUN,
    SCORE,
    TIE,
)
from pytest_judgesheet.judges.replies.regex_format import PREFIX, compile_pattern
from pytest_judgesheet.text import did_you_mean, one_line

LABELS = "labels"
"""In place of a format, where a reply is read by the user's labels alone."""

NO_SYNTAX = (LABELS, "json", "letter", "number")
"""The formats whose marks are told by their names, and not by brackets or a phrase."""
ONLY_VERDICTS = ("mt-bench", "arena-hard", "llmbar", "letter")

_PAD = r"[ *_`\"'“”]{0,8}"
_LINE = rf"^(?! {{0,8}}```)#{{0,4}}{_PAD}"
_LINE_END = rf"(?={_PAD}[.!。]?{_PAD}$)"
_COLON = rf"(?:{_PAD}:|>){_PAD}\s{{0,8}}{_PAD}"
_IS = rf"(?:{_COLON}| is:?\s{{1,8}}{_PAD})"
_END = (
    r"(?:$|[.!。](?!\d)|</|\b(?:because|since|is better)\b| [(\[][\w ]{3,60}[)\]]\.? ?$"
    r"|[,;|] [\w ]{1,40}:)"
)
_REST = rf"((?:(?!{_END}).)*)"
_BRACKETS = r"\[\\?\[(?!\[)"
_OUTPUT = r"(Output ?\([ab]\))"
_BETTER = r"(?:better|best|preferred|preferable|superior)\b"
_IS_BETTER = rf"{_PAD} is (?:(?:an?|the|much|far|still|considered|\w+ly) ){{0,3}}{_PAD}{_BETTER}"

# The shapes of a mark. The first group holds its label; a shape without one is unreadable.
SHAPES = {
    "json": (),
    "mt-bench": (rf"{_BRACKETS}(?:([^\[\]\\\n]*)\\?\]\\?\])?",),
    "arena-hard": (rf"{_BRACKETS}(?: ?([AB] ?[<>=]{{1,2}} ?[AB]|tie) ?\\?\]\\?\])?",),
    "llmbar": (
        rf"Output ?\([ab]\){_PAD} n?or {_PAD}Output ?\([ab]\){_IS_BETTER}",
        rf"{_OUTPUT}{_IS_BETTER}",
        rf"{_LINE}(Output ?\([ab]\)|tie){_LINE_END}",
        rf"(?<=[:>】]){_PAD}(Output ?\([ab]\)|tie)(?={_PAD}(?:$|[.!。]|</))",
        rf"(?:{_BETTER}(?: \w{{1,12}}){{0,6}}|decision|answer){_IS}{_OUTPUT}(?={_PAD}{_END})",
        rf"(?:verdict{_IS}|\bit(?: i|'|’)s a )(Output ?\([ab]\)|tie)(?={_PAD}{_END})",
    ),
    "prometheus": (rf"\[RESULT\]{_PAD}:?\s{{0,8}}{_PAD}(?:Score:? ?)?{_REST}",),
    "rating": (
        rf"(?<![a-z\])]){_BRACKETS}([^\[\]\\\n]*)\\?\]\\?\]",
        _BRACKETS,
        rf"\brating{_IS}\[([^\[\]\n]*)\]",  # MT-Bench's own reader takes single brackets too.
    ),
    "letter": (
        rf"\b(?:verdict|winner|final (?:answer|choice|decision)){_COLON}{_REST}",
        rf"\b(?:verdict|winner|answer|choice|decision|{_BETTER}(?: {NOUN})?){_IS}"
        rf"(?=(?:{NOUN} )?[(\[]?(?:(?-i:[ABC])|[abc]{_LINE_END}|{TIE})\b){_REST}",
        rf"{_LINE}[(\[]?([ABC]|tie|(?:{TIE}|{NOUN} [AB])(?=\W{{0,8}}\Z))[)\]]?{_LINE_END}",
    ),
    "number": (
        rf"(?<![a-z])(?:score|rating)(?:{_COLON}| is:? {_PAD}(?=-?\.?\d)){_REST}",
        rf"{_LINE}({SCORE}(?:[,-]\d+)?)(?={_PAD}$|\.{_PAD}\s{{0,8}}\Z)",
    ),
}


def check_format(name: str) -> None:
    """Raise JudgesheetError unless `parse_reply` knows the format."""
    if name.startswith(PREFIX):
        compile_pattern(name)
    elif name not in SHAPES:
        raise JudgesheetError(
            f'There is no reply format "{one_line(name)}".{did_you_mean(name, SHAPES)} '
            f"Use one of {', '.join(SHAPES)} or {PREFIX}PATTERN."
        )


def first_clause(text: str) -> str:
    return re.split(_END, text, maxsplit=1)[0]
