"""A judge as a file: its model and its options.

The file may hold a key, so an error gives a line's number and never the value on it.
"""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

lazy import yaml

from pytest_judgesheet.config import OPTIONS, Settings
from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.records.lists import list_text
from pytest_judgesheet.secrets import remember
from pytest_judgesheet.text import did_you_mean, printable
lazy from pytest_judgesheet.records.yaml_values import HASHED_WORD, KEEP_THE_HASH

_WHOLE_RUN = ("plan", "out")
_KEYS = ["model", *(name.replace("_", "-") for name in OPTIONS if name not in _WHOLE_RUN)]
_FLAGS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)
_QUOTE = 'Put quotes around text that holds ": " or a comma, or starts with a sign such as {'


class _Unquoted(str):
    """The text typed, where YAML might see a number, a boolean or a null."""


def is_judge_file(spec: str) -> bool:
    is_model = spec.startswith(("py:", "hf:", "sim:"))
    return not is_model and spec.lower().endswith((".yaml", ".yml", ".json"))


def read_judge_file(path: Path) -> tuple[str, dict[str, Any]]:
    """The judge's spec, and its options as the command line would give them."""
    given: dict[str, Any] = {}
    for key, node in _entries(path):
        try:
            name = _option_name(str(key.value), given)
            given[name] = _argument(name, _value(node, set()), path.parent)
        except (BadSetting, RecursionError) as error:
            place = f"{printable(str(path))}, line {key.start_mark.line + 1}"
            raise BadSetting(f"{place}: {error}") from None
    if not given.get("model"):
        raise BadSetting(
            f"{printable(str(path))} names no model. Add a line such as: model: openai/gpt-6-luna"
        )
    return _spec(given.pop("model"), path.parent), given


def _entries(path: Path) -> list[tuple[Any, Any]]:
    """The file's keys and values as YAML nodes, which keep their lines and the text typed."""
    is_json = path.suffix.lower() == ".json"  # JSON may be indented with tabs.
    try:
        text = path.read_text(encoding="utf-8-sig")
        root = yaml.compose(text.expandtabs() if is_json else text, yaml.BaseLoader)
        if isinstance(root, yaml.MappingNode):
            return list(root.value)
        why = "it holds no keys. Start it with a line such as: model: openai/gpt-6-luna"
    except OSError as error:
        why = f"{error.strerror}. Check the path."
    except UnicodeDecodeError:
        why = "it is not UTF-8. Save it as UTF-8."
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1}" if mark else "it"
        why = f"{place} is not valid {'JSON' if is_json else 'YAML'}. {_QUOTE}."
    raise BadSetting(f"Cannot read the judge file {printable(str(path))}: {why}")


def _option_name(key: str, given: dict[str, Any]) -> str:
    name = key.replace("-", "_")
    if name in _WHOLE_RUN:
        raise BadSetting(f"{key} belongs to the whole run. Give --judge-{key} on the command line.")
    if name in given:
        raise BadSetting(f"{key} is there twice. Keep one.")
    if name != "model" and name not in OPTIONS:
        word = re.split(r"[^\w-]", key)[0][:30]
        raise BadSetting(
            f'There is no key "{word}".{did_you_mean(word.removeprefix("judge-"), _KEYS)} A '
            f"model's parameter is written param: {{{word}: VALUE}}. The keys are "
            f"{', '.join(_KEYS)}."
        )
    return name


def _value(node: Any, seen: set[int]) -> Any:
    if node.id == "scalar":
        # JSON writes an emoji as two escapes, which YAML leaves apart.
        end = node.end_mark
        if node.value and not node.style and HASHED_WORD.match(end.buffer, end.pointer):
            raise BadSetting(f"YAML would drop the text after # as a comment. {KEEP_THE_HASH}")
        text = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return text if node.style else _Unquoted(text)
    if id(node) in seen:
        raise BadSetting("An alias repeats a list or mapping. Write it out.")
    seen.add(id(node))
    if node.id == "sequence":
        return [_value(item, seen) for item in node.value]
    if not all(":" in _between(*entry) for entry in node.value):
        raise BadSetting(
            "Something inside { } is no NAME: VALUE, and would be lost. Put a space after the "
            "colon, and quotes around text that holds a comma."
        )
    mapping = {key.value: _value(item, seen) for key, item in node.value if key.id == "scalar"}
    if len(mapping) < len(node.value):
        raise BadSetting(f"A name is there twice, or is not text. Give each one meaning. {_QUOTE}.")
    return mapping


def _between(key: Any, value: Any) -> str:
    """The text from a key to its value. An alias's value stands earlier, where it was anchored."""
    start, end = key.end_mark.pointer, value.start_mark.pointer
    return str(key.end_mark.buffer[start:end]) if start <= end else ":"


def _argument(name: str, value: Any, folder: Path) -> Any:
    if name == "model":
        remember(value)
        return _text(value)
    option = OPTIONS[name]
    argument: Any
    if isinstance(value, dict) and name in ("param", "field", "column", "labels", "gold_labels"):
        value = [_assignment(name, *each) for each in value.items()]
    if isinstance(value, list) and name in ("labels", "gold_labels", "scale"):
        parts = [_text(item).replace(",", "\\,") for item in value]
        value = (".." if name == "scale" else ",").join(parts)
    if option.repeatable:
        argument = [_text(item) for item in (value if isinstance(value, list) else [value])]
    elif option.is_path:
        argument = folder / Path(_text(value)).expanduser()
    elif option.metavar:
        argument = _text(value)
    elif (argument := _FLAGS.get(_text(value).lower())) is None:
        raise BadSetting("Write true or false.")
    settings = Settings.read({name: argument})
    remember(settings.param, settings.api_base)
    return argument


def _assignment(option: str, name: str, value: Any) -> str:
    if option == "param":
        if not re.fullmatch(r"[\w.-]+", name):
            raise BadSetting("Write each parameter as NAME: VALUE, with a space after the colon.")
        return f"{name}={value if isinstance(value, str) else json.dumps(_typed(value))}"
    if isinstance(value, list):
        return f"{name}={list_text(value)}"
    return f"{name}={value if value == '' else _text(value)}"


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _typed(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if isinstance(value, _Unquoted):
        with suppress(ValueError):
            return json.loads(value.lower())
    return value


def _text(value: Any) -> str:
    is_null = isinstance(value, _Unquoted) and value.lower() in ("null", "~")
    if not isinstance(value, str) or not value or is_null:
        raise BadSetting(f"A value is empty, or is not text. {_QUOTE}.")
    return str.__str__(value)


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
