"""What each indexed text is about, read from its stored vector by a trained head.

A small model sees no likeness between "What should I cook?" and "is vegetarian", but it can tell
that both are about food. Vectors serve for any text, whether or not the judge has seen it.
"""

import numpy as np

from keepsake.embedding.heads import Head
from keepsake.embedding.minilm import DIMENSIONS
from keepsake.index.arrays import Column
from keepsake.index.nearest import ViewVectors
from keepsake.index.scores import Rows, Scores, highest, union
from keepsake.index.view import IndexView
from keepsake.model.records import Topic
from keepsake.recall.needs import HEAD_NAMES, VECTOR_GAIN, Risk, head

CORE = "core"
"""A fact that says who the user is: their name, home, household or work."""
LIMIT = "limit"
"""A taste, diet or condition that rules some answers out."""
CHANGE = "change"
"""A text that announces one, such as a move."""
LABELS = (*Topic, CORE, LIMIT, *Risk, CHANGE)
"""The chance of a risk holds given that the text tells a health fact."""

LIKELY = 0.5

_SHORTLISTED = 30
_MOST_LIKELIEST = 300


class _KnownChances:
    """One head's answers for the entries of a space, so that each vector is read only once."""

    def __init__(self) -> None:
        self._chances = Column(np.float32, len(LABELS))

    def at(self, rows: Rows, topics: Head, held: ViewVectors) -> Scores:
        added = len(held.space.rows.values) - len(self._chances.values)
        self._chances.extend(np.full((added, len(LABELS)), np.nan, np.float32))
        chances, entries = self._chances.values, held.entries[rows]
        if (is_new := np.isnan(chances[entries, 0])).any():
            chances[entries[is_new]] = topics.chances_of_rows(held.at(rows[is_new]) * VECTOR_GAIN)
        return chances.take(entries, 0)


class TopicTable:
    """The chance of each label for a view's rows, computed as rows are asked for."""

    def __init__(self, view: IndexView) -> None:
        self._size = view.size
        self._spaces = [
            (head("topics", model), held)
            for model in HEAD_NAMES
            if (held := view.vectors(model, DIMENSIONS))
        ]
        self._chances = np.zeros((view.size, len(LABELS)), np.float32)
        self._is_known = np.zeros(view.size, np.bool_)
        self._shortlists: dict[str, Rows] = {}
        self._likeliest: dict[str, Rows] = {}

    def at(self, rows: Rows) -> Scores:
        """A column for each of `LABELS`. Zeros where there is no vector."""
        new = rows[~self._is_known[rows]]
        self._is_known[new] = True
        for topics, held in self._spaces if len(new) else ():
            has_vector = held.entries[new] >= 0
            read, new = new[has_vector], new[~has_vector]
            known = held.space.derived.setdefault(_KnownChances, _KnownChances())
            self._chances[read] = known.at(read, topics, held)
        return self._chances.take(rows, 0)

    def chance(self, label: str, rows: Rows) -> Scores:
        return self.at(rows)[:, LABELS.index(label)]

    def shortlist(self, label: str) -> Rows:
        """Rows among which those likeliest to have a label are."""
        if label not in self._shortlists:
            nearest = (
                held.shortlist(topics.direction(label), _SHORTLISTED)
                for topics, held in self._spaces
            )
            self._shortlists[label] = union(self._size, *nearest)
        return self._shortlists[label]

    def likely(self, label: str, least_chance: float) -> Rows:
        rows = self.shortlist(label)
        return rows[self.chance(label, rows) >= least_chance]

    def likeliest(self, label: str) -> Rows:
        """Those that more likely than not have a label, or in a large vault the best of them."""
        if label not in self._likeliest:
            rows = self.likely(label, LIKELY)
            self._likeliest[label] = rows[highest(self.chance(label, rows), _MOST_LIKELIEST)]
        return self._likeliest[label]


def topics_in(view: IndexView) -> TopicTable:
    return view.derived(TopicTable)
