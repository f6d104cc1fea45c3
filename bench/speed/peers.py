"""Keepsake beside Orama and MiniSearch. The sides take turns, so that noise falls on both."""

from dataclasses import dataclass

from playwright.sync_api import Page

from bench.speed.browser import Timing, Worker, our_empty_vault, our_worker
from bench.speed.corpus import QUERIES
from tests.support.vaults import PASSPHRASE

DOCUMENTS_ACCOUNT = "Documents"
# No query is asked twice, so nothing that a side keeps from one search can answer another.
HYBRID_QUERIES, _KEYWORD_QUERIES = range(0, QUERIES, 2), range(1, QUERIES, 2)
WARM_UP = 50
_ROUNDS = 7
_QUERIES_IN_A_TURN = 25


@dataclass(frozen=True)
class Comparison:
    peer: str
    theirs: Timing
    ours: Timing

    @property
    def ratio(self) -> float:
        return round(self.theirs.median_ms / self.ours.median_ms, 2)


@dataclass(frozen=True)
class Race:
    comparisons: dict[str, Comparison]
    derive_key: Timing
    embed_query_on_device: Timing


def race(page: Page, rounds: int = _ROUNDS) -> Race:
    index, peers = _index(page, rounds)
    peers.call("save")
    opening, derive_key, ours = _open(page, rounds)
    peers.call("index_words")
    comparisons = {
        "hybrid": _search("hybrid", "Orama", peers, ours, HYBRID_QUERIES),
        "keyword": _search("keyword", "MiniSearch", peers, ours, _KEYWORD_QUERIES),
        "index": index,
        "open": opening,
    }
    peers.stop()
    embedding = ours.search("embed", HYBRID_QUERIES)[WARM_UP:]
    return Race(comparisons, derive_key, Timing.of(embedding))


def _index(page: Page, rounds: int) -> tuple[Comparison, Worker]:
    our_times, their_times = [], []
    for _ in range(rounds):
        ours = our_empty_vault(page, DOCUMENTS_ACCOUNT)
        ours.call("prepare_documents")
        our_times.append(ours.call("index").ms)
        peers = Worker(page, "peers", "peers.js")
        peers.call("download_chunks")
        their_times.append(peers.call("index").ms)
    return Comparison("Orama", Timing.of(their_times), Timing.of(our_times)), peers


def _open(page: Page, rounds: int) -> tuple[Comparison, Timing, Worker]:
    our_times, their_times, derivations = [], [], []
    for query in range(rounds):
        ours = our_worker(page)
        opened = ours.call("open", account=DOCUMENTS_ACCOUNT, passphrase=PASSPHRASE, query=query)
        derivation, found = opened.value
        our_times.append(opened.ms - derivation)
        derivations.append(derivation)
        orama = Worker(page, "reopened", "peers.js")
        orama.call("read_saved")
        loaded = orama.call("open", query=query)
        their_times.append(loaded.ms)
        orama.stop()
        if not found or not loaded.value:
            raise SystemExit("A reopened index found nothing.")
    comparison = Comparison("Orama", Timing.of(their_times), Timing.of(our_times))
    return comparison, Timing.of(derivations), ours


def _search(command: str, peer: str, peers: Worker, ours: Worker, queries: range) -> Comparison:
    our_times, their_times = [], []
    for start in range(0, len(queries), _QUERIES_IN_A_TURN):
        turn = queries[start : start + _QUERIES_IN_A_TURN]
        their_times += peers.search(command, turn)
        our_times += ours.search(command, turn)
    return Comparison(peer, Timing.of(their_times[WARM_UP:]), Timing.of(our_times[WARM_UP:]))
