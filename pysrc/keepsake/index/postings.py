"""Which rows of a segment hold each term, and what else their words show."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from keepsake.index.runs import runs
from keepsake.index.term_hashing import codes_of
from keepsake.index.terms import CUE_CODES

SKETCH_SLOTS = 16
_SLOT_SHIFT = 28
_HIGHEST_COUNT = 255
_MOST_SORTED_BY_RADIX = 1 << 20
"""In WebAssembly that is twenty times as fast as comparing, but it takes four times the memory."""


@dataclass(frozen=True, slots=True)
class SegmentPostings:
    terms: NDArray[np.uint32]
    """Ascending."""
    sizes: NDArray[np.uint16]
    """How many consecutive entries of `rows` and `counts` belong to each term."""
    rows: NDArray[np.uint16]
    counts: NDArray[np.uint8]

    def followed_by(self, later: "SegmentPostings", first_row: int) -> "SegmentPostings":
        """With the postings of further rows, whose numbers start at `first_row`."""
        terms, new_terms = self.terms.repeat(self.sizes), later.terms.repeat(later.sizes)
        at = terms.searchsorted(new_terms, side="right")
        terms = np.insert(terms, at, new_terms)
        starts, sizes = runs(terms)
        return SegmentPostings(
            terms[starts],
            sizes.astype(np.uint16),
            np.insert(self.rows, at, later.rows + first_row),
            np.insert(self.counts, at, later.counts),
        )


@dataclass(frozen=True, slots=True)
class Analysis:
    postings: SegmentPostings
    lengths: NDArray[np.intp]
    cues: NDArray[np.intp]
    """For each text, how often it holds each cue."""
    sketches: NDArray[np.uint16]
    """One-permutation MinHash: the share of equal slots estimates the share of common terms."""


def analyse(texts: Sequence[str]) -> Analysis:
    codes, sizes = codes_of(texts)
    codes, rows, counts = _counted(codes, np.arange(len(texts), dtype=np.uint16).repeat(sizes))

    first_term = int(np.searchsorted(codes, np.uint32(CUE_CODES)))
    cues = np.zeros((len(texts), CUE_CODES), np.intp)
    cues[rows[:first_term], codes[:first_term]] = counts[:first_term]
    terms, rows, counts = codes[first_term:], rows[first_term:], counts[first_term:]

    sketches = np.zeros(len(texts) * SKETCH_SLOTS, np.uint32)
    # The terms ascend, and of several values for one slot numpy keeps the last.
    sketches[rows.astype(np.intp) * SKETCH_SLOTS + (terms >> _SLOT_SHIFT).astype(np.intp)] = terms
    term_starts, term_sizes = runs(terms)
    postings = SegmentPostings(
        terms[term_starts],
        term_sizes.astype(np.uint16),
        rows,
        np.minimum(counts, _HIGHEST_COUNT).astype(np.uint8),
    )
    lengths = sizes - cues.sum(axis=1)
    return Analysis(postings, lengths, cues, sketches.astype(np.uint16).reshape(-1, SKETCH_SLOTS))


def _counted(
    codes: NDArray[np.uint32], rows: NDArray[np.uint16]
) -> tuple[NDArray[np.uint32], NDArray[np.uint16], NDArray[np.intp]]:
    """Each distinct pair of code and row, by code and then row, and how often it occurs."""
    pairs = codes.astype(np.uint64)
    pairs <<= np.uint64(16)
    pairs |= rows
    if len(pairs) > _MOST_SORTED_BY_RADIX:
        pairs.sort()
    else:
        for shift in (16, 32):
            pairs = pairs.take((pairs >> np.uint64(shift)).astype(np.uint16).argsort(kind="stable"))
    starts, counts = runs(pairs)
    pairs = pairs.take(starts)
    return (pairs >> np.uint64(16)).astype(np.uint32), pairs.astype(np.uint16), counts
