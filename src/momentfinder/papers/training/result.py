"""The result of `train`, with its summary and warnings."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from momentfinder.metrics import Estimate

FEWEST_TRAINING_QUERIES = 200
FEWEST_VAL_VIDEOS = 5  # resampling fewer gives intervals that are far too narrow
FEWEST_VAL_QUERIES = 30


@dataclass(frozen=True)
class Comparison:
    miou: Estimate
    lead: Estimate  # the trained model's mIoU minus this one, paired


@dataclass(frozen=True)
class Assessment:
    """The best weights' validation score, and their baselines'."""

    miou: Estimate
    videos: int
    blind: Comparison
    wrong_video: Comparison | None
    baseline: Comparison | None
    baseline_name: str | None

    def warnings(self) -> Iterator[str]:
        if few := self.videos < FEWEST_VAL_VIDEOS or self.miou.n < FEWEST_VAL_QUERIES:
            yield (
                f"--val is too small to judge the model: it has {self.miou.n:,} queries on {self.videos:,} "
                f"videos. Use at least {FEWEST_VAL_QUERIES} queries on {FEWEST_VAL_VIDEOS} videos."
            )

        def beats(rival: Comparison) -> bool:
            return (rival.lead.value if few else rival.lead.low) > 0

        if (wrong := self.wrong_video) and not beats(wrong):
            yield (
                f"The model seems to ignore the video: val mIoU is {self.miou.value:.1f} with the right one "
                f"and {wrong.miou.value:.1f} with a wrong one. Train for longer, or on more labels."
            )
        elif not beats(self.blind):
            yield (
                f"The model is not clearly better on val than a blind guess: mIoU {self.miou.value:.1f} "
                f"against {self.blind.miou.value:.1f}. Train for longer, or on more labels."
            )
        if (rival := self.baseline) and rival.lead.value < 0:
            yield (
                f"--model {self.baseline_name} is better on val: mIoU {rival.miou.value:.1f} against "
                f"{self.miou.value:.1f}. Keep using it."
            )
        elif rival and not few and not rival.lead.low > 0:
            yield f"The model is not clearly better on val than --model {self.baseline_name}."

    def __str__(self) -> str:
        rivals = {
            f"--model {self.baseline_name}": self.baseline,
            "given the wrong video": self.wrong_video,
            "a blind guess": self.blind,
        }
        width = max(map(len, rivals))
        title = f"mIoU on {self.miou.n:,} val queries and this model's lead, with 95% intervals:"
        rows = [
            f"  {name:{width}}  {_shown(rival.miou, '.1f'):>19}  {_shown(rival.lead, '+.1f')}"
            for name, rival in rivals.items()
            if rival
        ]
        return "\n".join([title, f"  {'this model':{width}}  {_shown(self.miou, '.1f'):>19}", *rows])


@dataclass(frozen=True)
class TrainingResult:
    """A finished run. You can pass it as `model`, in place of its folder."""

    folder: Path
    queries: int  # labelled, in the training set
    steps: int
    epoch: float | None  # the one that was kept; None without validation
    val: dict[str, float]  # that epoch's measures
    assessment: Assessment | None  # a run that the first release finished has none
    left_out: tuple[int, int] = (0, 0)  # training and val queries whose videos are missing

    @property
    def warnings(self) -> list[str]:
        found = list(self.assessment.warnings()) if self.assessment else []
        if found and self.queries < FEWEST_TRAINING_QUERIES:  # a model that is clearly good had enough
            way_out = "Training needs a few hundred; `teach` learns from two or three."
            found.append(f"{self.queries:,} training queries are too few. {way_out}")
        return found

    def __fspath__(self) -> str:
        return os.fspath(self.folder)

    def __str__(self) -> str:
        return "\n".join([f"The model is in {self.folder}.", *self.scores])

    @property
    def scores(self) -> list[str]:
        lines = []
        if any(self.left_out):
            counts = "{:,} training and {:,} val queries".format(*self.left_out)
            lines.append(f"Left out, since their videos are missing: {counts}.")
        if self.epoch is not None:
            figures = ", ".join(f"{name} {value:.1f}" for name, value in self.val.items())
            lines.append(f"Kept epoch {self.epoch:.4g}, with val {figures}.")
        return [*lines, str(self.assessment)] if self.assessment else lines


def _shown(figure: Estimate, spec: str) -> str:
    """The figure with its interval, which is undefined for a single video."""
    return format(figure if figure.low <= figure.high else figure.value, spec)
