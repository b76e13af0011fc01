"""Writes the reports. In the pages every value is escaped, unless it is marked otherwise."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.measure.datasheet import Datasheet, load_datasheet
from pytest_judgesheet.records.files import write_atomically
from pytest_judgesheet.report import cases, printing, summary, tables
from pytest_judgesheet.report.comparison import compare
from pytest_judgesheet.text import printable

_COMPARED = ".compared"
"""Beside a comparison, the names of its judges' folders."""


def write_reports(sheet: Datasheet, folder: Path, compared_in: Path | None = None) -> None:
    """Write datasheet.json first, since the pages can be rendered from it again.

    The pages link to the comparison in the folder `compared_in`.
    """
    write_atomically(folder / "datasheet.json", sheet.to_json())
    write_pages(sheet, folder, compared_in=compared_in)


def check_is_for_audits(folder: Path) -> None:
    existing = folder / "datasheet.json"
    with suppress(JudgesheetError):
        if not os.path.lexists(existing) or load_datasheet(existing).audit:
            return
    raise JudgesheetError(
        f"{folder} holds a datasheet that is not from an audit, and it would be overwritten. "
        "Choose another folder with --out."
    )


def write_pages(
    sheet: Datasheet, folder: Path, name: str = "datasheet", compared_in: Path | None = None
) -> None:
    for form in FORMS:
        links = [link_to(compared_in / f"comparison.{form}", folder)] if compared_in else []
        write_atomically(folder / f"{name}.{form}", render("datasheet", form, links, sheet=sheet))


def write_comparison(sheets: Sequence[Datasheet], folder: Path, files: Sequence[Path] = ()) -> None:
    """Given each sheet's JSON file, link to the page beside it, or to the file if it has none."""
    comparison = compare(sheets)
    for form in FORMS:
        beside = ((f.with_name(f"{f.name.removesuffix('.json')}.{form}"), f) for f in files)
        links = [link_to(page if os.path.lexists(page) else file, folder) for page, file in beside]
        text = render("comparison", form, links, comparison=comparison)
        write_atomically(folder / f"comparison.{form}", text)


@dataclass(frozen=True)
class RunFiles:
    """A run's datasheets, each with its folder, by the judge's name."""

    sheets: Mapping[str, Datasheet]
    folders: Mapping[str, Path]
    out: Path

    def write(self, name: str) -> Path:
        """Write one judge's files, and give its page."""
        folder = self.folders[name]
        write_reports(self.sheets[name], folder, self.out if folder in self._compared else None)
        return folder / "datasheet.html"

    def write_comparison(self) -> Path | None:
        """Compare the judges that have a datasheet, and give the page if there are several."""
        known, sheets = {self.folders[name]: x for name, x in self.sheets.items()}, {}
        for folder in self._compared:
            file = folder / "datasheet.json"
            with suppress(JudgesheetError):
                sheets[file] = known.get(folder) or load_datasheet(file)
        if len(sheets) < 2 or not known:
            return None
        write_comparison(list(sheets.values()), self.out, list(sheets))
        write_atomically(self.out / _COMPARED, "".join(f"{x.name}\n" for x in self._compared))
        return self.out / "comparison.html"

    @cached_property
    def _compared(self) -> list[Path]:
        """A run of only some of the judges keeps the last comparison."""
        ours = list(self.folders.values())
        try:
            names = (self.out / _COMPARED).read_text("utf-8").splitlines()
        except OSError, ValueError:
            names = []
        earlier = [self.out / name for name in names]
        return earlier if len(ours) == 1 or set(ours) < set(earlier) else ours


def append_step_summary(sheets: Sequence[Datasheet]) -> None:
    """Add the Markdown to the summary of a GitHub Actions job, if this is one."""
    path = os.environ.get("GITHUB_STEP_SUMMARY")
    if not path:
        return
    pages = [render("datasheet", "md", sheet=sheet) for sheet in sheets]
    if len(sheets) > 1:
        pages.insert(0, render("comparison", "md", comparison=compare(sheets)))
    try:
        with Path(path).open("a", encoding="utf-8") as summary:
            summary.writelines(f"\n{page}" for page in pages)
    except OSError as error:
        raise JudgesheetError(
            f"Cannot append to {path}: {error.strerror}. Correct or unset GITHUB_STEP_SUMMARY."
        ) from None


def link_to(target: Path, folder: Path) -> str:
    try:
        return quote(os.fsencode(os.path.relpath(target, folder).replace(os.sep, "/")))
    except ValueError:  # Windows has no relative path between two drives.
        return target.absolute().as_uri()


Form = Literal["html", "md"]
FORMS: tuple[Form, ...] = ("md", "html")

# What GitHub's Markdown would read as inline markup, as a bare link, or as the start of a block.
_MARKDOWN = re.compile(
    r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=](?!\d)", re.IGNORECASE
)
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")
# GitHub finds mentions and references after it has read the Markdown, so no backslash stops them.
_MENTION = re.compile(r"(?<![A-Za-z0-9])@(?=\w)|#(?=\d)")
_ZERO_WIDTH_SPACE = "&#8203;"


def render(page: str, form: Form, links: Sequence[str] = (), **values: object) -> str:
    """A datasheet links to its comparison, and a comparison to each of its datasheets."""
    return _environment(form).get_template(f"{page}.{form}.j2").render(values, links=links)


def _with_tabs(text: str) -> str:
    return "\t".join(map(printable, text.split("\t")))


def _as_html(text: str) -> Markup:
    return escape(_with_tabs(text))


def _as_markdown(text: str) -> Markup:
    line = " ".join(_with_tabs(text).split())
    escaped = _NUMBERED.sub(r"\1\\\2", _MARKDOWN.sub(r"\\\g<0>", line))
    return Markup(_MENTION.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", escaped))


def _fenced(text: str) -> Markup:
    """A Markdown code block that nothing inside it can close."""
    fence = "`" * (max(map(len, re.findall("`+", text + " ``"))) + 1)
    return Markup(f"{fence}text\n{_with_tabs(text)}\n{fence}")


@cache
def _environment(form: Form) -> Environment:
    as_text = _as_html if form == "html" else _as_markdown
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else as_text(str(value)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(cases=cases, printing=printing, summary=summary, tables=tables)
    environment.filters.update(fenced=_fenced)
    return environment
