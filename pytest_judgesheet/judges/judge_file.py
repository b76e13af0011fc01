"""A judge's options as values, from a judge file or from Python, in the command line's form.

A file may hold a key, so an error gives a line's number and never the value on it.
"""

import json
import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_judgesheet.config import OPTIONS, Options, Settings, layered
from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.records.files import read_text
from pytest_judgesheet.records.lists import Bare, list_text
from pytest_judgesheet.records.record import LineError
from pytest_judgesheet.secrets import remember
from pytest_judgesheet.text import did_you_mean, printable
lazy from pytest_judgesheet.records import yaml_values

MAX_BYTES = 10_000_000
MAX_CRITERIA = 100
_WHOLE_RUN = ("plan", "out")
_WHOLE_FILE = ("criteria", "concurrency", "rpm", "timeout", "max_calls", "max_cost", "reuse")
_KEYS = ["model", "criteria", *(x.replace("_", "-") for x in OPTIONS if x not in _WHOLE_RUN)]
_FLAGS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)


@dataclass(frozen=True)
class Described:
    """One judge, before anything of it is loaded."""

    name: str
    model: str
    options: Options = frozendict()
    file: str = ""
    criterion: str = ""
    """For one of a file's criteria, the file's stem and its name there."""
    path: Path | None = None
    """Its judge file, if it has one."""


def is_judge_file(spec: str) -> bool:
    is_model = spec.startswith(("py:", "hf:", "sim:"))
    return not is_model and spec.lower().endswith((".yaml", ".yml", ".json"))


def read_judge_file(path: Path) -> list[Described]:
    """Its judge, or one for each of its criteria."""
    text = read_text(path, "the judge file", MAX_BYTES)
    try:
        # JSON may be indented with tabs.
        keys = yaml_values.yaml_settings(
            text.expandtabs() if path.suffix.lower() == ".json" else text
        )
        return _judges(keys, path)
    except LineError as error:
        raise BadSetting(f"{printable(str(path))}, {error}") from None


def second_in_file(path: Path, first: Described) -> Described:
    """The judge in this file that is to label rows for the first: of criteria, its namesake."""
    judges = read_judge_file(path)
    names = (first.criterion, first.options.get("verdict"))
    if not (found := [x for x in judges if len(judges) == 1 or x.criterion in names]):
        raise BadSetting(
            f"{printable(str(path))} has criteria, and none that is named as the verdict of "
            f"{first.name} is. Give it one, or give --judge-against a file with one judge."
        )
    return found[0]


def in_place_of(first: Described, model: str) -> Described:
    """Another model under the first judge's settings. Keys and addresses keep their provider."""
    same_provider = len({re.split("[/:]", each)[0] for each in (first.model, model)}) == 1
    left_out = () if same_provider else ("api_base", "param")
    options = {name: value for name, value in first.options.items() if name not in left_out}
    return Described(model, model, options, criterion=first.criterion)


def _judges(keys: yaml_values.Keys, path: Path) -> list[Described]:
    shared = _options(keys, path.parent)
    if "criteria" not in keys:
        return [_described(shared, path, "")]
    judges = []
    for name, own_keys in _criteria(keys).items():
        own = _options(own_keys, path.parent, refused=_WHOLE_FILE)
        # Together these say what kind of judge it is, so a criterion takes both or neither.
        replaced = ("labels", "scale") if own.keys() & {"labels", "scale"} else ()
        inherited = {option: value for option, value in shared.items() if option not in replaced}
        judges.append(_described(layered(inherited, {"verdict": name}, own), path, name))
    return judges


def _criteria(keys: yaml_values.Keys) -> dict[str, yaml_values.Keys]:
    criteria = keys["criteria"]
    if isinstance(criteria, list) and all(isinstance(name, str) for name in criteria):
        criteria = dict.fromkeys(map(str, criteria))
    if isinstance(criteria, dict) and 0 < len(criteria) <= MAX_CRITERIA:
        given = {str(name): own or yaml_values.Keys() for name, own in criteria.items()}
        sound = {
            x: own
            for x, own in given.items()
            if isinstance(own, yaml_values.Keys) and re.search(r"\w", x)
        }
        if sound == given:
            return sound
    raise LineError(
        keys.lines["criteria"],
        f"Give from 1 to {MAX_CRITERIA} criteria, each as the name under which the judge reports "
        "it, with any keys of its own: criteria: {accuracy: {scale: 1..5}}",
    )


