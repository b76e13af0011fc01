"""A digest that changes when a Python judge is edited."""

import functools
import hashlib
import inspect
import site
import sysconfig
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from pytest_judgesheet.text import digest

_LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


def fingerprint(name: str, function: object) -> str:
    """Covers the function's module, the texts that it holds or imports, and the plain values bound.

    No fingerprint sees everything, so reused answers are also checked against fresh ones.
    """
    bound: list[object] = []
    while isinstance(function, functools.partial):
        bound += [*function.args, *function.keywords.values()]
        function = function.func
    bound += [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]
    bound += getattr(getattr(function, "__self__", function), "__dict__", {}).values()
    found = {}
    if (module := inspect.getmodule(function)) and (file := getattr(module, "__file__", None)):
        values = _globals(module)
        texts = _texts(values) | {
            f"{alias}.{key}": text
            for alias, value in values.items()
            if isinstance(value, ModuleType) and _is_users(value)
            for key, text in _texts(_globals(value)).items()
        }
        found[module.__name__] = [hashlib.sha256(Path(file).read_bytes()).hexdigest(), texts]
    return digest(name, found, [value for value in bound if type(value) in (str, int, float, bool)])


def _globals(module: ModuleType) -> dict[str, object]:
    """With lazy imports loaded, since any of them may be a prompt."""
    values = {}
    for name in list(vars(module)):
        with suppress(Exception):  # One that the judge never uses need not be installed.
            values[name] = getattr(module, name)
    return values


def _texts(values: dict[str, object]) -> dict[str, str]:
    return {name: text for name, text in values.items() if type(text) is str and name[:2] != "__"}


def _is_users(module: ModuleType) -> bool:
    file = vars(module).get("__file__")
    return isinstance(file, str) and not file.startswith(_LIBRARIES)
