"""Registers the parts of the plugin that a run with --judge needs."""

import pytest

from pytest_judgesheet.plugin.collection import Collection
from pytest_judgesheet.plugin.tester import OwnTasks, Tester
lazy from pytest_judgesheet.plugin.controller import Controller
lazy from pytest_judgesheet.plugin.remote import connect


def activate(config: pytest.Config) -> Tester:
    """The process that the user started owns the judges. xdist's workers ask it for everything."""
    if hasattr(config, "workerinput"):
        judges = connect(config.workerinput["judgesheet"])
    else:
        controller = Controller(config)
        config.pluginmanager.register(controller)
        judges = controller.session
    tester = Tester(judges)
    config.pluginmanager.register(tester)
    config.pluginmanager.register(Collection(config, judges))
    if not judges.share_tasks():
        config.pluginmanager.register(OwnTasks(judges))
    return tester
