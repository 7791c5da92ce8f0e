"""How `stored` was made. It needs the first release's code, so it is a record rather than a tool.

In a checkout of 0e80c71, with this folder copied into its tests: python -m tests.release.make
"""

import io
import json
import os
import re
import shutil
import tempfile
from contextlib import chdir, redirect_stdout, suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from momentfinder.cli.app import main
from momentfinder.papers.checking.random_models import save_backbone, save_teacher, tiny_config
from momentfinder.video.writer import write_video
from tests.release import stored
from tests.release.stored import COLOURS, ENCODED, MODELS, NARROW, ON_VIDEOS, RUNS, rows, training

SHADES = dict(zip(COLOURS, [(220, 40, 40), (40, 200, 60), (50, 80, 230), (230, 220, 40)], strict=True))
LONG = (("green", 9), ("red", 7), ("green", 5), ("blue", 8), ("green", 7))
TRAINED = RUNS | {
    "demr-videos": (
        f"demr-small {ON_VIDEOS}",
        f"{NARROW} {ENCODED} text_encoder={{root}}/encoder components=4 batch_size=6",
    ),
    "evident": (
        f"evident-small {ON_VIDEOS}",
        f"{NARROW} backbone={{root}}/backbone teacher={{root}}/teacher frames=4 frame_size=16 dtype=fp32 "
        "max_answer_tokens=12 adapter.layers=0 bottleneck_dim=8 lora.rank=8 lora.alpha=16 head.mode=joint "
        "concepts.source=rules shortlist.model={root}/calibrated shortlist.window_seconds=16 "
        "timestamps=absolute val_queries=0 batch_size=6 epochs=50 learning_rate=8e-3 weight_decay=0",
    ),
}


def ball(colour, draw):
    """No two pictures are alike, so that no answer rests on a tie."""
    across, down = np.meshgrid(np.arange(32), np.arange(32))
    x, y = draw.uniform(14, 18, 2)
    inside = np.hypot(across - x, down - y) < draw.uniform(12, 14)
    return np.where(inside[..., None], SHADES[colour], 125).astype(np.uint8)


def draw_videos(draw):
    short = [
        list(zip(np.roll(COLOURS, n)[:3].tolist(), draw.integers(3, 7, 3), strict=True)) for n in range(8)
    ]
    for name, story in [*enumerate(short), ("long", LONG)]:
        pictures = [ball(colour, draw) for colour, seconds in story for _ in range(seconds)]
        write_video(Path(f"videos/{name}.mp4"), pictures, fps=1)
    events = {}
    for name, story in enumerate(short):
        ends = np.cumsum([seconds for _, seconds in story]).tolist()
        events[str(name)] = [
            (colour, ends[i - 1] if i else 0, ends[i]) for i, (colour, _) in enumerate(story)
        ]
    return events


def write_labels(events):
    """For the videos, and for stored features that have each colour's axis raised over its span."""
    draw, labels = np.random.default_rng(0), []
    for folder in ("video", "text"):
        Path("features", folder).mkdir(parents=True)
    for vid, spans in events.items():
        features = 0.1 * draw.standard_normal((spans[-1][2], 8)) + np.eye(8)[-1]
        for colour, start, end in spans:
            features[start:end, COLOURS.index(colour)] += 2
            states = np.eye(8, dtype=np.float16)[[4, 5, COLOURS.index(colour), 6]]
            np.savez(f"features/text/qid{len(labels)}", last_hidden_state=states)
            query = {"qid": len(labels), "query": f"a {colour} ball", "vid": vid, "duration": len(features)}
            labels.append(json.dumps(query | {"relevant_windows": [[start, end]]}) + "\n")
        np.savez(f"features/video/{vid}", features=features.astype(np.float16))
    Path("train.jsonl").write_text("".join(labels[:18]))
    Path("val.jsonl").write_text("".join(labels[18:]))


