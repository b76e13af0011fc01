"""A judge as it is deployed: the one object that is asked, whatever for."""

import math
import shlex
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from pytest_judgesheet.config import MEASURES, NOT_FOR_REPAIR, OPTIONS, Settings, flag, line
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
    OnScale,
    Send,
    Strict,
    requests_in,
)
from pytest_judgesheet.judges.backend import Backend
from pytest_judgesheet.judges.fields import key_of
from pytest_judgesheet.judges.mending import (
    EachClaim,
    Fence,
    InPieces,
    Rules,
    Shortcuts,
    Threshold,
    Votes,
    WithoutEcho,
)
from pytest_judgesheet.judges.replies.marks import Said
from pytest_judgesheet.judges.request import Entry, Reply, Request
from pytest_judgesheet.kinds import JudgeKind
from pytest_judgesheet.stimuli.files.columns import is_bookkeeping
from pytest_judgesheet.stimuli.files.reference import claims_in
from pytest_judgesheet.stimuli.pair import Shown
from pytest_judgesheet.text import digest

WAYS_OF_ASKING = (
    *("shortcuts", "fence", "strict", "rules", "both_orders", "per_claim", "votes"),
    *("excuse_remarks", "in_pieces", "without_echo", "margin", "threshold"),
)
"""The options that make a variant of a judge."""
_NEVER = 1e-100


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
        for option in (x for x in WAYS_OF_ASKING if self.is_set(x)):
            if reason := self.why_not(option):
                raise BadSetting(f"{flag(option)} {reason}. Leave it out.")
        self._check_threshold()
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

    def _check_threshold(self) -> None:
        if (threshold := self.settings.threshold) is None:
            return
        if self.scale:
            fits, wanted = min(self.scale) <= threshold <= max(self.scale), "a score on its scale"
        elif self.kind.side_by_side:
            fits, wanted = 0.5 <= threshold < 1, "a probability from 0.5 to under 1"
        else:
            fits, wanted = 0 < threshold < 1, "a probability between 0 and 1"
        if not fits:
            raise BadSetting(f"For {self.name}, --judge-threshold must be {wanted}.")

    def with_settings(self, **changes: Any) -> Judge:
        return replace(self, settings=replace(self.settings, **changes))

    def claims_asked(self, answer: str) -> int:
        """If none fails. An answer that is asked whole counts as one."""
        return max(1, len(claims_in(answer))) if self.settings.per_claim else 1

    def is_set(self, option: str) -> bool:
        return bool(getattr(self.settings, option) != getattr(Settings, option))

    def why_not(self, option: str) -> str:
        """Why it cannot be asked in this way, if it cannot."""
        name, kind, backend = self.name, self.kind, self.backend
        if option == "strict" and not self.takes_strict:
            return f"adds to a pairwise prompt, and we hold none for {name}"
        if option == "rules" and not backend.prompt:
            return f"adds to a prompt, and we hold none for {name}"
        if option == "excuse_remarks" and not (backend.prompt and self.settings.per_claim):
            return "is for a chat model that is asked with --judge-per-claim"
        if option == "per_claim" and kind.ranks:
            return f"is for a judge that passes or fails one answer, which {name} does not"
        if option == "without_echo" and self.measures != "relevance":
            return f"is for a judge of relevance, and {name} measures {self.measures}"
        if option == "in_pieces" and not kind.scores:
            return f"is for a judge that gives scores, which {name} does not"
        if option in ("threshold", "shortcuts") and kind.scores:
            return "" if self.scale else f"needs the scale of {name}, as in --judge-scale=1..5"
        if option == "threshold" and not (backend.prompt and backend.prompt.verdict_texts()):
            return (
                f"needs the probability of a verdict, which {name} cannot give. That takes a chat "
                "model whose prompt asks for a label or letter in a known form"
            )
        return ""

    def ask(self, request: Request, send: Send) -> Later[Call]:
        return self._wrapped.ask(request, send)

    @cached_property
    def _wrapped(self) -> Askable:
        """From the inside out."""
        settings, kind = self.settings, self.kind
        odds = None if kind.scores else settings.threshold
        judge: Askable = Once(lambda x: self.said_in(x).reading, self.lean_of, odds is not None)
        if self.scale:
            judge = OnScale(judge, self.scale)
        if settings.rules:
            judge = Rules(judge, settings.rules)
        if settings.fence:
            judge = Fence(judge, self.measures)
        if settings.in_pieces:
            judge = InPieces(judge)
        if settings.votes > 1:
            judge = Votes(judge, settings.votes, kind.scores)
        if settings.both_orders and kind.side_by_side:
            judge = BothOrders(judge)
        if odds is not None:
            judge = Threshold(judge, odds)
        if settings.per_claim:
            judge = EachClaim(judge, self.backend.is_deterministic, settings.excuse_remarks)
        if settings.shortcuts:
            judge = Shortcuts(judge, self.scale[0] if self.scale else None)
        if settings.without_echo:
            judge = WithoutEcho(judge)
        if not kind.side_by_side:
            judge = OneAtATime(judge)
        if kind.scores:
            judge = Margin(ByScore(judge, self.scale, self.pass_mark), self.margin)
        if settings.both_orders and kind.scores:
            judge = BothOrders(judge)
        return Strict(judge) if settings.strict else judge

    def lean_of(self, reply: Reply) -> float | None:
        """The log-odds of a pass or of the first answer. A tie counts half to each side."""
        sides = {"pass": 1, "first": 1, "tie": 0.5, "fail": 0, "second": 0}
        readings = [(self._said(text).reading, p) for text, p in reply.probabilities.items()]
        if not readings or any(reading not in sides for reading, _ in readings):
            return None
        yes = sum(sides[str(reading)] * p for reading, p in readings)
        no = sum((1 - sides[str(reading)]) * p for reading, p in readings)
        return math.log(max(yes, _NEVER) / max(no, _NEVER))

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
    def pass_mark(self) -> float | None:
        """The worst score with which an answer alone passes."""
        given = self.settings.threshold
        return sum(self.scale) / 2 if self.scale and given is None else given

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

    def repair_command(self) -> str:
        """Empty for a judge that only a conftest.py knows."""
        if not self.arguments or self.backend.is_registered:
            return ""
        spec, *given = self.arguments
        kept = [x for x in given if x.partition("=")[0] not in map(flag, NOT_FOR_REPAIR)]
        more = [f"--criterion={self.criterion}"] * bool(self.criterion)
        return shlex.join(["judgesheet", "repair", spec.removeprefix("--judge="), *more, *kept])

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
