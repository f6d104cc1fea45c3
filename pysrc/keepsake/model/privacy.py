"""Every decision about where text may go. Other modules ask; they hold no rule of their own.

Invariants:

1. Confidential and Encrypted text never reaches the gateway. A gateway that forwards gets only
   Anonymous text, unless its upstream is declared no-store.
2. Text reaches a model only if that chat may recall it.
3. Derived text takes the highest level of its sources. Stored memories merge or supersede only
   within one level and scope.
4. A chat cannot move to a connection below its level.
5. Only what the user wrote or accepted is presented to a model as an instruction.
6. Secrets in a turn are masked before it is indexed, embedded or replayed.
7. What is taken back stays back: `model.lineage` holds that rule.
8. Only a choice of level lowers a level.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Protocol, TypeVar

from msgspec import structs

from keepsake.errors import PrivacyError
from keepsake.model.levels import Level
from keepsake.model.records import (
    Category,
    Chip,
    Convention,
    Memory,
    Origin,
    Settings,
    State,
    Topic,
)
from keepsake.model.secrets import mask_turn


class Levelled(Protocol):
    @property
    def level(self) -> Level: ...


LevelledT = TypeVar("LevelledT", bound=Levelled)


class EmbeddedBy(Enum):
    GATEWAY = auto()
    DEVICE = auto()
    NOBODY = auto()


class Retention(Enum):
    """What may become of text that is sent to the gateway."""

    NO_STORE = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Situation:
    """The state of one chat, or of one caller of the library, at one prompt."""

    level: Level
    chip: Chip = Chip.AUTOMATIC
    incognito: bool = False
    skip_recall: bool = False
    fusion: bool = False
    ceiling: Level = Level.ENCRYPTED
    """An assistant or a keyring unlock reads nothing above this, whatever the settings."""


@dataclass(frozen=True)
class Permissions:
    recalls: frozenset[Level]
    query_embedded_by: EmbeddedBy
    extracts: bool = True
    why_no_reads: str | None = None
    why_no_writes: str | None = None

    @property
    def reads(self) -> bool:
        return bool(self.recalls)

    @property
    def writes(self) -> bool:
        return self.why_no_writes is None

    def require_writes(self) -> None:
        if self.why_no_writes:
            raise PrivacyError(self.why_no_writes)


_EVERY_LEVEL = frozenset(Level)
_CONFIDENTIAL = (
    "Confidential chats neither recall nor learn while Tier-aware memory privacy is on, because "
    "the embedding step is not itself Confidential. Use an Encrypted chat, or switch that off."
)
_MEMORY_OFF = "Workspace memory is off. Switch it on in Settings > Intelligence > Memory."
_CHIP_OFF = "Memory is off for this chat. Set the memory chip to On or Automatic."
_INCOGNITO = "Incognito chats save nothing. Start a normal chat to save a memory."
SKIPPED = "You skipped recall for this prompt."

_TIER_AWARE = {
    Level.ANONYMOUS: Permissions(frozenset({Level.ANONYMOUS}), EmbeddedBy.GATEWAY),
    Level.PRIVATE: Permissions(frozenset({Level.ANONYMOUS, Level.PRIVATE}), EmbeddedBy.GATEWAY),
    Level.CONFIDENTIAL: Permissions(
        frozenset(), EmbeddedBy.NOBODY, False, _CONFIDENTIAL, _CONFIDENTIAL
    ),
    Level.ENCRYPTED: Permissions(_EVERY_LEVEL, EmbeddedBy.DEVICE),
}
_ACROSS_LEVELS = {
    Level.ANONYMOUS: Permissions(_EVERY_LEVEL, EmbeddedBy.GATEWAY),
    Level.PRIVATE: Permissions(_EVERY_LEVEL, EmbeddedBy.GATEWAY),
    Level.CONFIDENTIAL: Permissions(_EVERY_LEVEL, EmbeddedBy.DEVICE),
    Level.ENCRYPTED: Permissions(_EVERY_LEVEL, EmbeddedBy.DEVICE),
}


def permissions(settings: Settings, situation: Situation) -> Permissions:
    granted = (_TIER_AWARE if settings.tier_aware else _ACROSS_LEVELS)[situation.level]
    if situation.ceiling < Level.ENCRYPTED:
        granted = replace(granted, recalls=granted.recalls & levels_up_to(situation.ceiling))
    if situation.fusion and granted.query_embedded_by is EmbeddedBy.DEVICE:
        granted = replace(granted, extracts=False)
    if situation.skip_recall:
        granted = _without_reads(granted, SKIPPED)
    if situation.incognito:
        granted = _without_writes(granted, _INCOGNITO)
    if situation.chip is Chip.OFF:
        granted = _without_writes(_without_reads(granted, _CHIP_OFF), _CHIP_OFF)
    if not settings.workspace_memory:
        granted = _without_writes(_without_reads(granted, _MEMORY_OFF), _MEMORY_OFF)
    return granted


def _without_reads(granted: Permissions, why: str) -> Permissions:
    return replace(
        granted, recalls=frozenset(), query_embedded_by=EmbeddedBy.NOBODY, why_no_reads=why
    )


def _without_writes(granted: Permissions, why: str) -> Permissions:
    return replace(granted, extracts=False, why_no_writes=why)


def require_workspace_memory(settings: Settings) -> None:
    """Raise if memory is switched off. For additions by hand, which have no chat and no chip."""
    if not settings.workspace_memory:
        raise PrivacyError(_MEMORY_OFF)


def gateway_may_embed(level: Level, retention: Retention) -> bool:
    return level <= (Level.PRIVATE if retention is Retention.NO_STORE else Level.ANONYMOUS)


def levels_in_reach(settings: Settings, situation: Situation) -> frozenset[Level]:
    """The levels that are not above a caller, whether or not it recalls at the moment."""
    own = situation.level if settings.tier_aware else Level.ENCRYPTED
    return levels_up_to(min(own, situation.ceiling))


def levels_up_to(ceiling: Level) -> frozenset[Level]:
    return frozenset(level for level in Level if level <= ceiling)


def counts_by_level(
    settings: Settings, texts: Iterable[Levelled], *, is_capped: bool = False
) -> dict[Level, int]:
    """How many texts each level would recall with memory on.

    A caller that `is_capped`, as an assistant is, has its own level as its ceiling.
    """
    counts = Counter(text.level for text in texts)
    settings = structs.replace(settings, workspace_memory=True)
    totals = {}
    for level in Level:
        situation = Situation(level, ceiling=level if is_capped else Level.ENCRYPTED)
        totals[level] = sum(counts[each] for each in permissions(settings, situation).recalls)
    return totals


def in_order(levels: Iterable[Level]) -> list[Level]:
    """Each level once, lowest first."""
    return sorted(set(levels))


def is_within(level: Level, ceiling: Level) -> bool:
    return level <= ceiling


def is_above(level: Level, other: Level) -> bool:
    return level > other


def highest(levels: Iterable[Level]) -> Level:
    return max(levels, default=Level.ANONYMOUS)


def lowest(levels: Iterable[Level]) -> Level:
    return min(levels)


def raised_to(situation: Situation, level: Level) -> Situation:
    """The same caller, with its level and ceiling lifted to reach `level`."""
    return replace(
        situation, level=max(situation.level, level), ceiling=max(situation.ceiling, level)
    )


def highest_first(texts: Iterable[LevelledT]) -> list[LevelledT]:
    return sorted(texts, key=lambda each: each.level, reverse=True)


def require_unlocked(level: Level, ceiling: Level) -> None:
    """Raise for a write above the ceiling: it could replace or reveal the text there."""
    if level > ceiling:
        raise PrivacyError(f"This unlock reaches only up to {ceiling.label}. Use the passphrase.")


def derived_level(sources: Iterable[Level]) -> Level:
    return max(sources)


def rewritten_level(
    offered: Level, sources: Iterable[Level] = (), *, chosen: Level | None = None
) -> Level:
    """The level of text that is reworded, split, joined, moved, replaced or imported again.

    Only a level that the user chose for this very text lowers it. What a form or a command
    offers for new text is no such choice.
    """
    return chosen or derived_level([offered, *sources])


def may_combine(one: Memory | Convention, other: Memory | Convention) -> bool:
    """Whether one stored memory may strengthen, absorb or supersede the other."""
    return one.level is other.level and one.place == other.place


def chat_levels(connections: Iterable[Level]) -> list[Level]:
    """The levels open to a chat with these connections. With none it is Memory only: any level."""
    return in_order(levels_up_to(min(connections, default=Level.ENCRYPTED)))


def starting_level(connections: Iterable[Level]) -> Level:
    """The level that a new chat takes from its connections."""
    return min(connections, default=Level.PRIVATE)


def require_connection(chat: Level, connection: Level) -> None:
    if connection < chat:
        raise PrivacyError(
            f"This chat is {chat.label} and that connection is only {connection.label}, so the "
            "history cannot go to it. Start a new chat with that connection."
        )


def require_reader(text: Level, connection: Level) -> None:
    if connection < text:
        raise PrivacyError(
            f"These conversations are {text.label} and that connection is only {connection.label}, "
            "so they cannot go to it. Choose another, or learn on this device."
        )


def is_recallable(memory: Memory) -> bool:
    """Whether a memory may be indexed, embedded and recalled."""
    return memory.state is State.LIVE


def is_foreign(memory: Memory) -> bool:
    """Whether its words came from a file or a program, and so are never put among the user's."""
    return memory.source.origin in (Origin.IMPORT, Origin.DOCUMENT, Origin.AGENT)


