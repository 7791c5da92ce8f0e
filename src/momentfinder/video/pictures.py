"""From a decoded frame to the picture that a player shows."""

from functools import cache

import av
import numpy as np
from av.filter import Graph
from av.video.reformatter import ColorPrimaries, Colorspace, ColorTrc, VideoReformatter
from numpy.typing import NDArray

from momentfinder.base.moments import Floats
from momentfinder.video.layout import Crop

Pixels = NDArray[np.uint8]  # RGB, with height, width and channel as the last axes
Size = tuple[int, int]  # width, height

PLAIN_FORMATS = ("yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "nv12")
UNNAMED_MATRIX = 2
RARE_MATRICES = (8, *range(10, 18))  # YCgCo, ICtCp and others that FFmpeg's scaler refuses
HDR_TRANSFERS = (ColorTrc.ARIB_STD_B67, ColorTrc.SMPTE2084)
PAPER_WHITE = 203  # nits, after ITU-R BT.2408
KNEE = 0.5  # of paper white: what is brighter is eased towards white, and never clipped
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


class Converter:
    """Crops, scales and turns one video's frames, in standard colours and with `backdrop` behind them."""

    def __init__(self, first: av.VideoFrame, crop: Crop, backdrop: int) -> None:
        matrix = first.side_data.get("DISPLAYMATRIX")
        self._mirrored = matrix is not None and (
            np.linalg.det(np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)) < 0
        )
        self._crop, self._backdrop = crop, backdrop
        self._reformatters: dict[tuple[Size, str], VideoReformatter] = {}

    def size_of(self, frame: av.VideoFrame, pixel_aspect: float) -> Size:
        frame = self._cropped(frame)
        size = max(1, round(frame.width * pixel_aspect)), frame.height
        return size[::-1] if _quarter_turns(frame) % 2 else size

    def picture(self, frame: av.VideoFrame, size: Size, interpolation: str) -> Pixels:
        turns, matrix, hdr = _quarter_turns(frame), _matrix(frame), frame.color_trc in HDR_TRANSFERS
        transparent = frame.format.has_palette or any(part.is_alpha for part in frame.format.components)
        # A reformatter's first call is slow, and a call with other settings is a first call again.
        reformatter = self._reformatters.setdefault((size, interpolation), VideoReformatter())
        converted = reformatter.reformat(
            self._cropped(frame),
            *(size[::-1] if turns % 2 else size),
            ("rgba64le" if hdr else "rgba") if transparent else ("rgb48le" if hdr else "rgb24"),
            src_colorspace=matrix,
            dst_colorspace=matrix,
            interpolation=interpolation,
            threads=1,
        ).to_ndarray()
        picture = _tone_mapped(converted[..., :3], frame) if hdr else converted[..., :3]
        if transparent:
            opacity = converted[..., 3:] / np.float32(65535 if hdr else 255)
            picture = np.rint(picture * opacity + self._backdrop * (1 - opacity))
        return self._upright(picture, turns)

    def grey(self, frame: av.VideoFrame, size: Size) -> Pixels:
        """Most frames hold their brightness, which is 20 times quicker to copy than to convert."""
        is_plain = frame.format.name in PLAIN_FORMATS and frame.color_trc not in HDR_TRANSFERS
        if not is_plain or size != self.size_of(frame, 1):
            return grey_of(self.picture(frame, size, "BICUBIC"))
        plane = self._cropped(frame).planes[0]
        rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)
        return self._upright(rows[:, : plane.width], _quarter_turns(frame))

    def _upright(self, picture: NDArray[np.generic], turns: int) -> Pixels:
        return np.array(np.rot90(picture[:: -1 if self._mirrored else 1], turns), dtype=np.uint8, order="C")

    def _cropped(self, frame: av.VideoFrame) -> av.VideoFrame:
        left, right, top, bottom = self._crop
        width, height = frame.width - left - right, frame.height - top - bottom
        if not any(self._crop) or min(width, height) <= 0:
            return frame
        graph = filter_graph(frame, "crop", f"{width}:{height}:{left}:{top}:exact=1")
        graph.vpush(frame)
        return graph.vpull()


def grey_of(picture: Pixels) -> Pixels:
    from PIL import Image

    return np.asarray(Image.fromarray(picture).convert("L"))


def filter_graph(like: av.VideoFrame, name: str, options: str) -> Graph:
    """One of FFmpeg's filters, ready for frames of that size and format."""
    graph = Graph()
    graph.threads = 1
    source = graph.add(
        "buffer",
        f"video_size={like.width}x{like.height}:pix_fmt={like.format.name}:time_base=1/1000"
        f":colorspace={like.colorspace}:range={like.color_range}",
    )
    graph.link_nodes(source, graph.add(name, options), graph.add("buffersink")).configure()
    return graph


def _quarter_turns(frame: av.VideoFrame) -> int:
    return round(frame.rotation / 90) % 4


def _matrix(frame: av.VideoFrame) -> Colorspace | None:
    """Where FFmpeg's own choice will not do. Players take HD that names no matrix for BT.709."""
    is_hd = max(frame.width, frame.height) >= 1280 or min(frame.width, frame.height) >= 720
    if frame.colorspace in RARE_MATRICES or (frame.colorspace == UNNAMED_MATRIX and is_hd):
        return Colorspace.BT2020 if frame.color_trc in HDR_TRANSFERS else Colorspace.ITU709
    return None


def _tone_mapped(signal: NDArray[np.generic], frame: av.VideoFrame) -> Floats:
    """HDR for an ordinary screen. FFmpeg's scaler can do it, but takes seconds to prepare for each size."""
    light = _light_levels(frame.color_trc).take(signal.astype(np.uint16, copy=False))
    if frame.color_primaries != ColorPrimaries.BT709:
        light = np.maximum(light @ BT2020_TO_BT709.T, 0)
    excess = np.maximum(light - KNEE, 0)
    eased = np.minimum(light, KNEE) + (1 - KNEE) * excess / (excess + (1 - KNEE))
    return np.asarray(np.rint(255 * eased ** (1 / 2.4)))


@cache
def _light_levels(transfer: int) -> Floats:
    """The light of each 16-bit signal, with paper white at 1, after ITU-R BT.2100."""
    signal = np.linspace(0, 1, 1 << 16)
    if transfer == ColorTrc.SMPTE2084:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    return np.asarray(nits / PAPER_WHITE, np.float32)
