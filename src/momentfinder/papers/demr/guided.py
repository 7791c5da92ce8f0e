"""DEMR on top of frame-to-sentence matching: it reads the relevance, and rescores proposed spans."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np
import torch

from momentfinder.base.moments import Floats, Query
from momentfinder.base.progress import progress
from momentfinder.features import Features
from momentfinder.features.matcher import Matcher
from momentfinder.features.scene_changes import SceneChanges
from momentfinder.papers.demr.batches import padded, time_unit
from momentfinder.papers.demr.config import GuideSettings, SpanWeights, Trained
from momentfinder.papers.demr.decoding import ClipPredictions
from momentfinder.papers.demr.grounder import Demr
from momentfinder.papers.demr.masking import Masker
from momentfinder.papers.demr.network import Located
from momentfinder.papers.demr.objective import Terms
from momentfinder.papers.demr.proposer import USUAL_SECONDS, Peak, propose_peaks
from momentfinder.papers.demr.rescoring import (
    CandidateBatch,
    Rescoring,
    best_for_each_clip,
    rescoring_loss,
)
from momentfinder.papers.demr.text_encoder import Words
from momentfinder.papers.trainable import Sample, by_source
from momentfinder.search.grounding import VideoSource

OPTIONS = 16  # spans kept of each peak
DECISIVENESS = 10.0  # log-odds for a unit of strength: the rules alone just take the strongest


class Guide(NamedTuple):
    """One query's relevance curve and the spans that the rules propose for it."""

    hints: Floats  # [L, HINTS]; the first is the relevance
    spans: Floats  # [K, 2]
    log_odds: Floats
    features: Floats


def guide_from(relevance: Floats, cosines: Floats, scenes: SceneChanges, settings: GuideSettings) -> Guide:
    peaks = propose_peaks(relevance, scenes, settings)
    options = [_options(peak, peaks[0].strength, relevance, cosines, scenes.edges) for peak in peaks]
    marks = 4 * np.column_stack([scenes.cut, scenes.change, scenes.novelty])
    hints = np.column_stack([relevance, relevance - relevance.max(), marks[:-1], marks[1:]])
    return Guide(hints.astype(np.float32), *map(np.concatenate, zip(*options, strict=True)))


def _options(
    peak: Peak, strongest: float, relevance: Floats, cosines: Floats, edges: Floats
) -> tuple[Floats, Floats, Floats]:
    """A peak's likeliest spans, their log-odds, and their features.

    The features are the terms of the proposer's log-odds, then each span's length, its peak
    and soft mean of relevance, and its mean of the encoder's plain cosine.
    """
    spans = edges[peak.cells[:OPTIONS]]
    lag = np.full(len(spans), max(DECISIVENESS * (peak.strength - strongest), -30))
    lengths = np.log(np.diff(spans)[:, 0] / USUAL_SECONDS)
    below, cosines = relevance - relevance.max(), 50 * (cosines - cosines.max())
    fits = [
        (below[cells].max(), np.log(np.exp(below[cells]).mean() + 1e-4), cosines[cells].mean())
        for cells in starmap(slice, peak.cells[:OPTIONS])
    ]
    features = np.column_stack([lag, peak.terms[:OPTIONS], 2 * lengths, 2 * lengths**2, fits])
    return spans, lag + np.log(peak.chances[:OPTIONS] + 1e-12), features


