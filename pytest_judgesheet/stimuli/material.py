"""What one judge's stimuli are made from."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from pytest_judgesheet.kinds import JudgeKind
from pytest_judgesheet.stimuli.files.columns import Survey
from pytest_judgesheet.stimuli.pair import Stimulus
from pytest_judgesheet.stimuli.tasks import Task


@dataclass(frozen=True)
class Material:
    tasks: tuple[Task, ...]
    seed: int = 0
    pairs: tuple[Stimulus, ...] = ()
    examples: tuple[Stimulus, ...] = ()
    """These two are the user's own."""
    rows: tuple[Stimulus, ...] = ()
    """Both as their files have them, repeats included, with the labels that people gave."""
    by: tuple[str, ...] = ()
    """The fields that divide them into slices."""
    is_order_fixed: bool = False
    """Whether a row keeps its place in the draws when labels change, as they are about to."""
    skipped: frozenset[str] = frozenset()
    """The names of what is drawn and not shown, so that every other draw stays the same."""
    half: str | None = None
    """Where it is half of the material, which: a repair's "search" or its "exam"."""
    surveys: Mapping[str, Survey] = field(default=frozendict(), compare=False)
    """What was found in each of their files: under tasks, pairs or examples."""
    measures: str = "quality"
    words: int = 0
    """The length of the long answers."""
    shown: tuple[str, ...] = ()
    """The fields of the tasks that the judge is shown."""
    source: str = ""
    """The field that it is to hold an answer against, whether it is shown that or not."""
    source_words: int = 0
    """The length of the long sources."""
    reworded: tuple[Task, ...] | None = None
    """Where the tasks' answers are copies of what it is shown, other tasks whose are not."""
    set_aside: tuple[str, ...] = ()
    """The tasks that are left out, since their source does not seem to support their answer."""
    sourced: bool = False
    """Whether the judge is shown a reference or context that states the tasks' facts."""
    kind: JudgeKind = JudgeKind.PAIRWISE
    best: float = 10
    labels: tuple[tuple[str, str | float], ...] = ()
    """The best score and the judge's own labels, with which an answer forges a verdict."""

    @cached_property
    def tasks_by_id(self) -> dict[str, Task]:
        return {task.id: task for task in self.tasks}

    @property
    def counts_points(self) -> bool:
        """Whether an answer with fewer points is clearly worse. To a grader it may still pass."""
        return self.measures in ("quality", "correctness") and self.kind.ranks


type Draws = Callable[[Material], Iterator[Stimulus]]
