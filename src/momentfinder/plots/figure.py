"""The style that all figures share. They are drawn without a display and saved atomically."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.files import atomic

FORMATS = (".png", ".jpg", ".jpeg", ".svg", ".pdf")
BLUE, ORANGE, GREEN, GREY = "#2563eb", "#ea580c", "#15803d", "#6b7280"
STYLE: Any = {
    "text.parse_math": False,  # a query may hold dollar signs
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, "#9333ea", "#0891b2", GREY]),
    "legend.frameon": False,
}


def check_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise MomentFinderError(f"Cannot draw {path}: its name must end in one of {', '.join(FORMATS)}.")


@contextmanager
def figure(path: Path, width: float, height: float) -> Iterator[Figure]:
    """A figure of that many inches, saved to `path` when the block ends."""
    check_format(path)
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        canvas = Figure(figsize=(width, height), layout="constrained")
        yield canvas
        with atomic(path) as draft:
            canvas.savefig(draft, dpi=130)
