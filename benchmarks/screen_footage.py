"""Drawn videos with text on screen, and model-written queries whose answers are known exactly."""

from dataclasses import dataclass, field
from functools import cache
from itertools import cycle
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from momentfinder.video.reader import Video
from momentfinder.video.writer import write_video

FPS = 4
# Each slide: its seconds, its title, its bullets, and the queries that it answers.
DECK = (
    (8, "Estimation for Robots", ["Autumn term", "Dr Ingrid Halvorsen"], ["Ingrid Halvorsen"]),
    (7, "Agenda", ["Sensor noise", "Kalman filters", "Loop closure", "Homework"], ["the agenda slide"]),
    (12, "Chapter 2: Sensor noise", ["Wheels slip on wet floors", "Gyroscopes drift with heat"],
     ["Chapter 2", "the slide about sensor noise", "gyroscope drift"]),
    (15, "Kalman filters", ["Predict, then correct", "The gain weighs each reading",
     "Assumes Gaussian errors"], ["the part about Kalman filters", "where it says predict, then correct"]),
    (4, "Chapter 3", [], ["chapter three"]),
    (4, "Chapter 8", [], ["Chapter 8"]),
    (11, "Loop closure", ["Recognise a place seen before", "Error fell by 37% in 2019"],
     ["loop closure", "error fell by 37%"]),
    (9, "What the hardware costs", ["Lidar: 4,200 euros", "Camera: 90 euros"],
     ["the price of the equipment", "the slide with lidar and camera"]),
    (10, "Homework", ["Exercise 14 is due on Friday", "Send questions to Tomasz"],
     ["exercise 14", "when is the homework due"]),
)  # fmt: skip
NOT_IN_DECK = (
    *("Chapter 7", "Chapter 5", "chapter nine", "exercise 41", "error fell by 73%", "the slide about 2021"),
    *("Wiener filters", "Ingrid Johansson", "the part about neural networks", "a dog runs on a beach"),
)
CAPTIONS = (
    *("We reached Tromsø before dawn", "The ferry had already left", "Nobody could find the keys"),
    *("Gate 12 was closed for repairs", "Maria phoned the harbour office", "It rained for three days"),
    *("Our luggage went to Lisbon", "The next boat leaves on Sunday"),
)
HEADLINES = ("Storm closes northern bridges", "Parliament passes water bill", "Rovers win the cup final")
TICKER = "Markets fall as oil climbs  +++  Rail strike enters second week  +++  Museum returns bronzes  +++  "
# Each window: its seconds, the rows that it shows, and its queries.
WINDOWS = (
    (10, ["$ git status", "On branch release-candidate", "Your branch is ahead of origin by 2 commits",
          "nothing to commit, working tree clean"], ["git status", "working tree clean"]),
    (12, ["$ python manage.py migrate", "Applying accounts.0042_add_invoices",
          "Traceback (most recent call last):", '  File "db/backends/utils.py", line 89, in execute',
          "OperationalError: database is locked"],
     ["the database is locked error", "OperationalError"]),
    (9, ["$ curl localhost/api/orders", "HTTP/1.1 503 Service Unavailable", "Retry-After: 120"],
     ["503 Service Unavailable"]),
    (11, ["def parse_invoice(path):", "    rows = read_sheet(path)",
          "    total = sum(row.amount for row in rows)", "    return Invoice(rows, total)"],
     ["the parse_invoice function"]),
)  # fmt: skip


@dataclass
class Drawn:
    path: Path
    windows: dict[str, list[tuple[float, float]]] = field(default_factory=dict)  # none, if it is absent

    def written(self, pictures):
        if not self.path.exists():
            write_video(self.path, map(np.asarray, pictures), FPS)
        return self


@cache
def font(size, name="DejaVuSans"):
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf"), round(size))


