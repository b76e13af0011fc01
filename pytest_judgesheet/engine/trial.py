"""A judge's first replies, which show whether it is set up at all."""

from collections import Counter

from pytest_judgesheet.config import line
from pytest_judgesheet.judges.backend import Backend, Cause, Reply
from pytest_judgesheet.judges.replies.marks import Said
from pytest_judgesheet.judges.request import Request
from pytest_judgesheet.text import one_line

RAISES = 3
UNREADABLE = 8
SAY_WHERE = "name its key or heading with --judge-verdict, or its form with --judge-format."
_MOST_NAMES = 12


class Trial:
    """Lasts until one reply can be read. Meanwhile one request goes at a time."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.going = True
        self.arms: Counter[str] = Counter()
        """The bad replies in each arm. The next request is from another, in case that is why."""

    def answered(self, request: Request, reply: Reply, said: Said) -> str | None:
        """Take in a reply. Returns the reason to stop, if it is time to."""
        if said.reading is not None or reply.cause not in (None, Cause.EMPTY, Cause.EXCEPTION):
            self.going = False
        elif "".join(request.answers).strip():
            self.arms[request.arm] += 1
            if reply.cause is Cause.EXCEPTION and self.arms.total() >= RAISES:
                return (
                    f"The judge raised on each of its first {RAISES} comparisons: "
                    f"{one_line(reply.text, 300)}. Fix the function, or what it needs."
                )
            if self.arms.total() >= UNREADABLE:
                return (
                    f"None of the judge's first {UNREADABLE} replies could be read. One was "
                    f'"{one_line(reply.text, 300)}", where {self._backend.expects} was expected. '
                    f"Have the judge give that, or {SAY_WHERE}"
                )
        return None


def which_name(reply: Reply, said: Said) -> str:
    """The reason to stop at a reply whose marks stand under several names."""
    names = [one_line(name, 80) for name in said.names]
    # One item of a list is never the verdict on the whole.
    choices = [name for name in names if not any(map(str.isdigit, name.split(".")))]
    lines = "".join(f"\n  {line('verdict', name)}" for name in choices[:_MOST_NAMES])
    ask = 'ask the judge for one overall verdict, such as a last line "Final verdict: …".'
    found = (
        f"A reply has marks under several names ({', '.join(names[:_MOST_NAMES])}), and any of "
        f'them could be the verdict: "{one_line(reply.text, 300)}".'
    )
    if not choices:
        return f"{found} They are the items of a list, so {ask}"
    return (
        f"{found} If none is, {ask} Otherwise add --judge-reuse, which keeps the replies so far, "
        f"and the line for the one that is:{lines}"
    )
