"""What a memory holds of other texts, which goes when those are taken back or come back."""

from collections.abc import Callable, Collection, Container

from keepsake.language import is_quoted, may_repeat, quoted, quoted_words
from keepsake.model.records import Memory, Origin, Source
from keepsake.storage.change import Change
from keepsake.storage.entries import Deleter
from keepsake.storage.stamps import time_of


def drop_context(
    change: Change, is_taken_back: Callable[[Source], bool], spared: Container[str] = ()
) -> None:
    """Leave only the user's own clause in each memory that quotes such a source."""
    for memory in change.all(Memory):
        if memory.id in spared or not any(map(is_taken_back, memory.context)):
            continue
        # Tidy may have worked the context into a sentence.
        words = quoted_words(memory.text) if is_quoted(memory.text) else memory.source.quote
        if not words:
            change.delete(memory.id, by=Deleter.KEEPSAKE)
            continue
        change.update(memory, text=quoted(words), context=(), subject="")
        if entry := change.entry(memory.id):
            # This withholds the replies that were given the fuller text.
            change.update(memory, edited_at=time_of(entry.latest_clock))


def gives_away(memories: Collection[Memory], context: Source) -> bool:
    """Whether a quoted context may repeat one of these memories.

    A quote of the user can only repeat what its own turn taught. An assistant's can repeat any.
    """
    return any(
        may_repeat(context.quote, words)
        for memory in memories
        if context.origin is Origin.AGENT or context.turn is None or context.turn in memory.turns
        for words in (quoted_words(memory.text), memory.source.quote)
    )


def drop_remainders(change: Change, revived: Memory) -> None:
    """Remove what was kept of a memory that was replaced in part, now that it is whole again."""
    for memory in change.all(Memory):
        if memory.derived_from == (revived.id,) and memory.edited_at == revived.edited_at:
            change.delete(memory.id, by=Deleter.KEEPSAKE)
