"""What the text on screen finds, what it costs, and what it takes from queries about pictures.

python -m benchmarks.screen DATA WORK [slides drawn pictures cost fit]
"""

import os
import random
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from functools import cache
from itertools import repeat
from unittest.mock import patch

import cv2
import numpy as np
from PIL import Image

import momentfinder
from benchmarks.footage import REAL_SETS, absent_set, labelled_set
from benchmarks.parts import run_parts
from benchmarks.screen_footage import drawn_videos, overlaid
from momentfinder.base.odds import sigmoid
from momentfinder.datasets import read_annotations
from momentfinder.metrics import blind_ious, estimate, paired_difference, top_ious
from momentfinder.screen.lettering import Unexamined
from momentfinder.screen.lines import transcript_of
from momentfinder.screen.ocr import Ocr, ocr
from momentfinder.screen.reading import holds_a_word
from momentfinder.screen.watching import ScreenWatcher, lines_of
from momentfinder.signals.pictures import Frames
from momentfinder.signals.tracks import Recording
from momentfinder.video.reader import Video
from momentfinder.video.writer import write_video

STEADY = (
    "fixed_camera/videos/car-detection.mp4",
    "wide/videos/aboda-video4.avi",
    "wide/videos/traffic_camera.mp4",
)


@cache
def model(screen_text):
    return momentfinder.load(settings={"screen_text": screen_text})


def compared(title, asked, by_query=False):
    """`asked` holds, for each video, its queries and their windows. Prints both models' figures."""
    rows = [(path, windows) for path, queries in asked.items() for _, windows in queries]
    present = np.array([bool(windows) for _, windows in rows])
    groups = np.array([str(n if by_query else path) for n, (path, _) in enumerate(rows)])
    truth, figures = [windows for _, windows in rows if windows], []
    for screen_text in (False, True):
        answers = [
            a for path, each in asked.items() for a in model(screen_text).find(path, [q for q, _ in each])
        ]
        placed = [a for a, is_present in zip(answers, present, strict=True) if is_present]
        ious = 100 * top_ious([[each.span for each in a.moments] for a in placed], truth)
        figures.append((ious, np.array([each.found for each in answers])))
    (before, was_found), (after, is_found), own = *figures, groups[present].tolist()
    blind = estimate(100 * blind_ious(truth, [a.duration for a in placed]), own)
    print(f"{title}: {len(truth)} queries; blind mIoU {blind}")
    print(
        f"  mIoU {estimate(before, own)} -> {estimate(after, own)}: {paired_difference(after, before, own)}"
    )
    for kind, members in (("present", present), ("absent", ~present)):
        counts = f"{was_found[members].sum()} -> {is_found[members].sum()}"
        print(f"  Found, of {members.sum()} {kind}: {counts}", flush=True)


def _by_video(examples, path_of):
    asked = defaultdict(list)
    for example in examples:
        asked[path_of(example)].append((example.query, example.windows))
    return asked


def slides(data, _):
    examples = read_annotations(data / "lecture" / "slides.jsonl")
    compared(
        "slides", _by_video(examples, lambda e: data / "lecture" / "videos" / f"{e.vid}.mp4"), by_query=True
    )


def drawn(data, work):
    kinds = {
        kind: {e.path: list(e.windows.items()) for e in each}
        for kind, each in drawn_videos(data, work).items()
    }
    for kind, asked in kinds.items():
        compared(kind, asked, by_query=True)
    compared("All drawn", {path: each for asked in kinds.values() for path, each in asked.items()})


def pictures(data, _):
    """Only an answer in which the text had a say can change, and none of those is calibrated.

    Every third absent event is asked for.
    """
    for name in ("web_test", *reversed(REAL_SETS)):
        examples, folders = labelled_set(data, name)
        asked = _by_video([*examples, *list(absent_set(data, name))[::3]], folders.source)
        with_text = [path for path in asked if transcript_of(lines_of(path)).lines]
        changes, videos, verdicts = [], [], Counter()
        for path, queries in asked.items():
            answers = model(True).find(path, [q for q, _ in queries]) if path in with_text else repeat(None)
            for (query, windows), after in zip(queries, answers, strict=False):
                change = 0.0
                if after and not after.calibrated:
                    before = model(False).find(path, query)
                    verdicts["present" if windows else "absent"] += after.found - before.found
                    if windows:
                        spans = [[each.span for each in a.moments] for a in (before, after)]
                        change = 100 * np.diff(top_ious(spans, [windows] * 2))[0]
                changes, videos = changes + [change] * bool(windows), videos + [path.name] * bool(windows)
        print(
            f"{name}: text in {len(with_text)} of {len(asked)} videos; the mIoU of {len(changes)} queries "
            f"changes by {estimate(np.array(changes), videos)}; more events found: {dict(verdicts)}",
            flush=True,
        )


