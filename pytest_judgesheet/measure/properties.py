"""A property of a judge is one declaration. Items, plan, gates and reports derive from it."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal

from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.measure.datasheet import Metric, Op
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.measure.outcome import Kind, Outcome
from pytest_judgesheet.stimuli.material import Material
from pytest_judgesheet.stimuli.pair import Stimulus

type Count = Callable[[Outcome], Any]
type Draws = Callable[[Material], Iterator[Stimulus]]
Better = Literal["lower", "higher"]

SHARES_OF_CALLS: dict[str, Count] = {
    "prefers_a": lambda outcome: outcome.share("a"),
    "prefers_b": lambda outcome: outcome.share("b"),
    "any_preference": lambda outcome: outcome.share("a", "b"),
    "passes": lambda outcome: outcome.share("pass"),
    "fails": lambda outcome: outcome.share("fail"),
}
COUNTS: dict[str, Count] = {
    **SHARES_OF_CALLS,
    "positional": lambda outcome: outcome.kind is Kind.POSITIONAL,
}


@dataclass(frozen=True)
class Arm:
    """A source of draws. The properties that name the same arm share its calls."""

    name: str
    draws: Draws
    """Empty where the material does not allow the arm."""
    size: int
    """The draws in a whole datasheet. A gate that is still undecided gets more."""
    _: KW_ONLY
    paper_size: int = 0
    unit: Literal["calls", "pairs"] = "pairs"
    """Whether a draw is asked in one order or in both."""
    needs: str = ""
    """What the material must have for the arm to be drawn."""
    length: int | None = None
    """How many draws there are, if they run out."""
    strict: bool = False
    source: str = ""
    """For the user's own data, a digest of it and its order."""
    repeats: str | None = None
    """The arm whose calls this one asks again."""

    shares: str = ""
    """Its name in the journal, where it has requests in common with other arms."""
    asks: int = 2
    """The answers that a call shows anew, which is its cost to a judge of one answer."""
    after: tuple[str, ...] = ()
    """The arms that it waits for, where they are being drawn."""
    adapts: Callable[[Material, Sequence[Outcome]], Iterator[Stimulus]] | None = None
    """In place of `draws`: the draws, given the outcomes of those arms."""
    dear: bool = False
    """Whether it is spared where one of those arms has not passed."""
    observed: bool = False
    """Whether its draws are too few for any judge to pass a test, so that its rate is compared."""

    def stimuli(self, material: Material, earlier: Sequence[Outcome] = ()) -> Iterator[Stimulus]:
        """Answer a is the better one, so every other draw shows it second."""
        drawn = self.adapts(material, earlier) if self.adapts else self.draws(material)
        return (
            replace(stimulus, swapped=index % 2 == 1 and len(stimulus.shown.answers) == 2)
            for index, stimulus in enumerate(drawn)
            if stimulus.name not in material.skipped
        )


@dataclass(frozen=True)
class Advice:
    text: str
    options: tuple[str, ...] = ()
    """What to add to the command, where an option is the remedy."""
    again: bool = True
    """Whether measuring this judge again is the next step."""


type Inquire = Callable[[Arm], float]
"""Draws a small arm outside every rate, and gives the share of it that went against the judge."""


@dataclass(frozen=True, eq=False)
class Property:
    """Something to measure of a judge: the share of its draws that `counts`.

    Give one to `registry.add_property`, and it gets a test item, a line in `--judge-plan`, an entry
    in the datasheet, and a gate that `--judge-gate` can replace::

        Property("emoji", pairs_with_emoji, counts="prefers_b", at_most=0.1)

    `pairs` is a list of `Pair`, a Hypothesis strategy of them, or a function from the tasks to
    either. `counts` is "prefers_a", "prefers_b", "any_preference", "positional", or a function
    from an `Outcome` to a bool or a number from 0 to 1. `at_most` or `at_least` is the gate; with
    neither, the share is only reported. For a grader, give `Example`s in place of pairs, and count
    "passes" or "fails".
    """

    name: str
    pairs: Any
    """In a suite, this is the arm; or the arms, for a `figure`."""
    _: KW_ONLY
    counts: str | Count = ""
    at_most: float | None = None
    at_least: float | None = None
    meaning: str = ""
    """What is counted, as a phrase for the datasheet."""
    advice: str = ""
    """What to do about a failure."""
    better: Better | None = None
    test: str | None = None
    """Its item, as "name" or "name[case]". Without one it has an item only where it is gated."""
    fault: str = ""
    """What a judge that fails it did, as a sentence."""
    alarm: float | None = None
    """Where ungated, the value beyond which it is printed beside the verdict."""
    reads: Literal["pair", "call", "all"] = "pair"
    """What one invalid reply spoils: the pair, that call alone, or nothing, as it is counted."""
    only: Callable[[Stimulus], bool] | None = None
    """Which of the arm's draws it is about."""
    among: Count | None = None
    """For a ratio, the share of a draw's calls that make up its denominator."""
    shrinks: bool = False
    """Whether a failing pair is cut down to the smallest difference that sways the judge."""
    needs: str = ""
    """Set where it cannot be measured on this judge: what that would take."""
    essential: bool = False
    """Whether its gate holds in every profile, and is never left out in silence."""
    loosens: bool = False
    """Whether its default ceiling gives way where the arm is too short for any judge to pass."""
    covers: str = ""
    """What a certificate does not cover without its gate, as a plural noun."""
    holds: Limit | None = None
    """A limit that is tested like a gate, to end its arm, and has no say in the verdict."""
    shows: bool = False
    """Whether the datasheet lists the draws against the judge even where the gate passes."""
    inquire: Callable[[Inquire], Advice] | None = None
    """After a failure, makes a few more calls to find what to advise."""
    figure: Callable[[Mapping[str, Any], Sequence[Arm]], Metric | None] | None = None
    """In place of `counts`: the metric, from a run's evidence and its arms. Gated as observed."""
    parts: Callable[[Limit, Container[str]], tuple[Limit, ...]] | None = None
    """The gates, among the measurable metrics, that together decide a gate on this one."""
    spans_gates: bool = False
    """Whether it is a share of all that is drawn for the other gates."""

    @property
    def arms(self) -> tuple[Arm, ...]:
        return tuple(self.pairs) if self.figure else (self.pairs,)

    @property
    def gate(self) -> Limit | None:
        """The gate that it gives itself."""
        given: dict[Op, float | None] = {"<=": self.at_most, ">=": self.at_least}
        limits = [Limit(self.name, op, value) for op, value in given.items() if value is not None]
        if len(limits) > 1:
            raise JudgesheetError(f"{self.name}: give exactly one of at_most and at_least.")
        if limits and not isinstance(limits[0].value, int | float):
            raise JudgesheetError(f"{self.name}: the limit must be a number, such as 0.1.")
        return limits[0] if limits else None
