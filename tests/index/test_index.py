from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepsake.embedding.minilm import DIMENSIONS, MODEL
from keepsake.index.index import Index
from keepsake.index.items import Query
from keepsake.index.segment import Segment
from tests.support.recall import (
    NOW,
    chat,
    document,
    embedded,
    fact,
    ids,
    index_of,
    ranked,
    relevant,
    search,
    vector,
)

FACTS = [
    fact("The user is allergic to peanuts."),
    fact("The user plays the oboe."),
    fact("The user lives in Bergen."),
    fact("The build runs on Jenkins."),
    fact("The user's car is a green Volvo."),
]


@pytest.mark.parametrize("vectors", [True, False])
def test_hidden_rows_influence_nothing(vectors):
    turns = chat("talk", ["Any peanuts in it?", "Peanuts? Yes!", "Skip the satay", "Noted"])
    turns[1] = replace(turns[1], group="secret", speaker="Satay")
    hidden = fact("The user hides peanuts in the satay.", group="secret")
    mixed = index_of([hidden, *FACTS], turns, [replace(hidden, id="again")])
    never_held = index_of(FACTS, [turns[0], *turns[2:]])

    found = search(mixed, "peanuts satay", vectors=vectors, groups=["facts", "talk"])
    assert found
    assert found == search(never_held, "peanuts satay", vectors=vectors)


def test_a_query_with_no_known_group_or_no_words_finds_nothing():
    index = index_of(FACTS, chat("talk", ["Hello", "Hi"]), document("notes", ["Text"]))
    assert search(index, "peanuts", groups=["nobody"]) == []
    assert search(index, " ") == []
    assert search(index, "?!", vectors=False) == []
    assert search(index, "zeppelin", vectors=False) == []
    assert search(Index(), "peanuts") == []


def test_groups_and_missing_vectors_follow_changes():
    index = index_of(FACTS)
    both = frozenset(["facts", "notes"])
    assert not index.lacks(MODEL, DIMENSIONS, both)
    assert index.lacks("another model", DIMENSIONS, both)

    index.put("notes", Segment.build(document("notes", ["Text"])))
    assert set(index.groups()) == both
    assert index.lacks(MODEL, DIMENSIONS, both)
    assert not index.lacks(MODEL, DIMENSIONS, frozenset(["facts"]))

    index.drop("notes")
    assert set(index.groups()) == {"facts"}
    assert not index.lacks(MODEL, DIMENSIONS, both)


WORDS = st.lists(st.sampled_from(["otter", "heron", "moss", "the", "fern"]), max_size=4)
CHANGES = st.lists(st.tuples(st.sampled_from("abc"), st.none() | st.lists(WORDS, max_size=3)))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(CHANGES)
def test_any_history_of_changes_answers_as_a_fresh_index_does(changes):
    def answer(index):
        matches = search(index, "otter moss", vectors=False, groups="abc", limit=20)
        return sorted(ids(matches))

    index, held = Index(), {}
    for name, texts in changes:
        if texts is None:
            index.drop(name)
            held.pop(name, None)
        else:
            held[name] = document(name, [" ".join(words) for words in texts])
            index.put(name, Segment.build(held[name]))
        assert answer(index) == answer(index_of(*held.values(), vectors=False))


def test_search_goes_on_after_dead_rows_are_swept_out():
    index = index_of(FACTS)
    before = search(index, "Which snacks should I avoid?", groups=["facts"])
    bulk = Segment.build(document("bulk", ["filler"] * 3000))
    for _ in range(5):
        index.put("bulk", bulk)
    index.drop("bulk")
    assert search(index, "Which snacks should I avoid?") == before


def test_a_row_with_no_vector_competes_by_its_words():
    index = index_of(FACTS)
    index.put("fresh", Segment.build([fact("The user's dentist is Dr Holm.")]))
    assert relevant(search(index, "Who is my dentist?")) == ["The user's dentist is Dr Holm."]


@pytest.mark.parametrize("dimensions", [384, 500])
def test_rows_are_found_throughout_a_change_of_model(dimensions):
    rotation = np.linalg.qr(np.random.default_rng(1).normal(size=(dimensions, 384)))[0]

    def new_vector(text):
        return (rotation @ vector(text)).astype(np.float32)

    def best(text):
        vectors = {"new": new_vector(text), MODEL: vector(text)}
        return ranked(index, Query(text, frozenset(["facts"]), NOW, vectors))[0].id

    index, segment = Index(), embedded(FACTS)
    for row, item in enumerate(FACTS):
        segment = segment.with_vectors("new", [row], new_vector(item.text)[None])
        index.put("facts", segment)
        assert best("Which snacks should I avoid?") == FACTS[0].id
        assert best("What vehicle do I own?") == FACTS[4].id


def test_a_model_whose_cosines_are_all_high_is_recalibrated():
    def crowded(text):
        return np.append(0.5 * vector(text), 0.75**0.5).astype(np.float32)

    def found(text):
        by_model = {"m": crowded(text), MODEL: vector(text)}
        return relevant(ranked(index, Query(text, frozenset(["facts"]), NOW, by_model)))

    index = Index()
    vectors = np.array([crowded(item.text) for item in FACTS])
    index.put("facts", embedded(FACTS).with_vectors("m", range(len(FACTS)), vectors))
    assert found("Which snacks should I avoid?") == [FACTS[0].id]
    assert found("Write a haiku about rain") == []


def test_the_shortlist_keeps_the_nearest_vectors():
    random = np.random.default_rng(7)
    topics = random.normal(size=(200, 384))
    vectors = topics[random.integers(200, size=4020)] + random.normal(size=(4020, 384))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    stored, queries = vectors[:4000], vectors[4000:]
    index = Index()
    items = document("d", [f"row{row}" for row in range(4000)])
    index.put("d", Segment.build(items).with_vectors(MODEL, range(4000), stored))

    kept = 0
    for query in queries:
        exact = {f"d/{row}" for row in np.argsort(-stored @ query)[:10]}
        found = ranked(index, Query("unknown", frozenset("d"), NOW, {MODEL: query}))
        kept += len(exact.intersection(ids(found)))
    assert kept >= 0.99 * 10 * len(queries)


def test_keyword_search_gives_the_best_rows_of_the_groups_named():
    texts = ["Otters eat fish.", "An otter sleeps.", "Moss grows."]
    index = index_of([*map(fact, texts), fact("Otter and fish.", group="other")], vectors=False)
    assert index.keyword_search("otter fish", frozenset(["facts"]), 5) == texts[:2]
    assert index.keyword_search("otter fish", frozenset(["facts"]), 1) == texts[:1]
