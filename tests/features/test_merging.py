import numpy as np

from momentfinder.features.encoder_files import EncoderFiles, onnx_runtime
from momentfinder.features.fast import FastRuntime
from momentfinder.features.features import unit
from momentfinder.features.graph import Graph
from momentfinder.features.merging import Merger
from momentfinder.video import drawn
from tests.tiny import tiny_encoder


def test_merging_twins_changes_no_attention(tmp_path):
    generator, graph = np.random.default_rng(0), Graph()
    tokens = generator.standard_normal((1, 17, 8), np.float32)
    tokens[0, [2, 6, 10]] = tokens[0, [7, 7, 1]]
    merger, merged = Merger(graph, 17, 8), graph.input("tokens", np.float32, 1, 17, 8)
    merged = merger.merged(merged, merged)
    shares = graph(
        "Softmax", graph("Add", graph("ReduceSum", merged, np.array([2]), keepdims=0), merger.attention_bias)
    )
    graph.save(graph("Concat", graph("MatMul", shares, merged), merged, axis=1), tmp_path / "graph.onnx")
    [[[attended, *left]]] = (
        onnx_runtime().InferenceSession(tmp_path / "graph.onnx").run(None, {"tokens": tokens})
    )
    assert len(left) == 15
    np.testing.assert_allclose(attended, np.average(tokens[0], 0, np.exp(tokens[0].sum(axis=1))), atol=1e-5)


def test_a_rough_vector_is_near_the_full_one(tmp_path):
    files = EncoderFiles(str(tiny_encoder(tmp_path, layers=4)))
    pixels = files.pixel_values(np.array([drawn.picture(scene, 0.5)[-32:, :32] for scene, _ in drawn.STORY]))
    rough, full = (unit(FastRuntime(files).images(pixels, roughly)) for roughly in (True, False))
    assert (rough @ full.T).argmax(axis=1).tolist() == [0, 1, 2, 3]
    assert (rough * full).sum(axis=1).min() > 0.95
    assert not np.array_equal(rough, full)
