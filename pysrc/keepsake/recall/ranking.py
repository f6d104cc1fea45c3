"""One ranking over facts, passages and turns: each view is judged alone, then all are merged."""

import math
from collections.abc import Sequence
from dataclasses import replace

from keepsake.index.items import Kind, Match, Query
from keepsake.index.view import IndexView
from keepsake.language import intent_of, uncommon_words
from keepsake.recall.facts import rank_facts
from keepsake.recall.followup import LONGEST_QUERY, shortened
from keepsake.recall.passages import rank_passages
from keepsake.recall.reasons import reasons_for
from keepsake.recall.turns import rank_turns
from keepsake.recall.variety import best_picks

_RANKERS = {Kind.FACT: rank_facts, Kind.PASSAGE: rank_passages, Kind.TURN: rank_turns}
_LOG_ODDS_SCALE = 4
_FURTHEST_BEHIND_THE_BEST = {Kind.FACT: 3.0, Kind.PASSAGE: 5.0, Kind.TURN: 5.0}
"""Log-odds. Beside a clear answer, a marginal match is noise."""
_LIKELY_ANSWER = 2.5
# An answer in quite other words has little confidence, but far more than any other fact.
_LEAST_FOR_A_CLEAR_LEADER = -0.8
_CLEAR_LEAD = 1.5
_CLEAR_ANSWER = 3.5
"""Both in log-odds: for a fact to count as the answer, and for another text to go beside it."""


def rank(views: Sequence[IndexView], query: Query) -> list[Match]:
    if query.limit < 1 or not query.text.strip():
        return []
    query = replace(query, text=shortened(query.text, LONGEST_QUERY))
    matches = [match for view in views for match in matches_in(view, query)]
    matches.sort(key=lambda match: -match.score)
    return _with_room_for_facts(_beside_the_users_answer(matches, query), query.limit)


def matches_in(view: IndexView, query: Query) -> list[Match]:
    """The best of one kind, best first."""
    verdict = _RANKERS[view.kind](view, query)
    picks = best_picks(verdict, query.limit)
    bar = max([0, *(pick.confidence - _FURTHEST_BEHIND_THE_BEST[view.kind] for pick in picks)])
    if view.kind is Kind.FACT and picks and _stands_out([pick.confidence for pick in picks]):
        bar = min(bar, _LEAST_FOR_A_CLEAR_LEADER)
    matches = []
    score = 0.0
    for pick in reversed(picks):
        relevant = bool(pick.confidence > bar) and not pick.repeats_another
        # Scores never rise down the list, so merging by score keeps the ranker's order.
        if not pick.repeats_another:
            score = max(score, _score(pick.confidence))
        row = verdict.candidates.rows.item(pick.candidate)
        reasons = reasons_for(verdict, pick.candidate, query.now)
        found = (view.id(row), view.kind, score, relevant, reasons)
        merit = verdict.merit.item(pick.candidate)
        matches.append(Match(*found, merit, pick.confidence, row, pick.repeats_another))
    return matches[::-1]


def _score(confidence: float) -> float:
    """Between 0 and 1, with one half at the bar of relevance."""
    return (1 + math.tanh(confidence / (2 * _LOG_ODDS_SCALE))) / 2


def _beside_the_users_answer(matches: list[Match], query: Query) -> list[Match]:
    """Where a fact answers a plain question about the user, mark weaker other kinds irrelevant."""
    best = next((match.score for match in matches if match.kind is Kind.FACT), 0)
    if best < _score(_LIKELY_ANSWER) or not _asks_plainly_about_self(query.text):
        return matches
    bar = min(best, _score(_CLEAR_ANSWER))
    return [
        match if match.kind is Kind.FACT or match.score >= bar else match._replace(relevant=False)
        for match in matches
    ]


def _asks_plainly_about_self(text: str) -> bool:
    return intent_of(text).asks_about_self and not uncommon_words(text)


def _stands_out(confidences: list[float]) -> bool:
    return confidences[0] - max(confidences[1:], default=confidences[0]) > _CLEAR_LEAD


def _with_room_for_facts(matches: list[Match], limit: int) -> list[Match]:
    """The first `limit`, of which relevant facts may claim half, whatever outscores them."""
    if len(matches) <= limit:
        return matches
    facts = [at for at, match in enumerate(matches) if match.kind is Kind.FACT and match.relevant]
    kept = list(dict.fromkeys([*facts[: limit // 2], *range(limit)]))[:limit]
    return [matches[at] for at in sorted(kept)]
