"""The question of a task, a pair or an example."""

from pytest_judgesheet.records.lists import role_of
from pytest_judgesheet.records.record import Record, Value

QUESTION_FIELDS = {"question": ("prompt", "query"), "instruction": (), "input": ()}
SPARE_QUESTIONS = ("user_input", "messages", "conversations", "conversation")


def question_field(record: Record) -> str:
    """The field with the question, or with its first part."""
    field = record.first(*QUESTION_FIELDS, *SPARE_QUESTIONS) or "question"
    is_unsaid = field == "question" and "question" not in record.layout.chosen
    if is_unsaid and (other := record.first("instruction", "input")):
        raise record.error(
            f"Two fields give the question, one of them {other}. Rename one, or choose with "
            "--judge-column=question=COLUMN."
        )
    return field


def question_roles(record: Record) -> dict[str, str]:
    """The fields that `question_of` reads, each with that role."""
    field = question_field(record)
    return dict.fromkeys((field, "input") if field == "instruction" else (field,), "question")


def ending_reply(record: Record, field: str) -> tuple[list[Value], list[Value]] | None:
    """The turns before a conversation's last assistant turn, and that turn."""
    chat = record.messages(field) or []
    replies = [number for number, turn in enumerate(chat) if role_of(turn) == "assistant"]
    return (chat[: replies[-1]], [chat[replies[-1]]]) if replies else None


def question_of(record: Record, *, chat: bool = False, needed: bool = True) -> str:
    """The question. With `chat`, and in a spare field, a cell may spell a list of messages."""
    field = question_field(record)
    if not needed and record.fields.get(field) is None:
        return ""
    messages = record.messages(field) if chat or field in SPARE_QUESTIONS else None
    question = record.written(messages or record.value(field), field).strip()
    if field == "instruction":
        question += "\n\n" + record.written(record.fields.get("input") or "", "input")
    if needed and not question.strip():
        raise record.error("The question is empty. Fill it in, or remove the record.")
    return question.strip()
