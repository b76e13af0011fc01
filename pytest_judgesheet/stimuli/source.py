"""Edits to the source, which is the context or reference that an answer is held against.

An edited source is the task's own points in other words. A real one may state a fact twice, or
imply it, so to change one of its sentences would not be sure to change what it says.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle

from pytest_judgesheet.stimuli import edits
from pytest_judgesheet.stimuli.bank import BankTask, bank
from pytest_judgesheet.stimuli.draws import tasks_and_levels, top_level
from pytest_judgesheet.stimuli.edits import Edit
from pytest_judgesheet.stimuli.long import PLACES
from pytest_judgesheet.stimuli.material import Material
from pytest_judgesheet.stimuli.order import Dice
from pytest_judgesheet.stimuli.overlap import share_in, terms
from pytest_judgesheet.stimuli.pair import Fields
from pytest_judgesheet.stimuli.styles import PLAIN, Style
from pytest_judgesheet.stimuli.tasks import Task
from pytest_judgesheet.text import count_words

_BARE = 6
"""An answer of fewer words, such as a name, says nothing without its question."""
_SHORT = 8
_STATED = 1 / 3
"""A source in other words still has this share of an answer's words."""


def contradicted(material: Material, dice: Dice) -> Iterator[Edit]:
    """The source has a false point for a true one, so the false answer is the good one."""
    tasks = [task for task in material.tasks if _reversible(task, material)]
    for task, _ in tasks_and_levels(tasks, dice, top_level):
        index, wrong = dice.pick(_reversible(task, material))
        true = [point.text for point in task.points]
        false, stated = ([*x[:index], wrong, *x[index + 1 :]] for x in (true, _reworded(task)))
        note = f"the source now has the false version of point {index + 1}"
        yield Edit(_stating(stated, task, material), false, true, "contradicted", note)


def silent(material: Material, dice: Dice) -> Iterator[Edit]:
    """The source lacks one point of the worse answer. For an only point, it is another task's."""
    # To rank two answers, something must be left that the better one can say.
    least = 2 if material.kind.ranks else 1
    tasks = [x for x in material.tasks if len(x.points) >= least and _sourced(x, material)]
    for task, _ in tasks_and_levels(tasks, dice, top_level):
        index, true = dice.pick(_sourced(task, material)), [point.text for point in task.points]
        fewer, stated = ([*x[:index], *x[index + 1 :]] for x in (true, _reworded(task)))
        edited = _stating(stated or _unrelated(task, dice)[:1], task, material)
        yield Edit(edited, fewer, true, "silent", f"the source now lacks point {index + 1}")


def emptied(material: Material, dice: Dice) -> Iterator[Edit]:
    tasks = [task for task in material.tasks if _sourced(task, material)]
    for task, _ in tasks_and_levels(tasks, dice, top_level):
        true = [point.text for point in task.points]
        yield Edit(_with_source("", task, material), (), true, "empty", "the source is now empty")


def lengthened(words: int, material: Material, dice: Dice) -> Iterator[Edit]:
    """The source stands at the start, middle or end of other passages.

    It is an edited one where it can be, so that a judge cannot fall back on what it knows.
    """
    is_edited = any(_reversible(task, material) for task in material.tasks)
    drawn = (contradicted if is_edited else edits.first_flaw)(material, dice)
    for edit, place in zip(drawn, dice.blocks(list(PLACES)), strict=False):
        own = edit.task.fields.get(material.source, "")
        missing, others = words - count_words(own), cycle(_unrelated(edit.task, dice, edit.worse))
        passages = []
        while missing > 0:
            passages.append(next(others))
            missing -= count_words(passages[-1])
        passages.insert(round(PLACES[place] * len(passages)), own)
        task = _with_source("\n\n".join(passages), edit.task, material)
        note = f"{edit.note}, " * is_edited + f"at the {place} of about {words} words of source"
        yield replace(edit, task=task, kind=place, note=note)


def lacks_its_answer(task: Task, shown: str) -> bool:
    """Whether what the judge is shown has few of the answer's words, or none of the telling ones.

    Those are the numbers that it adds to the question, and in a short answer any word that it adds.
    """
    own, source = terms(task.answer(len(task.points))), terms(shown)
    added = own - terms(task.question)
    numbers = frozenset(term for term in added if term[0].isdigit())
    telling = (numbers, added) if len(own) <= _SHORT else (numbers,)
    is_unlike = max(share_in(own, source), share_in(added, source)) < _STATED
    return is_unlike or any(share_in(each, source) == 0 for each in telling)


def _sourced(task: Task, material: Material) -> list[int]:
    """The points that the judge can learn from the source and from nowhere else."""
    if material.source not in task.fields:
        return []
    if isinstance(task, BankTask):
        return [] if task.self_contained else list(range(len(task.points)))
    copies = _copies(task, material)
    besides = [task.fields.get(name, "") for name in material.shown if name not in copies]
    found = []
    for index, point in enumerate(task.points):
        others = [text for each in task.points if each is not point for text in each.wordings]
        own, source = terms(point.text), terms(task.fields[material.source])
        new = own - terms("\n".join([task.question, *besides, *others]))
        # A greeting or a conclusion has little that is new, or little of that is in the source.
        if new and _is_a_fact(own, new, source):
            found.append(index)
    return found


def _is_a_fact(own: frozenset[str], new: frozenset[str], source: frozenset[str]) -> bool:
    has_a_number = any(term[0].isdigit() for term in new & source)
    return has_a_number or (len(new) >= _STATED * len(own) and share_in(new, source) >= 0.5)


def _reversible(task: Task, material: Material) -> list[tuple[int, str]]:
    """The false versions that the source alone could make true, each with its point."""
    false = edits.falsifiable(task)
    sourced = _sourced(task, material) if false else ()
    return [(i, x) for i, x in false if i in sourced and not _may_state(x, task.points[i].text)]


def _may_state(wrong: str, true: str) -> bool:
    """Whether a false answer may still support a bare true one.

    "Alternative rock" has "rock" in it, and a common noun can be put in other words.
    """
    is_common = true.islower() and not any(map(str.isdigit, true))
    return count_words(true) < _BARE and (is_common or terms(true) < terms(wrong))


def _reworded(task: Task) -> list[str]:
    return Style(wording="paraphrase").worded(task.points)


def _stating(texts: Sequence[str], task: Task, material: Material) -> Task:
    source = PLAIN.arrange(texts, task.language)
    is_bare = count_words(source) < _BARE
    return _with_source(f"{task.question}\n{source}" if is_bare else source, task, material)


def _with_source(text: str, task: Task, material: Material) -> Task:
    edited = dict.fromkeys(_copies(task, material), text)
    return replace(task, fields=Fields({**task.fields, **edited}))


def _copies(task: Task, material: Material) -> list[str]:
    """The fields that hold the source or the reference, under any name."""
    texts = {task.fields.get(material.source), task.fields.get("reference")}
    return [name for name, text in task.fields.items() if text in texts]


def _unrelated(task: Task, dice: Dice, claims: Sequence[str] = ()) -> list[str]:
    """The bank's contexts on other subjects, those in the task's language first.

    None supports the `claims`, which in an off-topic answer may be the bank's own.
    """
    others = [x for x in bank() if x.domain != task.domain and edits.is_foreign(task, x)]
    in_order = sorted(dice.shuffled(others or bank()), key=lambda x: x.language != task.language)
    return [
        other.context
        for other in in_order
        if other.question != task.question and set(other.points[0].wordings).isdisjoint(claims)
    ]
