"""Our one question besides a judge's own: whether a sentence claims anything at all.

It is asked without the context. Shown one, a small model took unrelated facts for remarks too.
"""

from pytest_judgesheet.judges.request import Messages, Reply

REMARK, FACT = "Greeting", "Fact"
_TASK = (
    f"Classify each text. Answer {FACT} if any part of it states a fact, figure, name, step or "
    f"code. Answer {REMARK} if all of it is only a courtesy, a heading or a remark about the reply "
    "itself.\n\n"
)
_EXAMPLES = {
    "Good morning, here is what I found.": REMARK,
    "The crossing lasts 40 minutes.": FACT,
    "Timetable:": REMARK,
    "Stir the flour into the butter.": FACT,
    "I could be mistaken, though I believe the following.": REMARK,
    "Gladly! Notes: Mara is the captain.": FACT,
    "Écrivez-moi si besoin.": REMARK,
    "Denby": FACT,
}


def messages(text: str) -> Messages:
    turns = []
    for example, kind in _EXAMPLES.items():
        turns += [("user", f"Text: {example}"), ("assistant", kind)]
    turns = [("user", _TASK + turns[0][1]), *turns[1:], ("user", f"Text: {text}")]
    return [{"role": role, "content": content} for role, content in turns]


def is_remark(reply: Reply) -> bool:
    """Any other reply leaves the sentence a claim."""
    return not reply.cause and reply.text.strip(" \n*.\"'").casefold() == REMARK.casefold()
