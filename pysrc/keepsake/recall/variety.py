"""Picks the best candidates, letting no near-duplicates crowd out the rest."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keepsake.index.items import Kind
from keepsake.index.scores import Flags, Scores
from keepsake.recall.candidates import Candidates, Ranking

_SAME_WORDS = 0.8
_SAME_MEANING = 0.93
_SPARE = 4
_MOST_COMPARED = 256
"""Comparing is quadratic, so it stops here."""


class Pick(NamedTuple):
    candidate: int
    confidence: float
    repeats_another: bool = False


def best_picks(verdict: Ranking, limit: int) -> list[Pick]:
    """Best first. Near-duplicates come last, and only where nothing else is left."""
    total = len(verdict.merit)
    compared = min(limit + _SPARE, _MOST_COMPARED)
    distinct, repeats = _without_repeats(verdict, _leading(verdict.merit, compared))
    while len(distinct) <= limit and compared < min(total, _MOST_COMPARED):
        compared = min(2 * compared, _MOST_COMPARED)
        distinct, repeats = _without_repeats(verdict, _leading(verdict.merit, compared))
    if len(distinct) < limit and compared < total:
        seen = {pick.candidate for pick in distinct + repeats}
        rest = _leading(verdict.merit, compared + limit).tolist()
        distinct += [Pick(each, verdict.confidence.item(each)) for each in rest if each not in seen]
    return [*distinct, *repeats][:limit]


def _leading(merit: Scores, count: int) -> NDArray[np.intp]:
    """The best `count` in order, and the earlier of equals first."""
    bar = np.partition(merit, -count)[-count] if count < len(merit) else -np.inf
    leading = (merit >= bar).nonzero()[0]
    ordered: NDArray[np.intp] = leading[np.argsort(-merit[leading], kind="stable")[:count]]
    return ordered


def _without_repeats(verdict: Ranking, pool: NDArray[np.intp]) -> tuple[list[Pick], list[Pick]]:
    candidates = verdict.candidates
    records = candidates.view.records(candidates.rows[pool])
    covers = _covers(candidates, pool, records["sketch"])
    picks = list(map(Pick, pool.tolist(), verdict.confidence[pool].tolist()))
    times = records["at"].tolist() if candidates.view.kind is Kind.FACT else None
    return _grouped(picks, covers, times)


def _grouped(
    picks: list[Pick], covers: Flags, times: list[float] | None
) -> tuple[list[Pick], list[Pick]]:
    """Split picks into one for each group of duplicates, and the rest.

    The one keeps the rank of the group's best. Given `times`, it is the group's newest.
    """
    distinct, repeats, grouped = [], [], set[int]()
    covered = defaultdict(list)
    rows, columns = covers.nonzero()
    for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
        if row < column:
            covered[row].append(column)
    for leader, pick in enumerate(picks):
        if leader in grouped:
            continue
        if leader in covered:
            group = [leader, *(each for each in covered[leader] if each not in grouped)]
            grouped.update(group)
            equals = (each for each in group if each == leader or covers[each, leader])
            winner = max(equals, key=times.__getitem__) if times else leader
            repeats += [Pick(*picks[each][:2], True) for each in group if each != winner]
            pick = Pick(picks[winner].candidate, pick.confidence)
        distinct.append(pick)
    return distinct, repeats


def _covers(candidates: Candidates, pool: NDArray[np.intp], sketches: NDArray[np.uint16]) -> Flags:
    """Whether each row says what each column says, and has every query word that it has."""
    filled = sketches > 0
    equal = _count((sketches[:, None] == sketches) & filled)
    slots = np.packbits(filled, axis=1).view(np.uint16)
    alike: Flags = (equal >= _SAME_WORDS * np.bitwise_count(slots | slots.T)) & (equal > 0)
    if candidates.view.kind is Kind.FACT:
        alike |= candidates.meaning.mutual_similarity(candidates.rows[pool]) >= _SAME_MEANING
    presence = candidates.presence.take(pool, axis=1)
    covers: Flags = alike & ~(~presence.T @ presence)
    return covers


def _count(slots: Flags) -> NDArray[np.uint8]:
    """How many of each pair's sixteen slots are set. `sum` would first widen every flag."""
    halves = np.bitwise_count(slots.view(np.uint64))
    counts: NDArray[np.uint8] = halves[..., 0] + halves[..., 1]
    return counts
