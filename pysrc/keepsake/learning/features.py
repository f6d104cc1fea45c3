"""What each head is told. Training and judging both come here, so they cannot disagree."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from keepsake.embedding.heads import Features, Head, letter_grams, word_grams
from keepsake.language import (
    FactText,
    People,
    Utterance,
    is_negated,
    is_rare,
    synonyms_of,
    terms,
    tokens_of,
    uncommon_words,
)
from keepsake.learning.clauses import Clause
from keepsake.model.records import Topic
from keepsake.ports import Vectors

Embedded = Mapping[str, Vectors]
"""Vectors by their text."""

ATTRIBUTES = """age bank body boss car carrier commute computer condition date db diet dish drug
    faith feature goal habit hobby host hours instruction job kin lang limit money name partner
    person pet phone place residence stack status study taste thing tool trip version""".split()  # noqa: SIM905
"""What a fact can give a value to. They are finer than topics."""

# Unit vectors have tiny entries. This brings them near the size of the other numbers.
_GAIN = 6
_NO_ATTRIBUTE = 0.05
_QUOTE_MARKS = re.compile(r"[\"“”„«»「」]")


class Fact:
    """A text, with what the heads for single facts made of it."""

    def __init__(
        self, text: str, vectors: Embedded, kinds: Head, subjects: Head, attributes: Head
    ) -> None:
        features = fact_features(text, vectors)
        self.text, self.vector = text, vectors[text]
        self.chances = kinds.chances(features) | subjects.chances(features)
        self.topics = np.array([self.chances[each] for each in Topic])
        chances = attributes.chances(attribute_features(text, vectors))
        self.attributes = np.array([chances[each] for each in ATTRIBUTES])
        # Each label is rare, so the head doubts even the right one.
        self.attributes /= self.attributes.sum() + _NO_ATTRIBUTE
        words = FactText(text).content_words
        self.uncommon = terms(" ".join(uncommon_words(text)))
        self.ordered = [term for word in words for term in terms(word)]
        self.terms = frozenset(self.ordered)
        self.letters = set(letter_grams(" ".join(words), ""))
        self.numbers = set(re.findall(r"\d+", text))
        self.relatives = {synonyms_of(each) for each in People(text).relations}


def clause_features(
    clause: Clause, clauses: Sequence[Clause], question: str, vectors: Embedded
) -> Features:
    """`clauses` are all of its turn. `question` is what the assistant had just asked, if any."""
    own = vectors[clause.text]
    others = [len(each.text) * vectors[each.text] for each in clauses if each is not clause]
    rest: Vectors = np.sum(others, axis=0) if others else np.zeros_like(own)
    rest /= np.sqrt((rest * rest).sum()) or 1
    asked = vectors[question] if question else np.zeros_like(own)
    words, before, after = map(tokens_of, (clause.text, clause.before, clause.after))
    signs = {
        "answers": bool(question),
        "answers first": bool(question) and not before,
        "answers briefly": bool(question) and not before and len(words) < 5,
        "first": not before,
        "last": not after,
        "short": len(words) < 3,
        "long turn": len(before) + len(after) > 40,
        "asks": clause.text.endswith(("?", "？", "؟")),
        "has quotation": bool(_QUOTE_MARKS.search(clause.text)),
        "in quotation": len(_QUOTE_MARKS.findall(clause.before)) % 2 == 1,
        "after colon": bool(re.search("[:：]", clause.before)),
        "new sentence": clause.before.endswith("\n"),
        "speaks of self": Utterance(clause.text).speaks_of_self,
        "opens with self": Utterance(clause.text).opens_with_self,
        "turn without self": not Utterance(clause.whole).speaks_of_self,
        "has digit": "0" in words,
        "tidy": clause.whole[:1].isupper() and clause.whole.endswith((".", "?")),
    }
    signs["tidy without self"] = signs["tidy"] and signs["turn without self"]
    numbers: list[float] = [
        *(2 * each for each in signs.values()),
        min(len(words), 24) / 12,
        3 * float((own * asked).sum()),
    ]
    shown = [name for name, is_set in signs.items() if is_set]
    return Features(
        _joined([own, rest * 0.4, asked * 0.6], numbers),
        [
            word_grams(clause.text, "word"),
            letter_grams(clause.text, "letters"),
            [*shown, *(f"{name} {words[:1]}" for name in shown), f"opens {words[:3]}"],
            [f"before {word}" for word in (*before[-12:], before[:2], before[-1:])],
            [f"after {word}" for word in (*after[:8], after[:2], after[-1:])],
            word_grams(question, "asked" if before else "answered") if question else [],
        ],
    )


def fact_features(text: str, vectors: Embedded) -> Features:
    names = [word_grams(text, "word"), letter_grams(text, "letters")]
    return Features(_joined([vectors[text]], []), names)


def attribute_features(text: str, vectors: Embedded) -> Features:
    return Features(_joined([vectors[text]], []), [["", *tokens_of(text)]])


def pair_features(old: Fact, new: Fact) -> Features:
    shared = old.terms & new.terms
    dropped, added = old.terms - shared, new.terms - shared
    rare, uncommon = list(filter(is_rare, shared)), shared & old.uncommon
    closeness, news = float((old.vector * new.vector).sum()), new.chances["news"]
    topics, attributes = old.topics * new.topics, old.attributes * new.attributes
    agreement, letters = float(np.sqrt(attributes).sum()), old.letters & new.letters
    signs = {
        "other number": bool(old.numbers - new.numbers and new.numbers - old.numbers),
        "same number": bool(old.numbers & new.numbers),
        "other rare word": any(map(is_rare, dropped)) and any(map(is_rare, added)),
        "same rare word": bool(rare),
        "same uncommon word": bool(uncommon),
        "shares": bool(shared),
        "shares several": len(shared) > 1,
        "shares its first word": not shared.isdisjoint(old.ordered[:1]),
        "shares a later word": not uncommon.isdisjoint(old.ordered[1:]),
        "shares its last word": not shared.isdisjoint(old.ordered[-1:]),
        "same first word": old.ordered[:1] == new.ordered[:1],
        "drops nothing": not dropped,
        "drops no rare word": not any(map(is_rare, dropped)),
        "adds nothing": not added,
        "same opening": tokens_of(old.text)[:4] == tokens_of(new.text)[:4],
        "same relative": bool(old.relatives & new.relatives),
        "new relative": bool(new.relatives - old.relatives),
        "old relative": bool(old.relatives - new.relatives),
        "other polarity": is_negated(old.text) != is_negated(new.text),
        "same topic": topics.sum() > 0.3,
        "same attribute": agreement > 0.5,
        "news": news > 0.5,
    }
    likeness = [
        2 * closeness,
        agreement,
        topics.sum(),
        bool(rare),
        bool(uncommon),
        *(len(shared) / max(len(each.terms), 1) for each in (old, new)),
        *(len(letters) / max(len(each.letters), 1) for each in (old, new)),
    ]
    numbers = [
        *signs.values(),
        *(4 * max(closeness - floor, 0) for floor in (0.2, 0.4, 0.6, 0.8)),
        *(min(len(each), 4) / 2 for each in (shared, rare, dropped, added)),
        *(2 * each * factor for each in likeness for factor in (1, news)),
        *(2 * fact.chances[label] for fact in (old, new) for label in ("news", "change", "own")),
        2 * abs(old.chances["own"] - new.chances["own"]),
        *(*old.topics, *new.topics, *(2 * topics), *(2 * np.sqrt(attributes))),
    ]
    # Given the vectors or the other words, the head learns its rows by heart and carries over less.
    new_words = set(tokens_of(new.text)) - set(tokens_of(old.text))
    small_words = (f"added {word}" for word in sorted(new_words) if not terms(word))
    return Features(_joined([], numbers), [["", *small_words]])


def _joined(vectors: Sequence[Vectors], numbers: Sequence[float]) -> Vectors:
    return np.concatenate([*(each * _GAIN for each in vectors), numbers], dtype=np.float32)
