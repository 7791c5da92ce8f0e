"""The network that says what form a sentence has, and what each of its pieces does in it.

It is a bidirectional GRU on the language model's states. `python -m benchmarks.reading.train` fits it.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from momentfinder.base.moments import Floats
from momentfinder.base.odds import sigmoid

WEIGHTS = Path(__file__).with_name("tagger.safetensors")
# The outermost construction of a sentence. The last five divide it into a `main` part and a `side` part.
FORMS = (
    *("plain", "arrives", "leaves", "starts", "stops", "takes", "releases", "falls"),
    *("empty", "nobody", "without", "after", "before"),
)
SUBJECTS = ("other", "person", "anyone", "place")  # "anyone" is a pronoun, or a subject left unsaid
TAGS = ("subject", "object", "main", "side")


class Tagging(NamedTuple):
    """All are log-odds."""

    forms: Floats
    subjects: Floats
    tags: Floats  # [piece, tag]


class Tagger:
    def __init__(self, path: Path = WEIGHTS) -> None:
        self._weights = {name: each.astype(np.float32) for name, each in load_file(path).items()}

    def __call__(self, states: Floats) -> Tagging:
        inputs = np.maximum(self._linear(states, "narrow"), 0)
        both = np.hstack([self._recur(inputs, "l0"), self._recur(inputs[::-1], "l0_reverse")[::-1]])
        whole = both.max(axis=0)
        return Tagging(
            self._linear(whole, "forms"), self._linear(whole, "subjects"), self._linear(both[1:-1], "tags")
        )

    def _linear(self, values: Floats, name: str) -> Floats:
        return np.asarray(values @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"])

    def _recur(self, inputs: Floats, way: str) -> Floats:
        def gates(values: Floats, source: str) -> list[Floats]:
            weight, bias = (self._weights[f"gru.{kind}_{source}_{way}"] for kind in ("weight", "bias"))
            return np.split(weight @ values + bias, 3)

        states = [np.zeros(self._weights[f"gru.weight_hh_{way}"].shape[1])]
        for row in inputs:
            given, held = gates(row, "ih"), gates(states[-1], "hh")
            reset, keep = sigmoid(given[0] + held[0]), sigmoid(given[1] + held[1])
            states.append(keep * states[-1] + (1 - keep) * np.tanh(given[2] + reset * held[2]))
        return np.array(states[1:])
