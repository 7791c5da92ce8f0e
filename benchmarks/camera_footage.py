"""A simulated camera: hours of 720p in one-minute files, with visitors whose times are known.

    python -m benchmarks.camera_footage DATA FOLDER [--scene yard] [--minutes 240] [--visits 30] [--fps 2]

The place is a real still view with its people removed. Real people and cars, cut out of such footage, cross
it at a small size. On top come sensor noise, drifting light, a burned-in clock and, halfway, a switch to a
grey night mode with moths. `truth.json` lists the visits. The scene `pavement` is for development.
"""

import argparse
import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, reduce
from itertools import islice
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from scipy import ndimage

from momentfinder.regions.blobs import grown
from momentfinder.video.reader import Video

WIDTH, HEIGHT = 1280, 720
FIRST = datetime(2026, 3, 14, 17)
HEIGHTS = (60, 120)  # pixels, of a visitor
NOISE = {False: 2.5, True: 6.0}  # of 255, by day and by night
BIT_RATE = 200_000  # for each frame a second
# The place, the footage that its visitors come from, and the rows on which their feet may be.
SCENES = {
    "yard": ("wide/videos/vtest.mp4", ["wide/videos/vtest.mp4"], (280, 660)),
    "pavement": (
        "wide/videos/aboda-video4.avi",
        ["wide/videos/aboda-video4.avi", "fixed_camera/videos/one-by-one-person-detection.mp4"],
        (250, 450),
    ),
}
CARS = "wide/videos/traffic_camera.mp4"


