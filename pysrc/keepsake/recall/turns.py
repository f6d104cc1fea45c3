"""Ranks the turns of conversations. A turn is read with its neighbours: alone it says little."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keepsake.index.items import Query
from keepsake.index.scores import (
    Flags,
    Rows,
    Scores,
    Signals,
    highest,
    log_odds,
    union,
    weighted,
)
from keepsake.index.terms import terms_of
from keepsake.index.view import IndexView
from keepsake.index.words import MINOR_EMPHASIS, Words
from keepsake.language import WordClass, intent_of
from keepsake.model.records import Role
from keepsake.recall.candidates import Candidates, Ranking
from keepsake.recall.meaning import Meaning
from keepsake.recall.speakers import named_speakers
from keepsake.recall.timing import Period
from keepsake.recall.weights import ranker_weights

_SEEDS = 60
"""How many candidates are taken by each of words, meaning and date. Their neighbours join them."""
_REACH = 4
_NEARBY = range(-_REACH, _REACH + 1)
_TOLD_AFTER = 0.9
_FULL_TURN = 20
"""The length in terms beyond which a turn is no likelier to tell something."""
_SMALLEST_EXCESS = 0.25
"""The least divisor for similarity relative to the best, so that a weak best gets no full share."""

# Chosen, not fitted: the training data has few replies, decisions or repeated prompts, and does
# not say when nothing is relevant.
_BY_QUOTED_ROLE = 2.5
_BY_THE_ASSISTANT = -1.5
"""A reply is long and holds many of any query's words, but the user's turns hold the facts."""
_ON_TOPIC_WHEN_ASKED = 6.0
"""A bonus for relevant turns from the time that is asked about: "what we said last week"."""
_DECIDES = 1.0
_PROPOSES = 0.5
_OWN_SHARE_OF_A_DECISION = 0.05
_ECHOES_QUESTION = -4.0
_KEPT_BY_A_NEIGHBOUR = 0.85
_RELEVANT_FROM = 0.62
_RELEVANT_FROM_IF_HISTORY_IS_ASKED = 0.42
_TERMS_OF_A_BARE_QUESTION = 10
_ECHO_COVERAGE = 0.8
_ECHO_SIMILARITY = 0.9


def rank_turns(view: IndexView, query: Query) -> Ranking:
    turns = Turns(view, query)
    candidates = turns.candidates
    similarity = candidates.similarity(ranker_weights().turn_similarity)
    by_role, by_name = turns.by_quoted_role(), turns.by_named_speaker()
    firmness, echoes = turns.firmness(), turns.echoes()
    merit = weighted(turns.signals(similarity), ranker_weights().turn_order)
    merit += _BY_QUOTED_ROLE * by_role
    merit += _BY_THE_ASSISTANT * (turns.by_the_assistant() & ~by_role & ~by_name)
    merit += _ECHOES_QUESTION * (echoes & ("?" in query.text))
    confidence = np.where(echoes, _ECHOES_QUESTION, turns.confidence())
    merit += _ON_TOPIC_WHEN_ASKED * (turns.in_the_talk_asked_for() & (confidence > 0))
    # A decision rarely repeats its subject, so it takes the standing of the talk that led to it.
    decides = firmness > 0
    inherited = (turns.best_leading_up(merit) - merit) * (1 - _OWN_SHARE_OF_A_DECISION)
    merit += firmness + inherited * decides
    confidence = np.where(decides, turns.best_leading_up(confidence), confidence)
    notes = {"by the speaker you named": by_name | by_role, "a decision": decides}
    return Ranking(candidates, merit, confidence, turns.in_period, notes)


class Turns:
    """The candidate turns for one query, and what can be measured of them."""

    def __init__(self, view: IndexView, query: Query) -> None:
        self._text = query.text
        self._about_history = intent_of(query.text).asks_about_history
        self._period = Period.named_in(query, view)
        self._speakers = named_speakers(query.text, view.speakers)
        # The date and the speaker are matched as such; a name in the text is mostly a greeting.
        emphasis = dict.fromkeys(terms_of(self._period.phrase), MINOR_EMPHASIS)
        emphasis |= dict.fromkeys(terms_of(" ".join(self._speakers)), 0)
        if emphasis.keys() >= terms_of(query.text).keys():
            emphasis = dict.fromkeys(emphasis, MINOR_EMPHASIS)
        words = Words(view, query.text, emphasis)
        meaning = Meaning(view, replace(query, vectors=query.turn_vectors or query.vectors))
        if (self._about_history or self._speakers) and not (words.has_topic or self._period.phrase):
            # "Where did we leave off?"
            self._period = Period.of_latest_conversation(view)
        seeds = self._seeds(view, words, meaning, max(_SEEDS, query.limit))
        self.candidates = Candidates(view, words, meaning, _with_neighbours(view, seeds))
        self.in_period = self._period.holds(self.candidates.records["at"])
        self._threads = view.threads[self.candidates.rows]
        self._neighbours = {offset: self._neighbours_at(offset) for offset in _NEARBY}

    def signals(self, similarity: Scores) -> Signals:
        return {**self._of_meaning(similarity), **self._of_words(), **self._of_circumstance()}

    def confidence(self) -> Scores:
        coverage = self.candidates.coverage
        topical = self.candidates.topicality(ranker_weights().turn_similarity, self._text, coverage)
        if not self._about_history:
            asks = self.candidates.has(WordClass.QUESTION)
            answered = self._beside(topical * asks, -1) * self._changes_speaker()
            topical = np.maximum(topical, _KEPT_BY_A_NEIGHBOUR * answered)
            # A question that was put before tells nothing; its answer may.
            only_asks = asks & (self.candidates.records["length"] <= _TERMS_OF_A_BARE_QUESTION)
            return log_odds(topical * ~only_asks, _RELEVANT_FROM)
        topical = np.maximum(topical, _KEPT_BY_A_NEIGHBOUR * self._best(topical, (-2, -1, 1)))
        if not self.candidates.words.has_topic:
            # "What did we talk about yesterday?"
            topical = np.where(self.in_period, np.maximum(topical, _RELEVANT_FROM), 0)
        return log_odds(topical, _RELEVANT_FROM_IF_HISTORY_IS_ASKED)

    def best_leading_up(self, scores: Scores) -> Scores:
        lowest = scores.min(initial=0)
        best: Scores = self._best(scores - lowest, range(-_REACH, 1)) + lowest
        return best

    def by_named_speaker(self) -> Flags:
        return self._labelled("speaker", self._speakers[0] if self._speakers else None)

    def by_the_assistant(self) -> Flags:
        return self._labelled("role", Role.ASSISTANT)

    def by_quoted_role(self) -> Flags:
        return self._labelled("role", intent_of(self._text).quoted_role)

    def in_the_talk_asked_for(self) -> Flags:
        return self.in_period & (self._about_history and bool(self._period.phrase))

    def firmness(self) -> Scores:
        """How firmly each turn decides something, if the query asks for a decision."""
        has = self.candidates.has
        asked = self._about_history and intent_of(self._text).asks_for_decision
        firmness = np.where(has(WordClass.DECISION), _DECIDES, _PROPOSES * has(WordClass.PROPOSAL))
        return np.where(has(WordClass.QUESTION), 0, firmness * asked)

    def echoes(self) -> Flags:
        """Whether a turn is the same prompt given before, which tells nothing new."""
        candidates = self.candidates
        asks = candidates.has(WordClass.QUESTION)
        adds_nothing = candidates.records["length"] <= len(terms_of(self._text)) + asks
        same_words = (candidates.coverage >= _ECHO_COVERAGE) & adds_nothing
        if self._about_history:
            # "What did I ask about bees?" is answered by "Do bees sleep?", which lacks "ask".
            same_words &= candidates.presence.all(axis=0)
        same_meaning = candidates.measured_similarity >= _ECHO_SIMILARITY
        # A statement that answers a question in its own words is no echo of it.
        echoes: Flags = (same_words & (asks | ("?" not in self._text))) | (same_meaning & asks)
        return echoes

    def _of_meaning(self, similarity: Scores) -> Signals:
        # A missing neighbour counts as zero, which must mean "average".
        excess = similarity - similarity.sum() / max(len(similarity), 1)
        asks = self.candidates.has(WordClass.QUESTION)
        return {
            "similarity_as_share_of_best": excess / max(excess.max(initial=0), _SMALLEST_EXCESS),
            "similarity_of_turn_before": self._beside(excess, -1) * self._changes_speaker(),
            "similarity_of_question_it_answers": self._beside(excess * asks, -1),
            "best_similarity_nearby": self._best(excess, _NEARBY),
        }

    def _of_words(self) -> Signals:
        candidates = self.candidates
        words, presence = candidates.words, candidates.presence
        # People speak by turns, so the speaker's own last turn is two back.
        already_said = self._beside(presence, -2)
        match = words.scores[candidates.rows]
        match = match / (match.max(initial=0) or 1)
        return {
            "word_match": match,
            "best_word_match_nearby": self._best(match, _NEARBY),
            "share_of_words_that_it_brings_up": words.coverage(presence & ~already_said),
            "share_of_words_within_two_turns": words.coverage(self._best(presence, range(-2, 3))),
            "share_of_words_in_conversation": words.coverage_of_threads()[self._threads],
        }

    def _of_circumstance(self) -> Signals:
        has, period, times = self.candidates.has, self._period, self.candidates.records["at"]
        # Events are told of before and after their day; a talk happens on it.
        about_an_event = not self._about_history
        told_after = _TOLD_AFTER * period.just_after(times) * about_an_event
        return {
            "by_named_speaker": self.by_named_speaker(),
            "said_in_or_just_after_named_period": self.in_period + told_after,
            "said_just_before_named_period": period.just_before(times) * about_an_event,
            "tells_a_time_and_when_is_asked": has(WordClass.TIME) & intent_of(self._text).asks_when,
            "tells_a_time_and_period_is_named": has(WordClass.TIME) & bool(period.phrase),
            "speaks_of_self": has(WordClass.SELF),
            "asks_a_question": has(WordClass.QUESTION),
            "holds_a_number": has(WordClass.NUMBER),
            "log_of_terms": np.log1p(np.minimum(self.candidates.records["length"], _FULL_TURN)),
        }

    def _seeds(self, view: IndexView, words: Words, meaning: Meaning, count: int) -> Rows:
        shortlist = union(view.size, *meaning.shortlists(count))
        by_meaning = shortlist[highest(meaning.similarity(shortlist) + 1, count)]
        by_date = self._period.best_rows(view, words.scores, count)
        return np.concatenate([highest(words.scores, count), by_meaning, by_date])

    def _changes_speaker(self) -> Flags:
        records = self.candidates.records
        changes: Flags = (records["speaker"] != self._beside(records["speaker"], -1)) | (
            records["role"] != self._beside(records["role"], -1)
        )
        return changes

    def _labelled(self, column: str, name: str | None) -> Flags:
        label = self.candidates.view.label(name) if name else -1
        labelled: Flags = self.candidates.records[column] == label
        return labelled

    def _neighbours_at(self, offset: int) -> tuple[NDArray[np.intp], Flags]:
        """For each candidate, the one `offset` turns away, and whether there is one."""
        rows = self.candidates.rows
        others = (np.arange(len(rows)) + offset).clip(0, len(rows) - 1)
        same_thread = self._threads[others] == self._threads
        return others, same_thread & (rows[others] == rows + offset)

    def _beside(self, values: NDArray[Any], offset: int) -> NDArray[Any]:
        others, exists = self._neighbours[offset]
        beside: NDArray[Any] = values.take(others, axis=-1) * exists
        return beside

    def _best(self, values: NDArray[Any], offsets: Iterable[int]) -> NDArray[Any]:
        best: NDArray[Any] = np.max([self._beside(values, offset) for offset in offsets], axis=0)
        return best


def _with_neighbours(view: IndexView, seeds: Rows) -> Rows:
    around = (seeds[:, None] + np.array(_NEARBY)).clip(0, view.size - 1)
    return union(view.size, around[view.threads[around] == view.threads[seeds, None]])
