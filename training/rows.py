"""Reads the labelled turns and pairs. README.md describes their format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent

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


def read_turns() -> list[LabelledTurn]:
    return [
        LabelledTurn(file, language, needs, reply, *_unmarked(marked))
        for file, (language, needs, reply, marked) in read_rows("turns")
    ]


def read_pairs() -> list[LabelledPair]:
    return [LabelledPair(file, *fields) for file, fields in read_rows("pairs")]


def read_rows(folder: str) -> Iterator[tuple[str, list[str]]]:
    for path in sorted((FOLDER / folder).glob("*.txt")):
        for line in filter(None, path.read_text("utf-8").splitlines()):
            yield path.stem, [field.strip().replace("⏎", "\n") for field in line.split("|")]


def _unmarked(marked: str) -> tuple[str, tuple[LabelledFact, ...]]:
    text, facts, end = "", [], 0
    for match in _FACT.finditer(marked):
        text += marked[end : match.start()]
        start, text, end = len(text), text + match["text"], match.end()
        importance, is_change = int(match["importance"]), bool(match["change"])
        facts.append(LabelledFact(start, len(text), match["letter"], importance, is_change))
    return text + marked[end:], tuple(facts)
