"""The words by which secrets are found."""

import re
from unicodedata import normalize

from keepsake.language import read_list

_ACCENTS = re.compile("[\u0300-\u036f]")


def folded(word: str) -> str:
    """In lower case, without accents."""
    lower = word.lower()
    if lower.isascii():
        return lower
    return normalize("NFC", _ACCENTS.sub("", normalize("NFD", lower))).replace("’", "'")


WORDS = {name: frozenset(map(folded, words)) for name, words in read_list("secrets/words").items()}
