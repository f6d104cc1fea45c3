"""Fits recall's weights, writes them to `keepsake.recall.weights` and prints held-out figures.

Run as `python -m bench.recall.fit`. Signals come from the product's own rankers.
"""

import asyncio
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from bench.recall import data
from bench.recall.models import Case, Weights, fit_ranking, fit_relevance
from bench.recall.topics import write_topic_vectors
from keepsake.embedding.minilm import MODEL
from keepsake.hosts.native.model import native_embedder
from keepsake.index.arrays import SegmentArrays
from keepsake.index.items import Item, Kind, Query
from keepsake.index.scores import Signals
from keepsake.index.segment import Segment, embedding_text
from keepsake.index.view import IndexView, views_for
from keepsake.learning.reconcile import subject_of
from keepsake.ports import Vectors
from keepsake.recall import weights as weights_module
from keepsake.recall.candidates import Candidates
from keepsake.recall.facts import Facts
from keepsake.recall.followup import standalone
from keepsake.recall.speakers import in_first_person
from keepsake.recall.turns import Turns
from keepsake.storage.searchable import unsaid_subject

FOLDS = 5
QUIET_SHARE = 0.93
"""The bar of relevance is set where this share of impersonal prompts gets no fact."""
EXAMPLE_WEIGHT = 3
"""Makes our few third-person examples count about as much as the public preferences."""
# The ranks whose facts count as wrong to send. A public profile holds many apt facts beside the
# labelled one, so its first ranks say nothing either way.
WRONG_RANKS = {
    "preferences": slice(8, 12),
    "examples": slice(1, 4),
    "impersonal": slice(0, 2),
    "unrelated": slice(0, 2),
}
GROUP = "everything"
NOW = datetime.now(UTC)

_vectors: dict[str, NDArray[np.float32]] = {}


@dataclass(frozen=True)
class Asked:
    fold: int
    question: data.Question
    query: Query
    shelf: IndexView

    def case(self, candidates: Candidates, signals: Signals) -> Case:
        evidence = self.question.evidence
        right = [self.shelf.id(place) in evidence for place in candidates.places]
        return Case.of(self.fold, signals, right, len(evidence))


def embed(texts: Sequence[str]) -> Vectors:
    new = [text for text in dict.fromkeys(texts) if text not in _vectors]
    _vectors.update(zip(new, asyncio.run(native_embedder().embed(new)), strict=True))
    return np.array([_vectors[text] for text in texts])


def shelf_of(items: list[Item]) -> IndexView:
    vectors = embed([embedding_text(item) for item in items])
    store = SegmentArrays()
    store.add(Segment.build(items).with_vectors(MODEL, range(len(items)), vectors))
    return views_for(store, frozenset([GROUP]))[0]


def ask(shelf: IndexView, questions: Sequence[data.Question], folds: Iterable[int]) -> list[Asked]:
    texts = [standalone(question.text, []) for question in questions]
    vectors = embed([in_first_person(text, shelf.speakers) for text in texts])
    return [
        Asked(fold, question, Query(text, frozenset([GROUP]), NOW, {MODEL: vector}), shelf)
        for question, text, vector, fold in zip(questions, texts, vectors, folds, strict=False)
    ]


def fit_estimate(everyone: Iterable[Candidates]) -> Weights:
    """The line from shared words to similarity, over the rows that share any."""
    sharing = [(each, each.coverage > 0) for each in everyone]
    coverage = np.concatenate([each.coverage[shares] for each, shares in sharing])
    similarity = np.concatenate([each.measured_similarity[shares] for each, shares in sharing])
    slope, intercept = np.polyfit(coverage, similarity, 1)
    return {"no_shared_words": intercept, "share_of_words": slope}


def ask_conversations() -> list[Asked]:
    asked = []
    for fold, conversation in enumerate(data.conversations()):
        items = [
            Item(turn.id, Kind.TURN, turn.text, GROUP, turn.at, name, at, speaker=turn.speaker)
            for name, turns in conversation.sessions.items()
            for at, turn in enumerate(turns)
        ]
        folds = [fold % FOLDS] * len(conversation.questions)
        asked += ask(shelf_of(items), conversation.questions, folds)
    return asked


def fit_turns() -> tuple[dict[str, Weights], dict[str, float]]:
    asked = [(each, Turns(each.shelf, each.query)) for each in ask_conversations()]
    estimate = fit_estimate(turns.candidates for _, turns in asked)

    def case(each: Asked, turns: Turns) -> Case:
        return each.case(turns.candidates, turns.signals(turns.candidates.similarity(estimate)))

    cases = [case(each, turns) for each, turns in asked]
    unembedded = [
        case(each, Turns(each.shelf, replace(each.query, vectors={}))) for each, _ in asked
    ]
    held_out = [fit_ranking([each for each in cases if each.fold != fold]) for fold in range(FOLDS)]
    figures = {
        name: fmean(each.share_found(held_out[each.fold], data.SESSION_LIMIT) for each in scored)
        for name, scored in (("sessions", cases), ("sessions_without_vectors", unembedded))
    }
    return {"TURN_SIMILARITY": estimate, "TURNS": fit_ranking(cases)}, figures


