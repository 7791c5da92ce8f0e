"""Writing an ONNX graph, one operation at a time."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from momentfinder.base.moments import Floats

Value = str  # the name of an input, a constant or an operation's output
# Products of 8-bit values and weights of more than 7 bits overflow on processors without VNNI.
LARGEST_WEIGHT = 64


class Graph:
    def __init__(self) -> None:
        self._model = onnx.ModelProto(ir_version=9, opset_import=[helper.make_opsetid("", 20)])
        self._graph = self._model.graph

    def input(self, name: str, kind: type, *shape: int | str) -> Value:
        element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        self._graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def __call__(
        self, operation: str, *inputs: Value | NDArray[Any] | np.generic, **attributes: Any
    ) -> Value:
        """An array among the inputs becomes a constant."""
        return self._add(operation, inputs, 1, attributes)[0]

    def reshape(self, value: Value, *shape: int) -> Value:
        return self("Reshape", value, np.array(shape, np.int64))

    def eight_bit_product(self, value: Value, matrix: Floats) -> Value:
        """The matrix is rounded now, with one step a column, and the value when the graph runs."""
        steps = np.abs(matrix).max(axis=0) / LARGEST_WEIGHT
        steps[steps < np.finfo(np.float32).tiny] = 1
        whole, step, zero = self._add("DynamicQuantizeLinear", (value,), 3, {})
        rounded, zeros = np.round(matrix / steps).astype(np.int8), np.zeros(len(steps), np.int8)
        product = self("Cast", self("MatMulInteger", whole, rounded, zero, zeros), to=onnx.TensorProto.FLOAT)
        return self("Mul", product, self("Mul", step, steps))

    def save(self, output: Value, path: Path) -> None:
        """Weights in a file of their own are mapped into memory, not parsed, which halves the start-up."""
        self._graph.name = path.stem
        self._graph.output.append(helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None))
        onnx.save(self._model, path, save_as_external_data=True, location=f"{path.name}.data")

    def _add(self, operation: str, inputs: tuple[Any, ...], count: int, attributes: Any) -> list[Value]:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        outputs = [f"{operation}_{len(self._graph.node)}_{place}" for place in range(count)]
        self._graph.node.append(helper.make_node(operation, names, outputs, **attributes))
        return outputs

    def _constant(self, array: NDArray[Any]) -> Value:
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
        return name
