"""A video's sound, on the same clock as its pictures."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import av
import numpy as np

from momentfinder.base.moments import Floats
from momentfinder.video.container import open_container, seek_before
from momentfinder.video.decoding import Decoding
from momentfinder.video.reader import Video

SAMPLE_RATE = 48_000


@dataclass(frozen=True)
class SoundTrack:
    index: int  # of its stream
    codec: str | None  # None if it cannot be decoded
    is_default: bool
    tags: dict[str, str]


def sound_tracks(video: Video) -> list[SoundTrack]:
    """The usual one comes first, and those that cannot be decoded last."""
    with open_container(video.path) as container:
        tracks = [
            SoundTrack(
                stream.index,
                stream.codec_context.codec.canonical_name if stream.codec_context else None,
                bool(stream.disposition & av.stream.Disposition.default),
                dict(stream.metadata),
            )
            for stream in map(container.streams.__getitem__, video.layout.sounds)
        ]
    return sorted(tracks, key=lambda track: track.codec is None)


def decoded_sound(
    video: Video, start: float = 0.0, track: int = 0, rate: int = SAMPLE_RATE, layout: str | None = "stereo"
) -> Iterator[tuple[float, Floats]]:
    """Times and [channel, sample] arrays, from `start` or earlier; none if that track cannot be heard.

    Without a `layout`, the channels stay as they are.
    """
    tracks = sound_tracks(video)
    if track >= len(tracks) or tracks[track].codec is None:
        return
    with open_container(video.path) as container:
        stream = container.streams[tracks[track].index]
        assert isinstance(stream, av.AudioStream)
        if video.seekable:
            seek_before(container, start - 1)
        resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}  # broadcasts change layout midway
        for time, _, frame in Decoding(container, stream, video.layout.programme, video.cancelled).frames():
            assert isinstance(frame, av.AudioFrame)
            kind = (frame.format.name, frame.layout.name, frame.sample_rate)
            if kind not in resamplers:
                # Channels that are mixed are turned down so that their sum stays within full scale.
                resamplers[kind] = av.AudioResampler("flt", layout, rate, options={"rematrix_maxval": "1"})
            frame.pts = None
            with suppress(av.FFmpegError):
                for piece in resamplers[kind].resample(frame):
                    yield (
                        time,
                        np.ascontiguousarray(piece.to_ndarray().reshape(piece.samples, -1).T, np.float32),
                    )
