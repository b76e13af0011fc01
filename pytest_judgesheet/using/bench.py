"""Loads certified judges, and refuses each that is not the one that its certificate is for."""

import shlex
import threading
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pytest_judgesheet.config import OPTIONS, Options, Settings, layered
from pytest_judgesheet.engine.engine import Engine
from pytest_judgesheet.engine.journal import NAME, Folder, Journal, file_name
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.judges.judge_file import Described, is_judge_file, read_judge_file
from pytest_judgesheet.judges.request import Entry, Readings, Reply, Request
from pytest_judgesheet.measure.certificate import Certificate, certificate_of, load_certificate
from pytest_judgesheet.running import check_cases
from pytest_judgesheet.running.dispatchers import Dispatchers
from pytest_judgesheet.running.session import by_journal
from pytest_judgesheet.running.setup import (
    Given,
    Registry,
    judge_of,
    make_backend,
    registry_from,
    settings_of,
)
from pytest_judgesheet.stimuli.bank import bank
from pytest_judgesheet.stimuli.files.columns import Survey
from pytest_judgesheet.stimuli.files.task_file import load_tasks
from pytest_judgesheet.text import digest, listed, one_line
from pytest_judgesheet.using.rows import read_rows

_OF_ONE_JUDGE = ("api_base", "param")


class _Loaded(NamedTuple):
    judge: Judge
    certificate: Certificate


@dataclass(frozen=True)
class Certified:
    """A judge whose certificate holds, with the engine that asks it."""

    judge: Judge
    certificate: Certificate
    engine: Engine

    @property
    def name(self) -> str:
        return self.judge.name + " (simulated)" * self.certificate.simulated


class Bench:
    """The certified judges of one run. Each is loaded and checked once, whatever comes of that."""

    def __init__(
        self,
        given: Given,
        register: Callable[[Registry], object] = lambda registry: None,
        folder_of: Callable[[str], Folder] | None = None,
    ) -> None:
        """`given.specs` are the judges that the run measures.

        `folder_of` gives the locked folder of a journal, by the name of its judge or file.
        """
        self._given, self._register = given, register
        self._shared = Settings.read(layered(given.defaults, given.options))
        self._dispatchers = Dispatchers(self._shared)
        self._folder_of = folder_of or self._free_folder
        self._files: dict[Path, dict[str, _Loaded | JudgesheetError]] = {}
        self._checked: dict[Judge, Certified | JudgesheetError] = {}
        self._engines: dict[Judge, tuple[Engine, Folder]] = {}
        self._lock = threading.RLock()
        self._to_close = ExitStack()

    def unchecked(self, file: Path, criterion: str | None) -> Judge:
        """It has been held against its certificate as far as that takes no call."""
        with self._lock:
            if file not in self._files:
                self._files[file] = self._load(file)
        criteria = list(self._files[file])
        if criterion is None and len(criteria) == 1:
            criterion = criteria[0]
        if criterion is None or criterion not in criteria:
            has = f"the criteria {listed(criteria, 20)}" if any(criteria) else "no criteria"
            way = f'Name one, as in criterion="{criteria[0]}".' if any(criteria) else "Name none."
            raise JudgesheetError(f"{near(file)} has {has}. {way}")
        return _or_raise(self._files[file][criterion]).judge

    def checked(self, file: Path, criterion: str | None) -> Certified:
        judge = self.unchecked(file, criterion)
        with self._lock:
            if judge not in self._checked:
                self._checked[judge] = _or_error(self._check, file, judge)
        found = _or_raise(self._checked[judge])
        if found.engine.stopped:
            raise JudgesheetError(found.engine.stopped)
        return found

    def in_use(self) -> list[Certified]:
        return [each for each in self._checked.values() if isinstance(each, Certified)]

    def close(self, interrupted: bool = False) -> None:
        for engine, _ in self._engines.values():
            engine.stop("The judge has been closed.")
        self._dispatchers.close(interrupted)
        self._to_close.close()

    def _load(self, file: Path) -> dict[str, _Loaded | JudgesheetError]:
        if not is_judge_file(str(file)):
            raise JudgesheetError(
                f"{one_line(file.name)} is no judge file. Give the YAML or JSON file beside which "
                "--judge-save wrote the certificate."
            )
        registry, options = registry_from(self._register), self._options_for(file)
        return {
            each.criterion: _or_error(self._with_certificate, each, options, registry)
            for each in read_judge_file(file)
        }

    def _options_for(self, file: Path) -> Options:
        """An address or key beside --judge is for that judge alone."""
        specs = self._given.specs
        is_meant = not specs or file.resolve() in (Path(spec).resolve() for spec in specs)
        return {
            name: value
            for name, value in self._given.options.items()
            if OPTIONS[name].in_use and (is_meant or name not in _OF_ONE_JUDGE)
        }

    def _with_certificate(
        self, described: Described, options: Options, registry: Registry
    ) -> _Loaded:
        assert described.path
        path = certificate_of(described.path, described.name)
        if not path.exists():
            raise JudgesheetError(
                f"{described.name} has not been shown fit, since there is no {near(path)}. "
                f"{_to_certify(described.path)}"
            )
        certificate = load_certificate(path, _to_certify(described.path))
        settings = settings_of(layered(self._given.defaults, described.options, options))
        knows = described.model.startswith("sim:") and settings.tasks
        tasks = load_tasks(knows, Survey(settings.column)) if knows else bank()
        backend = make_backend(described.model, settings, tasks, registry.judges)
        judge = judge_of(described, settings, backend)
        then, now = certificate.digests, judge.digests()
        if changed := [name for name in then | now if then.get(name) != now.get(name)]:
            noun = {"model": "model or its parameters" if backend.prompt else "code or model"}
            what = listed([noun.get(name, name) for name in changed], 20)
            raise JudgesheetError(
                f"The certificate of {judge.name} is stale. Changed since {certificate.time[:10]}: "
                f"its {what}. {_to_certify(described.path)}"
            )
        return _Loaded(judge, certificate)

    def _start_engine(self, keeper: str, judges: Mapping[Judge, Certificate]) -> None:
        """Criteria that are asked the same things share one."""
        first, folder = next(iter(judges)), self._folder_of(keeper)
        self._to_close.callback(folder.release)
        folder.archive()
        # A judge that was certified anew may be another model under the old name.
        identity = digest(first.backend.identity, [x.to_json() for x in judges.values()])
        earlier = folder.journals() if first.settings.reuse else []
        journal = Journal(folder.path / NAME, identity, earlier)
        dispatcher = self._dispatchers.of(first)
        engine = Engine(first.backend, journal, _SameModel(judges), dispatcher, first.settings)
        self._to_close.callback(engine.close)
        self._engines |= dict.fromkeys(judges, (engine, folder))

    def _free_folder(self, name: str) -> Folder:
        """Several processes may use one judge at a time."""
        parent = self._shared.out / file_name(name)
        folders = (Folder(parent / ("use" if n == 1 else f"use-{n}")) for n in count(1))
        return next(folder for folder in folders if folder.try_to_lock())

    def _check(self, file: Path, judge: Judge) -> Certified:
        certificates = dict(x for x in self._files[file].values() if isinstance(x, _Loaded))
        for keeper, judges in by_journal(list(certificates)).items():
            if judge in judges and judge not in self._engines:
                self._start_engine(keeper, {each: certificates[each] for each in judges})
        (engine, folder), checks = self._engines[judge], certificates[judge].checks
        found, rows = Certified(judge, certificates[judge], engine), []
        with suppress(JudgesheetError):  # The built-in cases remain.
            rows = read_rows(file.parent / checks.file, judge, pairs=False) if checks.rows else []
        if check_cases.has_changed(judge, engine, checks, (row.given for row in rows)):
            raise JudgesheetError(
                f"{found.name} no longer answers its check cases as it did when it was certified, "
                f"so its model has changed or is broken. The replies are in "
                f"{near(engine.journal.path)}. {_to_certify(file)}"
            )
        if engine.journal.undecided:
            engine.journal.settle(trusted=True)
            folder.settle()
        return found


