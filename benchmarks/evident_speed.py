"""Training samples a second and peak memory: the default path against the plain way, with the same loss.

    python -m benchmarks.evident_speed                              SmolVLM2-256M and DINOv2-small
    python -m benchmarks.evident_speed --shape 7b --device cuda     random weights; 18 GB of temporary disk

The plain way runs the vision tower and k-means at every step, loops over frames for slot attention, matches
on the CPU for each frame and layer, and computes every position's logits. It is not charged for decoding
video, while the default path is charged for output its cache.
"""

import argparse
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
import transformers
from accelerate.utils import send_to_device
from scipy.optimize import linear_sum_assignment
from torch.nn.functional import binary_cross_entropy, cross_entropy

from momentfinder.base.moments import Query
from momentfinder.base.settings import parse_overrides
from momentfinder.papers import evident
from momentfinder.papers.checking.random_models import QWEN_IDS, save_backbone, save_teacher, tiny_config
from momentfinder.papers.evident.adapter import EntityBottleneck
from momentfinder.papers.evident.distillation import cluster_maps
from momentfinder.papers.trainable import Sample
from momentfinder.papers.training.recipe import read_recipe
from momentfinder.video.writer import write_video

TARGET_RATIO = 3
SMALL = {
    "backbone": "HuggingFaceTB/SmolVLM2-256M-Video-Instruct",
    "teacher": "facebook/dinov2-small",
    "frames": 8,
    "checkpointing": False,
    "adapter.layers": "0-11",
    "bottleneck_dim": 144,
    "distillation.weight": 1.0,
    "lora.dropout": 0.0,
}
LOSS_TOLERANCE = 0.02  # bf16 rounds differently in matrices of other shapes


def qwen_7b_config():
    """The sizes of Qwen2.5-VL-7B, with the small tokenizer's special ids."""
    text = {
        "hidden_size": 3584,
        "intermediate_size": 18944,
        "num_hidden_layers": 28,
        "num_attention_heads": 28,
        "num_key_value_heads": 4,
        "vocab_size": 152064,
        "rope_parameters": {"rope_type": "default", "rope_theta": 1e6, "mrope_section": [16, 24, 24]},
    }
    tower = {
        "depth": 32,
        "hidden_size": 1280,
        "intermediate_size": 3420,
        "num_heads": 16,
        "out_hidden_size": 3584,
    }
    return transformers.Qwen2_5_VLConfig(text_config=text, vision_config=tower, **QWEN_IDS)


def frame_by_frame(reconstruct):
    def looped(frames):
        parts = [reconstruct(frame[None, None]) for frame in frames.flatten(0, 1)]
        return tuple(
            torch.cat(column).squeeze(1).unflatten(0, frames.shape[:2]) for column in zip(*parts, strict=True)
        )

    return looped


def matched_on_cpu(attention, clusters):
    """One frame's Eq. 5, straight from its definition."""
    slots, members = torch.broadcast_tensors(attention.clamp(1e-8, 1 - 1e-8)[:, None], clusters[None])
    costs = binary_cross_entropy(slots, members, reduction="none").mean(dim=-1)
    return costs[linear_sum_assignment(costs.detach().cpu().numpy())].mean()


def plain_loss(model, batch):
    batch, visuals, config = batch.prompts, batch.visuals, model.config
    vision = torch.stack([model.backbone.encode(visual.pictures) for visual in visuals])
    labels = torch.cat([model.processor.teacher.labels(visual.pictures) for visual in visuals])
    output = model.model(batch, vision)
    targets = batch.ids.masked_fill(~batch.answer, -100)
    logits = model.model.logits(output.hidden)
    answers = [cross_entropy(row[:-1], wanted[1:]) for row, wanted in zip(logits, targets, strict=True)]
    bindings = [
        matched_on_cpu(*frame)
        for trace in output.traces.values()
        for frame in zip(
            trace.attention.flatten(0, 1), cluster_maps(labels, config.adapter.slots), strict=True
        )
    ]
    return torch.stack(answers).mean() + config.distillation.weight * torch.stack(bindings).mean()


