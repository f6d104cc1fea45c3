"""Finding the words that name a credential, in prose and inside identifiers."""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from keepsake.language import read_list
from keepsake.model.secrets.values import MASK
from keepsake.model.secrets.word_lists import folded


class LabelKind(StrEnum):
    PASSWORD = "password"
    PHRASE = "phrase"
    KEY = "key"
    TOKEN = "token"
    """A word that may mean a key, and often does not."""
    LOGIN = "login"
    """Talk of signing in."""
    PIN = "pin"
    CODE = "code"
    """A PIN only if a lock is named too."""
    NUMBER = "number"


class Label(NamedTuple):
    kind: LabelKind
    start: int
    end: int


# From Hebrew on, scripts join words to a label without a space, so it is found inside them.
UNSPACED = "\u0590-\u1dff\u3000-\ud7ff"
_LOWER = "a-zß-ɏͰ-ӿḀ-ỿ"
_WORD = re.compile(rf"[A-ZÀ-Þ]{{2,40}}+(?![a-z])|[A-ZÀ-Þ{_LOWER}][{_LOWER}]{{0,40}}+(?:0r?d)?")
_NEXT_WORD = re.compile(rf"[ _./'’-]?({_WORD.pattern})")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")

_LISTED = [
    (entry, LabelKind(kind))
    for kind, entries in read_list("secrets/labels").items()
    for entry in entries
]
_UNSPACED = {entry.replace("_", " "): kind for entry, kind in _LISTED if _IS_UNSPACED.search(entry)}
_UNSPACED_LABEL = re.compile("|".join(_UNSPACED))


def _spelling(entry: str) -> str:
    return folded(entry.strip("*~").replace("_", ""))


def _slips(word: str) -> Iterator[str]:
    """The word's misspellings with a letter left out, doubled or swapped with the next."""
    for at in range(1, len(word)):
        yield word[:at] + word[at + 1 :]
        yield word[:at] + word[at] + word[at:]
        yield word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :]


_KINDS = {
    **{slip: kind for entry, kind in _LISTED if "~" in entry for slip in _slips(_spelling(entry))},
    **{_spelling(entry): kind for entry, kind in _LISTED},
}
_ENDINGS = tuple(_spelling(entry) for entry, _ in _LISTED if entry.startswith("*"))
_STEMS = tuple(_spelling(entry) for entry, _ in _LISTED if entry.endswith("*"))
_OPENINGS = {
    _spelling(entry[: joint.start()]) for entry, _ in _LISTED for joint in re.finditer("_", entry)
}


def labels_in(text: str) -> Iterator[Label]:
    end = 0
    openers = set(filter(_may_begin_label, set(_WORD.findall(text))))
    for word in _WORD.finditer(text) if openers else ():
        if word[0] in openers and word.start() >= end and (label := _longest(text, word)):
            end = label.end
            if not text.startswith(MASK, label.start - 1):
                yield label
    if not text.isascii():
        for match in _UNSPACED_LABEL.finditer(text):
            yield Label(_UNSPACED[match[0]], *match.span())


@lru_cache(maxsize=1 << 15)
def _may_begin_label(word: str) -> bool:
    return folded(word) in _OPENINGS or _kind(folded(word)) is not None


def _kind(spelling: str) -> LabelKind | None:
    if kind := _KINDS.get(spelling.replace("0", "o")):
        return kind
    if spelling.endswith(_ENDINGS):
        return _KINDS[next(filter(spelling.endswith, _ENDINGS))]
    if spelling.startswith(_STEMS):
        return _KINDS[next(filter(spelling.startswith, _STEMS))]
    return None


def _longest(text: str, word: re.Match[str]) -> Label | None:
    spelling, end = folded(word[0]), word.end()
    kind = _kind(spelling)
    label = Label(kind, word.start(), end) if kind else None
    while spelling in _OPENINGS and (following := _NEXT_WORD.match(text, end)):
        spelling, end = spelling + folded(following[1]), following.end()
        if kind := _KINDS.get(spelling):
            label = Label(kind, word.start(), end)
    return label
