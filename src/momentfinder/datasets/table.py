"""Finding the columns of a label sheet, whatever its delimiter, title rows and header spelling."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from momentfinder.datasets import fields
from momentfinder.datasets.source import Source

# Each column's headings, best first, without case, spaces or punctuation.
HEADINGS = {
    "video": ("video", "vid", "videoid", "videoname", "videofile", "videopath", "filename", "file", "path"),
    "query": ("query", "sentence", "description", "caption", "text", "event"),
    "start": ("start", "starttime", "timestart", "begin", "from"),
    "end": ("end", "endtime", "timeend", "stop", "to"),
    "qid": ("qid", "queryid"),
    "duration": ("videoduration", "videolength"),  # a bare "duration" may be the event's
}
_DELIMITERS = ",;\t|"
_TITLE_LINES = 50
_SECONDS_UNIT = re.compile(r"(?<=[a-z])[\W_]+(in )?(s|secs?|seconds?|(h+:)?m+:s+([.,]\w+)?)\W*$")


@dataclass(frozen=True)
class Table:
    source: Source
    delimiter: str
    first_line: int  # the header's, from 0
    header: list[str]

    def rows(self) -> Iterator[tuple[str, dict[str, str]]]:
        """Each row of data with its place, as cells by column. Blank rows and comments are left out."""
        columns = self._columns()
        reader = _reader(self.source.text.split("\n")[self.first_line :], self.delimiter)
        while True:
            place = f"line {self.first_line + reader.line_num + 1}"
            try:
                cells = [fields.sentence(cell) for cell in next(reader)]
            except StopIteration:
                return
            except csv.Error as error:
                cause = (
                    f"a quotation mark is out of place ({error}). Quote whole cells, and double any inside"
                )
                raise self.source.error(place, cause) from error
            row = {name: cells[at] if at < len(cells) else "" for name, at in columns.items()}
            comment = cells and cells[0].startswith("#") and not (row["video"] and row["query"])
            if not any(row.values()) or comment or all(_heading(row[n]) in HEADINGS[n] for n in row):
                continue
            if any(cells[len(self.header) :]):
                cause = f"it has more cells than the header. Put quotes around cells with {self.delimiter!r}"
                raise self.source.error(place, cause)
            yield place, row

    def _columns(self) -> dict[str, int]:
        place, headings = f"line {self.first_line + 1}", [_heading(cell) for cell in self.header]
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


def find_table(source: Source) -> Table | None:
    """The table under the first line that names a video column and a query column."""
    lines = source.text.split("\n", 2 * _TITLE_LINES)[: 2 * _TITLE_LINES]
    for first in range(min(len(lines), _TITLE_LINES)):
        for delimiter in _DELIMITERS:
            try:
                header: list[str] = next(_reader(lines[first:], delimiter), [])
            except csv.Error:
                continue
            if _columns_among([_heading(cell) for cell in header]).keys() >= {"video", "query"}:
                return Table(source, delimiter, first, header)
    return None


def _reader(lines: list[str], delimiter: str) -> Any:
    return csv.reader(
        (f"{line.rstrip(' ')}\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=True
    )


def _heading(cell: str) -> str:
    return re.sub(r"[\W_]", "", _SECONDS_UNIT.sub("", cell.casefold()))


def _columns_among(headings: list[str]) -> dict[str, int]:
    found = {name: [headings.index(h) for h in known if h in headings] for name, known in HEADINGS.items()}
    return {name: places[0] for name, places in found.items() if places}