class GuidedDemr(Demr):
    def __init__(self, config: Trained, device: torch.device, masker: Masker | None = None) -> None:
        super().__init__(config, device, masker)
        self.rescoring = Rescoring(len(SpanWeights.model_fields) + 6).to(device)
        self._kept: dict[tuple[VideoSource, str], Guide] = {}

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.videos.reader.encoder, self.config.guide.matcher)

    def prepare(self, train: Sequence[Sample], val: Sequence[Sample]) -> None:
        super().prepare(train, val)
        grouped = by_source([*train, *val])
        with progress("Matching queries", len(grouped)) as advance:
            for source, samples in grouped.items():
                texts = [sample.query.text for sample in samples]
                guides = zip(texts, self._guides(source, texts), strict=True)
                self._kept |= {(source, text): guide for text, guide in guides}
                advance(1)

    def begin(self, stage: str) -> None:
        super().begin(stage)
        self.rescoring.requires_grad_(not self.reconstructing)

    def conclude(self, val: Sequence[Sample]) -> None:
        super().conclude(val)
        if not self.rescoring.weights.any():  # epoch 0 was kept, so the evidential head is still random
            self.config = self.config.changed({"evidential.objective": "none"})

    def seen(self, sample: Sample) -> Features:
        return _hinted(super().seen(sample), self._kept[sample.source, sample.query.text])

    def extras(self, samples: Sequence[Sample], windows: Sequence[Features]) -> CandidateBatch:
        guides = [self._kept[sample.source, sample.query.text] for sample in samples]
        spans = [
            (guide.spans.clip(*clips.edges[[0, -1]]) - clips.edges[0]) / time_unit(clips, self.config.video)
            for guide, clips in zip(guides, windows, strict=True)
        ]
        return CandidateBatch(
            padded(spans), padded([g.log_odds for g in guides]), padded([g.features for g in guides])
        )

    def refine(self, located: Located, batch: Any) -> tuple[Located, Terms]:
        """The evidential head learns the error of the spans that will be reported."""
        inputs, labels, candidates = batch
        centres, own = (inputs.starts + inputs.ends) / 2, located.belief.gamma
        log_chances = self.rescoring(candidates, centres, located.logits, own)
        _, spans = best_for_each_clip(log_chances.detach(), candidates, centres, own.detach())
        loss = rescoring_loss(log_chances, candidates, labels.spans, labels.foreground)
        return located._replace(belief=located.belief._replace(gamma=spans)), {"rescoring": loss}

    def propose(
        self,
        source: VideoSource,
        queries: Sequence[Query],
        features: Features | None = None,
        words: Sequence[Words] | None = None,
    ) -> tuple[Features, list[ClipPredictions]]:
        clips = self.videos.read(source) if features is None else self.videos.whitened(features)
        guides = self._guides(source, [query.text for query in queries], features)
        words = words or [self.texts.read([(source, query)])[0] for query in queries]
        return clips, [
            self._rescored(self.propose_in(_hinted(clips, guide), [own])[0], clips, guide)
            for own, guide in zip(words, guides, strict=True)
        ]

    def _rescored(self, proposals: ClipPredictions, clips: Features, guide: Guide) -> ClipPredictions:
        arrays = (*guide[1:], clips.centres, proposals.logits, proposals.spans)
        *options, centres, logits, own = (torch.from_numpy(array)[None].double() for array in arrays)
        learnt = self.rescoring.weights.detach().cpu().double()  # hours need fp64, which MPS lacks
        weights = {"weights": self.config.correction_share * learnt}
        candidates = CandidateBatch(*options)
        log_chances = torch.func.functional_call(self.rescoring, weights, (candidates, centres, logits, own))
        merits, spans = best_for_each_clip(log_chances, candidates, centres, own)
        return proposals._replace(
            logits=merits[0].logit().numpy(), saliency=guide.hints[:, 0], spans=spans[0].numpy()
        )

    def _guides(
        self, source: VideoSource, texts: Sequence[str], features: Features | None = None
    ) -> list[Guide]:
        if features is None and all((source, text) in self._kept for text in texts):
            return [self._kept[source, text] for text in texts]
        video = self._matcher.index(features or self.features(source))
        curves = map(video.relevance, self._matcher.queries(texts))
        cosines = self._matcher.encoder.sentences(texts) @ video.features.vectors.T
        return [
            guide_from(*each, video.scenes, self.config.guide) for each in zip(curves, cosines, strict=True)
        ]


def _hinted(clips: Features, guide: Guide) -> Features:
    return replace(clips, vectors=np.hstack([clips.vectors, guide.hints]))
