"""Fits recall's weights, writes them to `keepsake.recall.weights` and prints held-out figures.

Run as `python -m bench.recall_fit`. Signals come from the product's own rankers.
"""

import asyncio
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from bench import recall_data as data
from bench.recall_models import Case, Weights, fit_ranking, fit_relevance
from keepsake.embedding.minilm import MODEL
from keepsake.hosts.native.model import native_embedder
from keepsake.ports import Vectors
from keepsake.recall import weights as weights_module
from keepsake.recall.candidates import Candidates
from keepsake.recall.facts import fact_candidates, fact_signals
from keepsake.recall.followup import standalone
from keepsake.recall.items import Item, Kind, Query
from keepsake.recall.scores import Signals
from keepsake.recall.segment import Segment, embedding_text
from keepsake.recall.shelf import Shelf, shelves_for
from keepsake.recall.speakers import in_first_person
from keepsake.recall.store import Store
from keepsake.recall.turns import Turns

FOLDS = 5
QUIET_SHARE = 0.9
"""The bar of relevance is set where this share of impersonal prompts gets no fact."""
GROUP = "everything"
NOW = datetime.now(UTC)

_vectors: dict[str, NDArray[np.float32]] = {}


@dataclass(frozen=True)
class Asked:
    fold: int
    question: data.Question
    query: Query
    shelf: Shelf

    def case(self, candidates: Candidates, signals: Signals) -> Case:
        evidence = self.question.evidence
        right = [self.shelf.id(place) in evidence for place in candidates.places]
        return Case.of(self.fold, signals, right, len(evidence))


def embed(texts: Sequence[str]) -> Vectors:
    new = [text for text in dict.fromkeys(texts) if text not in _vectors]
    _vectors.update(zip(new, asyncio.run(native_embedder().embed(new)), strict=True))
    return np.array([_vectors[text] for text in texts])


def shelf_of(items: list[Item]) -> Shelf:
    vectors = embed([embedding_text(item) for item in items])
    store = Store()
    store.add(Segment.build(items).with_vectors(MODEL, range(len(items)), vectors))
    return shelves_for(store, frozenset([GROUP]))[0]


def ask(shelf: Shelf, questions: Sequence[data.Question], folds: Iterable[int]) -> list[Asked]:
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

    def fact_shelf(profile: data.Profile) -> Shelf:
        return shelf_of([Item(fact, Kind.FACT, fact, GROUP, NOW) for fact in profile.facts])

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


def fit_with_bar(cases: dict[str, list[Case]], without_fold: int | None = None) -> Weights:
    kept = {name: [c for c in each if c.fold != without_fold] for name, each in cases.items()}
    weights = fit_relevance([case for each in kept.values() for case in each])
    loudest = [case.scores(weights).max() for case in kept["impersonal"]]
    weights["baseline"] -= float(np.quantile(loudest, QUIET_SHARE))
    return weights


def fit_facts() -> tuple[dict[str, Weights], dict[str, float]]:
    asked = {
        name: [(each, fact_candidates(each.shelf, each.query)) for each in group]
        for name, group in ask_profiles().items()
    }
    estimate = fit_estimate(found for _, found in asked["preferences"] + asked["examples"])
    cases = {
        name: [
            each.case(found, fact_signals(found, each.query, found.similarity(estimate)))
            for each, found in group
        ]
        for name, group in asked.items()
    }
    held_out = [fit_with_bar(cases, fold) for fold in range(FOLDS)]
    figures = {}
    for name in ("preferences", "examples"):
        pairs = [(case, held_out[case.fold]) for case in cases[name]]
        figures[name] = fmean(case.share_found(w, data.PREFERENCE_LIMIT) for case, w in pairs)
        figures[f"{name}_sent"] = fmean(
            case.share_found(w, data.MESSAGE_LIMIT, above=0) for case, w in pairs
        )
    for name in ("impersonal", "unrelated"):
        loudest = [case.scores(held_out[case.fold]).max() for case in cases[name]]
        figures[f"{name}_quiet"] = fmean(score <= 0 for score in loudest)
    return {"FACT_SIMILARITY": estimate, "FACTS": fit_with_bar(cases)}, figures


def write_weights(models: dict[str, Weights]) -> None:
    lines = [
        '"""Fitted weights, written by `python -m bench.recall_fit`. Do not edit them here."""'
    ]
    for model, weights in models.items():
        entries = (f'    "{name}": {round(float(value), 3)},' for name, value in weights.items())
        lines += ["", f"{model} = {{", *entries, "}"]
    Path(weights_module.__file__).write_text("\n".join(lines) + "\n", encoding="utf-8")


def main() -> None:
    (fact_models, fact_figures), (turn_models, turn_figures) = fit_facts(), fit_turns()
    write_weights(fact_models | turn_models)
    figures = fact_figures | turn_figures
    print(json.dumps({name: round(100 * share, 1) for name, share in figures.items()}))


if __name__ == "__main__":
    main()
