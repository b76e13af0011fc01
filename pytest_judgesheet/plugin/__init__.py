"""The pytest entry point. Without --judge it adds options and fixtures, and nothing else.

pytest reads every name of a plugin's module, which would load a lazy import. So what only a judge
needs is imported inside the hooks.
"""

from typing import TYPE_CHECKING, Any

import pytest

from pytest_judgesheet.plugin import options

if TYPE_CHECKING:
    from collections.abc import Callable

    from pytest_judgesheet.plugin.tester import JudgeHandle, Tester
    from pytest_judgesheet.plugin.using import Using
    from pytest_judgesheet.running.setup import Registry
    from pytest_judgesheet.stimuli.tasks import Task
    from pytest_judgesheet.using.handle import CertifiedJudge

TESTER: pytest.StashKey[Tester] = pytest.StashKey()
USING: pytest.StashKey[Using] = pytest.StashKey()


class Hooks:
    @staticmethod
    def pytest_judgesheet_register(registry: Registry) -> None:
        """Add properties with `registry.add_property`, and judges with `registry.add_judge`.

        Called once, before collection, in a run that names a judge, and for each file given
        to `certified`.
        """


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(Hooks)


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_options(parser)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Given any argument, pytest skips the conftest files of `testpaths`, and so their hooks."""
    known = early_config.known_args_namespace
    if getattr(known, "judge", None):
        from pytest_judgesheet.plugin.items import names_items

        if all(map(names_items, known.file_or_dir)):
            known.file_or_dir = []


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "judgesheet: a test item that measures a judge")
    if config.option.help:
        return
    if not hasattr(config, "workerinput"):
        options.check_intent(config)
    if config.option.judge:
        from pytest_judgesheet.plugin.activation import activate

        config.stash[TESTER] = activate(config)
    elif options.without_judge(config):
        _using(config)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """Only a worker learns whether a test takes `certified`, and too late to get a channel."""
    _using(node.config).serve(node)


def _using(config: pytest.Config) -> Using:
    if USING not in config.stash:
        from pytest_judgesheet.plugin.using import Using

        config.stash[USING] = Using(config)
        config.pluginmanager.register(config.stash[USING])
    return config.stash[USING]


@pytest.fixture(scope="session")
def certified(pytestconfig: pytest.Config) -> Callable[..., CertifiedJudge]:
    """`certified("grounded.yaml")` is that judge, to gate your own system with.

    It needs no --judge. The test fails unless the judge's certificate holds.
    """
    return _using(pytestconfig).certified


@pytest.fixture(scope="session")
def _judgesheet_spec(request: pytest.FixtureRequest) -> str:
    """Parametrized in place of `judge`, so that a user's own fixture of that name is left alone."""
    if TESTER not in request.config.stash:
        pytest.skip("needs a judge: pass --judge=SPEC")
    names = request.config.stash[TESTER].names
    if len(names) > 1 and not hasattr(request, "param"):
        pytest.fail("With several judges, take `judge` as an argument of the test.", pytrace=False)
    return str(getattr(request, "param", names[0]))


@pytest.fixture(scope="session")
def judge(_judgesheet_spec: str, pytestconfig: pytest.Config) -> JudgeHandle:
    """Each judge named with --judge, with `compare`, `grade` and `certify`."""
    return pytestconfig.stash[TESTER].handle(_judgesheet_spec)


@pytest.fixture(scope="session")
def judge_tasks(pytestconfig: pytest.Config) -> tuple[Task, ...]:
    """The run's tasks: those of --judge-tasks, or the built-in bank."""
    if TESTER not in pytestconfig.stash:
        pytest.skip("needs a judge: pass --judge=SPEC")
    tester = pytestconfig.stash[TESTER]
    return tester.judges.tasks(tester.names[0])
