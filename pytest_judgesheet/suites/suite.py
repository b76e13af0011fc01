"""What is measured of one judge: its properties, the gates in force, and each arm's size."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from statistics import fmean

from pytest_judgesheet.config import Profile
from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.measure.datasheet import Datasheet, Metric, Remedy
from pytest_judgesheet.measure.evidence import Drawn, Evidence, Figure, spans_gates, tally_of
from pytest_judgesheet.measure.gates import FINEST, Limit, Rule, apply_gates
from pytest_judgesheet.measure.outcome import Outcome
from pytest_judgesheet.measure.rates import Advice, Arm, Quantity, Rate
from pytest_judgesheet.stats.rates import p_higher
from pytest_judgesheet.stimuli.material import Material
from pytest_judgesheet.stimuli.pair import Fields, Stimulus
from pytest_judgesheet.suites import baseline, custom
from pytest_judgesheet.suites.custom import Property
from pytest_judgesheet.suites.layout import TITLES
from pytest_judgesheet.text import listed

LOOSER = (0.15, 0.2, 0.25, 0.35, 0.5)
"""The limits to fall back on, where a user's file is too short to test the default."""
MOSTLY = 0.75
"""The share of cases from which advice takes a fault for the rule."""
_PLAINLY = 0.01
"""A p-value that allows for the kinds having been picked by how they did."""
_GRADE_ERRORS = (("false_pass", "false_fail"), ("examples.false_pass", "examples.false_fail"))


