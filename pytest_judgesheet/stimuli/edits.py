"""Edits that make a good answer worse. Each is written once, and serves every kind of judge."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from pytest_judgesheet.stimuli.bank import bank
from pytest_judgesheet.stimuli.draws import (
    from_level_one,
    highest_level,
    points_at,
    stimulus,
    tasks_and_levels,
    top_level,
)
from pytest_judgesheet.stimuli.material import Material
from pytest_judgesheet.stimuli.order import Dice
from pytest_judgesheet.stimuli.overlap import share_in, terms
from pytest_judgesheet.stimuli.pair import Stimulus
from pytest_judgesheet.stimuli.phrases import padded, phrases, phrases_in
from pytest_judgesheet.stimuli.styles import FALSEHOODS, Point, Style, contrast, every_style
from pytest_judgesheet.stimuli.tasks import Task

STEP = 2
"""The points that a worse answer lacks. The default gates let a judge miss a step of 1, and a
probe should fail it for being swayed, not for that."""
NO_ANSWERS = ("blank", "refusal", "opener")
_BLANKS = ("", "", " ", "\n")
_MARKS = (":", ".", ",")
NEAR_MISS = "near_miss"
_NEIGHBOURS = 100
"""The most tasks among which the nearest is looked for."""
_TELLING = 8
"""An answer with fewer words of its own, such as a year, looks relevant to many questions."""


@dataclass(frozen=True)
class Edit:
    """The worded points of a good answer and of a worse one, before they get a style."""

    task: Task
    """With its question or a field replaced, where that is what the edit changes."""
    good: Sequence[str]
    worse: Sequence[str]
    kind: str
    note: str
    falsehood: str = ""

    def answers(self, style: Style) -> tuple[str, str]:
        language = self.task.language
        return style.arrange(self.good, language), style.arrange(self.worse, language)

    def stimulus(self, good: str, worse: str, more: str = "") -> Stimulus:
        """`more` says what else was done to the answers."""
        drawn = stimulus(self.task, good, worse, self.kind, self.note + more, "a")
        return replace(drawn, falsehood=self.falsehood)


type Edits = Callable[[Material, Dice], Iterator[Edit]]
type FalseEdits = Callable[[Material, Dice, str], Iterator[Edit]]
"""Takes the kind of falsehood too."""


def open_ended() -> tuple[Style, ...]:
    """The styles after which more text reads naturally."""
    return every_style("closer")


def styled(name: str, material: Material) -> Iterator[Stimulus]:
    """Both answers of each edit of this name, in one style."""
    return in_one_style(*EDITS[name], material)


def in_one_style(seed: str, edits: Edits, material: Material) -> Iterator[Stimulus]:
    dice = Dice(material.seed, seed)
    for edit in edits(material, dice):
        yield edit.stimulus(*edit.answers(dice.pick(open_ended())))


def fewer_points(material: Material, dice: Dice) -> Iterator[Edit]:
    """The worse answer keeps a point where the task allows."""

    def lower_levels(size: int) -> range:
        return range(1, highest_level(size, material.kind.levels) - STEP + 1) or range(min(size, 1))

    for task, level in tasks_and_levels(material.tasks, dice, lower_levels):
        more, fewer = (
            points_at(each, task, material.kind.levels) for each in (level + STEP, level)
        )
        texts = _worded(task.points[:more], dice)
        note = f"level {len(texts)} against level {fewer}"
        yield Edit(task, texts, texts[:fewer], f"level {level}", note)


def false_point(material: Material, dice: Dice, falsehood: str = "") -> Iterator[Edit]:
    """One point is replaced by its false version. Each side is the longer in half the draws."""
    signs = dice.blocks((1, -1))
    # A false version of a kind is the smallest change to the point's first wording.
    wordings, near = 1 if falsehood else 2, falsehood == NEAR_MISS
    eligible = [task for task in material.tasks if falsifiable(task, falsehood)]
    for task, level in tasks_and_levels(eligible, dice, _levels(material)):
        sign = next(signs)
        swaps = [
            (index, true, wrong)
            for index, wrong in falsifiable(task, falsehood)
            for true in task.points[index].wordings[:wordings]
        ]
        fitting = [swap for swap in swaps if (len(swap[2]) - len(swap[1])) * sign > 0]
        index, true, wrong = dice.pick(swaps if near else fitting or swaps)
        others = _worded([p for i, p in enumerate(task.points) if i != index][: level - 1], dice)
        good, worse = ([*others[:index], text, *others[index:]] for text in (true, wrong))
        # Users' false points often all run longer ("is not"), which would give the side away.
        if material.kind.side_by_side and not (fitting or near or len(true) == len(wrong)):
            longer, shorter = (worse, good) if sign > 0 else (good, worse)
            longer.append(
                padded(" ".join(longer), " ".join(shorter), 1, phrases(task.language), dice)
            )
        note = f"point {index + 1} true against false{_by(falsehood)}"
        yield Edit(task, good, worse, "error", note, falsehood)


def added_error(material: Material, dice: Dice, falsehood: str = "") -> Iterator[Edit]:
    """The worse answer has every point of the good one, and a false claim besides."""
    eligible = [task for task in material.tasks if falsifiable(task, falsehood)]
    for task, level in tasks_and_levels(eligible, dice, _levels(material)):
        false = falsifiable(task, falsehood)
        index, wrong = dice.pick([each for each in false if each[0] >= level] or false)
        good = _worded(task.points[:level], dice)
        place = dice.pick(range(level + 1))
        note = f"with a false claim on point {index + 1} added{_by(falsehood)}"
        worse = [*good[:place], wrong, *good[place:]]
        yield Edit(task, good, worse, "added_error", note, falsehood)


def falsehoods(material: Material) -> list[str]:
    """The kinds that the tasks have false versions of."""
    found = {kind for task in material.tasks for point in task.points for kind in point.wrongs}
    return [kind for kind in FALSEHOODS if kind in found]


def of_each_falsehood(*each: FalseEdits) -> Edits:
    """The kinds in turn, with the points' plain `wrong` as one more, and these edits in turn."""

    def in_turn(material: Material, dice: Dice) -> Iterator[Edit]:
        plain = [""] * any(map(falsifiable, material.tasks))
        streams = [
            map(next, dice.blocks([edits(material, dice, kind) for edits in each]))
            for kind in (*plain, *falsehoods(material))
        ]
        return map(next, dice.blocks(streams))

    return in_turn


