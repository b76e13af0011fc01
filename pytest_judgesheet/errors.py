"""The errors that users are meant to see."""

MAX_REPLY_BYTES = 8_000_000
"""Many times the longest reply that a model can write."""
TOO_LARGE = f"a reply of over {MAX_REPLY_BYTES // 10**6} MB"


class JudgesheetError(Exception):
    """The base of them all. The message gives the cause, then the remedy."""


class BadSetting(JudgesheetError):
    """An option whose value cannot be used. It is raised before any call."""


class Unanswered(JudgesheetError):
    """A request that will get no answer in this run. It says nothing about the judge."""


def chain_of(error: BaseException) -> list[BaseException]:
    """The error, and those that led to it."""
    chain = [error]
    while (inner := chain[-1].__cause__ or chain[-1].__context__) and inner not in chain:
        chain.append(inner)
    return chain
