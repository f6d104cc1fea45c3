"""`vault.imports`: previewing an export of Keepsake or another product, and importing it."""

from keepsake.core import Core
from keepsake.exchange.import_plan import Choices, ImportPlan, ImportReport
from keepsake.exchange.importer import Importer
from keepsake.exchange.proposing import HistoryLearning
from keepsake.exchange.reading import ExportSource
from keepsake.model import privacy
from keepsake.model.records import Connection
from keepsake.model.scopes import Place
from keepsake.pacing import OnProgress

__all__ = ["Choices", "ImportReport", "Imports"]


class Imports:
    """Each call reads the stream from its start, and holds one batch of it at a time."""

    def __init__(self, core: Core, learning: HistoryLearning) -> None:
        self.learning = learning
        self._core = core
        self._store = core.store

    async def preview(
        self,
        name: str,
        stream: ExportSource,
        *,
        place: Place,
        on_progress: OnProgress | None = None,
    ) -> ImportReport:
        await self._store.refresh()
        plan = ImportPlan(self._core, place, Choices())
        async for _ in plan.new_items(name, stream, on_progress):
            pass
        return plan.report

    async def run(
        self,
        name: str,
        stream: ExportSource,
        *,
        place: Place,
        choices: Choices | None = None,
        on_progress: OnProgress | None = None,
    ) -> ImportReport:
        """If it is cancelled, whole items stay, and importing again adds the rest."""
        choices = choices or Choices()
        await self._store.refresh()
        privacy.require_workspace_memory(self._core.settings)
        if choices.connection:
            connection = self._store.require(Connection, choices.connection)
            privacy.require_reader(choices.level, connection.level)
        plan = ImportPlan(self._core, place, choices)
        importer = Importer(self._core, place, choices, plan.report)
        with self.learning.held_back():
            await importer.store_all(plan.new_items(name, stream, on_progress))
        return plan.report
