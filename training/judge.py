"""Examples for the three heads of the judge: lasting clauses, kinds of fact, and pairs."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from keepsake.embedding.heads import Head, tokens_of
from keepsake.language.overlap import terms, words_only_in
from keepsake.language.quotations import gist
from keepsake.learning.clauses import Clause
from keepsake.learning.features import Embedded, clause_features, fact_features, pair_features
from keepsake.learning.judge import question_in
from keepsake.learning.wording import worded
from keepsake.model.records import Origin, Source, Topic
from training.network import Example, Recipe
from training.rows import LabelledPair, LabelledTurn

LASTING = Recipe(buckets=1 << 15, epochs=10, rate=4e-3, named_rate=0.15, hidden=32, members=6)
KINDS = Recipe(buckets=1 << 13, epochs=25, rate=4e-3, named_rate=0.25, hidden=96)
PAIRS = Recipe(buckets=1 << 14, epochs=10, rate=4e-3, named_rate=0.15, hidden=24, members=6)

TOPICS = dict(zip("ILFWHDPAOJRE", Topic, strict=True))

_LIFE_SIZE = 30
_FREQUENT = 4
_ONE_AT_A_TIME = (
    (
        r"(?i)(?:I|we|the user) lives? in \w+\.?$",
        r"(?i)(?:I|we|the user)\b.{0,14} (?:moved|relocated) to",
    ),
    (
        r"(?i)(?:I|the user) works? (?:at|for) \w+\.?$",
        r"(?i)(?:I|the user) (?:started|got a new job) at",
    ),
)
_CLEANED = re.compile(r"(?i)user|nutzer|usu[aá]ri|utilisat|utente|пользовател|用户|ユーザー|\?")
_POINTS_AT_TEXT = re.compile(r"[:\"“：「]")
_NAMES = ("Marlo", "Quenby", "Tavish", "Oriel", "Zephyr", "Ilsabet", "Brannoc", "Yevgeni")
_SUBJECT = re.compile(r"(?i)the user(?:'s team)?|(?:the|our) (?:project|repo|app|api|service)\b")


def lasting_examples(
    turns: Sequence[LabelledTurn], clauses: Mapping[str, list[Clause]], vectors: Embedded
) -> Iterator[Example]:
    """Real replies often end in a question that the user ignores, so some turns are given one."""
    chooser, questions = random.Random(0), defaultdict(list)
    for turn in turns:
        questions[turn.language] += filter(None, [question_in(turn.reply)])
    for turn in turns:
        asked = [(question_in(turn.reply), 1.0)]
        stands_alone = not turn.reply and len(tokens_of(turn.text)) > 5
        if stands_alone and questions[turn.language] and chooser.random() < 0.4:
            asked.append((chooser.choice(questions[turn.language]), 0.4))
        for clause, targets in _labelled_clauses(turn, clauses[turn.text]):
            for question, weight in asked:
                may_answer = question and targets["lasting"] and not clause.before
                answers = {"answers": float(bool(turn.reply))} if may_answer else {}
                features = clause_features(clause, clauses[turn.text], question, vectors)
                yield Example(features, targets | answers, weight)


def composed_examples(
    turns: Sequence[LabelledTurn],
    pairs: Sequence[LabelledPair],
    clauses: Mapping[str, list[Clause]],
    vectors: Embedded,
) -> Iterator[Example]:
    """A fact is as lasting alone as beside another, or a request. The pairs hold facts too."""
    chooser, facts, requests = random.Random(0), defaultdict(list), defaultdict(list)
    for pair in pairs:
        facts[pair.language] += [] if _CLEANED.search(pair.stored) else [pair.stored]
        facts[pair.language] += [pair.new] if re.match(r"(?i)(?:I|we|my) ", pair.new) else []
    for turn in (each for each in turns if len(clauses[each.text]) == 1 and not each.reply):
        (clause,) = clauses[turn.text]
        if turn.facts:
            facts[turn.language] += [clause.text] if _is_all_fact(turn) else []
        elif turn.needs == ".":
            # Without these, nearly all that opens with "I" would be a fact.
            yield Example(clause_features(clause, [clause], "", vectors), {"lasting": 0.0}, 1.2)
        elif not _POINTS_AT_TEXT.search(turn.text):
            requests[turn.language].append(clause.text)
    for language, told in facts.items():
        for fact in told * 2:
            yield from _composed(fact, told, requests[language], chooser, vectors)


def _composed(
    fact: str, facts: list[str], requests: list[str], chooser: random.Random, vectors: Embedded
) -> Iterator[Example]:
    parts = [(fact.rstrip(".。!"), 1.0)]
    if requests and chooser.random() < 0.6:
        parts.insert(chooser.randrange(2), (chooser.choice(requests), 0.0))
    elif chooser.random() < 0.5:
        parts.insert(0, (chooser.choice(facts).rstrip(".。!"), 1.0))
    joint = ".\n" if fact.endswith(".") else chooser.choice((", ", ".\n", " "))
    whole = joint.join(text for text, _ in parts) + ("." if fact.endswith(".") else "")
    cuts = [0, len(parts[0][0] + joint), len(whole)] if len(parts) > 1 else [0, len(whole)]
    composed = [Clause(whole, start, end) for start, end in pairwise(cuts)]
    for clause, (_, lasting) in zip(composed, parts, strict=True):
        yield Example(clause_features(clause, composed, "", vectors), {"lasting": lasting}, 0.25)


def _is_all_fact(turn: LabelledTurn) -> bool:
    return turn.facts[0].end - turn.facts[0].start > len(turn.text) - 3


def _labelled_clauses(
    turn: LabelledTurn, clauses: Sequence[Clause]
) -> Iterator[tuple[Clause, dict[str, float]]]:
    spans = [(_length(turn.text[: f.start]), _length(turn.text[: f.end])) for f in turn.facts]
    previous: list[tuple[int, int]] = []
    for clause in clauses:
        first, size = _length(clause.before), _length(clause.text)
        told = [
            (start, end)
            for start, end in spans
            if 2 * (min(end, first + size) - max(start, first)) >= min(size, end - start)
        ]
        continues = {"continues": float(told[0] == previous[-1])} if told and previous else {}
        yield clause, {"lasting": float(bool(told)), **continues}
        previous = told


def _length(text: str) -> int:
    """Without white space, which splitting into sentences changes."""
    return len("".join(text.split()))


def facts_of(turns: Sequence[LabelledTurn]) -> Iterator[tuple[str, str, dict[str, float]]]:
    """Each fact's language, its gist once it is a memory, and its labels."""
    for turn in turns:
        question = Source(Origin.CHAT, quote=question_in(turn.reply))
        for fact in turn.facts:
            text = worded(
                turn.text[fact.start : fact.end].rstrip(".。"),
                in_english=turn.language == "en",
                is_rule=TOPICS[fact.letter] is Topic.RULE,
                question=question if question.quote and fact.start < 10 else None,
            ).text
            targets = {str(topic): float(letter == fact.letter) for letter, topic in TOPICS.items()}
            targets |= {"importance": fact.importance / 10, "change": float(fact.is_change)}
            yield turn.language, gist(text), targets


