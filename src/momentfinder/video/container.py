"""Opening a name as one local media file, and finding its picture there."""

import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition

from momentfinder.base.errors import VideoError, cause_of
from momentfinder.base.files import file_of, stream_number

# FFmpeg would follow playlists and URLs, and draw a text file as video. It takes these two lists and an
# open file object, together, to stop that.
LOCAL_ONLY = {
    "protocol_whitelist": "none",
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,mpegvideo,dv,rm,gif,flv,asf,ogg,mxf,h264,hevc,dhav,wtv",
}
FOLLOW_MOVES = {"merge_pmt_versions": "1"}  # a broadcast's stream goes on when it moves to another PID
STILLS = Disposition.attached_pic | Disposition.timed_thumbnails
URL = re.compile(r"\b[a-z]{3,5}:/")  # as a path holds it, with one slash
LONGEST_REAL_GAP = 10.0  # seconds; where a format's clock may jump, a longer step is a jump


def require_file(path: Path) -> None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        status = None
    except OSError as error:
        raise VideoError(f"Cannot read {path}: {cause_of(error)}.") from error
    if status and stat.S_ISDIR(status.st_mode):
        raise VideoError(f"{path} is a folder. Name one video in it, or use `index` and `search`.")
    if not status and URL.search(path.as_posix()):
        raise VideoError(f"{path}: no such file. A URL cannot be searched; download the video first.")
    if not status:
        raise VideoError(f"{path}: no such file.")
    if not stat.S_ISREG(status.st_mode):
        raise VideoError(f"{path} is a pipe or a device. Save the video as a file first.")
    if status.st_size == 0:
        raise VideoError(f"{path} is empty. Copy or download it again.")


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    path = file_of(path)
    require_file(path)
    try:
        file = path.open("rb")
    except OSError as error:
        raise VideoError(f"Cannot read {path}: {cause_of(error)}.") from error
    with file:
        try:
            options = LOCAL_ONLY | FOLLOW_MOVES
            container = av.open(file, "r", container_options=options, metadata_errors="replace")
        except (av.FFmpegError, OSError) as error:
            raise VideoError(
                f"{path} is not a video that can be read: it is another kind of file, or damaged, "
                "or a recording that was never finished."
            ) from error
        try:
            with container:
                yield container
        except OSError as error:  # a bad sector, or a drive pulled out
            raise VideoError(f"Cannot read {path}: {cause_of(error)}.") from error


def film_streams(container: InputContainer) -> list[av.VideoStream]:
    """The moving pictures, which cover art is not."""
    return [stream for stream in container.streams.video if not stream.disposition & STILLS]


def film_stream(container: InputContainer, path: Path) -> av.VideoStream:
    """The one that the name asks for, or else the one that a player would choose."""
    films, number = film_streams(container), stream_number(path)
    if not films:
        raise VideoError(f"{path} has no video, only sound or other data.")
    if number is not None and not 1 <= number <= len(films):
        raise VideoError(f"{file_of(path)} has no video #{number}: they run from #1 to #{len(films)}.")
    best = container.streams.best("video")
    stream = films[number - 1] if number else next((film for film in films if film is best), films[0])
    if stream.codec_context is None:
        raise VideoError(f"{path} uses a video codec that cannot be decoded. Convert it to H.264.")
    return stream


def can_seek(container: InputContainer, duration: float | None) -> bool:
    """A clock that may jump has not, if its ends lie as far apart as the video is known to last."""
    if container.format.name in ("mpegts", "mpeg"):
        return duration is not None and abs((container.duration or 0) / av.time_base - duration) < 1
    return container.format.name.startswith(("mov", "matroska", "avi", "flv", "asf", "mxf"))


def seek_before(container: InputContainer, time: float) -> bool:
    """Whether it worked. Formats without an index land between keyframes, so they get a head start."""
    time -= LONGEST_REAL_GAP if clock_may_jump(container) else 0
    try:
        if time > 0:
            container.seek(int(time * av.time_base) + (container.start_time or 0))
    except av.FFmpegError:
        return False
    return True


def clock_may_jump(container: InputContainer) -> bool:
    return Flags.ts_discont in Flags(container.format.flags)


def stated_end(container: InputContainer, stream: av.VideoStream) -> float | None:
    """When the file's header says that the picture ends, if it says so reliably."""
    if clock_may_jump(container) or stream.time_base is None:
        return None
    origin = (container.start_time or 0) / av.time_base
    if container.format.name == "avi" and stream.frames:  # FFmpeg shortens a cut AVI's duration, not this
        return float(stream.frames * stream.time_base)
    if stream.duration and container.format.name != "asf":  # ASF gives every stream the longest one's length
        return float(((stream.start_time or 0) + stream.duration) * stream.time_base) - origin
    try:
        hours, minutes, seconds = map(float, stream.metadata.get("DURATION", "").split(":"))
    except ValueError:
        alone = len(container.streams) == 1
        return container.duration / av.time_base if container.duration and alone else None
    return 3600 * hours + 60 * minutes + seconds - origin
