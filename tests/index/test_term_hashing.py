from hypothesis import given, settings
from hypothesis import strategies as st

from keepsake.index.term_hashing import codes_of
from keepsake.index.terms import packed_codes

# Words that agree in their first 8 or 16 bytes are the ones that could be mistaken for each other.
WORDS = st.builds(
    lambda stem, ending: "x" * stem + ending,
    st.sampled_from([0, 7, 15, 16]),
    st.text("aB_é部\0", max_size=3),
)


def agrees_with_reading_each_alone(texts):
    codes, sizes = codes_of(texts)
    alone = list(map(packed_codes, texts))
    lengths = [size * codes.itemsize for size in sizes]
    return codes.tobytes() == b"".join(alone) and lengths == list(map(len, alone))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(WORDS, max_size=12).map(" ".join), max_size=5))
def test_texts_get_the_same_codes_together_as_alone(texts):
    assert agrees_with_reading_each_alone(texts)


def test_codes_stay_right_once_the_table_has_overflowed():
    for texts in (["some words"], ["a_b_c_d_e_f_g_hh " * 200_000, "b_c_d_e_f_g_h_j_k " * 99_000]):
        assert agrees_with_reading_each_alone(texts)
    assert agrees_with_reading_each_alone(["other words", "some words"])


def test_a_long_text_read_in_pieces_gives_the_same_codes():
    text = "我住在北京，喜欢喝茶。 The harbour_master waits. " * 4_000
    codes, sizes = codes_of(["short", text, ""])
    assert codes.tobytes() == packed_codes("short") + packed_codes(text)
    assert sizes.tolist() == [1, len(codes) - 1, 0]
