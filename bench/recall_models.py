"""The two kinds of linear model behind recall's weights, fitted by Newton's method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from keepsake.recall.scores import Signals

Array = NDArray[np.float64]
Weights = dict[str, float]

RIDGE = 1.0
"""The penalty on each weight, squared, in units of its signal's spread."""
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

    @classmethod
    def of(cls, fold: int, signals: Signals, right: Sequence[bool], evidence: int) -> "Case":
        columns = [np.broadcast_to(values, len(right)) for values in signals.values()]
        table = np.stack(columns, axis=1).astype(np.float64)
        return cls(fold, list(signals), table, np.array(right, np.bool_), evidence)

    def scores(self, weights: Weights) -> Array:
        return self.signals @ np.array([weights[name] for name in self.names])

    def share_found(self, weights: Weights, limit: int, above: float = -np.inf) -> float:
        scores = self.scores(weights)
        best = np.argsort(-scores)[:limit]
        return float((self.right[best] & (scores[best] > above)).sum() / self.evidence)


def fit_ranking(cases: Sequence[Case]) -> Weights:
    """Softmax over each query's candidates: the evidence should take the probability."""
    cases = [case for case in cases if case.right.any()]
    signals = np.concatenate([case.signals for case in cases])
    wanted = np.concatenate([case.right / case.right.sum() for case in cases])
    sizes = np.array([len(case.right) for case in cases])
    starts = sizes.cumsum() - sizes

    def objective(weights: Array) -> tuple[float, Array, Array]:
        scores = signals @ weights
        totals = np.logaddexp.reduceat(scores, starts)
        chances = np.exp(scores - totals.repeat(sizes))
        means = np.add.reduceat(signals * chances[:, None], starts)
        curvature = (signals.T * chances) @ signals - means.T @ means
        return totals.sum() - wanted @ scores, signals.T @ (chances - wanted), curvature

    return _minimise(objective, cases[0].names, signals)


def fit_relevance(cases: Sequence[Case]) -> Weights:
    """Logistic regression over every pair of a query and a candidate."""
    signals = np.concatenate([case.signals for case in cases])
    right = np.concatenate([case.right for case in cases])

    def objective(weights: Array) -> tuple[float, Array, Array]:
        scores = signals @ weights
        softplus = np.logaddexp(0, scores)
        chances = np.exp(scores - softplus)
        curvature = (signals.T * (chances * (1 - chances))) @ signals
        return softplus.sum() - right @ scores, signals.T @ (chances - right), curvature

    return _minimise(objective, cases[0].names, signals)


def _minimise(
    objective: Callable[[Array], tuple[float, Array, Array]], names: list[str], signals: Array
) -> Weights:
    penalty = RIDGE * signals.var(axis=0) + 1e-9
    weights, step, best = np.zeros(len(names)), np.zeros(len(names)), np.inf
    for _ in range(_STEPS):
        trial = weights - step
        loss, slope, curvature = objective(trial)
        loss += penalty @ trial**2 / 2
        if abs(best - loss) < _CONVERGED:
            break
        if loss > best:
            step /= 2
            continue
        weights, best = trial, loss
        step = np.linalg.solve(curvature + np.diag(penalty), slope + penalty * weights)
    return dict(zip(names, weights.tolist(), strict=True))
