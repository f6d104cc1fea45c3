"""Arrays of scores, and the little that every ranker does with them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Scores = NDArray[np.floating]
Flags = NDArray[np.bool_]
Signals = Mapping[str, NDArray[Any] | float]
"""Named measures, each of every candidate or of the query as a whole."""

_LOG_ODDS_PER_COSINE = 14
_BLOCK = 16


def weighted(signals: Signals, weights: Mapping[str, float]) -> Scores:
    return np.asarray(sum(signals[name] * weight for name, weight in weights.items()))


def log_odds(similarity: Scores, bar: float) -> Scores:
    """Confidence from a score on the scale of cosines, about as steep as that of facts."""
    return (similarity - bar) * _LOG_ODDS_PER_COSINE


def highest(scores: Scores, count: int) -> Rows:
    """Where the `count` highest positive scores stand, in no order. None may be NaN."""
    # Positive floats sort as their bits do, and WebAssembly compares integers twice as fast.
    scores = scores.view(f"i{scores.itemsize}")
    blocks, bar = len(scores) // _BLOCK, 0
    if blocks > count:
        # At least `count` scores reach this bar, and finding it takes a sixteenth of the sorting.
        best_of_blocks = scores[: blocks * _BLOCK].reshape(_BLOCK, blocks).max(axis=0)
        bar = np.partition(best_of_blocks, -count)[-count]
    leading: Rows = (scores >= bar if bar > 0 else scores > 0).nonzero()[0]
    if len(leading) > count:
        leading = leading[scores.take(leading).argpartition(-count)[-count:]]
    return leading


def union(size: int, *selections: Rows) -> Rows:
    """The rows in any selection, ascending."""
    chosen = np.zeros(size, np.bool_)
    for rows in selections:
        chosen[rows] = True
    return chosen.nonzero()[0]
