"""One story, saved in all the ways that break readers: red for 2 s, green for 3 s, then blue for 3 s.

A white mark sits in the top left corner, and a tone sounds while it is green.
"""

from fractions import Fraction

import av
import numpy as np

from tests.stand_in import COLOURS

SECONDS = 8
RATE = 48_000


def colour_at(time):
    return "red" if time < 2 else "green" if time < 5 else "blue"


def picture_at(time, width=96, height=64):
    picture = np.full((height, width, 3), COLOURS[colour_at(time)], np.uint8)
    picture[: height // 4, : width // 4] = 255
    return picture


def write(
    path,
    codec="libx264",
    fps=25,
    times=None,
    offset=0,
    sound=None,
    turns=0,
    mirrored=False,
    size=(96, 64),
    options=None,
    prepare=None,
    **container,
):
    """`sound` is the span that the sound covers, on the story's clock."""
    times = [Fraction(i) / fps for i in range(round(SECONDS * fps))] if times is None else times
    with av.open(str(path), "w", **container) as output:
        stream = output.add_stream(codec, fps, options or {})
        stream.width, stream.height = size[::-1] if turns % 2 else size
        stream.pix_fmt = "rgb8" if codec == "gif" else "yuv420p"
        if turns or mirrored:
            stream.set_display_rotation(90 * turns, hflip=mirrored)
        track = sound and add_sound(output)
        if prepare:
            prepare(output, stream)
        for time in times:
            stored = np.ascontiguousarray(
                np.rot90(picture_at(time, *size)[:, :: -1 if mirrored else 1], -turns)
            )
            frame = av.VideoFrame.from_ndarray(stored, format="rgb24")
            frame.pts, frame.time_base = round((time + offset) * fps), 1 / Fraction(fps)
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
        if track:
            play(output, track, sound, offset)
    return path


def add_sound(output):
    return output.add_stream("aac", RATE, layout="mono")


def play(output, track, span, offset=0):
    times = np.arange(span[0] * RATE, span[1] * RATE) / RATE
    tone = 0.5 * np.sin(2 * np.pi * 440 * times) * ((times >= 2) & (times < 5))
    frame = av.AudioFrame.from_ndarray(tone[None].astype(np.float32), format="fltp", layout="mono")
    frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), round((span[0] + offset) * RATE)
    output.mux(track.encode(frame) + track.encode(None))


def joined(path, second_size=(96, 64), offsets=(100, 0)):
    """Two MPEG-TS recordings end to end, each with a clock of its own."""
    halves = [
        write(
            path.with_suffix(f".{half}.ts"),
            times=[Fraction(i, 25) for i in range(100 * half, 100 * half + 100)],
            offset=offset - 4 * half,
            size=size,
        )
        for half, (size, offset) in enumerate(zip([(96, 64), second_size], offsets, strict=True))
    ]
    path.write_bytes(b"".join(half.read_bytes() for half in halves))
    return path


def add_cover(output, _=None):
    cover = output.add_stream("mjpeg", 1)
    cover.width, cover.height, cover.pix_fmt = 640, 480, "yuvj420p"
    cover.disposition = av.stream.Disposition.attached_pic.value
    frame = av.VideoFrame.from_ndarray(np.zeros((480, 640, 3), np.uint8), format="rgb24")
    output.mux(cover.encode(frame) + cover.encode(None))


def latin_title(path):
    write(path, prepare=lambda output, _: output.metadata.update(title="cafXX"))
    path.write_bytes(path.read_bytes().replace(b"cafXX", b"caf\xe9\xff"))
    return path


def anamorphic(path):
    def stretch(_, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    return write(path, size=(48, 64), prepare=stretch)


UNEVEN = [Fraction(i, 25) for i in (*range(50), *range(50, 125, 15), *range(125, 200, 2))]
HELD = [Fraction(i, 25) for i in (0, 50, 125, 199)]

WAYS = {
    "plain.mp4": write,
    "ntsc.mp4": lambda path: write(path, fps=Fraction(24000, 1001)),
    "variable-rate.mp4": lambda path: write(path, times=UNEVEN, options={"bf": "0"}),
    "held-stills.mkv": lambda path: write(path, times=HELD),
    "offset.ts": lambda path: write(path, offset=36_000),
    "offset.mpg": lambda path: write(path, "mpeg2video", offset=1),
    "offset.mkv": lambda path: write(path, offset=100),
    "joined.ts": joined,
    "joined-forwards.ts": lambda path: joined(path, offsets=(0, 500)),
    "resized.ts": lambda path: joined(path, second_size=(192, 128)),
    "b-frames.avi": lambda path: write(path, "mpeg4", options={"bf": "2"}),
    "h264.avi": write,
    "bare.h264": write,
    "sideways.mp4": lambda path: write(path, turns=1),
    "upside-down.mov": lambda path: write(path, turns=2),
    "other-side.mp4": lambda path: write(path, turns=3),
    "anamorphic.mp4": anamorphic,
    "cover-art.mp4": lambda path: write(path, prepare=add_cover),
    "live.webm": lambda path: write(path, "libvpx-vp9", container_options={"live": "1"}),
    "long-sound.mkv": lambda path: write(path, sound=(0, 12)),
    "latin-title.mp4": latin_title,
    "mirrored.mp4": lambda path: write(path, mirrored=True),
    "mirrored-sideways.mp4": lambda path: write(path, turns=1, mirrored=True),
    "elementary.m2v": lambda path: write(path, "mpeg2video"),
    "story.flv": write,
    "story.wmv": lambda path: write(path, "wmv2"),
    "story.gif": lambda path: write(path, "gif"),
}
