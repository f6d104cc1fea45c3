"""Examples for the heads that read one turn: lasting clauses, and kinds of fact."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from keepsake.language import gist, terms, tokens_of, words_only_in
from keepsake.learning.clauses import Clause
from keepsake.learning.features import Embedded, clause_features, fact_features
from keepsake.learning.judge import question_in
from keepsake.learning.wording import worded
from keepsake.model.records import Origin, Source, Topic
from training.network import Example, Recipe
from training.rows import LabelledPair, LabelledTurn

LASTING = Recipe(buckets=1 << 15, epochs=10, rate=4e-3, named_rate=0.15, hidden=32, members=6)
KINDS = Recipe(buckets=1 << 13, epochs=25, rate=4e-3, named_rate=0.25, hidden=96)

TOPICS = dict(zip("ILFWHDPAOJRE", Topic, strict=True))

_FREQUENT = 4
_CLEANED = re.compile(r"(?i)user|nutzer|usu[aá]ri|utilisat|utente|пользовател|用户|ユーザー|\?")
_POINTS_AT_TEXT = re.compile(r"[:\"“：「]")


def lasting_examples(
    turns: Sequence[LabelledTurn], clauses: Mapping[str, list[Clause]], vectors: Embedded
) -> Iterator[Example]:
    """Real replies often end in a question that the user ignores, so some turns are given one."""
    chooser, questions = random.Random(0), defaultdict[str, list[str]](list)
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
    chooser = random.Random(0)
    facts, requests = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for pair in pairs:
        facts[pair.language] += [] if _CLEANED.search(pair.stored) else [pair.stored]
        is_news = pair.relation == "replaces" and not _CLEANED.search(pair.new)
        if re.match(r"(?i)(?:I|we|my) ", pair.new) or (is_news and len(tokens_of(pair.new)) > 3):
            facts[pair.language].append(pair.new)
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
        for fact in told:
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
        targets = {"lasting": lasting} | ({"cut_off": 0.0} if lasting and clause.before else {})
        yield Example(clause_features(clause, composed, "", vectors), targets, 0.4)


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
        if told and clause.before:
            continues["cut_off"] = continues.get("continues", 0.0)
        yield clause, {"lasting": float(bool(told)), **continues}
        previous = told


def _length(text: str) -> int:
    """Without white space, which splitting into sentences changes."""
    return len("".join(text.split()))


def facts_of(turns: Sequence[LabelledTurn]) -> Iterator[tuple[str, dict[str, float]]]:
    """Each fact's gist once it is a memory, and its words if those differ, with its labels."""
    for turn in turns:
        question = Source(Origin.CHAT, quote=question_in(turn.reply))
        for fact in turn.facts:
            words = turn.text[fact.start : fact.end].rstrip(".。")
            text = worded(
                words,
                in_english=turn.language == "en",
                is_rule=TOPICS[fact.letter] is Topic.RULE,
                question=question if question.quote and fact.start < 10 else None,
            ).text
            targets = {str(topic): float(letter == fact.letter) for letter, topic in TOPICS.items()}
            targets |= {"importance": fact.importance / 10, "change": float(fact.is_change)}
            yield gist(text), targets
            if words not in text:
                yield words, targets


def kind_examples(turns: Sequence[LabelledTurn], vectors: Embedded) -> Iterator[Example]:
    for text, targets in facts_of(turns):
        yield Example(fact_features(text, vectors), targets)


def frequent_words(turns: Sequence[LabelledTurn]) -> list[str]:
    """One word for each frequent term. Words, unlike their stems, outlast a change of stemmer."""
    counts = Counter(term for turn in turns for term in terms(turn.text))
    words = {word.casefold() for turn in turns for word in words_only_in(turn.text, "")}
    by_term = {term: word for word in sorted(words, reverse=True) for term in terms(word)}
    return sorted({word for term, word in by_term.items() if counts[term] >= _FREQUENT})
