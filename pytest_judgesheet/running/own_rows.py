"""The files on the user's real rows: all of them in a table, and some on a page to label."""

import csv
import io
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched, islice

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

MOST_DISAGREEMENTS = 100
LEAST_RANDOM = 30
MOST_CHARACTERS = 10_000_000
"""The page takes no further row once it holds this much text."""
_FORMULA = ("=", "+", "-", "@", "'", "\t", "\r")


@dataclass(frozen=True, slots=True)
class Row:
    id: str
    given: Stimulus
    judged: Outcome | None
    second: Outcome | None
    """What the judge and the second judge made of it, or of a row that looks the same."""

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
    write_atomically(folder.path / ROWS, _table(rows, suite))
    settings = suite.judge.settings
    page = review_page(
        mask(suite.judge.name),
        [*_within_size(_for_review(row, suite) for row in _chosen(rows, settings.seed))],
        key=digest(suite.judge.name, str(folder.path), rows[0].id),
        given={x.id: x.label for x in rows if x.label and x.given.labelled_by == PERSON},
        command=mask(suite.judge.command("--judge-gold=labels.csv")),
    )
    write_atomically(folder.path / REVIEW, page)


def _rows(suite: Suite, drawn: Drawn) -> list[Row]:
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
        rows.append(Row(name, row, judged.get(looks), second.get(looks)))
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


def _table(rows: Sequence[Row], suite: Suite) -> Iterator[str]:
    """In pieces, since the user's file may be large."""
    results = ("id", "line", "verdict", *["score"] * suite.judge.kind.scores, "reason", "label")
    texts = dict.fromkeys(name for row in (rows[0], rows[-1]) for name in _texts(row.given.shown))
    piece = io.StringIO()
    writer = csv.DictWriter(piece, (*results, "labelled_by", *texts), extrasaction="ignore")
    writer.writeheader()
    for batch in batched(rows, 1000, strict=False):
        for cells in mask_data([_cells(row, suite) for row in batch], spare=("verdict", "label")):
            writer.writerow({name: _as_text(cell) for name, cell in cells.items()})
        yield piece.getvalue()
        piece.seek(0)
        piece.truncate()


def _cells(row: Row, suite: Suite) -> dict[str, object]:
    second_judge = row.label and suite.labeller and suite.labeller.judge.name
    scores = row.judged.scores if row.judged else ()
    return {
        "id": row.id,
        "line": row.given.note.removeprefix("line "),
        "verdict": row.verdict or (row.judged and "invalid"),
        "score": scores[0] if len(scores) == 1 else None,
        "reason": _reason(row.judged),
        "label": row.label,
        "labelled_by": PERSON if row.given.expected else second_judge,
        **_texts(row.given.shown),
    }


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA) else cell


def _texts(shown: Shown) -> dict[str, str]:
    return {name: text for name, text in as_row(shown).items() if name not in shown.fields}


def _reason(outcome: Outcome | None) -> str:
    return THEN_SWAPPED.join(call.reply for call in outcome.calls) if outcome else ""


def _chosen(rows: Sequence[Row], seed: int) -> list[Row]:
    """The disagreements, among at least as many other rows so that a person cannot tell which."""
    left = shuffled((x for x in rows if x.given.labelled_by != PERSON), seed, "review")
    disputed = list(islice((row for row in left if row.is_disputed), MOST_DISAGREEMENTS))
    others = islice((x for x in left if not x.is_disputed), max(LEAST_RANDOM, len(disputed)))
    return shuffled([*disputed, *others], seed, "mixed")


def _for_review(row: Row, suite: Suite) -> ReviewRow:
    """With what either judge is shown of it."""
    opinions = [Opinion("Your file", row.given.expected, "")] if row.given.expected else []
    fields = dict(suite.shown(row.given))
    if row.judged:
        opinions.append(Opinion(mask(suite.judge.name), row.verdict, mask(_reason(row.judged))))
    if row.second and (labeller := suite.labeller):
        reason = mask(_reason(row.second))
        opinions.append(Opinion(mask(labeller.judge.name), row.choice(row.second), reason))
        fields |= labeller.shown(row.given)
    texts = [("Question", row.given.shown.question), *fields.items()]
    masked = [(mask(name), mask(text)) for name, text in texts if text]
    return ReviewRow(mask(row.id), masked, list(map(mask, row.answers)), opinions)


def _within_size(rows: Iterator[ReviewRow]) -> Iterator[ReviewRow]:
    size = 0
    for row in rows:
        yield row
        if (size := size + len(repr(row))) > MOST_CHARACTERS:
            return
