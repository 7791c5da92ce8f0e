"""Frames, and the frozen outputs kept on disk."""

import math
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from torch.testing import assert_close

from momentfinder.errors import MomentFinderError
from momentfinder.grounders.evident import clips
from momentfinder.grounders.evident.lessons import stretch_of


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MOMENTFINDER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def losses(model, samples):
    return model.train()(model.collate(samples, [])).logged


@pytest.mark.parametrize(("count", "frames"), [(4, [0, 2, 5, 7]), (10, [0, 1, 2, 2, 3, 4, 5, 5, 6, 7])])
def test_frames_lie_at_rounded_linspace(samples, count, frames):
    clip = clips.sample_frames(samples[0].source, (0, math.inf), count, 16)
    assert (clip.times, clip.duration) == ([frame / 2 for frame in frames], 4.0)
    assert clip.pictures.shape == (count, 16, 16, 3)


@pytest.mark.parametrize("dtype", ["fp32", "bf16"])
def test_the_loss_is_the_same_uncached_cached_and_after_damage(trainee, samples, cache, dtype):
    uncached = losses(trainee(overrides={"dtype": dtype, "cache": "off"}), samples)
    assert not (cache / clips.TOKENS).exists()
    model = trainee(overrides={"dtype": dtype})
    first = losses(model, samples)
    assert all(clip.pictures is None for clip in model.collate(samples, []).clips)
    cached = losses(model, samples)
    for kind in (clips.TOKENS, clips.CLUSTERS):
        next((cache / kind).rglob("*.npz")).write_bytes(b"damaged")
    assert_close([first, cached, losses(model, samples)], [uncached] * 3, atol=0, rtol=0)


@pytest.mark.parametrize(
    "change", [{"frames": 6}, {"frame_size": 16}, {"slots": 3}, {"first_seconds": 2}, {"dtype": "bf16"}]
)
def test_other_settings_do_not_read_the_entry(trainee, samples, change):
    losses(trainee(), samples[:1])
    assert trainee(overrides=change).collate(samples[:1], []).clips[0].pictures is not None


def test_the_room_is_announced_first_and_too_little_is_refused(trainee, capsys, monkeypatch):
    trainee()
    assert f"takes {2 * 4 * 9 * 32 * 4 / 1000:.1f} kB" in capsys.readouterr().err
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=100))
    with pytest.raises(MomentFinderError, match="cache=off"):
        trainee()


def test_a_frozen_models_states_are_computed_once_and_are_those_of_joint_training(trainee, samples):
    joint, frozen = (trainee(overrides={"head.mode": mode}) for mode in ("joint", "frozen"))
    expected, first = losses(joint, samples), losses(frozen, samples)
    frozen.model.forward = None
    assert_close(losses(frozen, samples), first, atol=0, rtol=0)
    assert_close(first, {name: expected[name] for name in first})


def test_a_long_video_trains_on_a_window_around_its_label(trainee, samples):
    model = trainee(overrides={"shortlist.use": "always", "window_seconds": 7, "timestamps": "absolute"})
    assert [stretch_of(sample, model)[1] for sample in samples] == [(0, math.inf), (0, 7), (3, 10)]
    lesson = model.collate(samples[1:], [])
    answers = [
        model.prompts.tokenizer.decode(ids[kept])
        for ids, kept in zip(lesson.batch.ids, lesson.batch.answer, strict=True)
    ]
    assert answers == ["[[1, 3]]<|im_end|>\n", "[[1, 6]]<|im_end|>\n"]
    assert np.allclose(lesson.targets[1], [1 / 7, 6 / 7])
