"""Fitting the head to the errors of the windows that the language model writes."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from momentfinder.base.moments import iou
from momentfinder.base.progress import progress
from momentfinder.metrics.retrieval import nearest_truths
from momentfinder.papers.evident.config import ErrorFit
from momentfinder.papers.evident.grounder import EvidentGrounder
from momentfinder.papers.evident.training_batch import labels_in, window_of
from momentfinder.papers.evident.window_errors import cues_of, read_cues
from momentfinder.papers.evidential.losses import student_nll
from momentfinder.papers.trainable import Sample, by_source, capped

MOST_QUERIES = 1000  # plenty for a fit of eight numbers
RIDGE = 2.0  # pulls a fit on few answers toward one uncertainty for all
FINEST = 0.005  # half a relative timestamp; errors of exactly 0 would drive a scale to 0


def learn_errors(grounder: EvidentGrounder, samples: Sequence[Sample]) -> ErrorFit | None:
    """Answer the samples and fit their errors. Returns None if no answer can be parsed."""
    chosen = capped(samples, MOST_QUERIES)
    rows: list[tuple[Tensor, Tensor, Tensor]] = []
    with progress("Fitting the uncertainty on val", len(chosen)) as advance:
        for own in by_source(chosen).values():
            rows += _written_windows(grounder, own)
            advance(len(own))
    return fit_errors(*map(torch.stack, zip(*rows, strict=True))) if rows else None


@torch.enable_grad()
def fit_errors(cues: Tensor, windows: Tensor, truths: Tensor) -> ErrorFit:
    """From the cues [N, C] of written windows [N, 2], and the true window nearest to each."""
    mean, scale = cues.mean(dim=0), cues.std(dim=0, correction=0).clamp(min=1e-3)
    overlaps = torch.from_numpy(iou(windows, truths)).float()
    off = windows + (truths - windows).abs().clamp(min=FINEST)
    weights, bias, tail = (torch.zeros(shape, requires_grad=True) for shape in ((len(mean), 2), (3,), ()))
    optimiser = torch.optim.Adam([weights, bias, tail], lr=0.1)
    for _ in range(500):
        belief, overlap = read_cues((cues - mean) / scale, windows, weights, bias, tail.exp())
        loss = student_nll(belief, off).sum() + RIDGE * (weights.square().sum() + tail.square())
        loss = loss + binary_cross_entropy_with_logits(overlap, overlaps, reduction="sum")
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
    unscaled = weights / scale[:, None]
    return ErrorFit(
        weights=tuple(map(tuple, unscaled.tolist())),
        bias=tuple((bias - (mean @ unscaled)[[0, 0, 1]]).tolist()),
        alpha_excess=tail.exp().item(),
    )


def _written_windows(
    grounder: EvidentGrounder, samples: Sequence[Sample]
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """For one video: each window's cues, itself and the nearest label, in shares of what the model sees."""
    windows = [window_of(sample, grounder) for sample in samples]
    visuals = {
        window: grounder.encoded(grounder.processor.read(*window)) for window in dict.fromkeys(windows)
    }
    questions = [(visuals[window], sample.query) for window, sample in zip(windows, samples, strict=True)]
    for row, (answer, states) in enumerate(grounder.write_answers(questions)):
        visual = questions[row][0]
        predictions, labels = grounder.head_predictions(states, visual), labels_in(visual, samples[row])
        for written in answer.candidates:
            [truth] = nearest_truths([[written.span]], [labels])
            spans = torch.tensor([written.span, truth.tolist()]) / visual.duration
            yield cues_of(written, visual.duration, predictions), spans[0], spans[1]
