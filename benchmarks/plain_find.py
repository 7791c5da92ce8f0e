"""The baseline for speed: SigLIP 2 through plain transformers, in fp32, on one frame a second.

    python -m benchmarks.plain_find QUERY [VIDEO]

Without a video it only loads the model and encodes the query.
"""

import json
import sys
import time

import av
import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

NAME = "google/siglip2-base-patch16-224"


def pictures(path):
    with av.open(path) as container:
        container.streams.video[0].thread_type = "AUTO"
        due = 0.5
        for frame in container.decode(video=0):
            if frame.time >= due:
                due += 1
                yield frame.to_ndarray(width=224, height=224, format="rgb24")


@torch.inference_mode()
def main(query, video=None):
    model = AutoModel.from_pretrained(NAME, local_files_only=True).eval()
    tokenizer = AutoTokenizer.from_pretrained(NAME, local_files_only=True)
    ids = tokenizer([query.lower()], padding="max_length", max_length=64, return_tensors="pt").input_ids
    text = model.get_text_features(input_ids=ids).pooler_output
    began, best = time.perf_counter(), None
    if video:
        batches = torch.from_numpy(np.stack(list(pictures(video)))).permute(0, 3, 1, 2).split(8)
        vectors = [model.get_image_features(pixel_values=b / 127.5 - 1).pooler_output for b in batches]
        best = int(torch.cosine_similarity(torch.cat(vectors), text).argmax())
    print(json.dumps({"best_second": best, "video_seconds": time.perf_counter() - began}))


if __name__ == "__main__":
    main(*sys.argv[1:])
