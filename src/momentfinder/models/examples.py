"""An example in place of words, or beside them: a picture, or a time in a video."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from momentfinder.base.errors import MomentFinderError, cause_of
from momentfinder.base.files import file_of
from momentfinder.base.moments import Floats, Span, clock
from momentfinder.datasets.times import parse_span, parse_time
from momentfinder.features.encoder import Encoder
from momentfinder.features.features import unit
from momentfinder.regions.background import Background
from momentfinder.regions.cropping import cropped
from momentfinder.video.reader import Video

if TYPE_CHECKING:
    from PIL.Image import Image

Like = str | os.PathLike[str] | Floats  # a file as `--like` names it, or frames that are encoded already
CONTEXT = 15  # seconds on each side, from which its background is told
STILLS = 6  # of a span, or of a whole video


def example_vector(like: Like, encoder: Encoder) -> tuple[float, ...]:
    """What `Query.like` takes."""
    if not isinstance(like, np.ndarray):
        like = _looks(like, encoder)
    return tuple(unit(like.mean(axis=0)).tolist())


def as_shown(photo: "Image") -> "Image":
    """Upright, and in RGBA."""
    from PIL import ImageOps

    if (photo := ImageOps.exif_transpose(photo)).mode.startswith("I;16"):  # `convert` would clip it to white
        photo = photo.convert("I").point(lambda value: value / 257)
    return photo.convert("RGBA")


def _looks(like: str | os.PathLike[str], encoder: Encoder) -> Floats:
    """From `PICTURE`, `VIDEO`, `VIDEO@TIME` or `VIDEO@START-END`."""
    name, _, when = os.fspath(like).rpartition("@")
    whole, side = Path(like).expanduser(), encoder.files.side
    if name and not os.path.exists(whole):
        return _stills(Path(name).expanduser(), when, encoder)
    from PIL import Image, UnidentifiedImageError

    try:
        with Image.open(file_of(whole)) as opened:
            picture = as_shown(opened).resize((side, side))
    except UnidentifiedImageError:
        if whole.suffix.lower() in (".heic", ".heif"):  # FFmpeg would take it for a broken video
            raise MomentFinderError(
                f"{whole} is a HEIC photo, which cannot be read. Save it as JPEG."
            ) from None
        return _stills(whole, None, encoder)
    except (OSError, Image.DecompressionBombError) as error:
        raise MomentFinderError(f"Cannot read the example {whole}: {cause_of(error)}.") from error
    on_white = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    return encoder.pictures(np.array([on_white]))


def _stills(path: Path, when: str | None, encoder: Encoder) -> Floats:
    """Of each: the largest thing that stands out from the seconds around it, or else the whole frame."""
    video = Video(path)
    duration = video.rough_duration or video.scan().duration
    start, end = (0.0, duration) if when is None else _span(path, when)
    if start > min(end, duration):
        raise MomentFinderError(f"{path} lasts {clock(duration)}, and has nothing at {when}.")
    times = start + (min(end, duration) - start) * (np.arange(STILLS) + 0.5) / STILLS
    times, side = np.unique(times), encoder.files.side
    around = np.linspace(max(start - CONTEXT, 0), min(end + CONTEXT, duration), 16)
    moments = np.union1d(around, times)
    pictures = video.pictures_at(moments, (side, side))
    boxes, wanted = Background().boxes(list(pictures)), moments.searchsorted(times)
    for number in (number for number in wanted if boxes[number]):
        [full_size] = video.pictures_at([moments[number]], video.size)
        [pictures[number]] = cropped(full_size, boxes[number][:1], side)
    return encoder.pictures(pictures[wanted])


def _span(path: Path, when: str) -> Span:
    try:
        return parse_span(when) if "-" in when else (parse_time(when, {"."}),) * 2
    except ValueError as error:
        raise MomentFinderError(f"{path}@{when} names no time. Write it as @1:23.5 or @80-85.") from error
