"""DEMR on raw videos, plain and guided."""

import json

import numpy as np
import pytest
import torch

from momentfinder.base.moments import iou
from momentfinder.features import Encoder
from momentfinder.features.features import unit
from momentfinder.features.indexed import IndexedVideo
from momentfinder.features.matcher import Matcher
from momentfinder.models.loading import load
from momentfinder.models.source_folders import SourceFolders
from momentfinder.papers import demr
from momentfinder.papers.demr.rescoring import (
    CandidateBatch,
    Rescoring,
    best_for_each_clip,
    rescoring_loss,
)
from momentfinder.papers.training.recipe import read_recipe
from momentfinder.papers.training.samples import read_samples
from momentfinder.search.verdict import CANNOT_TELL
from momentfinder.video.writer import write_video

COLOURS = {"red": (220, 30, 30), "green": (30, 220, 30), "blue": (30, 30, 220), "dog": (120, 80, 30)}


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """Three shots a video, each of one colour. The last video is longer than the others."""
    folder, draw = tmp_path_factory.mktemp("footage"), np.random.default_rng(0)
    rows = {"train": ["video,query,start,end"], "val": ["video,query,start,end"]}
    for number, split in enumerate(["train"] * 3 + ["val"] * 2):
        names, lengths = np.roll(list(COLOURS), number)[:3], draw.integers(4, 7, 3) * (1 + 2 * (number == 4))
        shots = np.repeat([COLOURS[name] for name in names], lengths, axis=0).astype(np.uint8)
        write_video(folder / f"{number}.mp4", np.tile(shots[:, None, None], (1, 32, 32, 1)), 1)
        for name, length, end in zip(names, lengths, lengths.cumsum(), strict=True):
            rows[split].append(f"{number}.mp4,a {name} box,{end - length},{end}")
    for split, lines in rows.items():
        (folder / f"{split}.csv").write_text("\n".join(lines))
    return folder


@pytest.mark.parametrize("recipe", ["demr-small", "demr-finetune"])
def test_train_and_then_find_on_ones_own_videos(footage, clip, cli, tmp_path, recipe):
    sets = [f"encoder.name={clip}", "runtime=exact", "grounding.epochs=2", "max_clips=12", "baseline=null"]
    sets += [f"text_encoder={clip}"] * (recipe == "demr-small")
    files = ["--train", footage / "train.csv", "--val", footage / "val.csv", "--out", tmp_path]
    trained = cli("train", recipe, *files, "--videos", footage, *(f"--set={each}" for each in sets))
    assert trained.code == 0, trained.err
    answer = json.loads(cli("find", footage / "4.mp4", "a red box", "--model", tmp_path, "--json").out)
    assert answer["duration"] >= 36
    assert set(answer["warnings"]) <= {CANNOT_TELL}
    assert "was cut" in load(str(tmp_path)).find(footage / "4.mp4", "a red box " * 9).warnings[0]
    scores = [moment["score"] for moment in answer["moments"]]
    assert scores == sorted(scores, reverse=True)
    is_untrained = "Kept epoch 0," in trained.out
    assert is_untrained == (recipe == "demr-finetune")  # its rules already solve this footage
    for moment in answer["moments"]:
        assert 0 <= moment["start"] < moment["end"] <= answer["duration"]
        if is_untrained:
            assert moment["aleatoric"] is moment["epistemic"] is None
        else:
            assert min(*moment["aleatoric"], *moment["epistemic"]) > 0

    other = cli(
        "find",
        footage / "4.mp4",
        "a red box",
        "--model",
        tmp_path,
        "--json",
        "--set=runtime=fast",
        "--set=seed=1",
    )
    assert "was trained with runtime=exact" in other.err
    assert json.loads(other.out) == answer


@pytest.mark.parametrize("share", [1, 0], ids=["untrained", "with no share of its corrections"])
def test_the_guided_model_starts_from_its_proposer(footage, clip, monkeypatch, share):
    """A random encoder knows no colours, so each query is given the vector of its own shot."""
    changes = {"encoder.name": clip, "runtime": "exact", "max_clips": 12, "correction_share": share}
    config = read_recipe("demr-finetune", changes).model
    samples = read_samples(footage / "val.csv", SourceFolders(footage))
    samples = [sample for sample in samples if sample.vid == samples[-1].vid]
    vectors = Encoder(config.video.encoder, "cpu").features(samples[0].source).vectors
    centred = unit(vectors - vectors.mean(0))
    shots = {sample.query.text: centred[int(np.mean(sample.windows))] for sample in samples}
    monkeypatch.setattr(IndexedVideo, "relevance", lambda self, query: 4 * centred @ query)
    monkeypatch.setattr(Matcher, "queries", lambda self, texts: np.array([shots[text] for text in texts]))
    guided = demr.build(config, samples, torch.device("cpu"))
    guided.prepare(samples, [])
    guided.rescoring.weights.data.fill_(0 if share else -5)
    for sample in samples:
        [ours] = guided.eval().ground(sample.source, [sample.query], 1)
        assert iou(ours.candidates[0].span, sample.windows[0]) > 0.9


def test_rescoring_learns_to_follow_the_network_against_the_prior():
    spans = torch.tensor([[[0.0, 2], [2, 4], [0, 0]]])
    candidates = CandidateBatch(spans, torch.tensor([[0.0, -2, 0]]), torch.zeros(1, 3, 0))
    centres, logits = torch.arange(5.0)[None] + 0.5, torch.tensor([[-1.0, -1, 1, 1, -1]])
    own = spans[:, 1:2].expand(1, 5, 2) + 0.25
    rescoring = Rescoring(0)
    optimiser = torch.optim.Adam(rescoring.parameters(), 0.1)
    firsts = []
    for _ in range(8):
        log_chances = rescoring(candidates, centres, logits, own)
        merits, chosen = best_for_each_clip(log_chances.detach(), candidates, centres, own)
        firsts.append(chosen[0, merits.argmax()].tolist())
        rescoring_loss(log_chances, candidates, own - 0.25, logits > 0).backward()
        optimiser.step()
    assert (firsts[0], firsts[-1], chosen[0, 4].tolist()) == ([0, 2], [2, 4], [2.25, 4.25])
