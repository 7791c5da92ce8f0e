"""`momentfinder train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from momentfinder.cli import options
from momentfinder.progress import printable


def train(
    recipe: Annotated[str, Argument(help="A bundled recipe, such as demr-finetune, or a TOML file.")],
    train: Annotated[Path, Option("--train", help="Labelled queries to learn from.")],
    val: Annotated[Path, Option("--val", help="Labelled queries on other videos, to choose the best epoch.")],
    out: Annotated[Path, Option("--out", help="Folder for the model. The same command resumes a run in it.")],
    videos: options.Videos = None,
    features: options.Features = None,
    text_features: options.TextFeatures = None,
    clip_seconds: options.ClipSeconds = None,
    device: options.Device = "auto",
    assignments: options.Assignments = None,
    log_to: Annotated[list[str] | None, Option(help="Also log to tensorboard or wandb; repeatable.")] = None,
) -> None:
    """Train a grounder on labelled moments. The --out folder is then a --model."""
    from momentfinder.pipeline.source_folders import SourceFolders
    from momentfinder.settings import parse_overrides
    from momentfinder.training.recipe import read_recipe

    folders = SourceFolders(videos, features, text_features, clip_seconds)
    chosen = read_recipe(recipe, parse_overrides(assignments or ()))

    from momentfinder.training.train import train as run
    from momentfinder.training.validation import MEASURES

    if record := run(chosen, train, val, folders, out, device, log_to or ()):
        print(printable(f"The model is in {out}."))
        if best := record["best"]:
            figures = ", ".join(f"{name} {best[name]:.1f}" for name in MEASURES)
            print(f"Kept epoch {best['epoch']:.4g}, with val {figures}.")
