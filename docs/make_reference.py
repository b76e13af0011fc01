"""Writes the tables of options and metrics in reference.md from their declarations.

Run it after changing an option or a metric: python docs/make_reference.py
"""

import re
import tempfile
from pathlib import Path

from pytest_judgesheet.config import OPTIONS, flag, help_of
from pytest_judgesheet.running.setup import Given, suites_for
from pytest_judgesheet.suites import slots

PAGE = Path(__file__).with_name("reference.md")
OWN = ("pairs.", "examples.")
OWN_FILES = {
    "pairs": "question,answer_a,answer_b,label\nWhat is 2 + 2?,It is 4.,It is 5.,a\n",
    "examples": "answer,label\nIt is 4.,pass\nIt is 5.,fail\n",
}
"""The gates on a user's own data exist only where there is some."""

STEPS = {"sensitivity", "decided_accuracy", "miss_by_tie", "wrong_choice", "d_prime"}
LEVELS = {"pass_rate", "score_mean", "score_spread"}
NOTICED = r"calls that (?:(?:chose|scored) the better .* the worse one|failed a flawed answer that)"
"""How each kind of judge is said to notice a flaw."""
FAMILIES = {
    r"strict\..+": ("strict.METRIC", "that metric, measured again under the strict instruction"),
    r"subset\.(?!pfp).+": ("subset.METRIC", "that metric, on pairs like those of `subset.pfp`"),
    r"long\.\d+": ("long.WORDS", "calls that noticed the flaw in an answer of so many words"),
}


def table(headings, rows):
    lines = [f"| {' | '.join(row)} |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]])


def options():
    rows = [
        (f"`{flag(name)}={option.metavar}`".replace("=`", "`"), help_of(name))
        for name, option in OPTIONS.items()
    ]
    return table(("option", "meaning"), rows)


def declared_for(spec, own=None, **given):
    """A simulated judge's built-in properties, where it is given this kind of own file."""
    with tempfile.TemporaryDirectory() as folder:
        if own:
            given[own] = Path(folder, "own.csv")
            given[own].write_text(OWN_FILES[own])
        suites = suites_for(Given([spec], given, offline=True), lambda registry: None)
        return list(suites[spec].declared.values())


def family_of(declared, names):
    """The name and meaning of its row, and which form of that row it is, if any."""
    for pattern, row in FAMILIES.items():
        if re.fullmatch(pattern, declared.name):
            return *row, None
    stem, _, last = declared.name.rpartition(".")
    if stem in STEPS | LEVELS:
        letter = "D" if stem in STEPS else "K"
        meaning = re.sub(r"\b\d\b", letter, declared.meaning).replace("point,", "points,")
        return f"{stem}.{letter}", re.sub(r"point$", "points", meaning), None
    if stem in names:
        return stem, "", last
    return declared.name, declared.meaning, None


def metrics(properties):
    """A row for each metric, or for each of its meanings where the kinds of judge differ."""
    rows = {}
    for kind, declared_there in properties.items():
        names, own = {declared.name for declared in declared_there}, {}
        for declared in declared_there:
            name, meaning, form = family_of(declared, names)
            meaning = re.sub(NOTICED, "calls that saw through an answer that", meaning)
            if name not in own:
                own[name] = rows.setdefault((name, meaning), Row())
            own[name].add(kind, form, declared.gate)
    lines = [row.cells(*key) for key, row in rows.items()]
    return table(("metric", "of", "meaning", "default gate"), lines)


class Row:
    def __init__(self):
        self.kinds, self.forms, self.gated, self.gate = {}, {}, {}, ""

    def add(self, kind, form, gate):
        self.kinds[kind] = None
        if form:
            self.forms[f"`.{form}`"] = None
        if gate:
            self.gated[kind], self.gate = None, f"`{gate}`"

    def cells(self, name, meaning):
        forms = f"; also as {', '.join(self.forms)}" if self.forms else ""
        only = f" for {', '.join(self.gated)}" if self.gate and self.gated != self.kinds else ""
        return f"`{name}`", ", ".join(self.kinds), meaning + forms, self.gate + only


def tables():
    pairwise = declared_for("sim:ideal", "pairs")
    grader = declared_for("sim:grader", "examples")
    # A scorer is asked these only where the user gates one, and the page says so in a sentence.
    on_request = {declared.name for declared in slots.between_equals()} | {"repeatability"}
    scorer = [x for x in declared_for("sim:scorer") if x.name not in on_request]
    kinds = {"P": pairwise, "S": scorer, "G": grader}
    built_in = {k: [x for x in v if not x.name.startswith(OWN)] for k, v in kinds.items()}
    pairs = [x for x in pairwise if x.name.startswith("pairs.")]
    examples = [x for x in grader if x.name.startswith("examples.")]
    own = {"P, S": pairs, "S, G": examples}
    faithful = {}
    for kind, spec in {"P": "sim:ideal", "S": "sim:scorer", "G": "sim:grader"}.items():
        of_relevance = declared_for(spec, measures="relevance")
        built_in[kind] += [x for x in of_relevance if x.name == "probe.echo"]
        of_source = declared_for(spec, measures="faithfulness")
        faithful[kind] = [x for x in of_source if "source." in x.name]
    rows = {"metrics": built_in, "source": faithful, "own": own}
    return {"options": options(), **{name: metrics(each) for name, each in rows.items()}}


def filled(page):
    """The page, with a fresh table between each of its pairs of markers."""
    for name, text in tables().items():
        start, end = f"<!-- generated: {name} -->\n", "<!-- end -->"
        before, rest = page.split(start)
        page = f"{before}{start}\n{text}\n\n{rest[rest.index(end) :]}"
    return page


if __name__ == "__main__":
    PAGE.write_text(filled(PAGE.read_text("utf-8")), "utf-8")
