"""Fits a head by gradient descent, in numpy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keepsake.embedding.heads import Features, Head, Matrix
from keepsake.ports import Vectors

_BATCH = 128


@dataclass(frozen=True)
class Example:
    features: Features
    targets: dict[str, float]
    """A label that is left out is unknown, and teaches nothing."""
    weight: float = 1.0


@dataclass(frozen=True)
class Recipe:
    hidden: int = 64
    buckets: int = 1 << 14
    epochs: int = 12
    rate: float = 2e-3
    named_rate: float = 0.3
    decay: float = 0.05
    dropout: float = 0.3
    members: int = 1
    """How many networks are fitted and averaged into one wider one."""


def fit(examples: Sequence[Example], recipe: Recipe) -> Head:
    labels = tuple(dict.fromkeys(label for each in examples for label in each.targets))
    data = _Data(examples, labels, recipe.buckets)
    members = [_Network(data, recipe, seed).fitted() for seed in range(recipe.members)]
    return Head(
        labels,
        Matrix.of(np.hstack([each.hidden for each in members])),
        tuple(np.hstack([each.hidden_bias for each in members]).tolist()),
        Matrix.of(np.vstack([each.output / len(members) for each in members])),
        Matrix.of(np.mean([each.named for each in members], axis=0)),
        tuple(np.mean([each.bias for each in members], axis=0).tolist()),
    )


class _Data:
    def __init__(self, examples: Sequence[Example], labels: Sequence[str], buckets: int) -> None:
        self.numbers = np.array([each.features.numbers for each in examples], np.float32)
        self.hashed = [each.features.hashed(buckets) for each in examples]
        self.targets = np.array(
            [[each.targets.get(label, 0) for label in labels] for each in examples], np.float32
        )
        self.weights = np.array(
            [[each.weight * (label in each.targets) for label in labels] for each in examples],
            np.float32,
        )


class _Network:
    """AdamW for the layers, and Adagrad for the names, of which a batch touches few."""

    def __init__(self, data: _Data, recipe: Recipe, seed: int) -> None:
        self._data, self._recipe, self._random = data, recipe, np.random.default_rng(seed)
        inputs, outputs = data.numbers.shape[1], data.targets.shape[1]
        self.hidden = 0.1 * self._random.standard_normal((inputs, recipe.hidden), np.float32)
        self.hidden_bias = np.zeros(recipe.hidden, np.float32)
        self.output = 0.1 * self._random.standard_normal((recipe.hidden, outputs), np.float32)
        self.bias = np.zeros(outputs, np.float32)
        self.named = np.zeros((recipe.buckets, outputs), np.float32)
        self._layers = (self.hidden, self.hidden_bias, self.output, self.bias)
        self._moments = [(np.zeros_like(each), np.zeros_like(each)) for each in self._layers]
        self._named_squares = np.full_like(self.named, 0.1)

    def fitted(self) -> "_Network":
        count = len(self._data.targets)
        batches = [
            batch
            for _ in range(self._recipe.epochs)
            for batch in np.array_split(self._random.permutation(count), count // _BATCH + 1)
        ]
        for step, batch in enumerate(batches, 1):
            rate = self._recipe.rate * min(1, 2 * (1 - step / len(batches)))
            self._descend(self._gradients(batch), step, rate)
        return self

    def _dropped(self, values: Vectors) -> Vectors:
        kept = self._random.random(values.shape, np.float32) >= self._recipe.dropout
        return values * kept / np.float32(1 - self._recipe.dropout)

    def _gradients(self, batch: np.ndarray) -> list[Vectors]:
        """The layers' gradients. The names' weights are moved at once."""
        data = self._data
        rows = np.concatenate([data.hashed[each][0] for each in batch])
        values = self._dropped(np.concatenate([data.hashed[each][1] for each in batch]))[:, None]
        sizes = [len(data.hashed[each][0]) for each in batch]
        named = np.add.reduceat(self.named[rows] * values, np.cumsum([0, *sizes[:-1]]))
        inputs = self._dropped(data.numbers[batch])
        before = inputs @ self.hidden + self.hidden_bias
        # Without numbers a head runs no hidden layer.
        gate = self._dropped((before > 0).astype(np.float32)) * bool(inputs.size)
        logits = (before * gate) @ self.output + named + self.bias
        error = (0.5 + 0.5 * np.tanh(logits / 2) - data.targets[batch]) * data.weights[batch]
        self._move_names(rows, np.repeat(error, sizes, axis=0) * values)
        back = error @ self.output.T * gate
        return [inputs.T @ back, back.sum(axis=0), (before * gate).T @ error, error.sum(axis=0)]

    def _move_names(self, rows: np.ndarray, parts: Vectors) -> None:
        touched, index = np.unique(rows, return_inverse=True)
        columns = parts.shape[1]
        cells = index[:, None] * columns + np.arange(columns)
        gradient = np.bincount(cells.ravel(), parts.ravel()).reshape(-1, columns)
        self._named_squares[touched] += gradient**2
        step = self._recipe.named_rate * gradient / np.sqrt(self._named_squares[touched])
        self.named[touched] -= step

    def _descend(self, gradients: list[Vectors], step: int, rate: float) -> None:
        moving = zip(self._layers, gradients, self._moments, strict=True)
        for layer, gradient, (mean, square) in moving:
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            spread = np.sqrt(square / (1 - 0.999**step)) + 1e-8
            layer -= rate * (mean / (1 - 0.9**step) / spread + self._recipe.decay * layer)
