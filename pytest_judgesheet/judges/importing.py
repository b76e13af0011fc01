"""Imports the function that `py:MODULE_OR_FILE:NAME` names."""

import importlib
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.secrets import remember_raised
from pytest_judgesheet.text import did_you_mean, one_line

_SOURCES: dict[Path, bytes] = {}
"""Each judge's file, as it was when we imported it."""


@contextmanager
def importable(folder: str | None) -> Iterator[None]:
    """Lets a judge import its neighbours, and the processes that it starts import its own module.

    The folder goes last, so that it hides no module from the user's tests, which may be running.
    """
    if folder is None:
        yield
        return
    sys.path.append(folder)
    try:
        yield
    finally:
        with suppress(ValueError):  # A test may have put its own copy of the list in place.
            del sys.path[-1 - sys.path[::-1].index(folder)]


def load(spec: str) -> tuple[Any, str, ModuleType]:
    """The function, and the folder and module from which it was imported."""
    source, _, name = spec.removeprefix("py:").rpartition(":")
    if not source or not name:
        raise JudgesheetError(f"{spec} names no function. Write py:MODULE_OR_FILE:NAME.")
    if source.endswith(".py") and not Path(source).is_file():
        raise JudgesheetError(
            f"{spec}: there is no file {source}. Give its path from {Path.cwd()}."
        )
    path = Path(source).resolve() if source.endswith(".py") else None
    folder = str(path.parent if path else Path.cwd())
    sys.path.insert(0, folder)  # As `python FILE` or `python -m MODULE` would.
    try:
        module = _import_file(path) if path else importlib.import_module(source)
    except Exception as error:
        remember_raised(error)
        raise JudgesheetError(
            f"{spec}: importing {source} raised {type(error).__name__}: "
            f"{one_line(str(error), 300)}. Fix the module, or install what it needs."
        ) from None
    finally:
        sys.path.remove(folder)
    try:
        with importable(folder):
            return reduce(getattr, name.split("."), module), folder, module
    except AttributeError:
        hint = did_you_mean(name, vars(module)) or " Name a function that it defines."
        raise JudgesheetError(f"{spec}: {source} has no {name}.{hint}") from None


def _import_file(path: Path) -> ModuleType:
    """Once, unless the file is edited while the process lives, as between a notebook's cells."""
    name, source = path.stem, path.read_bytes()
    while name in sys.modules and getattr(sys.modules[name], "__file__", None) != str(path):
        name += "_"
    if name in sys.modules and _SOURCES.setdefault(path, source) == source:
        return sys.modules[name]
    found = importlib.util.spec_from_file_location(name, path)
    assert found
    module = sys.modules[name] = importlib.util.module_from_spec(found)
    try:
        # Cached bytecode would miss an edit that keeps the size and falls in the same second.
        exec(compile(source, path, "exec"), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    _SOURCES[path] = source
    return module
