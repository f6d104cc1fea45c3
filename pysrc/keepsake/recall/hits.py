"""Stored text as recall presents it, whether a fact, a passage or a turn."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timezone, tzinfo

from msgspec import Struct, structs

from keepsake.index.items import Kind
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.receipts import Use
from keepsake.model.records import (
    Chat,
    Content,
    Convention,
    Document,
    Memory,
    Message,
    Origin,
    Role,
    Source,
    content_and_position,
    owner_of,
)
from keepsake.model.secrets.stored import sendable_text
from keepsake.recall.excerpts import excerpted
from keepsake.recall.message import MessageItem, Section, system_message
from keepsake.recall.summaries import summary_text
from keepsake.storage.record_store import RecordStore

# A turn can be a pasted book; a prompt gets no more of it than of a document's chunk.
_TURN_EXCERPT = 2000
_SUMMARY_PREFIX = "summary-"
_SPEAKERS = {
    Role.USER: "the user",
    Role.ASSISTANT: "the assistant",
    Role.TOOL: "a tool call",
    Role.FILE: "a file operation",
}


class Hit(Struct, frozen=True):
    id: str
    kind: Kind
    text: str
    source: str
    """Where it came from, in words: "plan.pdf, page 3"."""
    level: Level
    at: datetime
    record: Memory | Convention | Document | Message
    score: float = 0.0
    reasons: tuple[str, ...] = ()
    """Why it matched."""
    left_out: int = 0
    """For a summary: how many memories it only counts."""
    excerpt: tuple[int, int] | None = None
    """The part of its text that a model is given. None is all of it."""
    is_core: bool = False

    @property
    def is_summary(self) -> bool:
        return isinstance(self.record, Memory) and self.id.startswith(_SUMMARY_PREFIX)

    def use(self, *, standing: bool = False) -> Use:
        if isinstance(self.record, Memory) and self.is_summary:
            return Use(self.id, (), standing, self.record.derived_from, self.left_out)
        return Use(self.id, self.reasons, standing, excerpt=self.excerpt, is_core=self.is_core)

    @property
    def sent_text(self) -> str:
        is_long_turn = self.kind is Kind.TURN and len(self.text) > _TURN_EXCERPT
        span = self.excerpt or ((0, _TURN_EXCERPT) if is_long_turn else None)
        return excerpted(self.text, span) if span else self.text

    @property
    def is_instruction(self) -> bool:
        if isinstance(self.record, Convention):
            return privacy.is_accepted_rule(self.record)
        return isinstance(self.record, Memory) and privacy.is_instruction(self.record)

    def message_item(self, zone: tzinfo = UTC) -> MessageItem:
        record, text, day = self.record, self.sent_text, self.at.astimezone(zone).date()
        if self.is_instruction:
            return MessageItem(text, Section.INSTRUCTIONS)
        if isinstance(record, Message):
            speaker = record.speaker or record.role
            return MessageItem(text, Section.CHATS, speaker, record.chat, day, record.position)
        if isinstance(record, Document):
            return MessageItem(text, Section.DOCUMENTS, self.source)
        is_own = isinstance(record, Memory) and not (privacy.is_foreign(record) or self.is_summary)
        label = str(day) if is_own else f"{self.source}, {day}"
        return MessageItem(text, Section.CORE if self.is_core else Section.MEMORIES, label)


def hit_of_memory(memory: Memory) -> Hit:
    text, source = sendable_text(memory), str(memory.source)
    return Hit(memory.id, Kind.FACT, text, source, memory.level, memory.said_at, memory)


def hit_of_convention(convention: Convention) -> Hit:
    level, at = convention.level, convention.said_at
    text = privacy.reusable_text(convention.text)
    return Hit(convention.id, Kind.FACT, text, "Convention", level, at, convention)


def hit_of_summary(sources: Sequence[Memory], *, left_out: int) -> Hit:
    """A summary is never stored, so it cannot outlive or misquote its sources."""
    summary = Memory(
        id=_SUMMARY_PREFIX + sources[0].id,
        text=summary_text(sources, left_out),
        level=privacy.derived_level(each.level for each in sources),
        place=sources[0].place,
        source=Source(Origin.SUMMARY),
        said_at=max(each.said_at for each in sources),
        derived_from=tuple(each.id for each in sources),
    )
    return structs.replace(hit_of_memory(summary), left_out=left_out)


def hit_of_use(store: RecordStore, use: Use) -> Hit | None:
    """What a receipt refers to. A summary is rebuilt from those of its sources that remain."""
    if not use.summarises:
        hit = find_hit(store, use.id)
        return hit and structs.replace(hit, excerpt=use.excerpt, is_core=use.is_core)
    sources = [memory for each in use.summarises if (memory := store.get(Memory, each))]
    return hit_of_summary(sources, left_out=use.left_out) if sources else None


def find_hit(store: RecordStore, text_id: str) -> Hit | None:
    """The text that recall calls `text_id`, unless it was deleted. Its owner must be loaded."""
    owner = owner_of(text_id)
    if owner is None:
        if convention := store.get(Convention, text_id):
            return hit_of_convention(convention)
        memory = store.get(Memory, text_id)
        return hit_of_memory(memory) if memory else None
    if document := store.get(Document, owner):
        content_id, position = content_and_position(text_id)
        if (content := store.get(Content, content_id)) is None:
            return None
        passage = content.passages[position]
        name = f"{document.name}/{content.file.path}" if content.file else document.name
        source = ", ".join(filter(None, (name, passage.location)))
        return Hit(
            text_id, Kind.PASSAGE, passage.text, source, document.level, document.added_at, document
        )
    chat, turn = store.get(Chat, owner), store.get(Message, text_id)
    if chat is None or turn is None:
        return None
    # The title is left out: it quotes the first turn, which may not be this caller's to see.
    source = f"Past chat, {turn.speaker or _SPEAKERS[turn.role]}"
    text = privacy.reusable_text(turn.text)
    return Hit(text_id, Kind.TURN, text, source, turn.level, turn.at, turn)


async def load_hits(store: RecordStore, text_ids: Iterable[str]) -> None:
    await store.load(filter(None, map(owner_of, text_ids)))


def memory_message(hits: Iterable[Hit], now: datetime | None) -> str | None:
    """The system message for these hits. Dates are in the zone of `now`, or else in UTC."""
    # A receipt keeps only the offset, so only that may count.
    offset = now and now.utcoffset()
    items = [hit.message_item(timezone(offset) if offset else UTC) for hit in hits]
    return system_message(items, now.date() if now else None)
