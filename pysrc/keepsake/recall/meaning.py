"""How close the rows of a view are to a query in meaning, on the default model's scale."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from keepsake.embedding.minilm import MODEL
from keepsake.index.items import Query
from keepsake.index.nearest import ViewVectors
from keepsake.index.scores import Rows, Scores
from keepsake.index.view import IndexView
from keepsake.ports import Vectors

_CALIBRATED_FAMILY = "all-minilm"
"""Weights were fitted to its cosines, which are near zero for unrelated texts."""
_MULTILINGUAL_FAMILY = "paraphrase-multilingual-minilm"
_END_OF_LATIN = "\u0250"
_FEWEST_ROWS_TO_CALIBRATE = 3
_HIGHEST_FLOOR = 0.9
_ROWS_FOR_HALF_TRUST = 20
"""Typicality counts half in a view of this size, as the centre of a few rows is unreliable."""


@dataclass(frozen=True)
class _ModelQuery:
    held: ViewVectors
    vector: NDArray[np.float32]
    floor: float
    """The cosine of an unrelated text."""
    is_multilingual: bool


class Meaning:
    def __init__(self, view: IndexView, query: Query) -> None:
        self._comparisons = [
            _ModelQuery(held, vector, _floor(model, held, vector), _is_multilingual(model))
            for model, vector in query.vectors.items()
            if _can_read(model, query.text) and (held := view.vectors(model, len(vector)))
            if _has_a_known_floor(model, held) or MODEL not in query.vectors
        ]

    def shortlists(self, limit: int) -> list[Rows]:
        return [each.held.nearest(each.vector, limit) for each in self._comparisons]

    def similarity(self, rows: Rows) -> Scores:
        """By the first model that each row has; NaN where it has none.

        A row in another language than the query is close only by the multilingual model, so that
        one counts wherever it is the higher.
        """
        similarity = np.full(len(rows), np.nan)
        for each in self._comparisons:
            cosines = each.held.cosines(rows, each.vector)
            if each.floor:
                cosines = (cosines - each.floor) / (1 - each.floor)
            if len(each.held.rows) < len(each.held.entries):
                cosines[each.held.entries[rows] < 0] = np.nan
            counts = each.is_multilingual or np.isnan(similarity)
            np.fmax(similarity, cosines, out=similarity, where=counts)
        return similarity

    def vectors(self, rows: Rows) -> Vectors:
        """By the preferred model, and zeros for rows that have none."""
        if not self._comparisons:
            return np.zeros((len(rows), 1), np.float32)
        return self._comparisons[0].held.at(rows)

    def mutual_similarity(self, rows: Rows) -> Scores:
        """Each row with each; at most zero where either has no vector."""
        vectors = self.vectors(rows)
        floor = self._comparisons[0].floor if self._comparisons else 0
        cosines: Scores = np.einsum("ik,jk->ij", vectors, vectors)
        return (cosines - floor) / (1 - floor)

    def typicality(self, rows: Rows) -> Scores:
        """How much more than most each row resembles the rest. Such rows turn up for any query."""
        typicality = np.zeros(len(rows))
        for each in reversed(self._comparisons):
            held = each.held
            excess = held.cosines_to_centre(rows) - held.centre @ held.centre
            trust = len(held.rows) / (len(held.rows) + _ROWS_FOR_HALF_TRUST)
            scaled = excess * trust / (1 - each.floor)
            np.copyto(typicality, scaled, where=held.entries[rows] >= 0)
        return typicality


def _is_multilingual(model: str) -> bool:
    return _MULTILINGUAL_FAMILY in model.lower()


def _has_a_known_floor(model: str, held: ViewVectors) -> bool:
    is_pinned = _CALIBRATED_FAMILY in model.lower() or _is_multilingual(model)
    return is_pinned or len(held.rows) >= _FEWEST_ROWS_TO_CALIBRATE


def _can_read(model: str, text: str) -> bool:
    """False for the default model and a non-Latin script, in which all texts look alike to it."""
    if text.isascii() or _CALIBRATED_FAMILY not in model.lower():
        return True
    letters = [letter for letter in text if letter.isalpha()]
    return 2 * sum(letter < _END_OF_LATIN for letter in letters) >= len(letters)


def _floor(model: str, held: ViewVectors, vector: NDArray[np.float32]) -> float:
    """Estimate an unrelated text's cosine from a sample of rows. Some models put all above 0.7."""
    if _CALIBRATED_FAMILY in model.lower() or len(held.rows) < _FEWEST_ROWS_TO_CALIBRATE:
        return 0
    cosines = np.sort(held.cosines(held.sample, vector))
    return min(max(float(cosines[len(cosines) // 4]), 0), _HIGHEST_FLOOR)
