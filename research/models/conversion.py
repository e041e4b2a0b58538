"""Turns a BERT or DeBERTa-v3 classifier, or a RoBERTa reader, into an ONNX graph with mostly 8-bit weights.

Exporting through torch would take gigabytes on a user's first run; this takes a few seconds and numpy. The graph reads
one sequence, so there is no padding and a score never depends on what else was asked.
"""

import json
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

_TOP_LEVEL = 63
"""Weights keep to seven bits, because x86 processors without VNNI overflow on eight."""
_PAGE = 65536
_CONTRIB = "com.microsoft"


def convert(config_file: Path, weights_file: Path, target: Path) -> None:
    """Write the graph, with its tensors in a `.data` file beside it. It appears only once it is whole."""
    config = json.loads(config_file.read_text(encoding="utf-8"))
    with safe_open(weights_file, "numpy") as weights, target.with_suffix(".data").open("wb") as data:
        graph = _Graph(weights, data, config["layer_norm_eps"])
        logits = _Encoder(graph, config).logits()
    partial = target.with_suffix(".partial")
    partial.write_bytes(graph.serialised(logits))
    partial.replace(target)


class _Graph:
    """Collects nodes. Large tensors go straight to a side file, which the runtime maps and does not copy."""

    def __init__(self, weights: Any, data: BinaryIO, epsilon: float) -> None:
        self._weights = weights
        self._data = data
        self._epsilon = epsilon
        self._nodes: list[Any] = []
        self._tensors: list[TensorProto] = []

    def weight(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._weights.get_tensor(name), np.float32)

    def constant(self, array: NDArray[Any]) -> str:
        name = f"c{len(self._tensors)}"
        if array.nbytes < _PAGE:
            self._tensors.append(numpy_helper.from_array(array, name))
            return name
        self._data.write(bytes(-self._data.tell() % _PAGE))
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
        place = {"location": Path(self._data.name).name, "offset": self._data.tell(), "length": array.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self._data.write(np.ascontiguousarray(array).data)
        self._tensors.append(tensor)
        return name

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def lookup(self, name: str, rows: str) -> str:
        table = self.constant(self._weights.get_tensor(f"{name}.weight"))
        return self.node("Cast", self.node("Gather", table, rows), to=TensorProto.FLOAT)

    def norm(self, name: str, x: str) -> str:
        gain, bias = (self.constant(self.weight(f"{name}.LayerNorm.{part}")) for part in ("weight", "bias"))
        return self.node("LayerNormalization", x, gain, bias, epsilon=self._epsilon)

    def exact(self, name: str, x: str) -> str:
        weight, bias = (self.constant(self.weight(f"{name}.{part}")) for part in ("weight", "bias"))
        return self.node("Gemm", x, weight, bias, transB=1)

    def dense(self, name: str, x: str) -> str:
        """A layer in 8-bit arithmetic, with a scale for each output and for each token."""
        weight = self.weight(f"{name}.weight")
        scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) / _TOP_LEVEL
        levels = self.constant(np.rint(weight.T / scales).astype(np.int8))
        peaks = self.node("ReduceMax", self.node("Abs", x), self.integers(1))
        level_x = self.node("Div", x, peaks)
        product = self.node("DynamicQuantizeMatMul", level_x, levels, self.constant(scales), domain=_CONTRIB)
        return self.node("Add", self.node("Mul", product, peaks), self.constant(self.weight(f"{name}.bias")))

    def serialised(self, output: str) -> bytes:
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, ["tokens"]) for name in ("ids", "types")]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "classifier", inputs, outputs, self._tensors)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_CONTRIB, 1)]
        return bytes(helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString())


