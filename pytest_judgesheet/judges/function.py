"""A user's Python function as a judge, and the decorators that say what kind it is."""

import asyncio
import inspect
import math
import re
from annotationlib import Format
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any, SupportsFloat, overload

from pytest_judgesheet.config import MEASURES, Settings
from pytest_judgesheet.errors import (
    MAX_REPLY_BYTES,
    TOO_LARGE,
    BadSetting,
    JudgesheetError,
    chain_of,
)
from pytest_judgesheet.judges.backend import Backend, CallFailed, DaemonPool, Failure
from pytest_judgesheet.judges.fields import Inputs, key_of
from pytest_judgesheet.judges.fingerprint import definition, fingerprint, sources
from pytest_judgesheet.judges.importing import importable
from pytest_judgesheet.judges.replies.formats import LABELS, check_format
from pytest_judgesheet.judges.replies.marks import Said
from pytest_judgesheet.judges.replies.own_labels import Labels
from pytest_judgesheet.judges.replies.reader import Reader, first_said
from pytest_judgesheet.judges.request import Cause, Reply, Request
from pytest_judgesheet.kinds import JudgeKind, Reading
from pytest_judgesheet.secrets import remember_raised
from pytest_judgesheet.stimuli.pair import Fields
from pytest_judgesheet.text import digest, one_line

type Function = Callable[..., Any]
type Scale = tuple[float, float]


@dataclass(frozen=True)
class Declared:
    """A function, with what it says of itself. It can still be called."""

    function: Function
    kind: JudgeKind
    measures: str | None = None
    scale: Scale | None = None
    margin: float = 0

    def __call__(self, /, *texts: Any, **fields: Any) -> Any:
        return self.function(*texts, **fields)


@overload
def grader(function: Function, /, *, measures: str | None = None) -> Declared: ...
@overload
def grader(*, measures: str | None = None) -> Callable[[Function], Declared]: ...
def grader(function: Function | None = None, /, *, measures: str | None = None) -> Any:
    """Turn `(question, answer) -> bool` into a judge that passes or fails an answer.

    `measures` says which flaws it must notice: quality, correctness, faithfulness, relevance or
    other. Each further parameter of the function receives the field of its name.
    """
    if not (function is None or callable(function)):
        raise JudgesheetError('Write @grader(measures="faithfulness"), naming the argument.')
    return _declare(function, JudgeKind.GRADER, measures)


@overload
def scorer(
    function: Function,
    /,
    *,
    scale: Scale | None = ...,
    measures: str | None = ...,
    margin: float = 0,
) -> Declared: ...
@overload
def scorer(
    *, scale: Scale | None = ..., measures: str | None = ..., margin: float = 0
) -> Callable[[Function], Declared]: ...
def scorer(
    function: Function | None = None,
    /,
    *,
    scale: Scale | None = None,
    measures: str | None = None,
    margin: float = 0,
) -> Any:
    """Turn `(question, answer) -> float` into a judge. Scores within `margin` are a tie.

    `scale` is the worst score and the best, so `(1, 0)` says that high is bad. `measures` and
    fields are as for `grader`.
    """
    if not (_is_number(margin) and margin >= 0) or not (function is None or callable(function)):
        raise JudgesheetError("Write @scorer(margin=X), where X is a number from 0 up.")
    if scale is not None:
        is_pair = isinstance(scale, tuple | list) and len(scale) == 2
        if not is_pair or not all(map(_is_number, scale)) or scale[0] == scale[1]:
            raise JudgesheetError("Write @scorer(scale=(1, 5)), with the worst score and the best.")
        scale = float(scale[0]), float(scale[1])
    return _declare(function, JudgeKind.SCORER, measures, scale=scale, margin=margin)


def _declare(function: Function | None, kind: JudgeKind, measures: str | None, **more: Any) -> Any:
    if measures not in (None, *MEASURES):
        choices = ", ".join(map(repr, MEASURES))
        raise JudgesheetError(f"Write @{kind.value}(measures=X), where X is one of {choices}.")
    declare: Callable[[Function], Declared] = partial(
        Declared, kind=kind, measures=measures, **more
    )
    return declare if function is None else declare(function)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


