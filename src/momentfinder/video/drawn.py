"""A few animated scenes, so that the demo and the docs need nobody's footage."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from momentfinder.base.moments import Span
from momentfinder.video.reader import Pixels
from momentfinder.video.writer import write_video

Pen = ImageDraw.ImageDraw
Scene = Callable[[Pen, float], None]  # draws the picture at a share of the scene's length

WIDTH, HEIGHT, FPS = 640, 360, 12


def car(pen: Pen, share: float) -> None:
    _backdrop(pen, "#bfe3f7", "#555b63", 260)
    for block, left in enumerate(range(10, WIDTH, 105)):
        roof = 70 + 37 * (block * 2 % 3)
        pen.rectangle((left, roof, left + 85, 260), "#8d99ae")
        for x in range(left + 10, left + 80, 25):
            for y in range(roof + 12, 235, 30):
                pen.rectangle((x, y, x + 14, y + 16), "#fff3b0")
        pen.rectangle((left, 332, left + 55, 338), "white")
    x = 30 + round(330 * share)
    pen.polygon([(x + 45, 250), (x + 80, 205), (x + 170, 205), (x + 205, 250)], "#d62828")
    pen.polygon([(x + 62, 248), (x + 87, 214), (x + 164, 214), (x + 189, 248)], "#d7f0ff")
    pen.rectangle((x + 121, 212, x + 128, 250), "#d62828")
    pen.rounded_rectangle((x, 248, x + 250, 298), 16, "#d62828")
    for wheel in (x + 58, x + 192):
        pen.circle((wheel, 298), 26, "#1b1b1b")
        pen.circle((wheel, 298), 11, "#cfcfcf")


def boat(pen: Pen, share: float) -> None:
    _backdrop(pen, "#a9def9", "#1565c0", 230)
    pen.circle((560, 60), 34, "#ffd60a")
    for row in range(250, HEIGHT, 32):
        for left in range(-80 + row % 60 + round(40 * share), WIDTH, 80):
            pen.arc((left, row, left + 44, row + 18), 10, 170, "#bbdefb", 3)
    x, y = 170 + 260 * share, 245 + 5 * math.sin(18 * share)
    pen.polygon([(x - 105, y), (x + 115, y), (x + 70, y + 42), (x - 72, y + 42)], "#7f4f24")
    pen.line((x, y, x, y - 195), "#4a2c12", 6)
    pen.polygon([(x - 7, y - 185), (x - 7, y - 14), (x - 100, y - 14)], "white")
    pen.polygon([(x + 7, y - 170), (x + 7, y - 14), (x + 100, y - 14)], "#fefae0")
    pen.polygon([(x, y - 195), (x + 34, y - 187), (x, y - 178)], "#d62828")


def rocket(pen: Pen, share: float) -> None:
    _backdrop(pen, "#0b1034", "#0b1034", HEIGHT)
    for x, y in np.random.default_rng(0).random((70, 2)).tolist():
        pen.circle((x * WIDTH, (y + share / 2) % 1 * HEIGHT), 2, "white")
    pen.circle((530, 80), 44, "#e9ecef")
    x, y = 290, 130 - 100 * share
    pen.polygon([(x - 22, y + 170), (x + 22, y + 170), (x, y + 245 + 14 * math.sin(90 * share))], "#fb8500")
    pen.polygon([(x - 68, y + 185), (x, y + 75), (x + 68, y + 185), (x, y + 160)], "#d62828")
    pen.rectangle((x - 32, y + 55, x + 32, y + 172), "#f1f3f5")
    pen.polygon([(x - 32, y + 55), (x, y), (x + 32, y + 55)], "#d62828")
    pen.circle((x, y + 92), 17, "#4cc9f0", "#495057", 4)


def snowman(pen: Pen, share: float) -> None:
    _backdrop(pen, "#7d9bc1", "#eef4fa", 280)
    for x in (90, 540):
        for top in (110, 155, 200):
            pen.polygon([(x, top), (x - top / 3, top + 85), (x + top / 3, top + 85)], "#1b5e20")
    pen.line([(215, 150), (320, 200), (425, 150)], "#5d4037", 5)
    for y, radius in ((275, 68), (182, 50), (108, 36)):
        pen.circle((320, y), radius, "white", "#c5d3e3", 2)
    for dot in ((307, 100), (333, 100), (320, 172), (320, 198), (320, 255)):
        pen.circle(dot, 5, "black")
    pen.polygon([(320, 108), (320, 120), (358, 116)], "#fb8500")
    pen.rectangle((296, 36, 344, 76), "black")
    pen.rectangle((282, 72, 358, 80), "black")
    pen.rounded_rectangle((286, 134, 354, 149), 6, "#d62828")
    for across, down in np.random.default_rng(1).random((90, 2)).tolist():
        pen.circle((across * WIDTH, (down + share) % 1 * HEIGHT), 3, "white")


STORY: tuple[tuple[Scene, float], ...] = ((car, 6), (rocket, 5.5), (boat, 7), (snowman, 5.5))
PRESENT, ABSENT = "a sailing boat on the sea", "a dog catches a frisbee"  # in that story


def draw_video(path: Path, story: Sequence[tuple[Scene, float]]) -> list[Span]:
    """Write the scenes, each for its seconds, and return when each is on show."""
    counts = [(scene, round(seconds * FPS)) for scene, seconds in story]
    write_video(path, (picture(scene, i / count) for scene, count in counts for i in range(count)), FPS)
    return list(pairwise(accumulate((count / FPS for _, count in counts), initial=0.0)))


def picture(scene: Scene, share: float) -> Pixels:
    image = Image.new("RGB", (WIDTH, HEIGHT))
    scene(ImageDraw.Draw(image), share)
    return np.array(image)


def _backdrop(pen: Pen, sky: str, ground: str, horizon: int) -> None:
    pen.rectangle((0, 0, WIDTH, horizon), sky)
    pen.rectangle((0, horizon, WIDTH, HEIGHT), ground)
