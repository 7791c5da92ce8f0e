"""Choosing where PyTorch runs."""

import torch

from momentfinder.errors import MomentFinderError


def pick_device(name: str = "auto") -> torch.device:
    """The named device, or for `auto` the first of CUDA, MPS and the CPU that exists."""
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        return torch.device(next(kind for kind, present in available.items() if present))
    kind, colon, index = name.partition(":")
    count = torch.cuda.device_count() if kind == "cuda" else 1
    if not available.get(kind) or (colon and not (index.isdecimal() and int(index) < count)):
        choices = ", ".join(kind for kind, present in available.items() if present)
        raise MomentFinderError(f"--device {name} is not available here. Choose from: auto, {choices}.")
    return torch.device(name)
