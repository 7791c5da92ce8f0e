"""The equations, and every ablation of Tables 2 and 5."""

import math

import pytest
import torch
from scipy.optimize import linear_sum_assignment
from torch.nn.functional import normalize
from torch.testing import assert_close
from transformers import AutoModelForImageTextToText

from benchmarks.evident_speed import frame_by_frame, plain_loss, qwen_7b_config
from benchmarks.evident_tables import ABLATIONS
from momentfinder.base.errors import MomentFinderError
from momentfinder.papers.evident import Config, distillation
from momentfinder.papers.evident.adapter import EntityBottleneck, Layout
from momentfinder.papers.evident.backbones import FAMILIES
from momentfinder.papers.evident.config import AdapterConfig
from momentfinder.papers.evident.model import Evident
from momentfinder.papers.evident.teacher import k_means
from momentfinder.papers.training.recipe import read_recipe
from tests.evident.conftest import gradients

TO_FOUR_LAYERS = {"0-6": 0, "0-14": "0-2", 10: 1}


def test_the_papers_count_of_trainable_parameters():
    with torch.device("meta"):
        backbone = FAMILIES["qwen2_5_vl"](AutoModelForImageTextToText.from_config(qwen_7b_config()))
        model = Evident(backbone, read_recipe("evident-charades").model)
    assert (
        sum(parameter.numel() for parameter in model.parameters() if parameter.requires_grad) == 201_415_808
    )
    assert not any(parameter.requires_grad for parameter in backbone.model.model.visual.parameters())
    assert backbone.grid**2 == 64


@pytest.mark.slow
def test_every_ablation_is_a_model_of_its_own_in_which_every_weight_learns(tiny_evident, samples):
    losses = {}
    for name, overrides in ABLATIONS.items():
        read_recipe("evident-charades", overrides)
        model = tiny_evident(
            overrides={key: TO_FOUR_LAYERS.get(value, value) for key, value in overrides.items()}
        )
        unused = [name for name, gradient in gradients(model, samples[:2]).items() if gradient is None]
        assert not unused, name  # DDP would fail at the second step
        losses[name] = model(model.collate(samples[:2], [])).total.item()
        assert len(model.eval().ground(samples[0].source, [samples[0].query], 1)) == 1
    assert len(set(losses.values())) == len(losses)


def test_the_scale_shrinks_what_the_adapter_adds_to_prompt_and_answer():
    def added(scale, layout):
        torch.manual_seed(0)
        adapter = EntityBottleneck(12, AdapterConfig(bottleneck_dim=8, scale=scale), None)
        torch.nn.init.normal_(adapter.up_proj.weight)
        return adapter(torch.randn(1, 7, 12), layout)[0]

    for layout in (Layout(torch.arange(1, 6).view(1, 1, 5), torch.zeros(1, 2, 7, dtype=torch.bool)), None):
        assert_close(10 * added(0.1, layout), added(1, layout))


def test_the_adapter_as_printed_is_equations_2_to_4():
    torch.manual_seed(0)
    adapter = EntityBottleneck(12, AdapterConfig(design="printed", bottleneck_dim=8, slots=3), None)
    torch.nn.init.normal_(adapter.up_proj.weight)
    hidden, block = torch.randn(1, 7, 12), adapter.slot_attn
    down = adapter.down_proj(hidden[0])
    slots, frame = block.latents[0], down[1:6]
    for _ in range(3):
        shares = (block.to_k(frame) @ block.to_q(slots).T / math.sqrt(8)).softmax(dim=1)
        weights = shares / shares.sum(dim=0)
        slots = block.gru(weights.T @ block.to_v(frame), slots)
    expected = adapter.up_proj(torch.cat([down[:1], weights @ slots, down[6:]]))
    assert_close(adapter(hidden, Layout(torch.arange(1, 6).view(1, 1, 5), None))[0][0], expected)


