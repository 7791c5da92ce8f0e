from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.moments import Query
from momentfinder.papers.evident.backbones import FAMILIES
from momentfinder.papers.evident.batch import collate
from momentfinder.papers.evident.montage import Clip, Frame, draw_montage, labelled_clips
from momentfinder.papers.evident.packing import SHARED, Packing, allow_packing, pack
from momentfinder.papers.evident.timestamps import Timestamps
from momentfinder.papers.training.recipe import read_recipe
from tests.stand_in import colour_video

BRIEF = {"prompt": "brief", "answers": "frames"}


@pytest.mark.parametrize("family", FAMILIES)
@torch.no_grad()
def test_packed_queries_get_the_states_that_each_has_alone(tiny_evident, samples, family):
    evident = tiny_evident(family, {"adapter.design": "off"})
    visual = evident.processor.read(samples[1].source)
    vision = evident.processor.complete(visual)[0][None]
    prompts = [evident.write_prompt(visual, sample.query, sample.windows) for sample in samples]
    alone = [evident.model(collate([prompt], evident.backbone), vision).hidden[0] for prompt in prompts]
    allow_packing(evident.model.decoder)
    packed, owners = pack(prompts, torch.arange(9).expand(4, 9), evident.backbone)
    hidden = evident.model.read_packed(packed, vision, Packing(owners, packed.layout.visual[0], ()))[0]
    for row, expected in enumerate(alone):
        assert_close(hidden[(owners == row) | (owners == SHARED)], expected, atol=1e-4, rtol=1e-4)
    padded = evident.model(collate(prompts, evident.backbone), vision.expand(3, -1, -1, -1, -1)).hidden
    assert_close(padded[:, -1], torch.stack([states[-1] for states in alone]), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_warm_up_reaches_all_of_lora_and_nothing_else(tiny_evident, samples, family):
    def gradients(checkpointing):
        evident = tiny_evident(family, BRIEF | {"checkpointing": checkpointing, "head.mode": "joint"})
        evident.begin("glancing")
        evident.train()(evident.collate(samples, np.random.default_rng(0).spawn(3))).total.backward()
        found = {name: p.grad for name, p in evident.named_parameters() if p.requires_grad}
        assert set(found) == {name for name in evident.learnt() if ".lora_" in name}
        evident.begin("grounding")
        assert evident.get_parameter("model.decoder.layers.0.eb_adapter.up_proj.bias").requires_grad
        return found

    plain = gradients(False)
    assert all(gradient.any() for gradient in plain.values())
    assert_close(gradients(True), plain)


def test_the_answer_and_the_attention_are_taught_the_frames_of_the_querys_own_clip(tiny_evident, samples):
    evident = tiny_evident(overrides=BRIEF)
    evident.begin("pointing")
    decode = evident.prompts.tokenizer.decode
    for video in evident.collate(samples, np.random.default_rng(0).spawn(10)):
        ids, clips = video.prompts.ids[0], [clip for clip, frames in video.montage for _ in frames]
        labels = [line.partition(";")[0] for line in decode(ids).split("timestamp: ")[1:]]
        for row, (words, start, end) in enumerate(video.readers.unbind(dim=1)):
            own = [
                n for n, c in enumerate(clips) if decode(ids[words]).strip() in [q.text for q in c.queries]
            ]
            assert [wanted.nonzero()[:, 0].tolist() for wanted in video.targets[:, row]] == [
                own,
                own[:1],
                own[-1:],
            ]
            assert decode(ids[start.nonzero().item() + 1 :]).startswith(f"{labels[own[0]]}, ")
            assert decode(ids[end.nonzero().item() + 1 :]).lstrip().startswith(f"{labels[own[-1]]}]]")


@given(
    st.lists(st.tuples(*[st.integers(0, 5)] * 3), min_size=1, max_size=12), st.integers(2, 8), st.integers(0)
)
def test_no_query_is_true_of_two_clips_of_a_made_up_video(labels, length, seed):
    frames = [Frame(time, ((0, 9), 3), time) for time in range(3)]
    clips = [
        Clip(Path(str(v)), (start, start + 2), frames, None, [Query(f"a {n}")]) for v, start, n in labels
    ]
    montage = draw_montage(clips, length, np.random.default_rng(seed))
    assert 0 < sum(len(chosen) for _, chosen in montage) <= length
    assert all(chosen == sorted(set(chosen)) and len(chosen) < length for _, chosen in montage)
    for (one, _), (other, _) in combinations(montage, 2):
        assert one.queries != other.queries
        assert one.video != other.video or abs(one.span[0] - other.span[0]) >= 2


@pytest.mark.parametrize(
    ("window", "written", "read"),
    [
        ((0, 15), "[[0, 25]]", (0, 15)),
        ((18, 40), "[[50, 75]]", (15, 40)),
        ((12, 14), "[[25, 25]]", (5, 15)),
        ((10, 20), "[[25, 25]]", (5, 15)),
    ],
)
def test_an_answer_in_frames_is_read_as_the_time_that_they_stand_for(window, written, read):
    timestamps = Timestamps("relative", 40, (0, 10, 20, 30))
    assert timestamps.write([window]) == written
    assert list(timestamps.read(written)) == [read]
    assert not timestamps.read("[[75, 25]]")


def test_the_first_digit_names_a_frame_of_evident_small():
    config = read_recipe("evident-small").model
    times = (np.arange(config.frames) + 0.5) * 43 / config.frames
    timestamps = Timestamps.of(config, times, 43)
    assert [timestamps.label(time)[0] for time in times] == list("0123456789")
    assert timestamps.write([(0, 8)]) == "[[05, 15]]"
    assert list(timestamps.read("[[05, 15]]")) == [pytest.approx((0, 8.6))]


@pytest.mark.parametrize(("sampling", "first", "last"), [("ends", 0, 4), ("centres", 0.5, 3.5)])
def test_a_clip_holds_the_frames_between_too(tiny_evident, samples, tmp_path, sampling, first, last):
    whole = replace(
        samples[0], source=colour_video(tmp_path / "a.mp4", ("red", 4), fps=30), windows=((0, 5),)
    )
    (clip,) = labelled_clips([whole], tiny_evident(overrides={"sampling": sampling}))
    assert [frame.time for frame in clip.frames] == pytest.approx(np.linspace(first, last, 7), abs=0.1)


def test_a_warm_up_with_nothing_to_train_or_to_train_on_says_how_to_skip_it(tiny_evident, samples):
    with pytest.raises(MomentFinderError, match=r"needs trainable LoRA.*pointing\.epochs=0"):
        tiny_evident(overrides={"lora.rank": 0}).begin("pointing")
    evident = tiny_evident()
    evident.prepare([replace(samples[1], windows=((0.6, 0.9),))], [])
    with pytest.raises(MomentFinderError, match=r"No label contains a frame.*pointing\.epochs=0"):
        evident.begin("pointing")
