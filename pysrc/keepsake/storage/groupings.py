"""The keys under which `RecordStore.grouped` finds records without reading them all."""

from keepsake.model import privacy
from keepsake.model.records import Chat, Convention, Memory, State

STANDING = "standing"


def by_subject(memory: Memory) -> list[str]:
    return [memory.subject]


def by_turn(taught: Memory | Convention) -> list[str]:
    return taught.turns


def by_successor(memory: Memory) -> list[str | None]:
    return [memory.superseded_by]


def by_conflict(memory: Memory) -> tuple[str, ...]:
    return memory.conflicts_with


def by_topic(memory: Memory) -> list[str | None]:
    return [memory.topic]


def by_state_unless_live(memory: Memory) -> list[str]:
    return [] if memory.state is State.LIVE else [memory.state]


def if_standing(memory: Memory) -> list[str]:
    return [STANDING] if privacy.is_standing(memory) else []


def by_product(chat: Chat) -> list[str]:
    """For an imported conversation, the product that it came from."""
    return [(chat.external_id or "").partition(": ")[0]]
