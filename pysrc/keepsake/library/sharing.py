"""A project's memory as a file in its repository: what leaves, and how it is received."""

import hashlib
import io
from collections.abc import Iterator
from dataclasses import dataclass

from msgspec import structs

from keepsake.errors import InvalidInputError
from keepsake.exchange.items import Portable, PortableConvention, PortableMemory, PortableSource
from keepsake.library.exporting import Export, Selection
from keepsake.library.sifting import Choices
from keepsake.library.visit import Visit
from keepsake.memory import privacy
from keepsake.memory.levels import Level
from keepsake.memory.records import Project, State

SHARED_FILE = ".keepsake/memory.ndjson"
# It is read without being asked for, from a repository that anyone may have written.
MAX_SHARED_BYTES = 8 * 1024 * 1024

# What a repository holds is a proposal about that project. History would be searchable at once.
_RECEIVED = Choices(conversations=False, documents=False)


@dataclass(frozen=True)
class Share:
    data: bytes
    count: int
    left_out: int
    """How many of the project's memories and conventions are above the level that was shared."""


class Sharing:
    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._vault = visit.vault
        self._ledger = visit.vault.core.ledger

    async def prepare(self, highest: Level) -> Share:
        """The project's live memories and conventions, with no quotes, history or secrets."""
        reader = await self._visit.reader()
        if reader.place.project is None:
            raise InvalidInputError("Only a project's memory is shared. Run this in a repository.")
        selection = Selection(reader.place, inherited=False, documents=False, conversations=False)
        export = await self._vault.exports.gather(selection)
        items = [public for item in export.items for public in _public(item)]
        shared = [item for item in items if item.level <= min(highest, reader.situation.ceiling)]
        data = "".join(Export(shared, [], export.made_at).ndjson()).encode()
        return Share(data, len(shared), len(items) - len(shared))

    async def receive(self, data: bytes) -> int:
        """Quarantine what is new in a shared file, and say how many memories that is."""
        place = (await self._visit.reader()).place
        project = self._ledger.get(Project, place.project)
        if project and project.shared_digest == _digest(data):
            return 0
        place = (await self._visit.writer()).place
        stream = io.BytesIO(data)
        report = await self._vault.imports.run(SHARED_FILE, stream, place=place, choices=_RECEIVED)
        await self.note_seen(data)
        return report.memories

    async def note_seen(self, data: bytes) -> None:
        place = (await self._visit.writer()).place
        async with self._ledger.change() as change:
            change.update(self._ledger.require(Project, place.project), shared_digest=_digest(data))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _public(item: Portable) -> Iterator[Portable]:
    if isinstance(item, PortableMemory) and item.state is State.LIVE:
        text, source = privacy.reusable_text(item.text), PortableSource(origin=item.source.origin)
        yield structs.replace(item, text=text, source=source, repeats=(), history=(), pinned=False)
    elif isinstance(item, PortableConvention) and not item.ignored:
        signals = tuple(structs.replace(each, source=PortableSource()) for each in item.signals)
        yield structs.replace(item, text=privacy.reusable_text(item.text), signals=signals)