def _described(options: dict[str, Any], path: Path, criterion: str) -> Described:
    if not (model := options.pop("model", None)):
        raise LineError(1, "The file names no model. Add a line such as: model: openai/gpt-6-luna")
    spec = _spec(model, path.parent)
    if against := options.get("against"):
        is_file = is_judge_file(against)
        options["against"] = str(path.parent / against) if is_file else _spec(against, path.parent)
    if criterion:
        return Described(f"{path.stem}.{criterion}", spec, options, path.stem, criterion, path)
    return Described(path.stem, spec, options, path=path)


def _options(keys: yaml_values.Keys, folder: Path, refused: tuple[str, ...] = ()) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for key, value in keys.items():
        name = key.replace("-", "_")
        try:
            if name in _WHOLE_RUN:
                raise BadSetting(f"{key} belongs to the whole run. Give --judge-{key} to pytest.")
            if name in refused:
                raise BadSetting(f"{key} belongs to the whole file. Move it out of the criterion.")
            if name in given:
                raise BadSetting(f"{key} is there twice. Keep one.")
            if name == "model":
                remember(value)
                given[name] = _text(value)
            elif name != "criteria":
                given[name] = as_typed(name, value, folder, _KEYS)
        except BadSetting as error:
            raise LineError(keys.lines[key], str(error)) from None
    return given


def as_typed(
    name: str, value: object, folder: Path = Path(), keys: Collection[str] = OPTIONS
) -> Any:
    """An option's value, checked, as the command line would give it.

    `keys` are the names to offer in place of an unknown one.
    """
    if name not in OPTIONS:
        word = re.split(r"[^\w-]", name)[0][:30]
        raise BadSetting(
            f'There is no key "{word}".{did_you_mean(word.removeprefix("judge_"), keys)} A '
            f"model's parameter is written param: {{{word}: VALUE}}. The keys are "
            f"{', '.join(keys)}."
        )
    option = OPTIONS[name]
    if isinstance(value, Mapping) and name in ("param", "field", "column", "labels", "gold_labels"):
        value = [_assignment(name, str(key), item) for key, item in value.items()]
    items = list(value) if isinstance(value, list | tuple) else [value]
    if isinstance(value, list | tuple) and name in ("labels", "gold_labels", "scale"):
        parts = [_text(item).replace(",", "\\,") for item in items]
        value = (".." if name == "scale" else ",").join(parts)
    typed: Any
    if option.repeatable:
        typed = list(map(_text, items))
    elif option.is_path:
        if isinstance(value, list | tuple):
            raise BadSetting(f"{name} takes a path. Save the rows in a file, and name that.")
        typed = folder / Path(_text(value)).expanduser()
    elif option.metavar:
        typed = _text(value)
    elif (typed := _FLAGS.get(_text(value).lower())) is None:
        raise BadSetting("Write true or false.")
    settings = Settings.read({name: typed})
    remember(settings.param, settings.api_base)
    return typed


def _assignment(option: str, name: str, value: object) -> str:
    if option == "param":
        if not re.fullmatch(r"[\w.-]+", name):
            raise BadSetting("Write each parameter as NAME: VALUE, with a space after the colon.")
        return f"{name}={value if isinstance(value, str) else json.dumps(_as_json(value))}"
    if isinstance(value, list | tuple):
        return f"{name}={list_text(list(value))}"
    return f"{name}={value if value == '' else _text(value)}"


def _as_json(value: object) -> object:
    if isinstance(value, Mapping):
        return {name: _as_json(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    if isinstance(value, Bare):
        with suppress(ValueError):
            return json.loads(value.lower())
    return value


def _text(value: object) -> str:
    is_null = isinstance(value, Bare) and value.lower() in ("null", "~")
    if is_null or value == "" or not isinstance(value, str | int | float | os.PathLike):
        raise BadSetting(f"A value is empty, or is not text. {yaml_values.QUOTE}")
    return os.fspath(value) if isinstance(value, os.PathLike) else str.__str__(str(value))


def _spec(model: str, folder: Path) -> str:
    """The spec, with any file or folder in it found from the judge file."""
    kind, _, rest = model.partition(":")
    if kind == "hf" and (folder / rest).is_dir():
        return f"hf:{folder / rest}"
    source, _, function = rest.rpartition(":")
    file = folder / (source if source.endswith(".py") else f"{source}.py")
    if kind == "py" and (source.endswith(".py") or file.is_file()):
        return f"py:{file}:{function}"
    return model
