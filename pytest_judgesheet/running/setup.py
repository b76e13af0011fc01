"""From what the user typed to a suite for each judge."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_judgesheet import secrets
from pytest_judgesheet.config import OPTIONS, Settings, as_arguments, flag
from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.judges.judge_file import is_judge_file, read_judge_file
from pytest_judgesheet.judges.prompts.prompt import prompt_of
from pytest_judgesheet.judges.replies.formats import check_format
from pytest_judgesheet.judges.spec import make_backend
from pytest_judgesheet.running import custom
from pytest_judgesheet.running.material import blind_spot, fitted, read_files
from pytest_judgesheet.running.registry import Registry
from pytest_judgesheet.stimuli.material import Material
from pytest_judgesheet.suites.kinds import suite_for
from pytest_judgesheet.suites.suite import Suite

type Options = Mapping[str, Any]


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
    secrets.remember_env_files()
    registry = Registry()
    with custom.users_code("pytest_judgesheet_register"):
        register(registry)
    suites: dict[str, Suite] = {}
    read: dict[object, Material] = {}
    for spec in given.specs:
        name, model, own = _named(spec, registry)
        if name in suites:
            raise BadSetting(f"Two judges would be called {name}. Rename the file {spec}.")
        settings = _settings(_layered(given.defaults, own, given.options), given.offline)
        files = settings.tasks, settings.pairs, settings.examples
        said = frozendict(settings.column), frozendict(settings.gold_labels)
        alike = (*files, *said, settings.profile, settings.seed, settings.skip)
        material = read[alike] = read.get(alike) or read_files(settings)
        backend = make_backend(model, settings, material.tasks, registry.judges)
        defaults = {option: value for option, value in given.defaults.items() if option not in own}
        arguments = (f"--judge={spec}", *as_arguments(_layered(defaults, given.options)))
        judge = Judge(name, settings, backend, arguments)
        _check_used(own, [judge])
        suite = suites[name] = suite_for(judge, fitted(material, judge))
        suite.blind_spot = blind_spot(suite.material, judge)
        suite.fit(custom.registered(list(registry.properties.values()), suite))
    _check_used({**given.defaults, **given.options}, [suite.judge for suite in suites.values()])
    return suites


def _named(spec: str, registry: Registry) -> tuple[str, str, Options]:
    """A judge's name, the spec of its model, and the options of its file if it is one."""
    if spec in registry.judges or not is_judge_file(spec):
        return spec, spec, {}
    return Path(spec).stem, *read_judge_file(Path(spec))


def _layered(*layers: Options) -> dict[str, Any]:
    """A later layer replaces a value, and adds to a list."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for name, value in layer.items():
            merged[name] = [*merged.get(name, ()), *value] if OPTIONS[name].repeatable else value
    return merged


def _settings(options: Options, offline: bool) -> Settings:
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
        if not any(judge.backend.scores for judge in judges):
            raise BadSetting(
                f"{flag(name)} is for a judge that scores one answer at a time. Leave it out."
            )
    if "verdict" in options and not any(judge.backend.inputs for judge in judges):
        raise BadSetting(f"{judges[0].name} writes no reply to read. Leave --judge-verdict out.")
    if options.get("format", "json") != "json" and all(each and each.builtin for each in prompts):
        raise BadSetting(
            f"The built-in prompt asks for JSON, not for {options['format']}. "
            "Give your own with --judge-prompt, or leave --judge-format out."
        )
