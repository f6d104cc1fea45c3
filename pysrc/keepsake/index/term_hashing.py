"""The terms and cues of many texts at once.

Most words are repeats, and making a Python object of each costs more than all the rest of
indexing. So words are found and hashed with array operations, and looked up in a table of arrays.
"""

import re
from array import array
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from keepsake.index.runs import ranges
from keepsake.index.terms import codes_of_words, spaced

_KEY_BYTES = 16
"""A word up to this long is known by a 64-bit hash. A longer one is never in the table."""
_KEY = np.dtype(f"S{_KEY_BYTES}")
_MASKS = (np.tri(_KEY_BYTES + 1, _KEY_BYTES, -1, np.uint8) * np.uint8(255)).view("<u8")
"""For each length, the bits of a key that belong to its word."""
_MIXER = np.uint64(0x9E3779B97F4A7C15)
"""Fibonacci hashing: 2**64 over the golden ratio."""
_SLOT_BITS = 18
_ROOM_FOR_CODES = 1 << 20
_PIECE_CHARACTERS = 50_000
"""A longer text is read in pieces, as reading takes a hundred bytes for each code."""
_GAP = re.compile(r"[\s，。]")


def codes_of(texts: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    """The codes of all the texts in order, and how many each text has."""
    if max(map(len, texts), default=0) <= _PIECE_CHARACTERS:
        return _codes_at_once(texts)
    # One growing buffer: the room of many small arrays would not go back to the system.
    codes, ends = array("I"), [0]
    for text in texts:
        for piece in _pieces(text):
            codes.frombytes(_codes_at_once([piece])[0].tobytes())
        ends.append(len(codes))
    return np.frombuffer(codes, np.uint32), np.diff(ends).astype(np.intp)


def _pieces(text: str) -> Iterator[str]:
    """Cut between words, if there is such a place near."""
    start = 0
    while start < len(text):
        end = start + _PIECE_CHARACTERS
        if gap := _GAP.search(text, end, end + _PIECE_CHARACTERS):
            end = gap.end()
        yield text[start:end]
        start = end


def _codes_at_once(texts: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    lines = [spaced(text) for text in texts]
    words = _SplitText(b" ".join(lines))
    codes, offsets = _table().codes_of(words)
    line_starts = np.cumsum([0, *(len(line) + 1 for line in lines)], dtype=np.intp)
    return codes, np.diff(offsets.take(words.starts.searchsorted(line_starts)))


class _SplitText:
    """A text, split at its spaces."""

    def __init__(self, text: bytes) -> None:
        self._text = text
        padded = b"".join((b" ", text, b" " * _KEY_BYTES))
        in_word = np.frombuffer(padded, np.uint8) != ord(" ")
        edges = (in_word[1:] != in_word[:-1]).nonzero()[0]
        self.starts, self._ends = edges[::2].copy(), edges[1::2]
        lengths = self._ends - self.starts
        self.is_long = lengths > _KEY_BYTES

        windows = np.ndarray(len(text), _KEY, padded, offset=1, strides=1)
        self._keys = windows[self.starts].view("<u8").reshape(-1, 2)
        self._keys &= _MASKS.take(lengths, 0, mode="clip")
        self.hashes = self._keys[:, 1] * _MIXER
        self.hashes ^= self.hashes >> np.uint64(32)
        self.hashes += self._keys[:, 0]
        self.hashes *= _MIXER

    def spellings(self, words: NDArray[np.intp]) -> list[bytes]:
        spellings: list[bytes] = self._keys.take(words, 0).view(_KEY).ravel().tolist()
        positions = self.is_long[words].nonzero()[0]
        long = words[positions]
        starts, ends = self.starts[long].tolist(), self._ends[long].tolist()
        for position, start, end in zip(positions.tolist(), starts, ends, strict=True):
            spellings[position] = self._text[start:end]
        return spellings


class _Table:
    """The codes of recent words. A new word replaces the one in its slot."""

    def __init__(self) -> None:
        self._slots = np.zeros((1 << _SLOT_BITS, 2), np.uint64)
        """A word's hash; and where its codes start and how many they are, as two 32-bit halves."""
        self._codes = np.empty(_ROOM_FOR_CODES, np.uint32)
        self._used = 0

    def codes_of(self, words: _SplitText) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
        """Every word's codes in order; and where each word's start, and last where all end."""
        if self._used > _ROOM_FOR_CODES:
            self._slots[:], self._codes, self._used = 0, self._codes[:_ROOM_FOR_CODES].copy(), 0
        slots = (words.hashes >> np.uint64(64 - _SLOT_BITS)).astype(np.intp)
        found = self._slots.take(slots, 0)
        spans = found.view(np.int32)[:, 2:]
        new = ((found[:, 0] != words.hashes) | words.is_long).nonzero()[0]
        # A long word's hash covers only its start, so its position identifies it.
        identities = np.where(words.is_long[new], new.astype(np.uint64), words.hashes[new])
        _, firsts, repeats = np.unique(identities, return_index=True, return_inverse=True)
        distinct = new[firsts]
        spans[new] = self._add(codes_of_words(words.spellings(distinct))).take(repeats, 0)
        short = distinct[~words.is_long[distinct]]
        found[short, 0] = words.hashes[short]
        self._slots[slots[short]] = found[short]
        positions, offsets = ranges(spans[:, 0].astype(np.intp), spans[:, 1].astype(np.intp))
        return self._codes.take(positions), offsets

    def _add(self, packed: list[bytes]) -> NDArray[np.intp]:
        """Keep these words' codes, and give where each word's start and how many they are."""
        codes = np.frombuffer(b"".join(packed), "<u4")
        sizes = np.fromiter(map(len, packed), np.intp, len(packed)) // codes.itemsize
        start, end = self._used, self._used + len(codes)
        if end > len(self._codes):
            self._codes = np.resize(self._codes, end)
        self._codes[start:end], self._used = codes, end
        return np.column_stack([start + sizes.cumsum() - sizes, sizes])


@cache
def _table() -> _Table:
    return _Table()
