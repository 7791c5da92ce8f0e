"""All of Charades-STA's test queries, on stored CLIP features, as the default model's search reads them."""

from dataclasses import replace
from functools import cache, cached_property
from types import SimpleNamespace

import numpy as np

from momentfinder.base.cache import key_of, remembered
from momentfinder.datasets import read_annotations
from momentfinder.features import Features
from momentfinder.features.counterfactuals import NO_SHORTFALLS
from momentfinder.features.features import unit
from momentfinder.features.matcher import Matcher

TEXT_TOWER = "microsoft/xclip-base-patch32"  # it holds CLIP B/32's text tower, unchanged
SPLITS = ("train", "val", "test_iid", "test_ood")


class ClipText:
    """Stands in for the encoder."""

    files, fingerprint = SimpleNamespace(fingerprint=TEXT_TOWER), TEXT_TOWER

    def __init__(self):
        self._known = {}

    def sentences(self, sentences):
        if new := sorted(set(sentences) - self._known.keys(), key=lambda text: (len(text), text)):
            vectors = remembered("clip-texts", key_of(new), lambda: self._read(new))
            self._known.update(zip(new, vectors, strict=True))
        return np.array([self._known[sentence] for sentence in sentences])

    def query_warnings(self, sentence):
        return []

    def _read(self, sentences):
        import torch

        model, tokenizer = self._model
        batches = (sentences[first : first + 128] for first in range(0, len(sentences), 128))
        with torch.no_grad():
            read = (
                model.text_model(**tokenizer(batch, padding=True, return_tensors="pt")) for batch in batches
            )
            return unit(torch.cat([model.text_projection(each.pooler_output) for each in read]).numpy())

    @cached_property
    def _model(self):
        from transformers import AutoTokenizer, XCLIPModel

        return XCLIPModel.from_pretrained(TEXT_TOWER).eval(), AutoTokenizer.from_pretrained(TEXT_TOWER)


@cache
def clip_matcher(settings):
    """No blank pictures can be encoded, and the features were not taken for a caption."""
    matcher = Matcher(ClipText(), settings.changed({"blank_share": 0, "caption": "{}"}))
    matcher.leads = lambda _, vectors: np.zeros(len(vectors))  # which is on another scale for this encoder
    matcher.counterfactuals = SimpleNamespace(shortfalls=lambda *_: NO_SHORTFALLS)  # likewise
    matcher._blank = np.zeros(512, np.float32)
    return matcher


def clip_examples(data, matcher):
    """Each with its split and its video."""
    folder = data / "charades_clip"

    @cache
    def video(vid, duration):
        vectors = unit(np.load(folder / "features" / f"{vid}.npz")["features"].astype(np.float32))
        edges = np.linspace(0, duration, len(vectors) + 1)
        return replace(matcher.index(Features(vectors, edges, np.zeros(len(edges)))), id=vid)

    rows = [(split, example) for split in SPLITS for example in read_annotations(folder / f"{split}.jsonl")]
    matcher.queries([example.query for _, example in rows])
    return [(split, example, video(example.vid, example.duration)) for split, example in rows]
