"""Entity-to-eVidence gating (Section 4.4): weigh each frame by whether subject and object are in it."""

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity


def entity_scores(frames: Tensor, tokens: Tensor, concepts: Tensor) -> Tensor:
    """ŝ of subject and object, [B, 2, T], from frames [B, T, N, d], tokens [B, L, d] and masks [B, 2, L].

    A missing concept scores 1, so the other one alone sets the gate.
    """
    with torch.autocast(frames.device.type, enabled=False):  # cosines across frames can span only 0.04
        counts = concepts.sum(dim=-1, keepdim=True)
        entities = concepts.float() @ tokens.float() / counts.clamp(min=1)
        cosines = cosine_similarity(frames.float().mean(dim=2)[:, None], entities[:, :, None], dim=-1)
        return torch.where(counts > 0, min_max(cosines), 1.0)


def min_max(scores: Tensor) -> Tensor:
    low, high = scores.amin(dim=-1, keepdim=True), scores.amax(dim=-1, keepdim=True)
    return (scores - low) / (high - low + 1e-6)


def co_occurrence(scores: Tensor) -> Tensor:
    """Eq. 6: g, [B, T], high only where both entities are."""
    return scores[:, 0] * scores[:, 1]
