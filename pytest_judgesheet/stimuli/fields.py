"""The named texts that go with a question: a reference, a context, a rubric."""

from collections.abc import Mapping
from typing import Self, cast

from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.records.lists import list_text


class Fields(frozendict[str, str]):
    """Texts by name. A list of passages or of chat messages is written out."""

    def __new__(cls, values: Mapping[str, object] = frozendict()) -> Self:
        texts = {name: _text(name, value) for name, value in values.items()}
        return cast("Self", super().__new__(cls, texts))


NO_FIELDS = Fields()


class HasFields:
    """Lets a field be read as an attribute: `task.context`."""

    fields: Fields

    def __getattr__(self, name: str) -> str:
        if name not in vars(self).get("fields", ()):
            raise AttributeError(f"{type(self).__name__} has no attribute or field {name!r}")
        return self.fields[name]


def _text(name: str, value: object) -> str:
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, list | tuple):
        return list_text(list(value))
    if isinstance(value, int | float):
        return str(value)
    raise JudgesheetError(
        f"The field {name} is a {type(value).__name__}. Give text, or a list of texts or messages."
    )
