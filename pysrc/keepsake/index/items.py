"""What the index is given, what it is asked and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keepsake.model.records import DEFAULT_IMPORTANCE, Category, Role


class Kind(IntEnum):
    FACT = 0
    PASSAGE = 1
    TURN = 2


@dataclass(slots=True)
class Item:
    """One searchable text. Not frozen: frozen dataclasses are five times as slow to make."""

    id: str
    kind: Kind
    text: str
    group: str
    """Items of one group are visible to the same callers. A query names the groups it may see."""
    at: datetime
    thread: str = ""
    """The document or conversation in which it has neighbours."""
    position: int = 0
    heading: str = ""
    """A passage's file name and location, or a fact's subject: searched, but not in its text."""
    speaker: str = ""
    role: Role | None = None
    category: Category = Category.FACT
    importance: int = DEFAULT_IMPORTANCE


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    groups: frozenset[str]
    now: datetime
    """Relative dates are read in this time's zone."""
    vectors: Mapping[str, NDArray[np.float32]] = field(default_factory=dict)
    """The text's unit vector by model, preferred model first. Empty means keywords alone."""
    limit: int = 10
    turn_vectors: Mapping[str, NDArray[np.float32]] = field(default_factory=dict)
    """In place of `vectors` for turns, if the text was reworded as its speaker would put it."""


class Match(NamedTuple):
    id: str
    kind: Kind
    score: float
    relevant: bool
    """Whether it answers the query well enough to be shown as a match."""
    reasons: tuple[str, ...]
    """Short phrases for the user. They may quote the query, never the item."""
    merit: float = 0.0
    """Log-odds against the other matches of its kind."""
    confidence: float = 0.0
    """Log-odds, comparable across kinds. Above zero it is relevant, unless far behind the best."""
    row: int = 0
    """In the view of its kind."""
    is_repeat: bool = False
    """A better match says the same."""
