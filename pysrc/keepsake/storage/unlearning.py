"""Undoing what one turn did to memory, on Undo or when the turn is edited."""

from collections.abc import Callable
from datetime import datetime

from msgspec import structs

from keepsake.language import may_repeat, terms
from keepsake.model import privacy
from keepsake.model.chats import title_of
from keepsake.model.lineage import EDIT_MARK, Taught, sources_of, taken_back_by_edit
from keepsake.model.records import Chat, Convention, Memory, Message, State
from keepsake.storage import removal
from keepsake.storage.change import Change
from keepsake.storage.entries import Deleter
from keepsake.storage.groupings import by_successor, by_turn
from keepsake.storage.quoted_context import drop_context, drop_remainders
from keepsake.storage.record_store import RecordStore

Reword = Callable[[Memory, str], str]
"""Gives a memory's text as it would be had the turn with this id not repeated it."""


async def follow_edit(store: RecordStore, change: Change, before: Message, reword: Reword) -> None:
    """Make a chat's title, its replies and what it taught follow an edit of one of its turns."""
    after, chat = change.get(Message, before.id), change.get(Chat, before.chat)
    if after is None or after.edited_at is None or chat is None:
        return
    others = [turn for turn in change.owned(Message, {chat.id}) if turn.id != before.id]
    taken_back = taken_back_by_edit(before, after.text, others)
    known = (each for each in after.taken_back if each not in before.taken_back)
    notes = tuple(dict.fromkeys([*known, *taken_back]))
    change.update(after, taken_back=notes)
    drop_context(change, lambda each: each.turn == before.id and each.quote not in after.text)
    if chat.title == title_of(before.text):
        change.update(chat, title=title_of(after.text))
    for memory in store.grouped(by_turn, Memory)[before.id]:
        # Learning it again would give it the turn's level, and undo the user's choice.
        is_raised = memory.level not in privacy.levels_up_to(after.level)
        is_still_said = not taken_back or may_repeat(after.text, memory.text)
        if not _is_unsaid(memory, before, after) or (is_raised and is_still_said):
            continue
        # Without a note, the turn would look like one of format 1 whose memory was deleted.
        change.update(after, taken_back=notes or (EDIT_MARK,))
        elsewhere = [each for each in memory.repeats if each.turn != before.id]
        if elsewhere and memory.source.turn == before.id:
            # It stays, since another turn said it too.
            repeats = (memory.source, *elsewhere[1:])
            memory = structs.replace(memory, source=elsewhere[0], repeats=repeats)
        unlearn_memory(store, change, memory, before.id, after.edited_at, reword, Deleter.KEEPSAKE)
        removal.unquote(change, [memory] if change.is_deleted(memory.id) else [])
    for convention in store.grouped(by_turn, Convention)[before.id]:
        if _is_unsaid(convention, before, after):
            unlearn_convention(change, convention, before.id, Deleter.KEEPSAKE)


def follow_resend(
    store: RecordStore, change: Change, turn: Message, text: str, *, trusted: bool
) -> None:
    """Take back what a prompt loses when its client sends `text` in its place.

    That may also be a second branch, so the turn stays readable and its memories are archived.
    """
    after = structs.replace(turn, text=text)
    notes = (*turn.taken_back, *taken_back_by_edit(turn, text, [turn]))
    change.update(turn, taken_back=tuple(dict.fromkeys(notes)))
    drop_context(change, lambda each: each.turn == turn.id and each.quote not in text)
    for memory in store.grouped(by_turn, Memory)[turn.id]:
        is_kept = memory.state is State.LIVE and privacy.is_guarded(memory) and not trusted
        is_said_elsewhere = set(memory.turns) != {turn.id} or memory.source.turn != turn.id
        if not (is_kept or is_said_elsewhere) and _is_unsaid(memory, turn, after):
            revive_predecessors(store, change, memory)
            change.update(memory, state=State.ARCHIVED, forgotten=True, superseded_by=None)
    for convention in store.grouped(by_turn, Convention)[turn.id]:
        if trusted and _is_unsaid(convention, turn, after):
            unlearn_convention(change, convention, turn.id, Deleter.KEEPSAKE)


def _is_unsaid(taught: Taught, before: Message, after: Message) -> bool:
    """Whether the words that taught it have left the turn. The user's own rewording stays."""
    if quotes := [
        each.quote for each in sources_of(taught) if each.turn == before.id and each.quote
    ]:
        return any(
            quote not in privacy.reusable_text(after.text) and quote not in after.text
            for quote in quotes
        )
    removed = terms(before.text) - terms(after.text)
    is_reworded = isinstance(taught, Memory) and taught.edited_at is not None
    return not is_reworded and not removed.isdisjoint(terms(taught.text))


def unlearn_memory(
    store: RecordStore,
    change: Change,
    memory: Memory,
    turn: str,
    now: datetime,
    reword: Reword,
    by: Deleter = Deleter.USER,
) -> None:
    """Delete a memory that the turn made, and bring back what it superseded. Or weaken it."""
    if memory.source.turn != turn:
        change.put(_without_repeat(memory, turn, now, reword))
        return
    change.delete(memory.id, by=by)
    revive_predecessors(store, change, memory)


def revive_predecessors(store: RecordStore, change: Change, memory: Memory) -> None:
    state = State.SUPERSEDED if memory.superseded_by else State.LIVE
    for old in store.grouped(by_successor, Memory)[memory.id]:
        change.update(old, state=state, superseded_by=memory.superseded_by)
        drop_remainders(change, old)


def unlearn_convention(
    change: Change, convention: Convention, turn: str, by: Deleter = Deleter.USER
) -> None:
    if kept := tuple(signal for signal in convention.signals if signal.source.turn != turn):
        change.update(convention, signals=kept)
    else:
        change.delete(convention.id, by=by)


def _without_repeat(memory: Memory, turn: str, now: datetime, reword: Reword) -> Memory:
    repeats = tuple(each for each in memory.repeats if each.turn != turn)
    weaker = structs.replace(memory, repeats=repeats, importance=max(memory.importance - 1, 1))
    text = reword(memory, turn)
    return weaker if text == memory.text else structs.replace(weaker, text=text, edited_at=now)
