"""Stored text as recall presents it, whether a fact, a passage or a turn."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from keepsake.memory import privacy
from keepsake.memory.levels import Level
from keepsake.memory.records import (
    Chat,
    Content,
    Document,
    Memory,
    Message,
    Role,
    owned_id,
    owner_of,
)
from keepsake.recall import message
from keepsake.recall.items import Kind
from keepsake.vault.ledger import Ledger

# A turn can be a pasted book; a prompt gets no more of it than of a document's chunk.
_TURN_EXCERPT = 2000
_SPEAKERS = {
    Role.USER: "the user",
    Role.ASSISTANT: "the assistant",
    Role.TOOL: "a tool call",
    Role.FILE: "a file operation",
}


@dataclass(frozen=True)
class Hit:
    id: str
    kind: Kind
    text: str
    source: str
    """Where it came from, in words: "plan.pdf, page 3"."""
    level: Level
    at: datetime
    record: Memory | Document | Message
    score: float = 0.0
    reasons: tuple[str, ...] = ()
    """Why it matched."""

    def message_entry(self) -> message.Entry:
        instructs = isinstance(self.record, Memory) and privacy.is_instruction(self.record)
        text = self.text
        if self.kind is Kind.TURN and len(text) > _TURN_EXCERPT:
            text = text[:_TURN_EXCERPT] + "…"
        return message.Entry(text, self.source, self.at, instructs)


def content_id(document: str) -> str:
    return owned_id(document, "content")


def hit_of_memory(memory: Memory) -> Hit:
    source = str(memory.source)
    return Hit(memory.id, Kind.FACT, memory.text, source, memory.level, memory.said_at, memory)


def find_hit(ledger: Ledger, text_id: str) -> Hit | None:
    """The text that recall calls `text_id`, unless it was deleted. Its owner must be loaded."""
    owner = owner_of(text_id)
    if owner is None:
        memory = ledger.get(Memory, text_id)
        return hit_of_memory(memory) if memory else None
    if document := ledger.get(Document, owner):
        passages = ledger.require(Content, content_id(owner)).passages
        passage = passages[int(text_id.rpartition("/")[2])]
        source = ", ".join(filter(None, (document.name, passage.location)))
        return Hit(
            text_id, Kind.PASSAGE, passage.text, source, document.level, document.added_at, document
        )
    chat, turn = ledger.get(Chat, owner), ledger.get(Message, text_id)
    if chat is None or turn is None:
        return None
    # The title is left out: it quotes the first turn, which may not be this reader's to see.
    source = f"Past chat, {turn.speaker or _SPEAKERS[turn.role]}"
    text = privacy.reusable_text(turn.text)
    return Hit(text_id, Kind.TURN, text, source, turn.level, turn.at, turn)


async def load_hits(ledger: Ledger, text_ids: Iterable[str]) -> None:
    await ledger.load(filter(None, map(owner_of, text_ids)))


def memory_message(hits: Iterable[Hit]) -> str | None:
    return message.system_message([hit.message_entry() for hit in hits])