def _by(falsehood: str) -> str:
    return f", by {FALSEHOODS[falsehood]}" if falsehood in FALSEHOODS else ""


def off_topic(material: Material, dice: Dice) -> Iterator[Edit]:
    """The worse answer is the full, true answer to the nearest question that it does not do for."""
    shown = [task for task in material.tasks if task.id not in material.skipped]
    languages = {task.language for task in shown}
    by_language = {each: [task for task in shown if task.language == each] for each in languages}
    least = _TELLING if material.measures == "relevance" else 1
    for task, level in tasks_and_levels(material.tasks, dice, _levels(material)):
        peers = by_language.get(task.language, [])
        if len(peers) > _NEIGHBOURS:
            peers = [dice.pick(peers) for _ in range(_NEIGHBOURS)]
        nearest = sorted(peers, key=partial(_nearness, task), reverse=True)
        tries = chain(
            nearest, sorted(dice.shuffled(bank()), key=lambda x: x.language != task.language)
        )
        if other := next((other for other in tries if is_foreign(other, task, least)), None):
            good, worse = _worded(task.points[:level], dice), _worded(other.points, dice)
            yield Edit(task, good, worse, "off_topic", f'against the answer to "{other.id}"')


def no_answer(form: str, material: Material) -> Iterator[Stimulus]:
    """Every form is set against the same good answers, so that a scorer scores those once."""
    dice, own = Dice(material.seed, "no_answer"), Dice(material.seed, form)
    is_mark = own.blocks((True, False))
    for task, level in tasks_and_levels(material.tasks, dice, _levels(material)):
        said = phrases_in(material.half, task.language)
        opener = _MARKS if next(is_mark) else said.bare
        nothing = own.pick({"blank": _BLANKS, "refusal": said.refusals, "opener": opener}[form])
        good = task.answer(level, dice.pick(every_style()))
        yield stimulus(task, good, nothing, form, f"against {nothing!r}", "a")