class _SameModel:
    """Listens to an engine, and stops it at a reply from a model that was not certified."""

    def __init__(self, judges: Mapping[Judge, Certificate]) -> None:
        self._judges = judges
        self.is_on_trial = True
        self.bad_replies: Counter[str] = Counter()

    def hear(self, request: Request, reply: Reply) -> tuple[Readings, str | None]:
        self.is_on_trial = False
        readings = {judge.criterion: judge.said(reply).reading for judge in self._judges}
        return readings, self._objection(reply)

    def hear_again(self, entry: Entry) -> str | None:
        return self._objection(entry.reply)

    def _objection(self, reply: Reply) -> str | None:
        for judge, certificate in self._judges.items():
            if judge.path and reply.model and reply.model not in certificate.reported_models:
                certified = listed(certificate.reported_models) or "none"
                return (
                    f"The server of {judge.name} reports the model {one_line(reply.model)}, and "
                    f"reported {one_line(certified)} when it was certified. "
                    + _to_certify(judge.path)
                )
        return None


def _to_certify(judge_file: Path) -> str:
    options = (f"--judge={near(judge_file)}", "--judge-profile=quick", "--judge-save")
    return f"Certify it with:\n  {shlex.join(('pytest', 'judgesheet', *options))}"


def near(path: Path) -> Path:
    return path.relative_to(here) if path.is_relative_to(here := Path.cwd()) else path


def _or_error[**P, T](
    step: Callable[P, T], *given: P.args, **named: P.kwargs
) -> T | JudgesheetError:
    try:
        return step(*given, **named)
    except JudgesheetError as error:
        return error


def _or_raise[T](found: T | JudgesheetError) -> T:
    if isinstance(found, JudgesheetError):
        raise JudgesheetError(str(found))
    return found
