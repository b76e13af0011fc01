"""Whether a pairwise prompt lets the judge declare a tie.

A wrong "no" would stop a sound judge from being measured, while a wrong "yes" costs a few calls.
So the answer is "no" only where we can read the prompt and find no offer in it.
"""

import re

from pytest_judgesheet.judges.replies.labels import TIE, VERDICT_KEYS, plain, reading_of

_LABEL = re.compile(r"\[\[([^\[\]\n]{1,24})\]\]|(?<![a-zA-Z])[\"'`“「]([\w =|/()-]{1,40})[\"'`”」]")
# Keys, and the values of those that hold no verdict: "confidence": "high" | "low"
_OTHER_JSON = re.compile(
    rf"[\"'](?:{VERDICT_KEYS})[\"'] ?:"
    r"|[\"']\w+[\"'] ?:(?:(?: or|,| ?[|/])? ?[\"'][^\"'\n]*[\"'](?! ?:))*",
    re.I,
)
_UNQUOTED_THIRD = re.compile(rf"\bA(?:, ?| ?[|/] ?| or )B(?:,? or |, ?| ?[|/] ?)(C|(?i:{TIE}))\b")
_DICTATES = re.compile(r"(?i)\b(?:reply|respond|answer|say|output|return|write)(?: with)? [\"'`“]")
_NO_TIE = re.compile(rf".*\b[ab12]\b|{VERDICT_KEYS}|reason|expla|ration|analy|confid|error|invalid")
_OFFER = re.compile(
    rf"\b(?!both\b|same\b(?! quality)|none\b|equally(?: likely|[.,]))(?:{TIE}|ties|equal\w+"
    r"|comparable|similar|identical|indistinguishable|unsure|undecided|abstain|too close|as good"
    r"|if both|on (?:a )?par|(?:are|is|about) (?:the same|even)|A ?= ?B|(?-i:C(?![+#]))"
    r"|can(?:not|'t) (?:decide|tell|choose)|no (?:clear )?(?:preference|winner|difference))\b"
    r"|\b(?:otherwise|null)\b|\bA, B,? or \S"
    r"|\b(?:B\W{0,3}(?: or)?|say|write|reply(?: with)?) (?:both|same|none|[D-Z0])\b",
    re.I,
)
# "No ties", "ties are not allowed", "even if they are equal"; but not "no tie unless".
_BAN = re.compile(
    r"(?:(?:\bno|\bnever|\bnot|n't|\bavoid)"
    r"(?: (?:say|answer|reply|output|declare|call|allowed|to|it|a|both /|they|are))*"
    r" \W?(?:ties?|neither|equal)\b|\bties? (?:is|are) (?:not|never|forbidden|prohibited))"
    r"(?![^.\n]{0,80}\b(?:unless|except|only|just|if|when|too|lightly)\b)"
    r"|\beven (?:if|when) \w+ (?:\w+ )?(?:are|seem) \w+",
    re.I,
)
_ENGLISH = re.compile(r"\b(?:the|which|better|with|and|only|reply|say|you|or|if)\b")


def tie_labels(wording: str) -> tuple[str, ...]:
    """The labels that the prompt offers beside those of the two slots, the known ones first."""
    known: list[str] = _UNQUOTED_THIRD.findall(wording)
    others: list[str] = []
    for sentence in re.split(r"\.\s|\n\n|。", _OTHER_JSON.sub(" ", _BAN.sub(" ", wording))):
        found = "|".join(bracketed or quoted for bracketed, quoted in _LABEL.findall(sentence))
        labels = {label.strip(): reading_of(label, ("C",)) for label in re.split("[|/]", found)}
        known += [label for label, said in labels.items() if said == "tie"]
        if {"first", "second"} <= set(labels.values()) or _DICTATES.search(sentence):
            others += [label for label, said in labels.items() if not isinstance(said, str)]
    short = (label for label in others if 0 < len(label.split()) <= 2)
    return tuple(dict.fromkeys(known + [x for x in short if not _NO_TIE.match(plain(x))]))[:8]


def offers_tie(wording: str) -> bool:
    """False only where the prompt leaves no third way."""
    if tie_labels(wording) or _OFFER.search(_BAN.sub(" ", wording)):
        return True
    if marks := re.findall(r"\[\[(.{1,24}?)\]\]", wording):  # The same in every language.
        return any(reading_of(mark) not in ("first", "second") for mark in marks)
    has_other_letters = any(each.isalpha() and not each.isascii() for each in wording)
    return has_other_letters or len(set(_ENGLISH.findall(wording.lower()))) < 2
