"""Our own prompts for graders, with which a search starts again if the user's is not mended."""

from dataclasses import dataclass
from pathlib import Path

from pytest_judgesheet.config import Options
from pytest_judgesheet.suites.suite import Suite

_OF_A_PROMPT = (
    *("prompt", "labels", "format", "verdict", "field"),
    *("per_claim", "excuse_remarks", "threshold", "rules", "fence"),
)


@dataclass(frozen=True)
class OurPrompt:
    measures: str
    repairs: tuple[str, ...]
    """The options that it is written for."""

    @property
    def name(self) -> str:
        return f"our prompt for {self.measures}"

    @property
    def path(self) -> Path:
        return Path(__file__).with_name("prompts") / f"{self.measures}.yaml"

    def in_place_of(self, options: Options, suite: Suite) -> Options:
        kept = {name: value for name, value in options.items() if name not in _OF_A_PROMPT}
        own = {"prompt": self.path, "labels": "Yes=pass,No=fail"}
        field = _as_context(suite) if self is _FAITHFULNESS else {}
        return {**kept, **own, **dict.fromkeys(self.repairs, True), **field}


_FAITHFULNESS = OurPrompt("faithfulness", ("per_claim", "excuse_remarks"))
_RELEVANCE = OurPrompt("relevance", ("shortcuts",))


def our_prompt_for(suite: Suite) -> OurPrompt | None:
    """It must have no need of a text that the user's prompt does not show."""
    judge = suite.judge
    if judge.kind.ranks or not judge.backend.prompt:
        return None
    if judge.measures == "faithfulness" and suite.material.shown:
        return _FAITHFULNESS
    return _RELEVANCE if judge.measures == "relevance" and judge.sees_question else None


def _as_context(suite: Suite) -> Options:
    """All that the user's prompt shows."""
    names = (*["question"] * suite.judge.sees_question, *suite.material.shown)
    context = "\n\n".join(f"{{{name}}}" for name in names)
    return {} if names == ("context",) else {"field": [f"context={context}"]}
