"""Reads the labelled turns and pairs. README.md describes their format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent

_RELATIONS = {">": "replaces", "+": "beside", "=": "repeats"}
_FACT = re.compile(r"⟦(?P<text>[^⟦⟧]+)⟧(?P<letter>[A-Z])(?P<importance>\d)(?P<change>!?)")


@dataclass(frozen=True)
class LabelledFact:
    start: int
    end: int
    letter: str
    importance: int
    is_change: bool


@dataclass(frozen=True)
class LabelledTurn:
    file: str
    language: str
    needs: str
    reply: str
    """The assistant's turn before it."""
    text: str
    facts: tuple[LabelledFact, ...]


@dataclass(frozen=True)
class LabelledPair:
    file: str
    language: str
    relation: str
    stored: str
    new: str


@dataclass(frozen=True)
class Thread:
    """What one person says of one thing, in order."""

    attribute: str
    is_own: bool
    texts: tuple[str, ...]
    relations: tuple[str, ...]
    """Of each text to the one before it."""


@dataclass(frozen=True)
class Biography:
    file: str
    language: str
    threads: tuple[Thread, ...]


def read_turns() -> list[LabelledTurn]:
    return [
        LabelledTurn(file, language, needs, reply, *_unmarked(marked))
        for file, (language, needs, reply, marked) in read_rows("turns")
    ]


def read_pairs() -> list[LabelledPair]:
    return [LabelledPair(file, *fields) for file, fields in read_rows("pairs")]


def read_changes() -> list[Biography]:
    return [
        Biography(file, language, tuple(map(_thread, threads)))
        for file, (language, *threads) in read_rows("changes")
    ]


def read_names() -> dict[str, list[str]]:
    """Given names by sex, and "other" words that look like names."""
    return {kind: words.split() for kind, words in _fields(FOLDER / "names.txt")}


def read_attributes() -> list[tuple[str, str]]:
    """Further texts, each with its attribute."""
    rows = _fields(FOLDER / "attributes.txt")
    return [(text, attribute) for attribute, *texts in rows for text in texts]


def read_rows(folder: str) -> Iterator[tuple[str, list[str]]]:
    for path in sorted((FOLDER / folder).glob("*.txt")):
        yield from ((path.stem, fields) for fields in _fields(path))


def _fields(path: Path) -> Iterator[list[str]]:
    for line in filter(None, path.read_text("utf-8").splitlines()):
        yield [field.strip().replace("⏎", "\n") for field in line.split("|")]


def _thread(field: str) -> Thread:
    label, _, told = field.partition(": ")
    pieces = re.split(" ([>+=]) ", told)
    relations = tuple(_RELATIONS[sign] for sign in pieces[1::2])
    return Thread(label.lstrip("~"), not label.startswith("~"), tuple(pieces[::2]), relations)


def _unmarked(marked: str) -> tuple[str, tuple[LabelledFact, ...]]:
    text, facts, end = "", [], 0
    for match in _FACT.finditer(marked):
        text += marked[end : match.start()]
        start, text, end = len(text), text + match["text"], match.end()
        importance, is_change = int(match["importance"]), bool(match["change"])
        facts.append(LabelledFact(start, len(text), match["letter"], importance, is_change))
    return text + marked[end:], tuple(facts)
