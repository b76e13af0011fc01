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


def declared_for(spec, own=None):
    """A simulated judge's built-in properties, where it is given this kind of own file."""
    with tempfile.TemporaryDirectory() as folder:
        given = {}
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
    names = {declared.name for declared in properties}
    meanings, forms, gates = {}, {}, {}
    for declared in properties:
        name, meaning, form = family_of(declared, names)
        meanings[name] = meanings.get(name) or meaning
        forms.setdefault(name, []).extend([f"`.{form}`"] if form else [])
        gates.setdefault(name, []).extend([f"`{declared.gate}`"] if declared.gate else [])
    for name in filter(forms.get, forms):
        meanings[name] += f"; also as {', '.join(forms[name])}"
    rows = [(f"`{name}`", meaning, ", ".join(gates[name])) for name, meaning in meanings.items()]
    return table(("metric", "meaning", "default gate"), rows)


def tables():
    pairwise = declared_for("sim:ideal", "pairs")
    grader = declared_for("sim:grader", "examples")
    # A scorer is asked these only where the user gates one, and the page says so in a sentence.
    on_request = {declared.name for declared in slots.between_equals()} | {"repeatability"}
    scorer = [x for x in declared_for("sim:scorer") if x.name not in on_request]
    kinds = {"pairwise": pairwise, "scorer": scorer, "grader": grader}
    own = [x for x in pairwise if x.name.startswith("pairs.")]
    own += [x for x in grader if x.name.startswith("examples.")]
    return {
        "options": options(),
        **{k: metrics([x for x in v if not x.name.startswith(OWN)]) for k, v in kinds.items()},
        "own": metrics(own),
    }


def filled(page):
    """The page, with a fresh table between each of its pairs of markers."""
    for name, text in tables().items():
        start, end = f"<!-- generated: {name} -->\n", "<!-- end -->"
        before, rest = page.split(start)
        page = f"{before}{start}\n{text}\n\n{rest[rest.index(end) :]}"
    return page


if __name__ == "__main__":
    PAGE.write_text(filled(PAGE.read_text("utf-8")), "utf-8")
