"""Importing documents and Workbench sources, and what can be done to one as a whole."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from dataclasses import replace as with_changes
from functools import partial
from itertools import count
from posixpath import splitext

from msgspec import structs

from keepsake.core import Core
from keepsake.documents import refusals
from keepsake.documents.blocks import BLOCK_SEPARATOR
from keepsake.documents.chunking import chunk
from keepsake.documents.export_notice import levels_named
from keepsake.documents.limits import (
    DEFAULT_LIMITS,
    MAX_FILE_BYTES,
    RAISED_LIMITS,
    DocumentLimits,
    check_count,
    check_size,
    past_limit,
)
from keepsake.documents.reading import read_file
from keepsake.documents.text import markdown_blocks
from keepsake.errors import DocumentError, InvalidInputError
from keepsake.index.terms import terms_of
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import (
    Chat,
    Content,
    Document,
    Organization,
    Passage,
    content_id,
    new_id,
)
from keepsake.model.scopes import Place
from keepsake.model.secrets import mask_parts, mask_secrets
from keepsake.model.validation import valid_file, valid_name, valid_text, with_fields
from keepsake.pacing import OnProgress
from keepsake.storage.change import Change

# Sync carries a document as one blob of up to 32 MiB, its vectors included.
_MAX_TEXT_BYTES = 24_000_000
_VERSIONS_REMEMBERED = 100
_NUMBER = re.compile(r" \(\d+\)(?=(?:\.[^.]*)?$)")


@dataclass(frozen=True)
class ReadText:
    passages: Sequence[Passage]
    left_out: tuple[str, ...]
    is_masked: bool


class Documents:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store

    def find(self, document_id: str) -> Document | None:
        return self._store.get(Document, document_id)

    def require(self, document_id: str) -> Document:
        return self._store.require(Document, document_id)

    def successor(self, document_id: str) -> Document | None:
        """The present version of a note that was edited, or of a file that was replaced."""
        documents = self._store.all(Document)
        return next((each for each in documents if document_id in each.replaces), None)

    def limits(self, place: Place) -> DocumentLimits:
        organization = self._store.get(Organization, place.organization)
        return RAISED_LIMITS if organization and organization.raised_limits else DEFAULT_LIMITS

    async def raise_limits(self, place: Place) -> None:
        """For the whole organization, on all of its devices."""
        await self._store.update(Organization, place.organization, raised_limits=True)

    def in_organization(self, organization: str) -> list[Document]:
        documents = self._store.all(Document)
        found = [each for each in documents if each.place.organization == organization]
        return sorted(found, key=lambda each: each.added_at, reverse=True)

    def seen_from(self, place: Place, *, workbench: bool) -> list[Document]:
        documents = self.in_organization(place.organization)
        return [
            each for each in documents if each.workbench == workbench and place.sees(each.place)
        ]

    def picked_by(self, chat: Chat) -> list[Document]:
        sources = (self._store.get(Document, source) for source in chat.sources)
        return [source for source in sources if source]

    def named(
        self, name: str, place: Place, *, workbench: bool, ceiling: Level = Level.ENCRYPTED
    ) -> Document | None:
        """The one that a file of this name would replace."""
        namesakes = self.namesakes(name, place, workbench=workbench, ceiling=ceiling)
        same = (each for each in namesakes if each.name.casefold() == name.casefold())
        return next((each for each in privacy.highest_first(same) if each.files is None), None)

    async def add(
        self,
        name: str,
        data: bytes,
        *,
        place: Place,
        level: Level,
        workbench: bool = False,
        replace: bool = True,
        ceiling: Level = Level.ENCRYPTED,
        masks_secrets: bool = False,
        on_progress: OnProgress | None = None,
    ) -> Document:
        """Read a file and store it in one commit, in place of one of that name or beside it.

        A document above `ceiling` is neither replaced nor given away.
        """
        name, data = valid_file(name, data)
        check_size(len(data), self.limits(place).file_bytes)
        earlier = partial(self.named, name, place, workbench=workbench, ceiling=ceiling)
        self.require_room(place, earlier() if replace else None)
        reading = await self.read(
            name, data, self.limits(place), masks_secrets=masks_secrets, on_progress=on_progress
        )
        passages = reading.passages
        level = privacy.rewritten_level(level, levels_named(passages[0].text))
        async with self._store.change() as change:
            document = self._new(name, place, level, len(data), passages, workbench=workbench)
            document = structs.replace(document, left_out=reading.left_out)
            if replace and (replaced := earlier()):
                document = _as_version_of(document, [replaced])
                return self.put(change, document, passages, replacing=replaced)
            return await self.put_beside(change, document, passages, ceiling=ceiling)

    async def put_beside(
        self,
        change: Change,
        document: Document,
        passages: Sequence[Passage],
        *,
        note: str = "",
        ceiling: Level = Level.ENCRYPTED,
    ) -> Document:
        """Under a free name. Another version of a namesake keeps that one's level and pause."""
        namesakes = self.namesakes(
            document.name, document.place, workbench=document.workbench, ceiling=ceiling
        )
        versions = [
            each for each in namesakes if _are_versions(passages, await self.passages(each))
        ]
        document = _as_version_of(self.under_free_name(document, ceiling), versions)
        return self.put(change, document, passages, note=note)

    def under_free_name(self, document: Document, ceiling: Level) -> Document:
        namesakes = self.namesakes(
            document.name, document.place, workbench=document.workbench, ceiling=ceiling
        )
        taken = {each.name.casefold() for each in namesakes}
        name = next(each for each in _names(document.name) if each.casefold() not in taken)
        return structs.replace(document, name=name)

    def namesakes(
        self, name: str, place: Place, *, workbench: bool, ceiling: Level
    ) -> list[Document]:
        """The place's documents of this name, and those that were numbered to stand beside it."""
        here = (each for each in self.seen_from(place, workbench=workbench) if each.place == place)
        return [
            each
            for each in here
            if privacy.is_within(each.level, ceiling)
            and _unnumbered(each.name) == _unnumbered(name)
        ]

    async def passages(self, document: Document) -> Sequence[Passage]:
        await self._store.load([document.id])
        content = self._store.get(Content, content_id(document.id))
        return content.passages if content else ()

    async def save_note(
        self, title: str, text: str, *, place: Place, level: Level, note_id: str | None = None
    ) -> Document:
        """Make a Workbench source of typed or pasted Markdown, or rewrite one where it is."""
        title, text = valid_name(title), valid_text(text, "note", MAX_FILE_BYTES)
        passages = chunk(list(markdown_blocks(text)), self.limits(place).chunks)
        async with self._store.change() as change:
            old = self._store.require(Document, note_id) if note_id else None
            place = old.place if old else place
            if self.named(title, place, workbench=True) not in (None, old):
                raise InvalidInputError("Another source has that title. Choose a different one.")
            note = self._new(title, place, level, len(text.encode()), passages, workbench=True)
            note = structs.replace(note, is_note=True, paused=bool(old and old.paused))
            return self.put(change, note, passages, note=text, replacing=old)

    async def note_text(self, note_id: str) -> str:
        await self._store.load([note_id])
        return self._store.require(Content, content_id(note_id)).note

    def put(
        self,
        change: Change,
        document: Document,
        passages: Sequence[Passage],
        *,
        note: str = "",
        replacing: Document | None = None,
    ) -> Document:
        """Chats that drew on the one it replaces draw on this one."""
        self.require_room(document.place, replacing)
        self.require_fit(document.place, passages)
        if replacing:
            change.delete(replacing.id)
            versions = (*replacing.replaces, replacing.id)[-_VERSIONS_REMEMBERED:]
            document = structs.replace(document, replaces=versions)
            for chat in self._store.all(Chat):
                if replacing.id in chat.sources:
                    others = (each for each in chat.sources if each != replacing.id)
                    change.update(chat, sources=(*others, document.id))
        change.put(Content(id=content_id(document.id), passages=tuple(passages), note=note))
        return change.put(document)

    async def set_paused(self, document_id: str, *, paused: bool) -> None:
        async with self._store.change() as change:
            change.put(with_fields(self.require(document_id), paused=paused))

    async def set_level(self, document_id: str, level: Level) -> None:
        async with self._store.change() as change:
            change.put(with_fields(self.require(document_id), level=level))

    async def delete(self, document_id: str) -> None:
        async with self._store.change() as change:
            change.delete(self.require(document_id).id)

    def _new(
        self,
        name: str,
        place: Place,
        level: Level,
        size: int,
        passages: Sequence[Passage],
        *,
        workbench: bool,
    ) -> Document:
        return Document(
            id=new_id(),
            name=name,
            level=level,
            place=place,
            added_at=self._core.now(),
            size=size,
            chunks=len(passages),
            workbench=workbench,
        )

    def require_room(self, place: Place, replacing: Document | None) -> None:
        privacy.require_workspace_memory(self._core.settings)
        limit, held = self.limits(place).documents, len(self.in_organization(place.organization))
        if not replacing and held >= limit:
            refusal = DocumentError(
                "too-many",
                f"Too many documents: an organization holds up to {limit}. "
                "Delete one, then import this file again.",
            )
            raise past_limit(refusal, fits_if_raised=held < RAISED_LIMITS.documents)

    def require_fit(self, place: Place, passages: Sequence[Passage]) -> None:
        """An export can bring passages that were cut under higher limits."""
        if len(passages) > (limit := self.limits(place).chunks):
            refusal = refusals.too_large(f"it has more than {limit:,} chunks")
            raise past_limit(refusal, fits_if_raised=len(passages) <= RAISED_LIMITS.chunks)

    async def read(
        self,
        name: str,
        data: bytes,
        limits: DocumentLimits,
        *,
        masks_secrets: bool,
        on_progress: OnProgress | None = None,
    ) -> ReadText:
        reading = await read_file(self._core.host, name, data, on_progress)
        blocks = reading.blocks
        if masks_secrets:
            texts = mask_parts([each.text for each in blocks], BLOCK_SEPARATOR)
            blocks = [
                each if text == each.text else with_changes(each, text=text)
                for each, text in zip(blocks, texts, strict=True)
            ]
        passages = chunk(blocks, limits.chunks)
        if is_masked := blocks != reading.blocks:
            # Locations and repeated column names were copied from the text before it was masked.
            passages = [
                Passage(*map(mask_secrets, (each.text, each.location))) for each in passages
            ]
        size = sum(len(each.text.encode()) for each in passages)
        check_count(size, _MAX_TEXT_BYTES, "bytes of text")
        return ReadText(passages, reading.left_out, is_masked)


def _as_version_of(document: Document, earlier: Sequence[Document]) -> Document:
    return structs.replace(
        document,
        level=privacy.rewritten_level(document.level, (each.level for each in earlier)),
        paused=document.paused or any(each.paused for each in earlier),
    )


def _are_versions(one: Sequence[Passage], other: Sequence[Passage]) -> bool:
    """Whether most of the shorter one's words are in the other."""
    ours, theirs = (
        {term for each in side for term in terms_of(each.text)} for side in (one, other)
    )
    return 2 * len(ours & theirs) > min(len(ours), len(theirs))


def _unnumbered(name: str) -> str:
    return _NUMBER.sub("", name).casefold()


def _names(name: str) -> Iterator[str]:
    yield name
    stem, extension = splitext(_NUMBER.sub("", name))
    yield from (f"{stem} ({number}){extension}" for number in count(2))
