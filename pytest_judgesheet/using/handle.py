"""A certified judge, as a user's test or program holds it."""

import math
import os
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import Protocol, Self

from pytest_judgesheet.config import OPTIONS, READING
from pytest_judgesheet.errors import BadSetting, JudgesheetError
from pytest_judgesheet.judges.judge_file import as_typed
from pytest_judgesheet.measure.datasheet import Metric
from pytest_judgesheet.running.setup import Given
from pytest_judgesheet.secrets import mask
from pytest_judgesheet.text import listed, one_line, printable
from pytest_judgesheet.using.assertions import Assertions, Conclusion, Method, Use
from pytest_judgesheet.using.bench import Bench
from pytest_judgesheet.using.results import Graded
from pytest_judgesheet.using.rows import source_of


class Witness(Protocol):
    """Is told what came of each request to a judge. pytest's puts that in the test's report."""

    def measured(self, properties: Mapping[str, float]) -> None:
        """The figures of an assertion."""

    def refusal(self, message: str) -> BaseException:
        """What to raise where the judge could not be used, which says nothing of the system."""


class _NoTest:
    def measured(self, properties: Mapping[str, float]) -> None:
        pass

    def refusal(self, message: str) -> BaseException:
        return JudgesheetError(message)


@contextmanager
def refusing(witness: Witness) -> Iterator[None]:
    try:
        yield
    except JudgesheetError as error:
        raise witness.refusal(printable(mask(str(error)))) from None


class CertifiedJudge:
    """A judge whose certificate has been checked. `certified` and `load_certified` return one.

    Rows are a file's path, or a list of dicts with `question`, `answer` and the judge's fields, or
    of conversations that end in the answer. An assertion that does not hold raises AssertionError.
    """

    def __init__(self, use: Use, assertions: Assertions, witness: Witness) -> None:
        __tracebackhide__ = True
        self._use, self._assertions, self._witness = use, assertions, witness
        self.close: Callable[[], object] = lambda: None
        """Frees what `load_certified` holds, as does the end of a `with` block or the program."""
        with refusing(self._witness):
            self.name = assertions.check(use)

    def __repr__(self) -> str:
        return f"<certified judge {self.name}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def assert_rate(
        self,
        rows: object,
        *,
        at_least: float | None = None,
        at_most: float | None = None,
        rule: str = "sequential",
        gold: str | os.PathLike[str] | None = None,
        cluster: str | None = None,
    ) -> Metric:
        """Assert a grader's pass rate, a scorer's mean, or the win rate of each pair's `answer_a`.

        A system below the limit passes in at most 5% of runs, and rows are asked only until that is
        decided. `rule="point"` asks all, and compares the figure itself. `at_most` is for a scorer
        whose lower scores are better. `gold` is a table of a person's labels by id, and `cluster`
        the column that says which rows belong together.
        """
        __tracebackhide__ = True
        with refusing(self._witness):
            limits, method = _numbers(at_least, at_most), _method(rule, cluster)
            labels = Path(gold).absolute() if gold else None
            conclusion = self._assertions.rate(self._use, source_of(rows), limits, labels, method)
        return self._conclude(conclusion)

    def assert_no_worse(
        self,
        rows: object,
        *,
        than: object,
        margin: float = 0.03,
        rule: str = "sequential",
        cluster: str | None = None,
    ) -> Metric:
        """Assert that the rate or mean has fallen by less than `margin` since the earlier rows.

        Rows are paired by id or question. A pairwise judge compares the two answers, and the new
        ones must win half of the time, less the margin. The rest is as for `assert_rate`.
        """
        __tracebackhide__ = True
        with refusing(self._witness):
            (margin,), method = _numbers(margin), _method(rule, cluster)
            new, old = source_of(rows), source_of(than)
            conclusion = self._assertions.no_worse(self._use, new, old, margin or 0, method)
        return self._conclude(conclusion)

    def assert_passes(
        self,
        question: object,
        answer: object = ...,
        *,
        than: object = ...,
        at_least: float | None = None,
        at_most: float | None = None,
        **fields: object,
    ) -> Graded:
        """Assert that one answer passes, or that of a row or conversation that is given alone.

        A score passes from its threshold on, unless a limit is given. A pairwise judge
        needs `than`, another answer, to which this one must not lose.
        """
        __tracebackhide__ = True
        row: Mapping[str, object] = {"question": question, "answer": answer}
        if than is not ...:
            row = {"question": question, "answer_a": answer, "answer_b": than}
        elif answer is ...:
            row = question if isinstance(question, Mapping) else {"messages": question}
        with refusing(self._witness):
            source, limits = source_of([{**fields, **row}]), _numbers(at_least, at_most)
            graded, failure = self._assertions.passes(self._use, source, *limits)
        if failure:
            raise AssertionError(printable(failure))
        return graded

    def grade_all(self, rows: object) -> list[Graded]:
        """Each row's result, in their order."""
        __tracebackhide__ = True
        with refusing(self._witness):
            return self._assertions.grade_all(self._use, source_of(rows))

    def _conclude(self, conclusion: Conclusion) -> Metric:
        __tracebackhide__ = True
        self._witness.measured(conclusion.properties)
        if conclusion.failure:
            raise AssertionError(printable(conclusion.failure))
        return conclusion.metric


def load_certified(
    path: str | os.PathLike[str], criterion: str | None = None, **options: object
) -> CertifiedJudge:
    """The judge of this judge file, once its certificate has been checked, with no pytest running.

    `options` say how to call it and read rows, as `max_calls=20_000` or `column={"label": ""}` do.
    It raises `JudgesheetError` where the judge is not certified, has changed or cannot be reached.
    """
    of_the_run = [name for name, option in OPTIONS.items() if option.in_use]
    given = typed(options, (*of_the_run, *READING))
    reading = {name: given.pop(name) for name in READING if name in given}
    bench = Bench(Given((), given))
    try:
        use = Use(Path(path).expanduser().absolute(), criterion, reading)
        judge = CertifiedJudge(use, Assertions(bench), _NoTest())
    except BaseException:
        bench.close(interrupted=True)
        raise
    judge.close = weakref.finalize(judge, bench.close)
    return judge


def typed(options: Mapping[str, object], allowed: tuple[str, ...]) -> dict[str, object]:
    for name in options.keys() - allowed:
        raise BadSetting(
            f"{one_line(name)} cannot be set for a judge in use. These can: {listed(allowed, 20)}."
        )
    return {name: as_typed(name, value) for name, value in options.items() if value is not None}


def _numbers[*T](*values: *T) -> tuple[*T]:
    for value in values:
        if value is not None and not (isinstance(value, Real) and math.isfinite(value)):
            raise BadSetting(f"The limit or margin {one_line(repr(value))} is no number. Give one.")
    return values


def _method(rule: str, cluster: str | None) -> Method:
    if rule not in ("sequential", "point"):
        raise BadSetting(f'There is no rule {one_line(repr(rule))}. Give "sequential" or "point".')
    return Method(rule == "point", cluster)