def slide(title, bullets=(), footer="", size=(1280, 720), paper="white", ink="black", face="DejaVuSans"):
    picture, unit = Image.new("RGB", size, paper), size[1] / 100
    draw = ImageDraw.Draw(picture)
    draw.text((10 * unit, 9 * unit), title, ink, font(8 * unit, face))
    for row, bullet in enumerate(bullets):
        draw.text((12 * unit, (30 + 11 * row) * unit), f"• {bullet}", ink, font(4.6 * unit, face))
    draw.text((10 * unit, 93 * unit), footer, "grey", font(2.8 * unit, face))
    return picture


def deck(path, filmed=lambda picture, time: picture, **style):
    """Bullets appear one by one, slides fade into each other, and each has a footer and a page number."""
    drawn, start = Drawn(path, {query: [] for query in NOT_IN_DECK}), 0
    for seconds, _, bullets, queries in DECK:
        for query in queries:
            rows = [row for row, bullet in enumerate(bullets) if _shares_words(query, bullet)]
            drawn.windows[query] = [(start + (max(rows) if rows else 0), start + seconds)]
        start += seconds

    def pictures():
        before = None
        for page, (seconds, title, bullets, _) in enumerate(DECK, 1):
            for frame in range(seconds * FPS):
                footer = f"University of Westmoor, Robotics Group{page:>50}"
                picture = slide(title, bullets[: 1 + frame // FPS], footer, **style)
                yield Image.blend(before, picture, 0.5) if before and not frame else picture
            before = picture

    return drawn.written(filmed(picture, frame / FPS) for frame, picture in enumerate(pictures()))


def _shares_words(query, bullet):
    return any(word in bullet.lower() for word in query.lower().split() if len(word) > 4)


def in_a_hall(backdrop, shake=0.0):
    """As a camera at the back of a room sees the slides: small, dim, soft, noisy and askew."""
    generator = np.random.default_rng(0)

    def filmed(picture, time):
        room = next(backdrop).point(lambda level: level // 2)
        room.paste(picture.resize((560, 315)).point(lambda level: 70 + level // 2), (330, 40))
        sway = shake * np.array([np.sin(1.3 * time), np.cos(0.9 * time)])
        room = room.rotate(1.5, Image.Resampling.BILINEAR, translate=tuple(sway))
        noise = generator.normal(0, 3, (room.height, room.width, 1))
        return (np.asarray(room.filter(ImageFilter.GaussianBlur(0.6))) + noise).clip(0, 255).astype(np.uint8)

    return filmed


def footage(path, size):
    """A real video's pictures, without end."""
    video = Video(path)
    times = np.arange(0, min(video.rough_duration, 30), 1 / FPS)
    yield from map(Image.fromarray, cycle(video.pictures_at(times, size)))


def captioned(path, backdrop):
    """Each caption stays for 4 seconds, and a second without one follows."""
    windows = {text.lower(): [(5 * n, 5 * n + 4)] for n, text in enumerate(CAPTIONS)}

    def pictures():
        for frame in range(5 * len(CAPTIONS) * FPS):
            picture, (number, second) = next(backdrop), divmod(frame // FPS, 5)
            place, face = (picture.width / 2, 0.88 * picture.height), font(picture.height / 18)
            text = CAPTIONS[number] if second < 4 else ""
            ImageDraw.Draw(picture).text(
                place, text, "white", face, "mm", stroke_width=1, stroke_fill="black"
            )
            yield picture

    return Drawn(path, windows | {"Gate 21 was closed": [], "Our luggage went to Madrid": []}).written(
        pictures()
    )


def overlaid(picture, time, ticker=True):
    """With a clock, and perhaps a channel's translucent logo and a ticker."""
    draw, (width, height) = ImageDraw.Draw(picture, "RGBA"), picture.size
    face, clock = font(height / 24), f"2026-03-01 14:{7 + int(time) // 60:02}:{int(time) % 60:02}"
    draw.text((10, 10), clock, "white", face, stroke_width=1, stroke_fill="black")
    if ticker:
        draw.text((width - 10, 10), "CITY NEWS 24", (255, 255, 255, 170), font(height / 18), "ra")
        draw.rectangle((0, 0.92 * height, width, height), "navy")
        draw.text((-(time * width / 9 % face.getlength(TICKER)), 0.93 * height), 3 * TICKER, "white", face)
    return picture


def news(path, backdrop):
    """A headline stands for 8 seconds in every 20, over a clock, a logo and a ticker."""
    windows = {text.lower(): [(20 * n + 6, 20 * n + 14)] for n, text in enumerate(HEADLINES)}
    absent = ("news about the election", "a city at night", "24 horses", "the 2026 budget", "Channel 14")

    def pictures():
        for time in np.arange(0, 20 * len(HEADLINES), 1 / FPS):
            picture = overlaid(next(backdrop), time)
            if 6 <= time % 20 < 14:
                draw, (width, height) = ImageDraw.Draw(picture), picture.size
                draw.rectangle((0.05 * width, 0.78 * height, 0.8 * width, 0.88 * height), "darkred")
                draw.text(
                    (0.07 * width, 0.79 * height), HEADLINES[int(time // 20)], "white", font(height / 15)
                )
            yield picture

    return Drawn(path, windows | {query: [] for query in absent}).written(pictures())


def screen_recording(path):
    """Small type at 1080p, with a menu, a list of files, a clock and a pointer. Each first row is typed."""
    absent = ("404 Not Found", "git rebase", "KeyError", "the parse_receipt function")
    drawn, start = Drawn(path, {query: [] for query in absent}), 0
    for seconds, _, queries in WINDOWS:
        for query in queries:
            drawn.windows[query] = [(start + 2, start + seconds)]
        start += seconds

    def pictures():
        time, face = 0.0, font(15, "DejaVuSansMono")
        for seconds, rows, _ in WINDOWS:
            for frame in range(seconds * FPS):
                picture, typed = Image.new("RGB", (1920, 1080), (30, 30, 36)), frame / (2 * FPS)
                draw = ImageDraw.Draw(picture)
                draw.text((12, 6), "File   Edit   Selection   View   Terminal   Help", "silver", font(14))
                draw.text((1820, 6), f"09:41:{int(time):02}", "silver", font(14))
                for row, name in enumerate(("accounts", "billing", "orders", "manage.py", "README.md")):
                    draw.text((24, 60 + 24 * row), name, "darkgrey", font(14))
                shown = rows if typed >= 1 else [rows[0][: int(typed * len(rows[0]))]]
                draw.multiline_text((320, 300), "\n".join(shown), "gainsboro", face, spacing=7)
                x, y = 600 + 250 * np.sin(time / 2), 380 + 90 * np.cos(time / 3)
                draw.polygon([(x, y), (x, y + 18), (x + 12, y + 13)], "white", "black")
                time += 1 / FPS
                yield picture

    return drawn.written(pictures())


def drawn_videos(data, work):
    """By their kind."""
    work.mkdir(parents=True, exist_ok=True)
    homes, scenes = (sorted((data / name / "videos").iterdir()) for name in ("charades_more", "wide"))
    moving = sorted((data / "spliced" / "videos").glob("*train*"))
    dark = {"paper": (20, 40, 80), "ink": (240, 220, 130), "face": "DejaVuSerif", "size": (640, 360)}
    return {
        "Slides": [deck(work / "light.mp4"), deck(work / "dark.mp4", **dark)],
        "Filmed slides": [
            deck(work / "tripod.mp4", in_a_hall(footage(homes[0], (960, 540)))),
            deck(work / "handheld.mp4", in_a_hall(footage(homes[1], (960, 540)), shake=6)),
        ],
        "Screen recording": [screen_recording(work / "terminal.mp4")],
        "Captions": [
            captioned(work / "captions-still.mp4", footage(scenes[0], (854, 480))),
            captioned(work / "captions-moving.mp4", footage(moving[3], (854, 480))),
        ],
        "News": [news(work / "news.mp4", footage(moving[1], (854, 480)))],
    }
