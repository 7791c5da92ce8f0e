"""The text of a user's file."""

from pathlib import Path

import chardet

from momentfinder.errors import MomentFinderError, cause_of
from momentfinder.progress import warn

MAX_BYTES = 10**9


def read_text(path: Path) -> str:
    """The whole file, with plain newlines and no byte-order marks."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise MomentFinderError(f"{path} is over the limit of 1 GB. Split it into several files.")
        raw = path.read_bytes()
        found = chardet.detect(raw, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=MAX_BYTES)
        if not (encoding := found["encoding"]) or "\0" in (text := raw.decode(encoding)):
            raise MomentFinderError(f"{path} is not a text file, or is damaged. Save it as UTF-8 text.")
    except (OSError, UnicodeError) as error:
        raise MomentFinderError(f"Cannot read {path}: {cause_of(error)}.") from error
    if not encoding.lower().startswith(("utf", "ascii")):
        warn(f"{path} is not UTF-8 and was read as {encoding}. If its letters are wrong, save it as UTF-8.")
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
