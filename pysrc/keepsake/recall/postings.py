"""Which rows of a segment hold each term, and what else their words show."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from keepsake.recall.terms import CUE_CODES, codes_of_words, spaced
from keepsake.recall.vocabulary import vocabulary_of

SKETCH_SLOTS = 16
_SLOT_SHIFT = 28
_HIGHEST_COUNT = 255


@dataclass(frozen=True, slots=True)
class Postings:
    terms: NDArray[np.uint32]
    """Ascending."""
    sizes: NDArray[np.uint16]
    """How many consecutive entries of `rows` and `counts` belong to each term."""
    rows: NDArray[np.uint16]
    counts: NDArray[np.uint8]


@dataclass(frozen=True, slots=True)
class Analysis:
    postings: Postings
    lengths: NDArray[np.intp]
    cues: NDArray[np.intp]
    """For each text, how often it holds each cue."""
    sketches: NDArray[np.uint16]
    """One-permutation MinHash: the share of equal slots estimates the share of common terms."""


def analyse(texts: Sequence[str]) -> Analysis:
    codes, sizes = _codes(texts)
    codes, rows, counts = _counted(codes, np.arange(len(texts), dtype=np.uint16).repeat(sizes))

    first_term = int(np.searchsorted(codes, np.uint32(CUE_CODES)))
    cues = np.zeros((len(texts), CUE_CODES), np.intp)
    cues[rows[:first_term], codes[:first_term]] = counts[:first_term]
    terms, rows, counts = codes[first_term:], rows[first_term:], counts[first_term:]

    sketches = np.zeros(len(texts) * SKETCH_SLOTS, np.uint32)
    # The terms ascend, and of several values for one slot numpy keeps the last.
    sketches[rows.astype(np.intp) * SKETCH_SLOTS + (terms >> _SLOT_SHIFT).astype(np.intp)] = terms
    term_starts, term_sizes = runs(terms)
    postings = Postings(
        terms[term_starts],
        term_sizes.astype(np.uint16),
        rows,
        np.minimum(counts, _HIGHEST_COUNT).astype(np.uint8),
    )
    lengths = sizes - cues.sum(axis=1)
    return Analysis(postings, lengths, cues, sketches.astype(np.uint16).reshape(-1, SKETCH_SLOTS))


def _codes(texts: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    """The terms and cues of all the texts in order, and how many each text has."""
    lines = [spaced(text) for text in texts]
    vocabulary = vocabulary_of(b" ".join(lines))
    packed = codes_of_words(vocabulary.spellings)
    known = np.frombuffer(b"".join(packed), "<u4")
    sizes = np.fromiter(map(len, packed), np.intp, len(packed)) // known.itemsize
    spans = np.column_stack([sizes.cumsum() - sizes, sizes]).take(vocabulary.words, 0)
    places, offsets = ranges(spans[:, 0], spans[:, 1])
    line_starts = np.cumsum([0, *(len(line) + 1 for line in lines)], dtype=np.intp)
    return known.take(places), np.diff(offsets.take(vocabulary.starts.searchsorted(line_starts)))


def _counted(
    codes: NDArray[np.uint32], rows: NDArray[np.uint16]
) -> tuple[NDArray[np.uint32], NDArray[np.uint16], NDArray[np.intp]]:
    """Each distinct pair of code and row, by code and then row, and how often it occurs."""
    # numpy sorts 16-bit keys by radix, which in WebAssembly is twenty times as fast as comparing.
    for shift in (0, 16):
        order = (codes >> shift).astype(np.uint16).argsort(kind="stable")
        codes, rows = codes.take(order), rows.take(order)
    starts, counts = runs(codes, rows)
    return codes.take(starts), rows.take(starts), counts


def ranges(
    starts: NDArray[np.intp], sizes: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The numbers of many ranges, joined; and where each range starts, and last where all end."""
    offsets = np.zeros(len(sizes) + 1, np.intp)
    sizes.cumsum(out=offsets[1:])
    numbers = (starts - offsets[:-1]).repeat(sizes)
    numbers += np.arange(len(numbers))
    return numbers, offsets


def runs(*columns: NDArray[np.integer]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each run of values that are equal in every column starts, and how long it is."""
    edges = np.ones(len(columns[0]) + 1, np.bool_)
    edges[1:-1] = False
    for column in columns:
        edges[1:-1] |= column[1:] != column[:-1]
    bounds = edges.nonzero()[0]
    return bounds[:-1], bounds[1:] - bounds[:-1]
