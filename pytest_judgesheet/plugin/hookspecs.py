"""The hook for conftest files and other plugins."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pytest_judgesheet.running.registry import Registry


def pytest_judgesheet_register(registry: Registry) -> None:
    """Add properties with `registry.add_property`, and judges with `registry.add_judge`.

    Called once, before collection, in a run that names a judge.
    """
