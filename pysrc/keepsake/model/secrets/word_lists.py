"""Reads the word lists in the folder `lists`."""

import re
from importlib.resources import files
from unicodedata import normalize

_ACCENTS = re.compile("[\u0300-\u036f]")


def folded(word: str) -> str:
    """In lower case, without accents."""
    lower = word.lower()
    if lower.isascii():
        return lower
    return normalize("NFC", _ACCENTS.sub("", normalize("NFD", lower))).replace("’", "'")


def read_list(name: str) -> dict[str, list[str]]:
    """A file's words, by the [heading] above them."""
    text = (files(__package__) / "lists" / f"{name}.txt").read_text(encoding="utf-8")
    sections: dict[str, list[str]] = {}
    heading = ""
    for line in text.splitlines():
        if line.startswith("["):
            heading = line.strip("[]")
        elif not line.startswith("#"):
            sections.setdefault(heading, []).extend(line.split())
    return sections


WORDS = {name: frozenset(map(folded, words)) for name, words in read_list("words").items()}
