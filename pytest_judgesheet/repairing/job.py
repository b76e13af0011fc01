"""What is to be repaired, read and checked before any call, and what that will take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_judgesheet.config import NOT_FOR_REPAIR, Options, Settings, layered
from pytest_judgesheet.engine.journal import file_name
from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.judges.judge_file import (
    Described,
    in_place_of,
    is_judge_file,
    read_judge_file,
)
from pytest_judgesheet.repairing.files import Attempts, RepairedFile
from pytest_judgesheet.repairing.our_prompts import OurPrompt, our_prompt_for
from pytest_judgesheet.repairing.repairs import REPAIRS
from pytest_judgesheet.running import plan
from pytest_judgesheet.running.setup import Given, fitted_suite, suites_for
from pytest_judgesheet.suites.suite import Suite
from pytest_judgesheet.text import count, listed, printable

QUICK_RUNS = 4
"""About three for the search at most, and one for the exam."""
MAX_CALLS = QUICK_RUNS * Settings.max_calls
_OF_THIS_RUN = ("out", "plan", "reuse", "max_calls", "max_cost")


@dataclass(frozen=True)
class Start:
    """A model and a prompt from which a search sets out, with the options of their judge file."""

    spec: str
    options: Options
    suite: Suite
    """On the material of the search."""
    name: str
    """Empty for the judge as shipped."""
    ours: OurPrompt | None = None


class Job:
    def __init__(self, spec: str, criterion: str | None, others: Sequence[str], typed: Options):
        first = _described(spec, criterion)
        self.name = first.name if first.path else "judge"
        self.run_options = {"reuse": True, **{x: y for x, y in typed.items() if x in _OF_THIS_RUN}}
        lasting = {name: value for name, value in typed.items() if name not in _OF_THIS_RUN}
        described = [first, *(in_place_of(first, other) for other in others)]
        self.starts = [y for x in described for y in self._starts(x, lasting, x is first)]
        self.shipped = self.starts[0].suite
        self.settings: Settings = self.shipped.judge.settings
        # A prompt that offers no tie is refused in an exam, unless it is asked in both orders.
        in_orders = {"both_orders": True} if self.shipped.judge.kind.side_by_side else {}
        self.exam = self._suite(first.model, self.starts[0].options, half="exam", **in_orders)
        _check_it_can_pass(self.exam)
        folder = first.path.parent if first.path else Path()
        self.file = RepairedFile(folder / f"{file_name(self.name)}.repaired.yaml")
        self.file.check_is_ours()
        for ours in filter(None, (start.ours for start in self.starts)):
            self.file.check_prompt_is(ours.path)
        self.folder = self.settings.out / file_name(self.name) / "repair"
        self.attempts = Attempts(self.folder / "attempts.txt")
        self.attempts.check_one_is_left(self.settings.confidence)

    def plan(self) -> Iterator[str]:
        for start in self.starts:
            judge = start.suite.judge
            repairs = [repair for repair in REPAIRS if repair.is_for(judge)]
            yield f"if that fails, {start.name}" if start.name else plan.heading(start.suite)
            yield f"  repairs to choose from: {', '.join(x.key for x in repairs) or 'none'}"
            yield from _calls("with no dearer repair", start.suite)
            for repair in (x for x in repairs if x.dear_value and not judge.is_set(x.option)):
                dearer = judge.with_settings(**{repair.option: repair.dear_value})
                suite = fitted_suite(dearer, start.suite.material, (), None)
                yield from _calls(f"if it needs {repair.key}", suite)
        yield f"material: the search has {_size(self.shipped)}, and the exam {_size(self.exam)}"
        dollars = f" and ${self.settings.max_cost:g}" if self.settings.max_cost else ""
        yield f"budget: {self.settings.max_calls:,} calls{dollars} in all"
        if not all(start.suite.judge.backend.price for start in self.starts):
            yield "cost: unknown, as there is no price for this judge"

    def _starts(self, judge: Described, typed: Options, is_shipped: bool) -> Iterator[Start]:
        spec, name = judge.model, "" if is_shipped else judge.model
        given = layered(judge.options, typed)
        options = {option: value for option, value in given.items() if option not in NOT_FOR_REPAIR}
        yield Start(spec, options, suite := self._suite(spec, options, half="search"), name)
        if ours := our_prompt_for(suite):
            anew = ours.in_place_of(options, suite)
            name = " with ".join(filter(None, (name, ours.name)))
            yield Start(spec, anew, self._suite(spec, anew, half="search"), name, ours)

    def _suite(self, spec: str, options: Options, **more: object) -> Suite:
        """A second judge labels rows for the exam alone."""
        own = {name: value for name, value in options.items() if name != "against"}
        is_offline = bool(self.run_options.get("plan")) or more["half"] == "exam"
        typed = {**own, **self.run_options, "profile": "quick", **more}
        given = Given([spec], typed, {"max_calls": MAX_CALLS}, is_offline)
        (suite,) = suites_for(given, lambda registry: None).values()
        return suite


def _calls(case: str, suite: Suite) -> Iterator[str]:
    arms = plan.estimate(suite, [limit.metric for limit in suite.limits])
    least, most = (runs * sum(arm.least for arm in arms) for runs in (2, QUICK_RUNS))
    yield f"  {case}: about {least:,} to {most:,} calls"
    if suite.judge.backend.price:
        yield from (f"    {line}" for line in plan.money(suite, arms, least, most))


def _described(spec: str, criterion: str | None) -> Described:
    judges = read_judge_file(Path(spec)) if is_judge_file(spec) else [Described(spec, spec)]
    found = [x for x in judges if criterion in (x.criterion, None)]
    if len(found) != 1:
        names = [x.criterion for x in judges if x.criterion]
        has = f"the criteria {listed(names, 20)}" if names else "no criteria"
        way = f"Name one, as in --criterion={names[0]}." if names else "Leave --criterion out."
        raise BadSetting(f"{printable(spec)} has {has}. {way}")
    return found[0]


def _check_it_can_pass(exam: Suite) -> None:
    if not exam.limits:
        raise BadSetting("No gate is set, so there is nothing to repair. Set one with --gate.")
    for limit in (x for x in exam.limits if x.metric in exam.rates):
        arm = exam.rates[limit.metric].arm
        if arm.length is not None and arm.length < (needed := exam.rule.fewest(limit)):
            lacks = f"at least {2 * needed} such rows" if arm.source else arm.needs
            raise BadSetting(
                f"No set-up could pass {limit} on the half of your data that is kept for the exam: "
                f"it needs {lacks}. Provide that, or set --gate={limit.metric}=off."
            )


def _size(suite: Suite) -> str:
    tasks, rows = len(suite.material.tasks), len(suite.material.rows)
    return listed([count(n, noun) for n, noun in ((tasks, "task"), (rows, "row")) if n])
