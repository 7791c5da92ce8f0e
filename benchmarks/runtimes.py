"""The default encoder on ONNX Runtime and on OpenVINO: CPU time for a frame, on one thread.

    python -m benchmarks.runtimes DATA

It needs `pip install openvino`. The runtimes take turns, frame by frame, and the median counts.
"""

import argparse
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from transformers import AutoModel

from benchmarks.archive_footage import real_videos
from momentfinder.features import Encoder, EncoderSettings, conversion
from momentfinder.features.exact import ImageTower
from momentfinder.features.features import unit
from momentfinder.video.reader import Video

FRAMES = 16


def openvino(path, precision):
    sys.modules["openvino_telemetry"] = None  # or importing it would report that
    import openvino

    options = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": precision, "ENABLE_CPU_PINNING": False}
    model = openvino.Core().compile_model(path, "CPU", options)
    return lambda pixels: model(pixels)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    videos = real_videos(parser.parse_args().data)[::11][:FRAMES]
    encoder = Encoder(EncoderSettings(runtime="fast"), "cpu")
    frames = [encoder.files.pixel_values(Video(path).pictures_at([2], (224, 224))) for path in videos]
    tower = ImageTower(AutoModel.from_pretrained(encoder.settings.name)).eval()
    torch.set_num_threads(1)
    with TemporaryDirectory() as folder, torch.no_grad():
        with conversion._quiet():
            conversion._export(tower, {"pixels": torch.tensor(frames[0])}, plain := Path(folder, "fp32.onnx"))
        runtimes = {
            "PyTorch, fp32": lambda pixels: tower(torch.tensor(pixels)).numpy(),
            "OpenVINO, bf16": openvino(plain, "bf16"),
            "ONNX Runtime, 8-bit": encoder._runtime.images,
        }
        seconds, vectors = ({name: [] for name in runtimes} for _ in range(2))
        for pixels in frames:
            for name, run in runtimes.items():
                began = time.process_time()
                vectors[name].append(unit(run(pixels)[0]))
                seconds[name].append(time.process_time() - began)
    for name in runtimes:
        cosine = np.multiply(vectors[name], vectors["PyTorch, fp32"]).sum(axis=1).mean()
        print(f"{name}: {np.median(seconds[name]):.3f} CPU-s a frame; mean cosine to the first {cosine:.4f}")


if __name__ == "__main__":
    main()
