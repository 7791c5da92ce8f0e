"""Which pictures are read, and for how long a line counts as shown."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from benchmarks.screen_footage import font, overlaid, slide
from momentfinder.screen.lines import Shown, shown_in, transcript_of
from momentfinder.screen.prints import Print
from momentfinder.screen.reading import ScreenReader
from momentfinder.screen.rects import Rect
from tests.screen.conftest import SIZE


def read(pictures):
    first, *rest = (np.asarray(picture.convert("L")) for picture in pictures)
    reader = ScreenReader(first, 0)
    for second, grey in enumerate(rest, 1):
        reader.see(grey, second)
    return sorted(transcript_of(reader.take_lines(len(rest) + 1)).lines)


def scenery(seed, size=(640, 360)):
    blocks = np.random.default_rng(seed).integers(20, 200, (9, 16, 3), np.uint8)
    return Image.fromarray(blocks).resize(size, Image.Resampling.BICUBIC)


def test_a_slide_is_read_once_and_a_bullet_when_it_comes(readings):
    first, built = (slide("Sensor noise", ["Wheels slip"] * rows, size=SIZE) for rows in (0, 1))
    lines = read([first] * 20 + [built] * 20 + [Image.new("RGB", SIZE, "white")])
    assert lines == [(0, 40, "Sensor noise"), (20, 40, "Wheels slip")]
    assert readings["lines"] == 2
    assert readings["text"] <= 4


def test_a_line_that_comes_while_its_neighbours_are_read_is_not_lost():
    rows = ["Wheels slip", "Gyroscopes drift"]
    lines = read([slide("Noise", rows[:count], size=SIZE) for count in (1, 2, 2, 2)])
    assert (1, 4, "Gyroscopes drift") in lines


def test_one_changed_digit_is_another_line():
    titles = ["Chapter 3"] * 4 + ["Chapter 8"] * 4 + ["Chapter 81"] * 4
    lines = read(slide(title, size=(640, 360), face="DejaVuSerif") for title in titles)
    assert lines == [(0, 4, "Chapter 3"), (4, 8, "Chapter 8"), (8, 12, "Chapter 81")]


def test_numbered_slides_that_turn_quickly_are_no_counter():
    numbers = [1, 1, 2, 2, 3, 3, 4, 4, 4]
    lines = read(slide(f"Step {number}", size=SIZE) for number in numbers)
    assert lines == [(0, 2, "Step 1"), (2, 4, "Step 2"), (4, 6, "Step 3"), (6, 9, "Step 4")]


def test_a_counter_is_left_alone_until_it_stops(readings):
    lines = read(slide(f"Frames copied: {min(10 + n, 50)}", size=SIZE) for n in range(50))
    assert (lines[-1].end, lines[-1].text) == (50, "Frames copied: 50")
    assert readings.total() <= 12


def test_a_caption_lasts_while_the_scene_changes_behind_it():
    pictures = [scenery(second) for second in range(10)]
    for picture in pictures[2:8]:
        draw = ImageDraw.Draw(picture)
        draw.text((150, 300), "The ferry has left", "white", font(22), stroke_width=1, stroke_fill="black")
    assert read(pictures) == [(2, 8, "The ferry has left")]


def test_a_clock_a_logo_and_a_ticker_are_not_read_again_and_again(readings):
    lines = read(overlaid(scenery(0), second) for second in range(70))
    assert lines == [(0, 70, "CITY NEWS 24")]
    assert readings.total() <= 16


def test_footage_without_text_is_not_read(readings):
    assert (read(map(scenery, range(30))), readings.total()) == ([], 0)


def test_a_pattern_that_looks_like_text_is_tried_ever_more_seldom(readings):
    def railing(second):
        picture = Image.new("L", SIZE, 230)
        for post in range(24):
            left, top = 40 + 9 * post, 20 + 30 * (second // 2 % 6)
            ImageDraw.Draw(picture).rectangle((left, top, left + 3, top + 12), 0)
        return picture

    assert read(map(railing, range(120))) == []
    assert 0 < readings.total() <= 25


@pytest.mark.parametrize("face", ["DejaVuSans", "DejaVuSerif", "STIXGeneral"])
@pytest.mark.parametrize("size", [11, 24, 70])
def test_a_print_tells_another_digit_from_noise(face, size):
    def picture(digit, noise=0):
        image = Image.new("L", (500, 140), 240)
        ImageDraw.Draw(image).text((30, 30), f"Chapter {digit}", 20, font(size, face))
        grain = np.random.default_rng(0).normal(0, noise, (140, 500))
        return (np.asarray(image) + grain).clip(0, 255).astype(np.uint8)

    for digit, other in ("38", "83", "56", "09"):
        look = Print.of(picture(digit), Rect(24, 28, 36 + 6 * size, 34 + round(1.2 * size)))
        assert look.is_same(look.found_in(picture(digit, noise=6)))
        assert not look.is_same(look.found_in(picture(other)))


def line(start, end, text, row, left=0.1):
    return Shown(start, end, text, (left, row / 10, left + 0.3, row / 10 + 0.08))


def test_a_line_goes_on_behind_the_speaker_but_not_across_another_slide():
    hidden = [line(0, 60, "Title", 2), line(0, 10, "A bullet", 4), line(25, 60, "A bullet", 4)]
    assert (0, 60, "A bullet") in transcript_of(hidden).lines
    turned = [line(0, 10, "Title", 2), line(10, 20, "Another", 2), line(20, 30, "Title", 2)]
    assert len(transcript_of(turned).lines) == 3


def test_columns_are_read_down():
    texts = {"Kalman": (3, 0.1), "Loop": (3, 0.6), "filters": (4, 0.1), "closure": (4, 0.6)}
    transcript = transcript_of(line(0, 9, text, *place) for text, place in texts.items())
    assert {"Kalman filters", "Loop closure"} <= {each.text for each in transcript.passages}


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(1, 40), st.sampled_from("abc"), st.integers(0, 9))))
def test_no_line_is_lost_and_the_lines_of_a_passage_are_on_screen_together(drawn):
    lines = [line(start, start + length, text, row) for start, length, text, row in drawn]
    transcript = transcript_of(lines)
    for each in lines:
        assert any(
            k.text == each.text and k.start <= each.start < each.end <= k.end for k in transcript.lines
        )
    for run in transcript.runs:
        passage = shown_in(transcript, slice(*run))
        assert max(each.start for each in passage) < min(each.end for each in passage)
