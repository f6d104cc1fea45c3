"""What each head is told. Training and judging both come here, so they cannot disagree."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from keepsake.embedding.heads import Features, letter_grams, tokens_of, word_grams
from keepsake.language.english import word_set
from keepsake.language.overlap import terms
from keepsake.learning.clauses import Clause
from keepsake.model.records import Topic
from keepsake.ports import Vectors

Embedded = Mapping[str, Vectors]
"""Vectors by their text."""

# Unit vectors have tiny entries. This brings them near the size of the other numbers.
_GAIN = 6
_FIRST_PERSON = word_set(
    """i im ive id me my we weve our us ich mein meine wir yo mi mis soy je j mon ma eu meu minha
    io mio mia я мой моя меня мы 我 私 僕 나 내 저 saya aku मैं मेरा मेरी أنا انا ben"""
)
_TOLD = (*Topic, "importance", "change")
_FRAME = frozenset({"user"})
_QUOTE_MARKS = re.compile(r"[\"“”„«»「」]")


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
        "speaks of self": not _FIRST_PERSON.isdisjoint(words),
        "opens with self": not _FIRST_PERSON.isdisjoint(words[:1]),
        "turn without self": _FIRST_PERSON.isdisjoint([*before, *words, *after]),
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


def pair_features(
    old: str, new: str, vectors: Embedded, kinds: Mapping[str, Mapping[str, float]]
) -> Features:
    """`kinds` holds, by text, what the head for single facts made of it."""
    one, other = vectors[old], vectors[new]
    old_kind, new_kind = (np.array([kinds[text][each] for each in _TOLD]) for text in (old, new))
    old_words, new_words = terms(old) - _FRAME, terms(new) - _FRAME
    shared, dropped, added = old_words & new_words, old_words - new_words, new_words - old_words
    rare = [word for word in shared if is_rare(word)]
    old_numbers, new_numbers = (set(re.findall(r"\d+", text)) for text in (old, new))
    closeness, change = float((one * other).sum()), kinds[new]["change"]
    topic_agreement = float((old_kind * new_kind)[: len(Topic)].sum())
    signs = {
        "other number": bool(old_numbers - new_numbers and new_numbers - old_numbers),
        "same number": bool(old_numbers & new_numbers),
        "other rare word": any(map(is_rare, dropped)) and any(map(is_rare, added)),
        "same rare word": bool(rare),
        "shares": bool(shared),
        "shares several": len(shared) > 1,
        "drops nothing": not dropped,
        "adds nothing": not added,
        "same opening": tokens_of(old)[:4] == tokens_of(new)[:4],
        "same topic": topic_agreement > 0.3,
        "changes": change > 0.3,
    }
    numbers = [
        *signs.values(),
        *(4 * max(closeness - floor, 0) for floor in (0, 0.2, 0.4, 0.6, 0.8)),
        *(2 * len(shared) / max(len(each), 1) for each in (old_words, new_words)),
        *(min(len(each), 4) / 2 for each in (shared, rare, dropped, added)),
        *(2 * change * each for each in (1, 2 * closeness, bool(rare), topic_agreement)),
        2 * topic_agreement,
        *old_kind,
        *new_kind,
        *(2 * old_kind * new_kind),
    ]
    shown = [name for name, is_set in signs.items() if is_set]
    old_tokens, new_tokens = set(tokens_of(old)), set(tokens_of(new))
    return Features(
        _joined([one * other * 4], numbers),
        [
            word_grams(new, "new"),
            [f"added {word}" for word in sorted(new_tokens - old_tokens)],
            [f"shared {word}" for word in sorted(old_tokens & new_tokens)],
            [f"{first} {second}" for first in shown for second in shown if first <= second],
            _around(new, shared),
        ],
    )


def is_rare(term: str) -> bool:
    """Names are often typed in lower case, so rarity has to show them."""
    return term not in _frequent_terms()


@cache
def _frequent_terms() -> frozenset[str]:
    return terms((files(__package__) / "heads" / "frequent.txt").read_text("utf-8"))


def _around(text: str, shared: frozenset[str]) -> list[str]:
    """The words next to those that both texts have: "sold the …", "… died"."""
    words = ["^", "^", *re.findall(r"\w+", text.casefold()), "$"]
    places = [at for at, word in enumerate(words) if terms(word) & shared]
    before = (f"before {word}" for at in places for word in words[max(at - 3, 0) : at])
    return [*before, *(f"after {word}" for at in places for word in words[at + 1 : at + 4])]


def _joined(vectors: Sequence[Vectors], numbers: Sequence[float]) -> Vectors:
    return np.concatenate([*(each * _GAIN for each in vectors), numbers], dtype=np.float32)
