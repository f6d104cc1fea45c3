"""Picks the best candidates, letting no near-duplicates crowd out the rest."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from keepsake.recall.candidates import Candidates, Verdict
from keepsake.recall.items import Kind
from keepsake.recall.scores import Flags

_SAME_WORDS = 0.8
_SAME_MEANING = 0.93
_SPARE = 2
_MOST_COMPARED = 256
"""Comparing is quadratic, so it stops here."""


@dataclass(frozen=True, slots=True)
class Pick:
    candidate: int
    confidence: float
    repeats_another: bool = False


def best_picks(verdict: Verdict, limit: int) -> list[Pick]:
    """Best first. Near-duplicates come last, and only where nothing else is left."""
    order = np.argsort(-verdict.merit, kind="stable")
    for compared in (min(limit + _SPARE, _MOST_COMPARED), _MOST_COMPARED):
        distinct, repeats = _without_repeats(verdict, order[:compared])
        if len(distinct) >= limit or len(order) <= compared:
            break
    rest = order[compared : compared + limit].tolist() if len(distinct) < limit else []
    return [*distinct, *(Pick(each, verdict.confidence[each]) for each in rest), *repeats][:limit]


def _without_repeats(verdict: Verdict, pool: NDArray[np.intp]) -> tuple[list[Pick], list[Pick]]:
    candidates = verdict.candidates
    records = candidates.shelf.records(candidates.places[pool])
    covers: list[list[bool]] = _covers(candidates, pool, records["sketch"]).tolist()
    newest_wins = candidates.shelf.kind is Kind.FACT
    times, members = records["at"].tolist(), pool.tolist()
    distinct: list[Pick] = []
    repeats: list[Pick] = []
    waiting = list(range(len(pool)))
    for leader, confidence in enumerate(verdict.confidence[pool].tolist()):
        if leader not in waiting:
            continue
        alike = [each for each in waiting if each == leader or covers[leader][each]]
        winner = leader
        if newest_wins:
            equals = [each for each in alike if each == leader or covers[each][leader]]
            winner = max(equals, key=times.__getitem__)
        distinct.append(Pick(members[winner], confidence))
        for each in alike:
            waiting.remove(each)
            if each != winner:
                repeats.append(Pick(members[each], confidence, repeats_another=True))
    return distinct, repeats


def _covers(candidates: Candidates, pool: NDArray[np.intp], sketches: NDArray[np.uint16]) -> Flags:
    """Whether each row says what each column says, and has every query word that it has."""
    filled = sketches > 0
    equal = ((sketches[:, None] == sketches) & filled).sum(axis=2)
    alike: Flags = equal >= _SAME_WORDS * (filled[:, None] | filled).sum(axis=2).clip(1)
    if candidates.shelf.kind is Kind.FACT:
        alike |= candidates.meaning.mutual_similarity(candidates.places[pool]) >= _SAME_MEANING
    presence = candidates.presence[:, pool].T
    covers: Flags = alike & ~(~presence @ presence.T)
    return covers
