"""Fits the weights of the rankers of facts and of turns. Signals come from the product's own."""

import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from statistics import fmean

import numpy as np

from keepsake.embedding.heads import Head
from keepsake.embedding.minilm import MODEL
from keepsake.index.index import Index
from keepsake.index.items import Item, Kind, Query
from keepsake.index.scores import Scores, Signals
from keepsake.index.segment import Segment, embedding_text
from keepsake.index.view import IndexView
from keepsake.recall.candidates import Candidates
from keepsake.recall.facts import Facts, gather_facts
from keepsake.recall.needs import Needs, prompt_features
from keepsake.recall.speakers import in_first_person
from keepsake.recall.turns import Turns
from training.recall.data import GROUP, NeededMemory, RecordedHistory
from training.recall.heads import Embedded
from training.recall.linear import Case, Weights, fit_ranking, fit_relevance

QUIET_SHARE = 0.95
"""The bar of relevance is set where this share of impersonal prompts matches no fact."""
_LOWEST_BAR = -2.5
"""In log-odds. Apt facts that are not labelled count as wrong, so even odds would be too high."""
_OTHER_FACTS = 100
_POOLED_WEIGHT = 0.3
"""A history of evidence turns alone shows little of how a conversation runs."""
_POOLED_BELOW_TURNS_A_THREAD = 2
_NOW = datetime(2026, 6, 1, tzinfo=UTC)

Figures = dict[str, float]


def _view(items: list[Item], vectors: Embedded) -> IndexView:
    table = np.array([vectors[embedding_text(item)] for item in items])
    index = Index()
    index.put(GROUP, Segment.build(items).with_vectors(MODEL, range(len(items)), table))
    return index.views(frozenset([GROUP]))[0]


def _query(text: str, vector_of: str, vectors: Embedded) -> Query:
    return Query(text, frozenset([GROUP]), _NOW, {MODEL: vectors[vector_of]})


def _case(fold: int, candidates: Candidates, signals: Signals, evidence: Collection[str]) -> Case:
    right = [candidates.view.id(row) in evidence for row in candidates.rows]
    return Case.of(fold, signals, right, len(evidence))


def _fit_estimate(everyone: Iterable[Candidates]) -> Weights:
    """The line from shared words to similarity, over the rows that share any."""
    sharing = [(each, each.coverage > 0) for each in everyone]
    coverage = np.concatenate([each.coverage[shares] for each, shares in sharing])
    similarity = np.concatenate([each.measured_similarity[shares] for each, shares in sharing])
    slope, intercept = np.polyfit(coverage, similarity, 1)
    return {"no_shared_words": intercept, "share_of_words": slope}


def _held_out(cases: Sequence[Case], limit: int) -> float:
    folds = {case.fold for case in cases}
    fitted = {fold: fit_ranking([each for each in cases if each.fold != fold]) for fold in folds}
    return fmean(case.share_found(fitted[case.fold], limit) for case in cases)


def fit_turns(
    histories: Sequence[RecordedHistory], vectors: Embedded
) -> tuple[dict[str, Weights], Figures]:
    asked = []
    for number, history in enumerate(histories):
        view = _view(history.turns, vectors)
        threads = len({turn.thread for turn in history.turns})
        weight = _POOLED_WEIGHT if view.size < _POOLED_BELOW_TURNS_A_THREAD * threads else 1
        for text, evidence in history.evidence.items():
            turns = Turns(view, _query(text, in_first_person(text, view.speakers), vectors))
            asked.append((number % 3, turns, evidence, weight))
    estimate = _fit_estimate(turns.candidates for _, turns, _, _ in asked)
    cases = []
    for fold, turns, evidence, weight in asked:
        signals = turns.signals(turns.candidates.similarity(estimate))
        cases.append(replace(_case(fold, turns.candidates, signals, evidence), weight=weight))
    weights = {"turn_similarity": estimate, "turn_order": fit_ranking(cases)}
    return weights, {"turns in the top 10": _held_out(cases, 10)}


@dataclass(frozen=True)
class _AskedFacts:
    fold: int
    facts: Facts
    evidence: set[str]

    def case(self, signals: Callable[[Scores], Signals], estimate: Weights) -> Case:
        candidates = self.facts.candidates
        return _case(self.fold, candidates, signals(candidates.similarity(estimate)), self.evidence)


def _ask_people(
    people: Iterable[Sequence[NeededMemory]],
    others: Sequence[str],
    impersonal: Sequence[str],
    needs: Head,
    vectors: Embedded,
) -> Iterator[_AskedFacts]:
    everyone, chooser = list(people), random.Random(0)
    for fold, memories in enumerate(everyone):
        texts = [each.text for each in memories]
        # They open as the person's own do, or the wording alone would tell them apart.
        alike = [each for each in others if each[:2] == texts[0][:2]]
        texts += chooser.sample(alike, min(_OTHER_FACTS, len(alike)))
        items = [Item(text, Kind.FACT, text, GROUP, _NOW) for text in dict.fromkeys(texts)]
        view = _view(items, vectors)
        evidence: dict[str, set[str]] = defaultdict(set)
        for memory in memories:
            for prompt in memory.prompts:
                evidence[prompt].add(memory.text)
        for text in (*evidence, *impersonal[fold :: len(everyone)]):
            judged = Needs(needs.chances(prompt_features(text, vectors[text])))
            yield _AskedFacts(
                fold, gather_facts(view, _query(text, text, vectors), judged), evidence[text]
            )


def fit_facts(
    people: Mapping[tuple[str, str], Sequence[NeededMemory]],
    others: Sequence[str],
    impersonal: Sequence[str],
    needs: Head,
    vectors: Embedded,
) -> tuple[dict[str, Weights], Figures]:
    """`needs` has seen none of these prompts, so that it errs as it will in use.

    Each person is given some of the `others` facts too, as a vault holds much that nobody asks.
    """
    english = [memories for (_, language), memories in people.items() if language == "en"]
    crowded = list(_ask_people(english, others, (), needs, vectors))
    estimate = _fit_estimate(each.facts.candidates for each in crowded)
    answered = [each.case(each.facts.order_signals, estimate) for each in crowded]
    order_weights = fit_ranking(answered)
    # Among others' facts many are apt but not labelled, which would lower every chance.
    alone = _ask_people(english, (), impersonal, needs, vectors)
    relevances = [each.case(each.facts.relevance_signals, estimate) for each in alone]
    relevance_weights = fit_relevance(relevances)
    loudest = [case.scores(relevance_weights).max() for case in relevances if not case.evidence]
    relevance_weights["baseline"] -= max(float(np.quantile(loudest, QUIET_SHARE)), _LOWEST_BAR)
    weights = {
        "fact_similarity": estimate,
        "fact_order": order_weights,
        "fact_relevance": relevance_weights,
    }
    return weights, {"facts in the top 5": _held_out(answered, 5)}
