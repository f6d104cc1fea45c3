"""Nearest vectors: sign bits pick a shortlist, and only that is scored in full."""

from dataclasses import dataclass
from functools import cached_property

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
_MOST_DIMENSIONS_IN_A_BYTE = 384
"""Unrelated vectors are half this far apart. A rare distance that overflows is merely rescored."""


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
        width = np.uint8 if len(vector) <= _MOST_DIMENSIONS_IN_A_BYTE else np.uint16
        distances: NDArray[np.unsignedinteger] = np.zeros(len(self.places), width)
        differing = np.empty(len(self.places), np.uint64)
        # One word at a time, in one buffer, stays in the processor's cache.
        for column, sign, once, twice in zip(self._signs, signs, *masks, strict=True):
            np.bitwise_xor(column, sign, out=differing)
            differing &= once
            counts = np.bitwise_count(differing)
            differing &= twice
            counts += np.bitwise_count(differing)
            distances += counts
        return self.places.take(_lowest(distances, count))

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

    @cached_property
    def _signs(self) -> NDArray[np.uint64]:
        """One row for each 64 dimensions, one column for each of `places`."""
        return np.ascontiguousarray(self.space.signs.values.take(self.entries[self.places], 0).T)


def _lowest(distances: NDArray[np.unsignedinteger], count: int) -> NDArray[np.intp]:
    """Where the `count` lowest stand. A sample sets a bar that spares most of the comparing."""
    sample = distances[::_SAMPLING_STEP]
    rank = min(3 * count // (2 * _SAMPLING_STEP), len(sample) - 1)
    near = (distances <= np.partition(sample, rank)[rank]).nonzero()[0]
    if len(near) <= count:
        near = np.arange(len(distances))
    lowest: NDArray[np.intp] = near.take(distances.take(near).argpartition(count)[:count])
    return lowest
