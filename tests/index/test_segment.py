import random
from dataclasses import replace

import numpy as np
import pytest

from keepsake.errors import DamagedError, InvalidInputError
from keepsake.index.index import Index
from keepsake.index.segment import LABELS, LONGEST_EMBEDDED_TEXT, Segment, embedding_text
from tests.support.recall import fact, ids, search

ITEMS = [fact("Tea at four"), fact("Cycling on Sundays", group="other"), fact("Cello lessons")]


def unit_vectors(count, dimensions=384):
    vectors = np.random.default_rng(count).normal(size=(count, dimensions)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def vectors_by_id(segment):
    held = segment.vectors["m"]
    return dict(zip((segment.ids[row] for row in held.rows), held.vectors(), strict=True))


def test_a_segment_survives_its_bytes():
    vectors = unit_vectors(2)
    data = Segment.build(ITEMS).with_vectors("m", [2, 0], vectors).to_bytes()
    segment = Segment.from_bytes(memoryview(b"odd" + data)[3:])
    index = Index()
    index.put("one", segment)

    assert segment.to_bytes() == data
    assert segment.lacking("m") == [1]
    assert vectors_by_id(segment)["Cello lessons"] @ vectors[0] > 0.9999
    assert ids(search(index, "cycle", vectors=False)) == ["Cycling on Sundays"]


def test_an_empty_segment_survives_its_bytes():
    assert list(Segment.from_bytes(Segment.build([]).to_bytes()).ids) == []


def test_rebuilding_keeps_only_the_vectors_of_unchanged_texts():
    before = Segment.build(ITEMS).with_vectors("m", range(3), unit_vectors(3))
    after = Segment.build([fact("New"), ITEMS[2], replace(ITEMS[0], text="Tea at five")], before)

    assert after.lacking("m") == [0, 2]
    kept = ITEMS[2].id
    assert np.array_equal(vectors_by_id(after)[kept], vectors_by_id(before)[kept])


def test_a_removed_item_leaves_no_trace():
    vectors = unit_vectors(3)
    before = Segment.build(ITEMS).with_vectors("m", range(3), vectors)
    before = before.with_vectors("only its own", [1], unit_vectors(1, 8))
    rest = [ITEMS[0], ITEMS[2]]
    never_held = Segment.build(rest).with_vectors("m", range(2), vectors[[0, 2]])

    assert Segment.build(rest, before).to_bytes() == never_held.to_bytes()


def test_a_row_can_hold_vectors_of_several_models():
    segment = Segment.build(ITEMS).with_vectors("old", range(3), unit_vectors(3))
    segment = segment.with_vectors("new", [0], unit_vectors(1, 100))
    segment = segment.with_vectors("new", [0, 1], unit_vectors(2, 100))

    assert segment.lacking("new") == [2]
    assert segment.lacking("old") == []
    assert list(segment.only_models(["new"]).models) == ["new"]


def test_a_stale_segment_is_renewed_with_its_vectors():
    old = replace(Segment.build(ITEMS).with_vectors("m", range(3), unit_vectors(3)), version=0)
    loaded = Segment.from_bytes(old.to_bytes())
    renewed = Segment.build(ITEMS, loaded)

    assert loaded.stale
    assert not renewed.stale
    assert renewed.lacking("m") == []


@pytest.mark.parametrize(
    ("rows", "vectors"),
    [([0, 1], unit_vectors(1)), ([3], unit_vectors(1)), ([0], unit_vectors(1) * np.nan)],
)
def test_unusable_vectors_are_refused(rows, vectors):
    with pytest.raises(InvalidInputError):
        Segment.build(ITEMS).with_vectors("m", rows, vectors)


def test_cut_bytes_are_reported_as_damage():
    with pytest.raises(DamagedError):
        Segment.from_bytes(Segment.build(ITEMS).to_bytes()[:-5])


@pytest.mark.parametrize("filler", ["word " * 400_000, "x" * 2_000_000, "aB3_" * 50_000], ids=len)
def test_a_huge_text_is_searchable_to_its_end(filler):
    item = replace(fact("paste"), text=f"{filler} zeppelin")
    index = Index()
    index.put("one", Segment.build([item]))

    assert len(embedding_text(item)) == LONGEST_EMBEDDED_TEXT
    assert ids(search(index, "zeppelin", vectors=False)) == ["paste"]


@pytest.mark.parametrize("known", range(len(ITEMS) + 1))
def test_extending_gives_the_segment_that_building_gives(known):
    items = [*ITEMS, fact("Tea, more tea and a cello", group="third"), fact("of the")]
    extended, built = Segment.build(items[:known]).extended(items[known:]), Segment.build(items)

    def labelled(segment):
        rows = segment.rows.copy()
        names = [[segment.labels[each] for each in rows[name]] for name in LABELS]
        rows[list(LABELS)] = 0
        return names, replace(segment, labels=[], rows=rows).to_bytes()

    assert labelled(extended) == labelled(built)


def test_segments_are_searched_alike_whether_they_came_together_or_apart():
    chance = random.Random(3)
    words = ["tea", "cello", "garden", "quince", "ladder", "violin", "harbour", "saddle"]
    segments = [
        Segment.build(
            [
                fact(f"{' '.join(chance.choices(words, k=4))} {number} {row}", group=group)
                for row, group in enumerate(chance.choices(["mine", "theirs"], k=3))
            ]
        )
        for number in range(150)
    ]
    together, apart = Index(), Index()
    for number, segment in enumerate(segments):
        together.put(str(number), segment)
        apart.put(str(number), segment)
        apart.prepare()
    together.prepare()

    for dropped, groups in (("", {"mine", "theirs"}), ("", {"mine"}), ("70", {"mine", "theirs"})):
        found = []
        for index in (together, apart):
            index.drop(dropped)
            found.append([index.keyword_search(word, frozenset(groups), 500) for word in words])
        assert found[0] == found[1]
        assert all(word in each for word, ids in zip(words, found[0], strict=True) for each in ids)
        assert all(found[0])
