"""Keepsake beside Orama and MiniSearch. The sides take turns, so that noise falls on both."""

from dataclasses import dataclass

from playwright.sync_api import Page

from bench.speed_browser import Timing, Worker, our_empty_vault, our_worker
from bench.speed_corpus import QUERIES
from tests.support.vaults import PASSPHRASE

DOCUMENTS_ACCOUNT = "Documents"
WARM_UP_QUERIES = range(50)
TIMED_QUERIES = range(len(WARM_UP_QUERIES), QUERIES)
_ROUNDS = 5
_QUERIES_IN_A_TURN = 20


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
        "hybrid": _search("hybrid", "Orama", peers, ours),
        "keyword": _search("keyword", "MiniSearch", peers, ours),
        "index": index,
        "open": opening,
    }
    peers.stop()
    ours.search("embed", WARM_UP_QUERIES)
    return Race(comparisons, derive_key, Timing.of(ours.search("embed", TIMED_QUERIES)))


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


def _search(command: str, peer: str, peers: Worker, ours: Worker) -> Comparison:
    peers.search(command, WARM_UP_QUERIES)
    ours.search(command, WARM_UP_QUERIES)
    our_times, their_times = [], []
    for start in range(0, len(TIMED_QUERIES), _QUERIES_IN_A_TURN):
        queries = TIMED_QUERIES[start : start + _QUERIES_IN_A_TURN]
        their_times += peers.search(command, queries)
        our_times += ours.search(command, queries)
    return Comparison(peer, Timing.of(their_times), Timing.of(our_times))
