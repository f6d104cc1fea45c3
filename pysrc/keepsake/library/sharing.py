"""A project's memory as a file in its repository: what leaves, and how it is received."""

import hashlib
import io
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from msgspec import structs

from keepsake.documents.signatures import ZIP_SIGNATURE
from keepsake.errors import InvalidInputError
from keepsake.exchange.import_plan import Choices
from keepsake.exchange.items import Portable, PortableConvention, PortableMemory, PortableSource
from keepsake.exchange.reading import Found, read_export
from keepsake.library.exporting import Export, Selection
from keepsake.library.scoped import ScopedMemory
from keepsake.library.services import Services
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import Project, State
from keepsake.model.scopes import Scope

SHARED_FILE = ".keepsake/memory.ndjson"
# It is read without being asked for, from a repository that anyone may have written.
MAX_SHARED_BYTES = 8 * 1024 * 1024

_SOURCE = PortableSource(name=SHARED_FILE)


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
        caller = await self._memory.reader()
        if caller.place.project is None:
            raise InvalidInputError("Only a project's memory is shared. Run this in a repository.")
        selection = Selection(caller.place, inherited=False, documents=False, conversations=False)
        export = await self._vault.exports.gather(selection)
        items = [public for item in export.items for public in _public(item)]
        shared = [item for item in items if item.level <= min(highest, caller.situation.ceiling)]
        return Share(_encoded(shared, export.made_at), len(shared), len(items) - len(shared))

    async def receive(self, data: bytes) -> int:
        """Quarantine what is new in a shared file, and say how many memories that is."""
        place = (await self._memory.reader()).place
        project = self._store.get(Project, place.project)
        if project and project.shared_digest == _digest(data):
            return 0
        stream = io.BytesIO(_encoded(self._read(data), self._vault.core.now()))
        writer = await self._memory.writer()
        choices = Choices(ceiling=writer.situation.ceiling)
        report = await self._vault.imports.run(
            SHARED_FILE, stream, place=writer.place, choices=choices
        )
        await self.note_seen(data)
        return report.memories

    async def note_seen(self, data: bytes) -> None:
        place = (await self._memory.writer()).place
        async with self._store.change() as change:
            change.update(self._store.require(Project, place.project), shared_digest=_digest(data))

    def _read(self, data: bytes) -> list[Portable]:
        """Whoever wrote the file, only what sharing would have written is taken from it."""
        if data.startswith(ZIP_SIGNATURE):
            raise InvalidInputError("It is an archive. If you trust it, use `keepsake import`.")
        findings = read_export(SHARED_FILE, io.BytesIO(data), self._vault.core.now())
        items = (each.item for each in findings if isinstance(each, Found) and each.item)
        return [public for item in items for public in _public(item)]


def _encoded(items: list[Portable], now: datetime) -> bytes:
    return "".join(Export(items, [], now).ndjson()).encode()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _public(item: Portable) -> Iterator[Portable]:
    """A memory or a convention, bound to its project and bare of anything personal."""
    if isinstance(item, PortableMemory) and item.state is State.LIVE:
        item = structs.replace(
            item, source=_SOURCE, repeats=(), history=(), pinned=False, rule=False
        )
    elif isinstance(item, PortableConvention) and item.state is State.LIVE and not item.ignored:
        signals = tuple(structs.replace(each, source=_SOURCE) for each in item.signals)
        item = structs.replace(item, signals=signals)
    else:
        return
    yield structs.replace(item, text=privacy.reusable_text(item.text), scope=Scope.PROJECT)