def kind_examples(
    turns: Sequence[LabelledTurn], pairs: Sequence[LabelledPair], vectors: Embedded
) -> Iterator[Example]:
    typed = (
        turn.text[each.start : each.end].rstrip(".。") for turn in turns for each in turn.facts
    )
    for words, (_, text, targets) in zip(typed, facts_of(turns), strict=True):
        for each in dict.fromkeys([text, words] if words not in text else [text]):
            yield Example(fact_features(each, vectors), targets | {"news": targets["change"]})
    # The head for pairs is told "change", so that label must not learn from its rows. "News" may.
    for pair in pairs:
        is_news = pair.relation == "replaces" and not pair.new.startswith(pair.stored[:16])
        for words, label in [(pair.stored, 0.0), (pair.new, 1.0)][: 1 + is_news]:
            text = gist(worded(words, in_english=pair.language == "en").text)
            yield Example(fact_features(text, vectors), {"news": label}, 1 if label else 0.4)


def frequent_words(turns: Sequence[LabelledTurn]) -> list[str]:
    """One word for each frequent term. Words, unlike their stems, outlast a change of stemmer."""
    counts = Counter(term for turn in turns for term in terms(turn.text))
    words = {word.casefold() for turn in turns for word in words_only_in(turn.text, "")}
    by_term = {term: word for word in sorted(words, reverse=True) for term in terms(word)}
    return sorted({word for term, word in by_term.items() if counts[term] >= _FREQUENT})


def pair_examples(
    pairs: Sequence[LabelledPair], turns: Sequence[LabelledTurn], vectors: Embedded, kinds: Head
) -> Iterator[Example]:
    @cache
    def kind(text: str) -> dict[str, float]:
        return kinds.chances(fact_features(text, vectors))

    labelled = list(_labelled_pairs(pairs, turns))
    strangers = list(_strangers(labelled, vectors, kind))
    named = [*_about_one_name(labelled, 0.3), *_about_one_name(strangers, 1)]
    for pair in (*labelled, *_crossed(labelled), *strangers, *named):
        judged = {text: kind(text) for text in (pair.old, pair.new)}
        yield Example(pair_features(pair.old, pair.new, vectors, judged), pair.targets, pair.weight)


