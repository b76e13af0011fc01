"""The options of `config.py` as flags and ini keys, and what the command line itself asked for."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import pytest

from pytest_judgesheet.config import OPTIONS, flag, help_of

_IDLES = re.compile(
    r"--(judge-plan|co|collect-?only|setup-?(only|plan)|fixtures(-per-test)?|funcargs)$"
)


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("judgesheet", "measuring an LLM judge")
    group.addoption(
        "--judge",
        action="append",
        metavar="SPEC",
        help="the judge to measure: a litellm model, hf:REPO, py:FILE:NAME, sim:NAME, or a judge "
        "file; repeatable",
    )
    parser.addini("judge", "refused: name the judge with --judge", "args", default=None)
    for name, option in OPTIONS.items():
        ini_type: Any = "linelist" if option.repeatable else "string"
        if not option.metavar:
            group.addoption(flag(name), action="store_true", default=None, help=help_of(name))
            ini_type = "bool"
        else:
            action = "append" if option.repeatable else "store"
            group.addoption(flag(name), action=action, metavar=option.metavar, help=help_of(name))
        if option.metavar in ("N", "X"):
            ini_type = "float" if option.metavar == "X" else "int"
        parser.addini(f"judge_{name}", f"as {flag(name)}", ini_type, default=None)


def judge_specs(config: pytest.Config) -> list[str]:
    """The judges named, each once."""
    return list(dict.fromkeys(config.option.judge or ()))


def check_intent(config: pytest.Config) -> None:
    """Refuse what looks like a measurement, and would be a green run without one."""
    if _ini(config, "judge"):
        raise pytest.UsageError(
            f"judge in {config.inipath} would be ignored, and nothing measured. Remove it, and "
            "name the judge on the command line, or in addopts, with --judge=SPEC."
        )
    typed = _typed(config)
    if (config.option.judge_plan or _ini(config, "judge_plan")) and "plan" not in typed:
        raise pytest.UsageError(
            "With judge_plan set in the configuration, every run would pass and measure nothing. "
            "Remove it there, and give --judge-plan on the command line when you want a plan."
        )
    check_has_judge(config, in_use_too=False)
    specs = judge_specs(config)
    for name, values in typed.items():
        if len(specs) > 1 and _conflict(name, values):
            raise pytest.UsageError(
                f"{flag(name)} is given twice, and the last would apply to every judge. To give "
                "each judge its own settings, write a judge file for each: --judge=a.yaml "
                "--judge=b.yaml."
            )


def without_judge(config: pytest.Config) -> list[str]:
    """The typed options that have no --judge to apply to."""
    return [] if judge_specs(config) else [name for name in _typed(config) if name != "out"]


def check_has_judge(config: pytest.Config, in_use_too: bool) -> None:
    """Whether a test takes a certified judge is known only once the tests are collected."""
    for name in without_judge(config):
        if in_use_too or not OPTIONS[name].in_use:
            raise pytest.UsageError(f"{flag(name)} needs a judge. Name one with --judge=SPEC.")


def idles(config: pytest.Config) -> bool:
    """Whether this command line asks for no test to be run."""
    return any(map(_IDLES.match, typed_arguments(config)))


def given_options(config: pytest.Config) -> dict[str, Any]:
    """What the command line sets, with `addopts`."""
    given = {name: config.getoption(f"judge_{name}") for name in OPTIONS}
    return {
        name: Path(value).expanduser() if OPTIONS[name].is_path else value
        for name, value in given.items()
        if value is not None
    }


def ini_options(config: pytest.Config) -> dict[str, Any]:
    given = {name: _ini(config, f"judge_{name}") for name in OPTIONS}
    return {
        name: _beside_ini(config, value) if OPTIONS[name].is_path else value
        for name, value in given.items()
        if value not in (None, "", [])
    }


def typed_arguments(config: pytest.Config) -> list[str]:
    """What was typed, with the lines of an @file as pytest reads them."""
    arguments: list[str] = []
    for argument in map(str, config.invocation_params.args):
        file = config.invocation_params.dir / argument[1:]
        listed = argument.startswith("@") and file.is_file()
        arguments += file.read_text("utf-8", "replace").splitlines() if listed else [argument]
    return arguments


def _typed(config: pytest.Config) -> dict[str, list[str]]:
    """Our options on the command line itself, each with its values."""
    names = {flag(name): name for name in OPTIONS}
    typed = defaultdict(list)
    arguments = typed_arguments(config)
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=False):
        word, equals, value = argument.partition("=")
        if word in names:
            typed[names[word]].append(value if equals else following)
    return typed


def _conflict(name: str, values: list[str]) -> bool:
    """Whether a later value replaces an earlier one."""
    option = OPTIONS[name]
    if "=" in option.metavar:
        return len({value.partition("=")[0] for value in values}) < len(set(values))
    return bool(option.metavar) and not option.repeatable and len(set(values)) > 1


def _ini(config: pytest.Config, key: str) -> Any:
    try:
        return config.getini(key)
    except (TypeError, ValueError) as error:
        raise pytest.UsageError(f"Cannot use {key} in {config.inipath}: {error}") from None


def _beside_ini(config: pytest.Config, text: str) -> Path:
    here = config.invocation_params.dir
    path = (config.inipath.parent if config.inipath else here) / Path(text).expanduser()
    return path.relative_to(here) if path.is_relative_to(here) else path
