"""Stretches of an array, handled without a loop."""

import numpy as np
from numpy.typing import NDArray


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
