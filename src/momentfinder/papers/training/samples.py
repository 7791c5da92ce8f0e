"""Labelled queries with their footage, and the order in which a stage reads them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from momentfinder.base.errors import MomentFinderError
from momentfinder.datasets import Annotations, read_annotations
from momentfinder.datasets.example import CLIP_SECONDS
from momentfinder.models.source_folders import SourceFolders
from momentfinder.papers.trainable import Sample, Trainable

Splits = tuple[list[Sample], list[Sample]]  # train and val


def read_samples(path: Path, folders: SourceFolders) -> list[Sample]:
    return samples_of(read_annotations(path, labelled=True), folders)


def at_hand(labels: Annotations, folders: SourceFolders) -> Annotations:
    missing = folders.missing(labels)
    return labels.without({example.qid for example in labels if example.vid in missing})


def read_splits(train: Annotations, val: Annotations, folders: SourceFolders) -> Splits:
    folders.require([*train, *val], " To train without them, add --skip-missing.")
    texts = {str(example.qid): example.query for example in train} if folders.text_features else {}
    for example in val:
        if texts.get(str(example.qid), example.query) != example.query:
            raise MomentFinderError(
                f"{train.path} and {val.path} use the qid {example.qid} for different queries, which would "
                "read the same file in --text-features. Give each query its own qid."
            )
    return samples_of(train, folders), samples_of(val, folders)


def samples_of(labels: Annotations, folders: SourceFolders) -> list[Sample]:
    samples = [
        Sample(
            example.vid,
            folders.source(example),
            example.as_query(),
            example.windows or (),
            example.duration,
            tuple(
                ((clip * CLIP_SECONDS, (clip + 1) * CLIP_SECONDS), fmean(ratings))
                for clip, ratings in (example.ratings or {}).items()
            ),
        )
        for example in labels
    ]
    if not present(samples):
        raise MomentFinderError(f"{labels.path} marks every event as absent. Give some queries their times.")
    return samples


def present(samples: Sequence[Sample]) -> list[Sample]:
    return [sample for sample in samples if sample.windows]


@dataclass(frozen=True)
class MicroBatch:
    batch: Any
    share: float  # of its step's samples
    seed: int  # for dropout and noise


@dataclass(frozen=True)
class StepDataset:
    """This process's micro-batches for each step of a stage.

    All randomness derives from `seed` and the step number. So a resumed run needs no saved random state,
    and a step has the same samples however many processes share it.
    """

    grounder: Trainable
    samples: Sequence[Sample]
    seed: tuple[int, ...]
    batch_size: int
    micro_batch_size: int | None = None
    rank: int = 0
    processes: int = 1

    @property
    def per_epoch(self) -> int:
        return math.ceil(len(self.samples) / self.batch_size)

    def __getitem__(self, step: int) -> list[MicroBatch]:
        epoch, place = divmod(step, self.per_epoch)
        order = np.random.default_rng([*self.seed, 0, epoch]).permutation(len(self.samples))
        chosen = order[place * self.batch_size :][: self.batch_size]
        passes = math.ceil(len(chosen) / (self.processes * (self.micro_batch_size or len(chosen))))
        parts = list(enumerate(np.array_split(chosen, passes * self.processes)))
        # A process left without a sample still has to join the pass: it repeats one, at no weight.
        return [
            MicroBatch(
                self._collate((part if len(part) else chosen[:1]).tolist(), epoch),
                len(part) / len(chosen),
                int(np.random.default_rng([*self.seed, 1, step, number]).integers(2**32)),
            )
            for number, part in parts[self.rank :: self.processes]
        ]

    def _collate(self, indices: list[int], epoch: int) -> Any:
        draws = [np.random.default_rng([*self.seed, 2, epoch, index]) for index in indices]
        return self.grounder.collate([self.samples[index] for index in indices], draws)
