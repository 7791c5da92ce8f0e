"""`find` on a CPU against a plain transformers script: whole processes in turn, as ratios.

    python -m benchmarks.cpu_speed DATA WORK [--cases changing index repeat still 1080p levers]

WORK keeps the footage and the converted encoder between runs; the one-off conversion is not timed.
"""

import argparse
import json
import os
import shutil
import time
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np

from benchmarks.footage import join_videos
from benchmarks.processes import timed
from momentfinder import load
from momentfinder.features import Encoder, EncoderSettings
from momentfinder.features.fast import thread_count
from momentfinder.features.sampling import sample_pieces
from momentfinder.video import drawn
from momentfinder.video.reader import Video
from momentfinder.video.writer import write_video

FPS, SIZE = 24, (640, 360)
QUERY, EVENT = "a sailing boat on the sea", (401, 405)
FRAME_GFLOP = 35.5  # twelve layers of width 768 on 196 tokens, with the pooling head


def still_pictures(seconds):
    """A fixed camera with sensor noise, and one short event."""
    scenes = drawn.picture(drawn.snowman, 0).astype(np.int16)
    noise = np.random.default_rng(0).normal(0, 3, (7, *scenes.shape))
    stills = (scenes + noise).clip(0, 255).astype(np.uint8)
    for index in range(seconds * FPS):
        share = (index / FPS - EVENT[0]) / (EVENT[1] - EVENT[0])
        yield drawn.picture(drawn.boat, share) if 0 <= share < 1 else stills[index % 7]


def make_footage(data, work):
    sources = sorted((data / "spliced" / "videos").glob("web_val_*.mp4"))
    makers = {
        "changing.mp4": partial(join_videos, paths=sources[:8], size=SIZE, fps=FPS),
        "1080p.mp4": partial(join_videos, paths=sources[:3], size=(1920, 1080), fps=30),
        "still.mp4": partial(write_video, pictures=still_pictures(600), fps=FPS),
        "still-minute.mp4": partial(write_video, pictures=still_pictures(60), fps=FPS),
        "demo.mp4": partial(drawn.draw_video, story=drawn.STORY),
    }
    for name, make in makers.items():
        if not (work / name).exists():
            make(work / name)
    find(work, "demo.mp4", fresh=False)


def find(work, video, *flags, fresh=True):
    """A query that is new, on a video that is new unless `fresh` is false."""
    for kind in ("sentences", "clauses", "tracks")[: 3 if fresh else 2]:
        shutil.rmtree(work / "cache" / kind, ignore_errors=True)
    arguments = "find", work / video, QUERY, "--json", "--device", "cpu", *flags
    return timed("momentfinder", *arguments)


def compare(case, plain_seconds, seconds, plain, ours):
    print(
        f"{case}: {plain_seconds / seconds:.1f} times faster "
        f"({seconds:.2f} s against {plain_seconds:.1f} s); "
        f"peak memory {ours.megabytes:.0f} MB against {plain.megabytes:.0f} MB"
    )


def changing(work):
    plain, ours = timed("benchmarks.plain_find", QUERY, work / "changing.mp4"), find(work, "changing.mp4")
    case = f"{json.loads(ours.output)['duration']:.0f} s of changing footage"
    compare(case, plain.seconds, ours.seconds, plain, ours)
    compare("  In CPU time", plain.cpu_seconds, ours.cpu_seconds, plain, ours)
    ours = find(work, "changing.mp4", "--set", "screen_text=false")
    compare("  Without screen text", plain.seconds, ours.seconds, plain, ours)
    compare("  In CPU time", plain.cpu_seconds, ours.cpu_seconds, plain, ours)


def index(work):
    for name in ("changing.mp4", "still.mp4"):
        for folder in ("cache/tracks", "library"):
            shutil.rmtree(work / folder, ignore_errors=True)
        run = timed("momentfinder", "index", work / name, MOMENTFINDER_LIBRARY=work / "library")
        hours = Video(work / name).stated_duration / 3600
        print(f"index {name}: {run.cpu_seconds / 60 / hours:.1f} CPU-minutes an hour")


