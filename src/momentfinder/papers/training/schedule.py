"""How far a stage has come, and its learning rate there."""

import math
from dataclasses import dataclass

from momentfinder.papers.training.recipe import Stage


@dataclass(frozen=True)
class Schedule:
    """`max_steps` and `max_minutes` compress the whole schedule, rather than cutting it short."""

    stage: Stage
    steps_per_epoch: int

    @property
    def steps(self) -> int:
        planned = self.stage.epochs * self.steps_per_epoch
        return min(planned, self.stage.max_steps or planned)

    def done(self, steps: float, seconds: float) -> float:
        """The fraction of the stage that is complete, by steps or by time, whichever is larger."""
        by_time = seconds / (60 * self.stage.max_minutes) if self.stage.max_minutes else 0.0
        return min(max(steps / self.steps, by_time), 1.0)

    def learning_rate(self, step: int, seconds: float) -> float:
        """The rate at the middle of a step, so that neither the first nor the last is wasted."""
        stage = self.stage
        place = self.done(step + 0.5, seconds) * stage.epochs / (stage.schedule_epochs or stage.epochs)
        if stage.warmup and place <= stage.warmup:
            factor = place / stage.warmup
        elif stage.schedule == "cosine":
            factor = (1 + math.cos(math.pi * (place - stage.warmup) / (1 - stage.warmup))) / 2
        else:
            factor = 0.1 if stage.schedule == "step" and place >= stage.drop_at else 1.0
        return stage.learning_rate * factor
