"""Ranks the passages of documents.

The weights are chosen, not fitted, since the public data has no questions about documents.
"""

import math
import re

from keepsake.index.items import Query
from keepsake.index.runs import runs
from keepsake.index.scores import Rows, highest, log_odds, union
from keepsake.index.view import IndexView
from keepsake.index.words import Words
from keepsake.language import intent_of
from keepsake.recall.candidates import Candidates, Ranking
from keepsake.recall.meaning import Meaning

_BY_WORDS = 64
_ESTIMATED_SIMILARITY = {"no_shared_words": 0.1, "share_of_words": 0.4}
_RELEVANT_FROM = 0.5
_RELEVANT_FROM_IF_DOCUMENT_IS_MENTIONED = 0.3
_RISE_PER_LOG_OF_SIZE = 0.02
"""The bar of relevance rises with the number of passages, as chance matches get closer."""
_SMALL_VIEW = 100
_HOLDS_A_RARE_CODE = 0.3
_MOST_ROWS_WITH_A_CODE = 8
_CODE = re.compile(r"(?=.*\d)(?=.*[a-z])(?!\d+(?:st|nd|rd|th|s|[ap]m)$)\w+", re.I | re.ASCII)
_JUST_OVER = 0.05
_MOST_TERMS_ABOUT_THE_WHOLE = 2


def rank_passages(view: IndexView, query: Query) -> Ranking:
    words, meaning = Words(view, query.text), Meaning(view, query)
    by_words = highest(words.scores, max(_BY_WORDS, 2 * query.limit))
    mentioned = intent_of(query.text).mentions_document
    about_the_whole = mentioned and len(words.terms) <= _MOST_TERMS_ABOUT_THE_WHOLE
    openings = [_openings(view)] if about_the_whole else []
    rows = union(view.size, by_words, *openings, *meaning.shortlists(query.limit))
    candidates = Candidates(view, words, meaning, rows)
    merit = candidates.topicality(_ESTIMATED_SIMILARITY, query.text, words.scores[rows])
    if codes := _rare_codes(words):
        merit += _HOLDS_A_RARE_CODE * candidates.holds_any(codes)
    bar = _RELEVANT_FROM_IF_DOCUMENT_IS_MENTIONED if mentioned else _RELEVANT_FROM
    bar += _RISE_PER_LOG_OF_SIZE * math.log1p(view.size / _SMALL_VIEW)
    notes = {}
    if about_the_whole:
        # "Who wrote the paper?" and "What is it about?" are answered where a document begins.
        threads = view.threads[rows]
        opens = (threads == threads[merit.argmax()]) & (candidates.records["position"] == 0)
        merit[opens] = merit[opens].clip(bar + _JUST_OVER)
        notes["opens the document"] = opens
    return Ranking(candidates, merit, log_odds(merit, bar), notes=notes)


def _rare_codes(words: Words) -> list[int]:
    """The terms of such words as "F28". A model blurs them, yet they say just what is wanted."""
    # A word's first term is all of it, and the others are its parts.
    wholes = map(words.spellings.index, filter(_CODE.fullmatch, set(words.spellings)))
    return [words.terms[at] for at in wholes if words.frequencies[at] <= _MOST_ROWS_WITH_A_CODE]


def _openings(view: IndexView) -> Rows:
    return runs(view.threads)[0]
