"""Which stored text is searchable, and under which group."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from keepsake.index.items import Item, Kind
from keepsake.language import FUNCTION_WORDS
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import Content, Document, Memory, Message, passage_id
from keepsake.model.scopes import Place
from keepsake.model.secrets.stored import sendable_text
from keepsake.storage.entries import Entry, StoredRecord


@dataclass(frozen=True)
class AccessGroup:
    """Texts that the same callers may see.

    A document's level and a chat's place are left on its own record, so that changing them does
    not touch the index.
    """

    kind: Kind
    owner: str = ""
    level: Level | None = None
    place: Place | None = None

    @classmethod
    def of_memory(cls, memory: Memory) -> "AccessGroup":
        return cls(Kind.FACT, level=memory.level, place=memory.place)

    @property
    def key(self) -> str:
        place = self.place or Place("")
        parts = (self.owner, self.level, place.organization, place.profile, place.project)
        return "|".join([self.kind.name.lower(), *(part or "" for part in parts)])


@lru_cache(maxsize=1 << 16)
def parse_group(key: str) -> AccessGroup:
    kind, owner, level, organization, profile, project = key.split("|")
    place = Place(organization, profile or None, project or None) if organization else None
    return AccessGroup(Kind[kind.upper()], owner, Level(level) if level else None, place)


def items_of(entries: Iterable[Entry], owner: StoredRecord | None) -> list[Item]:
    """The searchable texts of one shard. `owner` is its chat or document, if it has one."""
    return [item for entry in entries for item in _items(entry.record, owner)]


def unsaid_subject(subject: str, text: str) -> str:
    """The words of a fact's subject that its text lacks: "works" for "joined Globex"."""
    said = text.casefold()
    words = (word for word in subject.split() if word not in FUNCTION_WORDS)
    return " ".join(word for word in words if word not in said)


def _items(record: StoredRecord | None, owner: StoredRecord | None) -> Iterator[Item]:
    if isinstance(record, Memory) and privacy.is_recallable(record):
        text = privacy.reusable_text(sendable_text(record))
        yield Item(
            record.id,
            Kind.FACT,
            text,
            AccessGroup.of_memory(record).key,
            record.said_at,
            # The subject was read from the whole text, so it may hold what is masked here.
            heading=unsaid_subject(record.subject, text) if text == record.text else "",
            category=record.category,
            importance=record.importance,
        )
    elif isinstance(record, Message) and record.searchable and record.text.strip():
        yield Item(
            record.id,
            Kind.TURN,
            privacy.reusable_text(record.text),
            AccessGroup(Kind.TURN, record.chat, record.level).key,
            record.at,
            thread=record.chat,
            position=record.position,
            speaker=record.speaker,
            role=record.role,
        )
    elif isinstance(record, Content) and isinstance(owner, Document):
        group = AccessGroup(Kind.PASSAGE, owner.id).key
        for position, passage in enumerate(record.passages):
            yield Item(
                passage_id(record.id, position),
                Kind.PASSAGE,
                passage.text,
                group,
                owner.added_at,
                thread=record.id if record.file else owner.id,
                position=position,
                heading=f"{record.file.path if record.file else owner.name} {passage.location}",
            )
