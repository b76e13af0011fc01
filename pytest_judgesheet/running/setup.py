"""From what the user typed to a suite for each judge."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from pytest_judgesheet import secrets
from pytest_judgesheet.config import (
    Options,
    Profile,
    Settings,
    as_arguments,
    flag,
    layered,
    read_columns,
)
from pytest_judgesheet.errors import BadSetting, JudgesheetError
from pytest_judgesheet.judges.backend import Backend
from pytest_judgesheet.judges.function import FunctionJudge
from pytest_judgesheet.judges.importing import load
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.judges.judge_file import (
    Described,
    in_place_of,
    is_judge_file,
    read_judge_file,
    second_in_file,
)
from pytest_judgesheet.judges.prompts.prompt import prompt_of
from pytest_judgesheet.judges.replies.formats import check_format
from pytest_judgesheet.kinds import JudgeKind
from pytest_judgesheet.running.material import blind_spot, fitted, read_files
from pytest_judgesheet.stimuli.material import Material
from pytest_judgesheet.stimuli.tasks import Task
from pytest_judgesheet.suites import custom
from pytest_judgesheet.suites.custom import MAX_PAIRS, Property, check_name
from pytest_judgesheet.suites.grader import GraderSuite
from pytest_judgesheet.suites.labelling import LabellingSuite, labelled
from pytest_judgesheet.suites.other import OwnDataSuite
from pytest_judgesheet.suites.pairwise import PairwiseSuite
from pytest_judgesheet.suites.scorer import ScorerSuite
from pytest_judgesheet.suites.suite import Suite
lazy from pytest_judgesheet.judges.local import LocalJudge
lazy from pytest_judgesheet.judges.provider import ProviderJudge
lazy from pytest_judgesheet.judges.simulated import simulated_judge


@dataclass(frozen=True)
class Given:
    specs: Sequence[str]
    options: Options
    """From the command line, which wins over a judge's file."""
    defaults: Options = frozendict()
    """From the ini file, over which a judge's file wins."""
    offline: bool = False
    """Whether the session will make no call."""


def suites_for(given: Given, register: Callable[[Registry], object]) -> dict[str, Suite]:
    """Read and check every file, and collect the declarations."""
    registry = registry_from(register)
    suites: dict[str, Suite] = {}
    files: dict[object, Material] = {}
    for spec in given.specs:
        is_file = spec not in registry.judges and is_judge_file(spec)
        judges = read_judge_file(Path(spec)) if is_file else [Described(spec, spec)]
        _check_names(spec, judges, [suite.judge for suite in suites.values()], given)
        for described in judges:
            others = _label_columns(each for each in judges if each is not described)
            options = layered(given.defaults, described.options, given.options)
            settings = settings_of(options, given.offline)
            material = _read_once(settings, others, files)
            judge = _judge(spec, described, settings, material, given, registry)
            material, labeller = fitted(material, judge), None
            if settings.against:
                labeller = _labeller(judge, described, material, given, registry)
                material = labelled(material, labeller.stand_ins(), labeller.judge.name)
            registered = list(registry.properties.values())
            suites[judge.name] = fitted_suite(judge, material, registered, labeller)
    _check_used({**given.defaults, **given.options}, [suite.judge for suite in suites.values()])
    return suites


def registry_from(register: Callable[[Registry], object]) -> Registry:
    """The first step of a run, since the user's code may raise with a key in its message."""
    secrets.remember_env_files()
    registry = Registry()
    with custom.users_code("pytest_judgesheet_register"):
        register(registry)
    return registry


def fitted_suite(
    judge: Judge, material: Material, registered: Sequence[Property], labeller: Suite | None
) -> Suite:
    suite = suite_for(judge, material)
    suite.blind_spot, suite.labeller = blind_spot(material, judge), labeller
    suite.fit(registered)
    return suite