@contextmanager
def metered():
    """Counts the CPU-seconds of all that is done for the text, and the calls of OCR, with an empty cache."""
    spent, look = Counter(), ScreenWatcher.look

    def timed(work, name="seconds"):
        def run(*given):
            began, result = time.thread_time(), work(*given)
            spent[name] += time.thread_time() - began if name == "seconds" else 1
            return result

        return run

    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, MOMENTFINDER_CACHE=folder, MOMENTFINDER_LIBRARY=f"{folder}/library"),
        patch.object(ScreenWatcher, "look", lambda *given: timed(timed(look)(*given))),
        patch.object(Ocr, "lines", timed(Ocr.lines, "searches for lines")),
        patch.object(Ocr, "text", timed(Ocr.text, "lines read")),
    ):
        yield spent


def idle(data, work, with_clock):
    """A minute of an empty room at 1080p and 15 frames a second, with sensor noise."""
    if not (path := work / f"idle-{with_clock}.mp4").exists():
        video = Video(data / "fixed_camera/videos/one-by-one-person-detection.mp4")
        [room] = video.pictures_at([0], (1920, 1080))
        noisy = np.minimum(room, 248) + np.random.default_rng(0).integers(0, 7, (4, *room.shape), np.uint8)
        shown = (noisy[frame % 4] for frame in range(15 * 64))
        clocked = (overlaid(Image.fromarray(each), n / 15, ticker=False) for n, each in enumerate(shown))
        write_video(path, map(np.asarray, clocked if with_clock else shown), 15)
    return path


def footage_by_kind(data, work):
    return {
        "Steady cameras": [data / name for name in STEADY],
        "Home video": sorted(data.glob("charades_sample/videos/*"))[:3],
        "Idle 1080p": [idle(data, work, False)],
        "Idle 1080p with a clock": [idle(data, work, True)],
        "The lecture": [data / "lecture/videos/graph-algorithms.mp4"],
        **{kind: [each[0].path] for kind, each in drawn_videos(data, work).items()},
    }


def cost(data, work):
    """On one thread, so that a thread's time is all the time. The models are loaded beforehand."""
    os.environ["OMP_NUM_THREADS"] = "1"
    cv2.setNumThreads(0)
    matcher, blank = model(True).grounder.matcher, np.zeros((32, 32), np.uint8)
    matcher.encoder.pictures(np.zeros((1, 224, 224, 3), np.uint8))
    ocr().text(blank)
    ocr().lines(blank)
    for kind, paths in footage_by_kind(data, work).items():
        with metered() as spent:
            began = time.process_time()
            made = [Frames(lambda: matcher).make(Recording(path, screen_text=True)) for path in paths]
            total, seconds = time.process_time() - began, sum(each["edges"][-1] for each in made)
        own = spent.pop("seconds")
        print(
            f"{kind}, {seconds:.0f} s: {own / (total - own):.1%} more, or {60 * own / seconds:.2f} "
            f"CPU-minutes an hour on top of {60 * (total - own) / seconds:.2f}; {dict(spent)}",
            flush=True,
        )


def fit(data, work):
    """The weights of `screen/lettering.py`: a logistic regression on whether OCR can read the lettering."""
    paths = [each.path for kind in drawn_videos(data, work).values() for each in kind]
    paths += (
        sorted(data.glob("spliced/videos/web_train*"))[:24] + sorted(data.glob("charades_more/videos/*"))[:5]
    )
    rows, generator = [], random.Random(0)
    for video in map(Video, paths):
        shown = video.pictures_at(np.arange(0.5, min(video.rough_duration, 40)), video.fitted(1920))
        greys, found = [cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in shown], []
        for before, now in zip(greys[::3], greys[1::3], strict=False):
            (unexamined := Unexamined(before)).advance(now, ())
            found += [(now, each) for each in unexamined.lettering(least=-np.inf)]
        some = generator.sample(found, min(len(found), 50))
        rows += [(each.signs, holds_a_word(grey, each.rect)) for grey, each in some]
    signs, is_text = map(np.array, zip(*rows, strict=True))
    weights = np.zeros(signs.shape[1])
    for _ in range(30):
        chances = sigmoid(signs @ weights)
        curvature = (signs.T * chances * (1 - chances)) @ signs + 0.01 * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, signs.T @ (chances - is_text) + 0.01 * weights)
    print(f"{weights.round(2).tolist()}, from {len(rows)} places, of which {is_text.sum()} hold text")


if __name__ == "__main__":
    run_parts(__doc__, slides, drawn, pictures, cost, fit)
