from hypothesis import given, settings
from hypothesis import strategies as st

from keepsake.recall.vocabulary import vocabulary_of

# Words that agree in their first 8 or 16 bytes are the ones that could be mistaken for each other.
WORDS = st.builds(
    lambda stem, ending: "x" * stem + ending,
    st.sampled_from([0, 7, 15, 16]),
    st.text("abé", max_size=3),
)


@settings(derandomize=True, deadline=None)
@given(st.lists(WORDS, max_size=60))
def test_the_words_are_those_that_splitting_gives(words):
    text = " ".join(words).encode()
    found = vocabulary_of(text)
    spelled = [found.spellings[word] for word in found.words]
    assert spelled == text.split()
    assert all(map(text.startswith, spelled, found.starts))
