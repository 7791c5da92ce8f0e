"""The analyses that look inside a multimodal LLM, on tiny random ones."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from momentfinder.models.source_folders import SourceFolders
from momentfinder.papers.diagnostics.analyses import slots
from momentfinder.papers.diagnostics.finding import NotApplicable
from momentfinder.papers.diagnostics.probes import probe_of
from momentfinder.papers.diagnostics.probes.decoder import attention_maps, middle_layers, pieces_of
from momentfinder.papers.diagnostics.run import analyse, diagnose
from momentfinder.papers.diagnostics.setup import Setup
from momentfinder.papers.evident.backbones import FAMILIES
from momentfinder.papers.evident.distillation import cluster_maps
from tests.diagnostics.planted import write_labels
from tests.evident.conftest import backbone_folder, samples, teacher_folder, tiny_evident, tiny_settings  # noqa: F401

BARE = {"adapter.design": "off", "lora.rank": 0}


@pytest.fixture
def setup_of(tiny_evident, samples, tmp_path):  # noqa: F811
    """Only the first of the four frames is true."""

    def make(overrides=None, perturbed=True, videos=6):
        for vid in range(videos):
            shutil.copy(samples[vid % 2].source, tmp_path / f"{vid}.mp4")
        rows = [(str(row % videos), "a person throws $the$ <b>ball", (0, 1)) for row in range(6)]
        setup = Setup(write_labels(tmp_path / "labels.jsonl", rows), SourceFolders(tmp_path))
        setup.probe = probe_of(tiny_evident(overrides=overrides, perturbed=perturbed).eval())
        return setup

    return make


@pytest.mark.parametrize(
    ("family", "design"), [*((family, "released") for family in FAMILIES), ("qwen2_5_vl", "after_vision")]
)
def test_switching_the_tuning_off_gives_the_backbone(tiny_evident, samples, family, design):  # noqa: F811
    tuned = tiny_evident(
        family, {"gate.enabled": False, "adapter.design": design, "adapter.layers": 0}
    ).eval()
    bare = tiny_evident(family, BARE).eval()
    asked = probe_of(bare).visual(samples[0].source), samples[0].query, "ball"
    before, expected = attention_maps(tuned, *asked), attention_maps(bare, *asked)
    plain = attention_maps(tuned, *asked, tuned=False)
    for part in range(2):
        assert plain[part] == pytest.approx(expected[part], abs=1e-6)
        assert before[part] != pytest.approx(expected[part], abs=1e-6)
        assert attention_maps(tuned, *asked)[part] == pytest.approx(before[part])
    assert tuned.model.decoder.config._attn_implementation == "sdpa"


def test_attention_planted_on_the_true_frame_is_found(setup_of):
    setup = setup_of()
    grounder = setup.probe.grounder
    adapter, frames = grounder.model.decoder.layers[0].eb_adapter, {}

    def remember(_module, inputs, output):
        frames["first"] = inputs[1].visual[0, 0] if grounder.model.tuned else None

    def attend(_module, _inputs, output):
        weights = torch.ones_like(output[1])
        if frames["first"] is not None:
            weights[..., frames["first"]] = 5
        return output[0], weights

    adapter.register_forward_hook(remember)
    for name, module in grounder.named_modules():
        if name.endswith("self_attn"):
            module.register_forward_hook(attend)
    finding = analyse("attention", setup)
    assert {name: e.value for name, e in finding.numbers["focus"].items()} == {"untuned": 1, "tuned": 2.5}
    assert "moved attention toward" in finding.summary


def test_a_patch_that_equals_the_word_has_a_cosine_of_one(tiny_evident, samples):  # noqa: F811
    grounder = tiny_evident(overrides=BARE).eval()
    visual, query = probe_of(grounder).visual(samples[0].source), replace(samples[0].query, text="a dog, Z")
    prompt, layers = grounder.write_prompt(visual, query), grounder.model.decoder.layers
    patch = np.flatnonzero(np.equal(prompt.ids, grounder.backbone.image_token))[-2]

    def plant(_module, _inputs, hidden):
        hidden[0, patch] = hidden[0, prompt.query[-1]]

    for layer in layers:
        layer.register_forward_hook(plant)
    similarity = attention_maps(grounder, visual, query, "z").similarity.ravel()
    assert np.flatnonzero(similarity > 0.9999).tolist() == [similarity.size - 2]


def test_words_and_layers_are_located():
    assert pieces_of("book", [" A", " note", "book", " and", " a", " Bo", "ok", "."]) == [5, 6]
    assert pieces_of("(", [" a", " dog"]) == [0, 1]
    assert (middle_layers(28), middle_layers(1)) == (range(10, 19), range(1))


def test_slots_that_are_the_clusters_in_another_order_agree_fully():
    labels = torch.arange(64).view(2, 32) % 4
    clusters = cluster_maps(labels, 4)
    bound, collapsed = clusters[:, [2, 0, 3, 1]] / 8, torch.full_like(clusters, 1 / 32)
    found = slots.measure(torch.stack([bound, collapsed]), clusters, np.random.default_rng(0))
    assert found["agreement"] == pytest.approx([1, 0.25])
    assert found["chance_agreement"][0] < 0.6
    assert found["entropy"] == pytest.approx(np.log([8, 32]))
    assert found["similarity"] == pytest.approx([0, 1], abs=1e-6)
    assert np.array_equal(*slots.masks_of(bound, clusters))


def test_a_gate_planted_on_the_true_frame_is_found(setup_of, monkeypatch):
    scores = torch.tensor([[[1, 1, 1, 0], [1, 0, 0, 0.0]]])
    monkeypatch.setattr("momentfinder.papers.evident.adapter.entity_scores", lambda *_: scores)
    finding = analyse("gate", setup_of())
    leads = {name: e.value for name, e in finding.numbers["true_minus_other_frames"].items()}
    assert leads == pytest.approx({"subject": 1 / 3, "object": 1, "joint": 1})
    assert "opens on the true moment" in finding.summary
    assert "does not clearly favour" in analyse("gate", setup_of(videos=2)).summary


def test_altered_tokens_reach_the_model_and_not_the_cache(setup_of, samples, monkeypatch):  # noqa: F811
    probe, video, given = setup_of({"cache": "always"}).probe, samples[0].source, []
    probe.grounder.model.register_forward_pre_hook(lambda _, inputs: given.append(inputs[1][0].numpy()))
    features = probe.features(video)
    probe.ground(video, [samples[0].query], replace(features, vectors=-features.vectors))
    probe_of(probe.grounder).ground(video, [samples[0].query])
    assert np.array_equal(given, [-features.vectors, features.vectors])


def test_an_untuned_model_has_attention_but_no_slots_or_gate(setup_of):
    setup = setup_of(BARE)
    assert list(analyse("attention", setup).numbers["focus"]) == ["untuned"]
    for name in ("slots", "gate"):
        with pytest.raises(NotApplicable, match=f"has no {name}"):
            analyse(name, setup)


@pytest.mark.parametrize(
    ("name", "overrides"),
    [("attention", {}), ("gate", {}), ("slots", {}), ("slots", {"adapter.design": "after_vision"})],
)
def test_each_is_drawn_and_stored(setup_of, tmp_path, quick_figures, name, overrides):
    (sentence,) = diagnose(name, setup_of(overrides), tmp_path / "out")
    assert json.loads((tmp_path / "out" / f"{name}.json").read_text())["summary"] == sentence
