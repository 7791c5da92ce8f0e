"""Greedy decoding of a batch of prompts, with a key/value cache."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad
from transformers import DynamicCache, RepetitionPenaltyLogitsProcessor

from momentfinder.papers.evident.batch import PromptBatch
from momentfinder.papers.evident.model import DecoderOutput, Evident


class Generated(NamedTuple):
    ids: list[int]  # without the stop token
    log_probabilities: list[float]


def start(model: Evident, batch: PromptBatch, vision: Tensor) -> tuple[DecoderOutput, Iterator[Tensor]]:
    """Read the prompts. The iterator gives each step's logits, [B, vocabulary], decoding greedily."""
    cache = DynamicCache(config=model.decoder.config)
    output = model(batch, vision, cache)
    penalise: Any = RepetitionPenaltyLogitsProcessor(_repetition_penalty(model))

    def steps() -> Iterator[Tensor]:
        hidden, real, position = output.hidden, batch.real, batch.positions[..., -1:]
        ids = batch.ids.where(real, batch.ids[:, -1:])  # so that padding is not penalised as a repeat
        while True:
            logits = penalise(ids, model.logits(hidden[:, -1]))
            yield logits
            ids = torch.cat([ids, logits.argmax(dim=-1, keepdim=True)], dim=1)
            real, position = pad(real, (0, 1), value=True), position + 1
            hidden = model.step(ids[:, -1:], real, position, cache)

    return output, steps()


def _repetition_penalty(model: Evident) -> float:
    if model.config.repetition_penalty == "backbone":
        return float(model.backbone.model.generation_config.repetition_penalty or 1)
    return model.config.repetition_penalty


@torch.no_grad()
def generate(
    model: Evident, batch: PromptBatch, vision: Tensor, stop_token: int, limit: int
) -> tuple[DecoderOutput, list[Generated]]:
    output, steps = start(model, batch, vision)
    answers = [Generated([], []) for _ in batch.ids]
    open_rows = set(range(len(answers)))
    for logits in islice(steps, limit):
        best, ids = (column.tolist() for column in logits.log_softmax(dim=-1).max(dim=-1))
        open_rows -= {row for row in open_rows if ids[row] == stop_token}
        for row in open_rows:
            answers[row].ids.append(ids[row])
            answers[row].log_probabilities.append(best[row])
        if not open_rows:
            break
    return output, answers
