"""Speed in Chromium, beside the peers that docs/reference/figures.md names."""

import argparse
import json
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

import numpy as np
from playwright.sync_api import sync_playwright

from bench.speed import corpus as speed_corpus
from bench.speed.browser import Timing, browser, bundle_peers
from bench.speed.chart import chart
from bench.speed.corpus import Texts
from bench.speed.peers import ROUNDS, Comparison, race
from bench.start.run import measure_start
from keepsake.embedding.minilm import DIMENSIONS, MODEL
from keepsake.index.arrays import SegmentArrays
from keepsake.index.items import Item, Kind
from keepsake.index.segment import Segment
from keepsake.index.view import view_of
from tools import paths
from tools.steps import say

CHART = paths.ROOT / "docs" / "reference" / "speed.svg"
_TOP = 10


def exact_share(chunks: Texts, queries: Texts) -> float:
    """How much of the float32 top ten the shortlist and its one-byte vectors put in their own."""
    rows, now, store = range(len(chunks.texts)), datetime.now(UTC), SegmentArrays()
    items = [Item(str(row), Kind.PASSAGE, "", "all", now, position=row) for row in rows]
    store.add([Segment.build(items).with_vectors(MODEL, rows, chunks.vectors)])
    view = view_of(store, Kind.PASSAGE, frozenset(["all"]))
    held = view.vectors(MODEL, DIMENSIONS) if view else None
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
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="of indexing and opening")
    parser.add_argument("--chart", action="store_true", help=f"redraw docs/reference/{CHART.name}")
    options = parser.parse_args()
    chunks = speed_corpus.chunks()
    queries = speed_corpus.queries(chunks)
    figures: dict[str, Any] = {"exact_top_10_share": exact_share(chunks, queries)}

    bundle_peers()
    with sync_playwright() as playwright, browser(playwright) as person:
        say("Timing searches, indexing and opening...")
        raced = race(person.page, queries.texts, options.rounds)
        figures |= {"chromium": person.context.browser.version, **asdict(raced)}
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
