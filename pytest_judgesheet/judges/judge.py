"""A judge, as it is deployed."""

import shlex
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

from pytest_judgesheet.config import MEASURES, Settings, line
from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.judges.backend import Backend
from pytest_judgesheet.judges.fields import key_of
from pytest_judgesheet.judges.request import JudgeKind
from pytest_judgesheet.stimuli.files.columns import is_bookkeeping
from pytest_judgesheet.stimuli.pair import Shown


@dataclass(frozen=True)
class Judge:
    """What answers, and the settings under which it is asked."""

    name: str
    """As in test ids."""
    settings: Settings
    backend: Backend
    arguments: tuple[str, ...] = ()
    """The options that would measure it again."""

    def __post_init__(self) -> None:
        settings = self.settings
        if settings.strict and not self.takes_strict:
            raise BadSetting(
                f"--judge-strict adds to a pairwise prompt, and we hold none for {self.name}. "
                "Leave it out."
            )
        if self.kind is JudgeKind.GRADER and not (settings.measures or self.backend.measures):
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

    @property
    def kind(self) -> JudgeKind:
        return self.backend.kind

    @property
    def measures(self) -> str:
        return self.settings.measures or self.backend.measures or "quality"

    @property
    def scale(self) -> tuple[float, float] | None:
        """A scorer's worst score and its best, where they are known."""
        return (self.settings.scale or self.backend.scale) if self.backend.scores else None

    @property
    def direction(self) -> int:
        """1, or -1 for a scorer to which a high score is bad."""
        return -1 if self.scale and self.scale[1] < self.scale[0] else 1

    @property
    def margin(self) -> float:
        """The largest difference of two scores that is a tie."""
        if not self.backend.scores:
            return 0.0
        return self.backend.margin if self.settings.margin is None else self.settings.margin

    @property
    def takes_strict(self) -> bool:
        prompt = self.backend.prompt
        told = self.backend.simulated or bool(prompt and prompt.offers_tie)
        return told and self.kind is JudgeKind.PAIRWISE

    @property
    def requests_per_call(self) -> int:
        """What it takes to compare two answers."""
        apart = self.kind is not JudgeKind.PAIRWISE
        return (2 if self.settings.both_orders else 1) * (2 if apart else 1)

    def seen(self, shown: Shown, source: str) -> Hashable:
        """What tells one showing from another to this judge. Raises if it lacks a field."""
        inputs, fields = self.backend.inputs, self.backend.pick(shown.fields, source)
        named = inputs.field_keys if inputs else ()
        # A function with **fields gets ids too, and can make nothing of them.
        texts = {x for x in fields.items() if key_of(x[0]) in named or not is_bookkeeping(x[0])}
        question = shown.question if self.sees_question else ""
        return question, tuple(sorted(shown.answers)), frozenset(x for x in texts if x[1])

    @property
    def sees_question(self) -> bool:
        return not self.backend.prompt or "question" in self.backend.prompt.inputs.roles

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