@pytest.mark.parametrize("checkpointing", [False, True])
def test_distillation_alone_trains_the_slots_of_the_chosen_layers(tiny_evident, samples, checkpointing):
    model = tiny_evident(overrides={"checkpointing": checkpointing, "distillation.layers": 0}).train()
    model(model.collate(samples, [])).logged["binding"].backward()
    first, second = (layer.eb_adapter.slot_attn.to_q.weight.grad for layer in model.model.decoder.layers[:2])
    assert first.abs().max() > 0
    assert second is None


def test_the_loss_and_its_gradients_are_those_of_the_plain_way(tiny_evident, samples):
    plain = tiny_evident(overrides={"cache": "off"}).train()
    for layer in plain.model.decoder.layers[:2]:
        layer.eb_adapter.reconstruct = frame_by_frame(layer.eb_adapter.reconstruct)
    loss = plain_loss(plain, plain.collate(samples, []))
    loss.backward()
    model = tiny_evident()
    assert_close(model(model.collate(samples, [])).total, loss)
    expected = {
        name: parameter.grad for name, parameter in plain.named_parameters() if parameter.requires_grad
    }
    assert_close(gradients(model, samples), expected, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("slots", [2, 4, 5, 7])
def test_matching_is_hungarian(slots):
    costs = torch.rand(3, 5, slots, slots, generator=torch.Generator().manual_seed(slots))
    expected = [linear_sum_assignment(cost)[1].tolist() for cost in costs.flatten(0, 1)]
    assert distillation.match(costs).flatten(0, 1).tolist() == expected


def test_the_measures_of_uniform_and_of_perfect_slots():
    clusters = distillation.cluster_maps(torch.arange(64) % 4, 4)
    uniform, perfect = torch.full((4, 64), 1 / 64), clusters.roll(1, 0) / 16
    for attention, loss, entropy, similarity in (
        (uniform, 1.05, math.log(64), 1),
        (perfect, 0.69, math.log(16), 0),
    ):
        assert distillation.binding_loss(attention, clusters) == pytest.approx(loss, abs=0.005)
        assert distillation.slot_entropy(attention) == pytest.approx(entropy)
        assert distillation.slot_similarity(attention) == pytest.approx(similarity, abs=1e-6)
    assert distillation.agreement(perfect, clusters) == 1
    assert distillation.binding_loss(torch.eye(4), torch.eye(4).flip(0)) == 0


def test_k_means_parts_two_things_in_each_frame_whatever_frames_come_with_it():
    truth = (torch.arange(16) >= torch.tensor([[5], [11]])).long()
    noise = 0.05 * torch.randn(2, 16, 2, generator=torch.Generator().manual_seed(0))
    points = normalize(torch.eye(2)[truth] + noise, dim=-1)
    labels = k_means(points, 2)
    assert torch.equal(labels != labels[:, :1], truth.bool())
    assert torch.equal(labels[1:], k_means(points[1:], 2))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"adapter.layers": "0-4"}, "within 0-3"),
        ({"adapter.layers": "3-1"}, "write layers as"),
        ({"gate.layers": 3}, "among adapter.layers"),
        ({"adapter.heads": 5}, "must divide"),
        ({"frames": 1024, "frame_size": 64}, "fits at most 409 frames"),
        ({"frame_size": 30}, "multiple of 8"),
    ],
)
def test_settings_that_cannot_work_are_refused(tiny_evident, overrides, message):
    with pytest.raises(MomentFinderError, match=message):
        tiny_evident(overrides=overrides)


def test_the_published_recipes():
    charades, highlights = (read_recipe(f"evident-{name}") for name in ("charades", "qvhighlights"))
    assert charades.model == Config().changed({"concepts.source": "chat"})
    model = highlights.model
    assert (model.frames, model.timestamps, model.distillation.weight) == (60, "absolute", 1.0)
    assert read_recipe("lora-qvhighlights") == highlights.changed({"adapter.design": "off"})
