"""`vault.exports`: taking memory out in plain text, as NDJSON or as Markdown."""

from keepsake.core import Core
from keepsake.exchange.exporter import Export, Exporter, Selection

__all__ = ["Export", "Exports", "Selection"]


class Exports:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def gather(self, selection: Selection) -> Export:
        await self._core.store.refresh()
        return await Exporter(self._core, selection).gather()
