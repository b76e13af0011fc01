"""What is measured of one judge: its properties, the gates in force, and each arm's size."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

from pytest_judgesheet.config import Profile
from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.measure.datasheet import Datasheet, Metric, Remedy
from pytest_judgesheet.measure.evidence import Drawn, Evidence
from pytest_judgesheet.measure.gates import Limit, apply_gates
from pytest_judgesheet.measure.properties import Advice, Arm, Property
from pytest_judgesheet.measure.rule import Rule
from pytest_judgesheet.stimuli.material import Material
from pytest_judgesheet.suites import baseline
from pytest_judgesheet.suites.layout import TITLES

LOOSER = (0.15, 0.2, 0.25, 0.35, 0.5)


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
        self.properties: dict[str, Property] = {}
        self.gates: dict[Limit, tuple[Limit, ...]] = {}
        """Each gate in force, with the gates that decide it: itself, or its parts."""
        self.stated: frozenset[str] = frozenset()
        """The properties that the user's tests have stated."""
        self.baseline: Datasheet | None = None
        self._arm_lacks = cache(self._lacking)

    @abstractmethod
    def declare(self) -> Iterator[Property]:
        """The built-in properties, in the order that their items run."""

    @abstractmethod
    def purpose(self) -> str:
        """What a certified judge may be used for, as in "Use it to …"."""

    def review(self) -> None:  # noqa: B027
        """Once the gates are settled, add notes on them, or refuse them."""

    def untested(self) -> Iterator[str]:
        """What even the default gates leave open, as plural nouns."""
        return iter(())

    def advice(self, limit: Limit, drawn: Drawn) -> Advice:
        """What to do about this failed gate."""
        declared = self.properties[limit.metric]
        found = None if declared.figure else drawn[declared.pairs.name].advice
        return found or Advice(declared.advice)

    def informs(self, limit: Limit) -> Sequence[str]:
        """The other arms that the advice on this gate draws on, where they are being drawn."""
        return ()

    def label(self, metrics: Mapping[str, Metric], drawn: Drawn) -> str | None:
        """A word that describes the judge. Only the gates certify one."""
        return None

    def remedies(self, metrics: Mapping[str, Metric], drawn: Drawn) -> Iterator[Remedy]:
        """The options that would help, going by the calls already made."""
        return iter(())

    def warnings(self, drawn: Drawn) -> Iterator[str]:
        """What no gate and no metric shows, but a reader of the verdict should know."""
        return iter(())

    def fit(self, registered: Iterable[Property] = ()) -> None:
        """Settle what can be measured and which gates hold, or refuse the settings."""
        known = {**self.declared, **{declared.name: declared for declared in registered}}
        self.properties = {
            name: self._narrowed(declared)
            for name, declared in known.items()
            if not self._lacks(declared)
        }
        self.gates = {limit: self._parts(limit) for limit in self._limits(known)}
        self.span(self.properties)
        self.review()
        if path := self.judge.settings.baseline:
            self.baseline = baseline.load(path, self.judge.kind)
            self._watch()

    def span(self, selected: Container[str]) -> None:
        """Make the properties that span the gates a share of the selected gates' draws."""
        spanning = [name for name, declared in self.properties.items() if declared.spans_gates]
        others = [
            x.metric for x in self.limits if x.metric in selected and x.metric not in spanning
        ]
        # A context that is too short for the long answers is those gates' finding.
        gated = [arm for arm in self.arms_for(others) if not arm.dear]
        for name in spanning if gated else ():
            self.properties[name] = replace(self.properties[name], pairs=gated)

    def add(self, declared: Property, limit: Limit) -> None:
        """Take in a test's property. Other threads may be reading, so nothing is mutated."""
        self.properties = {**self.properties, declared.name: declared}
        self.gates = {**self.gates, limit: (limit,)}
        self.stated |= {declared.name}
        self._watch()

    def sort_stated(self) -> None:
        """Put the tests' properties last, by name: under xdist they come in any order."""
        for name in sorted(self.stated):
            self.properties[name] = self.properties.pop(name)
            for limit in self.limits_on(name):
                self.gates[limit] = self.gates.pop(limit)

    @property
    def limits(self) -> list[Limit]:
        """The gates that are decided directly: one with parts is there as its parts."""
        return list(dict.fromkeys(part for parts in self.gates.values() for part in parts))

    def limits_on(self, metric: str) -> list[Limit]:
        return [limit for limit in self.limits if limit.metric == metric]

    def arms_for(self, metrics: Iterable[str]) -> list[Arm]:
        needed = (arm for metric in metrics for arm in self.properties[metric].arms)
        return list({arm.name: arm for arm in needed}.values())

    def is_tested(self, declared: Property) -> bool:
        """Whether it has a test item."""
        profile = self.judge.settings.profile
        if self.limits_on(declared.name):
            return True
        if profile is Profile.PAPER:
            return bool(declared.test) and all(arm.paper_size for arm in declared.arms)
        return bool(declared.test) and profile is Profile.STANDARD

    def requests_per_draw(self, arm: Arm) -> int:
        orders = (2 if arm.unit == "pairs" else 1) * (2 if self.judge.settings.both_orders else 1)
        return orders * (arm.asks if self.material.whole else 1)

    def evidence(self, arm: Arm, stated: Property | None = None) -> Evidence:
        """An arm with nothing drawn yet. Its gates set its length whether selected or not.

        `stated` is a test's property, which is about to be added.
        """
        counted = [stated] if stated else self._counted_on(arm)
        limits = [stated.gate] if stated and stated.gate else self.limits
        gates = [limit for limit in limits if any(limit.metric == each.name for each in counted)]
        gates += [each.holds for each in counted if each.holds]
        # The paper compares its own rates as observed. On the user's labels a coin would then pass.
        tested = self.judge.settings.rule != "point" if arm.source else self.rule.sequential
        rule = replace(self.rule, sequential=tested and not arm.observed)
        size = arm.size if arm.observed else self._size(arm, gates)
        return Evidence(arm, size, counted, gates, rule)

    def _counted_on(self, arm: Arm) -> list[Property]:
        counted = (declared for declared in self.properties.values() if not declared.figure)
        return [declared for declared in counted if declared.pairs.name == arm.name]

    def _size(self, arm: Arm, gates: list[Limit]) -> int:
        """The draws before any gate is decided."""
        profile = self.judge.settings.profile
        if profile is Profile.PAPER:
            return arm.paper_size or arm.size
        gated = (self.properties[limit.metric] for limit in self.limits)
        figures = [each.name for each in gated if each.figure and not each.spans_gates]
        observed = any(arm.name == other.name for other in self.arms_for(figures))
        tested = gates and all(map(self.rule.tests, gates))
        return 1 if profile is Profile.QUICK and tested and not observed else arm.size

    def _lacks(self, declared: Property) -> str:
        """What it would take to measure this. A figure makes do with its first arm."""
        arm = declared.arms[0]
        lacks = declared.needs or self._arm_lacks(arm)
        if lacks or not declared.only or arm.length is not None:
            return lacks
        met = any(map(declared.only, islice(arm.draws(self.material), 100)))
        return "" if met else "tasks and a --judge-measures that give such answers"

    def _lacking(self, arm: Arm) -> str:
        if arm.strict and (self.judge.settings.strict or not self.judge.takes_strict):
            return "a pairwise prompt that offers a tie, without --judge-strict"
        drawn = zip(arm.draws(self.material), range(1000), strict=False)
        if any(stimulus.name not in self.material.skipped for stimulus, _ in drawn):
            return ""
        return arm.needs or "a task that is not skipped"

    def _narrowed(self, declared: Property) -> Property:
        if not declared.figure:
            return declared
        return replace(declared, pairs=[arm for arm in declared.arms if not self._arm_lacks(arm)])

    def _limits(self, known: Mapping[str, Property]) -> Iterator[Limit]:
        settings = self.judge.settings
        defaults = [
            declared.gate
            for name, declared in known.items()
            if declared.gate
            and (
                settings.profile is not Profile.PAPER
                or declared.essential
                or name not in self.declared
            )
        ]
        # One ini file may serve judges of several kinds, so any kind's gate can be turned off.
        for limit, theirs in apply_gates(defaults, settings.gate, [*known, *TITLES]).items():
            if (declared := known.get(limit.metric)) is None:
                raise BadSetting(
                    f"The gate {limit} is for another kind of judge than {self.judge.name}. "
                    "--judge-plan lists its gates."
                )
            if not (lacks := self._lacks(declared)):
                yield from self._within_reach(limit, declared) if not theirs else [limit]
            elif theirs or declared.essential:
                raise BadSetting(
                    f"The gate {limit} cannot be measured for {self.judge.name}: it "
                    f"needs {lacks}. Provide that, or set --judge-gate={limit.metric}=off."
                )
            else:
                self.notes.append(f"The gate {limit} is left out: it needs {lacks}.")

    def _within_reach(self, limit: Limit, declared: Property) -> Iterator[Limit]:
        """The default gate, or the tightest that there are draws enough to test, if any."""
        if not declared.loosens or self.rule.fewest(limit) <= declared.pairs.length:
            yield limit
            return
        self.notes.append(
            f"The gate {limit} takes {self.rule.fewest(limit)} draws to test, and your file gives "
            f"{declared.pairs.length}. Add rows to hold the judge to it."
        )
        looser = (replace(limit, value=value) for value in LOOSER)
        yield from islice((x for x in looser if self.rule.fewest(x) <= declared.pairs.length), 1)

    def _parts(self, limit: Limit) -> tuple[Limit, ...]:
        declared = self.properties[limit.metric]
        parts = declared.parts(limit, self.properties) if declared.parts else (limit,)
        if declared.spans_gates:
            replace(self.rule, sequential=False).check(limit)
        for part in parts:
            if not self.properties[part.metric].figure:
                self.rule.check(part)
        return parts

    def _watch(self) -> None:
        if self.baseline:
            gated = [limit.metric for limit in self.limits]
            drift = baseline.declare(self.baseline, self.properties, gated)
            self.properties = {**self.properties, drift.name: drift}
            self.gates = {**self.gates, baseline.GATE: (baseline.GATE,)}