def _labeller(
    judge: Judge, first: Described, material: Material, given: Given, registry: Registry
) -> LabellingSuite:
    """It is asked the first judge's rows, under the same profile, and held to no gate."""
    spec = judge.settings.against or ""
    is_file = spec not in registry.judges and is_judge_file(spec)
    described = second_in_file(Path(spec), first) if is_file else in_place_of(first, spec)
    own = layered({"measures": judge.measures}, given.defaults, described.options, given.options)
    same = {name: getattr(judge.settings, name) for name in ("profile", "reuse", "max_draws")}
    settings = replace(settings_of(own, given.offline), gate=(), baseline=None, **same)
    backend = make_backend(described.model, settings, material.tasks, registry.judges)
    second = judge_of(described, settings, backend)
    if (backend.identity, settings.verdict) == (judge.backend.identity, judge.settings.verdict):
        raise BadSetting(
            f"{judge.name} would be held against itself, and agree. Give --judge-against a "
            "stronger judge."
        )
    _check(second, material)
    suite = LabellingSuite(second, material)
    suite.fit()
    for row in (x for rate in suite.rates.values() for x in rate.arm.draws(material)):
        suite.shown(row)  # Raises if it lacks a field.
    return suite


def _check_names(spec: str, new: Sequence[Described], known: Sequence[Judge], given: Given) -> None:
    """A file with criteria has a folder of its own name too."""
    taken = {name for judge in known for name in (judge.name, judge.file)} - {""}
    for name in sorted(taken & {name for judge in new for name in (judge.name, judge.file)}):
        raise BadSetting(f"Two judges would be called {name}. Rename the file {spec}.")
    if new[0].criterion and "verdict" in given.options:
        raise BadSetting(
            f"With --judge-verdict, every criterion of {spec} would read the same mark. Leave it "
            "out, or give a criterion its own `verdict` in the file."
        )


def _label_columns(criteria: Iterable[Described]) -> frozenset[str]:
    columns = (read_columns(each.options.get("column", [])).get("label") for each in criteria)
    return frozenset(filter(None, columns))


def _read_once(
    settings: Settings, others: frozenset[str], read: dict[object, Material]
) -> Material:
    files = settings.tasks, settings.pairs, settings.examples
    said = frozendict(settings.column), frozendict(settings.gold_labels), others
    rows = settings.gold, settings.by, bool(settings.against)
    alike = (*files, *said, *rows, settings.profile, settings.seed, settings.skip, settings.half)
    if alike not in read:
        read[alike] = read_files(settings, others)
    return read[alike]


def _judge(
    spec: str,
    described: Described,
    settings: Settings,
    material: Material,
    given: Given,
    registry: Registry,
) -> Judge:
    own = described.options
    backend = make_backend(described.model, settings, material.tasks, registry.judges)
    defaults = {option: value for option, value in given.defaults.items() if option not in own}
    arguments = (f"--judge={spec}", *as_arguments(layered(defaults, given.options)))
    judge = judge_of(described, settings, backend, arguments)
    _check_used(own, [judge])
    if settings.save and not judge.path:
        raise BadSetting(
            f"--judge-save writes a certificate beside a judge file, and {judge.name} has none. "
            f"Put the line `model: {spec}` and its options in a file, such as judge.yaml, and give "
            "that to --judge."
        )
    return judge


def judge_of(
    described: Described, settings: Settings, backend: Backend, arguments: tuple[str, ...] = ()
) -> Judge:
    file, criterion, path = described.file, described.criterion, described.path
    return Judge(described.name, settings, backend, arguments, file, criterion, path)


def settings_of(options: Options, offline: bool = False) -> Settings:
    settings = Settings.read(options, offline)
    secrets.remember(settings.param, settings.api_base)
    # Even where no judge takes them, a broken prompt or format is the first thing to say.
    if settings.prompt:
        prompt_of(settings)
    elif settings.format:
        check_format(settings.format)
    return settings


def _check_used(options: Options, judges: Sequence[Judge]) -> None:
    """Refuse an option that cannot do, for any of these judges, what the user means it to."""
    prompts = [judge.backend.prompt for judge in judges]
    if "prompt" in options and not any(prompts):
        raise BadSetting(
            f"--judge-prompt would not be used: {judges[0].name} takes no prompt from us. "
            "Leave it out, or name a chat model."
        )
    for name in {"margin", "scale"} & options.keys():
        if not any(judge.kind.scores for judge in judges):
            raise BadSetting(
                f"{flag(name)} is for a judge that scores one answer at a time. Leave it out."
            )
    # A simulated judge gives each of a file's criteria its one verdict.
    has_reply = (x.backend.inputs or (x.backend.simulated and x.criterion) for x in judges)
    if "verdict" in options and not any(has_reply):
        raise BadSetting(f"{judges[0].name} writes no reply to read. Leave --judge-verdict out.")
    if options.get("format", "json") != "json" and all(each and each.builtin for each in prompts):
        raise BadSetting(
            f"The built-in prompt asks for JSON, not for {options['format']}. "
            "Give your own with --judge-prompt, or leave --judge-format out."
        )


