"""What else a file holds beside one picture stream, and what belongs with it."""

import re
from dataclasses import dataclass
from threading import Lock
from typing import Self

import av
import av.logging
from av.container import InputContainer

from momentfinder.video.container import film_streams

Crop = tuple[int, int, int, int]  # pixels hidden at the left, right, top and bottom

_logging = Lock()


@dataclass(frozen=True)
class Layout:
    film: str  # its number among the picture streams, and its title if it has one
    other_films: list[str]
    sounds: list[int]  # the indices of its sound streams, the usual one first
    programme: list[int]  # those and its own, which share a clock
    crop: Crop

    @classmethod
    def of(cls, container: InputContainer, film: av.VideoStream) -> Self:
        description = _description(container)
        programmes = re.split(r"^ +(?:Program \d+|No Program)", description, flags=re.MULTILINE)

        def programme_of(stream: av.stream.Stream) -> str:
            return next((text for text in programmes if f"\n  Stream #0:{stream.index}[" in text), "")

        def label(number: int, stream: av.VideoStream) -> str:
            channel = re.findall(r"service_name +: (.+)", programme_of(stream))
            titles = (*channel, stream.metadata.get("title"), stream.metadata.get("handler_name"))
            title = next((title.strip() for title in titles if title and "Handler" not in title), None)
            return f"{number} ({title})" if title else str(number)

        labels = {
            stream.index: label(number, stream)
            for number, stream in enumerate(film_streams(container), 1)
            if stream is film or (stream.codec_context and stream.width and stream.frames != 1)
        }
        best, own = container.streams.best("audio"), programme_of(film)
        sounds = [
            stream.index
            for stream in sorted(container.streams.audio, key=lambda stream: stream is not best)
            if not labels.keys() - {film.index} or not own or f"Stream #0:{stream.index}[" in own
        ]
        crop = _crop(description, film)
        return cls(labels.pop(film.index), list(labels.values()), sounds, [film.index, *sounds], crop)


def _crop(description: str, film: av.VideoStream) -> Crop:
    about = re.search(rf"^  Stream #0:{film.index}\D.*(\n    .*)*", description, re.MULTILINE)
    if found := about and re.search(r"^ +Frame Cropping: (\d+)/(\d+)/(\d+)/(\d+)$", about[0], re.MULTILINE):
        left, right, top, bottom = map(int, found.groups())
        return left, right, top, bottom
    return 0, 0, 0, 0


def _description(container: InputContainer) -> str:
    """FFmpeg's account of the file, given through its log. PyAV shows programmes and crops nowhere else."""
    with _logging:
        level, skips = av.logging.get_level(), av.logging.get_skip_repeated()
        av.logging.set_skip_repeated(False)
        av.logging.set_level(av.logging.INFO)
        try:
            return str(container.dumps_format())  # type: ignore[attr-defined]
        finally:
            av.logging.set_level(level)
            av.logging.set_skip_repeated(skips)
