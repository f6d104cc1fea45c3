"""One of the versions that are measured side by side."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeAlias

from playwright.sync_api import Playwright

from bench.speed.versions import Version

Rounds: TypeAlias = Generator[dict[str, float], None, None]
"""Each round's figures by name, for as long as more are asked for."""


@dataclass(frozen=True)
class Side:
    version: Version
    playwright: Playwright
    scale: float

    def scaled(self, count: int) -> int:
        return max(round(count * self.scale), 1)
