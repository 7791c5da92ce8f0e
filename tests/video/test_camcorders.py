from datetime import date
from pathlib import Path

import av
import pytest

from momentfinder.video.camcorders import AVCHD_MESSAGE
from momentfinder.video.dates import Tags, read_tags
from momentfinder.video.names import day_in_name

DAY = date(2012, 7, 21)


def written(path, codec, message=b"", **tags):
    with av.open(path, "w") as output:
        output.metadata.update(tags)
        stream = output.add_stream(codec, 25, width=720, height=576, pix_fmt="yuv420p")
        for packet in [*stream.encode(av.VideoFrame(720, 576, "yuv420p")), *stream.encode(None)]:
            stamped = av.Packet(bytes(packet).replace(b"\0\0\1\x65", message + b"\0\0\1\x65", 1))
            stamped.stream, stamped.time_base, stamped.pts, stamped.dts = stream, packet.time_base, 0, 0
            output.mux(stamped)
    return path


@pytest.mark.parametrize(("digits", "time"), [("153045", "15:30:45"), ("00000300", "00:00:00")])
def test_avchd(tmp_path, digits, time):
    """H.264 puts a 3 after two zero bytes."""
    stamp = AVCHD_MESSAGE + bytes.fromhex(f"02 1802201207 1921{digits}")
    message = b"\0\0\0\1\x06\x05\x1f" + stamp + b"\x80"
    assert read_tags(written(tmp_path / "0.ts", "libx264", message)) == Tags(f"{DAY}T{time}", DAY)


@pytest.mark.parametrize(("name", "codec", "zone"), [("a.dv", "dvvideo", ""), ("a.wmv", "wmv2", "Z")])
@pytest.mark.usefixtures("berlin")
def test_dv_and_windows_media(tmp_path, name, codec, zone):
    video = written(tmp_path / name, codec, creation_time=f"{DAY}T15:30:45Z")
    assert read_tags(video) == Tags(f"{DAY}T15:30:45{zone}", DAY)
    assert read_tags(written(tmp_path / name, codec)) == Tags()


@pytest.mark.parametrize(
    ("name", "day"),
    [
        ("VID-20120721-WA0003.mp4", DAY),
        ("WhatsApp Video 2012-07-21 at 10.11.12.mp4", DAY),
        ("1958.07.20 seaside.mov", date(1958, 7, 20)),
        ("0c20120721f3.mp4", None),
        ("20121321.mp4", None),
        ("2012-0721.mp4", None),
    ],
)
def test_a_day_in_the_name(name, day):
    assert day_in_name(Path(name)) == day
