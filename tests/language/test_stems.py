import re
from pathlib import Path

import pytest
from snowballstemmer.english_stemmer import EnglishStemmer

from keepsake.language.stems import english_stem, stem


@pytest.mark.parametrize(
    "forms",
    [
        "allergy allergies allergic",
        "decide decided deciding decision decisions",
        "hike hikes hiked hiking",
        "run runs running ran",
        "plan plans planned planning",
        "deploy deploys deployed deployment",
        "study studies studied studying",
        "child children",
        "go goes going went gone",
        "agree agrees agreed",
        "die died dying",
        "movie movies",
        "box boxes",
        "class classes",
        "create created creating",
        "migrate migrated migration migrations",
        "organise organize organised organized organization",
        "colour color colours",
        "favourite favorite favourites",
        "recommend recommended recommendation",
        "use uses used using",
    ],
)
def test_forms_of_a_word_share_a_stem(forms):
    assert len({stem(word) for word in forms.split()}) == 1


@pytest.mark.parametrize(
    "pair",
    ["plan plane", "car care", "new news", "hop hope", "win wine", "moth mother", "corn corner"],
)
def test_different_words_keep_different_stems(pair):
    assert len({stem(word) for word in pair.split()}) == 2


def test_words_that_share_a_call_of_snowball_get_its_own_stems():
    docs = " ".join(
        path.read_text("utf-8") for path in Path(__file__).parents[2].glob("docs/**/*.md")
    )
    words = sorted(set(re.findall("[a-z]+", docs.lower())))
    assert len(words) > 1_000
    assert list(map(english_stem, words)) == EnglishStemmer().stemWords(words)
