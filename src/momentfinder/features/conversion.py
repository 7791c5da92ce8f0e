"""CLIP's and SigLIP's two towers as ONNX graphs, built from their safetensors without PyTorch.

Each takes one picture or one sentence. Tokens are [1, position, width].
"""

from pathlib import Path

import numpy as np
from onnx import TensorProto

from momentfinder.base.moments import Floats
from momentfinder.features.encoder_files import EncoderFiles
from momentfinder.features.graph import Graph, Value

# The defaults that a saved config leaves out.
SIGLIP = {"hidden_act": "gelu_pytorch_tanh", "layer_norm_eps": 1e-6, "num_attention_heads": 12}
CLIP_VISION = {"hidden_act": "quick_gelu", "layer_norm_eps": 1e-5, "num_attention_heads": 12}
CLIP_TEXT = CLIP_VISION | {"num_attention_heads": 8, "eos_token_id": 49407}
GELUS = {"gelu": "none", "gelu_new": "tanh", "gelu_pytorch_tanh": "tanh"}


def write_image_graph(files: EncoderFiles, path: Path, eight_bit: bool) -> None:
    tower = Tower(files, "vision")
    graph, kernel = tower.graph, tower.weight("embeddings.patch_embedding.weight")
    width, patch = len(kernel), round((kernel[0].size / 3) ** 0.5)
    if kernel.ndim == 2:  # NaFlex models take each patch as a row of pixels
        kernel = kernel.reshape(width, patch, patch, 3).transpose(0, 3, 1, 2)
    bias = [] if tower.is_clip else [tower.weight("embeddings.patch_embedding.bias")]
    pixels = graph.input("pixels", np.float32, 1, 3, files.side, files.side)
    patches = graph("Conv", pixels, kernel, *bias, strides=[patch, patch])
    tokens = graph("Transpose", graph.reshape(patches, 1, width, -1), perm=[0, 2, 1])
    positions = tower.positions.reshape((files.side // patch) ** 2 + tower.is_clip, width)
    if tower.is_clip:
        tokens = graph("Concat", tower.weight("embeddings.class_embedding")[None, None], tokens, axis=1)
        tokens = tower.norm(graph("Add", tokens, positions), "pre_layrnorm")
        first = graph("Gather", tower.layers(tokens, eight_bit), np.int64(0), axis=1)
        vector = graph(
            "MatMul", tower.norm(first, "post_layernorm"), files.weights["visual_projection.weight"].T
        )
    else:
        tokens = tower.layers(graph("Add", tokens, positions), eight_bit)
        vector = tower.pooled(tower.norm(tokens, "post_layernorm"))
    graph.save(vector, path)


def write_text_graph(files: EncoderFiles, path: Path) -> None:
    """It takes a sentence's rows of the word table, which as a whole is half of SigLIP 2's size."""
    tower = Tower(files, "text")
    graph, (length, width) = tower.graph, tower.positions.shape
    tokens = graph("Add", graph.input("rows", np.float32, 1, length, width), tower.positions)
    causal = np.triu(np.full((length, length), -np.inf, np.float32), 1) if tower.is_clip else None
    tokens = tower.norm(tower.layers(tokens, mask=causal), "final_layer_norm")
    if tower.is_clip:
        ids, end = graph.input("ids", np.int64, 1, length), tower.config["eos_token_id"]
        # The first CLIP configs wrongly give 2. Their end token is the one with the highest id.
        is_end = graph("Cast", ids if end == 2 else graph("Equal", ids, np.int64(end)), to=TensorProto.FLOAT)
        last = graph("Gather", tokens, graph("ArgMax", is_end, axis=1, keepdims=0), axis=1)
        vector = graph("MatMul", graph.reshape(last, 1, width), files.weights["text_projection.weight"].T)
    else:
        vector = tower.linear(graph("Gather", tokens, np.int64(length - 1), axis=1), "head")
    graph.save(vector, path)


class Tower:
    """A transformer's layers, added to a graph. They are named as in the checkpoint."""

    def __init__(self, files: EncoderFiles, side: str) -> None:
        config = files.json("config.json")
        self.is_clip = config["model_type"] == "clip"
        defaults = (CLIP_TEXT if side == "text" else CLIP_VISION) if self.is_clip else SIGLIP
        self.config = {"num_hidden_layers": 12, **defaults, **config.get(f"{side}_config", {})}
        self.graph, self._weights, self._prefix = Graph(), files.weights, f"{side}_model"
        self.positions = self.weight("embeddings.position_embedding.weight")

    def weight(self, name: str) -> Floats:
        return self._weights[f"{self._prefix}.{name}"]

    def layers(self, tokens: Value, eight_bit: bool = False, mask: Floats | None = None) -> Value:
        for number in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layers.{number}"
            normed = self.norm(tokens, f"{layer}.layer_norm1")
            query, key, value = (self.linear(normed, f"{layer}.self_attn.{x}_proj", eight_bit) for x in "qkv")
            mixed = self._attention(query, key, value, mask)
            tokens = self.graph("Add", tokens, self._evened(mixed, f"{layer}.self_attn.out_proj", eight_bit))
            tokens = self._mlp(tokens, f"{layer}.layer_norm2", f"{layer}.mlp", eight_bit)
        return tokens

    def pooled(self, tokens: Value) -> Value:
        """SigLIP's head: one learnt query attends to all patches."""
        graph = self.graph
        weights, biases = (
            np.split(self.weight(f"head.attention.in_proj_{x}"), 3) for x in ("weight", "bias")
        )
        sources: list[Floats | Value] = [self.weight("head.probe"), tokens, tokens]
        query, key, value = (
            graph("Add", graph("MatMul", source, weight.T), bias)
            for source, weight, bias in zip(sources, weights, biases, strict=True)
        )
        vector = self.linear(self._attention(query, key, value), "head.attention.out_proj")
        return graph.reshape(self._mlp(vector, "head.layernorm", "head.mlp"), 1, -1)

    def norm(self, tokens: Value, name: str) -> Value:
        scale, bias = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        return self.graph("LayerNormalization", tokens, scale, bias, epsilon=self.config["layer_norm_eps"])

    def linear(self, tokens: Value, name: str, eight_bit: bool = False) -> Value:
        graph, matrix = self.graph, self.weight(f"{name}.weight").T
        product = graph.eight_bit_product(tokens, matrix) if eight_bit else graph("MatMul", tokens, matrix)
        return graph("Add", product, self.weight(f"{name}.bias"))

    def _evened(self, tokens: Value, name: str, eight_bit: bool) -> Value:
        """A linear layer that, in 8 bits, sees every token at the same size.

        All tokens share one step, and a few are so large that the others would round to zero.
        """
        if not eight_bit:
            return self.linear(tokens, name)
        graph = self.graph
        size = graph("Add", graph("ReduceMax", graph("Abs", tokens), np.array([-1])), np.float32(1e-6))
        product = graph.eight_bit_product(graph("Div", tokens, size), self.weight(f"{name}.weight").T)
        return graph("Add", graph("Mul", product, size), self.weight(f"{name}.bias"))

    def _attention(self, query: Value, key: Value, value: Value, mask: Floats | None = None) -> Value:
        graph, width, heads = self.graph, self.positions.shape[1], self.config["num_attention_heads"]

        def by_head(tokens: Value, *order: int) -> Value:
            return graph("Transpose", graph.reshape(tokens, 1, -1, heads, width // heads), perm=order)

        scores = graph("MatMul", by_head(query, 0, 2, 1, 3), by_head(key, 0, 2, 3, 1))
        scores = graph("Mul", scores, np.float32((width // heads) ** -0.5))
        shares = graph("Softmax", scores if mask is None else graph("Add", scores, mask))
        mixed = graph("MatMul", shares, by_head(value, 0, 2, 1, 3))
        return graph.reshape(graph("Transpose", mixed, perm=[0, 2, 1, 3]), 1, -1, width)

    def _mlp(self, tokens: Value, norm: str, name: str, eight_bit: bool = False) -> Value:
        hidden = self._activation(self._evened(self.norm(tokens, norm), f"{name}.fc1", eight_bit))
        return self.graph("Add", tokens, self._evened(hidden, f"{name}.fc2", eight_bit))

    def _activation(self, hidden: Value) -> Value:
        graph, name = self.graph, self.config["hidden_act"]
        if name == "quick_gelu":
            return graph("Mul", hidden, graph("Sigmoid", graph("Mul", hidden, np.float32(1.702))))
        if name not in GELUS:
            raise ValueError(f"its activation, {name}, is not a GELU")
        return graph("Gelu", hidden, approximate=GELUS[name])
