"""What the text on screen says for and against a query, beyond the matching that it shares with speech."""

import pytest

from momentfinder.screen.comparing import (
    DOUBTED,
    REFUTED,
    describes_a_scene,
    may_mean,
    near_misses,
    page_during,
    trust_in_picture,
)
from momentfinder.screen.lines import Shown
from momentfinder.text.names import names_agree
from momentfinder.text.sought import Sought

SLIDE = [
    Shown(10, 30, "Chapter 2: Kalman filters", (0.1, 0.1, 0.8, 0.2)),
    Shown(10, 30, "7 ways to err", (0.1, 0.4, 0.5, 0.45)),
]


@pytest.mark.parametrize(
    ("query", "trust"),
    [
        ("Chapter 7", REFUTED),
        ("Chapter 7 results", REFUTED),
        ("chapter nine", REFUTED),
        ("error 404", REFUTED),
        ("the slide about Bloom filters", REFUTED),
        ("particle filters", DOUBTED),
        ("the part about neural networks", DOUBTED),
        ("chapter two", 1),
        ("the slide with a cat", 1),
        ("a chart with 3 bars", 1),
        ("a man talks about his garden", 1),
        ("two men shake hands", 1),
    ],
)
def test_a_page_speaks_against_other_words_and_not_against_pictures(query, trust):
    assert trust_in_picture(Sought.of(query), SLIDE) == trust


def test_a_clock_a_caption_or_a_brief_title_makes_no_page():
    caption = Shown(0, 60, "Camera 3 at the north gate of the main yard", (0.1, 0.9, 0.9, 0.96))
    assert page_during((12, 28), [*SLIDE, caption]) == [*SLIDE, caption]
    assert page_during((12, 28), [caption]) == page_during((28, 60), SLIDE) == []


@pytest.mark.parametrize(
    ("query", "passage", "may"),
    [
        ("the price of the equipment", "What the hardware costs", True),
        ("gyroscope drift", "Gyroscopes drift with heat", True),
        ("chapter three", "Chapter 3", True),
        ("chapter three", "3", False),
        ("git rebase", "git status", False),
        ("a city at night", "CITY", False),
    ],
)
def test_a_fragment_does_not_match_by_meaning(query, passage, may):
    assert may_mean(Sought.of(query), passage) == may


def test_a_caption_with_another_number_is_a_near_miss():
    captions = [Shown(0, 4, "Gate 12 was closed for repairs", (0.1, 0.9, 0.9, 0.96))]
    queries = "Gate 21 was closed", "Gate 12 was closed", "a closed gate swings", "bus 21 arrives"
    assert [near_misses(Sought.of(query), (1, 5), captions) for query in queries] == [captions, [], [], []]


def test_a_scene_is_not_sought_in_the_meaning_of_captions():
    assert describes_a_scene(Sought.of("The man mashes potatoes"), topicality=0.1)
    assert describes_a_scene(Sought.of("a brown dog runs along the beach"), topicality=0.02)
    assert not describes_a_scene(Sought.of("shortest path algorithms"), topicality=0.02)
    assert not describes_a_scene(Sought.of("the slide about women in science"), topicality=0.02)


def test_a_sentence_that_opens_with_an_article_names_nothing():
    assert names_agree("A black car parks", "black car")


def test_an_identifier_is_a_name():
    assert names_agree("the parse_invoice function", "def parse_invoice(path):")
    assert not names_agree("the parse_receipt function", "def parse_invoice(path):")
