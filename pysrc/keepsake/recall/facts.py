"""Ranks facts. One fitted model orders them, and another says which are relevant."""

import math

import numpy as np

from keepsake.memory.records import DEFAULT_IMPORTANCE
from keepsake.recall import intent, weights
from keepsake.recall.candidates import Candidates, Verdict
from keepsake.recall.english import TOPICS, Cue
from keepsake.recall.items import Query
from keepsake.recall.meaning import Meaning
from keepsake.recall.scores import Flags, Scores, Signals, highest, union, weighted
from keepsake.recall.shelf import Shelf
from keepsake.recall.terms import cues_of, name_terms, owned_terms
from keepsake.recall.timing import Period
from keepsake.recall.words import Words

_BY_WORDS = 200

# Chosen, not fitted: the public data has no importance or dated facts, and only one model.
_WORDS_BESIDE_SIMILARITY = 0.1
_PER_IMPORTANCE_POINT = 0.08
_SAID_IN_ASKED_PERIOD = 3.0
_ON_THE_TOPIC_OF_ADVICE = 2.0
"""Beyond the fitted weight: the public data counts every apt fact but the labelled one as wrong."""
_TELLS_THE_WHEREABOUTS_ASKED_FOR = 7.0
"""Enough for "moved to Oslo" to answer "Where do I live?" ahead of a passage on live wires."""
_SHARES_WORDS_AND_HAS_NO_VECTOR = 1.0
"""An estimated similarity is an average, and so is never as high as a good match's would be."""


def rank_facts(shelf: Shelf, query: Query) -> Verdict:
    about_history = intent.asks_about_history(query.text)
    period = Period.named_in(query, shelf) if about_history else None
    candidates = fact_candidates(shelf, query, period)
    similarity = candidates.similarity(weights.FACT_SIMILARITY)
    merit = weighted(order_signals(candidates, query, similarity), weights.FACT_ORDER)
    confidence = weighted(relevance_signals(candidates, query, similarity), weights.FACT_RELEVANCE)
    unmeasured = np.isnan(candidates.measured_similarity) & (candidates.coverage > 0)
    confidence += _SHARES_WORDS_AND_HAS_NO_VECTOR * unmeasured
    importance = candidates.records["importance"].astype(np.float32)
    bonus = _PER_IMPORTANCE_POINT * (importance - DEFAULT_IMPORTANCE)
    topics = _shared_topics(candidates, query)
    if intent.asks_for_advice(query.text):
        bonus += _ON_THE_TOPIC_OF_ADVICE * _any_of(topics, candidates)
    if intent.asks_whereabouts(query.text):
        tells = topics[f"about {TOPICS[Cue.WHEREABOUTS]}"] = candidates.has(Cue.WHEREABOUTS)
        bonus += _TELLS_THE_WHEREABOUTS_ASKED_FOR * tells
    in_period = period.holds(candidates.records["at"]) if period else None
    if in_period is not None:
        bonus += _SAID_IN_ASKED_PERIOD * in_period
    return Verdict(candidates, merit + bonus, confidence + bonus, in_period, topics)


def fact_candidates(shelf: Shelf, query: Query, period: Period | None = None) -> Candidates:
    words, meaning = Words(shelf, query.text), Meaning(shelf, query)
    count = max(_BY_WORDS, query.limit)
    selections = [highest(words.scores, count), *meaning.shortlists()]
    if period:
        selections.append(period.best_places(shelf, words.scores, count))
    return Candidates(shelf, words, meaning, union(shelf.size, *selections))


def order_signals(candidates: Candidates, query: Query, similarity: Scores) -> Signals:
    return {
        "similarity_with_words": _with_words(similarity, candidates),
        **_shared_with_prompt(candidates, query),
        "resembles_most_facts": candidates.meaning.typicality(candidates.places),
        "limits_the_advice_asked_for": _constrains(candidates) & intent.asks_for_advice(query.text),
    }


def relevance_signals(candidates: Candidates, query: Query, similarity: Scores) -> Signals:
    """None of these depends on the other facts, so they hold for a vault of any size."""
    advice, personal = intent.asks_for_advice(query.text), intent.speaks_of_self(query.text)
    return {
        "baseline": 1.0,
        "similarity_with_words": _with_words(similarity, candidates),
        **_shared_with_prompt(candidates, query),
        "limits_the_advice_asked_for": _constrains(candidates) & advice,
        "prompt_asks_for_advice": advice,
        "prompt_speaks_of_self": personal,
        "prompt_asks_for_advice_for_self": advice and personal,
        "impersonal_prompt_brings_material": intent.brings_material(query.text) and not personal,
        "log_of_prompt_terms": math.log1p(len(candidates.words.spellings)),
    }


def _with_words(similarity: Scores, candidates: Candidates) -> Scores:
    with_words: Scores = similarity + _WORDS_BESIDE_SIMILARITY * candidates.coverage
    return with_words


def _shared_with_prompt(candidates: Candidates, query: Query) -> Signals:
    on_topic = _any_of(_shared_topics(candidates, query), candidates)
    return {
        "holds_a_name_from_the_prompt": _holds_any(candidates, name_terms(query.text)),
        "holds_what_the_prompt_calls_mine": _holds_any(candidates, owned_terms(query.text)),
        "shares_a_topic_with_a_personal_prompt": on_topic,
    }


def _shared_topics(candidates: Candidates, query: Query) -> dict[str, Flags]:
    if not (intent.asks_for_advice(query.text) or intent.speaks_of_self(query.text)):
        return {}
    cues = cues_of(query.text)
    return {f"about {name}": candidates.has(cue) for cue, name in TOPICS.items() if cue in cues}


def _any_of(topics: dict[str, Flags], candidates: Candidates) -> Flags:
    none = np.zeros(len(candidates.places), np.bool_)
    return np.asarray(np.any([none, *topics.values()], axis=0))


def _holds_any(candidates: Candidates, terms: set[int]) -> Flags:
    wanted = np.array([term in terms for term in candidates.words.terms], np.bool_)
    return np.asarray(candidates.presence[wanted].any(axis=0))


def _constrains(candidates: Candidates) -> Flags:
    """Whether each fact states a taste or a limit."""
    return candidates.has(Cue.STANCE) | candidates.has(Cue.RESTRICTION)