_WORDS: dict[str, Reading] = {"first": "first", "second": "second", "tie": "tie"}
_WORDS |= {"pass": "pass", "true": "pass", "fail": "fail", "false": "fail"}
_STATUS_NAMES = ("status_code", "status", "code")
_GRADES = Labels({"pass": "pass", "fail": "fail"})


class FunctionJudge(Backend):
    def __init__(
        self,
        spec: str,
        options: Settings,
        function: Callable[..., Any],
        folder: str | None = None,
        module: ModuleType | None = None,
    ) -> None:
        """The last two say where the function was imported from, if it was we who imported it."""
        self.spec, self._folder, self._module = spec, folder, module
        self._labels = labels = Labels(options.labels) if options.labels else None
        if isinstance(function, Declared):
            self.kind, self.margin = function.kind, function.margin
            self.measures, self.scale = function.measures, function.scale
            function = function.function
        elif labels:
            self.kind = labels.kind
        elif options.scale:
            self.kind = JudgeKind.SCORER
        if labels and labels.kind is not self.kind:
            raise BadSetting(
                f"{spec} is a {self.kind.value}, and the labels are those of a {labels.kind.value} "
                f"judge. Write them as in --judge-labels='{self.kind.sample_labels}'."
            )
        self._inputs, self._positional = _inputs(spec, function, self.kind, options.field)
        name = getattr(function, "__name__", "")
        self.model = name if name.isidentifier() else spec.rpartition(":")[2]
        with importable(folder):
            self.identity = fingerprint(spec, function)
        if spec.startswith("py:") and folder is None:  # `certify` was handed the function itself.
            self.identity = digest(self.identity, definition(function, set()))
        if self._inputs.definitions:
            self.identity = digest(self.identity, self._inputs.definitions)
        self._function = function
        self._pool = DaemonPool(options.concurrency)
        if self.kind is JudgeKind.GRADER:
            self._labels = labels = labels or _GRADES
        formats = [LABELS] if labels and labels.suffice else ["json", "letter"]
        if options.format and [options.format] != formats:
            check_format(options.format)
            formats = [options.format]
        self._readers = [Reader(self.kind, x, labels, verdict=options.verdict) for x in formats]

    @property
    def inputs(self) -> Inputs:
        return self._inputs

    @property
    def expects(self) -> str:
        return str(self._labels) if self._labels not in (None, _GRADES) else super().expects

    def essence(self) -> object:
        with importable(self._folder):
            return self.spec.rpartition(":")[2], sources(self._function, self._module)

    def pick(self, fields: Fields, source: str) -> Fields:
        return self._inputs.pick(fields, source)

    def _fields(self, request: Request) -> dict[str, str]:
        """The keyword arguments. A parameter's own spelling wins over that of a column."""
        values, names = self._inputs.values(request), self._inputs.names
        by_key = {
            key_of(x): x for x in (*(request.fields if self._inputs.takes_all else ()), *names)
        }
        return {
            x: values[key]
            for key, x in by_key.items()
            if key in values and x not in self._positional
        }

    async def ask(self, request: Request, allowance: float | None = None) -> Reply:
        call = partial(self._function, request.question, *request.answers, **self._fields(request))
        try:
            with importable(self._folder):
                result = await self._result_of(call)
        except asyncio.CancelledError, GeneratorExit:
            raise
        except BaseException as error:  # sys.exit and pytest.fail would otherwise end the loop.
            remember_raised(error)
            text = f"{type(error).__name__}: {error}"
            if failure := _failure_of(error):
                message = f"{self.spec} raised {one_line(text, 300)}. Check its server and key."
                raise CallFailed(failure, message) from None
            return Reply(text, Cause.EXCEPTION)
        if result is None:
            return Reply("", Cause.EMPTY)
        if isinstance(result, str) and len(result) > MAX_REPLY_BYTES:
            raise CallFailed(Failure.FATAL, f"{self.spec} gave {TOO_LARGE}. Return the verdict.")
        if isinstance(result, str):
            return Reply(str.__str__(result))
        if self.kind.scores and not self._labels and isinstance(result, SupportsFloat):
            return Reply(repr(float(result)))
        is_numpy_scalar = getattr(result, "shape", None) == ()
        return Reply(repr(result.item() if is_numpy_scalar else result))

    async def _result_of(self, call: Callable[[], Any]) -> Any:
        if inspect.iscoroutinefunction(self._function):
            return await call()
        result = await self._pool.run(call)
        return await result if inspect.isawaitable(result) else result

    async def close(self) -> None:
        self._pool.close()

    def said(self, text: str) -> Said:
        if not self._readers[0].verdict:
            if self._labels and (own := self._labels.meaning(text)) is not None:
                return Said(own)
            plain = _WORDS.get(text.strip().lower()) or super().said(text).reading
            if plain is not None and JudgeKind.that_says(plain) is self.kind:
                return Said(plain)
        return first_said(text, self._readers)


