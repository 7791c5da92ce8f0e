"""The encoder on a CPU, in ONNX Runtime. It needs no PyTorch."""

import ctypes
import os
import platform
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from momentfinder.base.cache import key_of
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.extras import has_extra, require_extra
from momentfinder.base.moments import Floats
from momentfinder.features.converted import converted, discard
from momentfinder.features.encoder_files import EncoderFiles, onnx_runtime
from momentfinder.features.tokens import TokenIds

IMAGE_FILE, TEXT_FILE = "image.onnx", "text.onnx"
WORD_TABLE = "text_model.embeddings.token_embedding.weight"


def runs_on_cpu(device: str) -> bool:
    """Whether `device` means the CPU. PyTorch is slow to import, so it is asked only if a GPU may exist."""
    if device == "cpu" or (device == "auto" and not (_may_have_gpu() and has_extra("train"))):
        return True
    if device.partition(":")[0] not in ("auto", "cpu", "cuda", "mps"):
        raise MomentFinderError(
            f"--device {device} is not available here. Name auto, cpu, cuda, cuda:N or mps."
        )
    require_extra("train", f"--device {device}")
    from momentfinder.base.devices import pick_device

    return pick_device(device).type == "cpu"


def thread_count() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (int(asked) if asked.isdecimal() else cores) or 1


class FastRuntime:
    """Pictures are encoded in 8-bit integers or in fp32, and sentences always in fp32."""

    def __init__(self, files: EncoderFiles, eight_bit: bool = True) -> None:
        self._files, self._eight_bit = files, eight_bit
        self._key = key_of(files.fingerprint) if eight_bit else key_of(files.fingerprint, "fp32")

    def images(self, pixels: Floats) -> Floats:
        # One image a thread keeps every core busy, and no image's rounding depends on its neighbours.
        session = self._image_session
        with ThreadPoolExecutor(thread_count()) as pool:
            return np.concatenate(list(pool.map(lambda one: self._run(session, pixels=one[None]), pixels)))

    def texts(self, ids: TokenIds) -> Floats:
        run, words = partial(self._run, self._text_session), partial(self._files.weights.rows, WORD_TABLE)
        return np.concatenate([run(ids=row[None], rows=words(row.tolist())[None]) for row in ids])

    @cached_property
    def _image_session(self) -> Any:
        return self._open(IMAGE_FILE, threads=1, prepack=True)

    @cached_property
    def _text_session(self) -> Any:
        return self._open(TEXT_FILE, threads=thread_count(), prepack=False)

    def _open(self, file: str, threads: int, prepack: bool) -> Any:
        runtime = onnx_runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_session_config_entry("session.disable_prepacking", "0" if prepack else "1")

        def start() -> Any:
            folder = converted(self._files.name, self._key, self._convert)
            return runtime.InferenceSession(folder / file, options, providers=["CPUExecutionProvider"])

        try:
            return start()
        except MomentFinderError:
            raise
        except Exception:  # made for another ONNX Runtime; its errors share no narrower class
            discard(self._key)
            return start()

    def _convert(self, folder: Path) -> None:
        from momentfinder.features.conversion import write_image_graph, write_text_graph

        write_image_graph(self._files, folder / IMAGE_FILE, self._eight_bit)
        write_text_graph(self._files, folder / TEXT_FILE)

    def _run(self, session: Any, **inputs: Any) -> Floats:
        used = {wanted.name: inputs[wanted.name] for wanted in session.get_inputs()}
        vectors = np.asarray(session.run(None, used)[0])
        if not np.isfinite(vectors).all():  # a failing disk changes no date, so no checksum is taken again
            discard(self._key)
        return vectors


def _may_have_gpu() -> bool:
    if platform.system() == "Darwin":
        return platform.machine() == "arm64"
    try:
        ctypes.CDLL("nvcuda.dll" if platform.system() == "Windows" else "libcuda.so.1")
    except OSError:
        return os.path.exists("/dev/kfd")  # AMD's cards
    return True
