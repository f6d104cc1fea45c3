"""Writes the word weights that `keepsake.language.detection` reads.

    pip install wordfreq==3.1.1
    python -m training.word_weights

A word's weight is how much more common it is in a language than in English, in powers of ten.
Grammar words weigh more, and the words that join names weigh little.
"""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from wordfreq import top_n_list, zipf_frequency

from keepsake.language import detection

SOURCES = Path(__file__).with_name("languages")
TARGET = Path(detection.__file__).with_name("data") / "word_weights.txt"

ENGLISH_WORDS = 9000
MISTYPED_WORDS = 400
WORDS = {
    **dict.fromkeys(["de", "es", "fr", "id", "it", "pt", "tr"], 2000),
    **dict.fromkeys(["nl", "pl", "sv", "vi"], 800),
    **dict.fromkeys(["ca", "cs", "da", "fi", "fil", "hu", "nb", "ro", "sh"], 300),
}
HIGHEST_WEIGHT = 3
GRAMMAR_WEIGHT = 6
GRAMMAR_ZIPF = 5.4
"""Words that are this common make sentences. Rarer ones are lent to other languages."""
RAREST_ENGLISH_ZIPF = 2.0
"""Typing errors and abbreviations make any short string about this common in English chat."""

HEADER = """\
# A language, a weight, and words. Written by training/word_weights.py.
# Derived from wordfreq 3.1.1 by Robyn Speer (https://github.com/rspeer/wordfreq), which draws on
# Wikipedia, OpenSubtitles, Google Books Ngrams and the freely available SUBTLEX lists of Marc
# Brysbaert et al., among others. This file is under CC BY-SA 4.0.
"""


def rows(name: str) -> list[list[str]]:
    lines = (SOURCES / name).read_text(encoding="utf-8").splitlines()
    return [line.split() for line in lines if not line.startswith("#")]


def common_words(language: str, count: int) -> dict[str, float]:
    """Zipf frequencies. Of words that differ only in accents, the most common stands."""
    words = reversed(top_n_list(language, count))
    folded = {detection.fold(word): zipf_frequency(word, language) for word in words}
    return {word: zipf for word, zipf in folded.items() if word.isascii() and word.isalpha()}


def typing_errors() -> set[str]:
    """The most common English words with a letter left out, or two swapped."""
    return {
        word[:at] + middle + word[at + 2 :]
        for word in top_n_list("en", MISTYPED_WORDS)
        for at in range(len(word) - 1)
        for middle in (word[at], word[at + 1], word[at + 1] + word[at])
    }


def weights(frequencies: Mapping[str, float], english: Mapping[str, int]) -> dict[str, int]:
    found, particles = {}, {word for row in rows("particles.txt") for word in row}
    mistyped = typing_errors()
    for word, zipf in frequencies.items():
        excess = zipf - max(zipf_frequency(word, "en"), RAREST_ENGLISH_ZIPF)
        # Two letters are as often an abbreviation.
        weight = min(round(excess), HIGHEST_WEIGHT, len(word))
        if word in particles:
            weight = min(weight, 1)
        elif word in mistyped:
            weight = min(weight, HIGHEST_WEIGHT if zipf >= GRAMMAR_ZIPF else 1)
        elif zipf >= GRAMMAR_ZIPF and round(excess) >= HIGHEST_WEIGHT:
            weight = GRAMMAR_WEIGHT if weight == HIGHEST_WEIGHT else weight + 1
        if weight > 0 or (word in english and excess > -1):
            found[word] = max(weight, 0)
    return found


def main() -> None:
    borrowed = {detection.fold(word): 0 for row in rows("borrowed.txt") for word in row}
    english = {
        word: -GRAMMAR_WEIGHT if zipf >= GRAMMAR_ZIPF and (len(word) > 1 or word == "i") else -1
        for word, zipf in common_words("en", ENGLISH_WORDS).items()
        if word not in borrowed
    }
    english |= {word: -GRAMMAR_WEIGHT for word in top_n_list("en", 1000) if "'" in word}
    languages = {language: common_words(language, count) for language, count in WORDS.items()}
    languages["hi"] = {word: float(zipf) for zipf, *words in rows("hindi.txt") for word in words}
    tables = {detection.ENGLISH: english, detection.BORROWED: borrowed}
    tables |= {language: weights(words, english) for language, words in languages.items()}
    for language, *words in rows("first_person.txt"):
        tables[language] |= dict.fromkeys(words, GRAMMAR_WEIGHT)
    lines = defaultdict(list)
    for language, table in tables.items():
        for word, weight in sorted(table.items()):
            lines[language, weight].append(word)
    body = (
        f"{name} {weight} {' '.join(words)}\n" for (name, weight), words in sorted(lines.items())
    )
    TARGET.write_text(HEADER + "".join(body), encoding="utf-8")


if __name__ == "__main__":
    main()
