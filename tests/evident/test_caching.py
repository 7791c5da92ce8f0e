"""Frames, and the frozen outputs kept on disk."""

import math
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from torch.testing import assert_close

from momentfinder.base.errors import MomentFinderError
from momentfinder.papers.evident.training_batch import window_of
from momentfinder.papers.evident.visual import CLUSTERS, TOKENS, sample_frames
from momentfinder.video.reader import Video
from momentfinder.video.writer import write_video
from tests.stand_in import colour_of, colour_video


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MOMENTFINDER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def losses(model, samples):
    return model.train()(model.collate(samples, [])).logged


@pytest.mark.parametrize(("count", "frames"), [(4, [0, 2, 5, 7]), (10, [0, 1, 2, 2, 3, 4, 5, 5, 6, 7])])
def test_frames_lie_at_rounded_linspace(samples, count, frames):
    visual = sample_frames(samples[0].source, (0, math.inf), count, 16)
    assert (visual.times, visual.duration) == ([frame / 2 for frame in frames], 4.0)
    assert visual.pictures.shape == (count, 16, 16, 3)


@pytest.mark.parametrize("sampling", ["ends", "centres"])
def test_a_window_is_decoded_once_and_a_wrong_header_changes_no_frame(sampling, tmp_path, monkeypatch):
    pictures = np.broadcast_to(np.arange(240, dtype=np.uint8)[:, None, None, None], (240, 16, 16, 3))
    write_video(path := tmp_path / "a.mp4", pictures, 24)
    frames, passes = Video.frames, []
    monkeypatch.setattr(Video, "frames", lambda *given: passes.append(1) or frames(*given))
    for window in ((0, math.inf), (1.3, 7.77), (4, 100)):
        passes.clear()
        visual = sample_frames(path, window, 20, 16, sampling)
        assert len(passes) == 1
        assert (
            visual.pictures.numpy() == Video(path).pictures_at(np.add(visual.times, window[0]), (16, 16))
        ).all()
    monkeypatch.setattr("momentfinder.video.reader.stated_end", lambda *_: 6.0)
    assert sample_frames(path, window, 20, 16, sampling).pictures.equal(visual.pictures)


def test_centred_frames_show_the_middles_of_equal_stretches_of_the_window(tmp_path):
    video = colour_video(tmp_path / "a.mp4", ("red", 2), ("blue", 2), ("green", 3), fps=1)
    visual = sample_frames(video, (1, 100), 4, 16, "centres")
    assert (visual.times, visual.duration) == ([0.75, 2.25, 3.75, 5.25], 6)
    assert [colour_of(picture) for picture in visual.pictures.numpy()] == ["red", "blue", "green", "green"]


@pytest.mark.parametrize("dtype", ["fp32", "bf16"])
def test_the_loss_is_the_same_uncached_cached_and_after_damage(tiny_evident, samples, cache, dtype):
    uncached = losses(tiny_evident(overrides={"dtype": dtype, "cache": "off"}), samples)
    assert not (cache / TOKENS).exists()
    model = tiny_evident(overrides={"dtype": dtype})
    first = losses(model, samples)
    assert all(visual.pictures is None for visual in model.collate(samples, []).visuals)
    cached = losses(model, samples)
    for kind in (TOKENS, CLUSTERS):
        next((cache / kind).rglob("*.npz")).write_bytes(b"damaged")
    assert_close([first, cached, losses(model, samples)], [uncached] * 3, atol=0, rtol=0)


@pytest.mark.parametrize(
    "change",
    [
        {"frames": 6},
        {"frame_size": 16},
        {"slots": 3},
        {"first_seconds": 2},
        {"dtype": "bf16"},
        {"sampling": "centres"},
    ],
)
def test_other_settings_do_not_read_the_entry(tiny_evident, samples, change):
    losses(tiny_evident(), samples[:1])
    assert tiny_evident(overrides=change).collate(samples[:1], []).visuals[0].pictures is not None


def test_the_room_is_announced_first_and_too_little_is_refused(tiny_evident, capsys, monkeypatch):
    tiny_evident()
    assert f"takes {2 * 4 * 9 * 32 * 4 / 1000:.1f} kB" in capsys.readouterr().err
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=100))
    with pytest.raises(MomentFinderError, match="cache=off"):
        tiny_evident()


def test_a_frozen_models_states_are_computed_once_and_are_those_of_joint_training(tiny_evident, samples):
    joint, frozen = (tiny_evident(overrides={"head.mode": mode}) for mode in ("joint", "frozen"))
    expected, first = losses(joint, samples), losses(frozen, samples)
    frozen.model.forward = None
    assert_close(losses(frozen, samples), first, atol=0, rtol=0)
    assert_close(first, {name: expected[name] for name in first})


def test_no_label_is_made_up_for_a_window_that_holds_none(tiny_evident, samples):
    model = tiny_evident(overrides={"shortlist.use": "always", "window_seconds": 7})
    late, partly = (replace(samples[1], windows=((20, 30), *rest)) for rest in ((), ((1, 3),)))
    assert model.learnable([late, partly]) == [partly]
    assert np.allclose(model.collate([partly], []).targets[0], [1 / 7, 3 / 7])
    with pytest.raises(MomentFinderError, match="labelled from 20 s"):
        model.collate([late], [])


def test_a_long_video_trains_on_a_window_around_its_label(tiny_evident, samples):
    model = tiny_evident(overrides={"shortlist.use": "always", "window_seconds": 7, "timestamps": "absolute"})
    assert [window_of(sample, model)[1] for sample in samples] == [(0, math.inf), (0, 7), (3, 10)]
    batch = model.collate(samples[1:], [])
    answers = [
        model.prompts.tokenizer.decode(ids[kept])
        for ids, kept in zip(batch.prompts.ids, batch.prompts.answer, strict=True)
    ]
    assert answers == ["[[1, 3]]<|im_end|>\n", "[[1, 6]]<|im_end|>\n"]
    assert np.allclose(batch.targets[1], [1 / 7, 6 / 7])


def test_frames_of_a_video_that_changed_meanwhile_are_refused(tiny_evident, samples, tmp_path, monkeypatch):
    def replaced_first(path, *window):
        return sample_frames(colour_video(path, ("blue", 4)), *window)

    monkeypatch.setattr("momentfinder.papers.evident.visual.sample_frames", replaced_first)
    with pytest.raises(MomentFinderError, match="changed while it was read"):
        tiny_evident().collate([replace(samples[0], source=colour_video(tmp_path / "a.mp4", ("red", 4)))], [])
