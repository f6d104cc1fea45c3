"""Ranks facts. One logistic model both orders them and says which are relevant."""

import numpy as np

from keepsake.memory.records import DEFAULT_IMPORTANCE
from keepsake.recall import intent, weights
from keepsake.recall.candidates import Candidates, Verdict
from keepsake.recall.english import Cue
from keepsake.recall.items import Query
from keepsake.recall.meaning import Meaning
from keepsake.recall.scores import Scores, Signals, highest, union, weighted
from keepsake.recall.shelf import Shelf
from keepsake.recall.timing import Period
from keepsake.recall.words import Words

_BY_WORDS = 200

# Chosen, not fitted: the public data has neither importance nor dated facts.
_PER_IMPORTANCE_POINT = 0.08
_SAID_IN_ASKED_PERIOD = 3.0


def rank_facts(shelf: Shelf, query: Query) -> Verdict:
    about_history = intent.asks_about_history(query.text)
    period = Period.named_in(query, shelf) if about_history else None
    candidates = fact_candidates(shelf, query, period)
    signals = fact_signals(candidates, query, candidates.similarity(weights.FACT_SIMILARITY))
    confidence = weighted(signals, weights.FACTS)
    importance = candidates.records["importance"].astype(np.float32)
    confidence += _PER_IMPORTANCE_POINT * (importance - DEFAULT_IMPORTANCE)
    if period is None:
        return Verdict(candidates, confidence, confidence)
    in_period = period.holds(candidates.records["at"])
    confidence += _SAID_IN_ASKED_PERIOD * in_period
    return Verdict(candidates, confidence, confidence, in_period)


def fact_candidates(shelf: Shelf, query: Query, period: Period | None = None) -> Candidates:
    words, meaning = Words(shelf, query.text), Meaning(shelf, query)
    count = max(_BY_WORDS, query.limit)
    selections = [highest(words.scores, count), *meaning.shortlists()]
    if period:
        selections.append(period.best_places(shelf, words.scores, count))
    return Candidates(shelf, words, meaning, union(shelf.size, *selections))


def fact_signals(candidates: Candidates, query: Query, similarity: Scores) -> Signals:
    advice = intent.asks_for_advice(query.text)
    personal = intent.speaks_of_self(query.text)
    constrains = candidates.has(Cue.STANCE) | candidates.has(Cue.RESTRICTION)
    return {
        "baseline": 1.0,
        "similarity": similarity,
        "share_of_words": candidates.coverage,
        "resembles_most_facts": candidates.meaning.typicality(candidates.places),
        "states_taste_or_limit": constrains,
        "states_taste_or_limit_and_advice_is_asked": constrains & advice,
        "prompt_asks_for_advice": advice,
        "prompt_speaks_of_self": personal,
        "prompt_asks_for_advice_for_self": advice and personal,
        "prompt_sets_a_task": intent.sets_a_task(query.text),
    }
