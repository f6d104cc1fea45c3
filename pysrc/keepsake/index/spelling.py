"""The terms that are one typing error away from a word's."""

from string import ascii_lowercase
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from keepsake.index.terms import CUE_CODES
from keepsake.language import stem

_MIN_WORD_LETTERS = 6
_MIN_STEM_LETTERS = 5
"""A shorter word is one letter away from too many others."""
_MAX_WORD_LETTERS = 24
_ANY_LETTER_FROM = 7
"""In a shorter stem, only a vowel may stand for a vowel."""
_VOWELS = "aeiouy"


def near_terms(word: str) -> NDArray[np.uint32]:
    """Of its stem with a letter dropped, added, swapped or changed. The first letter stays."""
    is_checked = word.isascii() and word.isalpha()
    is_checked &= _MIN_WORD_LETTERS <= len(word) <= _MAX_WORD_LETTERS
    root = stem(word.lower()) if is_checked else ""
    spellings = []
    for at in range(1, len(root) if len(root) >= _MIN_STEM_LETTERS else 0):
        start, letter, rest = root[:at], root[at], root[at + 1 :]
        others = ascii_lowercase if len(root) >= _ANY_LETTER_FROM else _VOWELS * (letter in _VOWELS)
        spellings += [start + rest] if len(root) > _MIN_STEM_LETTERS else []
        spellings.append(start + rest[:1] + letter + rest[1:])
        spellings += [start + other + rest for other in others]
        spellings += [start + added + letter + rest for added in ascii_lowercase]
    return np.fromiter(map(crc32, map(str.encode, spellings)), np.uint32) | np.uint32(CUE_CODES)
