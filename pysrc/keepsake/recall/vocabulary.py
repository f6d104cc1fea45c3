"""The words of many texts, found with array operations.

Most words of a text are repeats. Making a Python object of each costs more than all the rest of
indexing, so only the first of its spelling gets one.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_KEY_BYTES = 16
"""A word up to this long is compared as two integers. A longer one counts as new each time."""
_KEY = np.dtype(f"S{_KEY_BYTES}")
_MASKS = (np.tri(_KEY_BYTES + 1, _KEY_BYTES, -1, np.uint8) * np.uint8(255)).view("<u8")
"""For each length, the bits of a key that belong to its word."""
_MIXER = np.uint64(0x9E3779B97F4A7C15)
"""Fibonacci hashing: 2**64 over the golden ratio."""


@dataclass(frozen=True, slots=True)
class Vocabulary:
    spellings: list[bytes]
    """Each distinct word, and a few of them more than once."""
    words: NDArray[np.intp]
    """Every word in order, as its place in `spellings`."""
    starts: NDArray[np.intp]
    """Where each of `words` starts in the text."""


def vocabulary_of(text: bytes) -> Vocabulary:
    """Split at spaces. The text holds no zero byte."""
    padded = b"".join((b" ", text, b" " * _KEY_BYTES))
    in_word = np.frombuffer(padded, np.uint8) != ord(" ")
    edges = (in_word[1:] != in_word[:-1]).nonzero()[0]
    starts, ends = edges[::2].copy(), edges[1::2]
    lengths = ends - starts

    windows = np.ndarray(len(text), _KEY, padded, offset=1, strides=1)
    keys = windows[starts].view("<u8").reshape(-1, 2)
    keys &= _MASKS.take(lengths, 0, mode="clip")
    models = _models(keys, lengths > _KEY_BYTES)

    distinct = (models == np.arange(len(models))).nonzero()[0]
    spellings = keys.take(distinct, 0).view(_KEY).ravel().tolist()
    for place in (lengths.take(distinct) > _KEY_BYTES).nonzero()[0].tolist():
        word = distinct.item(place)
        spellings[place] = text[starts.item(word) : ends.item(word)]
    places = np.empty(len(models), np.intp)
    places[distinct] = np.arange(len(distinct))
    return Vocabulary(spellings, places.take(models), starts)


def _models(keys: NDArray[np.uint64], is_cut: NDArray[np.bool_]) -> NDArray[np.intp]:
    """For each word, one word that is spelled the same: itself, where hashes collide."""
    heads, tails = keys[:, 0], keys[:, 1]
    bits = len(keys).bit_length() + 1
    slots = ((heads + tails * _MIXER) * _MIXER >> np.uint64(64 - bits)).astype(np.intp)
    slots[is_cut] = 1 << bits
    table = np.empty((1 << bits) + 1, np.intp)
    table[slots] = np.arange(len(keys))
    models = table.take(slots)
    differences = keys.take(models, 0) != keys
    alone = (differences[:, 0] | differences[:, 1] | is_cut).nonzero()[0]
    models[alone] = alone
    return models
