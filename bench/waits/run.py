"""What people wait for, in this checkout and in an earlier commit. The two take turns."""

import argparse
import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from statistics import median

from playwright.sync_api import sync_playwright

from bench.agents import corpus as agents_corpus
from bench.speed import corpus as speed_corpus
from bench.speed.versions import CURRENT, built_commit
from bench.waits import native, page
from bench.waits.side import Rounds, Side
from tools.steps import say

RELEASE = "91b659a"


@dataclass(frozen=True)
class Row:
    measure: Callable[[Side], Rounds]
    rounds: int
    warm_up: int = 0


ROWS = {
    "send": Row(page.send, 20, warm_up=1),
    "add": Row(page.add, 15, warm_up=1),
    "restore": Row(page.restore, 3),
    "history": Row(page.history, 5),
    "memory": Row(page.memory, 1),
    "record": Row(native.record, 1),
    "download": Row(page.download, 1),
    "unlock": Row(page.unlock, 9, warm_up=2),
    "recall_small": Row(partial(native.recall, native.FEW_FACTS), 200, warm_up=5),
    "recall_large": Row(partial(native.recall, agents_corpus.FACTS), 200, warm_up=5),
    "long_turn": Row(native.long_turn, 1),
}


def medians(row: Row, sides: Sequence[Side]) -> dict[str, dict[str, float]]:
    """Each version's figures."""
    with ExitStack() as stack:
        running = [stack.enter_context(closing(row.measure(side))) for side in sides]
        rounds = [[next(each) for each in running] for _ in range(row.warm_up + row.rounds)]
    return {
        side.version.name: {key: round(median(each[key] for each in own), 2) for key in own[0]}
        for side, own in zip(sides, zip(*rounds[row.warm_up :], strict=True), strict=True)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=ROWS, help="a row to run")
    parser.add_argument("--against", default=RELEASE, help='a commit, or "" for none')
    parser.add_argument(
        "--scale", type=float, default=1, help="of the sizes, but for those of send and add"
    )
    options = parser.parse_args()
    speed_corpus.queries(speed_corpus.chunks())
    agents_corpus.facts()
    versions = [CURRENT, built_commit(options.against)] if options.against else [CURRENT]
    figures = {}
    with sync_playwright() as playwright:
        sides = [Side(version, playwright, options.scale) for version in versions]
        for name in options.only or ROWS:
            figures[name] = medians(ROWS[name], sides)
            say(f"{name}: {figures[name]}")
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