def fit_encoder(draw):
    """A CLIP of a few thousand weights, taught the four colours."""
    from momentfinder.matching.relevance import AS_CAPTION, BANK_FILE

    bank = [line for line in BANK_FILE.read_text().splitlines() if not set(line.split()) & set(COLOURS)]
    texts = [f"a {colour} ball" for colour in COLOURS] + bank[::3]
    texts += [AS_CAPTION.format(text) for text in texts]
    words = ["<pad>", "<unk>", *sorted(set(re.findall(r"\w+", " ".join(texts)))), "<eos>"]
    end = len(words) - 1
    reader = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, unk_token="<unk>"))
    reader.pre_tokenizer = pre_tokenizers.Whitespace()
    reader.post_processor = processors.TemplateProcessing("$A <eos>", special_tokens=[("<eos>", end)])
    special = {"pad_token": "<pad>", "eos_token": "<eos>", "unk_token": "<unk>"}
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=reader, **special)
    tokenizer.save_pretrained("encoder")
    Path("encoder/preprocessor_config.json").write_text(
        json.dumps({"image_mean": [0.5] * 3, "image_std": [0.5] * 3})
    )
    tower = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    tokens = {"vocab_size": len(words), "pad_token_id": 0, "bos_token_id": 0, "eos_token_id": end}
    torch.manual_seed(0)
    model = transformers.CLIPModel(
        transformers.CLIPConfig(
            text_config=tower | tokens | {"max_position_embeddings": 24},
            vision_config=tower | {"patch_size": 4, "image_size": 16},
            projection_dim=32,
        )
    )
    ids = tokenizer(
        texts, padding="max_length", truncation=True, max_length=24, return_tensors="pt"
    ).input_ids
    matches = torch.tensor([[float(colour in text.split()) for colour in COLOURS] for text in texts])
    optimiser = torch.optim.Adam(model.parameters(), 3e-3)
    for _ in range(150):
        pictures = np.stack([ball(colour, draw)[::2, ::2] for colour in COLOURS])
        out = model(input_ids=ids, pixel_values=torch.tensor(pictures).permute(0, 3, 1, 2) / 127.5 - 1)
        errors = (out.text_embeds @ out.image_embeds.T - 0.6 * matches) ** 2
        optimiser.zero_grad()
        (errors * (1 + 10 * matches.sum(1, keepdim=True))).mean().backward()
        optimiser.step()
    model.save_pretrained("encoder")


def run(*arguments):
    with redirect_stdout(io.StringIO()) as printed:
        try:
            main(list(arguments))
        except SystemExit as ended:
            if ended.code > 1:
                raise
    return printed.getvalue()


def train_until_killed(arguments, checkpoints=5):
    replace, written = os.replace, []

    def dying(source, target):
        if written.count("checkpoint.safetensors") == checkpoints:
            raise GeneratorExit
        written.append(Path(target).name)
        replace(source, target)

    with patch("os.replace", dying), suppress(GeneratorExit):
        run(*arguments, "--set=checkpoint_seconds=0")


def answers_of(model):
    printed, out = run(*stored.questions(model)), Path("out.jsonl")
    answers = rows(printed or out.read_text())
    out.unlink(missing_ok=True)
    return [{key: value for key, value in answer.items() if key != "run"} for answer in answers]


def make(root):
    draw = np.random.default_rng(0)
    write_labels(draw_videos(draw))
    fit_encoder(draw)
    save_backbone(root / "backbone", tiny_config("qwen2_5_vl", layers=2), dtype=torch.bfloat16)
    save_teacher(root / "teacher")
    encoder = ["--exact", f"--set=encoder={root}/encoder"]
    run("index", "videos", *encoder)
    run("calibrate", "train.jsonl", "val.jsonl", "--videos", "videos", "--out", "calibrated", *encoder)
    for name, recipe in TRAINED.items():
        run(*training(root, *recipe, name))
    for name, recipe in RUNS.items():
        train_until_killed(training(root, *recipe, f"unfinished/{name}"))
    answers = {model: answers_of(model) for model in MODELS}
    answers["library"] = rows(run("search", "a red ball", "--model", "calibrated", "--top", "3", "--json"))
    for name in TRAINED.keys() - RUNS.keys():
        Path(name, "log.jsonl").unlink()
    Path("answers.json").write_text(json.dumps(answers) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryDirectory() as work, chdir(work):
        os.environ |= {"MOMENTFINDER_CACHE": cache, "MOMENTFINDER_LIBRARY": f"{work}/library"}
        make(Path(work))
        stored.relocate(Path(work), Path(work), stored.NOWHERE)
        shutil.rmtree(stored.STORED, ignore_errors=True)
        shutil.copytree(work, stored.STORED, ignore=shutil.ignore_patterns("teacher", "*.png", ".*"))
