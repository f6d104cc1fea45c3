"""Small trained classifiers over sentence vectors and hashed words. `training/` fits them."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np
from msgspec import Struct, msgpack
from numpy.typing import NDArray

from keepsake.language import tokens_of
from keepsake.ports import Vectors

_LARGEST_BYTE = 127


@dataclass(frozen=True)
class Features:
    """What a head is told of one input."""

    numbers: Vectors = field(default_factory=lambda: np.zeros(0, np.float32))
    names: Sequence[Sequence[str]] = ()
    """Groups of named features. Each group weighs the same, however many names it has."""

    def hashed(self, buckets: int) -> tuple[NDArray[np.intp], Vectors]:
        """The bucket and the weight of each name."""
        groups = [dict.fromkeys(group) for group in self.names]
        names = (name.encode(errors="replace") for group in groups for name in group)
        rows = [zlib.crc32(name) % buckets for name in names]
        weights = [len(group) ** -0.5 for group in groups for _ in group]
        return np.array(rows, np.intp), np.array(weights, np.float32)


class Matrix(Struct, frozen=True, array_like=True):
    """Weights at one byte each."""

    columns: int
    scale: float
    values: bytes

    @classmethod
    def of(cls, weights: Vectors) -> "Matrix":
        scale = float(np.abs(weights).max(initial=1e-9)) / _LARGEST_BYTE
        return cls(weights.shape[1], scale, np.round(weights / scale).astype(np.int8).tobytes())

    @property
    def rows(self) -> NDArray[np.int8]:
        return np.frombuffer(self.values, np.int8).reshape(-1, self.columns)

    def times(self, inputs: Vectors, rows: NDArray[np.intp] | slice = slice(None)) -> Vectors:
        product: Vectors = np.einsum("i,ij->j", inputs, self.rows[rows].astype(np.float32))
        return product * self.scale

    def times_rows(self, inputs: Vectors) -> Vectors:
        columns = np.ascontiguousarray(self.rows.T, np.float32)
        product: Vectors = np.einsum("ik,jk->ij", inputs, columns)
        return product * self.scale


class Head(Struct, frozen=True):
    """One hidden layer over the numbers, plus a linear model over the names."""

    labels: tuple[str, ...]
    hidden: Matrix
    hidden_bias: tuple[float, ...]
    output: Matrix
    named: Matrix
    bias: tuple[float, ...]

    def chances(self, features: Features) -> dict[str, float]:
        """The probability of each label. Labels do not exclude each other."""
        rows, weights = features.hashed(len(self.named.rows))
        logits = self.named.times(weights, rows) + np.array(self.bias)
        if features.numbers.size:
            hidden = self.hidden.times(features.numbers) + np.array(self.hidden_bias, np.float32)
            logits += self.output.times(np.maximum(hidden, 0))
        return dict(zip(self.labels, (0.5 + 0.5 * np.tanh(logits / 2)).tolist(), strict=True))

    def chances_of_rows(self, numbers: Vectors) -> Vectors:
        """For many inputs that have no names: a row for each, and a column for each label."""
        hidden = self.hidden.times_rows(numbers) + np.array(self.hidden_bias, np.float32)
        logits = self.output.times_rows(np.maximum(hidden, 0)) + np.array(self.bias, np.float32)
        return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)

    def direction(self, label: str) -> Vectors:
        """Roughly the way in which the numbers raise a label's chance."""
        weights = self.output.rows[:, self.labels.index(label)].astype(np.float32)
        direction: Vectors = np.einsum("ij,j->i", self.hidden.rows.astype(np.float32), weights)
        return direction


@cache
def load_head(package: str, name: str) -> Head:
    """The head in a package's `heads` folder."""
    return msgpack.decode((files(package) / "heads" / f"{name}.head").read_bytes(), type=Head)


def word_grams(text: str, prefix: str) -> list[str]:
    """Each word and each pair of neighbours, the text's two ends included."""
    words = ["^", *tokens_of(text), "$"]
    pairs = (f"{one} {other}" for one, other in pairwise(words))
    return [f"{prefix}:{gram}" for gram in (*words[1:-1], *pairs)]


def letter_grams(text: str, prefix: str) -> list[str]:
    """Runs of three and four letters, which survive typing errors and endings."""
    padded = [f" {word} " for word in tokens_of(text) if len(word) > 2]
    return [
        f"{prefix}:{word[start : start + size]}"
        for word in padded
        for size in (3, 4)
        for start in range(len(word) - size + 1)
    ]
