"""Looking inside a multimodal LLM's decoder, with and without what training added."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity

from momentfinder.base.moments import Floats, Query
from momentfinder.papers.evident.batch import collate
from momentfinder.papers.evident.grounder import EvidentGrounder
from momentfinder.papers.evident.injection import AdaptedLayer
from momentfinder.papers.evident.visual import VisualInput

PAPER_LAYERS, PAPER_DEPTH = (10, 18), 28


class AttentionMaps(NamedTuple):
    attention: Floats  # [T]: from the query's tokens to each frame, over the heads of the middle layers
    similarity: Floats  # [T, N]: each visual token's cosine to one word, after the middlemost layer


def middle_layers(depth: int) -> range:
    """The layers that the paper analyses, 10 to 18 of 28, scaled to this depth."""
    first, last = (number * depth // PAPER_DEPTH for number in PAPER_LAYERS)
    return range(first, last + 1)


@torch.no_grad()
def attention_maps(
    grounder: EvidentGrounder, visual: VisualInput, query: Query, word: str, tuned: bool = True
) -> AttentionMaps:
    prompt, decoder = grounder.write_prompt(visual, query), grounder.model.decoder
    batch = collate([prompt], grounder.backbone).on(grounder.backbone.device)
    pieces = [grounder.prompts.tokenizer.decode([prompt.ids[place]]) for place in prompt.query]
    spelling = [prompt.query[index] for index in pieces_of(word, pieces)]
    layers = [decoder.layers[number] for number in middle_layers(len(decoder.layers))]
    shares: list[Tensor] = []
    cosines: list[Tensor] = []

    def note_attention(_module: Any, _inputs: Any, output: tuple[Tensor, Tensor]) -> None:
        weights = output[1][0][:, batch.query[0]].float().mean(dim=(0, 1))
        shares.append(weights[batch.layout.visual[0]].sum(dim=-1))

    def note_states(_module: Any, _inputs: Any, hidden: Tensor) -> None:
        states = hidden[0].float()
        cosines.append(
            cosine_similarity(states[batch.layout.visual[0]], states[spelling].mean(dim=0), dim=-1)
        )

    with ExitStack() as stack:
        stack.callback(grounder.model.enable_adapters, True)
        grounder.model.enable_adapters(tuned)
        stack.callback(decoder.set_attn_implementation, decoder.config._attn_implementation)
        decoder.set_attn_implementation("eager")  # the fused kernels never form the weights
        stack.enter_context(layers[len(layers) // 2].register_forward_hook(note_states))
        for layer in layers:
            stock: Any = layer.layer if isinstance(layer, AdaptedLayer) else layer
            stack.enter_context(stock.self_attn.register_forward_hook(note_attention))
        assert visual.vision is not None
        grounder.model(batch, visual.vision[None])
    return AttentionMaps(torch.stack(shares).mean(dim=0).cpu().numpy(), cosines[0].cpu().numpy())


def pieces_of(word: str, pieces: Sequence[str]) -> list[int]:
    """The tokens that spell the word, or all of them if it is not there."""
    lowered = [piece.lower() for piece in pieces]
    owners = [index for index, piece in enumerate(lowered) for _ in piece]
    found = re.search(rf"(?<!\w){re.escape(word.lower())}", "".join(lowered))
    return sorted(set(owners[slice(*found.span())])) if found else list(range(len(pieces)))
