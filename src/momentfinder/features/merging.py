"""Token merging (Bolya et al., 2023): patches that look alike go through the later layers as one."""

import numpy as np

from momentfinder.features.graph import Graph, Value

MERGED_SHARE = 1 / 8  # of the tokens that are left, in each layer


class Merger:
    def __init__(self, graph: Graph, count: int, width: int) -> None:
        self._graph, self._count, self._width = graph, count, width
        self._sizes = graph("Identity", np.ones((count, 1), np.float32))  # in patches

    @property
    def attention_bias(self) -> Value:
        """A token draws as much attention as its patches would."""
        return self._graph("Log", self._graph.reshape(self._sizes, -1))

    def merged(self, tokens: Value, keys: Value) -> Value:
        """Each even token finds the odd one with the nearest key, and the nearest pairs become their mean."""
        graph, count, width = self._graph, self._count, self._width
        if not (fewer := int(MERGED_SHARE * count)):
            return tokens

        def halves(rows: Value) -> list[Value]:
            return [graph("Gather", rows, np.arange(first, count, 2)) for first in (0, 1)]

        likeness = graph("Gemm", *halves(graph("LpNormalization", graph.reshape(keys, -1, width))), transB=1)
        nearest, evens = graph("ReduceMax", likeness, np.array([1]), keepdims=0), (count + 1) // 2
        _, order = graph.several(2, "TopK", nearest, np.array([evens]))
        gone, kept = graph.several(2, "Split", order, np.array([fewer, evens - fewer]))
        weighted = graph("Mul", graph.reshape(tokens, -1, width), self._sizes)
        even, odd = halves(graph("Concat", weighted, self._sizes, axis=1))
        partners = graph("Gather", graph("ArgMax", likeness, axis=1), gone)
        odd = graph("ScatterND", odd, partners, graph("Gather", even, gone), reduction="add")
        sums = graph("Concat", graph("Gather", even, kept), odd, axis=0)
        weighted, self._sizes = graph.several(2, "Split", sums, np.array([width, 1]), axis=1)
        self._count -= fewer
        return graph.reshape(graph("Div", weighted, self._sizes), 1, -1, width)
