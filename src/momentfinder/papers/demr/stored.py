"""Reading the feature folders of Moment-DETR, UniVTG and lighthouse."""

from pathlib import Path

import numpy as np

from momentfinder.base.errors import MomentFinderError, VideoError, cause_of
from momentfinder.base.moments import Floats, Query

VIDEO_KEY, TEXT_KEY = "features", "last_hidden_state"


def read_rows(path: Path, key: str) -> Floats:
    """The [rows, width] array of a .npy file, or that under `key` in a .npz file."""
    try:
        with path.open("rb") as file:
            stored = np.load(file, allow_pickle=False)
            if not isinstance(stored, np.ndarray) and key not in stored:
                raise VideoError(f"{path} has no array named {key}, only: {', '.join(stored) or 'none'}.")
            rows = np.asarray(stored if isinstance(stored, np.ndarray) else stored[key], dtype=np.float32)
    except VideoError:
        raise
    except OSError as error:
        raise VideoError(f"Cannot read {path}: {cause_of(error)}.") from error
    except Exception as error:  # damage surfaces as almost any exception
        raise VideoError(f"{path} is damaged, or not a NumPy file of numbers. Extract it again.") from error
    if rows.ndim != 2 or not rows.size:
        raise VideoError(f"{path} has the shape {rows.shape}. It must be (rows, width).")
    if not np.isfinite(rows).all():
        raise VideoError(f"{path} contains NaN or infinite values. Extract it again.")
    return rows


def text_file(folder: Path, query: Query) -> Path | None:
    if not folder.is_dir():
        raise MomentFinderError(f"--text-features {folder} is not a folder.")
    names = (f"{prefix}{query.qid}{suffix}" for suffix in (".npz", ".npy") for prefix in ("qid", ""))
    inside = (folder / name for name in names if Path(name).name == name)
    return next((path for path in inside if path.is_file()), None)
