"""The arrays of many segments laid end to end, so that one numpy call serves them all."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from keepsake.index.items import Kind
from keepsake.index.postings import SegmentPostings
from keepsake.index.quantised import Quantised, sign_words
from keepsake.index.runs import ranges, runs
from keepsake.index.segment import LABELS, ROW, Segment

_TERM_BITS = 32
_COUNT_BITS = 8
_GROWTH = 1.25
_SEGMENTS_IN_A_BLOCK = 64
"""Enough to make numpy's cost per call small, and few enough to need little scratch memory."""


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

    def extend(self, *parts: NDArray[Any]) -> NDArray[Any]:
        """Append the parts, and return the stretch of the column that now holds them."""
        start, count = len(self.values), sum(map(len, parts))
        self.expect(count)
        self.values = self._room[: start + count]
        return np.concatenate(parts, out=self.values[start:])


class Space:
    """The vectors of one model and dimension."""

    def __init__(self, dimensions: int) -> None:
        self.rows = Column(np.intp)
        self.codes = Column(np.int8, dimensions)
        self.scales = Column(np.float32)
        self.signs = Column(np.uint64, sign_words(dimensions))
        self.derived: dict[object, Any] = {}
        """What callers have computed for its entries. These never change, so it outlasts views."""

    def extend(self, parts: Sequence[Quantised], first_rows: Sequence[int]) -> None:
        rows = [each.rows for each in parts]
        self.rows.extend(*rows)[:] += _for_each(rows, first_rows)
        self.codes.extend(*(each.codes for each in parts))
        self.scales.extend(*(each.scales for each in parts))
        self.signs.extend(*(each.signs for each in parts))


def _for_each(
    parts: Sequence[Sized], values: ArrayLike, dtype: DTypeLike = np.intp
) -> NDArray[Any]:
    """Each part's value, once for every element of that part."""
    return np.asarray(values, dtype).repeat(list(map(len, parts)))


@dataclass(frozen=True, slots=True)
class TermPostings:
    """The postings of a query's terms, one term after another."""

    bounds: NDArray[np.intp]
    """Where each term's postings start, and last where they all end."""
    rows: NDArray[np.intp]
    counts: NDArray[np.uint8]


