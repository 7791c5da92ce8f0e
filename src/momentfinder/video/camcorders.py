"""The times that AVCHD, DV and Windows Media keep where FFmpeg does not read them."""

from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

import av
from av.container import InputContainer

from momentfinder.base.files import file_of
from momentfinder.video.container import film_streams

AVCHD_MESSAGE = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM"
AVCHD_MONTH, AVCHD_TIME = 0x18, 0x19
DV_BLOCK, DV_DATE, DV_TIME = 80, 0x62, 0x63
DV_YEARS = range(1995, 2060)  # a clock that was never set lies outside
ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
FIRST_PACKETS = 5


def hidden_tags(container: InputContainer, path: Path) -> dict[str, str]:
    """Under the names that other formats give them."""
    with suppress(av.FFmpegError, OSError, ValueError, LookupError, OverflowError):
        if container.format.name == "asf":
            return {"creation_time": f"{_asf_time(path).isoformat()}Z"}
        film = film_streams(container)[0]
        codec = film.codec_context.name if film.codec_context else None
        if codec == "dvvideo" or (codec == "h264" and container.format.name == "mpegts"):
            for packet in islice(container.demux(film), FIRST_PACKETS):
                with suppress(ValueError, LookupError):
                    read = _dv_time if codec == "dvvideo" else _avchd_time
                    return {"date_recorded": read(bytes(packet)).isoformat()}
    return {}


def _avchd_time(picture: bytes) -> datetime:
    """Local, from a message in the picture stream. Its fields hold decimal digits, two to a byte."""
    message = picture[picture.index(AVCHD_MESSAGE) + len(AVCHD_MESSAGE) :].replace(b"\0\0\3", b"\0\0")
    fields = _fields(message[1 : 1 + 5 * message[0]])
    return datetime.strptime((fields[AVCHD_MONTH][1:] + fields[AVCHD_TIME]).hex(), "%Y%m%d%H%M%S")


def _dv_time(picture: bytes) -> datetime:
    """Local, from the three auxiliary blocks that follow a frame's header and subcode."""
    fields = _fields(b"".join(picture[block * DV_BLOCK :][3:78] for block in (3, 4, 5)))
    digits = bytes(
        a & b
        for a, b in zip(fields[DV_DATE][1:] + fields[DV_TIME][1:], b"\x3f\x1f\xff\x7f\x7f\x3f", strict=True)
    )
    time = datetime.strptime(digits.hex(), "%d%m%y%S%M%H")
    if time.year not in DV_YEARS:
        raise ValueError
    return time


def _asf_time(path: Path) -> datetime:
    """In UTC, from the file's properties, which count tenths of a microsecond since 1601."""
    with file_of(path).open("rb") as file:
        header = file.read(1 << 20)
    ticks = int.from_bytes(header[header.index(ASF_PROPERTIES) :][48:56], "little")
    return datetime(1601, 1, 1) + timedelta(seconds=ticks // 10**7)


def _fields(packed: bytes) -> dict[int, bytes]:
    """Each is a byte that names it, and four of data."""
    return {packed[at]: packed[at + 1 : at + 5] for at in range(0, len(packed), 5)}
