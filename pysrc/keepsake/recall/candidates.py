"""The rows of a shelf that are worth a close look, and a ranker's verdict on them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from keepsake.recall.english import Cue
from keepsake.recall.meaning import Meaning
from keepsake.recall.scores import Flags, Places, Scores, Signals, weighted
from keepsake.recall.shelf import Shelf
from keepsake.recall.words import Words

_FULL_COVERAGE = 0.9


@dataclass(frozen=True)
class Candidates:
    shelf: Shelf
    words: Words
    meaning: Meaning
    places: Places
    """Ascending. Every array below follows this order."""

    @cached_property
    def records(self) -> NDArray[np.void]:
        return self.shelf.records(self.places)

    @cached_property
    def presence(self) -> Flags:
        return self.words.presence(self.places)

    @cached_property
    def coverage(self) -> Scores:
        return self.words.coverage(self.presence)

    @cached_property
    def measured_similarity(self) -> Scores:
        """NaN for rows that have no vector to compare."""
        return self.meaning.similarity(self.places)

    def similarity(self, estimate: Mapping[str, float]) -> Scores:
        """Measured where it can be, and otherwise what rows with such words have on average.

        A row that holds the whole query gets at least that: models blur codes and rare names.
        """
        measured = self.measured_similarity
        estimated = weighted(self.estimate_signals(), estimate)
        trusted = ~np.isnan(measured) & (self.coverage < _FULL_COVERAGE)
        return np.where(trusted, measured, np.fmax(measured, estimated))

    def estimate_signals(self) -> Signals:
        return {"no_shared_words": 1.0, "share_of_words": self.coverage}

    def has(self, cue: Cue) -> Flags:
        held: Flags = self.records["cues"][:, cue] > 0
        return held


@dataclass(frozen=True)
class Verdict:
    candidates: Candidates
    merit: Scores
    """Orders the candidates."""
    confidence: Scores
    """Comparable across kinds, in the manner of log-odds. Above zero is relevant."""
    in_period: Flags | None = None
    notes: Mapping[str, Flags] = field(default_factory=dict)
    """Further reasons to give, each with the candidates for which it holds."""
