"""Keepsake beside other libraries. The sides take turns, so that noise falls on all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from playwright.sync_api import Page

from bench.speed.browser import Answer, Timing, Worker, our_empty_vault, our_worker
from bench.speed.corpus import QUERIES
from tests.support.vaults import PASSPHRASE

DOCUMENTS_ACCOUNT = "Documents"
# No query is asked twice, so nothing that a side keeps from one search can answer another.
HYBRID_QUERIES, _KEYWORD_QUERIES, _TYPED_QUERIES = (range(each, QUERIES, 3) for each in range(3))
WARM_UP = 50
ROUNDS = 7
_QUERIES_IN_A_TURN = 25
_LEAST_FOUND = 0.5
"""Below this a side is broken, and its time means nothing."""


@dataclass(frozen=True)
class Quality:
    """The share of the queries whose words, as asked, stand in a result."""

    first: float
    top_ten: float

    @classmethod
    def of(cls, queries: Sequence[str], answers: Sequence[Answer]) -> "Quality":
        holds = [
            [query in text for text in answer.value]
            for query, answer in zip(queries, answers, strict=True)
        ]
        first, top_ten = (sum(any(row[:top]) for row in holds) / len(holds) for top in (1, 10))
        if top_ten < _LEAST_FOUND:
            raise SystemExit(f"A side found only {top_ten:.0%} of what was asked for.")
        return cls(round(first, 3), round(top_ten, 3))


@dataclass(frozen=True)
class Comparison:
    peer: str
    theirs: Timing
    ours: Timing
    their_quality: Quality | None = None
    our_quality: Quality | None = None

    @property
    def ratio(self) -> float:
        return round(self.theirs.median_ms / self.ours.median_ms, 2)


@dataclass(frozen=True)
class Race:
    comparisons: dict[str, Comparison]
    derive_key: Timing
    """Part of our time to open."""
    orama_insertion: Timing
    """Part of its time to index."""


def race(page: Page, queries: Sequence[str], rounds: int = ROUNDS) -> Race:
    index, insertion, peers = _index(page, rounds)
    opening, derive_key, ours = _open(page, queries, rounds)
    peers.call("index_words")

    def search(command: str, numbers: range, others: Mapping[str, str]) -> list[Comparison]:
        """`others` has each peer's name and command."""
        sides = [(ours, command), *((peers, each) for each in others.values())]
        (timing, quality), *theirs = _search(sides, numbers, queries)
        return [
            Comparison(name, their_timing, timing, their_quality, quality)
            for name, (their_timing, their_quality) in zip(others, theirs, strict=True)
        ]

    (hybrid,) = search("hybrid", HYBRID_QUERIES, {"Orama": "hybrid"})
    keyword, flexsearch = search(
        "keyword", _KEYWORD_QUERIES, {"MiniSearch": "minisearch", "FlexSearch": "flexsearch"}
    )
    (typed,) = search("typed", _TYPED_QUERIES, {"Orama with transformers.js": "typed"})
    peers.stop()
    ours.stop()
    comparisons = {"hybrid": hybrid, "typed": typed, "keyword": keyword, "flexsearch": flexsearch}
    return Race(comparisons | {"index": index, "open": opening}, derive_key, insertion)


def _index(page: Page, rounds: int) -> tuple[Comparison, Timing, Worker]:
    ours, theirs = [], []
    for _ in range(rounds):
        ours.append(our_empty_vault(page, DOCUMENTS_ACCOUNT).call("index"))
        peers = Worker(page, "peers", "peers.js")
        peers.call("download_chunks")
        theirs.append(peers.call("index"))
    insertion = Timing.of([each.value for each in theirs])
    return Comparison("Orama", _timing(theirs), _timing(ours)), insertion, peers


def _open(page: Page, queries: Sequence[str], rounds: int) -> tuple[Comparison, Timing, Worker]:
    ours, theirs, derivations = [], [], []
    for query in range(rounds):
        worker = our_worker(page)
        ours.append(
            worker.call("open", account=DOCUMENTS_ACCOUNT, passphrase=PASSPHRASE, query=query)
        )
        derivations.append(worker.call("derivation_ms").value)
        orama = Worker(page, "reopened", "peers.js")
        theirs.append(orama.call("open", query=query))
        if query == rounds - 1:
            # The few timed answers are too few to judge by.
            checked = HYBRID_QUERIES[:WARM_UP]
            asked = [queries[number] for number in checked]
            answers = (each.search("hybrid", checked) for each in (orama, worker))
            qualities = [Quality.of(asked, each) for each in answers]
        orama.stop()
    comparison = Comparison("Orama", _timing(theirs), _timing(ours), *qualities)
    return comparison, Timing.of(derivations), worker


def _search(
    sides: Sequence[tuple[Worker, str]], numbers: range, queries: Sequence[str]
) -> list[tuple[Timing, Quality]]:
    answers: list[list[Answer]] = [[] for _ in sides]
    for start in range(0, len(numbers), _QUERIES_IN_A_TURN):
        for (worker, command), found in zip(sides, answers, strict=True):
            found += worker.search(command, numbers[start : start + _QUERIES_IN_A_TURN])
    asked = [queries[number] for number in numbers]
    return [(_timing(each[WARM_UP:]), Quality.of(asked, each)) for each in answers]


def _timing(answers: Sequence[Answer]) -> Timing:
    return Timing.of([each.ms for each in answers])
