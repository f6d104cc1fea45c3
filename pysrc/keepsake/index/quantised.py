"""Vectors at one byte a dimension, with their sign bits for a quick first pass."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from keepsake.ports import Vectors

_LARGEST_CODE = 127
_WORD_BITS = 64


@dataclass(frozen=True, slots=True)
class Quantised:
    """One model's vectors for some rows of a segment."""

    rows: NDArray[np.uint16]
    codes: NDArray[np.int8]
    scales: NDArray[np.float32]
    """A row's codes times its scale is its unit vector."""
    signs: NDArray[np.uint64]

    @classmethod
    def of(cls, rows: NDArray[np.uint16], vectors: Vectors) -> "Quantised":
        peaks = np.abs(vectors).max(axis=1, keepdims=True)
        rounded = np.rint(vectors * (_LARGEST_CODE / np.where(peaks > 0, peaks, 1)))
        return cls.of_codes(rows, rounded.astype(np.int8))

    @classmethod
    def of_codes(cls, rows: NDArray[np.uint16], codes: NDArray[np.int8]) -> "Quantised":
        widened = codes.astype(np.float32)
        lengths = np.sqrt(np.einsum("ij,ij->i", widened, widened))
        scales = (1 / np.maximum(lengths, 1)).astype(np.float32)
        return cls(rows, codes, scales, packed_bits(codes > 0))

    @property
    def dimensions(self) -> int:
        return int(self.codes.shape[1])

    def vectors(self) -> Vectors:
        return self.codes * self.scales[:, None]

    def moved(self, new_rows: NDArray[np.intp]) -> "Quantised":
        """These vectors under new row numbers, without those whose new number is negative."""
        kept = new_rows >= 0
        rows = new_rows[kept].astype(np.uint16)
        return Quantised(rows, self.codes[kept], self.scales[kept], self.signs[kept])

    def updated(self, newer: "Quantised") -> "Quantised":
        kept = ~np.isin(self.rows, newer.rows)
        return Quantised(
            np.concatenate([self.rows[kept], newer.rows]),
            np.concatenate([self.codes[kept], newer.codes]),
            np.concatenate([self.scales[kept], newer.scales]),
            np.concatenate([self.signs[kept], newer.signs]),
        )


def sign_words(dimensions: int) -> int:
    return -(-dimensions // _WORD_BITS)


def packed_bits(bits: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """Each row of bits as 64-bit words."""
    padded = np.zeros((len(bits), sign_words(bits.shape[1]) * _WORD_BITS), np.bool_)
    padded[:, : bits.shape[1]] = bits
    return np.packbits(padded, axis=1).view("<u8")
