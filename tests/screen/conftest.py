from collections import Counter

import numpy as np
import pytest

from benchmarks.screen_footage import slide
from momentfinder.screen.ocr import Ocr
from momentfinder.video.writer import write_video
from tests.speech.conftest import meanings  # noqa: F401

SIZE = 384, 216


def slides(path, *story, footer=""):
    """`story` is (seconds, title, bullets...)."""
    pictures = [(np.asarray(slide(title, rows, footer, SIZE)), seconds) for seconds, title, *rows in story]
    write_video(path, (picture for picture, seconds in pictures for _ in range(seconds)), 1)
    return path


@pytest.fixture
def readings(monkeypatch):
    """How often each step of the real OCR has run."""
    counts = Counter()

    def counted(name, step):
        return lambda *given: counts.update([name]) or step(*given)

    for name in ("lines", "text"):
        monkeypatch.setattr(Ocr, name, counted(name, getattr(Ocr, name)))
    return counts
