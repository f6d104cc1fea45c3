"""The arrays of many segments laid end to end, so that one numpy call serves them all."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from keepsake.index.quantised import Quantised, sign_words
from keepsake.index.runs import ranges
from keepsake.index.segment import LABELS, ROW, Segment

_TERM_BITS = 32
_COUNT_BITS = 8
_GROWTH = 1.25


class Column:
    """An array that grows at its end in amortised constant time."""

    def __init__(self, dtype: DTypeLike, *width: int) -> None:
        self._room = np.empty((0, *width), dtype)
        self.values: NDArray[Any] = self._room

    def expect(self, count: int) -> None:
        """Make room at once for what will come in parts."""
        start = len(self.values)
        if start + count > len(self._room):
            size = int((start + count) * _GROWTH)
            self._room = np.empty((size, *self._room.shape[1:]), self._room.dtype)
            self._room[:start] = self.values
            self.values = self._room[:start]

    def extend(self, values: NDArray[Any]) -> NDArray[Any]:
        """Append `values` and return the part of the column that now holds them."""
        start = len(self.values)
        end = start + len(values)
        self.expect(len(values))
        self._room[start:end] = values
        self.values = self._room[:end]
        return self._room[start:end]


class Space:
    """The vectors of one model and dimension."""

    def __init__(self, dimensions: int) -> None:
        self.rows = Column(np.intp)
        self.codes = Column(np.int8, dimensions)
        self.scales = Column(np.float32)
        self.signs = Column(np.uint64, sign_words(dimensions))

    def extend(self, vectors: Quantised, first_row: int) -> None:
        self.rows.extend(vectors.rows)[:] += first_row
        self.codes.extend(vectors.codes)
        self.scales.extend(vectors.scales)
        self.signs.extend(vectors.signs)


@dataclass(frozen=True, slots=True)
class Hits:
    """The postings of a query's terms, one term after another."""

    bounds: NDArray[np.intp]
    """Where each term's postings start, and last where they all end."""
    rows: NDArray[np.intp]
    counts: NDArray[np.uint8]


class SegmentArrays:
    """Append-only. Segments are numbered in order of arrival."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.labels: dict[str, int] = {"": 0}
        self.spaces: dict[tuple[str, int], Space] = {}
        self.live = Column(np.bool_)
        self.dead_rows = 0
        self.first_rows = Column(np.intp)
        self.first_rows.extend(np.zeros(1, np.intp))
        # numpy copies records field by field, and plain bytes at once.
        self._rows = Column(np.uint8, ROW.itemsize)
        self._keys = Column(np.uint64)
        """Segment number and term. Both ascend, so the whole column is sorted."""
        self._bounds = Column(np.intp)
        self._bounds.extend(np.zeros(1, np.intp))
        self._postings = Column(np.intp)
        """Row and count packed in one number, so that a posting costs one memory read."""

    @property
    def rows(self) -> NDArray[np.void]:
        return self._rows.values.view(ROW)[:, 0]

    def records(self, rows: NDArray[np.intp]) -> NDArray[np.void]:
        return self._rows.values.take(rows, 0).view(ROW)[:, 0]

    def expect(self, segments: Sequence[Segment]) -> None:
        """Reserve room once: growing in steps copies often and fragments the browser's heap."""
        terms = sum(len(each.postings.terms) for each in segments)
        postings = sum(len(each.postings.rows) for each in segments)
        self._rows.expect(sum(len(each.ids) for each in segments))
        self._keys.expect(terms)
        self._bounds.expect(terms)
        self._postings.expect(postings)
        counts: Counter[Space] = Counter()
        for segment in segments:
            for model, vectors in segment.vectors.items():
                counts[self._space(model, vectors.dimensions)] += len(vectors.rows)
        for space, count in counts.items():
            space.codes.expect(count)

    def add(self, segment: Segment) -> int:
        number, first_row = len(self.first_rows.values) - 1, len(self.ids)
        self.ids.extend(segment.ids)
        self.first_rows.extend(np.array([len(self.ids)]))
        self.live.extend(np.ones(len(segment.ids), np.bool_))
        self._add_rows(segment)
        postings = segment.postings
        self._keys.extend(postings.terms)[:] |= np.uint64(number << _TERM_BITS)
        ends = postings.sizes.cumsum(dtype=np.intp)
        self._bounds.extend(ends + len(self._postings.values))
        added = self._postings.extend(postings.rows)
        added += first_row
        added <<= _COUNT_BITS
        added |= postings.counts
        for model, vectors in segment.vectors.items():
            self._space(model, vectors.dimensions).extend(vectors, first_row)
        return number

    def retire(self, number: int) -> None:
        start, end = self.first_rows.values[number : number + 2].tolist()
        self.live.values[start:end] = False
        self.dead_rows += end - start

    def segments_of(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """The numbers of the segments that hold any of these ascending rows."""
        rows_before = rows.searchsorted(self.first_rows.values)
        return np.diff(rows_before).nonzero()[0]

    def terms_in(self, segments: NDArray[np.intp]) -> NDArray[np.uint32]:
        """The terms of each of these segments, one segment after another."""
        keys = self._keys.values
        starts, ends = (
            keys.searchsorted(each.astype(np.uint64) << _TERM_BITS)
            for each in (segments, segments + 1)
        )
        return keys.take(ranges(starts, ends - starts)[0]).astype(np.uint32)

    def hits(self, segments: NDArray[np.intp], terms: list[int]) -> Hits:
        keys, bounds = self._keys.values, self._bounds.values
        prefixes = segments.astype(np.uint64) << _TERM_BITS
        wanted = (np.array(terms, np.uint64)[:, None] | prefixes).ravel()
        entries = keys.searchsorted(wanted)
        # A term that is absent gets the empty range from `entries` to `entries`.
        present = keys.take(entries, mode="clip") == wanted if len(keys) else False
        starts = bounds.take(entries)
        sizes = bounds.take(entries + present) - starts
        numbers, offsets = ranges(starts, sizes)
        postings = self._postings.values.take(numbers)
        return Hits(offsets[:: len(segments)], postings >> _COUNT_BITS, postings.astype(np.uint8))

    def _space(self, model: str, dimensions: int) -> Space:
        if (model, dimensions) not in self.spaces:
            self.spaces[model, dimensions] = Space(dimensions)
        return self.spaces[model, dimensions]

    def _add_rows(self, segment: Segment) -> None:
        raw = segment.rows.view(np.uint8).reshape(-1, ROW.itemsize)
        rows = self._rows.extend(raw).view(ROW)[:, 0]
        labels = self.labels
        shared = np.array([labels.setdefault(label, len(labels)) for label in segment.labels])
        for name in LABELS:
            rows[name] = shared[rows[name]]
