"""The files on the user's real rows: all of them in a table, and some on a page to label."""

import csv
import io
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import batched, filterfalse, islice

from pytest_judgesheet.engine.journal import REVIEW, ROWS, Folder
from pytest_judgesheet.judges.asking import THEN_SWAPPED
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.measure.evidence import Drawn
from pytest_judgesheet.measure.outcome import Outcome
from pytest_judgesheet.records.files import write_atomically
from pytest_judgesheet.secrets import mask, mask_data
from pytest_judgesheet.stimuli.files.gold import PERSON, ids_of
from pytest_judgesheet.stimuli.order import shuffled
from pytest_judgesheet.stimuli.pair import MIRRORED, Label, Shown, Stimulus, as_row
from pytest_judgesheet.suites.labelling import label_from
from pytest_judgesheet.suites.suite import Suite
from pytest_judgesheet.text import digest
lazy from pytest_judgesheet.report.review import Opinion, ReviewRow, review_page

MOST_STANDING_OUT = 100
LEAST_RANDOM = 30
MOST_CHARACTERS = 10_000_000
"""The page takes no further row once it holds this much text."""
_FORMULA = ("=", "+", "-", "@", "'", "\t", "\r")


@dataclass(frozen=True, slots=True)
class JudgedRow:
    id: str
    given: Stimulus
    judged: Outcome | None
    second: Outcome | None = None
    """What the judge and the second judge made of it, or of a row that looks the same."""
    more: Mapping[str, object] = frozendict()
    """Further cells for the table, which win over the usual ones."""

    @property
    def label(self) -> Label | None:
        return self.given.expected or self.choice(self.second)

    @property
    def verdict(self) -> Label | None:
        """Of a pair whose two orders disagree, a tie."""
        is_read = self.judged and self.judged.readable
        return (self.choice(self.judged) or "tie") if is_read else None

    @property
    def is_disputed(self) -> bool:
        return bool(self.judged and self.label) and self.choice(self.judged) != self.label

    def choice(self, outcome: Outcome | None) -> Label | None:
        if not outcome:
            return None
        label, is_mirrored = label_from(outcome), outcome.stimulus.shown.answers != self.answers
        return MIRRORED.get(label, label) if is_mirrored else label

    @property
    def answers(self) -> tuple[str, ...]:
        return self.given.shown.answers


def write_rows(suite: Suite, drawn: Drawn, folder: Folder) -> None:
    if not (rows := _rows(suite, drawn)):
        return
    judge, second = suite.judge, suite.labeller.judge if suite.labeller else None
    write_table(rows, judge, second, folder)
    command = judge.command("--judge-gold=labels.csv")
    write_review(rows, judge, second, folder, command, lambda row: row.is_disputed)


def write_table(
    rows: Sequence[JudgedRow], judge: Judge, second: Judge | None, folder: Folder
) -> None:
    write_atomically(folder.path / ROWS, _table(rows, judge, second))


def write_review(
    rows: Sequence[JudgedRow],
    judge: Judge,
    second: Judge | None,
    folder: Folder,
    command: str,
    stands_out: Callable[[JudgedRow], bool],
) -> None:
    chosen = _chosen(rows, judge.settings.seed, stands_out)
    page = review_page(
        mask(judge.name),
        [*_within_size(_for_review(row, judge, second) for row in chosen)],
        key=digest(judge.name, str(folder.path), rows[0].id),
        given={x.id: x.label for x in rows if x.label and x.given.labelled_by == PERSON},
        command=mask(command),
    )
    write_atomically(folder.path / REVIEW, page)


def _rows(suite: Suite, drawn: Drawn) -> list[JudgedRow]:
    judge, given = suite.judge, suite.material.rows
    judged = _by_looks(judge, _outcomes_on_rows(drawn))
    second = _by_looks(judge, iter(suite.second_opinions))
    answers = {
        x for each in (*judged.values(), *second.values()) for x in each.stimulus.shown.answers
    }
    rows = []
    for name, row in zip(ids_of(given, judge.settings.column.get("id", "")), given, strict=True):
        # Most rows of a large file were never asked, and their answer shows that quickest.
        looks = judge.seen(row.shown, row.name) if row.shown.answers[0] in answers else None
        rows.append(JudgedRow(name, row, judged.get(looks), second.get(looks)))
    return rows


