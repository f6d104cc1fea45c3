"""Every action of the page and every call of the library, on a small vault and on a full one."""

import asyncio
import json
import tempfile
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from multiprocessing import get_context
from pathlib import Path

from bench.actions.library import time_library
from bench.actions.page import time_page
from bench.actions.vault import FULL, SMALL, Size, make_vault
from keepsake.ui import screens
from keepsake.ui.registry import ACTIONS
from tools.steps import say

_ACTIONS_LISTED = 12
_CALLS_LISTED = 6


@dataclass(frozen=True)
class Figures:
    page_ms: dict[str, int]
    library_ms: dict[str, int]
    not_timed: list[str]


def measure(size: Size) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        vault, backup = Path(folder, "vault"), Path(folder, "vault.age")
        say(f"Making the {size.name} vault...")
        asyncio.run(make_vault(vault, backup, size))
        say("Timing the library...")
        # A process of its own has loaded no model and filled no cache yet.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            library = process.submit(_time_library, vault).result()
        say("Timing the page...")
        page = time_page(backup)
    return Figures(_rounded(page.times), _rounded(library), sorted(ACTIONS.keys() - page.actions))


def _time_library(vault: Path) -> dict[str, float]:
    return asyncio.run(time_library(vault))


def _rounded(times: Mapping[str, float]) -> dict[str, int]:
    return {label: round(ms) for label, ms in times.items()}


def _print_slowest(title: str, small: dict[str, int], full: dict[str, int], count: int) -> None:
    print(f"| {title} | Small vault | Full vault |\n|---|---|---|")
    for label in sorted(full, key=lambda label: -max(small[label], full[label]))[:count]:
        print(f"| {label} | {small[label]:,} | {full[label]:,} |")
    print()


def main() -> None:
    screens.register()
    small, full = measure(SMALL), measure(FULL)
    _print_slowest("Action", small.page_ms, full.page_ms, _ACTIONS_LISTED)
    _print_slowest("Library call", small.library_ms, full.library_ms, _CALLS_LISTED)
    print(f"Not timed: {', '.join(full.not_timed)}")
    print(json.dumps({SMALL.name: asdict(small), FULL.name: asdict(full)}))


if __name__ == "__main__":
    main()
