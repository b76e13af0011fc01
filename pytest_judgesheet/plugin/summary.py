"""The end of a session: the files written, and what the terminal says of them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.measure.datasheet import Datasheet
from pytest_judgesheet.secrets import mask
from pytest_judgesheet.text import printable
lazy from pytest_judgesheet.report import files, terminal

type Line = tuple[str, str | None]


class Summary:
    def __init__(self) -> None:
        self._sections: list[tuple[str, list[Line]]] = []
        self._whole = True

    def add_plan(self, lines: list[str]) -> None:
        self._sections.append(("judge plan", [(line, None) for line in lines]))

    def write(self, sheets: Mapping[str, Datasheet], folders: Mapping[str, Path]) -> bool:
        """Write every report that can be written, and say whether all were."""
        if not sheets:
            return True
        every = list(sheets.values())
        out = next(iter(folders.values())).parent
        compared = files.compared_in(out, list(folders.values()))
        for name, sheet in sheets.items():
            with self._section("judge datasheet", terminal.terminal_datasheet(sheet)) as lines:
                files.write_reports(
                    sheet, folders[name], out if folders[name] in compared else None
                )
                lines.append((printable(f"See {folders[name] / 'datasheet.html'}"), None))
        shown = terminal.terminal_comparison(every) if len(every) > 1 else []
        with self._section("judges compared", shown) as lines:
            ours = {folders[name]: sheet for name, sheet in sheets.items()}
            if files.compare_folders(out, compared, ours):
                lines.append((printable(f"See {out / 'comparison.html'}"), None))
        with self._section("job summary", []):
            files.append_step_summary(every)
        return self._whole

    def say_not_green(self) -> None:
        """For a session in which no test failed."""
        line = "The exit code is 1, since not every judge was certified and its datasheet written."
        self._sections.append(("judge not certified", [(line, "red")]))

    def say_not_certified(self, judge: str, command: str) -> None:
        """For a green run in which the command line left gates out."""
        line = (
            f"{judge} is not certified, since this command left gates out. Tests that rest on its "
            "verdicts show nothing until it is certified with:"
        )
        lines: list[Line] = [(printable(line), "yellow"), (printable(f"  {mask(command)}"), "bold")]
        self._sections.append(("judge not certified", lines))

    def show(self, reporter: Any) -> None:
        for title, lines in self._sections:
            if lines:
                reporter.section(title)
            for text, colour in lines:
                reporter.write_line(text, **({colour: True} if colour else {}))

    @contextmanager
    def _section(self, title: str, lines: list[Line]) -> Iterator[list[Line]]:
        """A file that cannot be written is one more line, and does not stop the others."""
        self._sections.append((title, lines))
        try:
            yield lines
        except JudgesheetError as error:
            self._whole = False
            lines.append((printable(str(error)), "red"))
