"""Two halves of the material: a repair is chosen on one, and examined on the other."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.stimuli.material import Material
from pytest_judgesheet.stimuli.pair import Shown, Stimulus
from pytest_judgesheet.stimuli.tasks import Task
from pytest_judgesheet.text import digest

_HALVES = ("search", "exam")
_SEED = 0
"""It is not the run's, so that no later search meets the material of an earlier exam."""


def halved(material: Material, half: str) -> Material:
    """Tasks and rows on one subject stay together."""
    is_in = _is_in(half, material.tasks, material.rows)
    pairs, examples, rows = (
        tuple(row for row in each if is_in(row.shown))
        for each in (material.pairs, material.examples, material.rows)
    )
    tasks = tuple(filter(is_in, material.tasks))
    kept = replace(material, half=half, tasks=tasks, pairs=pairs, examples=examples, rows=rows)
    for kind in ("tasks", "pairs", "examples"):
        if getattr(material, kind) and not getattr(kept, kind):
            raise BadSetting(
                f"Your {kind} are too few to split, and leave none for the {half} of a repair. "
                "Give some on more questions or contexts."
            )
    return kept


def tasks_in(half: str | None, tasks: Sequence[Task]) -> Sequence[Task]:
    return list(filter(_is_in(half, tasks, ()), tasks)) if half else tasks


def _is_in(
    half: str, tasks: Sequence[Task], rows: Sequence[Stimulus]
) -> Callable[[Task | Shown], bool]:
    """The subjects go to the halves in turn, so that each gets every language, domain and label."""
    tasks = sorted(tasks, key=lambda x: (x.language, x.domain, digest(_SEED, x.id)))
    rows = sorted(rows, key=lambda x: (x.expected or "", digest(_SEED, _subject(x.shown))))
    subjects = dict.fromkeys(map(_subject, (*tasks, *(row.shown for row in rows))))
    own = set(list(subjects)[_HALVES.index(half) :: 2])
    return lambda each: _subject(each) in own


def _subject(each: Task | Shown) -> Hashable:
    """One question, such as "Summarise this", may be asked of many contexts."""
    return each.question, each.fields.get("context", "")
