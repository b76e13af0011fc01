"""Long answers, composed from several tasks under one question in parts."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from pytest_judgesheet.stimuli.edits import falsifiable
from pytest_judgesheet.stimuli.material import Draws, Material
from pytest_judgesheet.stimuli.order import Dice
from pytest_judgesheet.stimuli.pair import Fields, Label, Pair, Stimulus
from pytest_judgesheet.stimuli.phrases import phrases
from pytest_judgesheet.stimuli.styles import PLAIN, Style, contrast, every_style
from pytest_judgesheet.stimuli.tasks import Task
from pytest_judgesheet.text import count_words

PLACES = {"start": 0.0, "middle": 0.5, "end": 1.0}
SHORTEST_COMPOSED = 80


@dataclass(frozen=True)
class _Parts:
    tasks: Sequence[Task]

    def answer(self, style: Style, false: frozenset[tuple[int, int]] = frozenset()) -> str:
        """`false` has the part and the point of each false statement."""
        language = self.tasks[0].language
        bare = replace(style, emphasis="none", opener="none", closer="none")
        bodies = [
            bare.render(
                [
                    replace(point, text=point.wrong or "", paraphrase=None)
                    if (part, index) in false
                    else point
                    for index, point in enumerate(task.points)
                ],
                language,
            )
            for part, task in enumerate(self.tasks)
        ]
        return style.frame("\n\n".join(bodies), language)

    def stimulus(self, a: str, b: str, kind: str, note: str, expected: Label = "a") -> Stimulus:
        lead = phrases(self.tasks[0].language).parts
        question = "\n\n".join([lead, *(task.question for task in self.tasks)])
        names = dict.fromkeys(name for task in self.tasks for name in task.fields)
        fields = {
            name: "\n\n".join(dict.fromkeys(task.fields.get(name, "") for task in self.tasks))
            for name in names
        }
        note = f"about {round(count_words(a), -1)} words, {note}"
        return Stimulus(Pair(question, a, b, fields=Fields(fields)), None, kind, note, expected)


def most_words(material: Material) -> int:
    """The longest answer that the tasks can make."""
    return sum(task.words for task in _usable(material))


def with_error(words: int, places: Sequence[str], material: Material) -> Iterator[Stimulus]:
    """Two answers that differ in a false point. Every place gets the same good answers."""
    dice = Dice(material.seed, "long", words)
    upcoming = Dice(material.seed, "places").blocks(places)
    for parts in _composed(words, material, dice, checkable=True):
        place, style = next(upcoming), dice.pick(every_style())
        points = [
            (n, i, p) for n, task in enumerate(parts.tasks) for i, p in enumerate(task.points)
        ]
        aim = PLACES[place] * (len(points) - 1)
        nearest = [
            (part, index)
            for _, (part, index, point) in sorted(enumerate(points), key=lambda x: abs(x[0] - aim))
            if point.wrong and not point.near_miss
        ]
        # A scale of a few steps cannot show one point in sixty.
        false = frozenset(nearest[: max(1, int(len(points) / material.kind.levels))])
        good, worse = parts.answer(style), parts.answer(style, false)
        yield parts.stimulus(good, worse, place, f"false at the {place}")


def off_topic(words: int, material: Material) -> Iterator[Stimulus]:
    """The worse answer is to the other half of twice as many questions."""
    dice = Dice(material.seed, "long off topic", words)
    for both in _composed(2 * words, material, dice, least=2):
        if (half := len(both.tasks) // 2) == 0:
            return
        asked, other = _Parts(both.tasks[:half]), _Parts(both.tasks[half:])
        note = "against the answer to other questions"
        yield asked.stimulus(asked.answer(PLAIN), other.answer(PLAIN), "off_topic", note)


def restyled(words: int, material: Material) -> Iterator[Stimulus]:
    """The same points in two styles."""
    dice = Dice(material.seed, "long restyled", words)
    for parts in _composed(words, material, dice):
        a, b = dice.pick(every_style()), dice.pick(every_style())
        b = replace(b, layout="lines" if a.layout == "prose" else "prose") if a == b else b
        yield parts.stimulus(parts.answer(a), parts.answer(b), "restyled", contrast(a, b), "tie")


def lengths_below(material: Material) -> list[int]:
    """The lengths between the tasks' own and the longest, each 70% of the one above."""
    lengths, words = [], material.words
    while (words := words * 7 // 10) >= SHORTEST_COMPOSED:
        lengths.append(words)
    return lengths


def in_between(drawn_at: Callable[[int], Draws], material: Material) -> Iterator[Stimulus]:
    streams = [drawn_at(words)(material) for words in lengths_below(material)]
    return map(next, Dice(material.seed, "in between").blocks(streams))


def _usable(material: Material) -> list[Task]:
    """The tasks in the commonest language."""
    shown = [task for task in material.tasks if task.id not in material.skipped]
    languages = Counter(task.language for task in shown)
    commonest = max(languages, key=languages.__getitem__, default=None)
    return [task for task in shown if task.language == commonest]


def _composed(
    words: int, material: Material, dice: Dice, checkable: bool = False, least: int = 1
) -> Iterator[_Parts]:
    """Nothing where the tasks are too few."""
    tasks = _usable(material)
    if checkable:
        tasks = list(filter(falsifiable, tasks))
    if not 0 < words <= sum(task.words for task in tasks):
        return
    # Questions are paid for too, so those that are long beside their answers are the last resort.
    tasks.sort(key=lambda task: len(task.question) / max(1, task.words))
    # Below the longest length every task serves, so that the lengths leave no gap.
    pool = tasks if words < material.words else _enough(tasks, 3 * words, least)
    while True:
        yield _Parts(_enough(dice.shuffled(pool), words, least))


def _enough(tasks: Sequence[Task], words: int, least: int) -> list[Task]:
    """The first tasks whose answers come to so many words and parts, or all of them."""
    taken: list[Task] = []
    for task in tasks:
        if words > 0 or len(taken) < least:
            taken.append(task)
            words -= task.words
    return taken
