"""Finding a video's subtitles, beside it or inside it. The parser loads only if there are any."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.files import file_of
from momentfinder.datasets.videos import VIDEO_EXTENSIONS
from momentfinder.text.transcript import Line, Transcript
from momentfinder.video.container import open_container

EXTENSIONS = (".srt", ".vtt", ".ass", ".ssa")
QUALIFIER = re.compile(r"\.[^\W\d]+(-\w+)*$")  # .en, .pt-BR, .forced


def subtitle_files(folder: Path) -> Mapping[str, list[Path]]:
    """By the name of the video that they belong to: `talk.en.srt` is `talk.mp4`'s, if not `talk.en.mp4`'s."""
    try:
        paths = sorted(folder / name for name in os.listdir(folder) if not name.startswith("."))
    except OSError:
        return {}
    videos = defaultdict(list)
    for path in paths:
        if path.suffix.lower() in VIDEO_EXTENSIONS:
            videos[path.stem].append(path.name)
            videos[path.name].append(path.name)
    owned = defaultdict(list)
    for path in paths:
        if path.suffix.lower() in EXTENSIONS:
            stem = path.stem
            while stem not in videos and QUALIFIER.search(stem):
                stem = QUALIFIER.sub("", stem)
            for name in videos.get(stem, ()):
                owned[name].append(path)
    return dict(owned)


def subtitles_of(video: Path) -> list[Path]:
    return subtitle_files(video.parent).get(file_of(video).name, [])


def read_subtitles(video: Path, files: Iterable[Path]) -> tuple[Transcript, list[str]]:
    """Of every stream and file, with a warning for each file that cannot be read."""
    sources, warnings = list(_embedded(video)), []
    for file in files:
        from momentfinder.speech.cues import read_file

        try:
            sources.append(read_file(file))
        except MomentFinderError as error:
            warnings.append(f"{error} These subtitles are not searched.")
    return Transcript.of(*sources), warnings


def _embedded(video: Path) -> Sequence[list[Line]]:
    with open_container(video) as container:
        if not container.streams.subtitles:
            return []
        from momentfinder.speech.cues import read_tracks

        return read_tracks(container, video)