def measure(way, config, samples, steps, device):
    """Runs in a process of its own. The first step warms up, and fills the default path's cache."""
    device, plain = torch.device(device), way == "plain"
    torch.manual_seed(0)
    model = evident.build(config.changed({"cache": "off" if plain else "training"}), samples, device)
    model.prepare(samples, [])
    decoded = model.collate(samples, []) if plain else None
    for adapter in model.modules():
        if plain and isinstance(adapter, EntityBottleneck):
            adapter.reconstruct = frame_by_frame(adapter.reconstruct)
    optimiser = torch.optim.AdamW(
        [p for p in model.train().parameters() if p.requires_grad], 5e-5, fused=True
    )
    # One thread's CPU time is its wall time on an idle machine, and is not upset by a busy one.
    now = time.process_time if device.type == "cpu" and torch.get_num_threads() == 1 else time.perf_counter
    losses, seconds = [], []
    for _ in range(1 + steps):
        began = now()
        batch = send_to_device(decoded or model.collate(samples, []), device)
        loss = plain_loss(model, batch) if plain else model(batch).total
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())  # waits for the device
        seconds.append(now() - began)
    return len(samples) / np.median(seconds[1:]), len(samples) / seconds[0], peak_bytes(device), losses


def peak_bytes(device):
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated(device)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def model_config(shape, folder, device):
    if shape == "smolvlm2":
        return evident.Config().changed(SMALL)
    if shape == "7b":
        save_backbone(folder / "backbone", qwen_7b_config(), device, torch.bfloat16)
        save_teacher(folder / "teacher", width=1024, layers=24)
        torch.cuda.empty_cache()
        sizes = {}
    else:
        save_backbone(folder / "backbone", tiny_config("qwen2_5_vl"))
        save_teacher(folder / "teacher")
        sizes = {"frames": 4, "frame_size": 24, "adapter.layers": "0-1", "bottleneck_dim": 16}
    folders = {name: str(folder / name) for name in ("backbone", "teacher")}
    return read_recipe("evident-charades").model.changed(folders | sizes)


def noise_samples(folder, count):
    chance, query = np.random.default_rng(0), Query("a person throws a ball", concepts=("person", "ball"))
    for number in range(count):
        blocks = chance.integers(0, 256, (60, 8, 8, 3), dtype=np.uint8)
        write_video(folder / f"{number}.mp4", blocks.repeat(28, 1).repeat(28, 2), fps=2)
    return [Sample(str(number), folder / f"{number}.mp4", query, ((4.0, 12.0),)) for number in range(count)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--shape", choices=["smolvlm2", "7b", "tiny"], default="smolvlm2")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="such as frames=60")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["MOMENTFINDER_CACHE"] = str(folder / "cache")
        config = model_config(options.shape, folder, options.device)
        config = config.changed({"concepts.source": "rules"} | parse_overrides(options.set))
        arguments = (config, noise_samples(folder, options.batch), options.steps, options.device)
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            results = {way: pool.submit(measure, way, *arguments).result() for way in ("plain", "default")}
    for way, (rate, first, peak, losses) in results.items():
        print(
            f"{way}: {rate:.3f} samples/s ({first:.3f} in the first step), "
            f"peak {peak / 1e9:.2f} GB, losses {np.round(losses, 3)}"
        )
    ratio = results["default"][0] / results["plain"][0]
    gap = np.abs(np.divide(results["default"][3], results["plain"][3]) - 1).max()
    print(f"{ratio:.1f} times as fast (target {TARGET_RATIO}); losses differ by at most {gap:.2%}")
    sys.exit(int(ratio < TARGET_RATIO or gap > LOSS_TOLERANCE))


if __name__ == "__main__":
    main()
