"""The words of many texts, found with array operations.

Most words of a text are repeats. Making a Python object of each costs more than all the rest of
indexing, so only the first of its spelling gets one.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_KEY_BYTES = 16
"""A word up to this long is known by a 64-bit hash. A longer one counts as new each time."""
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
    cut = (lengths > _KEY_BYTES).nonzero()[0]
    distinct, words = _numbered(keys, cut)

    spellings = keys.take(distinct, 0).view(_KEY).ravel().tolist()
    for place, start, end in np.column_stack([words[cut], starts[cut], ends[cut]]).tolist():
        spellings[place] = text[start:end]
    return Vocabulary(spellings, words, starts)


def _numbered(
    keys: NDArray[np.uint64], cut: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """One word to stand for each spelling, and for every word the number of its spelling."""
    hashes = keys[:, 1] * _MIXER
    hashes ^= hashes >> np.uint64(32)
    hashes += keys[:, 0]
    hashes *= _MIXER
    bits = len(keys).bit_length() + 1
    slots = (hashes >> np.uint64(64 - bits)).astype(np.intp)
    spare_slot = slots[cut] = 1 << bits

    table = np.full(spare_slot + 1, -1, np.intp)
    table[slots] = np.arange(len(keys))
    taken = (table[:spare_slot] >= 0).nonzero()[0]
    holders = table[taken]
    table[taken], table[spare_slot] = np.arange(len(taken)), len(taken)
    numbers = table.take(slots)

    # A word that is cut, or whose slot went to another spelling, stands for itself.
    is_alone = np.append(hashes[holders], np.uint64(0)).take(numbers) != hashes
    is_alone[cut] = True
    alone = is_alone.nonzero()[0]
    numbers[alone] = len(taken) + np.arange(len(alone))
    return np.concatenate([holders, alone]), numbers
