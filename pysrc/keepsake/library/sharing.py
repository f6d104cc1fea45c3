"""A project's memory as a file in its repository: what leaves, and how it is received."""

import hashlib
import io
from dataclasses import dataclass

from keepsake.errors import InvalidInputError
from keepsake.exchange.import_plan import Choices
from keepsake.exchange.shared_file import SHARED_FILE, encode, sanitise, shareable
from keepsake.library.exporting import Selection
from keepsake.library.scoped import ScopedMemory
from keepsake.library.services import Services
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import Project


@dataclass(frozen=True)
class Share:
    data: bytes
    count: int
    left_out: int
    """How many of the project's memories and conventions are above the level that was shared."""


class Sharing:
    def __init__(self, vault: Services, memory: ScopedMemory) -> None:
        self._memory = memory
        self._vault = vault
        self._store = vault.core.store

    async def prepare(self, highest: Level) -> Share:
        """The project's live memories and conventions, with no quotes, history or secrets."""
        caller = await self._memory.for_reading()
        if caller.place.project is None:
            raise InvalidInputError("Only a project's memory is shared. Run this in a repository.")
        selection = Selection(caller.place, inherited=False, documents=False, conversations=False)
        export = await self._vault.exports.gather(selection)
        items = list(shareable(export.items))
        levels = privacy.levels_up_to(highest) & privacy.levels_up_to(caller.situation.ceiling)
        shared = [item for item in items if item.level in levels]
        return Share(encode(shared, export.made_at), len(shared), len(items) - len(shared))

    async def receive(self, data: bytes) -> int:
        """Quarantine what is new in a shared file, and say how many memories that is."""
        place = (await self._memory.for_reading()).place
        project = self._store.get(Project, place.project)
        if project and project.shared_digest == _digest(data):
            return 0
        stream = io.BytesIO(sanitise(data, self._vault.now()))
        writer = await self._memory.for_writing()
        choices = Choices(ceiling=writer.situation.ceiling)
        report = await self._vault.imports.run(
            SHARED_FILE, stream, place=writer.place, choices=choices
        )
        await self.note_seen(data)
        return report.memories

    async def note_seen(self, data: bytes) -> None:
        place = (await self._memory.for_writing()).place
        await self._store.update(Project, place.project, shared_digest=_digest(data))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
