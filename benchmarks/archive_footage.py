"""Any number of videos' features with the structure of real ones, for measuring a large library.

Each is a string of real stretches, so it changes from second to second as real footage does. Each scene is
turned by 30 to 90 degrees towards a random one, drawn with the mean and covariance of the real scenes.
"""

import random
from itertools import count

import numpy as np

from benchmarks.cases import tracks_of
from benchmarks.footage import labelled_set
from momentfinder.datasets import read_annotations
from momentfinder.features import Features
from momentfinder.features.features import unit

VIDEO_SECONDS = 180
NEW_SCENE = 0.8  # the cosine of two seconds
CROP_STEP = 2  # seconds
SETS = ("web_val", "web_test", "activitynet_sample", "scenes", "falls", "charades_sample")
QUERIES = ("spliced/web_test", "spliced/actions", "activitynet_sample/queries", "fixed_camera/scenes")


def real_videos(data):
    sets = (labelled_set(data, name) for name in SETS)
    return sorted({folders.source(example) for labels, folders in sets for example in labels})


def real_queries(data, number):
    sentences = {example.query for name in QUERIES for example in read_annotations(data / f"{name}.jsonl")}
    return random.Random(0).sample(sorted(sentences), number)


def lookalikes(data):
    real, generator = [tracks_of(path)[0].features for path in real_videos(data)], np.random.default_rng(0)
    vectors, cuts = np.vstack([f.vectors for f in real]), np.concatenate([f.cuts[:-1] for f in real])
    scene_of = np.append(0, np.cumsum(np.einsum("td,td->t", vectors[1:], vectors[:-1]) < NEW_SCENE))
    scenes = np.array(
        [each.mean(axis=0) for each in np.split(vectors, np.flatnonzero(np.diff(scene_of)) + 1)]
    )
    scenes -= scenes.mean(axis=0)
    _, sizes, directions = np.linalg.svd(scenes, full_matrices=False)
    spread = sizes[:, None] * directions / len(scenes) ** 0.5
    for _ in count():
        starts = generator.integers(len(vectors) - VIDEO_SECONDS // 3, size=3)
        cells = (starts[:, None] + np.arange(VIDEO_SECONDS // 3)).ravel()
        used, which = np.unique(scene_of[cells], return_inverse=True)
        angles = generator.uniform(np.pi / 6, np.pi / 2, (len(used), 1)).astype(np.float32)
        others = generator.standard_normal((len(used), len(spread)), np.float32) @ spread
        shifts = (np.cos(angles) - 1) * scenes[used] + np.sin(angles) * others
        yield Features(
            unit(vectors[cells] + shifts[which]), np.arange(VIDEO_SECONDS + 1.0), np.append(cuts[cells], 0)
        )


def regions_like(features):
    """One region in each second. Its crops look like the video played backwards, so they match elsewhere."""
    seconds = np.arange(len(features))
    return {
        "times": features.centres,
        "boxes": np.tile(np.float32([0.2, 0.2, 0.5, 0.8]), (len(features), 1)),
        "trajectories": (seconds // 20).astype(np.int32),
        "places": seconds.clip(max=len(features) - CROP_STEP) / CROP_STEP,
        "crops": features.vectors[::-CROP_STEP].astype(np.float16),
    }
