import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepsake.documents.blocks import Block, Location
from keepsake.documents.chunking import chunk
from keepsake.documents.limits import MAX_CHUNK_CHARACTERS, MAX_CHUNKS
from keepsake.documents.reading import read_blocks
from keepsake.errors import DocumentError

SENTENCE = "Dr. Ruiz rowed the small boat across the lake\nbefore the wind rose, e.g. At dawn. "


def pages(texts):
    return [
        Block(text.strip(), 0, Location(unit="page", number=number))
        for number, text in enumerate(texts, start=1)
    ]


def letters(pieces):
    return "".join("".join(piece.text.split()) for piece in pieces)


def test_chunks_end_at_sentences_and_fit_the_embedder():
    passages = chunk(pages([SENTENCE * 200]))
    assert all(passage.text.endswith("At dawn.") for passage in passages)
    assert all(120 <= len(passage.text.split()) <= 230 for passage in passages[:-2])
    assert len(passages[-1].text.split()) > 60


def test_chinese_is_cut_at_its_own_full_stops_into_shorter_chunks():
    passages = chunk(pages(["他说：「风起来之前，我们划船过了湖。」" * 200]))
    assert all(passage.text.endswith("。」") and len(passage.text) < 400 for passage in passages)


def test_a_heading_starts_a_chunk_and_is_never_left_alone():
    blocks = list(read_blocks("a.md", b"# Trip\n## Bags\nPack.\n## Tickets\nBuy."))
    assert [(passage.location, passage.text) for passage in chunk(blocks)] == [
        ("Trip › Bags", "# Trip\n\n## Bags\n\nPack."),
        ("Trip › Tickets", "## Tickets\n\nBuy."),
    ]


def test_chunks_grow_before_they_cross_a_page():
    passages = chunk(pages([SENTENCE * 23] * MAX_CHUNKS))
    assert [passage.location for passage in passages] == [
        f"page {n + 1}" for n in range(MAX_CHUNKS)
    ]


def test_pages_share_chunks_when_there_are_too_many():
    passages = chunk(pages([SENTENCE * 6] * 600))
    assert [passage.location for passage in passages[:2]] == ["pages 1–2", "pages 3–4"]


def test_a_document_close_to_the_limit_fits_whole():
    blocks = pages([SENTENCE * 30] * (985_000 // len(SENTENCE * 30)))
    passages = chunk(blocks)
    assert len(passages) <= MAX_CHUNKS
    assert max(len(passage.text) for passage in passages) <= MAX_CHUNK_CHARACTERS
    assert letters(passages) == letters(blocks)


def test_a_longer_document_is_refused_with_its_figures():
    with pytest.raises(DocumentError, match=r"1,200,000 characters .* 600 chunks.* 500") as refusal:
        chunk(pages(["a" * 1_200_000]))
    assert refusal.value.cause == "too-large"


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.text("ab .!\n。湖😀", min_size=1), st.integers(1, 900)), max_size=6))
def test_no_text_is_lost_or_repeated(repeats):
    blocks = pages(text * count for text, count in repeats)
    passages = chunk(blocks)
    assert letters(passages) == letters(blocks)
    assert all(0 < len(passage.text) <= MAX_CHUNK_CHARACTERS for passage in passages)
