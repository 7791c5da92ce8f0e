"""RapidOCR's two steps: where the lines of text lie, and what one line says."""

from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from momentfinder.base.errors import MomentFinderError, cause_of
from momentfinder.features.encoder_files import onnx_runtime
from momentfinder.features.fast import thread_count
from momentfinder.video.reader import Pixels

DETECTOR, RECOGNISER = "PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx"  # they come in its package
SURE = 0.8  # the mean probability of a line's characters, under which it is taken for a pattern


class Ocr:
    """Each model is loaded when it is first needed."""

    def lines(self, grey: Pixels) -> NDArray[np.float32]:
        """The four corners of each, clockwise from its top left. The sides must be multiples of 32."""
        corners = self._detector(np.dstack([grey] * 3)).boxes
        return np.empty((0, 4, 2), np.float32) if corners is None else np.asarray(corners, np.float32)

    def text(self, grey: Pixels) -> str:
        """Of a picture of one line. Empty if it cannot be read."""
        recogniser = self._recogniser
        from rapidocr.ch_ppocr_rec import TextRecInput

        read = recogniser(TextRecInput(np.dstack([grey] * 3)))
        return " ".join(read.txts[0].split()) if read.scores[0] >= SURE else ""

    @cached_property
    def _detector(self) -> Any:
        settings = _settings(DETECTOR, limit_type="max", limit_side_len=4096)
        from rapidocr.ch_ppocr_det import TextDetector

        return TextDetector(settings)

    @cached_property
    def _recogniser(self) -> Any:
        # At its usual width of 320, a short line is padded and takes as long as a long one.
        settings = _settings(
            RECOGNISER, rec_img_shape=[3, 48, 48], rec_batch_num=1, lang_type="ch", font_path=None
        )
        from rapidocr.ch_ppocr_rec import TextRecognizer

        return TextRecognizer(settings)


@cache
def ocr() -> Ocr:
    return Ocr()


def _settings(model: str, **own: Any) -> Any:
    """With a session of ours it can download nothing, and its idle threads leave the cores to the encoder."""
    runtime = onnx_runtime()  # before RapidOCR imports it, so that its telemetry is off
    from omegaconf import DictConfig
    from rapidocr import EngineType
    from rapidocr.utils.log import logger

    logger.setLevel("CRITICAL")
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = thread_count(), 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        path = str(files("rapidocr") / "models" / model)
        session = runtime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors share no narrower class
        raise MomentFinderError(
            f"Cannot load RapidOCR's {model}: {cause_of(error).rstrip('.')}. "
            "Install rapidocr again, or pass --set screen_text=false."
        ) from error
    settings = {"engine_type": EngineType.ONNXRUNTIME, "session": session, **own}
    return DictConfig(settings, flags={"allow_objects": True})
