"""Examples for the two heads that compare facts: what a fact gives a value to, and pairs."""

import random
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from keepsake.embedding.heads import Head
from keepsake.language import gist, is_rare, terms
from keepsake.learning.features import (
    ATTRIBUTES,
    Embedded,
    Fact,
    attribute_features,
    fact_features,
    pair_features,
)
from keepsake.learning.wording import worded
from training.judge import facts_of
from training.network import Example, Recipe
from training.rows import Biography, LabelledPair, LabelledTurn, Thread, read_attributes, read_names

SUBJECTS = Recipe(buckets=1 << 14, epochs=8, rate=4e-3, named_rate=0.3, hidden=48)
ATTRIBUTE = Recipe(buckets=1 << 12, epochs=30, rate=1e-2, named_rate=0.1, hidden=128, dropout=0.2)
PAIRS = Recipe(
    buckets=1 << 12, epochs=6, rate=4e-3, named_rate=0.05, hidden=48, dropout=0.1, members=4
)
FOLDS = 3

# A person has one of each, so a change that names no old value replaces whichever was stored.
_ONE_AT_A_TIME = ("residence", "job", "car", "phone", "carrier", "bank", "boss")
_SINGLE = [ATTRIBUTES.index(each) for each in _ONE_AT_A_TIME]
_CROSSINGS = 3
_PLAIN_WORDS = 900
_NEAREST = 3
_LIFE_SIZE = 30
_ALIKE_ABOVE = 0.5
_NAMES = ("Marlo", "Quenby", "Tavish", "Oriel", "Zephyr", "Ilsabet", "Brannoc", "Yevgeni")
_SUBJECT = re.compile(r"(?i)the user(?:'s team)?|(?:the|our) (?:project|repo|app|api|service)\b")
_JOINT = "  "
_UNRELATED = {"replaces": 0.0, "repeats": 0.0}


class Pair(NamedTuple):
    language: str
    old: str
    new: str
    targets: dict[str, float]
    weight: float


class HeldOutFacts(dict[str, Fact]):
    """Each text as read by a head that never saw it, so that the pair head meets real mistakes."""

    def __init__(self, vectors: Embedded, kinds: Head, folds: Sequence[Sequence[Head]]) -> None:
        """Each fold has its heads for subjects and for attributes."""
        self._vectors, self._kinds, self._folds = vectors, kinds, folds

    def __missing__(self, text: str) -> Fact:
        # Embedding each text that is joined to a request would double the time of a first run.
        vector = np.sum([len(each) * self._vectors[each] for each in text.split(_JOINT)], axis=0)
        vector /= np.sqrt(vector @ vector)
        fact = Fact(text, {text: vector}, self._kinds, *self._folds[fold_of(text)])
        return self.setdefault(text, fact)


def fold_of(text: str) -> int:
    """The same for a text as typed and in the third person."""
    longest = max(sorted(terms(text) - {"user"}), key=len, default="")
    return zlib.crc32(longest.encode()) % FOLDS


@cache
def as_learned(text: str, language: str) -> str:
    return gist(worded(text, in_english=language == "en").text)


def subject_examples(
    turns: Sequence[LabelledTurn],
    pairs: Sequence[LabelledPair],
    people: Sequence[Biography],
    vectors: Embedded,
) -> Iterator[tuple[int, Example]]:
    """Each with its fold."""
    rows = [(text, {"news": targets["change"]}, 0.6) for text, targets in facts_of(turns)]
    for pair in pairs:
        rows.append((as_learned(pair.stored, pair.language), {"news": 0.0}, 0.4))
        if pair.relation == "replaces" and not pair.new.startswith(pair.stored[:16]):
            rows.append((as_learned(pair.new, pair.language), {"news": 1.0}, 1))
    for person in people:
        for thread in person.threads:
            labels = {"own": float(thread.is_own)}
            for relation, text in zip(("", *thread.relations), thread.texts, strict=True):
                news = {} if relation == "beside" else {"news": float(relation == "replaces")}
                forms = dict.fromkeys([text, as_learned(text, person.language)])
                rows += [(form, labels | news, 1) for form in forms]
    for text, targets, weight in (*rows, *_word_rows(turns)):
        yield fold_of(text), Example(fact_features(text, vectors), targets, weight)


