"""The parts of daily life in which a fact matters to a prompt that shares no word with it.

A small model sees no likeness between "What should I cook?" and "is vegetarian", but it can tell
that each is about food. A topic's words mark it outright, and `bench.recall.fit` makes a vector of
them, which finds the words that no list holds.
"""

from base64 import b64decode
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from keepsake.index.items import Query
from keepsake.index.nearest import ViewVectors
from keepsake.index.scores import Flags, Rows, Scores
from keepsake.index.terms import terms_of
from keepsake.index.view import IndexView
from keepsake.language.search_words import REQUEST_WORDS
from keepsake.ports import Vectors
from keepsake.recall.meaning import calibrated_vector
from keepsake.recall.topic_vectors import CODES

# Chosen, on the scale of a text's cosine with a topic's vector.
_OFF_TOPIC = 0.18
_ON_TOPIC = 0.36
_FOR_A_WORD_IN_A_PROMPT = 0.18
_FOR_A_WORD_IN_A_FACT = 0.26
_FURTHEST_BEHIND_THE_MAIN_TOPIC = 0.12
_MOST_TOPICS = 3
_BY_MEANING = 20
_MOST_BY_WORDS = 200

TOPICS = {
    "work": """work job career profession occupation employer employed company salary cv resume
        hired freelance retired unemployed""",
    "where you live": """live reside home address city town country location based near nearby
        local neighbourhood neighborhood weather commute""",
    "your origins": "born birthplace hometown grew raised childhood nationality originally native",
    "your partner": """married wife husband spouse partner girlfriend boyfriend fiance engaged
        divorced dating relationship anniversary family""",
    "children": "child children kid son daughter baby toddler teenager family",
    "relatives": """sibling brother sister mother father mum mom dad parent grandmother grandfather
        aunt uncle cousin family""",
    "pets": "pet animal dog puppy cat kitten hamster parrot terrier vet",
    "food": """food eat cook bake recipe meal dish snack breakfast brunch lunch dinner supper
        dessert restaurant takeaway groceries cuisine diet dietary vegetarian vegan pescatarian
        halal kosher keto gluten lactose dairy coeliac celiac peanut nut shellfish seafood meat
        spicy cake bread pasta soup cheese""",
    "drink": "drink alcohol wine beer cocktail whisky sober teetotal pub coffee tea caffeine",
    "health": """health medical illness disease symptom doctor injury pain knee asthma diabetes
        diabetic arthritis migraine pregnant wheelchair surgery""",
    "medicine": """medication medicine meds pill prescription drug dose painkiller antibiotic
        antidepressant insulin aspirin statin""",
    "exercise": """exercise workout fitness gym jog yoga hike sport swim cycling tennis marathon
        injury knee""",
    "travel": """travel trip holiday vacation journey itinerary flight fly airline hotel cruise
        abroad seasick""",
    "commuting": "commute transport bus tram metro subway railway bicycle",
    "driving": "car drive vehicle tyre mechanic parking petrol toyota ford",
    "music": """music song album band singer composer playlist concert listen jazz symphony guitar
        piano instrument""",
    "books": "book novel author writer read fiction poetry literature",
    "films and television": "film movie cinema tv television series watch sitcom documentary actor",
    "hobbies": """hobby pastime leisure knitting painting gardening photography woodworking crafts
        puzzles fishing""",
    "languages": "language speak fluent bilingual french spanish mandarin",
    "education": "study university college degree graduate phd student education",
    "money": "money budget savings mortgage loan debt afford invest pension bank",
    "devices": "computer laptop phone tablet pc macbook iphone android linux",
    "programming": "programming coding python javascript java compiler",
}
PEOPLE = frozenset({"your partner", "children", "relatives"})


@dataclass(frozen=True)
class SearchTopic:
    """One topic of a prompt, and its traces on a shelf of facts."""

    name: str
    strength: float
    """From 0 to 1: how surely the prompt is about it."""
    worded: Flags
    """For every place, whether the fact holds one of its words."""
    held: ViewVectors | None
    vector: NDArray[np.float32]

    def shortlist(self) -> Rows:
        nearest = [self.held.shortlist(self.vector, _BY_MEANING)] if self.held else []
        return np.concatenate([self.worded.nonzero()[0][-_MOST_BY_WORDS:], *nearest])

    def shared_by(self, places: Rows) -> Scores:
        """From 0 to 1: how surely each fact and the prompt are both about it."""
        cosines = np.full(len(places), np.nan)
        if self.held:
            measured = self.held.entries[places] >= 0
            np.copyto(cosines, self.held.cosines(places, self.vector), where=measured)
        closeness = _closeness(cosines, self.worded[places], _FOR_A_WORD_IN_A_FACT)
        return self.strength * _strength(closeness)


def topics_of(query: Query, shelf: IndexView) -> list[SearchTopic]:
    asked = terms_of(query.text).keys()
    listed = np.array([not asked.isdisjoint(terms) for terms in _terms()])
    cosines, held = np.full(len(TOPICS), np.nan), None
    if calibrated := calibrated_vector(query, _vectors().shape[1]):
        model, vector = calibrated
        cosines, held = _vectors() @ vector, shelf.vectors(model, len(vector))
    closeness = _closeness(cosines, listed, _FOR_A_WORD_IN_A_PROMPT)
    bar = max(_OFF_TOPIC, closeness.max() - _FURTHEST_BEHIND_THE_MAIN_TOPIC)
    names, strengths = list(TOPICS), _strength(closeness)
    return [
        SearchTopic(names[at], strengths.item(at), _worded(shelf, at), held, _vectors()[at])
        for at in np.argsort(-closeness, kind="stable")[:_MOST_TOPICS].tolist()
        if closeness[at] > (_OFF_TOPIC if listed[at] else bar)
    ]


def terms_beyond_topics(text: str) -> int:
    """None in "Which car do I drive?", and two in "When does my car insurance renew?"."""
    return len(terms_of(text).keys() - _general_terms())


def _closeness(cosines: Scores, listed: Flags, for_a_word: float) -> Scores:
    """A listed word may have another sense, so it decides alone only where there is no vector."""
    return np.where(np.isnan(cosines), _ON_TOPIC * listed, cosines + for_a_word * listed)


def _strength(closeness: Scores) -> Scores:
    return ((closeness - _OFF_TOPIC) / (_ON_TOPIC - _OFF_TOPIC)).clip(0, 1)


def _worded(shelf: IndexView, topic: int) -> Flags:
    worded = np.zeros(shelf.size, np.bool_)
    for holders in shelf.impacts.of(_terms()[topic]):
        worded[holders.rows] = True
    return worded


@cache
def _terms() -> list[list[int]]:
    return [list(terms_of(words)) for words in TOPICS.values()]


@cache
def _general_terms() -> frozenset[int]:
    return frozenset(terms_of(" ".join([*TOPICS.values(), *REQUEST_WORDS])))


@cache
def _vectors() -> Vectors:
    codes = np.array([np.frombuffer(b64decode(CODES[name]), np.int8) for name in TOPICS])
    vectors: Vectors = (codes / np.linalg.norm(codes, axis=1, keepdims=True)).astype(np.float32)
    return vectors