def ask_profiles() -> dict[str, list[Asked]]:
    """Profiles, prompts and the example's facts are each dealt out to the folds."""

    def fact_shelf(profile: data.Profile) -> IndexView:
        headings = {fact: unsaid_subject(subject_of(fact), fact) for fact in profile.facts}
        return shelf_of(
            [Item(fact, Kind.FACT, fact, GROUP, NOW, heading=headings[fact]) for fact in headings]
        )

    def unanswered(prompts: list[str]) -> list[data.Question]:
        return [data.Question(prompt, frozenset()) for prompt in prompts]

    prompts = unanswered(data.impersonal_prompts())
    asked: dict[str, list[Asked]] = {"preferences": [], "impersonal": []}
    for number, profile in enumerate(data.profiles()):
        shelf, folds = fact_shelf(profile), [number % FOLDS] * len(profile.questions)
        asked["preferences"] += ask(shelf, profile.questions, folds)
        asked["impersonal"] += ask(
            shelf, prompts[number % FOLDS :: FOLDS], folds[:1] * len(prompts)
        )
    example, unrelated = data.example_profile()
    shelf = fact_shelf(example)
    by_fact = [example.facts.index(min(each.evidence)) % FOLDS for each in example.questions]
    asked["examples"] = ask(shelf, example.questions, by_fact)
    asked["unrelated"] = ask(shelf, unanswered(unrelated), [*range(FOLDS)] * len(unrelated))
    return asked


@dataclass(frozen=True)
class FactCase:
    source: str
    order: Case
    relevance: Case

    @classmethod
    def of(cls, source: str, asked: Asked, facts: Facts, estimate: Weights) -> "FactCase":
        weight = EXAMPLE_WEIGHT if source in ("examples", "unrelated") else 1
        similarity = facts.candidates.similarity(estimate)
        order, relevance = (
            replace(asked.case(facts.candidates, signals(similarity)), weight=weight)
            for signals in (facts.order_signals, facts.relevance_signals)
        )
        return cls(source, order, relevance)

    def labelled(self, order: Weights) -> Case:
        wrong = self.order.order(order)[WRONG_RANKS[self.source]]
        return self.relevance.only(np.union1d(wrong, self.relevance.right.nonzero()[0]))

    def leading(self, order: Weights) -> Case:
        return self.relevance.only(self.order.order(order)[: data.MESSAGE_LIMIT])

    def measures(self, order: Weights, relevance: Weights) -> dict[str, float]:
        leading = self.leading(order)
        sent = leading.scores(relevance) > 0
        if not leading.evidence:
            return {f"{self.source}_quiet": not sent.any()}
        return {
            self.source: self.order.share_found(order, data.PREFERENCE_LIMIT),
            f"{self.source}_sent": bool(leading.right[sent].any()),
        }


def fit_fact_models(cases: list[FactCase]) -> tuple[Weights, Weights]:
    order = fit_ranking([case.order for case in cases])
    relevance = fit_relevance([case.labelled(order) for case in cases])
    impersonal = [case.leading(order) for case in cases if case.source == "impersonal"]
    loudest = [case.scores(relevance).max() for case in impersonal]
    relevance["baseline"] -= float(np.quantile(loudest, QUIET_SHARE))
    return order, relevance


def fit_facts() -> tuple[dict[str, Weights], dict[str, float]]:
    asked = [
        (source, each, Facts(each.shelf, each.query))
        for source, group in ask_profiles().items()
        for each in group
    ]
    estimate = fit_estimate(facts.candidates for _, each, facts in asked if each.question.evidence)
    cases = [FactCase.of(source, each, facts, estimate) for source, each, facts in asked]
    held_out = [
        fit_fact_models([case for case in cases if case.order.fold != fold])
        for fold in range(FOLDS)
    ]
    measures = defaultdict(list)
    for case in cases:
        for name, value in case.measures(*held_out[case.order.fold]).items():
            measures[name].append(value)
    order, relevance = fit_fact_models(cases)
    models = {"FACT_SIMILARITY": estimate, "FACT_ORDER": order, "FACT_RELEVANCE": relevance}
    return models, {name: fmean(values) for name, values in measures.items()}


def write_weights(models: dict[str, Weights]) -> None:
    lines = [
        '"""Fitted weights, written by `python -m bench.recall.fit`. Do not edit them here."""'
    ]
    for model, weights in models.items():
        entries = (f'    "{name}": {round(float(value), 3)},' for name, value in weights.items())
        lines += ["", f"{model} = {{", *entries, "}"]
    Path(weights_module.__file__).write_text("\n".join(lines) + "\n", encoding="utf-8")


def main() -> None:
    write_topic_vectors(embed)
    (fact_models, fact_figures), (turn_models, turn_figures) = fit_facts(), fit_turns()
    write_weights(fact_models | turn_models)
    figures = fact_figures | turn_figures
    print(json.dumps({name: round(100 * share, 1) for name, share in figures.items()}))


if __name__ == "__main__":
    main()
