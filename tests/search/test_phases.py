import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from momentfinder.base.moments import iou
from momentfinder.features import Features
from momentfinder.features.indexed import IndexedVideo
from momentfinder.features.scene_changes import SceneChanges
from momentfinder.reading.parts import Parts
from momentfinder.search.phases import event_curve
from tests.search.test_spans import proposed

VISITS = [(0, 4), (10, 25), (40, 48)]
PARTS = {
    "a person": {},
    "someone stands at the table": {},
    "someone enters": {"change": "arrives", "state": "a person"},
    "someone leaves": {"change": "leaves", "state": "a person"},
}


def room(length=60, visits=VISITS, cuts=()):
    """The second axis of a vector is a person, and nothing is ever along the third."""
    vectors = np.tile([1.0, 0, 0], (length, 1))
    for start, end in visits:
        vectors[start:end, 1] = 0.2
    edges = np.arange(length + 1.0)
    features = Features(vectors, edges, 0.3 * np.isin(edges, cuts))
    return IndexedVideo(features, np.full(length, 10.0), SceneChanges.of(features))


def spans(sentence, relevance, video, top=10, ends=None):
    parts = Parts(sentence, is_of_person=True, **PARTS[sentence])
    curve = event_curve(parts, relevance, lambda _: video.relevance(np.eye(3)[1]), lambda _: ends)
    return [each.span for each in proposed(curve, video, top)]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("a person", VISITS),
        ("someone enters", [(10, 12), (40, 42)]),
        ("someone leaves", [(2, 4), (23, 25), (46, 48)]),
    ],
)
def test_states_and_their_changes_are_placed(sentence, expected):
    video = room()
    found = spans(sentence, video.relevance(np.eye(3)[1]), video)
    np.testing.assert_allclose(sorted(found[: len(expected)]), expected, atol=0.5)


def test_an_empty_table_is_not_someone_at_the_table():
    video = room()
    table_in_full_view = 3 - 0.1 * video.relevance(np.eye(3)[1])
    assert spans("someone stands at the table", table_in_full_view, video)[0] in [
        pytest.approx(each, abs=0.5) for each in VISITS
    ]


def test_someone_who_joins_another_enters_where_their_trajectory_begins():
    video, ends = room(visits=[(10, 50)]), np.full((2, 60), np.nan)
    ends[0, [10, 30]] = 2
    found = spans("someone enters", video.relevance(np.eye(3)[1]), video, 2, ends)
    assert iou(found, [(10, 12), (30, 32)]).min() > 0.5


@given(
    st.integers(1, 80), st.integers(0, 99), st.floats(0, 2), st.sampled_from(["a person", "someone enters"])
)
def test_spans_lie_apart_and_inside_the_video(length, seed, noise, sentence):
    draw = np.random.default_rng(seed)
    video = room(length, np.sort(draw.integers(length + 1, size=(4, 2))), draw.integers(length + 1, size=3))
    found = spans(sentence, noise * draw.standard_normal(length), video, 99)
    bounds = np.ravel(sorted(found))
    assert np.diff([0, *bounds, length]).min() >= 0
    assert np.diff(bounds)[::2].min() > 0