class _Encoder:
    """The architectures differ in how they know position: BERT and RoBERTa add it once, DeBERTa attends to it."""

    def __init__(self, graph: _Graph, config: dict[str, Any]) -> None:
        self._g = graph
        self._config = config
        self._relative = config["model_type"] == "deberta-v2"
        self._root = "deberta" if self._relative else config["model_type"]
        self._finds_spans = config["architectures"][0].endswith("QuestionAnswering")
        self._heads = config["num_attention_heads"]
        self._width = config["hidden_size"]
        self._length = graph.node("Shape", "ids")
        if self._relative:
            self._near, self._far, self._distances = self._distance_buckets()

    def logits(self) -> str:
        g, embeddings = self._g, f"{self._root}.embeddings"
        x = g.lookup(f"{embeddings}.word_embeddings", "ids")
        if not self._relative:
            first = self._config["pad_token_id"] + 1 if self._root == "roberta" else 0
            places = self._first(g.integers(*range(first, self._config["max_position_embeddings"])), self._length)
            x = g.node("Add", x, g.lookup(f"{embeddings}.position_embeddings", places))
            x = g.node("Add", x, g.lookup(f"{embeddings}.token_type_embeddings", "types"))
        x = g.norm(embeddings, x)
        layers = self._config["num_hidden_layers"]
        for n in range(layers):
            layer = f"{self._root}.encoder.layer.{n}"
            attended = self._attention(f"{layer}.attention.self", x)
            if n == layers - 1 and not self._finds_spans:  # Only the first token is classified.
                x, attended = self._first(x, g.integers(1)), self._first(attended, g.integers(1))
            attended = g.dense(f"{layer}.attention.output.dense", attended)
            x = g.norm(f"{layer}.attention.output", g.node("Add", x, attended))
            inner = g.node("Gelu", g.dense(f"{layer}.intermediate.dense", x))
            # This layer's inputs have outliers that 8 bits cannot hold: rounding them triples the error of the logits.
            x = g.norm(f"{layer}.output", g.node("Add", x, g.exact(f"{layer}.output.dense", inner)))
        if self._finds_spans:
            return g.exact("qa_outputs", x)
        pooler, activation = ("pooler.dense", "Gelu") if self._relative else ("bert.pooler.dense", "Tanh")
        return g.exact("classifier", g.node(activation, g.exact(pooler, x)))

    def _attention(self, name: str, x: str) -> str:
        g, size = self._g, self._width // self._heads
        suffix = "_proj" if self._relative else ""
        by_head = g.integers(-1, self._heads, size)
        query, key, value = (
            g.node("Transpose", g.node("Reshape", g.dense(f"{name}.{part}{suffix}", x), by_head), perm=[1, 0, 2])
            for part in ("query", "key", "value")
        )
        scores = g.node("MatMul", query, g.node("Transpose", key, perm=[0, 2, 1]))
        if self._relative:
            to_place = g.node("MatMul", query, self._places(f"{name}.key_proj"))
            from_place = g.node("Transpose", g.node("MatMul", key, self._places(f"{name}.query_proj")), perm=[0, 2, 1])
            scores = g.node("Add", scores, g.node("GatherElements", to_place, self._distances, axis=2))
            scores = g.node("Add", scores, g.node("GatherElements", from_place, self._distances, axis=1))
        scale = np.array((size * (3 if self._relative else 1)) ** -0.5, np.float32)
        mixed = g.node("MatMul", g.node("Softmax", g.node("Mul", scores, g.constant(scale))), value)
        return g.node("Reshape", g.node("Transpose", mixed, perm=[1, 0, 2]), g.integers(-1, self._width))

    def _places(self, projection: str) -> str:
        """The relative positions as this layer sees them, cut to those that the sequence can reach."""
        g, encoder = self._g, "deberta.encoder"
        table = g.weight(f"{encoder}.rel_embeddings.weight")
        table = table - table.mean(axis=1, keepdims=True)
        table /= np.sqrt(table.var(axis=1, keepdims=True) + self._config["layer_norm_eps"])
        table = table * g.weight(f"{encoder}.LayerNorm.weight") + g.weight(f"{encoder}.LayerNorm.bias")
        table = table @ g.weight(f"{projection}.weight").T + g.weight(f"{projection}.bias")
        by_head = table.reshape(len(table), self._heads, -1).transpose(1, 2, 0)
        return g.node("Slice", g.constant(by_head), self._near, self._far, g.integers(2))

    def _distance_buckets(self) -> tuple[str, str, str]:
        """The range of buckets in use, and the bucket of each pair of tokens: exact when near, logarithmic when far."""
        g, buckets, longest = self._g, self._config["position_buckets"], self._config["max_position_embeddings"]
        half, places = buckets // 2, np.arange(longest)
        gap = places[:, None] - places
        far = np.ceil(np.log(np.maximum(abs(gap), half) / half) / np.log((longest - 1) / half) * (half - 1)) + half
        table = np.where(abs(gap) <= half, gap, np.sign(gap) * far) + buckets
        square = g.node("Concat", self._length, self._length, axis=0)
        used = g.node("Slice", g.constant(table.clip(0, 2 * buckets - 1).astype(np.int32)), g.integers(0, 0), square)
        flat = g.node("Cast", g.node("Reshape", used, g.integers(-1)), to=TensorProto.INT64)
        low, high = g.node("ReduceMin", flat), g.node("Add", g.node("ReduceMax", flat), g.integers(1))
        shifted = g.node("Reshape", g.node("Sub", flat, low), square)
        return low, high, g.node("Expand", shifted, g.integers(self._heads, 1, 1))

    def _first(self, x: str, count: str) -> str:
        return self._g.node("Slice", x, self._g.integers(0), count)