def _outcomes_on_rows(drawn: Drawn) -> Iterator[Outcome]:
    """A flip asks about its row too, in one order."""
    own = [x for evidence in drawn.values() if evidence.arm.source for x in evidence.outcomes]
    for outcome in own:
        if outcome.earlier and (before := outcome.stimulus.before):
            yield Outcome(replace(outcome.stimulus, shown=before), (outcome.earlier,))
    yield from (outcome for outcome in own if not outcome.earlier)


def _by_looks(judge: Judge, outcomes: Iterator[Outcome]) -> dict[Hashable, Outcome]:
    """The last for each showing."""
    return {judge.seen(x.stimulus.shown, x.stimulus.name): x for x in outcomes}


def _table(rows: Sequence[JudgedRow], judge: Judge, second: Judge | None) -> Iterator[str]:
    """In pieces, since the user's file may be large."""
    results = ("id", "line", "verdict", *["score"] * judge.kind.scores, "reason", "label")
    texts = dict.fromkeys(name for row in (rows[0], rows[-1]) for name in _texts(row.given.shown))
    piece = io.StringIO()
    more = (name for row in rows for name in row.more)
    columns = list(dict.fromkeys((*results, "labelled_by", *more, *texts)))
    writer = csv.DictWriter(piece, columns, extrasaction="ignore")
    writer.writeheader()
    for batch in batched(rows, 1000, strict=False):
        for cells in mask_data([_cells(row, second) for row in batch], spare=("verdict", "label")):
            writer.writerow({name: _as_text(cell) for name, cell in cells.items()})
        yield piece.getvalue()
        piece.seek(0)
        piece.truncate()


def _cells(row: JudgedRow, second: Judge | None) -> dict[str, object]:
    second_judge = row.label and second and second.name
    scores = row.judged.scores if row.judged else ()
    return {
        "id": row.id,
        "line": row.given.note.removeprefix("line "),
        "verdict": row.verdict or (row.judged and "invalid"),
        "score": scores[0] if len(scores) == 1 else None,
        "reason": reason_of(row.judged),
        "label": row.label,
        "labelled_by": PERSON if row.given.expected else second_judge,
        **_texts(row.given.shown),
        **row.more,
    }


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA) else cell


def _texts(shown: Shown) -> dict[str, str]:
    return {name: text for name, text in as_row(shown).items() if name not in shown.fields}


def reason_of(outcome: Outcome | None) -> str:
    return THEN_SWAPPED.join(call.reply for call in outcome.calls) if outcome else ""


def _chosen(
    rows: Sequence[JudgedRow], seed: int, stands_out: Callable[[JudgedRow], bool]
) -> list[JudgedRow]:
    """Those that stand out, among at least as many others so that a person cannot tell which."""
    left = shuffled((x for x in rows if x.given.labelled_by != PERSON), seed, "review")
    telling = list(islice(filter(stands_out, left), MOST_STANDING_OUT))
    others = islice(filterfalse(stands_out, left), max(LEAST_RANDOM, len(telling)))
    return shuffled([*telling, *others], seed, "mixed")


def _for_review(row: JudgedRow, judge: Judge, second: Judge | None) -> ReviewRow:
    """With what either judge is shown of it."""
    opinions = [Opinion("Your file", row.given.expected, "")] if row.given.expected else []
    fields = dict(judge.backend.pick(row.given.shown.fields, row.id))
    if row.judged:
        opinions.append(Opinion(mask(judge.name), row.verdict, mask(reason_of(row.judged))))
    if row.second and second:
        reason = mask(reason_of(row.second))
        opinions.append(Opinion(mask(second.name), row.choice(row.second), reason))
        fields |= second.backend.pick(row.given.shown.fields, row.id)
    texts = [("Question", row.given.shown.question), *fields.items()]
    masked = [(mask(name), mask(text)) for name, text in texts if text]
    return ReviewRow(mask(row.id), masked, list(map(mask, row.answers)), opinions)


def _within_size(rows: Iterator[ReviewRow]) -> Iterator[ReviewRow]:
    size = 0
    for row in rows:
        yield row
        if (size := size + len(repr(row))) > MOST_CHARACTERS:
            return
