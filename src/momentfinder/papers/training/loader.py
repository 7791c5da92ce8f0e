"""Building batches ahead of the steps that use them."""

import os
import platform
from collections.abc import Iterable
from typing import Any

from torch.utils.data import DataLoader

from momentfinder.base.progress import note
from momentfinder.papers.training.samples import MicroBatch


def batches(dataset: Any, steps: range, workers: int) -> Iterable[list[MicroBatch]]:
    """Workers are forked, so that they share the model. Spawned workers would each need a pickled copy."""
    if workers and platform.system() != "Linux":
        note(f"workers={workers} is ignored, because it needs Linux. The result is the same.")
        workers = 0
    workers = min(workers, os.cpu_count() or 1)
    context = "fork" if workers else None
    return DataLoader(
        dataset, None, sampler=steps, num_workers=workers, collate_fn=list, multiprocessing_context=context
    )
