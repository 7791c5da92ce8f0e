"""A cheap encoder that knows only colours, and videos made of them."""

import re
import zlib
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import av
import numpy as np

from momentfinder.features import Encoder, EncoderSettings
from momentfinder.features.features import unit
from momentfinder.reading import clauses
from momentfinder.reading.clauses import Clause
from momentfinder.video.writer import write_video

WIDTH = 768
COLOURS = {
    "grey": (128, 128, 128),
    "red": (230, 20, 20),
    "green": (20, 200, 20),
    "blue": (20, 20, 230),
    "yellow": (230, 230, 20),
    "white": (250, 250, 250),
}
PALETTE = np.array(list(COLOURS.values()))


def colour_video(path, *story, fps=4):
    """`story` is (colour, seconds) pairs."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # a video in its place is replaced, not written through
    path.write_bytes(_encoded(tuple(map(tuple, story)), fps))
    return path


def tagged_video(path, *story, **tags):
    plain = colour_video(path.with_name(".plain.mp4"), *story)
    with av.open(plain) as source, av.open(path, "w", options={"movflags": "use_metadata_tags"}) as output:
        output.metadata.update(tags)
        stream = output.add_stream_from_template(source.streams[0])
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = stream
            output.mux(packet)
    plain.unlink()
    return path


@cache
def _encoded(story, fps):
    """Many tests begin with the same videos."""
    shades = (COLOURS[colour] for colour, seconds in story for _ in range(round(seconds * fps)))
    with TemporaryDirectory() as folder:
        path = Path(folder, "video.mp4")
        write_video(path, (np.full((32, 48, 3), shade, np.uint8) for shade in shades), fps)
        return path.read_bytes()


def colour_of(picture):
    return list(COLOURS)[np.abs(PALETTE - picture.mean(axis=(0, 1))).sum(axis=1).argmin()]


@cache
def direction(text):
    vector = unit(np.random.default_rng(zlib.crc32(text.encode())).standard_normal(WIDTH, np.float32))
    vector.flags.writeable = False
    return vector


class ColourEncoder(Encoder):
    """Everything but the network is the real thing: reading, sampling, thinning and the cache."""

    frames_encoded = 0

    def __init__(self, settings=None, device="cpu"):
        super().__init__(settings or EncoderSettings(runtime="exact"), device)

    @cached_property
    def files(self):
        return SimpleNamespace(fingerprint=f"colours {self.settings.name}", side=16, pixel_values=np.asarray)

    @property
    def _runtime(self):
        return self

    def images(self, pictures):
        colours = map(colour_of, pictures)
        return np.array(
            [direction(c) + 2 * direction(f"look of {c}") + 3 * direction("any") for c in colours]
        )

    def frames(self, samples):
        ColourEncoder.frames_encoded += len(samples)
        return super().frames(samples)

    def sentences(self, sentences):
        named = (next((w for w in re.findall(r"\w+", s) if w in COLOURS), s) for s in sentences)
        return np.array(list(map(direction, named)))

    def query_warnings(self, sentence):
        return []


def colour_clause(sentence):
    """A reader that knows only "A after B", "A before B", "A without B", "without B" and "A arrives"."""
    if said := re.fullmatch(rf"(.*?) ?(after|before|without) ({'|'.join(COLOURS)})", sentence):
        return Clause(said[2], main=said[1], side=said[3])
    if said := re.fullmatch(rf"(.*(?:{'|'.join(COLOURS)}).*) (arrives|leaves)", sentence):
        return Clause(said[2], subject=said[1])
    return Clause()


if __name__ == "__main__":  # the program itself, with this encoder
    from momentfinder.cli.app import main
    from momentfinder.models import default

    default.Encoder, clauses.clause_of = ColourEncoder, colour_clause
    main()
