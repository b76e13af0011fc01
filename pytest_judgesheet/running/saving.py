"""Writes the certificate of a judge that a run with --judge-save has certified."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from pytest_judgesheet.config import OPTIONS, Options, flag
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.findings.scope import scope_of
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.measure.certificate import (
    Certificate,
    Checks,
    Figures,
    certificate_of,
    load_certificate,
)
from pytest_judgesheet.measure.datasheet import Datasheet, Metric
from pytest_judgesheet.records.files import write_atomically
from pytest_judgesheet.running import check_cases
from pytest_judgesheet.running.run import Run
from pytest_judgesheet.secrets import mask
from pytest_judgesheet.text import listed

WITHDRAWN = "withdrawn.certificate.json"


class Saving:
    def __init__(self, judges: Iterable[Judge], typed: Options) -> None:
        # Before any call, as when the judge is used. A function may change its own texts.
        to_save = (x for x in judges if x.settings.save and not x.settings.offline)
        self._digests = {judge.name: judge.digests() for judge in to_save}
        self._typed = [flag(name) for name in typed if OPTIONS[name].decides]
        self.notes: list[str] = []
        self.problems: list[str] = []

    def save(self, run: Run, failed_tests: Collection[str]) -> None:
        judge = run.judge
        if not (judge.path and judge.settings.save):
            return
        path, sheet = certificate_of(judge.path, judge.name), run.datasheet(None, failed_tests)
        try:
            if sheet.verdict == "certified":
                write_atomically(path, self._certificate(run, sheet).to_json())
                self.notes += self._what_next(path, judge.path)
            elif sheet.verdict == "rejected" and self._is_for(judge, path):
                write_atomically(kept := run.folder.path / WITHDRAWN, path.read_text("utf-8"))
                path.unlink()
                self.notes.append(f"The judge was rejected, so {path} was moved to {kept}.")
            else:
                self.notes.append(f"{judge.name} is not certified, so no certificate was written.")
        except (JudgesheetError, OSError) as error:
            self.problems.append(mask(f"{path} could not be brought up to date. {error}"))

    def _is_for(self, judge: Judge, path: Path) -> bool:
        try:
            return load_certificate(path, "").digests == self._digests[judge.name]
        except JudgesheetError:
            return False

    def _what_next(self, path: Path, judge_file: Path) -> Iterator[str]:
        yield f'Wrote {path}. Commit it, and use certified("{judge_file}") in your tests.'
        if self._typed:
            yield f"It holds only with {listed(self._typed, 20)} as given, so set that in the file."

    def _certificate(self, run: Run, sheet: Datasheet) -> Certificate:
        assert sheet.range
        judge, origin = run.judge, sheet.provenance
        model = Path(sheet.judge.model)
        return Certificate(
            judge=judge.name,
            model=model.name if model.is_dir() else sheet.judge.model,
            simulated=judge.backend.simulated,
            kind=judge.kind.value,
            time=origin.time,
            release=origin.versions["pytest-judgesheet"],
            profile=judge.settings.profile.value,
            rule=str(origin.rule),
            confidence=origin.confidence,
            reported_models=origin.reported_models,
            digests=self._digests[judge.name],
            range=scope_of(run.suite, run.drawn, sheet.metrics, sheet.range),
            gates={
                str(limit): _figures(metric)
                for limit in run.suite.gates
                if (metric := sheet.metrics.get(limit.metric))
            },
            checks=_checks(run),
        )


def _figures(metric: Metric) -> Figures:
    value, low, high = (x and round(x, 3) for x in (metric.value, metric.low, metric.high))
    return Figures(value=value, n=metric.n, low=low, high=high)


def _checks(run: Run) -> Checks:
    judge, labelled_fail = run.judge, run.drawn.get("examples.fail")
    outcomes = labelled_fail.outcomes if labelled_fail else ()
    failed = (outcome.stimulus.shown for outcome in outcomes if outcome.share("fail"))
    checks = check_cases.record(judge, run.engine, failed)
    if not (checks.cases or checks.rows):
        raise JudgesheetError(
            "The judge gave no steady verdict on any built-in case, so it could not be known "
            "again. Have it give one, whatever its fields hold."
        )
    if not (checks.rows and judge.path and judge.settings.examples):
        return checks
    file = Path(os.path.relpath(judge.settings.examples, judge.path.parent))
    return checks.model_copy(update={"file": file.as_posix()})
