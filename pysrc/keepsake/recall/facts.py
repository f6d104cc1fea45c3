"""Ranks facts. One fitted model orders them, and another says which are relevant."""

import math

import numpy as np

from keepsake.index.items import Query
from keepsake.index.scores import Flags, Scores, Signals, highest, union, weighted
from keepsake.index.terms import cues_of, name_terms, owned_terms
from keepsake.index.view import IndexView
from keepsake.index.words import Words
from keepsake.language.search_words import WordClass
from keepsake.model.records import DEFAULT_IMPORTANCE
from keepsake.recall import intent, weights
from keepsake.recall.candidates import Candidates, Ranking
from keepsake.recall.meaning import Meaning
from keepsake.recall.timing import Period
from keepsake.recall.topics import PEOPLE, SearchTopic, terms_beyond_topics, topics_of

_BY_WORDS = 200
_BY_MEANING = 30
_NOTED_FROM = 0.5
"""A topic that is shared less surely is not given as a reason."""

# Chosen, not fitted: the public data has no importance or dated facts, and only one model.
_WORDS_BESIDE_SIMILARITY = 0.1
_PER_IMPORTANCE_POINT = 0.08
_SAID_IN_ASKED_PERIOD = 3.0
_ON_THE_TOPIC_OF_ADVICE = 2.0
_ON_THE_TOPIC_ASKED_ABOUT = 3.0
"""Beyond the fitted weight: the data counts every apt fact but the labelled one as wrong."""
_SHARES_WORDS_AND_HAS_NO_VECTOR = 1.0
"""An estimated similarity is an average, and so is never as high as a good match's would be."""


def rank_facts(shelf: IndexView, query: Query) -> Ranking:
    facts = Facts(shelf, query)
    candidates = facts.candidates
    similarity = candidates.similarity(weights.FACT_SIMILARITY)
    merit = weighted(facts.order_signals(similarity), weights.FACT_ORDER)
    confidence = weighted(facts.relevance_signals(similarity), weights.FACT_RELEVANCE)
    unmeasured = np.isnan(candidates.measured_similarity) & (candidates.coverage > 0)
    confidence += _SHARES_WORDS_AND_HAS_NO_VECTOR * unmeasured
    # Any fact on the topic is worth sending, but only a taste or a limit goes ahead of the rest.
    apt = _ON_THE_TOPIC_OF_ADVICE * facts.on_the_topic_of_advice()
    merit, confidence = merit + apt * facts.limits_advice(), confidence + apt
    bonus = facts.bonus()
    return Ranking(candidates, merit + bonus, confidence + bonus, facts.in_period, facts.notes())


class Facts:
    """The candidate facts for one query, and what can be measured of them."""

    def __init__(self, shelf: IndexView, query: Query) -> None:
        self._text = query.text
        self._advice = intent.asks_for_advice(query.text)
        self._personal = intent.speaks_of_self(query.text)
        self._about_self = intent.asks_about_self(query.text)
        period = Period.named_in(query, shelf) if intent.asks_about_history(query.text) else None
        topics = topics_of(query, shelf) if self._advice or self._personal else []
        self.candidates = _gather(shelf, query, period, topics)
        self.in_period = period.holds(self.candidates.records["at"]) if period else None
        places = self.candidates.places
        self._topics = {topic.name: topic.shared_by(places) for topic in topics}
        self._on_topic = np.max([np.zeros(len(places)), *self._topics.values()], axis=0)
        self._topic_strength = max((topic.strength for topic in topics), default=0.0)

    def order_signals(self, similarity: Scores) -> Signals:
        typicality = self.candidates.meaning.typicality(self.candidates.places)
        return {**self._of_the_match(similarity), "resembles_most_facts": typicality}

    def relevance_signals(self, similarity: Scores) -> Signals:
        """None of these depends on the other facts, so they hold for a vault of any size."""
        brings_material = intent.brings_material(self._text)
        return {
            "baseline": 1.0,
            **self._of_the_match(similarity),
            "prompt_asks_for_advice": self._advice,
            "prompt_speaks_of_self": self._personal,
            "prompt_asks_for_advice_for_self": self._advice and self._personal,
            "prompt_has_a_topic": self._topic_strength,
            "impersonal_prompt_brings_material": brings_material and not self._personal,
            "log_of_prompt_terms": math.log1p(len(self.candidates.words.spellings)),
        }

    def on_the_topic_of_advice(self) -> Scores:
        on_topic: Scores = self._on_topic * self._advice
        return on_topic

    def limits_advice(self) -> Flags:
        has = self.candidates.has
        return (has(WordClass.STANCE) | has(WordClass.RESTRICTION)) & self._advice

    def bonus(self) -> Scores:
        importance = self.candidates.records["importance"].astype(np.float32)
        bonus: Scores = _PER_IMPORTANCE_POINT * (importance - DEFAULT_IMPORTANCE)
        if self._about_self:
            # The more a question asks beyond its topic, the less the topic alone answers it.
            answers = self._on_topic * ~self._of_others() / (1 + terms_beyond_topics(self._text))
            bonus += _ON_THE_TOPIC_ASKED_ABOUT * answers
        if self.in_period is not None:
            bonus += _SAID_IN_ASKED_PERIOD * self.in_period
        return bonus

    def notes(self) -> dict[str, Flags]:
        return {f"about {name}": shared >= _NOTED_FROM for name, shared in self._topics.items()}

    def _of_the_match(self, similarity: Scores) -> Signals:
        coverage = self.candidates.coverage
        return {
            "similarity_with_words": similarity + _WORDS_BESIDE_SIMILARITY * coverage,
            "holds_a_name_from_the_prompt": self._holds_any(name_terms(self._text)),
            "holds_what_the_prompt_calls_mine": self._holds_any(owned_terms(self._text)),
            "shares_a_topic_with_a_personal_prompt": self._on_topic,
            "tells_of_somebody_not_asked_about": self._of_others(),
            "limits_the_advice_asked_for": self.limits_advice(),
        }

    def _of_others(self) -> Flags:
        """Whether each fact tells of another person, where the user asks about themselves alone."""
        asks_of_others = (
            WordClass.OTHER_PERSON in cues_of(self._text) or PEOPLE & self._topics.keys()
        )
        return self.candidates.has(WordClass.OTHER_PERSON) & (
            self._about_self and not asks_of_others
        )

    def _holds_any(self, terms: set[int]) -> Flags:
        wanted = np.array([term in terms for term in self.candidates.words.terms], np.bool_)
        return np.asarray(self.candidates.presence[wanted].any(axis=0))


def _gather(
    shelf: IndexView, query: Query, period: Period | None, topics: list[SearchTopic]
) -> Candidates:
    words, meaning = Words(shelf, query.text), Meaning(shelf, query)
    count = max(_BY_WORDS, query.limit)
    selections = [highest(words.scores, count), *meaning.shortlists(max(_BY_MEANING, query.limit))]
    selections += [topic.shortlist() for topic in topics]
    if period:
        selections.append(period.best_places(shelf, words.scores, count))
    return Candidates(shelf, words, meaning, union(shelf.size, *selections))
