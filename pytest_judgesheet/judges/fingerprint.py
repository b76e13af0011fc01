"""Tells whether a Python judge is the one whose answers are in a journal, or that was certified."""

import ast
import functools
import hashlib
import inspect
import re
import site
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType

from pytest_judgesheet.secrets import mask, without_keys
from pytest_judgesheet.text import digest

_LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
_PLAIN = (str, int, float, bool)
_PLACE = re.compile(r"(?:https?://|/|[A-Za-z]:\\).*")
"""An address, or a path from the root."""


def fingerprint(name: str, function: object) -> str:
    """Covers the function's module, the texts that it holds or imports, and the plain values bound.

    No fingerprint sees everything, so reused answers are also checked against fresh ones.
    """
    module, bound = _unwrapped(function)
    found = {}
    if module and (file := _file_of(module)):
        found[module.__name__] = [hashlib.sha256(file.read_bytes()).hexdigest(), _texts_in(module)]
    return digest(name, found, [value for value in bound if type(value) in _PLAIN])


def sources(function: object, named_in: ModuleType | None) -> list[str]:
    """The user's code that a function rests on, and its texts, alike in every checkout.

    A text may come from a file or the environment. Keys, addresses and paths are left out.
    """
    home, bound = _unwrapped(function)
    modules = [x for x in dict.fromkeys((named_in, home)) if x and _is_users(x)]
    files = {file for module in modules for file in _with_imports(module)}
    texts = [x for module in modules for x in without_keys(_texts_in(module)).values()]
    texts += [value for value in bound if type(value) is str]
    said = (x for x in texts if x and mask(x) == x and not _PLACE.fullmatch(x))
    return sorted({*said, *(decode_source(file.read_bytes()) for file in files)})


def _unwrapped(function: object) -> tuple[ModuleType | None, list[object]]:
    """Its module, and the values that are bound to it."""
    bound: list[object] = []
    while isinstance(function, functools.partial):
        bound += [*function.args, *function.keywords.values()]
        function = function.func
    bound += _closed_over(function)
    bound += getattr(getattr(function, "__self__", function), "__dict__", {}).values()
    return inspect.getmodule(function), bound


def _file_of(module: ModuleType) -> Path | None:
    """A script on standard input has the file "<stdin>"."""
    file = Path(getattr(module, "__file__", None) or "")
    return file if file.is_file() else None


def _texts_in(module: ModuleType) -> dict[str, str]:
    values = _globals(module)
    return _texts(values) | {
        f"{alias}.{key}": text
        for alias, value in values.items()
        if isinstance(value, ModuleType) and _is_users(value)
        for key, text in _texts(_globals(value)).items()
    }


def _with_imports(module: ModuleType) -> list[Path]:
    """Its file and all in its project that it imports, however deep.

    They are read from the code, since what happens to be loaded differs from run to run.
    """
    if not (first := _file_of(module)):
        return []
    depth = module.__name__.count(".") + (first.stem == "__init__")
    files = [first]
    for file in files:
        files += set(_imported_by(file, first.parents[depth])) - set(files)
    return files


def _imported_by(file: Path, root: Path) -> Iterator[Path]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            paths = [root.joinpath(*alias.name.split(".")) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            start = file.parents[node.level - 1] if node.level else root
            package = start.joinpath(*(node.module or "").split("."))
            paths = [package, *(package / alias.name for alias in node.names)]
        else:
            continue
        for path in paths:
            yield from filter(Path.is_file, (Path(f"{path}.py"), path / "__init__.py"))


def definition(value: object, seen: set[int]) -> list[object]:
    """A function's compiled code, with the plain values and the user's functions that it uses.

    A lambda or a notebook's function has no file and name that would pin it down.
    """
    if type(value) in _PLAIN:
        return [value]
    if id(value) in seen:
        return []
    seen.add(id(value))
    parts: Iterable[object] = ()
    match value:
        case CodeType():
            parts = (value.co_code.hex(), *value.co_names, *value.co_consts)
        case FunctionType() if not value.__code__.co_filename.startswith(_LIBRARIES):
            defaults = (*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values())
            outer = map(value.__globals__.get, _names_in(value.__code__))
            parts = (value.__code__, *defaults, *outer, *_closed_over(value))
        case tuple():
            parts = value
        case frozenset():
            parts = sorted(value, key=repr)
        case functools.partial():
            parts = (value.func,)
        case MethodType():
            parts = (value.__func__,)
        case _ if callable(value):
            parts = (type(value).__call__, getattr(value, "__wrapped__", None))
    return [definition(part, seen) for part in parts]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names_in(inner)


def _closed_over(function: object) -> list[object]:
    return [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]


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
