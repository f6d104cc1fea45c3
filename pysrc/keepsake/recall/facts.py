"""Ranks facts. One fitted model orders them, and another says which are relevant."""

import math

import numpy as np

from keepsake.index.items import Query
from keepsake.index.scores import Flags, Scores, Signals, highest, union, weighted
from keepsake.index.terms import cues_of, name_terms, owned_terms
from keepsake.index.view import IndexView
from keepsake.index.words import Words
from keepsake.language import WordClass, intent_of
from keepsake.model.records import DEFAULT_IMPORTANCE, Topic
from keepsake.recall.candidates import Candidates, Ranking
from keepsake.recall.meaning import Meaning
from keepsake.recall.needs import Needs, needs_of
from keepsake.recall.timing import Period
from keepsake.recall.topics import LIKELY, LIMIT, topics_in
from keepsake.recall.weights import ranker_weights

_BY_WORDS = 200
_BY_MEANING = 30
_HEALTH = list(Topic).index(Topic.HEALTH)
_NOTED_FROM = 0.3
"""The chance from which a shared topic is shown as a reason for a match."""

# Chosen, not fitted: the training data has no dated facts, and every fact there has a vector.
_WORDS_BESIDE_SIMILARITY = 0.15
_SURELY_PERSONAL = 1.0
_PER_DOUBT_OF_THE_HEAD = 0.4
"""A penalty for an impersonal prompt, which in a large vault often comes near some fact."""
_PER_IMPORTANCE_POINT = 0.08
_ON_THE_TOPIC_ASKED_ABOUT = 1.0
_OF_ANOTHER_PERSON = -2.0
"""A penalty. It and the bonus above apply only to a plain question about the user."""
_SAID_IN_ASKED_PERIOD = 4.0
_SHARES_WORDS_AND_HAS_NO_VECTOR = 1.0
"""A bonus, since an estimated similarity is an average and so understates a good match."""


def rank_facts(view: IndexView, query: Query) -> Ranking:
    needs = needs_of(query)
    facts, weights = gather_facts(view, query, needs), ranker_weights()
    candidates = facts.candidates
    similarity = candidates.similarity(weights.fact_similarity)
    merit = facts.merit(similarity)
    confidence = weighted(facts.relevance_signals(similarity), weights.fact_relevance)
    unmeasured = np.isnan(candidates.measured_similarity) & (candidates.coverage > 0)
    confidence += _SHARES_WORDS_AND_HAS_NO_VECTOR * unmeasured
    confidence += _PER_DOUBT_OF_THE_HEAD * min(needs.personal - _SURELY_PERSONAL, 0)
    bonus = facts.bonus()
    return Ranking(candidates, merit + bonus, confidence + bonus, facts.in_period, facts.notes())


class Facts:
    """The candidate facts for one query, and what can be measured of them."""

    def __init__(
        self, candidates: Candidates, text: str, needs: Needs, period: Period | None = None
    ) -> None:
        self._text = text
        self._needs = needs
        self.candidates = candidates
        self.in_period = period.holds(self.candidates.records["at"]) if period else None
        needed = np.array([needs.of(topic) for topic in Topic], np.float32)
        # The head gives health to whatever comes near it, so a faint need counts for little.
        needed[_HEALTH] **= 1.5
        topics = topics_in(candidates.view).at(candidates.rows)[:, : len(Topic)]
        self._shared_topics = topics * needed
        self._match = self._of_the_match()

    def merit(self, similarity: Scores) -> Scores:
        return weighted(self.order_signals(similarity), ranker_weights().fact_order)

    def order_signals(self, similarity: Scores) -> Signals:
        """Similarity is measured from the centre of the caller's facts, which all resemble."""
        typicality = self.candidates.meaning.typicality(self.candidates.rows)
        return {**self._with_words(similarity - typicality), **self._match}

    def relevance_signals(self, similarity: Scores) -> Signals:
        """None of these depends on the other facts, so they hold for a vault of any size."""
        return {
            "baseline": 1.0,
            **self._with_words(similarity),
            **self._match,
            "log_of_prompt_terms": math.log1p(len(set(self.candidates.words.spellings))),
        }

    def bonus(self) -> Scores:
        importance = self.candidates.records["importance"].astype(np.float32)
        bonus: Scores = _PER_IMPORTANCE_POINT * (importance - DEFAULT_IMPORTANCE)
        if intent_of(self._text).asks_about_self:
            of_others = self._match["tells_of_somebody_not_asked_about"]
            on_topic = self._shared_topics.sum(axis=1)
            bonus += np.where(of_others, _OF_ANOTHER_PERSON, _ON_THE_TOPIC_ASKED_ABOUT * on_topic)
        if self.in_period is not None:
            bonus += _SAID_IN_ASKED_PERIOD * self.in_period
        return bonus

    def notes(self) -> dict[str, Flags]:
        shared = (self._shared_topics >= _NOTED_FROM).T
        return {
            f"topic: {topic}": row for topic, row in zip(Topic, shared, strict=True) if row.any()
        }

    def _with_words(self, similarity: Scores) -> Signals:
        words = _WORDS_BESIDE_SIMILARITY * self.candidates.coverage
        return {"similarity_with_words": similarity + words}

    def _of_the_match(self) -> Signals:
        has = self.candidates.has
        advice = intent_of(self._text).asks_for_advice
        is_a_limit = topics_in(self.candidates.view).chance(LIMIT, self.candidates.rows)
        return {
            "holds_a_name_from_the_prompt": self.candidates.holds_any(name_terms(self._text)),
            "holds_what_the_prompt_calls_mine": self.candidates.holds_any(owned_terms(self._text)),
            "is_on_a_needed_topic": np.sqrt(self._shared_topics.sum(axis=1)),
            "tells_of_somebody_not_asked_about": self._of_others(),
            "is_a_limit_on_advice": is_a_limit * advice,
            "is_worded_as_a_limit_on_advice": (has(WordClass.STANCE) | has(WordClass.RESTRICTION))
            & advice,
        }

    def _of_others(self) -> Flags:
        """Whether each fact tells of another person, where the user asks about themselves alone."""
        asks_of_others = WordClass.OTHER_PERSON in cues_of(self._text)
        asks_of_others |= self._needs.of(Topic.PEOPLE) > LIKELY
        asks_of_self = not asks_of_others and intent_of(self._text).asks_about_self
        return self.candidates.has(WordClass.OTHER_PERSON) & asks_of_self


def gather_facts(view: IndexView, query: Query, needs: Needs) -> Facts:
    period = Period.named_in(query, view) if intent_of(query.text).asks_about_history else None
    words, meaning = Words(view, query.text, forgives_typos=True), Meaning(view, query)
    count = max(_BY_WORDS, query.limit)
    selections = [highest(words.scores, count), *meaning.shortlists(max(_BY_MEANING, query.limit))]
    needed = (topic for topic in Topic if needs.of(topic) > LIKELY)
    selections += [topics_in(view).likeliest(topic) for topic in needed]
    if period:
        selections.append(period.best_rows(view, words.scores, count))
    candidates = Candidates(view, words, meaning, union(view.size, *selections))
    return Facts(candidates, query.text, needs, period)
