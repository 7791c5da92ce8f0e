"""DEMR behind the grounder and training interfaces."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy.special import expit

from momentfinder.base.candidate import Candidate
from momentfinder.base.moments import Floats, Query, Relevance
from momentfinder.calibration.presence import PresenceFit, absent_pairs
from momentfinder.features import Features
from momentfinder.papers.demr import objective
from momentfinder.papers.demr.batches import (
    IGNORED,
    Labels,
    NetworkInputs,
    make_inputs,
    make_labels,
    training_window,
)
from momentfinder.papers.demr.config import Trained
from momentfinder.papers.demr.decoding import Choice, ClipPredictions, ranked
from momentfinder.papers.demr.inspection import boundary_errors, evidence_by_error
from momentfinder.papers.demr.masking import Masker
from momentfinder.papers.demr.network import Located, Network
from momentfinder.papers.demr.text_encoder import Words
from momentfinder.papers.demr.texts import TextReader
from momentfinder.papers.demr.videos import VideoFeatures, whitening_map
from momentfinder.papers.demr.windows import propose
from momentfinder.papers.trainable import Losses, Sample, Trainable, by_source
from momentfinder.search.grounding import Grounding, VideoSource

Batch = tuple[NetworkInputs, Labels, Any]

MISS_RATE = 0.1
MOST_FALSE_ALARMS = 0.5  # beyond this, `found` would mislead
BEST_CLIPS = 3


class Demr(Trainable):
    stages = ("reconstruction", "grounding")
    whitening: torch.Tensor
    whole_videos = False  # if true and there is no `max_clips`, long videos are not split into windows

    def __init__(self, config: Trained, device: torch.device, masker: Masker | None = None) -> None:
        super().__init__()
        self.config, self.masker, self.reconstructing = config, masker, False
        self.network = Network(config).to(device)
        self.network.fusion.read_only("video")
        self.videos = VideoFeatures(config, str(device))
        self.texts = TextReader(config, self.videos.reader, str(device))
        if components := config.video.components:
            width = sum(config.fitted.streams)
            self.register_buffer("whitening", torch.zeros(width, min(components, width)))
            self.register_load_state_dict_post_hook(_use_whitening)  # type: ignore[no-untyped-call]

    def prepare(self, train: Sequence[Sample], val: Sequence[Sample]) -> None:
        sources, self.whole_videos = list(by_source(train)), True
        if self.config.video.components:
            matrix = whitening_map(self.videos.each_raw(sources), self.config.video)
            self.whitening.copy_(torch.from_numpy(matrix))
            _use_whitening(self)
        lengths = self.videos.keep([*train, *val])
        self._fit(longest=max(lengths[source] for source in sources))
        self.texts.keep_plain([(sample.source, sample.query) for sample in (*train, *val)])

    def learnt(self) -> set[str]:
        return set(self.state_dict())

    def begin(self, stage: str) -> None:
        """Stage 1 trains query reconstruction; stage 2 freezes its head and trains the others."""
        self.reconstructing = first = stage == "reconstruction"
        network = self.network.requires_grad_(True)
        network.fusion.read_only("text" if first else "video")
        network.reconstruction.requires_grad_(first)
        network.moments.requires_grad_(not first)
        network.evidence.requires_grad_(not first and self.config.evidential.objective != "none")
        if first and self.masker:
            self.texts.keep(self.masker.sentences)

    def collate(self, samples: Sequence[Sample], draws: Sequence[np.random.Generator]) -> Batch:
        settings, pairs = self.config.video, list(zip(samples, draws, strict=True))
        windows = [training_window(self.seen(sample), sample, settings, draw) for sample, draw in pairs]
        queries = self.texts.read([(sample.source, sample.query) for sample in samples])
        hidden = [np.full(len(words.states), IGNORED) for words in queries]
        for row, (sample, draw) in enumerate(pairs if self.reconstructing else ()):
            if self.masker and (masked := self.masker.draw(sample.query.text, draw)):
                queries[row] = words = self.texts.read_masked((sample.source, sample.query), masked)
                hidden[row] = np.full(len(words.states), IGNORED)
                hidden[row][list(words.blanks)] = self.masker.answers(masked)[: len(words.blanks)]
        labels = make_labels(windows, samples, hidden, settings, draws)
        return make_inputs(windows, queries, settings), labels, self.extras(samples, windows)

    def forward(self, batch: Batch) -> Losses:
        (inputs, labels, _), config = batch, self.config
        fused = self.network.fuse(inputs)
        terms = objective.saliency_terms(fused, inputs.clips, labels, config.losses)
        if self.reconstructing:
            logits = self.network.reconstruction(fused.text[labels.hidden != IGNORED])
            terms["reconstruction"] = objective.reconstruction_loss(logits, labels.hidden)
        else:
            located = self.network.locate(inputs, fused)
            terms |= objective.contrast_terms(fused, labels, config.losses)
            terms |= objective.moment_terms(located, inputs.clips, labels, config.losses)
            located, more = self.refine(located, batch)
            terms |= more | objective.evidential_terms(located, inputs.clips, labels, config)
        return Losses(torch.stack(list(terms.values())).sum(), terms)

    def features(self, source: VideoSource) -> Features:
        return self.videos.raw(source)

    def propose(
        self,
        source: VideoSource,
        queries: Sequence[Query],
        features: Features | None = None,
        words: Sequence[Words] | None = None,
    ) -> tuple[Features, list[ClipPredictions]]:
        """Every clip's raw answer to each query. An analysis may give altered `features` or `words`."""
        clips = self.videos.read(source) if features is None else self.videos.whitened(features)
        return clips, self.propose_in(clips, words or self.texts.read([(source, query) for query in queries]))

    def propose_in(self, clips: Features, words: Sequence[Words]) -> list[ClipPredictions]:
        whole = self.whole_videos or self.config.fitted.stored_video
        length = self.config.video.max_clips or (None if whole else self.config.fitted.longest)
        return propose(self.network, clips, words, length)

    def survey(self, samples: Sequence[Sample]) -> Iterator[tuple[Sample, Features, ClipPredictions]]:
        """`propose` for labelled samples, a video at a time."""
        for source, asked in by_source(samples).items():
            clips, answers = self.propose(source, [sample.query for sample in asked])
            yield from ((sample, clips, answer) for sample, answer in zip(asked, answers, strict=True))

    def ground(
        self,
        source: VideoSource,
        queries: Sequence[Query],
        top: int,
        features: Features | None = None,
        words: Sequence[Words] | None = None,
    ) -> list[Grounding]:
        clips, answers = self.propose(source, queries, features, words)
        return [self._grounding(clips, *each, top) for each in zip(queries, answers, strict=True)]

    def inspect(self, val: Sequence[Sample]) -> dict[str, Any]:
        return evidence_by_error(boundary_errors(self.survey(val), self.config.decoding))

    def conclude(self, val: Sequence[Sample]) -> None:
        there = [sample for sample in val if sample.windows]
        pairs = absent_pairs([sample.vid for sample in there], [sample.query.text for sample in there])
        made_up = [replace(there[host], query=there[row].query, windows=()) for row, host in pairs]
        if len(asked := [*val, *made_up]) > len(there):
            seen = [(_signs(predicted), bool(sample.windows)) for sample, _, predicted in self.survey(asked)]
            signs, occurs = (np.array(column, float) for column in zip(*seen, strict=True))
            fit = PresenceFit.fit(signs, occurs, MISS_RATE)
            alarms = float(np.mean([fit.probability(row) >= fit.threshold for row in signs[occurs == 0]]))
            self._fit(presence=fit, false_alarms=alarms)

    def settings(self) -> Trained:
        return self.config

    # The three places at which `GuidedDemr` joins training.

    def seen(self, sample: Sample) -> Features:
        return self.videos.read(sample.source)

    def extras(self, samples: Sequence[Sample], windows: Sequence[Features]) -> Any:
        return None

    def refine(self, located: Located, batch: Batch) -> tuple[Located, objective.Terms]:
        return located, {}

    def _fit(self, **facts: Any) -> None:
        self.config = self.config.model_copy(update={"fitted": self.config.fitted.model_copy(update=facts)})

    def _grounding(self, clips: Features, query: Query, proposals: ClipPredictions, top: int) -> Grounding:
        fit, chosen = self.config.fitted.presence, ranked(proposals, self.config.decoding, clips, top)
        evidential = self.config.evidential.objective != "none"
        threshold = fit.threshold if fit and self.config.fitted.false_alarms <= MOST_FALSE_ALARMS else None
        presence = fit.probability(_signs(proposals)) if fit else float(expit(_signs(proposals)[0]))
        return Grounding(
            clips.duration,
            [_candidate(choice, proposals, evidential) for choice in chosen],
            presence,
            None if threshold is None else presence >= threshold,
            Relevance(clips.centres, expit(proposals.logits) + proposals.saliency),
            (*clips.warnings, *self.texts.warnings(query)),
        )


def _signs(proposals: ClipPredictions) -> Floats:
    """The inputs of `presence`: the mean foreground score and saliency of the best few clips."""
    return np.array([np.sort(each)[-BEST_CLIPS:].mean() for each in (proposals.logits, proposals.saliency)])


def _use_whitening(model: Demr, *_: Any) -> None:
    """Give the video reader a CPU copy of the saved whitening matrix."""
    model.videos.whiten_with(model.whitening.cpu().numpy().copy())


def _candidate(choice: Choice, proposals: ClipPredictions, evidential: bool) -> Candidate:
    if not evidential:
        return Candidate(*choice.span, choice.score)
    doubts = proposals.aleatoric, proposals.epistemic, proposals.spreads
    aleatoric, epistemic, spreads = (_pair(each[choice.clip]) for each in doubts)
    return Candidate(*choice.span, choice.score, aleatoric=aleatoric, epistemic=epistemic, spreads=spreads)


def _pair(values: Any) -> tuple[float, float]:
    return float(values[0]), float(values[1])
