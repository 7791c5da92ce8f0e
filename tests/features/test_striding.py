import numpy as np
import pytest

import momentfinder
from momentfinder.features import EncoderSettings
from momentfinder.features.features import unit
from momentfinder.features.sampling import SampledFrame
from momentfinder.features.striding import strided
from momentfinder.video.writer import write_video

TURNING = np.array([[np.cos(angle), np.sin(angle)] for angle in np.arange(12) / 20], np.float32)


def run(vectors, stride, cuts=()):
    samples = [SampledFrame(None, None, second, float(second in cuts)) for second in range(len(vectors))]
    asked = []
    return strided(samples, stride, lambda some: asked.extend(some) or vectors[some]), asked


def test_a_steady_shot_is_interpolated_from_a_third_of_its_frames():
    vectors, asked = run(TURNING, 3)
    assert asked == [1, 4, 7, 10]
    np.testing.assert_allclose(unit(vectors)[1:-1], TURNING[1:-1], atol=1e-3)


def test_frames_that_differ_get_one_between_them():
    assert run(np.eye(2, dtype=np.float32).repeat([3, 6], axis=0), 3)[1] == [1, 4, 7, 2]


@pytest.mark.parametrize("seed", range(20))
def test_every_shot_is_seen_and_none_borrows_from_another(seed):
    generator = np.random.default_rng(seed)
    lengths = generator.integers(1, 9, size=5)
    truth = np.eye(5, dtype=np.float32).repeat(lengths, axis=0)
    vectors, asked = run(truth, generator.integers(1, 5), cuts=np.cumsum(lengths))
    np.testing.assert_allclose(vectors, truth, atol=1e-6)
    assert len(asked) == len(set(asked))


def frames_encoded(colours, path, **settings):
    seen = []

    class Counting(colours):
        def images(self, pictures):
            seen.extend(pictures)
            return super().images(pictures)

    Counting(EncoderSettings(**settings)).features(path)
    return len(seen)


def test_only_moving_footage_on_the_fast_path_is_strided(colours, tmp_path):
    wave = np.sin(np.arange(96) / 8 + np.arange(120)[:, None] / 6)
    panning = np.full((120, 96, 96, 3), 40, np.uint8)
    panning[..., 0] = (170 + 80 * wave)[:, None]
    write_video(pan := tmp_path / "pan.mp4", panning, 10)
    assert frames_encoded(colours, pan, runtime="fast", stride=3) == 4
    assert frames_encoded(colours, pan, runtime="fast") > 4
    assert frames_encoded(colours, pan, runtime="exact", stride=3) == 12

    still = np.full((9, 96, 96, 3), 128, np.uint8)
    for second in range(1, 8):
        still[second, 40:46, 10 * second : 10 * second + 6] = 200
    write_video(hand := tmp_path / "hand.mp4", still, 1)
    assert frames_encoded(colours, hand, runtime="fast", stride=3) == 9


def test_only_a_short_stride_keeps_the_calibration(colours):
    assert momentfinder.load().grounder.encoder.settings.stride == 3
    assert momentfinder.load(settings={"stride": 1}).calibration
    assert not momentfinder.load(settings={"stride": 10}).calibration