@dataclass(frozen=True)
class Passage:
    """Something that comes in at one side, may stand for a while, and goes out."""

    kind: str
    looks: list  # pictures with transparency, a fifth of a second apart
    times: list  # at which its feet are at each of the `places`
    places: list

    def at(self, time):
        x, y = (round(np.interp(time, self.times, axis)) for axis in zip(*self.places, strict=True))
        walked = min(time, self.times[1]) + max(time - self.times[2], 0)
        look = self.looks[int(5 * walked) % len(self.looks)]
        return look, (x - look.width // 2, y - look.height)


def pictures_of(path, step):
    video = Video(path)
    return np.array(video.pictures_at(np.arange(0, video.scan().duration, step).tolist(), video.size))


@cache
def empty_view(path):
    return np.median(pictures_of(path, Video(path).rough_duration / 15), axis=0).astype(np.uint8)


def cut_outs(path, aspects, usual):
    """Runs of pictures of one whole thing, whose height over its width lies within `aspects`."""
    runs, going, video = [], [], Video(path)
    for frame in islice(video.frames(), 0, None, round(video.frame_rate / 5)):
        picture = video.picture(frame, video.size)
        differs = reduce(np.maximum, (np.maximum(picture, usual) - np.minimum(picture, usual)).T).T > 35
        labels, _ = ndimage.label(~grown(~grown(~grown(~differs), 3), 2))
        before, going = going, []
        for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
            mask = ndimage.binary_fill_holes(labels[rows, columns] == label)
            box = np.array([columns.start, rows.start, columns.stop, rows.stop])
            is_inside = box[:2].min() > 2 and (box[2:] < np.subtract(video.size, 2)).all()
            is_shaped = aspects[0] < len(mask) / mask.shape[1] < aspects[1] and mask.mean() > 0.4
            if is_inside and is_shaped and len(mask) >= 50:
                near = (run for last, run in before if np.abs(last - box).max() < 0.35 * len(mask))
                if (run := next(near, None)) is None:
                    runs.append(run := [])
                run.append(Image.fromarray(np.dstack([picture[rows, columns], np.uint8(255) * mask])))
                going.append((box, run))
    return runs


def passage(kind, looks, start, ground, random):
    height = random.integers(*HEIGHTS)
    looks = [look.resize((round(look.width * height / look.height), height)) for look in looks]
    sides = -0.4 * height, WIDTH + 0.4 * height
    entry, stop = (
        (random.choice(sides), random.uniform(*ground)),
        (random.uniform(200, 1000), np.mean(ground)),
    )
    way_out = random.choice(sides), random.uniform(*ground)
    speed = height * random.uniform(0.7, 1.1) * (3 if kind == "car" else 1)
    stay = random.choice([0, 0, 5, 20, 80]) if kind == "person" else 0
    there, back = (np.hypot(*np.subtract(stop, end)) / speed for end in (entry, way_out))
    return Passage(kind, looks, np.cumsum([start, there, stay, back]).tolist(), [entry, stop, stop, way_out])


def moth(start, ground, random):
    """Out of focus, close to the infrared lamp."""
    look = Image.new("RGBA", (70, 50), "white")
    look.putalpha(ImageOps.invert(Image.radial_gradient("L").point(lambda v: 1.5 * v)).resize(look.size))
    places = random.uniform((0, 100), (WIDTH, HEIGHT), (4, 2)).tolist()
    return Passage("moth", [look], np.cumsum([start, *random.uniform(0.5, 2, 3)]).tolist(), places)


def story(data, scene, seconds, visits, random):
    """Each passage has a slot of time to itself. There is a car and a moth for every three visits."""
    _, sources, ground = SCENES[scene]

    def emptied(path):
        return pictures_of(path, 1e9)[0] if "one-by-one" in path.name else empty_view(path)

    people = [r for name in sources for r in cut_outs(data / name, (1.9, 4), emptied(data / name)) if r[7:]]
    cars = [run[-1:] for run in cut_outs(data / CARS, (0.6, 1.2), empty_view(data / CARS)) if run[2:]]
    kinds = random.permutation(["person"] * visits + ["car"] * (visits // 3)).tolist()
    slot, passages = seconds / len(kinds), []
    for number, kind in enumerate(kinds):
        runs = people if kind == "person" else cars
        each = passage(kind, runs[random.integers(len(runs))], 0, ground, random)
        start = slot * number + random.uniform(10, max(slot - each.times[-1] - 10, 10))
        passages.append(Passage(kind, each.looks, [start + time for time in each.times], each.places))
    return passages + [moth(start, ground, random) for start in random.uniform(0.5, 1, visits // 3) * seconds]


class Camera:
    def __init__(self, place, passages, seconds, random):
        self.passages, self.seconds, self.random = passages, seconds, random
        self.place = ImageOps.fit(Image.fromarray(place), (WIDTH, HEIGHT), centering=(0.5, 0.2))
        self.planes = np.array(self.place.convert("YCbCr")).transpose(2, 0, 1)
        grain = ndimage.gaussian_filter(random.standard_normal((2 * HEIGHT, WIDTH)), 0.7)
        self.grain = {night: (grain / grain.std() * NOISE[night]).round().astype(np.int16) for night in NOISE}
        rows, columns = np.ogrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j]
        self.lamp = (1.1 - 0.3 * (rows**2 + columns**2)).astype(np.float32)
        self.across, self.font, self.lit = columns.astype(np.float32), ImageFont.load_default(28), (None,)

    def light(self, second):
        """It fades towards dusk, while clouds dim one side more than the other."""
        if second >= self.seconds / 2:
            return self.lamp * np.float32(0.8 + 0.03 * np.sin(second / 70))
        clouds = 0.12 * np.sin(second / 45 + 1.2 * self.across) * np.sin(second / 310)
        return np.broadcast_to(1 - 0.9 * second / self.seconds + clouds, (HEIGHT, WIDTH)).astype(np.float32)

    def frame(self, time):
        second, is_night = int(time), time >= self.seconds / 2
        if self.lit[0] != second:
            light, stamp = self.light(second), Image.new("L", (300, 36))
            text = f"{FIRST + timedelta(seconds=second):%Y-%m-%d %H:%M:%S}"
            ImageDraw.Draw(stamp).text((4, 2), text, 255, self.font)
            self.lit = second, light, (self.planes[0] * light).astype(np.int16), np.array(stamp) > 100
        _, light, luma, stamp = self.lit
        grain, colours = (
            self.grain[is_night][self.random.integers(HEIGHT) :][:HEIGHT],
            self.planes[1:, ::2, ::2],
        )
        luma = luma + grain
        for each in (each for each in self.passages if each.times[0] <= time < each.times[-1]):
            look, (x, y) = each.at(time)
            box = np.clip([x, y, x + look.width + 1, y + look.height + 1], 0, [WIDTH, HEIGHT] * 2) // 2 * 2
            if (box[2:] > box[:2]).all():
                patch, inside = self.place.crop(box.tolist()), np.s_[box[1] : box[3], box[0] : box[2]]
                patch.paste(look, (x - box[0], y - box[1]), look)
                planes, colours = np.array(patch.convert("YCbCr")).transpose(2, 0, 1), colours.copy()
                luma[inside] = planes[0] * light[inside] + grain[inside]
                colours[:, box[1] // 2 : box[3] // 2, box[0] // 2 : box[2] // 2] = planes[1:, ::2, ::2]
        luma[20:56, -330:-30][stamp] = 255
        planes = np.full((HEIGHT * 3 // 2, WIDTH), 128, np.uint8)
        planes[:HEIGHT] = luma.clip(0, 255, out=luma)
        if not is_night:
            planes[HEIGHT:].reshape(colours.shape)[:] = colours
        return av.VideoFrame.from_ndarray(planes, format="yuvj420p")


def record(camera, path, minute, fps):
    with av.open(str(path), "w") as output:
        options = {"preset": "ultrafast", "bf": "0", "g": str(4 * fps), "threads": "1"}
        stream = output.add_stream("libx264", fps, options, bit_rate=BIT_RATE * fps)
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuvj420p"
        for number in range(60 * fps):
            output.mux(stream.encode(camera.frame(60 * minute + number / fps)))
        output.mux(stream.encode(None))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scene", choices=SCENES, default="yard")
    parser.add_argument("--minutes", type=int, default=240)
    parser.add_argument("--visits", type=int, default=30)
    parser.add_argument("--fps", type=int, default=2)
    arguments = parser.parse_args()
    random, seconds = np.random.default_rng(0), 60 * arguments.minutes
    passages = story(arguments.data, arguments.scene, seconds, arguments.visits, random)
    camera = Camera(empty_view(arguments.data / SCENES[arguments.scene][0]), passages, seconds, random)
    arguments.folder.mkdir(parents=True)
    rows = [{"kind": each.kind, "start": each.times[0], "end": each.times[-1]} for each in passages]
    (arguments.folder / "truth.json").write_text(json.dumps(rows))
    for minute in range(arguments.minutes):
        name = f"{arguments.scene}_{FIRST + timedelta(minutes=minute):%Y%m%d-%H%M%S}.mp4"
        record(camera, arguments.folder / name, minute, arguments.fps)


if __name__ == "__main__":
    main()
