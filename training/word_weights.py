"""Fits the weights that `keepsake.language.detection` reads.

    python -m training.word_weights FOLDER

FOLDER has `histories.json` (REALTALK, LongMemEval) and `prompts.json` (MT-Bench, Vicuna,
Self-Instruct). They add English to the labelled rows and the lists in `languages/`.

A word's weight is the logarithm of how much likelier it is in a
language than in English. It is capped, since English speakers quote foreign words.
"""

import argparse
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from keepsake.language import detection
from keepsake.language.detection import (
    BORROWED,
    CONTENT_WEIGHT,
    ENGLISH,
    FIRST_PERSON_WEIGHT,
    SPELLING,
    fold,
    trigrams,
)
from training.rows import read_pairs, read_turns

LISTS = Path(__file__).with_name("languages")
TARGET = Path(detection.__file__).with_name("data") / "word_weights.txt"
HEADER = "# A language, a weight, and words. Written by training/word_weights.py.\n"

WEIGHT_SCALE = 1.2
GRAMMAR_WEIGHT = 10
PARTICLE_WEIGHT = 2
GRAMMAR_FREQUENCY = 1e-3
"""Words that are this common make sentences. Rarer ones are lent to other languages."""
ENGLISH_WEIGHTS = {GRAMMAR_FREQUENCY: -12, 2e-5: -4, 0: -2}
"""By least frequency."""
QUOTING_WEIGHT = -24
RARE_FREQUENCY = 2e-6
UNSEEN_SHARE = 0.05
"""Of the words of an English text."""
MISTYPED_SHARE = 0.03
LOAN_SHARE = 0.02
"""Of a foreign text's words, which are English."""
LIST_WORTH = 3000
"""A list of common words counts as a text of this many words."""

Frequencies = Mapping[str, float]
Table = dict[str, int]


class Spelling:
    """How likely a string is as a word of a vocabulary, by each letter's two predecessors."""

    def __init__(self, words: Iterable[str]) -> None:
        self.trigrams = Counter(trigram for word in words for trigram in trigrams(word))
        self._starts = Counter(trigram[:2] for trigram in self.trigrams.elements())
        self._ends = Counter(trigram[1:] for trigram in self.trigrams.elements())
        self._middles = Counter(trigram[1] for trigram in self.trigrams.elements())

    def of_trigram(self, trigram: str) -> float:
        after_one = (self._ends[trigram[1:]] + 1) / (self._middles[trigram[1]] + 27)
        return (self.trigrams[trigram] + 10 * after_one) / (self._starts[trigram[:2]] + 10)

    def of_word(self, word: str) -> float:
        return math.prod(map(self.of_trigram, trigrams(word))) / 26


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    texts = [(language, text) for _, language, text in labelled_texts()]
    texts += [(ENGLISH, text) for text in public_english(parser.parse_args().folder)]
    TARGET.write_text(written(fit(texts)), encoding="utf-8")


def labelled_texts() -> Iterator[tuple[str, str, str]]:
    """Each with its file and its language."""
    for turn in read_turns():
        yield turn.file, turn.language, turn.text
        yield turn.file, turn.language, turn.reply
    for pair in read_pairs():
        for text in (pair.stored, pair.new):
            # A model words its memories in English whatever the user's language.
            yield pair.file, ENGLISH if text.startswith("The user") else pair.language, text


def public_english(folder: Path) -> Iterator[str]:
    yield from json.loads((folder / "prompts.json").read_bytes())
    for history in json.loads((folder / "histories.json").read_bytes()):
        yield from (turn["text"] for session in history["sessions"] for turn in session)


def fit(texts: Iterable[tuple[str, str]]) -> dict[str, Table]:
    listed = _listed_frequencies()
    languages = _frequencies(texts, listed)
    english = languages.pop(ENGLISH)
    foreign_words = {word for words in languages.values() for word in words} - english.keys()
    spelling, mistyped = Spelling(english), _typing_errors(english)
    in_english = {
        word: english.get(word, 0) + mistyped.get(word, 0) + UNSEEN_SHARE * spelling.of_word(word)
        for words in languages.values()
        for word in words
    }
    tables = {
        language: _foreign_weights(words, in_english, listed[language])
        for language, words in languages.items()
    }
    particles = _words("particles.txt")
    for language, *words in _rows("first_person.txt"):
        for word in words:
            is_ambiguous = len(word) < 3 or word in particles or english.get(word, 0) > 1e-5
            tables[language][word] = GRAMMAR_WEIGHT if is_ambiguous else FIRST_PERSON_WEIGHT
    tables[SPELLING] = _spelling_weights(Spelling(foreign_words), spelling)
    tables[ENGLISH] = _english_weights(english, tables[SPELLING])
    tables[BORROWED] = dict.fromkeys(_words("borrowed.txt"), 0)
    return tables


