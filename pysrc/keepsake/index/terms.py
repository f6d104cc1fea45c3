"""Text as terms: 32-bit hashes of stems, of the parts of identifiers and of CJK character pairs."""

import re
import struct
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from zlib import crc32

from keepsake.language import WordClass, possessions, read_word

CUE_CODES = 16
"""Codes below this are cues (a `WordClass`); the rest are terms."""

_MOST_CACHED_WORDS = 200_000
_MOST_CACHED_CODE_BYTES = 32
"""More come from a clause in a script without spaces, which is seldom met again."""
_LONGEST_WORD = 40
"""Longer runs, such as CJK sentences, are neither cached nor quoted whole."""

_IN_WORDS = b"_'+#?"
_SPACED = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte in _IN_WORDS else ord(" ")
    for byte in range(256)
)
# Scripts written without spaces: Thai, kana and Han; and Hangul, whose particles join their word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
_INDIC = "\u0900-\u0963\u0966-\u0dff"
_LETTER = rf"(?:[^\W{_UNSPACED}]|[{_INDIC}])"
_PIECES = rf"([{_UNSPACED}]+)|({_LETTER}+(?:'{_LETTER}+)?(?:\+\+|#)?)"
_NAME = r"(?<=[a-z,] )[A-Z][^\s,.?!]+|\b\w+(?:[A-Z_]|\d\d)\w*"
_IDENTIFIER_PARTS = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# The breve of "й" stays, since Russian endings are told apart by it.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad](?<![иИ]\u0306)")
# Normalised as they stand, "950²" would be 9502, and "1½" would begin with 11.
_BESIDE_NUMBER = re.compile("(?<=[0-9])(?=[¹²³⁰-₉¼-¾⅐-⅞])")
_PLAIN_LETTERS = str.maketrans(
    {"’": "'", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ı": "i"}
    | {"æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe"}
)
_packed = struct.Struct("<I").pack
_NUMBER = _packed(WordClass.NUMBER)


def spaced(text: str) -> bytes:
    """The text in UTF-8, with spaces for whatever ASCII parts its words."""
    return text.encode(errors="replace").translate(_SPACED)


def codes_of_words(words: Iterable[bytes]) -> list[bytes]:
    """Each word's terms and cues in order, as little-endian 32-bit codes."""
    return list(map(_LEXICON.__getitem__, words))


def packed_codes(text: str) -> bytes:
    return b"".join(codes_of_words(spaced(text).split()))


def terms_of(text: str) -> dict[int, str]:
    """Each distinct term of a short text, in order, with the word in which it first stands."""
    found: dict[int, str] = {}
    for word in spaced(text).split():
        for (code,) in struct.iter_unpack("<I", _LEXICON[word]):
            if code >= CUE_CODES and code not in found:
                found[code] = word.decode().strip("'?？。，“”")[:_LONGEST_WORD]
    return found


def cues_of(text: str) -> set[int]:
    return {code for (code,) in struct.iter_unpack("<I", packed_codes(text)) if code < CUE_CODES}


def owned_terms(text: str) -> set[int]:
    """The terms of what a short text's speaker calls their own."""
    return set(terms_of(" ".join(possessions(text))))


def name_terms(text: str) -> set[int]:
    """The terms of a short text that look like names, codes or identifiers, or are CJK pairs."""
    names = {next(iter(terms_of(name)), 0) for name in re.findall(_NAME, text, re.ASCII)}
    runs = re.findall(f"[{_UNSPACED}]{{2,}}", text) if not text.isascii() else []
    pairs = (_term(run[at : at + 2]) for run in runs for at in range(len(run) - 1))
    return names | {int.from_bytes(pair, "little") for pair in pairs}


class _Lexicon(dict[bytes, bytes]):
    """Analyses a word once, so that the loop over a text's words never leaves C."""

    def __missing__(self, word: bytes) -> bytes:
        if word.isalpha() and word.islower():
            codes = _word_codes(word.decode())
        elif word.isalpha() and (word.istitle() or word.isupper()):
            codes = self[word.lower()]
        elif word.replace(b"_", b"").isalnum():
            codes = _identifier_codes(word.decode())
        elif (unquoted := word.strip(b"'")).isalpha():
            codes = self[unquoted]
        else:
            codes = b"".join(_mixed_codes(word.decode()))
        if len(word) <= _LONGEST_WORD and len(codes) <= _MOST_CACHED_CODE_BYTES:
            if len(self) >= _MOST_CACHED_WORDS:
                self.clear()
            self[word] = codes
        return codes


_LEXICON = _Lexicon()


def _term(text: str) -> bytes:
    return _packed(crc32(text.encode()) | CUE_CODES)


def _word_codes(word: str) -> bytes:
    classes, stem = read_word(word)
    term = b"" if stem is None else _term(stem)
    return b"".join(map(_packed, classes)) + term if classes else term


@cache
def _pieces() -> re.Pattern[str]:
    return re.compile(_PIECES)


def _mixed_codes(word: str) -> Iterator[bytes]:
    if not word.isascii():
        word = _BESIDE_NUMBER.sub(" ", word)
        unaccented = _ACCENTS.sub("", unicodedata.normalize("NFKD", word))
        word = unicodedata.normalize("NFC", unaccented).translate(_PLAIN_LETTERS)
    if "?" in word:
        yield _packed(WordClass.QUESTION)
    for unspaced, piece in _pieces().findall(word):
        yield b"".join(_character_codes(unspaced)) if unspaced else _identifier_codes(piece)


def _character_codes(run: str) -> Iterator[bytes]:
    """Pairs stand in for words. A Han character can be a word alone, so it is a term too."""
    for start, character in enumerate(run):
        if len(run) == 1 or "\u3400" <= character <= "\u9fff":
            yield _term(character)
        if start:
            yield _term(run[start - 1 : start + 1])


def _identifier_codes(word: str) -> bytes:
    """The whole, spelled alike for snake_case and camelCase, and then its parts."""
    codes = _NUMBER if word[0].isdigit() else b""
    if word[-1] == "s" and len(word) > 2 and word[:-1].isupper():
        word = word[:-1]
    if whole := word.replace("_", "").casefold():
        codes += _word_codes(whole)
    parts = _IDENTIFIER_PARTS.findall(word) if word.isascii() and "'" not in word else []
    if len(parts) > 1:
        codes += b"".join(codes_of_words(" ".join(parts).lower().encode().split()))
    return codes
