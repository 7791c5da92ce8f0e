"""What every backbone must do. A new family passes these by being in FAMILIES and `tiny_config`."""

from itertools import islice

import pytest
import torch
from accelerate.utils import send_to_device
from torch.testing import assert_close
from transformers import AutoModelForImageTextToText

from momentfinder import pretrained
from momentfinder.grounders import evident
from momentfinder.grounders.evident import decoding
from momentfinder.grounders.evident.backbones import FAMILIES
from momentfinder.grounders.evident.backbones.base import normalised
from momentfinder.grounders.evident.batch import collate
from momentfinder.grounders.evident.head import head_inputs
from momentfinder.grounders.evident.prompt import Prompt
from momentfinder.grounders.evident.visual import sample_frames
from momentfinder.grounders.folder import ModelCard
from momentfinder.pipeline.loading import read_model
from momentfinder.settings import RunOptions
from tests.evident.conftest import CPU, gradients, inputs_of

REAL = {"backbone": "HuggingFaceTB/SmolVLM2-256M-Video-Instruct", "frame_size": 128, "frames": 2}
CLOSE = {"atol": 2e-3, "rtol": 1e-3}  # the real model's logits reach 30


@pytest.fixture(params=[*FAMILIES, pytest.param("real", marks=pytest.mark.real_model)])
def make(request, tiny_evident):
    family, base = ("smolvlm", REAL) if request.param == "real" else (request.param, {})
    return lambda overrides=None, **options: tiny_evident(family, base | (overrides or {}), **options)


def first_logits(model, prompts, vision, steps):
    _, logits = decoding.start(model.model, collate(prompts, model.backbone), vision)
    return torch.stack(list(islice(logits, steps)), dim=1)


def asked(model, samples):
    visuals = [model.processor.read(sample.source) for sample in samples]
    prompts = [
        model.write_prompt(visual, sample.query) for visual, sample in zip(visuals, samples, strict=True)
    ]
    return prompts, torch.stack([model.processor.complete(visual)[0] for visual in visuals])


@torch.no_grad()
def test_at_initialisation_cached_tokens_give_what_the_stock_model_makes_of_pixels(make, samples):
    model, video = make(perturbed=False), samples[0].source
    backbone = model.backbone
    model.processor.complete(model.processor.read(video), training=True)
    cached = model.processor.read(video)
    assert cached.pictures is None
    batch, output = model.prefill(cached, samples[0].query)

    stock = pretrained.load_model(model.config.backbone, AutoModelForImageTextToText, CPU, torch.float32)
    pictures = sample_frames(video, model.processor.whole, model.config.frames, backbone.frame_size).pictures
    inputs = backbone.image_inputs(normalised(pictures, backbone.mean, backbone.std))
    if "image_grid_thw" in inputs:
        inputs["mm_token_type_ids"] = (batch.ids == backbone.image_token).int()
    assert_close(model.model.logits(output.hidden), stock(input_ids=batch.ids, **inputs).logits, **CLOSE)


@torch.no_grad()
def test_batched_equals_single(make, samples):
    model = make()
    prompts, vision = asked(model, samples)
    alone = [
        first_logits(model, [prompt], tokens[None], 2) for prompt, tokens in zip(prompts, vision, strict=True)
    ]
    assert len({len(prompt.ids) for prompt in prompts}) > 1
    assert_close(first_logits(model, prompts, vision, 2), torch.cat(alone), **CLOSE)


@torch.no_grad()
def test_cached_decoding_equals_uncached(make, samples):
    model = make()
    (prompt,), vision = asked(model, samples[:1])
    cached = first_logits(model, [prompt], vision, 4)[0]
    whole = Prompt(prompt.ids, prompt.subject, prompt.object, answer=cached.argmax(-1)[:-1].tolist())
    hidden = model.model(collate([whole], model.backbone), vision).hidden
    assert_close(cached, model.model.logits(hidden[0, -4:]), **CLOSE)


def test_checkpointing_leaves_every_gradient_as_it_is(make, samples):
    kept, recomputed = (gradients(make({"checkpointing": on}), samples[:1]) for on in (False, True))
    assert all(gradient is not None for gradient in kept.values())
    assert_close(recomputed, kept)


@torch.no_grad()
def test_the_answer_reaches_neither_the_prompt_nor_the_gate_nor_the_head(make, samples):
    model = make()
    batch, vision = inputs_of(model, samples[:1])
    other = batch._replace(ids=batch.ids.masked_fill(batch.answer, 40))
    first, second = model.model(batch, vision), model.model(other, vision)
    assert not torch.equal(first.hidden[batch.answer], second.hidden[batch.answer])
    assert torch.equal(first.hidden[~batch.answer], second.hidden[~batch.answer])
    assert_close(first.traces, second.traces, atol=0, rtol=0)
    assert_close(head_inputs(batch, first.hidden), head_inputs(other, second.hidden), atol=0, rtol=0)


@torch.no_grad()
def test_saved_equals_loaded(make, samples, tmp_path):
    model = make({"head.mode": "joint"})
    model.save(
        tmp_path, {name: tensor for name, tensor in model.state_dict().items() if name in model.learnt()}
    )
    card = ModelCard(grounder="evident", config=model.settings().model_dump(mode="json"))
    card.save(tmp_path)
    loaded = read_model(str(tmp_path)).stages(RunOptions.parse("cpu", {})).grounder
    assert_close(loaded.head.state_dict(), model.head.state_dict(), atol=0, rtol=0)
    assert torch.equal(*(first_logits(each, *asked(each, samples[:1]), 2) for each in (model, loaded)))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("shade", [0, 127, 128])
def test_a_blank_frame_keeps_its_place(tiny_evident, family, shade):
    backbone = tiny_evident(family).backbone
    pictures = torch.randint(256, (3, 24, 24, 3), dtype=torch.uint8).index_fill(0, torch.tensor(1), shade)
    assert_close(
        backbone.encode(pictures), torch.cat([backbone.encode(picture[None]) for picture in pictures])
    )


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_in_bf16_what_learns_stays_fp32(tiny_settings, samples, family, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    config = evident.Config().changed(
        tiny_settings(family) | {"dtype": "bf16", "head.mode": "joint", "checkpointing": True}
    )
    model = evident.build(config, samples, torch.device(device))
    model.prepare(samples, [])
    losses = model.train()(send_to_device(model.collate(samples, []), device))
    losses.total.backward()
    assert {value.dtype for value in losses.logged.values()} == {torch.float32}
    for name, parameter in model.named_parameters():
        assert parameter.dtype == (torch.float32 if name in model.learnt() else torch.bfloat16)
        assert not parameter.requires_grad or parameter.grad.isfinite().all()
    assert len(model.eval().ground(samples[0].source, [samples[0].query], 1)) == 1
