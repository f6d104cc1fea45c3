"""Nearest vectors: sign bits pick a shortlist, and only that is scored in full."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keepsake.ports import Vectors
from keepsake.recall.quantised import packed_bits
from keepsake.recall.scores import Places, Scores
from keepsake.recall.store import Space

_SHORTEST_SHORTLIST = 400
_ROWS_PER_SHORTLISTED = 32
_SIZE_QUANTILES = (0.3, 0.7)
"""A wrong sign costs nothing in the query's smallest dimensions, then one, then two."""
_SAMPLE = 256
_SAMPLING_STEP = 16
_LANES = 8
_MOST_WORDS_IN_A_BYTE = 6
"""Unrelated vectors are then 192 apart. A rare distance that overflows is merely rescored."""


@dataclass(frozen=True)
class ShelfVectors:
    """One model's vectors on a shelf."""

    space: Space
    places: Places
    """The places that have one."""
    entries: NDArray[np.intp]
    """For every place, where the space holds its vector, or -1."""

    def shortlist(self, vector: NDArray[np.float32], limit: int) -> Places:
        """Places among which the `limit` nearest very likely are."""
        count = max(_SHORTEST_SHORTLIST, len(self.places) // _ROWS_PER_SHORTLISTED, 4 * limit)
        if len(self.places) <= count:
            return self.places
        sizes = np.abs(vector)
        cuts = (np.array(_SIZE_QUANTILES) * len(sizes)).astype(np.intp)
        bars = np.partition(sizes, cuts)[cuts]
        signs, *masks = packed_bits(np.vstack([vector > 0, sizes >= bars[:, None]]))
        return self.places.take(_lowest(self._distances(signs, masks), count))

    def cosines(self, places: Places, vector: NDArray[np.float32]) -> Scores:
        entries = self.entries.take(places)
        codes = self.space.codes.values.take(entries, 0).astype(np.float32)
        cosines: Scores = np.einsum("ij,j->i", codes, vector) * self.space.scales.values.take(
            entries
        )
        return cosines

    def at(self, places: Places) -> Vectors:
        """Unit vectors, and zeros for places that have none."""
        entries = self.entries[places]
        scales = self.space.scales.values[entries] * (entries >= 0)
        vectors: Vectors = self.space.codes.values.take(entries, 0) * scales[:, None]
        return vectors

    @cached_property
    def sample(self) -> Places:
        """Evenly spread places that stand in for all."""
        return self.places[:: -(-len(self.places) // _SAMPLE)]

    @cached_property
    def centre(self) -> NDArray[np.float32]:
        centre: NDArray[np.float32] = self.at(self.sample).mean(axis=0)
        return centre

    def _distances(
        self, signs: NDArray[np.uint64], masks: list[NDArray[np.uint64]]
    ) -> NDArray[np.unsignedinteger]:
        """For each of `places`, how many of its signs are wrong under each mask, added up."""
        words, width = self._signs.shape
        differing, counts = np.empty(width, np.uint64), np.empty(width, np.uint8)
        in_a_byte = words <= _MOST_WORDS_IN_A_BYTE
        distances: NDArray[Any] = np.zeros(width, np.uint8 if in_a_byte else np.uint16)
        # Without SIMD, adding eight bytes as one number takes as long as adding one.
        total = distances.view(np.uint64) if in_a_byte else distances
        addend = counts.view(np.uint64) if in_a_byte else counts
        # One word at a time, in one buffer, stays in the processor's cache.
        for column, sign, *word_masks in zip(self._signs, signs, *masks, strict=True):
            np.bitwise_xor(column, sign, out=differing)
            for mask in word_masks:
                differing &= mask
                np.bitwise_count(differing, out=counts)
                total += addend
        return distances[: len(self.places)]

    @cached_property
    def _signs(self) -> NDArray[np.uint64]:
        """One row for each 64 dimensions; one column for each of `places`, and some padding."""
        entries = np.resize(self.entries[self.places], -(-len(self.places) // _LANES) * _LANES)
        return np.ascontiguousarray(self.space.signs.values.take(entries, 0).T)


def _lowest(distances: NDArray[np.unsignedinteger], count: int) -> NDArray[np.intp]:
    """Where the `count` lowest stand. A sample sets a bar that spares most of the comparing."""
    sample = distances[::_SAMPLING_STEP]
    rank = min(3 * count // (2 * _SAMPLING_STEP), len(sample) - 1)
    near = (distances <= np.partition(sample, rank)[rank]).nonzero()[0]
    if len(near) <= count:
        near = np.arange(len(distances))
    lowest: NDArray[np.intp] = near.take(distances.take(near).argpartition(count)[:count])
    return lowest
