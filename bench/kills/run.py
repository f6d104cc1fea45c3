"""Kills the browser at random points of saving, importing, deleting, restoring and rekeying.

After each kill the vault must open, and hold exactly what was acknowledged, with the interrupted
operation either whole or absent. `python build.py bench kills [COUNT] [SEED]`.
"""

import argparse
import json
import tempfile
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.kills import KINDS, Kills


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=100)
    parser.add_argument("seed", type=int, nargs="?", default=1)
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        kills = Kills(playwright, Path(folder), chosen.seed)
        kills.run(islice(cycle(KINDS), chosen.count))
    for loss in kills.losses:
        print(loss)
    count = kills.outcomes.total() + len(kills.losses)
    print(json.dumps({"kills": count, "losses": len(kills.losses), "outcomes": kills.outcomes}))
    return 1 if kills.losses else 0


if __name__ == "__main__":
    raise SystemExit(main())