def attribute_examples(
    people: Sequence[Biography], vectors: Embedded
) -> Iterator[tuple[int, Example]]:
    """Each with its fold. A further detail is often of another attribute, so it is left out."""
    rows = read_attributes()
    for person in people:
        for thread in person.threads:
            for relation, text in zip(("", *thread.relations), thread.texts, strict=True):
                forms = () if relation == "beside" else (text, as_learned(text, person.language))
                rows += [(form, thread.attribute) for form in dict.fromkeys(forms)]
    for text, attribute in rows:
        targets = {each: float(each == attribute) for each in ATTRIBUTES}
        yield fold_of(text), Example(attribute_features(text, vectors), targets)


def _word_rows(turns: Sequence[LabelledTurn]) -> Iterator[tuple[str, dict[str, float], float]]:
    """Whoever writes tidy prose gives a name its capital, so their other words are no names."""
    for kind, words in read_names().items():
        sexes = {sex: float(kind == sex) for sex in ("female", "male") if kind != "other"}
        yield from ((word, {"given name": float(bool(sexes)), **sexes}, 2) for word in words)
    tidy = (each.text for each in turns if re.fullmatch(r"[A-ZА-Я].*[.?]", each.text))
    plain = {word for text in tidy for word in re.findall(r"(?<= )[a-zà-ÿа-я]{3,}\b", text)}
    rare = sorted(word for word in plain if any(map(is_rare, terms(word))))
    yield from ((word, {"given name": 0.0}, 1) for word in rare[:: len(rare) // _PLAIN_WORDS + 1])


def pair_examples(
    pairs: Sequence[LabelledPair],
    people: Sequence[Biography],
    turns: Sequence[LabelledTurn],
    facts: Mapping[str, Fact],
) -> Iterator[Example]:
    labelled = list(_as_met([*pairs, *(each for one in people for each in pairs_of(one))], turns))
    unrelated = [*_strangers(labelled, turns, facts), *_neighbours(people, facts)]
    named = [*_about_one_name(labelled, 0.15), *_about_one_name(unrelated, 0.15)]
    for pair in (*labelled, *_crossed(people), *unrelated, *named):
        yield Example(pair_features(facts[pair.old], facts[pair.new]), pair.targets, pair.weight)


def pairs_of(person: Biography) -> Iterator[LabelledPair]:
    for thread in person.threads:
        for relation, texts in zip(thread.relations, pairwise(thread.texts), strict=True):
            yield LabelledPair(person.file, person.language, relation, *texts)
        if set(thread.relations) == {"repeats"}:
            for one, other in combinations(thread.texts, 2):
                yield LabelledPair(person.file, person.language, "repeats", one, other)


def _as_met(pairs: Sequence[LabelledPair], turns: Sequence[LabelledTurn]) -> Iterator[Pair]:
    """Each as it was typed, as it would be learned, and with some of a request left on it."""
    chooser, requests = random.Random(0), defaultdict[str, list[str]](lambda: ["ok"])
    for turn in turns:
        if not turn.facts and len(turn.text) < 60:
            requests[turn.language].append(turn.text)

    def untidy(text: str, language: str) -> str:
        return _JOINT.join(chooser.sample([text, chooser.choice(requests[language])], 2))

    for pair in pairs:
        replaces = pair.relation in ("replaces", "partly")
        targets = {"replaces": float(replaces), "repeats": float(pair.relation == "repeats")}
        if replaces:
            targets |= {"related": 1.0, "partly": float(pair.relation == "partly")}
        old, new = (as_learned(each, pair.language) for each in (pair.stored, pair.new))
        forms = [(pair.stored, pair.new), (old, new), (untidy(old, pair.language), new)]
        forms += [(old, untidy(new, pair.language))] if chooser.random() < 0.5 else []
        forms += [(new, old)] if pair.relation == "repeats" else []
        for form in dict.fromkeys(forms):
            yield Pair(pair.language, *form, targets, 0.6)


def _crossed(people: Sequence[Biography]) -> Iterator[Pair]:
    """A move replaces any home of the user's, and no home of anybody else's."""
    chooser, changed = random.Random(0), defaultdict[tuple[str, str], list[Thread]](list)
    for person in people:
        for thread in person.threads:
            if thread.attribute in _ONE_AT_A_TIME and thread.relations[:1] == ("replaces",):
                changed[person.language, thread.attribute].append(thread)
    for (language, _), threads in changed.items():
        for thread in threads:
            names_the_old = terms(thread.texts[0]) & terms(thread.texts[1]) - terms("live work")
            for other in chooser.sample(threads, min(_CROSSINGS, len(threads))):
                old, new = (
                    as_learned(each, language) for each in (other.texts[0], thread.texts[1])
                )
                if thread.is_own != other.is_own:
                    yield Pair(language, old, new, _UNRELATED, 1)
                elif thread.is_own and not names_the_old:
                    yield Pair(language, old, new, {"replaces": 1.0, "related": 1.0}, 0.4)


def _neighbours(people: Sequence[Biography], facts: Mapping[str, Fact]) -> Iterator[Pair]:
    """The facts of one person's other threads stay true, however near they lie."""
    for person in people:
        threads = [
            [as_learned(text, person.language) for text in each.texts] for each in person.threads
        ]
        for thread in threads:
            others = [text for each in threads if each is not thread for text in each]
            for position, new in enumerate(thread):
                others.sort(key=lambda old: -facts[old].vector @ facts[new].vector)
                for old in others[: _NEAREST if position else 1]:
                    yield Pair(person.language, old, new, _UNRELATED, 0.7)


def _strangers(
    labelled: Sequence[Pair], turns: Sequence[LabelledTurn], facts: Mapping[str, Fact]
) -> Iterator[Pair]:
    """Most of what a new fact meets has nothing to do with it.

    The texts of the labelled pairs are among them, so that no style gives them away.
    """
    chooser, by_language = random.Random(0), defaultdict(list)
    for pair in labelled:
        by_language[pair.language].append((facts[pair.old], facts[pair.new]))
    for turn in turns:
        told = [facts[text] for text, _ in facts_of([turn])][:1]
        by_language[turn.language] += [(each, each) for each in told]
    for language, rows in by_language.items():
        by_term, by_attribute = _indexed([old for old, _ in rows])
        for own, new in rows[::2] if len(rows) > _LIFE_SIZE else ():
            life = _left_alone([old for old, _ in chooser.sample(rows, _LIFE_SIZE)], own, new)
            if life:
                nearest = max(life, key=lambda old: old.vector @ new.vector)
                yield Pair(language, nearest.text, new.text, _UNRELATED, 1.4)
                yield Pair(language, life[0].text, new.text, _UNRELATED | {"related": 0.0}, 1.4)
            # Two tools, rules or dates seldom have to do with each other.
            alike = chooser.choice(by_attribute[int(new.attributes.argmax())] or [own])
            for old in _left_alone([alike], own, new):
                yield Pair(language, old.text, new.text, _UNRELATED, 0.7)
            # Keyword search brings those that share a word by chance.
            words = sorted(term for term in new.terms - own.terms if by_term[term])
            sharing = [chooser.choice(by_term[term]) for term in words]
            for old in _left_alone(sharing, own, new)[:2]:
                if old.vector @ new.vector < _ALIKE_ABOVE:
                    yield Pair(language, old.text, new.text, _UNRELATED, 0.7)


def _indexed(facts: Sequence[Fact]) -> tuple[dict[str, list[Fact]], dict[int, list[Fact]]]:
    by_term, by_attribute = defaultdict(list), defaultdict(list)
    for fact in facts:
        by_attribute[int(fact.attributes.argmax())].append(fact)
        for term in fact.terms:
            by_term[term].append(fact)
    return by_term, by_attribute


def _left_alone(olds: Sequence[Fact], own: Fact, new: Fact) -> list[Fact]:
    """One that is like the pair's `own` old fact could be replaced too, as could another home."""
    return [old for old in olds if old.vector @ own.vector < _ALIKE_ABOVE and not _clash(old, new)]


def _clash(old: Fact, new: Fact) -> bool:
    is_single = (old.attributes * new.attributes)[_SINGLE].sum() > 0.25
    return bool(is_single) and new.chances["news"] > 0.6 and old.relatives == new.relatives


def _about_one_name(pairs: Sequence[Pair], share: float) -> Iterator[Pair]:
    """Many facts are about one person or project, so a shared name alone shows nothing."""
    chooser = random.Random(0)
    for pair in pairs:
        is_usable = "replaces" in pair.targets and all(map(_SUBJECT.match, (pair.old, pair.new)))
        if is_usable and chooser.random() < share:
            name = chooser.choice(_NAMES)
            old, new = (_SUBJECT.sub(name, each, count=1) for each in (pair.old, pair.new))
            yield pair._replace(old=old, new=new)
