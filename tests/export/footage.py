"""Videos whose every frame shows its own number."""

from fractions import Fraction

import av
import numpy as np

BITS, CELL = 18, 8
FILM, NTSC, DOUBLE_NTSC = (Fraction(1000 * base, 1001) for base in (24, 30, 60))


def numbered(path, rate, frames, timecode=None, channels=0, delay=0):
    """`frames` are the places, in frames at `rate`, at which a picture begins."""
    rate = Fraction(rate)
    with av.open(str(path), "w") as output:
        film = output.add_stream("libx264", rate, {"preset": "ultrafast", "g": "30", "threads": "1"})
        film.width, film.height = BITS * CELL, 16
        if timecode:
            output.metadata["timecode"] = timecode
        if channels:
            layout = ("mono", "stereo")[channels - 1]
            sound = output.add_stream("pcm_s16le", 8000, layout=layout)
            wave = np.sin(np.arange(int(8000 * (frames[-1] + 1 + delay) / rate)) / 3).repeat(channels)
            tone = av.AudioFrame.from_ndarray((8000 * wave[None]).astype(np.int16), layout=layout)
            tone.sample_rate, tone.pts = 8000, 0
            output.mux(sound.encode(tone))
        for number in frames:
            row = (255 * (number >> np.arange(BITS) & 1)).repeat(CELL).astype(np.uint8)
            frame = av.VideoFrame.from_ndarray(np.tile(row, (16, 1)), format="gray")
            frame.pts, frame.time_base = number + delay, 1 / rate
            output.mux(film.encode(frame))
        output.mux(film.encode(None))
    return float((frames[-1] + 1 + delay) / rate)


def number_on(picture):
    bits = picture[picture.shape[0] // 2, CELL // 2 :: CELL, 0] > 128
    return int((bits << np.arange(BITS)).sum())


def numbers_in(path):
    """As an editing program counts them: one after another, by PyAV alone."""
    with av.open(str(path)) as container:
        return [number_on(frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]
