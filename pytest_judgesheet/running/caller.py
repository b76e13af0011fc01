"""The engine and journal of one judge, or of the criteria that are asked the same things."""

import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random

from pytest_judgesheet.config import line
from pytest_judgesheet.engine.engine import Engine
from pytest_judgesheet.engine.journal import NAME, Folder, Journal
from pytest_judgesheet.engine.limits import Dispatcher
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.findings.gates import SAY_WHERE
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.judges.replies.marks import Said
from pytest_judgesheet.judges.request import Cause, Entry, Readings, Reply, Request
from pytest_judgesheet.measure.rates import Arm
from pytest_judgesheet.running.recheck import journal_holds
from pytest_judgesheet.suites.suite import Suite
from pytest_judgesheet.text import listed, one_line

CHANGED = (
    "The judge no longer gives the answers in its journal, so none was reused and it was "
    "measured afresh."
)


class Caller:
    def __init__(
        self, selected: Mapping[Suite, Sequence[str]], folder: Folder, dispatcher: Dispatcher
    ) -> None:
        """`selected` has each judge's suite, with the metrics that are to be tested."""
        self._selected, self._folder = selected, folder
        judges = [suite.judge for suite in selected]
        settings, backend = judges[0].settings, judges[0].backend
        earlier = folder.journals() if settings.reuse else []
        journal = Journal(folder.path / NAME, backend.identity, earlier)
        self._trial = TrialPeriod(judges)
        self.engine = Engine(backend, journal, self._trial, dispatcher, settings)
        self._lock = threading.Lock()
        for suite in selected if judges[0].file else ():
            suite.notes.append(
                f"The calls and cost shown are for {listed([x.name for x in judges])} together, "
                f"since a request is paid once. The journal is {folder.path.name}/{NAME}."
            )

    def settle_journal(self, asker: Suite, *more: Arm) -> None:
        """Take over earlier replies, once the judge has been seen to give them still.

        `more` are arms that a test is about to draw, beside the selected ones.
        """
        journal = self.engine.journal
        with self._lock:
            try:
                holds = self._holds(asker, more) if journal.undecided else None
                if holds is not None:
                    journal.settle(holds)
                    self._folder.settle()
            except JudgesheetError as error:
                self.engine.stop(str(error))
                return
        for suite in self._selected if holds is False else ():
            suite.notes.append(CHANGED)

    def _holds(self, asker: Suite, more: Sequence[Arm]) -> bool | None:
        engine = self.engine
        # To check a failed trial's few replies would cost all that reusing them saves.
        if engine.backend.identity_is_complete or self._trial.would_now_pass(
            engine.journal.unread()
        ):
            return True
        # Any one criterion may have changed. With the same dice, they mostly ask the same again.
        seed, found = Random().random(), None
        for suite, metrics in self._selected.items():
            arms = [*suite.arms_for(metrics), *(more if suite is asker else ())]
            holds = journal_holds(suite, arms, engine, Random(seed))
            if holds is False:
                return False
            found = found or holds
        return found


RAISES = 3
UNREADABLE = 8
"""The first replies after which a run stops, if all were exceptions, or none could be read."""
_MOST_NAMES = 12
_MAY_BE_THE_SET_UP = (None, Cause.EMPTY, Cause.EXCEPTION)


class TrialPeriod:
    """Lasts until each of the judges that share an engine has read one reply."""

    def __init__(self, judges: Sequence[Judge]) -> None:
        self._judges = judges
        self._untried = list(judges)
        self.bad_replies: Counter[str] = Counter()
        """By arm. The next request is from another arm, in case that is why."""
        self._telling: list[Reply] = []

    @property
    def is_on_trial(self) -> bool:
        return bool(self._untried)

    def hear(self, request: Request, reply: Reply) -> tuple[Readings, str | None]:
        readings, objection = {}, None
        for judge in self._judges:
            said = judge.said(reply)
            # They may agree now, but asking costs least before a later reply sets them apart.
            if said.has_several_names and (said.reading is None or judge in self._untried):
                said, objection = Said(None), objection or _which_name(judge, reply, said)
            readings[judge.criterion] = said.reading
            if judge in self._untried and isinstance(said.reading, str):
                objection = objection or _lacks_odds(judge, reply)
        if self._untried and not objection:
            objection = self._try(request, reply, readings)
        return readings, objection

    def hear_again(self, entry: Entry) -> str | None:
        for judge in self._judges:
            if (said := judge.said_in(entry)).reading is None and said.has_several_names:
                return _which_name(judge, entry.reply, said)
        return None

    def would_now_pass(self, replies: Sequence[Reply]) -> bool:
        """Whether these are the few replies that stopped a trial, and now read."""
        readings = (judge.said(reply).reading for judge in self._judges for reply in replies)
        return 0 < len(replies) <= UNREADABLE and None not in readings

    def _try(self, request: Request, reply: Reply, readings: Readings) -> str | None:
        unread = [judge for judge in self._untried if readings[judge.criterion] is None]
        self._untried = unread if reply.cause in _MAY_BE_THE_SET_UP else []
        self.bad_replies[request.arm] += 1
        # A sound judge may have nothing to say of blank answers, so those alone stop nothing.
        if "".join(request.answers).strip():
            self._telling.append(reply)
        if not (self._untried and self._telling):
            return None
        text, judge = one_line(self._telling[-1].text, 300), self._untried[0]
        if sum(each.cause is Cause.EXCEPTION for each in self._telling) >= RAISES:
            return (
                f"The judge raised on each of its first {RAISES} comparisons: {text}. Fix the "
                "function, or what it needs."
            )
        if self.bad_replies.total() >= UNREADABLE:
            return (
                f"None of the judge's first {UNREADABLE} replies could be read{_for(judge)}. One "
                f'was "{text}", where {judge.backend.expects} was expected. Have the judge give '
                f"that, or {SAY_WHERE}"
            )
        return None


def _lacks_odds(judge: Judge, reply: Reply) -> str | None:
    if judge.settings.threshold is None or judge.lean_of(reply) is not None:
        return None
    return (
        f"--judge-threshold needs the probability of a verdict, and this reply of {judge.name} "
        f'came with none: "{one_line(reply.text, 300)}". Use a server that gives logprobs, or '
        "leave the option out."
    )


def _which_name(judge: Judge, reply: Reply, said: Said) -> str:
    """The reason to stop at a reply whose marks stand under several names."""
    names = [one_line(name, 80) for name in said.names]
    # One item of a list is never the verdict on the whole.
    choices = [name for name in names if not any(map(str.isdigit, name.split(".")))]
    lines = "".join(f"\n  {line('verdict', name)}" for name in choices[:_MOST_NAMES])
    ask = 'ask the judge for one overall verdict, such as a last line "Final verdict: …".'
    found = (
        f"A reply has marks under several names ({', '.join(names[:_MOST_NAMES])}), and any of "
        f'them could be the verdict{_for(judge)}: "{one_line(reply.text, 300)}".'
    )
    if not choices:
        return f"{found} They are the items of a list, so {ask}"
    return (
        f"{found} If none is, {ask} Otherwise add --judge-reuse, which keeps the replies so far, "
        "and the line for the one that is. A reply without that name is then invalid, so the "
        f"prompt should ask for it:{lines}"
    )


def _for(judge: Judge) -> str:
    return judge.criterion and f" for the criterion {one_line(judge.criterion)}"
