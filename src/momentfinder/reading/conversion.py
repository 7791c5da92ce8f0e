"""The reader's language model, a BERT, as an ONNX graph built from its safetensors without PyTorch."""

from pathlib import Path

import numpy as np

from momentfinder.text.conversion import Layers


def write_graph(source: Path, path: Path) -> None:
    """It takes the word table's rows, and gives each token's state halfway through and at the end.

    The first knows more of the grammar, and the second is more alike between languages.
    """
    model = Layers(source)
    graph, weights, depth = model.graph, model.weights, model.config["num_hidden_layers"]
    rows = graph.input("rows", np.float32, "sentences", "tokens", model.width)
    positions = weights["embeddings.position_embeddings.weight"]
    positions += weights["embeddings.token_type_embeddings.weight"][0]
    positions_used = graph("Slice", positions, np.array([0]), graph("Shape", rows, start=1, end=2))
    states = [model.norm(graph("Add", rows, positions_used), "embeddings")]
    for number in range(depth):
        states.append(model.layer(states[-1], states[-1], f"encoder.layer.{number}"))
    graph.save(graph("Concat", states[depth // 2], states[depth], axis=2), path)
