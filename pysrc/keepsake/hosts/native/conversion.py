"""Turns a BERT encoder's safetensors into a quantised ONNX model, the same on every machine."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from keepsake.hosts.native.onnx_file import ELEMENT_TYPES, Graph

Weights = dict[str, NDArray[np.float32]]

LAYERS = 12
HEADS = 12
_NORM_EPSILON = 1e-12

_TABLE_PEAK = 127
# With a larger peak, the sums overflow on x86 processors without VNNI, and vectors differ there.
_MATRIX_PEAK = 64
_ROWS_AT_ONCE = 8192


def read_weights(path: Path) -> Weights:
    """The float tensors of a safetensors file, mapped and not read."""
    data = np.memmap(path, np.uint8, "r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    return {
        name: data[start:][slice(*entry["data_offsets"])].view("<f4").reshape(entry["shape"])
        for name, entry in json.loads(data[8:start].tobytes()).items()
        if entry.get("dtype") == "F32"
    }


def convert(weights: Weights) -> Iterable[bytes]:
    """A model from `input_ids`, one window without padding, to `last_hidden_state`."""
    encoder = _Encoder(weights)
    graph = encoder.graph
    states = encoder.embed(graph.input("input_ids", "int64", [1, "tokens"]))
    for layer in range(LAYERS):
        states = encoder.layer(states, f"encoder.layer.{layer}")
    graph.output(states, "last_hidden_state", [1, "tokens", encoder.width])
    return graph.as_model("encoder", {"": 17, "com.microsoft": 1})


def _quantise(
    matrix: NDArray[np.float32], peak: int
) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Each row as whole numbers and a scale. IEEE 754 fixes the result of every step."""
    whole = np.empty(matrix.shape, np.int8)
    scales = np.empty(len(matrix), np.float32)
    for start in range(0, len(matrix), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        scales[rows] = np.abs(matrix[rows]).max(axis=1).clip(min=1e-12) / np.float32(peak)
        whole[rows] = np.rint(matrix[rows] / scales[rows, None])
    return whole, scales


class _Encoder:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self.width = len(weights["embeddings.LayerNorm.bias"])
        self.graph = Graph()

    def embed(self, ids: str) -> str:
        graph, weights = self.graph, self._weights
        table, scales = _quantise(weights["embeddings.word_embeddings.weight"], _TABLE_PEAK)
        rows = graph.node("Gather", graph.constant(table), ids)
        words = graph.node(
            "Mul",
            graph.node("Cast", rows, to=ELEMENT_TYPES["float32"]),
            graph.node("Gather", graph.constant(scales[:, None]), ids),
        )
        # Every token is of the first type.
        places = (
            weights["embeddings.position_embeddings.weight"]
            + weights["embeddings.token_type_embeddings.weight"][0]
        )
        count = graph.node("Shape", ids, start=1)
        used = graph.node("Slice", graph.constant(places), graph.integers(0), count)
        return self._add_and_normalise(words, used, "embeddings")

    def layer(self, states: str, name: str) -> str:
        attended = self._attend(states, f"{name}.attention.self")
        mixed = self._dense(attended, f"{name}.attention.output.dense")
        states = self._add_and_normalise(mixed, states, f"{name}.attention.output")
        wide = self._dense(states, f"{name}.intermediate.dense")
        narrow = self._dense(self.graph.node("com.microsoft.Gelu", wide), f"{name}.output.dense")
        return self._add_and_normalise(narrow, states, f"{name}.output")

    def _attend(self, states: str, name: str) -> str:
        graph = self.graph
        by_head = graph.integers(0, 0, HEADS, self.width // HEADS)

        def heads(part: str, order: list[int]) -> str:
            split = graph.node("Reshape", self._dense(states, f"{name}.{part}"), by_head)
            return graph.node("Transpose", split, perm=order)

        scores = graph.node("MatMul", heads("query", [0, 2, 1, 3]), heads("key", [0, 2, 3, 1]))
        root = graph.constant(np.sqrt(np.array([self.width // HEADS], np.float32)))
        shares = graph.node("Softmax", graph.node("Div", scores, root))
        values = graph.node("MatMul", shares, heads("value", [0, 2, 1, 3]))
        by_token = graph.node("Transpose", values, perm=[0, 2, 1, 3])
        return graph.node("Reshape", by_token, graph.integers(0, 0, self.width))

    def _dense(self, states: str, name: str) -> str:
        graph = self.graph
        matrix, scales = _quantise(self._weights[f"{name}.weight"], _MATRIX_PEAK)
        no_zero_point = ""
        return graph.node(
            "com.microsoft.DynamicQuantizeMatMul",
            states,
            graph.constant(matrix.T),
            graph.constant(scales),
            no_zero_point,
            graph.constant(self._weights[f"{name}.bias"]),
        )

    def _add_and_normalise(self, first: str, second: str, name: str) -> str:
        graph = self.graph
        return graph.node(
            "LayerNormalization",
            graph.node("Add", first, second),
            graph.constant(self._weights[f"{name}.LayerNorm.weight"]),
            graph.constant(self._weights[f"{name}.LayerNorm.bias"]),
            epsilon=_NORM_EPSILON,
        )
