"""Nearest vectors: sign bits pick a shortlist, and only that is scored in full."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keepsake.index.arrays import Space
from keepsake.index.quantised import packed_bits
from keepsake.index.scores import Rows, Scores
from keepsake.ports import Vectors

_MOST_SCORED_OUTRIGHT = 1_000
_SHARE_OF_SIGNS_COMPARED = 0.55
"""The signs of a query's smaller dimensions are mostly noise, so they are left out."""
_FEWEST_LEADERS = 20
_MOST_SHORTLISTED = 3_000
"""Or more, where very many are asked for."""
_KEPT_PER_RESULT = 8
_BLOCK = 16
_SAMPLE = 256
_ROWS_IN_CACHE = 256
"""As floats, this many fit in the processor's cache."""
_MOST_WORDS_IN_A_BYTE = 7
"""The compared signs of that many 64-bit words can all differ, and be counted in one byte."""


@dataclass(frozen=True)
class ViewVectors:
    """One model's vectors in a view."""

    space: Space
    rows: Rows
    """The rows that have one."""
    entries: NDArray[np.intp]
    """For every row, where the space holds its vector, or -1."""

    def shortlist(self, vector: NDArray[np.float32], limit: int) -> Rows:
        """Rows among which the `limit` nearest very likely are.

        These are the leaders by sign, and all that chance alone could have put behind them. So it
        is short where a few rows stand out, and long where none does.
        """
        leaders = max(2 * limit, _FEWEST_LEADERS)
        if len(self.rows) <= max(_MOST_SCORED_OUTRIGHT, 2 * leaders * _BLOCK):
            return self.rows
        compared = math.ceil(len(vector) * _SHARE_OF_SIGNS_COMPARED)
        distances = self._distances(vector, compared)
        # Few leaders share a block, so the blocks' best stand in for all the rows.
        best_of_blocks = distances.reshape(_BLOCK, -1).min(axis=0)
        last_leader = int(np.partition(best_of_blocks, leaders)[leaders])
        # Two standard deviations of that many coin tosses.
        bar = last_leader + math.isqrt(compared)
        near = (distances[: len(self.rows)] <= bar).nonzero()[0]
        if len(near) > (most := max(_MOST_SHORTLISTED, leaders * _KEPT_PER_RESULT)):
            near = near.take(distances.take(near).argpartition(most)[:most])
        return self.rows.take(near)

    def nearest(self, vector: NDArray[np.float32], limit: int) -> Rows:
        """The shortlist, cut by cosine if it is long, as rankers measure much else of each row."""
        rows, kept = self.shortlist(vector, limit), limit * _KEPT_PER_RESULT
        if len(rows) <= max(_MOST_SCORED_OUTRIGHT, kept):
            return rows
        return rows.take(self.cosines(rows, vector).argpartition(-kept)[-kept:])

    def cosines(self, rows: Rows, vector: NDArray[np.float32]) -> Scores:
        entries, codes = self.entries.take(rows), self.space.codes.values
        cosines: Scores = self.space.scales.values.take(entries)
        for start in range(0, len(entries), _ROWS_IN_CACHE):
            part = slice(start, start + _ROWS_IN_CACHE)
            widened = codes.take(entries[part], 0).astype(np.float32)
            cosines[part] *= np.einsum("ij,j->i", widened, vector)
        return cosines

    def cosines_to_centre(self, rows: Rows) -> Scores:
        """They are the same for every query, so each is computed once."""
        known = self._cosines_to_centre
        new = rows[np.isnan(known.take(rows))]
        known[new] = self.cosines(new, self.centre)
        return known.take(rows)

    @cached_property
    def _cosines_to_centre(self) -> Scores:
        return np.full(len(self.entries), np.nan, np.float32)

    def at(self, rows: Rows) -> Vectors:
        """Unit vectors, and zeros for rows that have none."""
        entries = self.entries[rows]
        scales = self.space.scales.values[entries] * (entries >= 0)
        vectors: Vectors = self.space.codes.values.take(entries, 0) * scales[:, None]
        return vectors

    @cached_property
    def sample(self) -> Rows:
        """Evenly spread rows that stand in for all."""
        return self.rows[:: -(-len(self.rows) // _SAMPLE)]

    @cached_property
    def centre(self) -> NDArray[np.float32]:
        centre: NDArray[np.float32] = self.at(self.sample).mean(axis=0)
        return centre

    def _distances(self, vector: NDArray[np.float32], compared: int) -> NDArray[Any]:
        """For each column of `_signs`, how many differ in the vector's largest dimensions."""
        bits = np.zeros((2, len(vector)), np.bool_)
        bits[0] = vector > 0
        bits[1, np.abs(vector).argpartition(-compared)[-compared:]] = True
        words, width = self._signs.shape
        differing, counts = np.empty(width, np.uint64), np.empty(width, np.uint8)
        in_a_byte = words <= _MOST_WORDS_IN_A_BYTE
        distances: NDArray[Any] = np.zeros(width, np.uint8 if in_a_byte else np.uint16)
        # Without SIMD, adding eight bytes as one number takes as long as adding one.
        total = distances.view(np.uint64) if in_a_byte else distances
        addend = counts.view(np.uint64) if in_a_byte else counts
        # One word at a time, in one buffer, stays in the processor's cache.
        for column, sign, mask in zip(self._signs, *packed_bits(bits), strict=True):
            np.bitwise_xor(column, sign, out=differing)
            differing &= mask
            np.bitwise_count(differing, out=counts)
            total += addend
        return distances

    @cached_property
    def _signs(self) -> NDArray[np.uint64]:
        """One row for each 64 dimensions; one column for each of `rows`, filled up to blocks."""
        entries = np.resize(self.entries[self.rows], -(-len(self.rows) // _BLOCK) * _BLOCK)
        return np.ascontiguousarray(self.space.signs.values.take(entries, 0).T)
