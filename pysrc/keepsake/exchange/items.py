"""What an export holds, whichever product wrote it. These are also the lines of our own NDJSON."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import TypeAlias

from msgspec import Struct

from keepsake.model.levels import Level
from keepsake.model.records import DEFAULT_IMPORTANCE, Category, Cue, Origin, State, Topic
from keepsake.model.scopes import Scope


class PortableSource(Struct, frozen=True, kw_only=True):
    origin: Origin = Origin.IMPORT
    name: str = ""
    location: str = ""
    quote: str = ""
    conversation: str = ""
    turn: str = ""
    """With `conversation`, the ids of the turn that it quotes, if the same file holds that."""


class PortableMemory(Struct, frozen=True, kw_only=True, tag="memory"):
    id: str = ""
    """Meaningful only within its file."""
    text: str
    level: Level = Level.ANONYMOUS
    scope: Scope | None = None
    project: str = ""
    category: Category = Category.FACT
    importance: int = DEFAULT_IMPORTANCE
    state: State = State.LIVE
    pinned: bool = False
    kept_out_of_core: bool = False
    topic: Topic | None = None
    rule: bool = False
    """It was followed as an instruction, and is again once the user accepts it."""
    source: PortableSource = PortableSource()
    repeats: tuple[PortableSource, ...] = ()
    said_at: datetime | None = None
    repeated_at: datetime | None = None
    edited_at: datetime | None = None
    expires_at: datetime | None = None
    superseded_by: str | None = None
    history: tuple["PortableMemory", ...] = ()
    """The statements that it replaced, each after the one that replaced it."""


class PortableSignal(Struct, frozen=True, kw_only=True):
    at: datetime
    accepted: bool
    cue: Cue
    source: PortableSource = PortableSource()


class PortableConvention(Struct, frozen=True, kw_only=True, tag="convention"):
    text: str
    topic: str
    level: Level = Level.ANONYMOUS
    scope: Scope | None = None
    project: str = ""
    state: State = State.LIVE
    ignored: bool = False
    signals: tuple[PortableSignal, ...]


class PortableTurn(Struct, frozen=True, kw_only=True):
    id: str
    speaker: str
    text: str
    at: datetime | None = None
    level: Level | None = None
    """None means the conversation's level."""


class PortableConversation(Struct, frozen=True, kw_only=True, tag="conversation"):
    id: str
    title: str = ""
    level: Level = Level.ANONYMOUS
    """At least as high as every turn's level."""
    scope: Scope | None = None
    project: str = ""
    turns: tuple[PortableTurn, ...]


class PortablePassage(Struct, frozen=True, kw_only=True):
    text: str
    location: str = ""


class PortableDocument(Struct, frozen=True, kw_only=True, tag="document"):
    name: str
    level: Level = Level.ANONYMOUS
    scope: Scope | None = None
    project: str = ""
    added_at: datetime | None = None
    size: int = 0
    paused: bool = False
    workbench: bool = False
    note: str = ""
    collection: str = ""
    """The name of the collection in which it is a file. `name` is then its path."""
    digest: str = ""
    left_out: tuple[str, ...] = ()
    passages: tuple[PortablePassage, ...]


Portable: TypeAlias = PortableMemory | PortableConvention | PortableConversation | PortableDocument


class ExportPart(StrEnum):
    """What exports hold that is never imported."""

    ABANDONED = "messages that were edited away or answered again"
    REASONING = "the assistant’s thinking"
    TOOL = "tool calls and their results"
    ATTACHMENT = "attached files, pictures and sound"
    INSERTED = "text that the program inserted"
    INSTRUCTIONS = "custom instructions"
    SUBAGENT = "messages between agents"
    UNKNOWN = "entries of a kind that Keepsake does not know"
    DELETED = "memories that you had deleted"


@dataclass(frozen=True)
class LeftOut:
    part: ExportPart
    count: int = 1


@dataclass(frozen=True)
class ProjectName:
    """Claude's memories refer to a project by an id, which another file explains."""

    id: str
    name: str


Read: TypeAlias = Portable | LeftOut | ProjectName


@dataclass(frozen=True)
class Problem:
    """A part of a file that was left out. It never quotes the file."""

    where: str
    reason: str

    def __str__(self) -> str:
        return f"{self.where}: {self.reason}"
