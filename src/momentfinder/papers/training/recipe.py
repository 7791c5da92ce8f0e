"""A recipe: every setting of a training run, read from a bundled name or a TOML file."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.settings import Overrides, Settings, merged
from momentfinder.datasets.text import read_text
from momentfinder.models.folder import DEFAULT
from momentfinder.models.kinds import TRAINABLE, trainable_kind

BUNDLED = Path(__file__).with_name("recipes")

Config = TypeVar("Config", bound=Settings)
Share = Annotated[float, Field(ge=0, lt=1)]


class Stage(Settings):
    """One phase of training, with its own optimiser. It is skipped if `epochs` is 0."""

    epochs: NonNegativeInt
    learning_rate: PositiveFloat
    samples_a_step: PositiveInt | None = None  # in place of training.batch_size
    batch_multiple: PositiveInt = 1  # multiplies the samples in a step and in a forward pass
    schedule: Literal["constant", "step", "cosine"] = "constant"
    schedule_epochs: PositiveInt | None = None  # the schedule's length, if training stops earlier
    warmup: float = Field(default=0.0, ge=0, le=1)  # a fraction of the schedule
    drop_at: Share = 0.5  # where the step schedule falls to a tenth
    max_steps: PositiveInt | None = None
    max_minutes: PositiveFloat | None = None  # not counting validation

    @model_validator(mode="after")
    def _spans_the_stage(self) -> Self:
        if self.schedule_epochs is not None and self.schedule_epochs < self.epochs:
            raise ValueError(f"schedule_epochs must be at least epochs, {self.epochs}")
        return self


class TrainingSettings(Settings):
    batch_size: PositiveInt = 32  # samples in an optimiser step, over all processes
    micro_batch_size: PositiveInt | None = None  # the most in one forward pass; gradients accumulate
    weight_decay: NonNegativeFloat = 0.0
    decay_norms_and_biases: bool = True
    betas: tuple[Share, Share] = (0.9, 0.999)
    clip_norm: PositiveFloat | None = 1.0
    precision: Literal["auto", "no", "bf16", "fp16"] = "auto"
    workers: NonNegativeInt = 0  # processes that build batches
    validate_every: PositiveInt = 1  # epochs
    validate_first: bool = False  # keep the starting weights if training makes them worse
    val_queries: NonNegativeInt | None = None  # a cap; 0 turns validation off
    select: Literal["mIoU", "R1@0.3", "R1@0.5", "R1@0.7", "mAP", "last"] = "mIoU"
    baseline: str | None = DEFAULT  # the model to compare with on val, after training on videos
    log_every: PositiveInt | None = None  # steps; each epoch's end is logged in any case
    checkpoint_seconds: NonNegativeFloat = 300.0  # each epoch's end is saved in any case


class Recipe(Settings, Generic[Config]):
    grounder: str
    seed: int = Field(default=0, ge=0, lt=2**32)
    model: Config
    training: TrainingSettings = TrainingSettings()
    stages: dict[str, Stage]

    @model_validator(mode="after")
    def _trains(self) -> Self:
        if not self.active_stages:
            raise ValueError("no stage has any epochs, so there is nothing to train")
        return self

    def changed(self, overrides: Overrides) -> Self:
        """A stage setting that names no stage, such as `max_steps`, applies to every stage that runs."""
        bare = {key: value for key, value in overrides.items() if key in Stage.model_fields}
        spread = {f"stages.{name}.{key}": bare[key] for name in self.active_stages for key in bare}
        return super().changed(spread | {key: value for key, value in overrides.items() if key not in bare})

    def batch_sizes(self, name: str) -> tuple[int, int | None]:
        """The samples in one step of that stage, and the most in one forward pass."""
        stage, most = self.stages[name], self.training.micro_batch_size
        samples = stage.samples_a_step or self.training.batch_size
        return stage.batch_multiple * samples, most and stage.batch_multiple * most

    @property
    def active_stages(self) -> list[str]:
        return [name for name, stage in self.stages.items() if stage.epochs]


def bundled_names() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.toml"))


def read_recipe(name: str | Path, overrides: Overrides | None = None) -> Recipe[Any]:
    return recipe_of(_values(str(name), Path(), ()), str(name), overrides)


def recipe_of(values: dict[str, Any], name: str, overrides: Overrides | None = None) -> Recipe[Any]:
    if values.get("grounder") not in TRAINABLE:
        raise MomentFinderError(
            f"{name}: set `grounder` to {' or '.join(TRAINABLE)}, or name a recipe in `extends`."
        )
    if "grounder" in (overrides or {}):
        raise MomentFinderError("--set cannot change `grounder`. Choose another recipe instead.")
    config = trainable_kind(values["grounder"]).Config
    typed: type[Recipe[Any]] = Recipe[config]  # type: ignore[valid-type]
    return typed.checked({"model": {}, **values}, name).changed(overrides or {})


def _values(name: str, beside: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    """A recipe's values, merged with those of the recipe that it extends."""
    path = BUNDLED / f"{name}.toml" if name in bundled_names() else beside / name
    if not path.is_file():
        raise MomentFinderError(
            f"Unknown recipe {name}. Name a TOML file or one of: {', '.join(bundled_names())}."
        )
    if path.resolve() in children:
        raise MomentFinderError(f"{path} extends itself. Remove one `extends` line.")
    try:
        values = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise MomentFinderError(f"{path} is not valid TOML: {error}.") from error
    if (parent := values.pop("extends", None)) is None:
        return values
    return dict(merged(_values(str(parent), path.parent, (*children, path.resolve())), values))
