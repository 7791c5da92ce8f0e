"""RapidOCR's two steps: where the lines of text lie, and what one line says."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from momentfinder.base.errors import MomentFinderError, cause_of
from momentfinder.features.encoder_files import onnx_runtime
from momentfinder.features.fast import thread_count
from momentfinder.video.reader import Pixels

MODELS = {"Det": "PP-OCRv6_det_small.onnx", "Rec": "PP-OCRv6_rec_small.onnx"}  # they come in its package
SURE = 0.8  # the mean probability of a line's characters, under which it is taken for a pattern


class Ocr:
    def __init__(self) -> None:
        onnx_runtime()  # turns its telemetry off
        from rapidocr import RapidOCR

        settings: dict[str, Any] = {
            # Without a path, it would download a model whose checksum it does not expect.
            **{f"{step}.model_path": str(files("rapidocr") / "models" / MODELS[step]) for step in MODELS},
            "Global.log_level": "critical",
            "Global.use_cls": False,
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Det.limit_type": "max",
            "Det.limit_side_len": 4096,
            "Rec.rec_img_shape": [3, 48, 48],  # or it pads a short line, and takes as long as for a long one
            "EngineConfig.onnxruntime.intra_op_num_threads": thread_count(),
        }
        # Two, since each remembers which steps it was last asked for.
        self._finder = RapidOCR(params=settings | {"Global.use_rec": False})
        self._reader = RapidOCR(params=settings | {"Global.use_det": False})

    def lines(self, grey: Pixels) -> NDArray[np.float32]:
        """The four corners of each, clockwise from its top left. The sides must be multiples of 32."""
        corners = self._run(self._finder, grey).boxes
        return np.empty((0, 4, 2), np.float32) if corners is None else np.asarray(corners, np.float32)

    def text(self, grey: Pixels) -> str:
        """Of a picture of one line. Empty if it cannot be read."""
        read = self._run(self._reader, grey)
        return " ".join(read.txts[0].split()) if read.txts and read.scores[0] >= SURE else ""

    def _run(self, step: Any, grey: Pixels) -> Any:
        try:
            return step(np.ascontiguousarray(grey))
        except Exception as error:  # its errors share no narrower class
            raise MomentFinderError(
                f"Cannot read the text on screen: {cause_of(error).rstrip('.')}. "
                "Install rapidocr again, or pass --set screen_text=false."
            ) from error


@cache
def ocr() -> Ocr:
    return Ocr()