def written(tables: Mapping[str, Table]) -> str:
    lines = defaultdict(list)
    for name, table in tables.items():
        for word, weight in sorted(table.items()):
            lines[name, weight].append(word)
    return HEADER + "".join(
        f"{name} {weight} {' '.join(words)}\n" for (name, weight), words in sorted(lines.items())
    )


def _rows(name: str) -> list[list[str]]:
    lines = (LISTS / name).read_text(encoding="utf-8").splitlines()
    return [line.split() for line in lines if not line.startswith("#")]


def _words(name: str) -> set[str]:
    return {fold(word) for row in _rows(name) for word in row}


def _listed_frequencies() -> dict[str, dict[str, float]]:
    listed: dict[str, dict[str, float]] = defaultdict(dict)
    for language, zipf, *row in _rows("common.txt"):
        listed[language] = dict.fromkeys(row, 10 ** (float(zipf) - 9)) | listed[language]
    return listed


def _frequencies(
    texts: Iterable[tuple[str, str]], listed: Mapping[str, Frequencies]
) -> dict[str, Frequencies]:
    """For English and for each language that has a list."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for language, text in texts:
        words = map(fold, detection.own_words(text))
        counts[language].update(word for word in words if word.isascii())
    frequencies: dict[str, Frequencies] = {}
    for language, guessed in listed.items():
        total = counts[language].total() + LIST_WORTH
        # A word that was seen once is rarer than its count says.
        found = {word: (count - 0.7) / total for word, count in counts[language].items()}
        frequencies[language] = found | {
            word: max(each, found.get(word, 0)) for word, each in guessed.items()
        }
    return frequencies


def _typing_errors(english: Frequencies) -> Frequencies:
    """English words with a letter left out, or two swapped."""
    errors: dict[str, float] = defaultdict(float)
    for word, frequency in english.items():
        for at in range(len(word) - 1):
            for middle in (word[at], word[at + 1], word[at + 1] + word[at]):
                error = word[:at] + middle + word[at + 2 :]
                errors[error] += MISTYPED_SHARE * frequency / (3 * len(word))
    return errors


def _foreign_weights(words: Frequencies, in_english: Frequencies, listed: Frequencies) -> Table:
    particles, weights = _words("particles.txt"), {}
    for word, frequency in words.items():
        weight = round(WEIGHT_SCALE * math.log(frequency / in_english[word] + LOAN_SHARE))
        if word in particles:
            weight = min(weight, PARTICLE_WEIGHT)
        elif frequency >= GRAMMAR_FREQUENCY and weight >= 4:
            # Two letters are as often an abbreviation.
            weight = min(GRAMMAR_WEIGHT, 3 * len(word) + 1)
        else:
            weight = min(weight, CONTENT_WEIGHT, 2 * len(word))
        # A stray English word in a foreign row does not become a word of that language.
        if word in listed:
            weights[word] = max(weight, 1)
        elif weight > (0 if in_english[word] >= GRAMMAR_FREQUENCY else -2):
            weights[word] = weight
    return weights


def _english_weights(english: Frequencies, spelling: Table) -> Table:
    weights = {}
    for word, frequency in english.items():
        # A rare word is left to its spelling where that tells the same.
        if frequency > RARE_FREQUENCY or sum(spelling.get(at, 0) for at in trigrams(word)) > -6:
            # A letter alone is as often a variable or an initial.
            counted = frequency if len(word) > 1 or word == "i" else min(frequency, 1e-4)
            weights[word] = min(each for least, each in ENGLISH_WEIGHTS.items() if counted >= least)
    return weights | dict.fromkeys(_words("quoting.txt"), QUOTING_WEIGHT)


def _spelling_weights(foreign: Spelling, english: Spelling) -> Table:
    weights = {
        trigram: round(2 * math.log(foreign.of_trigram(trigram) / english.of_trigram(trigram)))
        for trigram, count in (foreign.trigrams + english.trigrams).items()
        if count >= 4
    }
    return {trigram: weight for trigram, weight in weights.items() if weight}


if __name__ == "__main__":
    main()
