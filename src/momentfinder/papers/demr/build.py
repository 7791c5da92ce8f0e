"""A new DEMR for a training set, or a trained one from its folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from momentfinder.base.devices import pick_device
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.hub import fetch_folder
from momentfinder.base.moments import Floats
from momentfinder.base.progress import warn
from momentfinder.base.settings import RunOptions
from momentfinder.features.features import unit
from momentfinder.models.folder import read_config
from momentfinder.papers.demr.config import DemrConfig, Fitted, Trained
from momentfinder.papers.demr.grounder import Demr
from momentfinder.papers.demr.guided import GuidedDemr
from momentfinder.papers.demr.masking import Masker
from momentfinder.papers.demr.reader import FeatureReader, stream_folders
from momentfinder.papers.demr.text_encoder import Sentence, TextEncoder
from momentfinder.papers.demr.texts import stored_words, text_folder
from momentfinder.papers.language.nouns import best_noun_finder
from momentfinder.papers.trainable import Sample
from momentfinder.search.grounding import Stages, StoredFeatures


def build(config: DemrConfig, train: Sequence[Sample], device: torch.device) -> Demr:
    source = train[0].source
    reader = FeatureReader(config.video, str(device))
    video: dict[str, Any]
    if isinstance(source, StoredFeatures):
        if config.guided or not config.text_encoder:
            raise MomentFinderError(
                "This recipe needs --videos. With --features, use a recipe such as demr-small."
            )
        video = {"clip_seconds": source.clip_seconds or config.video.clip_seconds}
    else:
        video = {"encoder": reader.encoder.settings}
    streams = reader.read(source).streams
    text_width, encodes_text = (
        _text_source(config, train, device) if config.text_encoder else (streams[0], True)
    )
    finder = best_noun_finder()
    masker = Masker([sample.query.text for sample in train], config.masking, finder)
    fitted = Fitted(
        streams=streams,
        stream_folders=stream_folders(source),
        stored_video=isinstance(source, StoredFeatures),
        text_width=text_width,
        stored_text=text_folder(source) is not None,
        encodes_text=encodes_text,
        noun_finder=finder,
        vocabulary=tuple(masker.vocabulary),
    )
    changes: dict[str, Any] = {"video": config.video.model_copy(update=video), "fitted": fitted}
    if config.text_encoder and (folder := Path(config.text_encoder).expanduser()).is_dir():
        changes["text_encoder"] = str(folder.resolve())
    return _kind(config)(Trained(**(dict(config) | changes)), device, masker)


def stored_config(name: str, folder: Path) -> Trained:
    return read_config(folder, Trained)


def load(name: str, config: Trained, options: RunOptions) -> Stages:
    folder = fetch_folder(name)
    runtime = stored_config(name, folder).video.encoder.runtime
    if not config.fitted.stored_video and (options.runtime or config.video.encoder.runtime) != runtime:
        warn(f"{folder} was trained with runtime={runtime}, so it ignores any other runtime.")
    model = _kind(config)(config.changed({"runtime": runtime}), pick_device(options.device))
    model.restore(folder)
    model.whole_videos = options.whole_videos
    return Stages(model.eval())


def _kind(config: DemrConfig) -> type[Demr]:
    return GuidedDemr if config.guided else Demr


def _text_source(config: DemrConfig, train: Sequence[Sample], device: torch.device) -> tuple[int, bool]:
    """The width of the text features, and whether the text encoder can make them."""
    name, folder = config.text_encoder, text_folder(train[0].source)
    if folder is None:
        words = TextEncoder(name, str(device)).encode_cached([Sentence(train[0].query.text)])
        return words[0].states.shape[1], True
    for sample in train:
        if (states := stored_words(sample.source, sample.query)) is not None:
            same = _reproduces(name, sample.query.text, states, device)
            if not same:
                warn(
                    f"The text encoder {name} is unavailable or does not reproduce the features in {folder}. "
                    "So every query needs a file there, and stage 1 sees only the words before a masked noun."
                )
            return states.shape[1], same
    qid = train[0].query.qid
    raise MomentFinderError(f"{folder} has no features for these queries, such as qid{qid}.npz or {qid}.npz.")


def _reproduces(name: str, text: str, stored: Floats, device: torch.device) -> bool:
    try:
        made = TextEncoder(name, str(device)).encode_cached([Sentence(text)])[0].states.astype(float)
    except MomentFinderError:
        return False
    return made.shape == stored.shape and bool((unit(made) * unit(stored)).sum(1).min() > 0.99)
