"""Which tests the command line itself left out. Only those may be missing from a green run."""

import re
from collections.abc import Generator, Sequence

import pytest

from pytest_judgesheet.plugin.options import typed_arguments

_BY_HISTORY = re.compile(r"--(lf|last-failed|sw|stepwise)\b")
_SELECTORS = ("mark", "main")
"""The plugins of pytest that apply -k and -m, and --deselect."""


def left_out_on_purpose(session: pytest.Session, gone: Sequence[pytest.Item]) -> set[pytest.Item]:
    """Those of the deselected items that the typed selection removes, whatever else does too."""
    option, arguments = session.config.option, typed_arguments(session.config)
    words = {part for argument in arguments for part in argument.split("=", 1)}
    typed: dict[str, object] = {"deselect": [x for x in option.deselect or () if x in words]}
    configured: dict[str, object] = {"deselect": option.deselect}
    for name, letter in (("keyword", "k"), ("markexpr", "m")):
        is_typed = any(re.match(f"-[vqsxl]*{letter}", argument) for argument in arguments)
        configured[name] = getattr(option, name)
        typed[name] = configured[name] if is_typed else ""
    removed = _removed_by(typed, session, gone)
    if any(map(_BY_HISTORY.match, arguments)):
        removed |= set(gone) - _removed_by(configured, session, gone)
    return removed


def _removed_by(
    selection: dict[str, object], session: pytest.Session, items: Sequence[pytest.Item]
) -> set[pytest.Item]:
    """Have pytest apply a selection to a copy of the items, and report it to nobody."""
    config, kept = session.config, list(items)
    plugins = config.pluginmanager
    others = [plugin for name, plugin in plugins.list_name_plugin() if name not in _SELECTORS]
    select = plugins.subset_hook_caller("pytest_collection_modifyitems", filter(None, others))
    plugins.register(unheard := _Unheard())
    try:
        with pytest.MonkeyPatch.context() as patch:
            for name, value in selection.items():
                patch.setattr(config.option, name, value)
            select(session=session, config=config, items=kept)
    finally:
        plugins.unregister(unheard)
    return set(items) - set(kept)


class _Unheard:
    @pytest.hookimpl(wrapper=True)
    def pytest_deselected(self, items: list[pytest.Item]) -> Generator[None]:
        items.clear()
        return (yield)
