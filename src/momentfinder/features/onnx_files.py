"""What the fast runtime and the conversion for it share."""

import os
from importlib import import_module
from typing import Any

IMAGE_FILE, TEXT_FILE = "image.onnx", "text.onnx"


def onnx_runtime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
    module = import_module("onnxruntime")
    module.disable_telemetry_events()
    return module
