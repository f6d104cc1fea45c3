"""Nearest vectors: sign bits pick a shortlist, and only that is scored in full."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from keepsake.ports import Vectors
from keepsake.recall.quantised import packed_bits
from keepsake.recall.scores import Places, Scores
from keepsake.recall.store import Space

SHORTLIST = 400
_SAMPLE = 256


@dataclass(frozen=True)
class ShelfVectors:
    """One model's vectors on a shelf."""

    space: Space
    places: Places
    """The places that have one."""
    entries: NDArray[np.intp]
    """For every place, where the space holds its vector, or -1."""

    def shortlist(self, vector: NDArray[np.float32], count: int) -> Places:
        """About `count` places, among which the nearest very likely are."""
        if len(self.places) <= count:
            return self.places
        sizes = np.abs(vector)
        middle = np.sort(sizes)[len(sizes) // 2]
        signs, large = packed_bits(np.array([vector > 0, sizes >= middle]))[:, :, None]
        differing = self._signs ^ signs
        counts = np.bitwise_count(differing)
        # A wrong sign costs about three times as much in the larger half of the query's dimensions.
        differing &= large
        counts += np.bitwise_count(differing) * np.uint8(2)
        distances = counts.sum(axis=0, dtype=np.uint16)
        nearest: Places = self.places[distances.argpartition(count)[:count]]
        return nearest

    def cosines(self, places: Places, vector: NDArray[np.float32]) -> Scores:
        entries = self.entries[places]
        codes = self.space.codes.values.take(entries, 0).astype(np.float32)
        cosines: Scores = np.einsum("ij,j->i", codes, vector) * self.space.scales.values[entries]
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
