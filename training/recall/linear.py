"""The two kinds of linear model behind recall's weights, fitted by Newton's method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from keepsake.index.scores import Signals

Array = NDArray[np.float64]
Weights = dict[str, float]

RIDGE = 1.0
"""The penalty on each weight, squared, in units of its signal's spread.

A flag counts as having a spread of 1, or a rare one would get an extreme weight.
"""
_STEPS = 50
_CONVERGED = 1e-3


@dataclass(frozen=True)
class Case:
    """One query's candidates."""

    fold: int
    names: list[str]
    signals: Array
    right: NDArray[np.bool_]
    """Which candidates are evidence."""
    evidence: int
    """How many rows are, among the candidates or not."""

    weight: float = 1.0

    @classmethod
    def of(cls, fold: int, signals: Signals, right: Sequence[bool], evidence: int) -> "Case":
        columns = [np.broadcast_to(values, len(right)) for values in signals.values()]
        table = np.stack(columns, axis=1).astype(np.float64)
        return cls(fold, list(signals), table, np.array(right, np.bool_), evidence)

    def only(self, rows: NDArray[np.intp]) -> "Case":
        return replace(self, signals=self.signals[rows], right=self.right[rows])

    def scores(self, weights: Weights) -> Array:
        scores: Array = self.signals @ np.array([weights[name] for name in self.names])
        return scores

    def order(self, weights: Weights) -> NDArray[np.intp]:
        return np.argsort(-self.scores(weights))

    def share_found(self, weights: Weights, limit: int) -> float:
        return float(self.right[self.order(weights)[:limit]].sum() / self.evidence)


def fit_ranking(cases: Sequence[Case]) -> Weights:
    """Softmax over each query's candidates: the evidence should take the probability."""
    cases = [case for case in cases if case.right.any()]
    signals = np.concatenate([case.signals for case in cases])
    wanted = np.concatenate([case.right / case.right.sum() for case in cases])
    sizes = np.array([len(case.right) for case in cases])
    starts = sizes.cumsum() - sizes
    counts = np.array([case.weight for case in cases])
    row_counts = counts.repeat(sizes)

    def objective(weights: Array) -> tuple[float, Array, Array]:
        scores = signals @ weights
        totals = np.logaddexp.reduceat(scores, starts)
        chances = np.exp(scores - totals.repeat(sizes))
        means = np.add.reduceat(signals * chances[:, None], starts)
        curvature = (signals.T * chances * row_counts) @ signals - (means.T * counts) @ means
        slope = signals.T @ ((chances - wanted) * row_counts)
        return counts @ totals - (wanted * row_counts) @ scores, slope, curvature

    return _minimise(objective, cases[0].names, signals)


def fit_relevance(cases: Sequence[Case]) -> Weights:
    """Logistic regression over every pair of a query and a candidate."""
    signals = np.concatenate([case.signals for case in cases])
    right = np.concatenate([case.right for case in cases])
    counts = np.concatenate([np.full(len(case.right), case.weight) for case in cases])

    def objective(weights: Array) -> tuple[float, Array, Array]:
        scores = signals @ weights
        softplus = np.logaddexp(0, scores)
        chances = np.exp(scores - softplus)
        curvature = (signals.T * (chances * (1 - chances) * counts)) @ signals
        slope = signals.T @ ((chances - right) * counts)
        return counts @ (softplus - right * scores), slope, curvature

    return _minimise(objective, cases[0].names, signals)


def _minimise(
    objective: Callable[[Array], tuple[float, Array, Array]], names: list[str], signals: Array
) -> Weights:
    is_flag = ((signals == 0) | (signals == 1)).all(axis=0) & (signals.var(axis=0) > 0)
    penalty = RIDGE * np.where(is_flag, 1, signals.var(axis=0)) + 1e-9
    weights: Array = np.zeros(len(names))
    step: Array = np.zeros(len(names))
    best = np.inf
    for _ in range(_STEPS):
        trial = weights - step
        loss, slope, curvature = objective(trial)
        loss += float(penalty @ trial**2) / 2
        if abs(best - loss) < _CONVERGED:
            break
        if loss > best:
            step /= 2
            continue
        weights, best = trial, loss
        step = np.asarray(
            np.linalg.solve(curvature + np.diag(penalty), slope + penalty * weights), np.float64
        )
    return dict(zip(names, weights.tolist(), strict=True))
