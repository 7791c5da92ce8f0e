"""A tiny recipe for each model, with a few labels that it can learn by heart."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from momentfinder.datasets import Example
from momentfinder.models.source_folders import SourceFolders
from momentfinder.papers.checking.random_models import save_backbone, save_teacher, tiny_config
from momentfinder.video.writer import write_video

SECONDS, STEPS = 8, 24
EXAMPLES = [
    Example(qid=number, query=query, vid=vid, duration=SECONDS, windows=(window,))
    for number, (query, vid, window) in enumerate(
        [("a red ball", "one", (0, 4)), ("a blue box", "two", (4, 8))]
    )
]
# Devices draw random numbers differently, so all dropout is off.
SHARED = {"batch_size": 2, "val_queries": 0, "baseline": None, "select": "last", "workers": 0, "log_every": 1}
SHARED |= {"fusion.width": 16, "fusion.heads": 2, "fusion.blocks": 1, "fusion.feed_forward": 16}
SHARED |= {"fusion.dropout": 0, "grounding.epochs": STEPS, "precision": "no"}


@dataclass(frozen=True)
class Subject:
    recipe: str
    settings: dict[str, Any]
    footage: SourceFolders
    in_low_precision: dict[str, Any]


def demr(folder: Path) -> Subject:
    chance = np.random.default_rng(0)
    for name in ("video", "text"):
        (folder / name).mkdir(parents=True)
    for each in EXAMPLES:
        np.savez(folder / "video" / each.vid, features=chance.standard_normal((SECONDS, 8)))
        np.savez(folder / "text" / f"qid{each.qid}", last_hidden_state=chance.standard_normal((5, 8)))
    own = {"video.clip_seconds": 1, "video_dropout": 0, "text_dropout": 0, "reconstruction.epochs": 0}
    footage = SourceFolders(features=[folder / "video"], text_features=folder / "text")
    return Subject("demr-qvhighlights", SHARED | own | {"grounding.learning_rate": 3e-3}, footage, {})


def evident(family: str, folder: Path) -> Subject:
    chance = np.random.default_rng(0)
    (folder / "videos").mkdir(parents=True)
    for each in EXAMPLES:
        blocks = chance.integers(0, 256, (SECONDS, 4, 4, 3), dtype=np.uint8)
        write_video(folder / "videos" / f"{each.vid}.mp4", blocks.repeat(8, 1).repeat(8, 2), fps=1)
    own = {
        "backbone": str(save_backbone(folder / "backbone", tiny_config(family, width=64, layers=2))),
        "teacher": str(save_teacher(folder / "teacher")),
        **{"frames": 3, "frame_size": 16, "max_answer_tokens": 10, "timestamps": "absolute", "dtype": "fp32"},
        **{"adapter.layers": 0, "bottleneck_dim": 16, "lora.rank": 16, "lora.dropout": 0},
        **{"concepts.source": "rules", "head.input_dropout": 0, "grounding.learning_rate": 1e-2},
        "grounding.schedule_epochs": STEPS,
        "cache": "off",  # or the device would be handed what the CPU has encoded
    }
    return Subject("evident-head-joint", SHARED | own, SourceFolders(folder / "videos"), {"dtype": "bf16"})
