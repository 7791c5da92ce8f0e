"""The default grounder, which needs no training. This package is also its model folder."""

from pathlib import Path

from momentfinder.base.settings import RunOptions
from momentfinder.features import Encoder
from momentfinder.models.folder import read_config
from momentfinder.rerank.careful import CarefulReranker
from momentfinder.rerank.served.reranker import ServedReranker
from momentfinder.search.config import Config
from momentfinder.search.grounding import Stages
from momentfinder.search.span_model import SpanModel

__all__ = ["Config", "load", "stored_config"]


def stored_config(name: str, folder: Path) -> Config:
    return read_config(folder, Config)


def load(name: str, config: Config, options: RunOptions) -> Stages:
    encoder = config.encoder.changed({"runtime": options.runtime or config.encoder.runtime})
    grounder = SpanModel(config, Encoder(encoder, options.device))
    return Stages(
        grounder, careful=(CarefulReranker(config.careful, options.device), ServedReranker(config.careful))
    )