def _inputs(
    spec: str, function: Callable[..., Any], kind: JudgeKind, field: Mapping[str, str]
) -> tuple[Inputs, set[str]]:
    """The fields that a function takes, and the parameters that are filled by other means."""
    pairwise = kind.side_by_side
    texts = ("question", "first", "second") if pairwise else ("question", "answer")
    try:
        # An annotation may name a type that is imported for type checkers alone.
        signature = inspect.signature(function, annotation_format=Format.STRING)
        filled = set(signature.bind_partial(*texts).arguments)
        filled.update(function.keywords if isinstance(function, partial) else ())
        rest = {x: each for x, each in signature.parameters.items() if x not in filled}
        names = {
            name: each.default is each.empty
            for name, each in rest.items()
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        }
        signature.bind(*texts, **names)
    except TypeError:
        raise BadSetting(
            f"{spec} cannot be called as ({', '.join(texts)}). A judge takes (question, first, "
            "second); one that takes (question, answer) needs the @scorer() or @grader() decorator."
        ) from None
    # With *args beside **kwargs it is a wrapper, and what it wraps may take no field.
    kinds = {each.kind for each in signature.parameters.values()}
    takes_all = (
        inspect.Parameter.VAR_KEYWORD in kinds and inspect.Parameter.VAR_POSITIONAL not in kinds
    )
    keys = set(map(key_of, names))
    names |= {name: True for name in field if takes_all and key_of(name) not in keys}
    defined = {key_of(x): text for x, text in field.items() if takes_all or key_of(x) in keys}
    inputs = Inputs(spec, names, defined, takes_all)
    if lacking := inputs.roles & ({"answer"} if pairwise else {"answer_a", "answer_b"}):
        raise BadSetting(
            f"{spec} is called as ({', '.join(texts)}), so there is no {{{min(lacking)}}} to give "
            "it. Change the parameter or the --judge-field that names it."
        )
    return inputs, filled


def _failure_of(error: BaseException) -> Failure | None:
    """Whether the function's own provider failed it, going by the conventions of HTTP clients."""
    for link in chain_of(error):
        status = _status_of(link)
        if status in (401, 402, 403, 404) or getattr(link, "code", None) == "insufficient_quota":
            return Failure.FATAL
        if status == 429:
            return Failure.THROTTLED
        if status == 408 or 500 <= status < 600:
            return Failure.TRANSIENT
        names = " ".join(kind.__name__ for kind in type(link).__mro__)
        if "Timeout" in names:
            return Failure.TIMEOUT
        if re.search("Connect|gaierror|IncompleteRead|ClientPayload|TransportError", names):
            return Failure.UNREACHABLE
    return None


def _status_of(error: BaseException) -> int:
    """The HTTP status, wherever the SDKs, urllib, aiohttp or botocore keep it; else 0."""
    response = getattr(error, "response", None)
    if isinstance(response, dict):
        return int(response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))
    found = (getattr(x, name, None) for x in (error, response) for name in _STATUS_NAMES)
    return next((status for status in found if isinstance(status, int)), 0)
