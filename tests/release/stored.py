"""What the first release stored: how to move it to a new place, and what it was asked."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

STORED = Path(__file__).with_name("stored")
NOWHERE = Path("/stored")  # stands in the files for the folder that holds them

MODELS = ("calibrated", "demr-features", "demr-videos", "demr-finetune", "evident")
COLOURS = ("red", "green", "blue", "yellow")
FEATURES = "--features features/video --text-features features/text"
ON_FEATURES = f"--train train.jsonl --val val.jsonl {FEATURES}"
ON_VIDEOS = "--train train.jsonl --val val.jsonl --videos videos"
NO_DROPOUT = "video_dropout=0 text_dropout=0 fusion.dropout=0"  # its masks differ between processors
NARROW = "fusion.width=8 fusion.heads=2 fusion.feed_forward=8 fusion.blocks=1"
ENCODED = "encoder.name={root}/encoder runtime=exact max_clips=24"
RUNS = {
    "demr-features": (
        f"demr-qvhighlights {ON_FEATURES}",
        f"{NARROW} {NO_DROPOUT} text_encoder=none video.clip_seconds=1 batch_size=8 log_every=2 "
        "reconstruction.epochs=1 grounding.epochs=12 grounding.learning_rate=1e-2",
    ),
    "demr-finetune": (
        f"demr-finetune {ON_VIDEOS}",
        f"{NARROW} {NO_DROPOUT} {ENCODED} batch_size=6 log_every=2 grounding.epochs=6 select=last",
    ),
}


def training(root, command, settings, out):
    """The arguments of `train`, to be run in `root`."""
    sets = [f"--set={each.format(root=root)}" for each in settings.split()]
    return ["train", *command.split(), *sets, "--device", "cpu", "--out", out]


def questions(model):
    """The arguments that make a model print its answers as JSON, or write them to `out.jsonl`."""
    if model == "demr-features":
        return ["predict", "val.jsonl", *FEATURES.split(), "--model", model, "--out", "out.jsonl"]
    queries = ["a red ball", "a blue ball", "a yellow ball"]
    return ["find", "videos/long.mp4", *queries, "--model", model, "--top", "2", "--json"]


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


def relocate(folder, old, new):
    """Rewrite the paths that the files in `folder` hold, as if they had been written under `new`."""
    for path in folder.rglob("*.json"):
        text = path.read_text(encoding="utf-8").replace(old.as_posix(), new.as_posix())
        path.write_text(text, encoding="utf-8")
    mount = next((parent for parent in new.parents if os.path.ismount(parent)), new)
    with closing(sqlite3.connect(folder / "library/library.sqlite", isolation_level=None)) as database:
        database.execute("UPDATE facts SET value = ? WHERE name = 'name'", [str(new / "encoder")])
        for (path,) in database.execute("SELECT path FROM files").fetchall():
            video = Path("videos", Path(os.fsdecode(path)).name)
            place = os.fsencode(new / video), os.fsencode(mount), (folder / video).stat().st_mtime_ns
            database.execute("UPDATE files SET path=?, mount=?, modified=? WHERE path=?", [*place, path])
        database.execute("VACUUM")


def unpack(folder):
    shutil.copytree(STORED, folder)
    relocate(folder, NOWHERE, folder)
    return folder
