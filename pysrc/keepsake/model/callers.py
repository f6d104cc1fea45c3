"""Who uses memory, from where, and under which policy."""

from dataclasses import dataclass
from enum import Enum, auto

from keepsake.model.levels import Level
from keepsake.model.privacy import Situation
from keepsake.model.records import Chat, Repository
from keepsake.model.scopes import Place


@dataclass(frozen=True)
class Address:
    """A place by its names. None is the device's current organization or profile, or no project."""

    organization: str | None = None
    profile: str | None = None
    project: str | Repository | None = None


@dataclass(frozen=True)
class Caller:
    """A policy applied at one place: what recall and learning need to know of who asks."""

    place: Place
    situation: Situation
    chat: str | None = None
    """Its own turns are history already, so they are not recalled."""
    sources: tuple[str, ...] = ()


class CallerKind(Enum):
    OWNER = auto()
    """The user, in the page or a terminal. They choose the level of each thing that they save."""
    CHAT = auto()
    ASSISTANT = auto()
    """Untrusted: its text is masked and only ever quoted, and it archives instead of deleting."""
    PROGRAM = auto()
    """A user of the library. It speaks for the user, and its writes wait for their vectors."""


@dataclass(frozen=True)
class Policy:
    """All that differs between the callers of `ScopedMemory`."""

    kind: CallerKind
    situation: Situation
    unlocked: Level
    """Withheld matches are counted up to this level. The caller learns of nothing higher."""
    chat: str | None = None
    sources: tuple[str, ...] = ()
    assistant: str | None = None
    """The id of a connected assistant. One that the user started by hand has none."""

    @classmethod
    def for_owner(cls, ceiling: Level = Level.ENCRYPTED, unlocked: Level | None = None) -> "Policy":
        situation = Situation(Level.ENCRYPTED, ceiling=ceiling)
        return cls(CallerKind.OWNER, situation, unlocked or ceiling)

    @classmethod
    def for_chat(
        cls, chat: Chat, *, incognito: bool = False, skip_recall: bool = False
    ) -> "Policy":
        situation = Situation(chat.level, chat.chip, incognito, skip_recall, bool(chat.members))
        return cls(CallerKind.CHAT, situation, Level.ENCRYPTED, chat.id, chat.sources)

    @classmethod
    def for_assistant(cls, level: Level, assistant: str | None = None) -> "Policy":
        situation = Situation(level, ceiling=level)
        return cls(CallerKind.ASSISTANT, situation, level, assistant=assistant)

    @classmethod
    def for_program(cls, level: Level) -> "Policy":
        return cls(CallerKind.PROGRAM, Situation(level), level)

    @property
    def is_assistant(self) -> bool:
        return self.kind is CallerKind.ASSISTANT

    def at(self, place: Place) -> Caller:
        return Caller(place, self.situation, self.chat, self.sources)
