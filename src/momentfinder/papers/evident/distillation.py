"""Entity-Binding Distillation (Section 4.3): pull each slot's attention toward one of DINOv2's clusters."""

from itertools import permutations

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn.functional import normalize, one_hot

MOST_SLOTS_TO_ENUMERATE = 5  # 120 orders


def pair_costs(attention: Tensor, clusters: Tensor) -> Tensor:
    """Token-averaged BCE of each slot against each cluster: two [..., K, N] give [..., K, K]."""
    with torch.autocast(attention.device.type, enabled=False):
        inside = attention.float().clamp(min=1e-8).log()
        outside = (1 - attention.float()).clamp(min=1e-8).log()  # 1 - 1e-8 is 1 in fp32
        members = clusters.float().transpose(-1, -2)
        return -(inside @ members + outside @ (1 - members)) / attention.shape[-1]


def match(costs: Tensor) -> Tensor:
    """π, [..., K]: each slot's cluster in the cheapest one-to-one matching. Up to 5 slots need no CPU."""
    costs, slots = costs.detach(), costs.shape[-1]
    if slots > MOST_SLOTS_TO_ENUMERATE:
        chosen = [linear_sum_assignment(cost)[1].tolist() for cost in costs.reshape(-1, slots, slots).cpu()]
        return torch.tensor(chosen, device=costs.device).view(costs.shape[:-1])
    orders = torch.tensor(list(permutations(range(slots))), device=costs.device)
    totals = costs[..., torch.arange(slots, device=costs.device), orders].sum(dim=-1)
    return orders[totals.argmin(dim=-1)]


def binding_loss(attention: Tensor, clusters: Tensor) -> Tensor:
    """Eq. 5, averaged over all leading axes. Both are [..., K, N]; `clusters` is one-hot over K."""
    costs = pair_costs(attention, clusters)
    return costs.gather(-1, match(costs)[..., None]).mean()


def cluster_maps(labels: Tensor, slots: int) -> Tensor:
    """C, [..., K, N], from each token's cluster number."""
    return one_hot(labels.long(), slots).transpose(-1, -2).float()


def agreement(attention: Tensor, clusters: Tensor) -> Tensor:
    """The share of tokens whose strongest slot is matched to their cluster. Unlike Eq. 5, it can reach 1."""
    assigned = match(pair_costs(attention, clusters)).gather(-1, attention.argmax(dim=-2))
    return (assigned == clusters.argmax(dim=-2)).float().mean()


def slot_entropy(attention: Tensor) -> Tensor:
    """Figure 11: the entropy of a slot's attention over tokens, at most ln N."""
    entropy: Tensor = torch.special.entr(attention).sum(dim=-1).mean()
    return entropy


def slot_similarity(attention: Tensor) -> Tensor:
    """Figure 11: the mean cosine between the attention of two slots of one frame."""
    unit, slots = normalize(attention, dim=-1), attention.shape[-2]
    all_pairs = unit.sum(dim=-2).square().sum(dim=-1)
    return ((all_pairs - slots) / (slots * (slots - 1))).mean()