class SegmentArrays:
    """Append-only. Segments are numbered in order of arrival. Those added together form blocks."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.labels: dict[str, int] = {"": 0}
        self.spaces: dict[tuple[str, int], Space] = {}
        self._classes = Column(np.intp)
        """Each row's group and kind as one number, or -1 once it is dead."""
        self.dead_rows = 0
        self._segment_starts = [0]
        self.block_starts = Column(np.intp)
        self.block_starts.extend(np.zeros(1, np.intp))
        # numpy copies records field by field, and plain bytes at once.
        self._rows = Column(np.uint8, ROW.itemsize)
        self._keys = Column(np.uint64)
        """Block number and term. Both ascend, so the whole column is sorted."""
        self._bounds = Column(np.intp)
        self._bounds.extend(np.zeros(1, np.intp))
        self._postings = Column(np.intp)
        """Row and count packed in one number, so that a posting costs one memory read."""

    @property
    def rows(self) -> NDArray[np.void]:
        return self._rows.values.view(ROW)[:, 0]

    def records(self, rows: NDArray[np.intp]) -> NDArray[np.void]:
        return self._rows.values.take(rows, 0).view(ROW)[:, 0]

    def add(self, segments: Sequence[Segment]) -> range:
        """Gives their numbers."""
        first = len(self._segment_starts) - 1
        self._expect(segments)
        for start in range(0, len(segments), _SEGMENTS_IN_A_BLOCK):
            self._add_block(segments[start : start + _SEGMENTS_IN_A_BLOCK])
        return range(first, first + len(segments))

    def _expect(self, segments: Sequence[Segment]) -> None:
        """Reserve room once: growing in steps copies often and fragments the browser's heap."""
        self._rows.expect(sum(len(each.ids) for each in segments))
        self._postings.expect(sum(len(each.postings.rows) for each in segments))
        counts: Counter[Space] = Counter()
        for segment in segments:
            for model, vectors in segment.vectors.items():
                counts[self._space(model, vectors.dimensions)] += len(vectors.rows)
        for space, count in counts.items():
            for column in (space.rows, space.codes, space.scales, space.signs):
                column.expect(count)

    def _add_block(self, segments: Sequence[Segment]) -> None:
        *first_rows, end = accumulate((len(each.ids) for each in segments), initial=len(self.ids))
        self._segment_starts += [*first_rows[1:], end]
        self._add_rows(segments)
        self._add_postings([each.postings for each in segments], first_rows)
        self.block_starts.extend(np.array([end]))
        by_space: dict[Space, dict[int, Quantised]] = defaultdict(dict)
        for segment, first_row in zip(segments, first_rows, strict=True):
            self.ids.extend(segment.ids)
            for model, vectors in segment.vectors.items():
                by_space[self._space(model, vectors.dimensions)][first_row] = vectors
        for space, parts in by_space.items():
            space.extend(list(parts.values()), list(parts))

    def _add_postings(self, postings: Sequence[SegmentPostings], first_rows: list[int]) -> None:
        """Merge them by term, so that a search reads one stretch of memory for each block."""
        rows = [each.rows for each in postings]
        packed = (np.concatenate(rows) + _for_each(rows, first_rows)) << _COUNT_BITS
        packed |= np.concatenate([each.counts for each in postings])
        terms = np.concatenate([each.terms for each in postings])
        sizes = np.concatenate([each.sizes for each in postings], dtype=np.intp)
        order = terms.argsort(kind="stable")
        numbers, offsets = ranges((sizes.cumsum() - sizes).take(order), sizes.take(order))
        terms = terms.take(order)
        starts, repeats = runs(terms)
        block = np.uint64(len(self.block_starts.values) - 1)
        self._keys.extend(terms.take(starts) | (block << np.uint64(_TERM_BITS)))
        self._bounds.extend(offsets.take(starts + repeats) + len(self._postings.values))
        self._postings.extend(packed.take(numbers))

    def retire(self, number: int) -> None:
        start, end = self._segment_starts[number : number + 2]
        self._classes.values[start:end] = -1
        self.dead_rows += end - start

    def live_rows(self, kind: Kind, groups: Iterable[str]) -> NDArray[np.intp]:
        # The last flag is the one that -1 finds.
        wanted = np.zeros(len(self.labels) * len(Kind) + 1, np.bool_)
        labels = [self.labels[group] for group in groups if group in self.labels]
        wanted[np.array(labels, np.intp) * len(Kind) + kind] = True
        return wanted.take(self._classes.values).nonzero()[0]

    def blocks_of(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """The numbers of the blocks that hold any of these ascending rows."""
        rows_before = rows.searchsorted(self.block_starts.values)
        return np.diff(rows_before).nonzero()[0]

    def terms_in(self, blocks: NDArray[np.intp]) -> NDArray[np.uint32]:
        """The terms of each of these blocks, one block after another."""
        keys = self._keys.values
        starts, ends = (
            keys.searchsorted(each.astype(np.uint64) << _TERM_BITS) for each in (blocks, blocks + 1)
        )
        return keys.take(ranges(starts, ends - starts)[0]).astype(np.uint32)

    def hits(self, blocks: NDArray[np.intp], terms: list[int], first_row: int = 0) -> TermPostings:
        """Their rows are counted from `first_row`."""
        keys, bounds = self._keys.values, self._bounds.values
        prefixes = blocks.astype(np.uint64) << _TERM_BITS
        wanted = (np.array(terms, np.uint64)[:, None] | prefixes).ravel()
        entries = keys.searchsorted(wanted)
        # A term that is absent gets the empty range from `entries` to `entries`.
        present = keys.take(entries, mode="clip") == wanted if len(keys) else False
        starts = bounds.take(entries)
        sizes = bounds.take(entries + present) - starts
        numbers, offsets = ranges(starts, sizes)
        postings = self._postings.values.take(numbers)
        rows = (postings >> _COUNT_BITS) - first_row
        return TermPostings(offsets[:: len(blocks)], rows, postings.astype(np.uint8))

    def _space(self, model: str, dimensions: int) -> Space:
        if (model, dimensions) not in self.spaces:
            self.spaces[model, dimensions] = Space(dimensions)
        return self.spaces[model, dimensions]

    def _add_rows(self, segments: Sequence[Segment]) -> None:
        raw = [each.rows.view(np.uint8).reshape(-1, ROW.itemsize) for each in segments]
        rows, labels = self._rows.extend(*raw).view(ROW)[:, 0], self.labels
        own = [each.labels for each in segments]
        shared = np.array([labels.setdefault(label, len(labels)) for each in own for label in each])
        first_labels = _for_each(raw, [0, *accumulate(map(len, own[:-1]))])
        for name in LABELS:
            rows[name] = shared[rows[name] + first_labels]
        self._classes.extend(rows["group"].astype(np.intp) * len(Kind) + rows["kind"])
