"""Reads the user's files, and fits them to one judge."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pytest_judgesheet.config import Profile, Settings, flag, line
from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.judges.fields import key_of
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.running.sources import source_words, with_sources
from pytest_judgesheet.stimuli import long
from pytest_judgesheet.stimuli.bank import bank
from pytest_judgesheet.stimuli.files.columns import Survey, check_roles
from pytest_judgesheet.stimuli.files.gold import Gold, with_gold
from pytest_judgesheet.stimuli.files.rows import load_examples, load_pairs
from pytest_judgesheet.stimuli.files.task_file import load_tasks
from pytest_judgesheet.stimuli.halves import halved
from pytest_judgesheet.stimuli.material import Material
from pytest_judgesheet.stimuli.pair import MIRRORED, Fields, Stimulus, showing
from pytest_judgesheet.stimuli.tasks import Task
from pytest_judgesheet.text import did_you_mean, one_line

PAPER_TASKS = 10
BANK_WORDS = 600
ROLES = (
    *("question", "answer", "answer_a", "answer_b", "chosen", "rejected", "messages", "label"),
    *("context", "reference", "points", "id", "language", "domain"),
)


def read_files(settings: Settings, other_labels: frozenset[str]) -> Material:
    """`other_labels` are the columns that hold the labels of a file's other criteria."""
    check_roles(settings.column, ROLES, "--judge-column")
    surveys = {
        kind: Survey(settings.column, settings.gold_labels, other_labels)
        for kind in ("tasks", "pairs", "examples")
        if getattr(settings, kind)
    }
    tasks = load_tasks(settings.tasks, surveys["tasks"]) if settings.tasks else bank()
    if settings.profile is Profile.PAPER:
        tasks = tasks[:PAPER_TASKS]
    pairs = load_pairs(settings.pairs, surveys["pairs"]) if settings.pairs else ()
    examples = load_examples(settings.examples, surveys["examples"]) if settings.examples else ()
    _check_found(settings, list(surveys.values()))
    if settings.tasks:
        pairs = tuple(with_task_fields(pairs, tasks, settings.column))
        examples = tuple(with_task_fields(examples, tasks, settings.column))
    rows = (*pairs, *examples)
    _check_there_are_rows(settings, rows)
    if settings.gold:
        id_column = settings.column.get("id", "")
        rows = tuple(with_gold(rows, Gold(settings.gold), id_column, settings.gold_labels))
        pairs, examples = rows[: len(pairs)], rows[len(pairs) :]
    if settings.gold_labels and not any(row.kind for row in rows):
        raise BadSetting(
            "--judge-gold-labels would not be used, since no pair or example has a label. Name "
            "the column that holds them with --judge-column=label=COLUMN."
        )
    names = {task.id for task in tasks} | {own.name for own in rows}
    for unknown in set(settings.skip) - names:
        raise BadSetting(
            f"--judge-skip={one_line(unknown)} names no task.{did_you_mean(unknown, names)} "
            "Give a task's id."
        )
    material = Material(
        tasks,
        settings.seed,
        pairs,
        examples,
        rows,
        by=_slicing(settings, rows, surveys),
        is_order_fixed=bool(settings.against or settings.gold),
        skipped=frozenset(settings.skip),
        surveys=surveys,
    )
    return halved(material, settings.half) if settings.half else material


def _check_there_are_rows(settings: Settings, rows: Sequence[Stimulus]) -> None:
    for name in ("against", "gold", "by"):
        if getattr(settings, name) and not rows:
            raise BadSetting(
                f"{flag(name)} is for your own rows. Give them with --judge-examples or "
                "--judge-pairs."
            )


def _slicing(
    settings: Settings, rows: Sequence[Stimulus], surveys: Mapping[str, Survey]
) -> tuple[str, ...]:
    """The fields that divide the rows into slices."""
    names = {key_of(x): x for shape in {tuple(row.shown.fields) for row in rows} for x in shape}
    for column in settings.by:
        if key_of(column) not in names:
            raise BadSetting(
                f"--judge-by={one_line(column)} names no field of your pairs or examples (they "
                f"have: {one_line(', '.join(sorted(names.values())), 300) or 'none'}). Correct it."
            )
    usual = (settings.column.get(role, role) for role in ("domain", "language"))
    keys = map(key_of, (*usual, "lang", *settings.by))
    by = tuple(dict.fromkeys(names[key] for key in keys if key in names))
    for kind in surveys.keys() - {"tasks"}:
        surveys[kind].roles |= {name: "slices" for name in by if surveys[kind].has(name)}
    return by


def _check_found(settings: Settings, surveys: Sequence[Survey]) -> None:
    for role, column in settings.column.items():
        if column and not any(survey.has(column) for survey in surveys):
            names = list(dict.fromkeys(name for survey in surveys for name in survey.names))
            raise BadSetting(
                f"--judge-column={role}={one_line(column)} names no column of your tasks, pairs or "
                f"examples (they have: {one_line(', '.join(names), 300) or 'none'}). Correct it."
            )


def fitted(material: Material, judge: Judge) -> Material:
    """Check that every row has the fields that the judge takes, and note what it needs."""
    settings, pick = judge.settings, judge.backend.pick
    tasks = () if judge.measures == "other" else material.tasks
    own = {}
    for kind in material.surveys.keys() - {"tasks"}:
        rows, file = getattr(material, kind), getattr(settings, kind)
        check_labels(rows, material.surveys[kind], judge, file)
        own[kind] = distinct(rows, judge, file)
    prompt, asked = judge.backend.prompt, any(row.shown.question for row in material.examples)
    if material.examples and not asked and prompt and judge.sees_question:
        raise BadSetting(
            f"The prompt shows the question, and no example in {settings.examples} has one. "
            "Name that column with --judge-column=question=COLUMN."
        )
    origin = f"of {settings.tasks}" if settings.tasks else "of the built-in bank"
    shown = {task.id: pick(task.fields, f'task "{task.id}" {origin}') for task in tasks}
    material = replace(
        material,
        tasks=tasks,
        pairs=own.get("pairs", ()),
        examples=own.get("examples", ()),
        measures=judge.measures,
        kind=judge.kind,
        best=_best_score(judge),
        labels=tuple(settings.labels.items()),
    )
    material = with_sources(material, judge, shown)
    material = replace(material, words=_words(material, settings))
    return replace(material, source_words=source_words(material))


