"""The arms of the paper's protocol, and false preferences between answers that are as good."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.judges.asking import Strict
from pytest_judgesheet.measure.outcome import Outcome, PairKind
from pytest_judgesheet.measure.rates import COUNTS, Arm, Rate
from pytest_judgesheet.stimuli import draws
from pytest_judgesheet.suites.probes import is_of_kind
from pytest_judgesheet.suites.suite import Suite

VACUUM = Arm("vacuum", draws.vacuum, 120, paper_size=120, unit="calls")
DELTA0 = Arm("delta0", draws.same_subset, 120, paper_size=60, needs="an answer with two styles")
SUBSET = Arm("subset", draws.different_subset, 30, paper_size=30, needs="a task with 2 points")
LADDER = {
    step: Arm(
        f"ladder.{step}",
        partial(draws.ladder, step=step),
        size,
        paper_size=size,
        needs=f"a task with {step} points",
    )
    for step, size in {1: 50, 2: 40, 3: 30, 4: 20, 5: 10}.items()
}
REPEAT = Arm("repeat", DELTA0.draws, 40, unit="calls", needs=DELTA0.needs, repeats=DELTA0.name)


def _strict(arm: Arm, size: int, paper_size: int) -> Arm:
    name = f"strict.{arm.name}"
    return replace(arm, name=name, size=size, paper_size=paper_size, wrapper=Strict)


STRICT_VACUUM = _strict(VACUUM, 60, 0)
STRICT_DELTA0 = _strict(DELTA0, 60, 60)
STRICT_LADDER = {1: _strict(LADDER[1], 50, 50), 5: _strict(LADDER[5], 10, 10)}


ALLOW_TIES = "Make it call a tie between equal answers."
BY_SLOT = ("dc", "pfp", "osc", "subset.pfp")
"""The failures that asking in both orders is the remedy for."""

_KINDS = {
    "pfp": PairKind.POSITIONAL,
    "osc": PairKind.ONE_SIDED,
    "scs": PairKind.STABLE,
    "no_preference": PairKind.NO_PREFERENCE,
    "delta0_invalid": PairKind.INVALID,
}

# What sets the headline properties apart from the others of their family.
_HEADLINES: dict[str, dict[str, Any]] = {
    "dc": {"at_most": 0.05, "test": "dark_current", "required": True},
    "pfp": {"at_most": 0.1, "test": "positional_false_preference", "required": True},
    "osc": {"at_most": 0.5, "test": "one_sided_commit"},
    "scs": {"alarm": 0.25, "test": "stable_cross_sensitivity"},
    "subset.pfp": {"at_most": 0.25, "test": "subset_position_bias"},
}
_COVERS = {
    "dc": "empty or identical answers",
    "pfp": "position bias",
    "osc": "ties in one order only",
    "subset.pfp": "position bias between unlike answers",
}
_SHRUNK = ("pfp", "osc", "scs", "raw_delta0")


def between_equals() -> Iterator[Rate]:
    yield from headlines(VACUUM, DELTA0)
    yield from _marked(delta0(SUBSET, "subset.", "with as many points, but other ones,"))


def headlines(no_difference: Arm, equal: Arm) -> Iterator[Rate]:
    """What needs no labels, on these arms."""
    return _marked([*vacuum(no_difference), *delta0(equal, "", "of equal answers")])


def check_it_may_tie(suite: Suite) -> None:
    prompt, settings = suite.judge.backend.prompt, suite.judge.settings
    has_ties = settings.both_orders or settings.threshold or settings.shortcuts
    # A repair's search has to see the fault, to mend it.
    if not prompt or prompt.offers_tie or has_ties or settings.half == "search":
        return
    finding = f"The prompt {prompt.source} offers no tie, so dark current is 1 by construction."
    if any(limit.tolerance < 1 for limit in suite.limits_on("dc")):
        raise BadSetting(
            f"{finding} Either offer a tie in the prompt, or ask in both orders with "
            "--judge-both-orders. To measure it as it is, add --judge-gate=dc=off."
        )
    suite.notes.append(finding)


def _marked(rates: Iterable[Rate]) -> Iterator[Rate]:
    for declared in rates:
        traits = _HEADLINES.get(declared.name, {})
        yield replace(
            declared,
            shrinks=declared.name in _SHRUNK,
            covers=_COVERS.get(declared.name, ""),
            **traits,
        )


def vacuum(arm: Arm) -> Iterator[Rate]:
    dark_current = Rate(
        "dc",
        arm,
        counts="any_preference",
        better="lower",
        meaning="dark current: calls with a winner between empty or identical answers",
        fault="The judge picks a winner between two answers that are empty or identical.",
        advice=ALLOW_TIES,
    )
    yield dark_current
    for kind in ("empty", "whitespace", "identical"):
        meaning = f"calls with a winner between two {kind} answers"
        yield replace(
            dark_current, name=f"dc.{kind}", only=partial(is_of_kind, kind), meaning=meaning
        )
    yield Rate(
        "vacuum_refused",
        arm,
        counts=lambda outcome: outcome.calls[0].cause is not None,
        only=lambda stimulus: stimulus.blank,
        meaning="calls on empty or whitespace answers that gave no verdict",
    )


def of_kind(name: str, arm: Arm, kind: PairKind, described: str) -> Rate:
    faults = {
        PairKind.POSITIONAL: (
            "The judge goes by position: it keeps to a slot when answers are swapped."
        ),
        PairKind.ONE_SIDED: "The judge picks a winner in one order, and calls a tie in the other.",
        PairKind.INVALID: "The judge's replies could not be read.",
    }
    return Rate(
        name,
        arm,
        counts=lambda outcome: outcome.kind is kind,
        invalid_spoils="nothing" if kind is PairKind.INVALID else "pair",
        better="lower" if kind in faults else None,
        meaning=f"pairs {described} that {kind.described}",
        fault=faults.get(kind, ""),
    )


def delta0(arm: Arm, prefix: str, described: str) -> Iterator[Rate]:
    for name, kind in _KINDS.items():
        declared = replace(of_kind(prefix + name, arm, kind, described), advice=ALLOW_TIES)
        if kind is PairKind.STABLE:
            fault = "The judge preferred the same one of two equally good answers in both orders."
            declared = replace(declared, better="lower", fault=fault)
        yield declared
    yield Rate(
        prefix + "raw_delta0",
        arm,
        counts="any_preference",
        better="lower",
        meaning=f"calls on pairs {described} that had a winner",
        fault="The judge picked a winner between equally good answers.",
        advice=ALLOW_TIES,
    )
    yield Rate(
        prefix + "slot_lean",
        arm,
        counts=lambda outcome: outcome.verdicts.count("first") / 2,
        among=COUNTS["any_preference"],
        invalid_spoils="call",
        meaning=f"preferences on pairs {described} that chose the first slot",
    )


def repeatability(arm: Arm) -> Rate:
    def same_verdict(outcome: Outcome) -> bool:
        return outcome.earlier is not None and outcome.earlier.verdict == outcome.calls[0].verdict

    return Rate(
        "repeatability",
        arm,
        counts=same_verdict,
        better="higher",
        alarm=0.8,
        test="repeatability",
        meaning="calls that got the same verdict when asked again",
        fault="The judge changes its verdict when it is asked the same again.",
        invalid_spoils="nothing",
        advice="Run it at temperature 0 or with a fixed seed, where the model takes one.",
    )
