"""The text of a file, in whichever encoding it was saved."""

from pathlib import Path

from momentfinder.errors import MomentFinderError, cause_of


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise MomentFinderError(f"Cannot read {path}: {cause_of(error)}.") from error
