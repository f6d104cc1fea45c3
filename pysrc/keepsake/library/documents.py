"""Importing documents, and what can be done to one as a whole."""

import asyncio
import time
from collections.abc import Callable

from keepsake.documents.blocks import Block
from keepsake.documents.chunking import chunk
from keepsake.documents.reading import check_size, read_blocks, required_package
from keepsake.errors import DocumentError
from keepsake.library.core import Core
from keepsake.library.hits import content_id
from keepsake.memory import privacy
from keepsake.memory.levels import Level
from keepsake.memory.records import Content, Document, new_id
from keepsake.memory.scopes import Place
from keepsake.memory.validation import valid_text

MAX_DOCUMENTS = 50

_MAX_FILE_NAME_LENGTH = 1024
# How long reading may keep the event loop from a click on Cancel.
_SLICE_SECONDS = 0.04


class Documents:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._ledger = core.ledger

    def in_organization(self, organization: str) -> list[Document]:
        documents = self._ledger.all(Document)
        found = [each for each in documents if each.place.organization == organization]
        return sorted(found, key=lambda each: each.added_at, reverse=True)

    async def add(
        self,
        name: str,
        data: bytes,
        *,
        place: Place,
        level: Level,
        workbench: bool = False,
        on_progress: Callable[[float], None] | None = None,
    ) -> Document:
        """Read a file and store it in one commit, in place of any earlier file of that name."""
        name = valid_text(name, "file name", _MAX_FILE_NAME_LENGTH)
        check_size(len(data))
        self._make_room(name, place, workbench=workbench)
        passages = chunk(await self._read(name, data, on_progress))
        async with self._ledger.change() as change:
            if replaced := self._make_room(name, place, workbench=workbench):
                change.delete(replaced.id)
                level = privacy.derived_level([level, replaced.level])
            document = Document(
                id=new_id(),
                name=name,
                level=level,
                place=place,
                added_at=self._core.now(),
                size=len(data),
                chunks=len(passages),
                workbench=workbench,
            )
            change.put(Content(id=content_id(document.id), passages=tuple(passages)))
            return change.put(document)

    async def set_paused(self, document_id: str, *, paused: bool) -> None:
        async with self._ledger.change() as change:
            change.update(self._ledger.require(Document, document_id), paused=paused)

    async def set_level(self, document_id: str, level: Level) -> None:
        async with self._ledger.change() as change:
            change.update(self._ledger.require(Document, document_id), level=level)

    async def delete(self, document_id: str) -> None:
        async with self._ledger.change() as change:
            change.delete(self._ledger.require(Document, document_id).id)

    def _make_room(self, name: str, place: Place, *, workbench: bool) -> Document | None:
        """The document that this one would replace. Raises if it cannot be added."""
        privacy.require_workspace_memory(self._core.settings)
        documents = self.in_organization(place.organization)
        for document in documents:
            same_list = (document.place, document.workbench) == (place, workbench)
            if same_list and document.name.casefold() == name.casefold():
                return document
        if len(documents) >= MAX_DOCUMENTS:
            raise DocumentError(
                "too-many",
                f"Too many documents: an organization holds up to {MAX_DOCUMENTS}. "
                "Delete one, then import this file again.",
            )
        return None

    async def _read(
        self, name: str, data: bytes, on_progress: Callable[[float], None] | None
    ) -> list[Block]:
        if self._core.host.install and (package := required_package(name, data)):
            await self._core.host.install(package)
        blocks = []
        paused_at = time.monotonic()
        for block in read_blocks(name, data):
            blocks.append(block)
            if time.monotonic() - paused_at > _SLICE_SECONDS:
                if on_progress:
                    on_progress(block.progress)
                await asyncio.sleep(0)
                paused_at = time.monotonic()
        await asyncio.sleep(0)
        return blocks
