"""Comparing a trained model with its baselines on the validation set, query by query."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.moments import Floats
from momentfinder.base.progress import note, warn
from momentfinder.metrics import blind_ious, estimate, paired_difference, top_ious
from momentfinder.models.loading import load
from momentfinder.papers.trainable import Sample
from momentfinder.papers.training.result import Assessment, Comparison
from momentfinder.papers.training.validation import ious_of, top_spans
from momentfinder.search.grounding import Grounder


@dataclass(frozen=True)
class ValIous:
    samples: Sequence[Sample]
    own: Floats
    blind: Floats
    wrong_video: Floats | None  # None if all the labels are of one video


def val_ious(grounder: Grounder, val: Sequence[Sample], others: Sequence[Sample], *share: int) -> ValIous:
    """Every process must call this. If `val` has only one video, the wrong video comes from `others`."""
    truths, own = [sample.windows for sample in val], top_spans(grounder, val, *share)
    wrong_video = None
    if swapped := with_wrong_videos(val, others):
        # Rescaled to the right video's duration, so that a model that only knows the usual timing ties.
        answers = zip(own, top_spans(grounder, swapped, *share), strict=True)
        stretched = [wrong.stretched_to(right.duration) for right, wrong in answers]
        wrong_video = top_ious(stretched, truths)
    return ValIous(val, ious_of(own, val), blind_ious(truths, [top.duration for top in own]), wrong_video)


def with_wrong_videos(val: Sequence[Sample], others: Sequence[Sample]) -> list[Sample]:
    """Each video's queries, asked of the next video."""
    sources = {sample.vid: sample.source for sample in val}
    if len(sources) == 1:
        sources |= {sample.vid: sample.source for sample in others}
    videos = list(sources)
    following = dict(zip(videos, videos[1:] + videos[:1], strict=True))
    return [replace(sample, source=sources[following[sample.vid]]) for sample in val if len(videos) > 1]


def assess(ious: ValIous, baseline: str | None, device: str) -> Assessment:
    videos = [sample.vid for sample in ious.samples]

    def compared(rival: Floats) -> Comparison:
        return Comparison(
            estimate(100 * rival, videos), paired_difference(100 * ious.own, 100 * rival, videos)
        )

    theirs = _baseline_ious(baseline, ious.samples, device) if baseline else None
    return Assessment(
        miou=estimate(100 * ious.own, videos),
        videos=len(set(videos)),
        blind=compared(ious.blind),
        wrong_video=None if ious.wrong_video is None else compared(ious.wrong_video),
        baseline=None if theirs is None else compared(theirs),
        baseline_name=baseline,
    )


def _baseline_ious(name: str, samples: Sequence[Sample], device: str) -> Floats | None:
    note(f"Comparing with {name} on val. --set baseline=null skips this.")
    try:
        return ious_of(top_spans(load(name, device), samples), samples)
    except MomentFinderError as error:  # offline, say; the trained model is sound all the same
        warn(f"Could not compare the model with {name}. {error}")
        return None
