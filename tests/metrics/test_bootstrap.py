import numpy as np
import pytest

from momentfinder.metrics import estimate, paired_difference
from momentfinder.metrics.bootstrap import resample_statistic

VALUES = np.random.default_rng(0).normal(size=200)
VIDEOS = [f"v{n}" for n in range(200)]


def test_the_interval_has_the_textbook_width():
    found = estimate(VALUES, VIDEOS)
    assert (found.value, found.n) == (pytest.approx(VALUES.mean()), 200)
    assert found.high - found.low == pytest.approx(2 * 1.96 * VALUES.std() / np.sqrt(200), rel=0.1)


def test_repeating_a_videos_queries_does_not_narrow_it():
    once, repeated = estimate(VALUES, VIDEOS), estimate(np.tile(VALUES, 9), VIDEOS * 9)
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))


def test_pairing_removes_what_two_models_share():
    difference = paired_difference(VALUES + 0.01, VALUES, VIDEOS)
    assert (difference.low, difference.value, difference.high) == pytest.approx((0.01,) * 3)


def test_a_statistic_that_is_a_mean_agrees_with_the_mean():
    general, direct = (
        resample_statistic(lambda rows: VALUES[rows].mean(), VIDEOS).estimate(),
        estimate(VALUES, VIDEOS),
    )
    assert (general.low, general.high) == pytest.approx((direct.low, direct.high), abs=0.03)


def test_one_video_has_no_interval_and_no_query_has_no_value():
    lone = estimate([1, 0, np.nan], ["a", "a", "b"])
    assert (lone.value, lone.n) == (0.5, 2)
    assert np.isnan([lone.low, lone.high, estimate([np.nan], ["a"]).value]).all()