def is_guarded(memory: Memory) -> bool:
    """Whether only the user may retire a memory: a seed line, a pinned memory or a rule."""
    return is_standing(memory) or is_instruction(memory)


def may_overrule(newer: Memory, older: Memory) -> bool:
    """Whether a memory may supersede or hide an older one without the user's approval."""
    if newer.source.origin is not Origin.AGENT:
        return True
    return older.level <= newer.level and not is_protected(older)


def is_protected(memory: Memory) -> bool:
    """Whether retiring it needs the user's own word. One with no topic yet may be about health."""
    return is_guarded(memory) or memory.topic in (None, Topic.HEALTH)


def is_instruction(memory: Memory) -> bool:
    """Whether a model is told to follow this memory. Anything else is quoted data."""
    if is_foreign(memory):
        return False
    if memory.source.origin is Origin.SEED or memory.pinned:
        return True
    stated_by_user = memory.source.origin in (Origin.HAND, Origin.CHAT)
    return stated_by_user and memory.category in (Category.CORRECTIONS, Category.PATTERNS)


def is_accepted_rule(convention: Convention) -> bool:
    """Whether a model is told to follow a convention: only if the user themselves accepted it."""
    return any(
        signal.accepted and signal.source.origin in (Origin.HAND, Origin.CHAT)
        for signal in convention.signals
    )


def is_standing(memory: Memory) -> bool:
    """Whether a memory goes with every prompt that may recall it, matched or not."""
    if memory.source.origin is Origin.SEED or memory.pinned:
        return True
    return memory.category is Category.PATTERNS and is_instruction(memory)


def reusable_text(turn_text: str) -> str:
    """A turn as it may be indexed, embedded or replayed."""
    return mask_turn(turn_text)
