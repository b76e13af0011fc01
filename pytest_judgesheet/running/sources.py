"""What a judge is shown beside an answer, and what follows from that for its tasks."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.stimuli.bank import bank
from pytest_judgesheet.stimuli.controls import can_be_reworded, is_copy
from pytest_judgesheet.stimuli.falsify import with_false_points
from pytest_judgesheet.stimuli.halves import tasks_in
from pytest_judgesheet.stimuli.material import Material
from pytest_judgesheet.stimuli.pair import Fields
from pytest_judgesheet.stimuli.source import lacks_its_answer
from pytest_judgesheet.stimuli.tasks import Task
from pytest_judgesheet.text import count_words

SHORTEST_LONG = 150
"""The words from which a source is worth testing for its length."""
_SAMPLE = 200
_ENOUGH_TASKS = 5
_USUAL = ("context", "reference")


def with_sources(material: Material, judge: Judge, shown: Mapping[str, Fields]) -> Material:
    """`shown` has the fields that the judge gets of each task, by its id."""
    texts = {name: "\n".join(fields.values()) for name, fields in shown.items()}
    material = replace(
        material,
        tasks=tuple(with_false_points(task, texts[task.id]) for task in material.tasks),
        shown=tuple({name: None for fields in shown.values() for name in fields}),
        source=_source(material, shown),
        sourced=bool(texts) and all(texts.values()),
    )
    if not (judge.settings.tasks and material.shown) or judge.measures == "relevance":
        return material
    if judge.measures == "faithfulness":
        material = _without_unsupported(material, texts)
    return replace(material, reworded=_reworded(material, judge, texts))


def source_words(material: Material) -> int:
    """As long as the longest answers, or as nine in ten of the user's own sources."""
    own = [x.shown.fields for x in (*material.pairs[:_SAMPLE], *material.examples[:_SAMPLE])]
    each = [*(task.fields for task in material.tasks[:_SAMPLE]), *own]
    sizes = sorted(count_words(fields.get(material.source, "")) for fields in each) or [0]
    words = max(material.words, sizes[len(sizes) * 9 // 10])
    return words if words >= SHORTEST_LONG else 0


def _source(material: Material, shown: Mapping[str, Fields]) -> str:
    """The context, unless the judge is shown other fields in its place: then their longest.

    A field that is the same in every task is a rubric or the like, unless there is no other.
    """
    sizes: Counter[str] = Counter()
    for name, text in {item for fields in shown.values() for item in fields.items()}:
        sizes[name] += len(text)
    if "reference" in sizes and material.measures == "correctness":
        return "reference"
    return (
        "context" if "context" in sizes or not sizes else max(sorted(sizes), key=sizes.__getitem__)
    )


def _without_unsupported(material: Material, texts: Mapping[str, str]) -> Material:
    """A judge would be right to fail the sound answer to such a task.

    Where all look so, the sources are likelier to be in another language or form.
    """
    aside = {x.id for x in material.tasks if lacks_its_answer(x, texts[x.id])}
    if len(aside) == len(material.tasks):
        return material
    return replace(
        material,
        tasks=tuple(task for task in material.tasks if task.id not in aside),
        set_aside=tuple(task.id for task in material.tasks if task.id in aside),
    )


def _reworded(
    material: Material, judge: Judge, texts: Mapping[str, str]
) -> tuple[Task, ...] | None:
    """None where no answer is a copy, so that every sound one is in other words anyway."""
    tasks = material.tasks
    if not any(is_copy(point.text, texts[task.id]) for task in tasks for point in task.points):
        return None
    own = tuple(task for task in tasks if can_be_reworded(task, texts[task.id]))
    if len(own) >= min(_ENOUGH_TASKS, len(tasks)):
        return own
    try:
        return tuple(_from_the_bank(material, judge))
    except BadSetting:
        return ()


def _from_the_bank(material: Material, judge: Judge) -> Iterator[Task]:
    """With its fields under the names in the user's file. Raises if the judge needs another."""
    fields = material.tasks[0].fields
    roles = {name: x for name in fields for x in _USUAL if fields[name] == fields.get(x)}
    if material.measures == "faithfulness":
        roles.setdefault(material.source, "context")
    for task in tasks_in(material.half, bank()):
        named = Fields({**task.fields, **{name: task.fields[x] for name, x in roles.items()}})
        judge.backend.pick(named, task.id)
        yield replace(task, fields=named)