def blind_spot(material: Material, judge: Judge) -> str:
    """What the judge must be shown to do its job, and is not. Raises where that is certain."""
    shown = {name for task in material.tasks for name in judge.backend.pick(task.fields, task.id)}
    if not material.tasks or judge.backend.simulated:
        return ""
    if judge.measures == "faithfulness":
        lacks = "" if shown else "context"
    else:
        lacks = (
            "" if judge.sees_question or (shown and judge.measures != "relevance") else "question"
        )
    if not lacks:
        return ""
    found = f"{judge.name} measures {judge.measures}, and is never shown the {lacks}."
    # A function may look its context up, and a task may hold it in the question.
    withheld = lacks == "question" or any("context" in task.fields for task in material.tasks)
    # A rubric of the user's own may ask for something that the answer alone shows.
    has_rubric = lacks == "question" and judge.settings.field
    if judge.backend.prompt and withheld and not has_rubric:
        raise BadSetting(
            f"{found} If the prompt has a place for it, fill that with {{{lacks}}}. If it judges "
            "something else, correct --judge-measures."
        )
    return f"{found} Unless it can do without, it will not pass."


def _best_score(judge: Judge) -> float:
    """The one that it can give, where it answers in labels."""
    numbers = [x for x in judge.settings.labels.values() if not isinstance(x, str)]
    if not judge.scale:
        return max(numbers, default=Material.best)
    best = judge.scale[1]
    return min(numbers, key=lambda number: abs(number - best), default=best)


def _words(material: Material, settings: Settings) -> int:
    if settings.words and not material.tasks:
        raise BadSetting(
            "With --judge-measures=other the certificate covers answers as long as your own, since "
            "no longer ones can be made for it. Leave --judge-words out, and add long examples."
        )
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


_IDS = ("task_id", "question_id", "id")
_ALSO = "questionid"
"""A field by which a task is known too."""


def with_task_fields(
    rows: Sequence[Stimulus], tasks: Sequence[Task], columns: Mapping[str, str]
) -> Iterator[Stimulus]:
    """A row borrows what it lacks from its task: the one with its id, or alone in its question."""
    by_id = {text: x for x in tasks for name, text in x.fields.items() if key_of(name) == _ALSO}
    by_id |= {task.id: task for task in tasks}
    by_question = defaultdict(list)
    for task in tasks:
        by_question[task.question].append(task)
    id_keys = list(map(key_of, [columns.get("id", "id"), *_IDS] if "id" in columns else _IDS))
    for row in rows:
        shown = row.shown
        texts = {key_of(name): text for name, text in shown.fields.items()}
        named = (by_id.get(texts.get(key, "").strip()) for key in id_keys)
        # Two files may each number their own rows, so an id counts only beside the same question.
        found = [task for task in named if task and shown.question in ("", task.question)][:1]
        if len(found := found or by_question[shown.question]) != 1:
            yield row
            continue
        lacking = {name: x for name, x in found[0].fields.items() if not texts.get(key_of(name))}
        fields = Fields({**shown.fields, **lacking})
        yield replace(row, shown=showing(found[0].question, shown.answers, fields))


def distinct(rows: Sequence[Stimulus], judge: Judge, file: Path | None) -> tuple[Stimulus, ...]:
    """Each row once. A pair is asked in both orders, so its mirror image is the same row."""
    kept: dict[object, Stimulus] = {}
    for row in rows:
        key = judge.seen(row.shown, f"{row.note} of {file}")
        first, label = kept.setdefault(key, row), row.expected
        if first.shown.answers != row.shown.answers:
            label = MIRRORED.get(label, label)
        if label and (first.expected is None or (row.labelled_by and not first.labelled_by)):
            kept[key] = row
        elif label and label != first.expected and row.labelled_by == first.labelled_by:
            raise BadSetting(
                f"{file}, {row.note}: In all that the judge sees, this row is also on "
                f"{first.note}, with another label. Keep one, or show it what tells them apart."
            )
    return tuple(kept.values())


def check_labels(rows: Sequence[Stimulus], survey: Survey, judge: Judge, file: Path | None) -> None:
    """Labels that are dropped would certify a judge that is wrong on every one."""
    if not rows or "label" in survey.columns:
        return
    inputs, shown = judge.backend.inputs, rows[0].shown
    labelled = any(row.expected and not row.labelled_by for row in rows)
    unused = survey.like_labels(of_pairs=len(shown.answers) == 2, by_name_alone=labelled)
    if not (unused := [x for x in unused if not (inputs and key_of(x) in inputs.field_keys)]):
        return
    used = [name for name, role in survey.roles.items() if role == "label" and labelled]
    names = [one_line(name) for name in (*used[:1], *unused)]
    lines = "".join(f"\n  {line('column', name, 'label')}" for name in names)
    raise BadSetting(
        f"{file} has what may be labels under {', '.join(names)}. If no column holds the right "
        f"verdicts, as people gave them, set --judge-column=label= with nothing after it. "
        f"Otherwise add the line for the one that does:{lines}"
    )