class _Pair(NamedTuple):
    language: str
    old: str
    new: str
    targets: dict[str, float]
    weight: float


def _labelled_pairs(
    pairs: Sequence[LabelledPair], turns: Sequence[LabelledTurn]
) -> Iterator[_Pair]:
    """Each as it was typed, as it would be learned, and with some of a request left on it."""
    chooser, requests = random.Random(0), defaultdict(lambda: [""])
    for turn in turns:
        if not turn.facts and len(turn.text) < 60:
            requests[turn.language].append(turn.text)

    def untidy(text: str, language: str) -> str:
        return " ".join(chooser.sample([text, chooser.choice(requests[language])], 2)).strip()

    for pair in pairs:
        replaces = pair.relation in ("replaces", "partly")
        targets = {"replaces": float(replaces), "repeats": float(pair.relation == "repeats")}
        if replaces:
            targets |= {"related": 1.0, "partly": float(pair.relation == "partly")}
        old, new = (
            gist(worded(each, in_english=pair.language == "en").text)
            for each in (pair.stored, pair.new)
        )
        forms = [(pair.stored, pair.new), (old, new), (untidy(old, pair.language), new)]
        forms += [(old, untidy(new, pair.language))] if chooser.random() < 0.5 else []
        forms += [(new, old)] if pair.relation == "repeats" else []
        for form in dict.fromkeys(forms):
            yield _Pair(pair.language, *form, targets, 0.6)


def _crossed(labelled: Sequence[_Pair]) -> Iterator[_Pair]:
    """A move replaces any home, and a new job any employer, whatever their names."""
    chooser = random.Random(0)
    replacing = [each for each in labelled if each.targets.get("partly") == 0]
    for state, change in _ONE_AT_A_TIME:
        olds = [each.old for each in replacing if re.match(state, each.old)]
        for pair in replacing:
            if re.match(change, pair.new) and not terms(pair.old) & terms(pair.new) - terms("user"):
                yield from (pair._replace(old=old) for old in chooser.sample(olds, 4))


def _strangers(
    labelled: Sequence[_Pair], vectors: Embedded, kind: Callable[[str], Mapping[str, float]]
) -> Iterator[_Pair]:
    """Most of what a new fact meets has nothing to do with it, however near it lies.

    They are made of the same texts as the labelled pairs, so that no style gives them away.
    """
    chooser, by_language = random.Random(0), defaultdict(list)
    for pair in labelled:
        by_language[pair.language].append(pair)
    for language, pairs in by_language.items():
        for pair in pairs if len(pairs) > _LIFE_SIZE else ():
            life = [each.old for each in chooser.sample(pairs, _LIFE_SIZE)]
            # One that is like the pair's own old fact could be replaced as well.
            life = [old for old in life if vectors[old] @ vectors[pair.old] < 0.45]
            life = [old for old in life if not _may_clash(kind(old), kind(pair.new))]
            if life:
                nearest = max(life, key=lambda old: vectors[old] @ vectors[pair.new])
                yield _Pair(language, nearest, pair.new, {"replaces": 0.0, "repeats": 0.0}, 0.6)
                yield _Pair(language, life[0], pair.new, {"related": 0.0}, 0.3)


def _may_clash(old: Mapping[str, float], new: Mapping[str, float]) -> bool:
    """Two people's homes or jobs would replace each other in one life."""
    is_alike = sum(old[topic] * new[topic] for topic in Topic) > 0.3
    is_single = any(old[topic] * new[topic] > 0.2 for topic in (Topic.HOME, Topic.WORK))
    return is_single or (is_alike and new["change"] > 0.5 and new[Topic.PROJECT] < 0.5)


def _about_one_name(pairs: Sequence[_Pair], share: float) -> Iterator[_Pair]:
    """Many facts are about one person or project, so a shared name alone shows nothing."""
    chooser = random.Random(0)
    for pair in pairs:
        is_usable = "replaces" in pair.targets and all(map(_SUBJECT.match, (pair.old, pair.new)))
        if is_usable and chooser.random() < share:
            name = chooser.choice(_NAMES)
            old, new = (_SUBJECT.sub(name, each, count=1) for each in (pair.old, pair.new))
            yield pair._replace(old=old, new=new)
