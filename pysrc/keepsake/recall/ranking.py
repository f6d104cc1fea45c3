"""Scores the rows of each shelf and merges them."""

from collections.abc import Sequence

import numpy as np

from keepsake.recall.items import Match, Query
from keepsake.recall.shelf import Shelf
from keepsake.recall.terms import terms_of


def rank(shelves: Sequence[Shelf], query: Query) -> list[Match]:
    matches = [match for shelf in shelves for match in _best(shelf, query)]
    return sorted(matches, key=lambda match: -match.score)[: query.limit]


def _best(shelf: Shelf, query: Query) -> list[Match]:
    terms = terms_of(query.text)
    hits = shelf.hits(list(terms))
    rarity = np.log1p(shelf.size / (np.bincount(hits.terms, minlength=len(terms)) + 1))
    words = np.bincount(hits.rows, rarity[hits.terms], shelf.size) / max(rarity.sum(), 1e-6)
    meaning = np.zeros(shelf.size)
    for model, vector in reversed(list(query.vectors.items())):
        if held := shelf.vectors(model, len(vector)):
            meaning[held.places] = held.cosines(held.places, vector)
    scores = meaning + words / 2
    return [
        Match(
            shelf.id(place),
            shelf.kind,
            float(scores[place]),
            bool(meaning[place] > 0.3 or words[place] > 0.3),
            ("similar meaning" if meaning[place] > 0.3 else "shared words",),
        )
        for place in np.argsort(-scores)[: query.limit].tolist()
        if scores[place] > 0
    ]
