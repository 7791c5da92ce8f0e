from functools import cache

import numpy as np
import pytest
import torch

from momentfinder.base.moments import Query
from momentfinder.papers.checking.random_models import save_backbone, save_teacher, tiny_config
from momentfinder.papers.evident import Config
from momentfinder.papers.evident.training_module import TrainingModule
from momentfinder.papers.trainable import Sample
from momentfinder.video.writer import write_video
from tests.demr.conftest import no_curves  # noqa: F401

CPU = torch.device("cpu")
TINY = {
    "frames": 4,
    "frame_size": 24,
    "dtype": "fp32",
    "max_answer_tokens": 6,
    "checkpointing": False,
    "adapter.layers": "0-1",
    "bottleneck_dim": 16,
    "lora.rank": 2,
    "lora.dropout": 0,
    "concepts.source": "rules",
    "fusion.width": 16,
    "fusion.heads": 2,
    "fusion.blocks": 1,
    "fusion.feed_forward": 16,
    "fusion.dropout": 0,
    "head.input_dropout": 0,
}


@pytest.fixture(scope="session")
def backbone_folder(tmp_path_factory):
    return cache(lambda family: save_backbone(tmp_path_factory.mktemp(family), tiny_config(family)))


@pytest.fixture(scope="session")
def teacher_folder(tmp_path_factory):
    return save_teacher(tmp_path_factory.mktemp("teacher"))


@pytest.fixture(scope="session")
def tiny_settings(backbone_folder, teacher_folder):
    def settings(family="qwen2_5_vl"):
        return TINY | {"backbone": str(backbone_folder(family)), "teacher": str(teacher_folder)}

    return settings


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """Prompts and answers of unequal lengths, with both concepts, one, and none."""
    folder, chance = tmp_path_factory.mktemp("noise"), np.random.default_rng(0)
    for name, seconds in (("short", 4), ("long", 13)):
        blocks = chance.integers(0, 256, (2 * seconds, 4, 4, 3), dtype=np.uint8)
        write_video(folder / f"{name}.mp4", blocks.repeat(8, 1).repeat(8, 2), fps=2)
    return [
        Sample("short", folder / "short.mp4", Query("a person throws the red ball"), ((0.0, 2.0),)),
        Sample("long", folder / "long.mp4", Query("a dog"), ((1.0, 3.0), (8.0, 13.0))),
        Sample("long", folder / "long.mp4", Query("it rains", concepts=(None, None)), ((4.0, 9.0),)),
    ]


@pytest.fixture
def tiny_evident(tiny_settings, samples):
    """Makes a model that is ready to train. `perturbed` moves the zeros that hide the adapters."""

    def make(family="qwen2_5_vl", overrides=None, perturbed=True):
        config = Config().changed(tiny_settings(family) | (overrides or {}))
        torch.manual_seed(0)
        model = TrainingModule(config, CPU)
        if perturbed:
            for name, parameter in model.named_parameters():
                if name in model.learnt():
                    parameter.data += 0.05 * torch.randn_like(parameter)
        model.prepare(samples, [])
        return model

    return make


def inputs_of(model, samples):
    """A teacher-forced batch, and its visual tokens."""
    batch = model.collate(samples, [])
    return batch.prompts, torch.stack([model.processor.complete(visual)[0] for visual in batch.visuals])


def gradients(model, samples):
    model.train().zero_grad()
    model(model.collate(samples, [])).total.backward()
    return {name: parameter.grad for name, parameter in model.named_parameters() if parameter.requires_grad}