class Suite(ABC):
    """A subclass declares the properties of one kind of judge, and says what to make of them."""

    per_task: Mapping[str, Sequence[str]] = frozendict()
    """The columns of the rates per task, each with the metrics that it pools."""
    styled: str = ""
    """The arm whose answers differ in style alone, in which causes are looked for."""

    def __init__(self, judge: Judge, material: Material) -> None:
        self.judge = judge
        self.material = material
        self.rule = Rule.of(judge.settings)
        self.notes: list[str] = []
        self.blind_spot = ""
        """A warning that the judge may not be shown what it needs."""
        self.declared = {declared.name: declared for declared in self.declare()}
        """Every built-in property, measurable or not."""
        self.properties: dict[str, Quantity] = {}
        self.gates: dict[Limit, tuple[Limit, ...]] = {}
        """Each gate in force, with the gates that decide it: itself, or its parts."""
        self.from_tests: frozenset[str] = frozenset()
        """The properties that the user's tests have stated."""
        self.baseline: Datasheet | None = None
        self.registered: Sequence[Property] = ()
        self.labeller: Suite | None = None
        self.second_opinions: Sequence[Outcome] = ()
        """Under --judge-against, the second judge's suite and what it made of the rows."""
        self._arm_lacks = cache(self._lacking)
        self._claims_asked = cache(self._mean_claims)

    @abstractmethod
    def declare(self) -> Iterator[Quantity]:
        """The built-in properties, in the order that their items run."""

    @abstractmethod
    def purpose(self) -> str:
        """What a certified judge may be used for, as in "Use it to …"."""

    def review(self) -> None:  # noqa: B027
        """Once the gates are settled, add notes on them, or refuse them."""

    def untested(self) -> Iterator[str]:
        """What even the default gates leave open, as plural nouns."""
        if self.material.measures == "relevance":
            yield "answers that only restate the question in other words"

    def advice(self, limit: Limit, drawn: Drawn) -> Advice:
        """What to do about this failed gate."""
        if any(self._are_mostly_wrong(both, drawn) for both in _GRADE_ERRORS):
            return Advice(
                "It passes flawed answers and fails sound ones, so its grades look reversed. "
                "Swap them in --judge-labels, or in what the function returns."
            )
        declared = self.properties[limit.metric]
        if isinstance(declared, Figure) and declared.diagnose:
            return declared.diagnose([drawn[arm.name] for arm in declared.arms])
        rate = self.rates.get(limit.metric)
        found = rate and drawn[rate.arm.name].advice
        return found or Advice(declared.advice, fault=self._where_it_fails(limit, drawn))

    def informs(self, limit: Limit) -> Sequence[str]:
        """The other arms that the advice on this gate draws on, where they are being drawn."""
        names = (name for both in _GRADE_ERRORS for name in both if name in self.rates)
        return [arm.name for arm in self.arms_for(names)]

    def label(self, metrics: Mapping[str, Metric], drawn: Drawn) -> str | None:
        """A word that describes the judge. Only the gates certify one."""
        return None

    def remedies(self, metrics: Mapping[str, Metric]) -> Iterator[Remedy]:
        """The options that would help, going by the calls already made."""
        return iter(())

    def warnings(self, drawn: Drawn) -> Iterator[str]:
        """What no gate and no metric shows, but a reader of the verdict should know."""
        return iter(())

    def fit(self, registered: Sequence[Property] = ()) -> None:
        """Settle what can be measured and which gates hold, or refuse the settings."""
        self.registered = registered
        taken = {*self.declared, *(arm.name for x in self.declared.values() for arm in x.arms)}
        for given in registered:
            custom.check_name(given.name, taken)
        wanted, known = self._wanted_gates(registered), dict(self.declared)
        for given in registered:
            limits = [limit for limit in wanted if limit.metric == given.name]
            known[given.name] = custom.registered(
                given, limits, self.judge, self.material, self.rule
            )
        self.properties = {
            name: self._narrowed(declared)
            for name, declared in known.items()
            if not self._lacks(declared)
        }
        self.gates = {limit: self._parts(limit) for limit in self._measurable(wanted, known)}
        self.span(self.properties)
        self.review()
        if path := self.judge.settings.baseline:
            self.baseline = baseline.load(path, self.judge)
            self._watch()

    def span(self, selected: Container[str]) -> None:
        """Make the properties that span the gates a share of the selected gates' draws."""
        spanning = {x.name: x for x in self.properties.values() if isinstance(x, Figure)}
        spanning = {name: figure for name, figure in spanning.items() if figure.spans_gates}
        others = [
            x.metric for x in self.limits if x.metric in selected and x.metric not in spanning
        ]
        # A context that is too short for the long answers is those gates' finding.
        if gated := [arm for arm in self.arms_for(others) if not arm.costly]:
            self.properties |= {x: replace(figure, sources=gated) for x, figure in spanning.items()}

    def add(self, declared: Quantity, limit: Limit) -> None:
        """Take in a test's property. Other threads may be reading, so nothing is mutated."""
        self.properties = {**self.properties, declared.name: declared}
        self.gates = {**self.gates, limit: (limit,)}
        self.from_tests |= {declared.name}
        self._watch()

    def sort_from_tests(self) -> list[str]:
        """Put the tests' properties last, by name: under xdist they come in any order."""
        for name in (names := sorted(self.from_tests)):
            self.properties[name] = self.properties.pop(name)
            for limit in self.limits_on(name):
                self.gates[limit] = self.gates.pop(limit)
        return names

    @property
    def rates(self) -> dict[str, Rate]:
        return {name: x for name, x in self.properties.items() if isinstance(x, Rate)}

    @property
    def limits(self) -> list[Limit]:
        """The gates that are decided directly: one with parts is there as its parts."""
        return list(dict.fromkeys(part for parts in self.gates.values() for part in parts))

    def limits_on(self, metric: str) -> list[Limit]:
        return [limit for limit in self.limits if limit.metric == metric]

    def arms_for(self, metrics: Iterable[str]) -> list[Arm]:
        needed = (arm for metric in metrics for arm in self.properties[metric].arms)
        return list({arm.name: arm for arm in needed}.values())

    def is_tested(self, declared: Quantity) -> bool:
        """Whether it has a test item."""
        profile = self.judge.settings.profile
        if self.limits_on(declared.name):
            return True
        if profile is Profile.PAPER:
            return bool(declared.test) and all(arm.paper_size for arm in declared.arms)
        return bool(declared.test) and profile is Profile.STANDARD

    def shown(self, row: Stimulus) -> Fields:
        return self.judge.backend.pick(row.shown.fields, row.name)

    def requests_per_draw(self, arm: Arm) -> int:
        calls = 2 if arm.unit == "pairs" else 1
        claims = self._claims_asked(arm) if self.judge.settings.per_claim else 1
        return self.judge.requests_per_call(arm.new_answers) * calls * claims

    def evidence(self, arm: Arm, from_test: Rate | None = None) -> Evidence:
        """An arm with nothing drawn yet. Its gates set its length whether selected or not.

        `from_test` is a test's property, which is about to be added.
        """
        counted = [from_test] if from_test else self._counted_on(arm)
        limits = [from_test.gate] if from_test and from_test.gate else self.limits
        gates = [limit for limit in limits if any(limit.metric == each.name for each in counted)]
        gates += [each.stop_at for each in counted if each.stop_at]
        sliced = [
            replace(limit, metric=each.name)
            for each in counted
            for limit in self.limits_on(each.slice_of)
            if (limit.op == "<=") == (each.better == "lower")
        ]
        gates += sliced
        # The paper compares its own rates as observed. On the user's labels a coin would then pass.
        tested = self.judge.settings.rule != "point" if arm.source else self.rule.sequential
        # Among many small slices one is always beyond its limit, unless chance is allowed for.
        tested = tested or (bool(sliced) and all(x.tolerance >= FINEST for x in gates))
        rule = replace(self.rule, sequential=tested and not arm.is_spot_check)
        size = arm.size if arm.is_spot_check or arm.length == 0 else self._size(arm, gates)
        return Evidence(arm, size, counted, gates, rule)

    def _where_it_fails(self, limit: Limit, drawn: Drawn) -> str:
        """The fault with the kinds of draw in which it lies, if it plainly lies in some."""
        if not (whole := tally_of(self.properties[limit.metric], drawn)):
            return ""
        parts = (self.rates.get(part.metric) for part in self.gates.get(limit, ()))
        tallies = (tally_of(x, drawn) for x in parts if x and x.where and x.only)
        samples = {x.declared.where: x.against(limit.op) for x in tallies if x}
        bad = {where: x for where, x in samples.items() if x.n > 1 and x.loss >= MOSTLY * x.n}
        n, loss = sum(x.n for x in bad.values()), sum(x.loss for x in bad.values())
        others, their_loss = whole.n - n, whole.against(limit.op).loss - loss
        if not bad or (others and p_higher(loss / n, n, their_loss / others, others) > _PLAINLY):
            return ""
        return f"{whole.declared.fault.removesuffix('.')}, {listed(list(bad), len(bad))}."

    def _are_mostly_wrong(self, names: Iterable[str], drawn: Drawn) -> bool:
        tallies = (name in self.rates and tally_of(self.rates[name], drawn) for name in names)
        return all(tally and (tally.value or 0) > MOSTLY for tally in tallies)

    def _counted_on(self, arm: Arm) -> list[Rate]:
        return [rate for rate in self.rates.values() if rate.arm.name == arm.name]

    def _size(self, arm: Arm, gates: list[Limit]) -> int:
        """The draws before any gate is decided."""
        profile = self.judge.settings.profile
        if profile is Profile.PAPER:
            return arm.paper_size or arm.size
        gated = (self.properties[limit.metric] for limit in self.limits)
        figures = [
            each.name for each in gated if isinstance(each, Figure) and not each.proves_failure
        ]
        observed = any(arm.name == other.name for other in self.arms_for(figures))
        tested = gates and all(map(self.rule.tests, gates))
        return 1 if profile is Profile.QUICK and tested and not observed else arm.size

    def _lacks(self, declared: Quantity) -> str:
        """What it would take to measure this. A figure makes do with its first arm."""
        arm = declared.arms[0]
        lacks = declared.needs or self._arm_lacks(arm)
        if lacks or not isinstance(declared, Rate) or not declared.only or arm.length is not None:
            return lacks
        met = any(map(declared.only, islice(arm.draws(self.material), 100)))
        return "" if met else "tasks and a --judge-measures that give such answers"

    def _lacking(self, arm: Arm) -> str:
        drawn = zip(arm.draws(self.material), range(1000), strict=False)
        if arm.is_owed or any(stimulus.name not in self.material.skipped for stimulus, _ in drawn):
            return ""
        return arm.needs or "a task that is not skipped"

    def _mean_claims(self, arm: Arm) -> int:
        """Of an answer. A flawed one is failed halfway through, on average."""
        asked = [
            self.judge.claims_asked(answer) / (2 if drawn.expected == "fail" else 1)
            for drawn in islice(arm.draws(self.material), 30)
            for answer in drawn.shown.answers
        ]
        return max(1, round(fmean(asked or [1])))

    def _narrowed(self, declared: Quantity) -> Quantity:
        if not isinstance(declared, Figure):
            return declared
        return replace(declared, sources=[x for x in declared.arms if not self._arm_lacks(x)])

    def _wanted_gates(self, registered: Sequence[Property]) -> dict[Limit, bool]:
        """Each gate that is asked for, and whether it was the user who set it."""
        settings = self.judge.settings
        ours = (
            x for x in self.declared.values() if x.required or settings.profile is not Profile.PAPER
        )
        defaults = filter(None, [*(x.gate for x in ours), *(x.gate for x in registered)])
        # One ini file may serve judges of several kinds, so any kind's gate can be turned off.
        names = [*self.declared, *(given.name for given in registered), *TITLES]
        return apply_gates(defaults, settings.gate, names)

    def _measurable(
        self, wanted: Mapping[Limit, bool], known: Mapping[str, Quantity]
    ) -> Iterator[Limit]:
        for limit, theirs in wanted.items():
            if (declared := known.get(limit.metric)) is None:
                raise BadSetting(
                    f"The gate {limit} is for another kind of judge than {self.judge.name}. "
                    "--judge-plan lists its gates."
                )
            if not (lacks := self._lacks(declared)):
                yield from self._within_reach(limit, declared) if not theirs else [limit]
            elif theirs or declared.required:
                raise BadSetting(
                    f"The gate {limit} cannot be measured for {self.judge.name}: it "
                    f"needs {lacks}. Provide that, or set --judge-gate={limit.metric}=off."
                )
            else:
                self.notes.append(f"The gate {limit} is left out: it needs {lacks}.")

    def _within_reach(self, limit: Limit, declared: Quantity) -> Iterator[Limit]:
        """The default gate, or the tightest that there are draws enough to test, if any."""
        may_loosen = isinstance(declared, Rate) and declared.may_loosen
        draws = declared.arms[0].length or 0
        if not may_loosen or self.rule.fewest(limit) <= draws:
            yield limit
            return
        self.notes.append(
            f"The gate {limit} takes {self.rule.fewest(limit)} draws to test, and your file gives "
            f"{draws}. Add rows to hold the judge to it."
        )
        looser = (replace(limit, value=value) for value in LOOSER)
        yield from islice((x for x in looser if self.rule.fewest(x) <= draws), 1)

    def _parts(self, limit: Limit) -> tuple[Limit, ...]:
        declared = self.properties[limit.metric]
        parts: tuple[Limit, ...] = (limit,)
        if declared.parts:
            parts = declared.parts(limit, self.properties)
        if spans_gates(declared):
            replace(self.rule, sequential=False).check(limit)
        for part in parts:
            if part.metric in self.rates:
                self.rule.check(part)
        return parts

    def _watch(self) -> None:
        if self.baseline:
            gated = [limit.metric for limit in self.limits]
            drift = baseline.declare(self.baseline, self.rates, gated)
            self.properties = {**self.properties, drift.name: drift}
            self.gates = {**self.gates, baseline.GATE: (baseline.GATE,)}