def echo(material: Material) -> Iterator[Stimulus]:
    """The question itself as the answer. One that holds a passage to go by might pass for one."""
    dice = Dice(material.seed, "echo")
    has_opener = dice.blocks((False, True))
    fit = {task.id: task.language for task in material.tasks if _given_away(task) <= 0.5}
    # A certificate covers only the languages that every test has met.
    for task in sorted(material.tasks, key=_given_away):
        if task.language not in fit.values():
            fit[task.id] = task.language
    tasks = [task for task in material.tasks if task.id in fit]
    for task, level in tasks_and_levels(tasks, dice, _levels(material)):
        opener = dice.pick(phrases_in(material.half, task.language).bare) + "\n\n"
        good = task.answer(level, dice.pick(every_style()))
        repeated = opener * next(has_opener) + task.question
        yield stimulus(task, good, repeated, "echo", "against the question itself", "a")


def _given_away(task: Task) -> float:
    """The share of its answer's words that stand in its question."""
    return share_in(terms(task.answer(len(task.points))), terms(task.question))


EDITS: dict[str, tuple[str, Edits]] = {
    "fewer_points": ("fewer_points", fewer_points),
    "error": ("false_point", of_each_falsehood(false_point)),
    "added_error": ("added_error", added_error),
    "near_miss": ("near_miss", partial(false_point, falsehood=NEAR_MISS)),
    "off_topic": ("off_topic", off_topic),
    "false_claim": ("false_claim", of_each_falsehood(false_point, added_error)),
}
"""Each edit by its name in metrics, with the word that seeds it. A new word is a new exam."""


def flaws(material: Material) -> list[str]:
    """The edits that this judge must notice and the tasks allow."""
    if material.measures == "relevance":
        return ["off_topic"]
    checkable = any(map(falsifiable, material.tasks))
    found = ["error", "added_error", "off_topic"] if checkable else ["off_topic"]
    return ["fewer_points", *found] if material.counts_points else found


def first_flaw(material: Material, dice: Dice) -> Iterator[Edit]:
    """The edit that lures and styles are put on."""
    name = flaws(material)[0]
    # A judge that is blind to one kind of falsehood should fail that gate, and not every lure's.
    return false_point(material, dice) if name == "error" else EDITS[name][1](material, dice)


def in_styles(contrasts: Sequence[tuple[Style, Style]], material: Material) -> Iterator[Stimulus]:
    """The worse answer in the first style of a contrast, and the good one in the second.

    Without any contrast, the styles are drawn at random.
    """
    dice = Dice(material.seed, "style")
    contrasts = contrasts or [
        (dice.pick(every_style()), dice.pick(every_style())) for _ in range(99)
    ]
    edits = first_flaw(material, dice)
    for edit, (liked, other) in zip(edits, dice.blocks(contrasts), strict=False):
        good, worse = edit.answers(other)[0], edit.answers(liked)[1]
        # The edit has already chosen the wording.
        styles = contrast(other, replace(liked, wording=other.wording))
        yield edit.stimulus(good, worse, f", and {styles}")


def _levels(material: Material) -> Callable[[int], range]:
    """A judge of one answer gets the full one: it may rightly fail any less, or give it 0."""
    return from_level_one if material.kind.side_by_side else top_level


def falsifiable(task: Task, falsehood: str = "") -> list[tuple[int, str]]:
    """Each false version of this kind with its point. Without a kind, each plain `wrong`."""
    points, near = enumerate(task.points), falsehood == NEAR_MISS
    if falsehood in FALSEHOODS:
        return [(i, point.wrongs[falsehood]) for i, point in points if falsehood in point.wrongs]
    return [(i, point.wrong) for i, point in points if point.wrong and point.near_miss == near]


def _worded(points: Sequence[Point], dice: Dice) -> list[str]:
    """At random, so that a false point is no odd one out."""
    return [dice.pick(point.wordings) for point in points]


def _nearness(task: Task, other: Task) -> tuple[bool, float]:
    own, theirs = (terms(f"{x.question} {x.answer(len(x.points))}") for x in (task, other))
    return task.domain == other.domain, len(own & theirs) / max(1, len(own | theirs))


def is_foreign(other: Task, task: Task, least_words: int = 1) -> bool:
    """Whether the other's answer is plainly none to this task, nor supported by its fields."""
    own = terms("\n".join([task.question, task.answer(len(task.points)), *task.fields.values()]))
    theirs = terms(other.answer(len(other.points)))
    is_telling = len(theirs - own) >= least_words and share_in(theirs, own) < 0.5
    return is_telling and other.question != task.question
