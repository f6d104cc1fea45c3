"""Speed in Chromium, beside the peers that docs/reference/figures.md names."""

import argparse
import json
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
from playwright.sync_api import Page

from bench.speed import corpus as speed_corpus
from bench.speed.browser import Timing, browser, our_empty_vault, our_worker
from bench.speed.chart import chart
from bench.speed.corpus import Texts
from bench.speed.page import measure_page
from bench.speed.peers import HYBRID_QUERIES, WARM_UP, Comparison, race
from bench.start.run import measure_start
from keepsake.embedding.minilm import DIMENSIONS, MODEL
from keepsake.index.arrays import SegmentArrays
from keepsake.index.items import Item, Kind
from keepsake.index.segment import Segment
from keepsake.index.view import views_for
from tests.support.vaults import PASSPHRASE
from tools import paths
from tools.steps import say

CHART = paths.ROOT / "docs" / "reference" / "speed.svg"
_HISTORY_SIZES = (10_000, 250_000)
_HISTORY_ACCOUNT = "History"
_TOP = 10


@dataclass(frozen=True)
class SessionSearch:
    first_ms: int
    """The first search after unlocking, which loads the history."""
    later: Timing


def session_search(page: Page, turns: int) -> SessionSearch:
    our_empty_vault(page, _HISTORY_ACCOUNT).call("add_turns", count=turns)
    worker = our_worker(page)
    worker.call("unlock", account=_HISTORY_ACCOUNT, passphrase=PASSPHRASE)
    times = worker.search("search_sessions", HYBRID_QUERIES)
    worker.stop()
    return SessionSearch(round(times[0]), Timing.of(times[WARM_UP:]))


def exact_share(chunks: Texts, queries: Texts) -> float:
    """How much of the float32 top ten the shortlist and its one-byte vectors put in their own."""
    rows, now, store = range(len(chunks.texts)), datetime.now(UTC), SegmentArrays()
    items = [Item(str(row), Kind.PASSAGE, "", "all", now, position=row) for row in rows]
    store.add(Segment.build(items).with_vectors(MODEL, rows, chunks.vectors))
    held = views_for(store, frozenset(["all"]))[0].vectors(MODEL, DIMENSIONS)
    if held is None:
        raise SystemExit(f"The cached vectors are not MiniLM's. Delete {speed_corpus.FOLDER}.")
    kept = 0
    for vector in queries.vectors:
        shortlist = held.shortlist(vector, _TOP)
        found = shortlist[held.cosines(shortlist, vector).argsort()[-_TOP:]]
        kept += len(np.intersect1d(found, (chunks.vectors @ vector).argsort()[-_TOP:]))
    return round(kept / (_TOP * len(queries.vectors)), 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers-only", action="store_true", help="skip the page and the history")
    parser.add_argument("--chart", action="store_true", help=f"redraw docs/reference/{CHART.name}")
    options = parser.parse_args()
    chunks = speed_corpus.chunks()
    queries = speed_corpus.queries(chunks)
    figures: dict[str, Any] = {"exact_top_10_share": exact_share(chunks, queries)}

    with browser() as person:
        say("Timing searches, indexing and opening...")
        raced = race(person.page)
        figures |= {"chromium": person.context.browser.version, **asdict(raced)}
        if not options.peers_only:
            say("Timing session search...")
            searches = {size: asdict(session_search(person.page, size)) for size in _HISTORY_SIZES}
            figures["session_search"] = searches
            say("Timing the page...")
            figures |= asdict(measure_page(person, queries.texts))
    say("Timing start-up...")
    start = measure_start()
    stock = Timing(start.stock_median_ms, start.stock_slowest_ms)
    started = Comparison(
        "Stock Pyodide", stock, Timing(start.ours_median_ms, start.ours_slowest_ms)
    )
    comparisons = raced.comparisons | {"start": started}
    figures["comparisons"]["start"] = asdict(started)
    figures["first_visit_bytes"] = start.first_visit_bytes
    figures["stock_first_visit_bytes"] = start.stock_first_visit_bytes

    if options.chart:
        CHART.write_text(chart(comparisons), encoding="utf-8")
    print(json.dumps({key: each.ratio for key, each in comparisons.items()} | figures))


if __name__ == "__main__":
    main()
