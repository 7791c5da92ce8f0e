"""Finding the columns of a label sheet, whatever its delimiter, title rows and header spelling."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from momentfinder.base.progress import warn
from momentfinder.datasets import fields
from momentfinder.datasets.broken_rows import refuse_cut_off, refuse_split_times
from momentfinder.datasets.source import Source

# Each column's headings, best first, without case, spaces or punctuation.
HEADINGS = {
    "video": ("video", "vid", "videoid", "videoname", "videofile", "videopath", "filename", "file", "path"),
    "query": ("query", "sentence", "description", "caption", "text", "event"),
    "start": ("start", "starttime", "timestart", "starttimecode", "begin", "from", "in", "sourcein", "tcin"),
    "end": ("end", "endtime", "timeend", "endtimecode", "stop", "to", "out", "sourceout", "tcout"),
    "qid": ("qid", "queryid"),
    "duration": ("videoduration", "videolength"),  # a bare "duration" may be the event's
    "fps": ("fps", "framerate", "rate"),
    "origin": ("firsttimecode",),
    # Those that `teach --export` adds.
    "mark": ("mark",),
    "marked video": ("markedvideo",),
    "marked id": ("markedid",),
    "marked signature": ("markedsignature",),
    "marks version": ("marksversion",),
    "select said": ("selectsaid",),
    "select shown": ("selectshown",),
}
_DELIMITERS = ",;\t|"
_TITLE_LINES = 50
_UNIT = re.compile(r"(?<=[a-z])[\W_]+(in )?(s|secs?|seconds?|tc|(h+:)?m+:s+([.,:]\w+)?)\W*$")
_FALSE_BLANK = (
    "its start reads as blank, which would mean an absent event, but the workbook has formulas without a "
    "result or merged rows. Correct those, or save the sheet as CSV"
)

Row = dict[str, str]


@dataclass(frozen=True)
class Table:
    source: Source
    sheet: str | None  # its name in a workbook
    delimiter: str
    first_line: int  # the header's, from 0
    header: list[str]

    def rows(self) -> list[tuple[str, Row]]:
        """Each row of data with its place, as cells by column. Blank rows and comments are left out."""
        lines = [(place, cells) for place, cells in self._lines() if self._is_data(cells)]
        if lines and "start" in self._columns and not self.sheet:
            times = self._columns["start"], self._columns["end"]
            if self.delimiter == ",":
                refuse_split_times(self.source, self.header, lines, *times)
            refuse_cut_off(self.source, lines, *times)
        for place, cells in lines:
            if any(cells[len(self.header) :]):
                cause = f"it has more cells than the header. Put quotes around cells with {self.delimiter!r}"
                raise self.source.error(place, cause)
            if self.source.has_false_blanks and self._named(cells).get("start") == "":
                raise self.source.error(place, _FALSE_BLANK)
        return [(place, self._named(cells)) for place, cells in lines]

    def clock_unit(self, column: str) -> str | None:
        """`mm:ss` or `hh:mm:ss`, if the column's heading says so."""
        unit = re.search(r"(h:)?m+:s", self.header[self._columns[column]].casefold())
        return unit and ("hh:mm:ss" if unit[1] else "mm:ss")

    def _lines(self) -> Iterator[tuple[str, list[str]]]:
        text = self.source.sheets[self.sheet] if self.sheet else self.source.text
        reader = _reader(text.split("\n")[self.first_line :], self.delimiter)
        while True:
            place = self._place(reader.line_num)
            try:
                yield place, [fields.sentence(cell) for cell in next(reader)]
            except StopIteration:
                return
            except csv.Error as error:
                cause = (
                    f"a quotation mark is out of place ({error}). Quote whole cells, and double any inside"
                )
                raise self.source.error(place, cause) from error

    def _place(self, lines_below_header: int) -> str:
        number = self.first_line + lines_below_header + 1
        return f"sheet {self.sheet}, row {number}" if self.sheet else f"line {number}"

    def _named(self, cells: list[str]) -> Row:
        return {name: cells[at] if at < len(cells) else "" for name, at in self._columns.items()}

    def _is_data(self, cells: list[str]) -> bool:
        row = self._named(cells)
        comment = cells and cells[0].startswith("#") and not (row["video"] and row["query"])
        return any(row.values()) and not comment and not all(_heading(row[n]) in HEADINGS[n] for n in row)

    @cached_property
    def _columns(self) -> dict[str, int]:
        place, headings = self._place(0), [_heading(cell) for cell in self.header]
        columns = _columns_among(headings)
        for name, at in columns.items():
            if headings.count(headings[at]) > 1:
                raise self.source.error(place, f"two columns could be the {name}. Rename one")
        unread = [cell for cell in self.header if re.search(r"^\W*(start|end)", cell, re.IGNORECASE)]
        missing = [name for name in ("start", "end") if name not in columns]
        if len(missing) == 1 or (missing and unread):
            cause = f"no column is headed {missing[0]}. Head two columns start and end, with times in seconds"
            raise self.source.error(place, cause)
        return columns


def find_tables(source: Source) -> list[Table]:
    """One at most for a text file, and for each sheet of a workbook."""
    found = [_find_table(source, name, text) for name, text in source.sheets.items()]
    return list(filter(None, found or [_find_table(source, None, source.text)]))


def first_table(source: Source) -> Table:
    table, *others = find_tables(source)
    if others:
        unread = ", ".join(str(other.sheet) for other in others)
        warn(f"{source.path}: only the sheet {table.sheet} is read. Save these as separate files: {unread}.")
    return table


def _find_table(source: Source, sheet: str | None, text: str) -> Table | None:
    """The table under the first line that names a video column and a query column."""
    lines = text.split("\n", 2 * _TITLE_LINES)[: 2 * _TITLE_LINES]
    for first in range(min(len(lines), _TITLE_LINES)):
        for delimiter in "\t" if sheet else _DELIMITERS:
            try:
                header: list[str] = next(_reader(lines[first:], delimiter), [])
            except csv.Error:
                continue
            if _columns_among([_heading(cell) for cell in header]).keys() >= {"video", "query"}:
                return Table(source, sheet, delimiter, first, header)
    return None


def _reader(lines: list[str], delimiter: str) -> Any:
    return csv.reader(
        (f"{line.rstrip(' ')}\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=True
    )


def _heading(cell: str) -> str:
    return re.sub(r"[\W_]", "", _UNIT.sub("", cell.casefold()))


def _columns_among(headings: list[str]) -> dict[str, int]:
    found = {name: [headings.index(h) for h in known if h in headings] for name, known in HEADINGS.items()}
    return {name: places[0] for name, places in found.items() if places}
