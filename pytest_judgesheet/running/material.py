"""Reads the user's files, and fits them to one judge."""

from collections.abc import Sequence
from dataclasses import replace

from pytest_judgesheet.config import Profile, Settings
from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.judges.request import JudgeKind
from pytest_judgesheet.stimuli import long
from pytest_judgesheet.stimuli.bank import bank
from pytest_judgesheet.stimuli.falsify import with_false_points
from pytest_judgesheet.stimuli.files.example_file import load_examples
from pytest_judgesheet.stimuli.files.pair_file import load_pairs
from pytest_judgesheet.stimuli.files.task_file import load_tasks
from pytest_judgesheet.stimuli.material import Material
from pytest_judgesheet.stimuli.tasks import Task
from pytest_judgesheet.text import did_you_mean, one_line

PAPER_TASKS = 10
BANK_WORDS = 600


def read_files(settings: Settings) -> Material:
    tasks = load_tasks(settings.tasks) if settings.tasks else bank()
    if settings.profile is Profile.PAPER:
        tasks = tasks[:PAPER_TASKS]
    pairs = load_pairs(settings.pairs) if settings.pairs else ()
    examples = load_examples(settings.examples) if settings.examples else ()
    names = {task.id for task in tasks} | {own.name for own in (*pairs, *examples)}
    for unknown in set(settings.skip) - names:
        raise BadSetting(
            f"--judge-skip={one_line(unknown)} names no task.{did_you_mean(unknown, names)} "
            "Give a task's id."
        )
    return Material(tasks, settings.seed, pairs, examples, frozenset(settings.skip))


def fitted(material: Material, judge: Judge) -> Material:
    """Check that every row has the fields that the judge takes, and note what it needs."""
    settings, pick = judge.settings, judge.backend.pick
    tasks = () if judge.measures == "other" else material.tasks
    for rows, file in ((material.pairs, settings.pairs), (material.examples, settings.examples)):
        for own in rows:
            pick(own.shown.fields, f"{own.note} of {file}")
    prompt, asked = judge.backend.prompt, any(own.shown.question for own in material.examples)
    if material.examples and not asked and prompt and "question" in prompt.inputs.roles:
        raise BadSetting(
            f"The prompt shows the question, and no example in {settings.examples} has one. "
            "Name that column question."
        )
    origin = f"of {settings.tasks}" if settings.tasks else "of the built-in bank"
    sources = ["\n".join(pick(t.fields, f'task "{t.id}" {origin}').values()) for t in tasks]
    material = replace(
        material,
        tasks=_with_false_points(tasks, sources),
        measures=judge.measures,
        sourced=bool(sources) and all(sources),
        whole=judge.kind is not JudgeKind.PAIRWISE,
        coarse=judge.kind is JudgeKind.SCORER,
        best=judge.scale[1] if judge.scale else Material.best,
        labels=tuple(settings.labels.items()),
    )
    return replace(material, words=_words(material, settings))


def _with_false_points(tasks: Sequence[Task], sources: Sequence[str]) -> tuple[Task, ...]:
    return tuple(
        task if any(point.wrong for point in task.points) else with_false_points(task, source)
        for task, source in zip(tasks, sources, strict=True)
    )


def _words(material: Material, settings: Settings) -> int:
    if not material.tasks or settings.profile is Profile.PAPER:
        return 0
    if settings.words is None:
        return 0 if settings.tasks else BANK_WORDS
    most = long.most_words(material) // (2 if material.measures == "relevance" else 1)
    if settings.words > most:
        raise BadSetting(
            f"--judge-words={settings.words} is more than the tasks can fill, which is {most}. "
            "Lower it, or give more or longer tasks with --judge-tasks."
        )
    return settings.words
