"""Masking stored memories as they are read. An older version may have learned a secret."""

from functools import lru_cache

from keepsake.model.records import Category, Memory, Origin
from keepsake.model.secrets.masking import mask_secrets, secrets_in
from keepsake.model.secrets.values import MASK

# Format 1 has no mark for what was asked for, but "Remember that…" gave it this importance,
# which learning gives only to a correction.
_ASKED_IMPORTANCE = 7
_MIN_QUOTED_SECRET = 4


def sendable_text(memory: Memory) -> str:
    """Only what the user typed by hand, or asked to have remembered, keeps its secrets."""
    if _is_deliberate(memory):
        return memory.text
    return _masked(memory.text, tuple(each.quote for each in (memory.source, *memory.repeats)))


def _is_deliberate(memory: Memory) -> bool:
    origin = memory.source.original or memory.source.origin
    if origin in (Origin.HAND, Origin.SEED):
        return True
    if origin is not Origin.CHAT:
        return False
    if any(source.asked for source in (memory.source, *memory.repeats)):
        return True
    # A repeat can reword a memory too, so only without one is an edit known to be the user's.
    is_edited = memory.edited_at is not None and memory.repeated_at is None
    was_asked = memory.importance == _ASKED_IMPORTANCE and memory.repeated_at is None
    return is_edited or (was_asked and memory.category is not Category.CORRECTIONS)


@lru_cache(maxsize=4096)
def _masked(text: str, quotes: tuple[str, ...]) -> str:
    """Mask a memory, and also any value that was labelled as a secret only in its quotes."""
    for quote in quotes:
        for secret in secrets_in(quote):
            if len(value := secret.strip("\"'“”")) >= _MIN_QUOTED_SECRET:
                text = text.replace(value, MASK)
    return mask_secrets(text)
