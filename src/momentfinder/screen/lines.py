"""From the lines that were read to a transcript, whose passages are lines, paragraphs and whole pages."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from momentfinder.base.moments import Box
from momentfinder.text.folding import plain
from momentfinder.text.transcript import MOST_LINES, Line, Run, Transcript

BLINK, HIDDEN = 2.5, 30.0  # seconds for which a line may be missing: by itself, and while its page stays
MARGIN = 0.15  # of the picture's height, at its top and bottom
SMALL = 0.08  # of the picture's height
FIXTURE_SECONDS, FIXTURE_SHARE = 15.0, 0.5  # of the time in which there is text
SLIDE_CHARACTERS = 400  # a fuller page holds the words of too many queries by chance
TIME = re.compile(r"\d[:.]\d\d")


class Shown(NamedTuple):
    start: float
    end: float
    text: str
    box: Box

    @property
    def height(self) -> float:
        return self.box[3] - self.box[1]

    @property
    def area(self) -> float:
        return self.height * (self.box[2] - self.box[0])

    @property
    def is_marginal(self) -> bool:
        return self.height < SMALL and not MARGIN < (self.box[1] + self.box[3]) / 2 < 1 - MARGIN

    @property
    def is_clock(self) -> bool:
        digits, letters = (sum(map(test, self.text)) for test in (str.isdigit, str.isalpha))
        return self.is_marginal and digits > letters and (digits >= 6 or bool(TIME.search(self.text)))

    def overlaps(self, other: "Shown") -> bool:
        """In the picture, by half a line's height."""
        (left, top, right, bottom), own = other.box, self.box
        shared = min(bottom, own[3]) - max(top, own[1])
        return min(right, own[2]) > max(left, own[0]) and shared > min(self.height, other.height) / 2


def transcript_of(read: Iterable[Shown]) -> Transcript:
    lines, runs = list[Shown](), list[Run]()
    for page in _pages(_mended(sorted(line for line in read if not line.is_clock))):
        runs += [(len(lines) + first, len(lines) + stop) for first, stop in _passages(page)]
        lines += page
    boxes = np.array([line.box for line in lines], np.float32).reshape(-1, 4)
    return Transcript([Line(*line[:3]) for line in lines], runs, boxes)


def shown_in(transcript: Transcript, lines: slice = slice(None)) -> list[Shown]:
    assert transcript.boxes is not None
    pairs = zip(transcript.lines[lines], transcript.boxes[lines].tolist(), strict=True)
    return [Shown(*line, tuple(box)) for line, box in pairs]


def fixtures_among(lines: Sequence[Shown]) -> set[Shown]:
    """Logos, footers, menus and a camera's name, which say nothing of any one moment."""
    least = max(FIXTURE_SECONDS, FIXTURE_SHARE * max((line.end for line in lines), default=0))
    return {line for line in lines if line.end - line.start >= least and line.is_marginal}


def _mended(lines: Sequence[Shown]) -> list[Shown]:
    """A line is one for as long as it stays, though it is scrolled or a speaker walks in front of it."""
    joined = _joined(lines, lambda before, after: after.start - before.end <= BLINK)
    starts, ends = np.array([line[:2] for line in joined]).reshape(-1, 2).T

    def was_hidden(before: Shown, after: Shown) -> bool:
        if after.start - before.end > HIDDEN or not after.overlaps(before):
            return False
        meanwhile = [joined[n] for n in np.flatnonzero((starts < after.start) & (ends > before.end))]
        has_page = any(e.start < before.end and e.end > after.start and not e.is_marginal for e in meanwhile)
        return has_page and all(_is_part(each, before) for each in meanwhile if each.overlaps(before))

    return _without_parts(_joined(joined, was_hidden))


def _without_parts(lines: Sequence[Shown]) -> list[Shown]:
    """What was read of a line while the rest was hidden."""
    starts, ends = np.array([line[:2] for line in lines]).reshape(-1, 2).T

    def is_part(line: Shown) -> bool:
        longer = (lines[n] for n in np.flatnonzero((starts < line.start) & (ends > line.end)).tolist())
        return any(line.overlaps(each) and _is_part(line, each) for each in longer)

    return [line for line in lines if not is_part(line)]


def _joined(lines: Sequence[Shown], goes_on: Callable[[Shown, Shown], bool]) -> list[Shown]:
    by_text = defaultdict[str, list[Shown]](list)
    for line in lines:
        alike = by_text[_letters(line)]
        for place in range(len(alike))[::-1][:10]:
            before = alike[place]
            is_another = line.start < before.end - 1 and not line.overlaps(before)
            if not is_another and abs(np.log(line.height / before.height)) < 0.3 and goes_on(before, line):
                alike[place] = before._replace(end=max(before.end, line.end))
                break
        else:
            alike.append(line)
    return sorted(line for alike in by_text.values() for line in alike)


def _is_part(part: Shown, whole: Shown) -> bool:
    """The letter at which it is cut off may be misread."""
    letters = _letters(part)
    return (letters[1:-1] if len(letters) > 4 else letters) in _letters(whole)


def _letters(line: Shown) -> str:
    return plain(line.text).replace(" ", "")


def _pages(lines: Sequence[Shown]) -> Iterator[list[Shown]]:
    """A slide's lines may come one by one, but they go together. Each page is in reading order."""
    fixtures, page = fixtures_among(lines), list[Shown]()
    for line in sorted(lines, key=lambda line: line.end):
        if line in fixtures:
            yield [line]
            continue
        if page and (line.end > page[0].end + 1.5 or line.start >= page[0].end):
            yield _in_reading_order(page)
            page = []
        page.append(line)
    if page:
        yield _in_reading_order(page)


def _in_reading_order(page: Sequence[Shown]) -> list[Shown]:
    """Paragraph by paragraph, so that columns are not read across."""
    rows: list[list[Shown]] = []
    for line in sorted(page, key=lambda line: line.box[1] + line.box[3]):
        if rows and line.box[1] + line.height / 2 < rows[-1][0].box[3] - 0.2 * rows[-1][0].height:
            rows[-1].append(line)
        else:
            rows.append([line])
    paragraphs: list[list[Shown]] = []
    for line in (line for row in rows for line in sorted(row, key=lambda line: line.box[0])):
        if paragraph := next((each for each in paragraphs[::-1] if _follows(each[-1], line)), None):
            paragraph.append(line)
        else:
            paragraphs.append([line])
    return [line for paragraph in paragraphs for line in paragraph]


def _follows(first: Shown, second: Shown) -> bool:
    """Whether the second stands just beside or under the first."""
    height = min(first.height, second.height)
    across = max(first.box[0], second.box[0]) - min(first.box[2], second.box[2])
    down = second.box[1] - first.box[3]
    return across < height if down < -height / 2 else across < 0 and down < 1.5 * height


def _passages(page: Sequence[Shown]) -> list[Run]:
    links = [_follows(*pair) for pair in pairwise(page)]
    runs = [
        (first, stop)
        for first in range(len(page))
        for stop in range(first + 1, min(first + MOST_LINES, len(page)) + 1)
        if all(links[first : stop - 1])
    ]
    is_slide = sum(len(line.text) for line in page) <= SLIDE_CHARACTERS
    return list(dict.fromkeys(runs + [(0, len(page))] * is_slide))
