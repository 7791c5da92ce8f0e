import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from momentfinder.metrics import trust

NAN = np.nan


def test_ranges_are_judged_on_both_boundaries_of_the_right_event():
    ranges = [[0, 2, 9, 13]] * 4 + [[NAN] * 4]
    truths, ious = [[2, 9], [1, 14], [1, 10], [NAN, NAN], [1, 10]], [0.3, 0.8, 0.29, NAN, 1]
    np.testing.assert_array_equal(trust.covered(ranges, truths, ious), [1, 0, NAN, NAN, NAN])
    np.testing.assert_array_equal(trust.range_widths(ranges, ious), [3, 3, NAN, NAN, NAN])


def test_the_constant_width_just_reaches_the_coverage():
    truths = [[error / 2, 50 + error] for error in range(1, 11)]
    assert trust.constant_width([[0, 50]] * 10, truths, [1] * 10, 0.7) == 14


def test_calibration_error_uses_five_bins_of_equal_count():
    scores = [0.1, 0.1, 0.2, 0.4, 0.5, 0.5, 0.6, 0.8, 0.9, 0.9, 0.3]
    right = [0, 0, 0, 1, 0, 1, 1, 1, 1, 0, NAN]
    assert trust.calibration_error(scores, right) == pytest.approx((0.1 + 0.2 + 0 + 0.3 + 0.4) / 5)


def test_true_probabilities_are_calibrated_and_beat_a_constant():
    generator = np.random.default_rng(0)
    scores = generator.random(5000)
    right = generator.random(5000) < scores
    assert trust.calibration_error(scores, right) < 0.02
    assert trust.calibration_error(scores**3, right) == pytest.approx(0.25, abs=0.02)
    assert trust.brier(scores, right).mean() == pytest.approx(1 / 6, abs=0.01)
    assert trust.constant_brier(right).mean() == pytest.approx(1 / 4, abs=0.01)


def test_risk_grows_as_less_sure_queries_are_answered():
    scores, right = [0.2, 0.9, 0.5, 0.7], [0, 1, 0, 1]
    answered, risks = trust.risk_coverage(scores, right)
    assert answered.tolist() == [0.25, 0.5, 0.75, 1]
    assert risks == pytest.approx([0, 0, 1 / 3, 1 / 2])
    np.testing.assert_array_equal(trust.wrong_among_surest(scores, right, 0.75), [NAN, 0, 1, 0])


def test_a_constant_score_earns_nothing_from_the_order_of_rows():
    right = [1] * 5 + [0] * 5
    assert trust.risk_area([0.5] * 10, right) == 0.5
    assert trust.calibration_error([0.5] * 10, right) == 0


@given(st.lists(st.tuples(st.sampled_from([0, 0.25, 0.5, 1]), st.booleans()), min_size=1), st.randoms())
def test_no_figure_depends_on_the_order_of_rows(rows, random):
    shuffled = random.sample(rows, len(rows))
    for figure in (trust.calibration_error, trust.risk_area):
        assert figure(*zip(*rows, strict=True)) == pytest.approx(figure(*zip(*shuffled, strict=True)))


def test_misses_and_false_alarms_split_the_queries():
    found, present = [True, False, True, False], [True, True, False, False]
    np.testing.assert_array_equal(trust.misses(found, present), [0, 1, NAN, NAN])
    np.testing.assert_array_equal(trust.false_alarms(found, present), [NAN, NAN, 1, 0])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=40, unique=True))
def test_the_tuned_threshold_misses_as_many_as_it_may(presence):
    found = trust.found_at_miss_rate(presence, [True] * len(presence), 0.1)
    assert (found == 0).sum() == len(presence) // 10