class Registry:
    """What the hook `pytest_judgesheet_register(registry)` receives.

    Implement the hook in the conftest.py at the root of a project, or in a plugin.
    """

    def __init__(self) -> None:
        self.properties: dict[str, Property] = {}
        self.judges: dict[str, Callable[..., Any]] = {}

    def add_property(self, declaration: Property) -> None:
        """Measure this on every judge, as a test item of its own."""
        if not isinstance(declaration, Property):
            raise JudgesheetError(
                f"add_property got a {type(declaration).__name__}. "
                "Give it a pytest_judgesheet.Property."
            )
        check_name(declaration.name, self.properties)
        # These are first read when the datasheet is written, after every call has been paid for.
        for field in ("meaning", "advice"):
            if not isinstance(getattr(declaration, field) or "", str):
                raise JudgesheetError(f"{declaration.name}: {field} must be a string.")
        if isinstance(declaration.pairs, Iterator):  # Each judge reads them.
            declaration = replace(declaration, pairs=list(islice(declaration.pairs, MAX_PAIRS + 1)))
        self.properties[declaration.name] = declaration

    def add_judge(self, name: str, function: Callable[..., Any]) -> None:
        """Make `--judge=NAME` mean this function, which is written as for `py:`."""
        if not isinstance(name, str) or not callable(function):
            raise JudgesheetError(
                f"add_judge got a {type(name).__name__} and a {type(function).__name__}. "
                "Give it a name and a function."
            )
        if name in self.judges:
            raise JudgesheetError(f"The judge {name!r} is registered twice. Rename one of them.")
        self.judges[name] = function


def make_backend(
    spec: str,
    options: Settings,
    tasks: Sequence[Task],
    registered: Mapping[str, Callable[..., Any]],
) -> Backend:
    if spec in registered:
        backend = FunctionJudge(spec, options, registered[spec])
        backend.is_registered = True
        return backend
    kind = spec.partition(":")[0]
    if kind == "py":
        return FunctionJudge(spec, options, *load(spec))
    if kind == "sim":
        return simulated_judge(spec, tasks, options.measures)
    if kind == "hf":
        return LocalJudge(spec, options)
    return ProviderJudge(spec, options)


def suite_for(judge: Judge, material: Material) -> Suite:
    _check(judge, material)
    if judge.measures == "other":
        return OwnDataSuite(judge, material)
    if judge.kind is JudgeKind.GRADER:
        return GraderSuite(judge, material)
    # The paper's protocol compares, so there a scorer is measured as the comparison of its scores.
    if judge.kind is JudgeKind.SCORER and judge.settings.profile is not Profile.PAPER:
        return ScorerSuite(judge, material)
    return PairwiseSuite(judge, material)


def _check(judge: Judge, material: Material) -> None:
    settings, grader = judge.settings, judge.kind is JudgeKind.GRADER
    compares = not grader and judge.measures in ("quality", "correctness")
    refusals = {
        "The paper's protocol compares answers by quality. Use --judge-profile=standard or quick": (
            settings.profile is Profile.PAPER and not compares
        ),
        "A grader sees one answer, so there is no order to swap. Leave --judge-both-orders out": (
            grader and settings.both_orders
        ),
        "A grader sees one answer. Give it --judge-examples in place of --judge-pairs": (
            grader and material.pairs
        ),
        "A pairwise judge sees two answers. Give it --judge-pairs in place of --judge-examples": (
            judge.kind.side_by_side and material.examples
        ),
        "An example passes where its score is in the better half of the scale. Add that, as in "
        "--judge-scale=1..5": judge.kind.scores and material.examples and not judge.scale,
    }
    for refusal, applies in refusals.items():
        if applies:
            raise BadSetting(f"{judge.name}: {refusal}.")
