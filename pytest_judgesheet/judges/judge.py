"""A judge as it is deployed: the one object that is asked, whatever for."""

import shlex
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from pytest_judgesheet.config import MEASURES, OPTIONS, Settings, line
from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.judges.asking import (
    Askable,
    BothOrders,
    ByScore,
    Call,
    Later,
    Margin,
    Once,
    OneAtATime,
    Send,
    Strict,
    requests_in,
)
from pytest_judgesheet.judges.backend import Backend
from pytest_judgesheet.judges.fields import key_of
from pytest_judgesheet.judges.replies.marks import Said
from pytest_judgesheet.judges.request import Entry, Reply, Request
from pytest_judgesheet.kinds import JudgeKind
from pytest_judgesheet.stimuli.files.columns import is_bookkeeping
from pytest_judgesheet.stimuli.pair import Shown
from pytest_judgesheet.text import digest


@dataclass(frozen=True, eq=False)
class Judge:
    """What answers, and the settings under which it is asked."""

    name: str
    """As in test ids."""
    settings: Settings
    backend: Backend
    arguments: tuple[str, ...] = ()
    """The options that would measure it again."""
    file: str = ""
    criterion: str = ""
    """For one of a judge file's criteria, the file's stem and its name there."""
    path: Path | None = None
    """Its judge file, if it has one."""

    def __post_init__(self) -> None:
        settings = self.settings
        if settings.strict and not self.takes_strict:
            raise BadSetting(
                f"--judge-strict adds to a pairwise prompt, and we hold none for {self.name}. "
                "Leave it out."
            )
        if not self.kind.ranks and not (settings.measures or self.backend.measures):
            raise BadSetting(
                f"{self.name} is a grader, and must say what it measures, since that decides which "
                f"answers it has to fail. Choose from {', '.join(MEASURES)}, and add "
                f'{line("measures", "NAME")} or @grader(measures="NAME").'
            )
        if self.settings.max_cost and self.backend.price is None:
            raise BadSetting(
                f"--judge-max-cost cannot be kept: no price is known for {self.name}. Use "
                "--judge-max-calls, or give a provider's model its price with "
                "--judge-param=input_cost_per_token=… and --judge-param=output_cost_per_token=…."
            )

    def ask(self, request: Request, send: Send) -> Later[Call]:
        return self._wrapped.ask(request, send)

    @cached_property
    def _wrapped(self) -> Askable:
        """From the inside out."""
        judge: Askable = Once(lambda entry: self.said_in(entry).reading)
        if not self.kind.side_by_side:
            judge = OneAtATime(judge)
        if self.kind.scores:
            judge = Margin(ByScore(judge, self.scale), self.margin)
        if self.settings.both_orders:
            judge = BothOrders(judge)
        if self.settings.strict:
            judge = Strict(judge)
        return judge

    def said(self, reply: Reply) -> Said:
        return Said(None) if reply.cause else self._said(reply.text)

    def said_in(self, entry: Entry) -> Said:
        """Masking changes no verdict. What an earlier run could not read is tried again."""
        if self.criterion in entry.unmasked:
            reading = entry.unmasked[self.criterion]
            if reading is not None or not entry.reused:
                return Said(reading)
        return self.said(entry.reply)

    @cached_property
    def _said(self) -> Callable[[str], Said]:
        """A reply is read for the journal, for its draw and for the datasheet."""
        return cache(self.backend.said)

    @property
    def kind(self) -> JudgeKind:
        return self.backend.kind

    @property
    def measures(self) -> str:
        return self.settings.measures or self.backend.measures or "quality"

    @property
    def scale(self) -> tuple[float, float] | None:
        """A scorer's worst score and its best, where they are known."""
        return (self.settings.scale or self.backend.scale) if self.kind.scores else None

    @property
    def margin(self) -> float:
        """The largest difference of two scores that is a tie."""
        given = self.settings.margin if self.kind.scores else None
        return self.backend.margin if given is None else given

    @property
    def better(self) -> str:
        """Which of its results is the better one, as a datasheet's range says it."""
        if self.kind.scores:
            return "lower" if self.scale and self.scale[1] < self.scale[0] else "higher"
        return "the winner" if self.kind.side_by_side else "pass"

    @property
    def takes_strict(self) -> bool:
        prompt = self.backend.prompt
        can_be_told = self.backend.simulated or bool(prompt and prompt.offers_tie)
        return can_be_told and self.kind.side_by_side

    def requests_per_call(self, new_answers: int = 2) -> int:
        """A judge that sees answers apart pays only for those that it has not seen before."""
        return self._per_pair if self.kind.side_by_side else self._per_pair * new_answers // 2

    @cached_property
    def _per_pair(self) -> int:
        return len(requests_in(self, Request("", ("a", "b"))))

    def parts_of(self, shown: Shown) -> list[Hashable]:
        """What it sees at one time: the whole pair, or each answer with its question."""
        if self.kind.side_by_side:
            return [shown]
        return [(shown.question, answer) for answer in shown.answers]

    def seen(self, shown: Shown, source: str) -> Hashable:
        """What tells one showing from another to this judge. Raises if it lacks a field."""
        question = shown.question if self.sees_question else ""
        return question, tuple(sorted(shown.answers)), self.texts_with(shown, source)

    def texts_with(self, shown: Shown, source: str) -> frozenset[tuple[str, str]]:
        """The fields that it goes by, each as its name and text."""
        inputs, fields = self.backend.inputs, self.backend.pick(shown.fields, source)
        named = inputs.field_keys if inputs else ()
        # A function with **fields gets ids too, and can make nothing of them.
        texts = (x for x in fields.items() if key_of(x[0]) in named or not is_bookkeeping(x[0]))
        return frozenset(x for x in texts if x[1])

    @property
    def sees_question(self) -> bool:
        return not self.backend.prompt or "question" in self.backend.prompt.inputs.roles

    def digests(self) -> dict[str, str]:
        """Of all that decides a verdict. A default has none, so that options can be added."""
        prompt, usual = self.backend.prompt, Settings()
        parts = {"model": self.backend.essence(), "prompt": prompt and prompt.digest}
        for name, option in OPTIONS.items():
            value = getattr(self.settings, name)
            if option.decides and not option.is_path and value != getattr(usual, name):
                parts[name.replace("_", "-")] = value
        return {name: digest(part) for name, part in parts.items() if part is not None}

    def command(self, *options: str, own_tests: bool = False) -> str:
        """The command that goes on from this run with these options, paying for no answer twice."""
        out: Path = self.settings.out
        elsewhere = [] if out == Settings().out else [f"--judge-out={out}"]
        replaced = {option.partition("=")[0] for option in options} - {"--judge-gate"}
        kept = [given for given in self.arguments if given.partition("=")[0] not in replaced]
        return shlex.join(
            [
                "pytest",
                *["judgesheet"] * (not own_tests),
                *kept,
                *elsewhere,
                "--judge-reuse",
                *options,
            ]
        )