def repeat(work):
    find(work, "changing.mp4", fresh=False)
    runs = [
        (timed("benchmarks.plain_find", QUERY), find(work, "changing.mp4", fresh=False)) for _ in range(3)
    ]
    seconds = (median(run.seconds for run in side) for side in zip(*runs, strict=True))
    compare("A new query on a video already seen", *seconds, *runs[-1])


def still(work):
    plain, ours = timed("benchmarks.plain_find", QUERY, work / "still-minute.mp4"), find(work, "still.mp4")
    scaled = plain.seconds + 9 * json.loads(plain.output)["video_seconds"]  # its start-up counts once
    compare("10 minutes of still footage", scaled, ours.seconds, plain, ours)
    answer = json.loads(ours.output)
    best = answer["moments"][0]
    print(f"  found: {answer['found']}, at {best['start']}-{best['end']} for {EVENT}")


def clocked(work):
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def full_hd(work):
    encoder, video = load(device="cpu").grounder.encoder, Video(work / "1080p.mp4")
    encoder.pictures(video.pictures_at([0], (224, 224)))
    pieces, decoding = clocked(lambda: list(sample_pieces(video, (224, 224), 0, 32, thinned=True)))
    _, encoding = clocked(lambda: [encoder.frames(piece.samples) for piece in pieces])
    shutil.rmtree(work / "cache" / "features", ignore_errors=True)
    before = time.process_time()
    _, together = clocked(lambda: encoder.features(video.path))
    print(
        f"1080p: {together:.1f} s, against {decoding:.1f} s to decode plus {encoding:.1f} s to encode; "
        f"{(time.process_time() - before) / together:.2f} of {thread_count()} cores busy"
    )


def share_encoded(pieces, stride):
    encoder = Encoder(EncoderSettings(runtime="fast", stride=stride), "cpu")
    with patch.object(encoder, "pictures", wraps=encoder.pictures) as pictures:
        seconds = sum(len(encoder.frames(piece.samples)) for piece in pieces)
    return sum(len(call.args[0]) for call in pictures.call_args_list) / seconds


def levers(work):
    import torch

    video = Video(work / "changing.mp4")
    _, every_frame = clocked(lambda: list(sample_pieces(video, (224, 224), 0, 32, thinned=False)))
    pieces, fewer = clocked(lambda: list(sample_pieces(video, (224, 224), 0, 32, thinned=True)))
    print(f"Decoding: {fewer:.1f} s against {every_frame:.1f} s")
    for stride in (1, 3):
        print(f"Share of seconds encoded at a stride of {stride}: {share_encoded(pieces, stride):.2f}")
    pictures, vectors = np.stack([sample.picture for sample in pieces[0].samples[:24]]), []
    matrix = torch.randn(2048, 2048)
    rate = 2 * 2048**3 / 1e9 / min(clocked(lambda: matrix @ matrix)[1] for _ in range(5))
    for runtime in ("exact", "fast"):
        encoder = Encoder(EncoderSettings(runtime=runtime), "cpu")
        encoder.pictures(pictures[:2])
        encoded, seconds = clocked(partial(encoder.pictures, pictures))
        vectors.append(encoded)
        share = FRAME_GFLOP * len(pictures) / seconds / rate
        print(f"{runtime}: {seconds / len(pictures):.3f} s a frame, {share:.2f} of {rate:.0f} fp32 GFLOP/s")
    print(f"Mean cosine between their vectors: {np.multiply(*vectors).sum(axis=1).mean():.3f}")


CASES = {case.__name__: case for case in (changing, index, repeat, still, levers)} | {"1080p": full_hd}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--cases", nargs="*", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()
    os.environ["MOMENTFINDER_CACHE"] = str(arguments.work / "cache")
    make_footage(arguments.data, arguments.work)
    for case in arguments.cases:
        CASES[case](arguments.work)


if __name__ == "__main__":
    main()
