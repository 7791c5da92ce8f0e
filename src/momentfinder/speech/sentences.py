"""Timed words, joined into sentences."""

from collections.abc import Iterable

from momentfinder.text.transcript import SENTENCE_ENDS, Line

LONGEST_PAUSE = 0.8  # seconds


def sentences_of(words: Iterable[Line], longest: float) -> list[Line]:
    """None lasts more than `longest` seconds. The words bring their own spaces, in scripts that have any."""
    lines: list[Line] = []
    for word in words:
        last = lines[-1] if lines else None
        over = not last or last.text.endswith(SENTENCE_ENDS)
        if not last or over or word.start - last.end > LONGEST_PAUSE or word.end - last.start > longest:
            lines.append(word)
        else:
            lines[-1] = Line(last.start, max(last.end, word.end), last.text + word.text)
    return [Line(start, end, " ".join(text.split())) for start, end, text in lines if text.strip()]
