"""Splitting an answer into points or claims: its list items, and the sentences of its prose."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,}|\$\$(?=\s*$))")
_ITEM = re.compile(
    r"\s*(?:[-*+–]\s+|[•・●○■◆①-⑳]\s*|\(?(?:[0-9]{1,3}|[a-z])[.)]\s+|[A-Z]\)\s+|[IVX]{2,4}\.\s+"
    r"|[（(]?\d{1,3}[.．、)）](?=[^\x00-\x7f０-９]))"
)
_HEADING = re.compile(r"#{1,6}\s+(.*)|\*\*([^*]*[^*.!?。])\*\*$|_([^_]*[^_.!?。])_$|【([^】]*)】$")
_RULE = re.compile(r"[-*_=]{3,}")
_CJK = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
_INLINE_NUMBER = re.compile(r"(?<!\S)\(?([0-9]{1,2})[.)]\s+")
# The first branch consumes code, links and brackets, since a stop inside them ends nothing.
_STOP = re.compile(
    r"`[^`]{1,200}`|https?://[!-~]*[\w/]|「[^「」]*」|『[^『』]*』|（[^（）]*）|\([^()]*[^().!?]\)"
    r"|(?P<wide>(?:[。！？]+|．(?!\d)|[!?](?=[ぁ-ヿ一-鿿]))[」』）]*)"
    r"|(?P<narrow>[.!?।؟][\"'”’)\]*]{0,3})(?=\s)"
)
_WORD_BEFORE = re.compile(r"[\w.]*$")
_AFTER = re.compile(r"\s*(\w*|\S)")
# These run on into a name or a number. One that can end a sentence, as "etc." can, is told by
# the case of the next word.
_ABBREVIATION = re.compile(
    r"(?i:mrs?|ms|dr|prof|st|mt|sr|jr|gen|rev|sen|gov|capt|lt|col|sgt|vs|cf|viz|approx|ca|bzw)"
    r"|e\.g|i\.e|E\.g|z\.B|d\.h|[A-Z](?:\.[A-Z])*"
)
_BEFORE_NUMBER = re.compile(
    r"(?i:nos?|figs?|eqs?|vol|ch|sec|art|pp?|al|est|max|min"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)"
)
_OPENER = re.compile(r"The|This|That|These|It|Its|They|There|We|You|He|She|An?|In|If|But|Then")
_LEAD_IN = re.compile(
    r"[:：]\*{0,2}$|^(?:Sure|Certainly|Of course)[.!]$|as follows\.$"
    r"|(?:以下|次)の(?:通り|とおり|ような)"
)
_STOPS = (".", "!", "?", "。", "！", "？")
_WRAPPED_AT = 60
_AROUND_JSON = re.compile(r"\A\s*```\w*|```\s*\Z")


@dataclass
class _Block:
    kind: Literal["prose", "item", "heading", "verbatim"]
    lines: list[str] = field(default_factory=list)
    indent: int = 0


def claims_in(answer: str, is_remark: Callable[[str], bool] = lambda text: False) -> list[str]:
    """Its points, each of which can be judged alone. JSON stays whole.

    What leads into a whole sentence, a table or code is left out where it is only a remark.
    """
    if is_json(answer):
        return [answer]
    claims = (_without_remarks(parts, is_remark) for parts in _points(answer, repeat_lead=True))
    return list(dict.fromkeys(claims))


def _without_remarks(parts: list[str], is_remark: Callable[[str], bool]) -> str:
    last = max((n for n, part in enumerate(parts) if _stands_alone(part)), default=0)
    kept = (n for n in range(last) if _is_verbatim(parts[n]) or not is_remark(parts[n]))
    return _join(parts[next(kept, last) :]).strip()


def _stands_alone(part: str) -> bool:
    return _is_verbatim(part) or part.endswith(_STOPS)


def _is_verbatim(part: str) -> bool:
    return part.startswith("\n")


def is_json(answer: str) -> bool:
    try:
        return isinstance(json.loads(_AROUND_JSON.sub("", answer)), dict | list)
    except ValueError, RecursionError:
        return False


def split_reference(reference: str) -> list[str]:
    """The points, in order. No word is lost."""
    return [_join(parts).strip() for parts in _points(reference, repeat_lead=False)]


def _points(text: str, repeat_lead: bool) -> list[list[str]]:
    """The parts of each point.

    A heading or a lead-in says nothing alone, so it joins the next point. A code block, a table or
    a repeated sentence joins the point before it. With `repeat_lead`, what leads into a list joins
    each of its items, and a repeated sentence is left out.
    """
    points: list[list[str]] = []
    lead: list[str] = []
    said: set[str] = set()
    list_lead: list[str] = []
    for block in _blocks(text):
        if block.kind == "verbatim":
            if lead or not points:
                points.append(lead)
                lead = []
            points[-1].append("\n" + "\n".join(block.lines))
            continue
        if block.kind != "item":
            list_lead = []
        elif repeat_lead:
            list_lead = lead[-1:] or list_lead
            lead = lead or [*list_lead]
        for piece in _pieces(block):
            lead.append(piece)
            if _LEAD_IN.search(piece) or not any(map(str.isalnum, piece)):
                continue
            seen = gist(_join(lead) if repeat_lead else piece)
            if seen not in said:
                points.append(lead)
            elif not repeat_lead:
                points[-1] += lead
            said.add(seen)
            lead = []
    if lead and points:
        points[-1] += lead
    return [parts for parts in points or [lead] if parts]


def gist(text: str) -> str:
    """What is left of a point without its case, spacing and final stop."""
    return " ".join(text.casefold().split()).rstrip(".。")


def _blocks(text: str) -> list[_Block]:
    blocks = [_Block("prose")]
    fence = ""
    previous = ""
    for raw in text.splitlines():
        line, last = raw.strip(), blocks[-1]
        indent = len(raw) - len(raw.lstrip())
        if fence:
            last.lines.append(raw)
            fence = "" if line.startswith(fence) and not line.strip(fence) else fence
        elif opening := _FENCE.match(raw):
            fence = opening[1]
            blocks.append(_Block("verbatim", [raw]))
        elif line.startswith("|"):
            blocks.append(_Block("verbatim", [line]))
        elif not line or _RULE.fullmatch(line):
            line = ""
        elif last.kind == "item" and indent > last.indent:
            last.lines.append(line)
        elif item := _ITEM.match(line):
            blocks.append(_Block("item", [line[item.end() :]], indent))
        elif heading := _HEADING.match(line):
            blocks.append(_Block("heading", [heading[heading.lastindex or 0]]))
        elif last.kind in ("prose", "item") and _runs_on(previous, line):
            last.lines.append(line)
        else:
            blocks.append(_Block("prose", [line]))
        previous = line
    return blocks


def _runs_on(previous: str, line: str) -> bool:
    """Whether a line break only wraps the text, as opposed to ending a point with no stop."""
    if not previous or previous.endswith(_STOPS):
        return False
    return line[0].islower() or previous.endswith((",", "、")) or len(previous) >= _WRAPPED_AT


def _pieces(block: _Block) -> list[str]:
    text = _join(block.lines)
    if block.kind == "heading":
        return [text.rstrip(":：") + ":"]
    if block.kind == "item":
        return _numbered(text, 2) if text else []
    items = _numbered(text, 1)
    return [*_sentences(items[0]), *items[1:]]


def _numbered(text: str, first: int) -> list[str]:
    """Split a list typed on one line: "Steps: 1. Mix. 2. Bake."."""
    cuts = [0]
    for number in _INLINE_NUMBER.finditer(text):
        before = text[max(0, number.start() - 2) : number.start()].strip()
        if int(number[1]) == first + len(cuts) // 2 and before in ("", ":", ".", ";", ",", "。"):
            cuts += number.span()
    if first + len(cuts) // 2 <= 2:
        return [text]
    cuts.append(len(text))
    return [text[start:end].strip() for start, end in zip(cuts[::2], cuts[1::2], strict=True)]


def _sentences(text: str) -> Iterator[str]:
    start = 0
    for stop in _STOP.finditer(text):
        if stop["wide"] or (stop["narrow"] and _ends_sentence(text, stop)):
            yield text[start : stop.end()].strip()
            start = stop.end()
    if rest := text[start:].strip():
        yield rest


def _ends_sentence(text: str, stop: re.Match[str]) -> bool:
    after = _AFTER.match(text, stop.end())
    before = _WORD_BEFORE.search(text[max(0, stop.start() - 12) : stop.start()])
    assert after and before
    word, following = before[0], after[1]
    # "pH" and "iOS" can open a sentence.
    if following.islower():
        return False
    if stop[0] != ".":
        return True
    if _ABBREVIATION.fullmatch(word):
        return word.isupper() and bool(_OPENER.fullmatch(following))
    return not (following[:1].isdigit() and _BEFORE_NUMBER.fullmatch(word))


def _join(parts: list[str]) -> str:
    joined: list[str] = []
    for part in filter(None, parts):
        if joined and not _is_verbatim(part):
            unspaced = _CJK.match(joined[-1][-1]) and _CJK.match(part)
            joined.append("\n" if _is_verbatim(joined[-1]) else "" if unspaced else " ")
        joined.append(part)
    return "".join(joined)
