"""The memories of mem0, OpenMemory, Claude and the MCP memory server."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field, structs

from keepsake.exchange.fields import Time, shaped, time_of
from keepsake.exchange.items import Portable, PortableMemory
from keepsake.exchange.notes import read_notes
from keepsake.model.records import Category, State
from keepsake.model.scopes import Scope

_SET_ASIDE = ("archived", "paused")


class _Row(Struct):
    memory: str | None = None
    content: str | None = None
    state: str | None = None
    categories: list[Any] | str | None = None
    created_at: Time = None
    updated_at: Time = None
    deleted_at: Time = None
    expiration_date: Time = None


def read_row(record: object) -> Iterator[Portable]:
    """One memory of mem0 or OpenMemory. The latter also exports what its user deleted."""
    row = shaped(record, _Row)
    state = (row.state or "").lower()
    if state == "deleted" or row.deleted_at:
        return
    labels = str(row.categories).lower()
    yield PortableMemory(
        text=row.memory or row.content or "",
        category=Category.PREFERENCES if "preference" in labels else Category.FACT,
        state=State.ARCHIVED if state in _SET_ASIDE else State.LIVE,
        said_at=time_of(row.created_at, row.updated_at),
        expires_at=time_of(row.expiration_date),
    )


class _ClaudeMemories(Struct):
    conversations_memory: str | None = None
    project_memories: dict[str, str | None] | None = None


def read_claude_memories(record: object) -> Iterator[Portable]:
    memories = shaped(record, _ClaudeMemories)
    for memory in read_notes(memories.conversations_memory or ""):
        yield structs.replace(memory, scope=Scope.PERSONAL)
    for text in (memories.project_memories or {}).values():
        for memory in read_notes(text or ""):
            yield structs.replace(memory, category=Category.PROJECT)


class _Entity(Struct):
    name: str
    observations: list[str]


class _Relation(Struct):
    subject: str = field(name="from")
    target: str = field(name="to")
    verb: str = field(name="relationType")


def read_entity(record: object) -> Iterator[Portable]:
    entity = shaped(record, _Entity)
    for observation in filter(str.strip, entity.observations):
        yield PortableMemory(text=f"{_spaced(entity.name)}: {observation}")


def read_relation(record: object) -> Iterator[Portable]:
    relation = shaped(record, _Relation)
    yield PortableMemory(text=_spaced(f"{relation.subject} {relation.verb} {relation.target}."))


def _spaced(name: str) -> str:
    return name.replace("_", " ")
