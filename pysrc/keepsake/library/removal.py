"""How far each kind of removal reaches."""

from collections.abc import Callable, Collection, Container, Iterable, Iterator

from msgspec import structs

from keepsake.library.groupings import by_successor
from keepsake.memory import privacy
from keepsake.memory.records import (
    Chat,
    Convention,
    Document,
    Memory,
    Message,
    Role,
    Source,
    State,
    owner_of,
)
from keepsake.memory.scopes import Place
from keepsake.vault.change import Change
from keepsake.vault.ledger import Ledger


def with_history(ledger: Ledger, memories: Iterable[Memory]) -> list[Memory]:
    """These memories and all that they superseded, however long ago."""
    replaced = ledger.grouped(by_successor, Memory)
    found: dict[str, Memory] = {}
    waiting = list(memories)
    while waiting:
        memory = waiting.pop()
        if memory.id not in found:
            found[memory.id] = memory
            earlier = replaced[memory.id]
            waiting += [each for each in earlier if privacy.may_combine(each, memory)]
    return list(found.values())


def leave_history(change: Change, memory: Memory) -> None:
    """A history shares its memory's level and place, so a version that differs is archived."""
    change.update(memory, state=State.ARCHIVED, superseded_by=None)


async def delete_memories(ledger: Ledger, change: Change, memories: Iterable[Memory]) -> None:
    doomed = with_history(ledger, memories)
    for memory in doomed:
        change.delete(memory.id)
    await retire_origins(ledger, change, doomed)


async def retire_origins(
    ledger: Ledger, change: Change, memories: Collection[Memory], *, spared: Container[str] = ()
) -> None:
    """Stop the words that these came from being told: by their turns, or by any quote of them.

    One sentence can teach several things, and each of those quotes all of it. The memories
    whose ids are `spared` keep their quotes.
    """
    await retire_turns(ledger, change, [turn for memory in memories for turn in memory.turns])
    quotes = {each.quote for memory in memories for each in _sources(memory)} - {""}
    if quotes:
        _clear_sources(change, lambda source: source.quote in quotes, spared, quote="")


async def delete_conventions(
    ledger: Ledger, change: Change, conventions: Collection[Convention]
) -> None:
    """The turns that asked for them are no longer recalled, or they would go on asking."""
    await retire_turns(ledger, change, turns_asking_for(conventions))
    for convention in conventions:
        change.delete(convention.id)


def turns_asking_for(conventions: Iterable[Convention]) -> list[str]:
    return [
        signal.source.turn
        for convention in conventions
        for signal in convention.signals
        if signal.accepted and signal.source.quote and signal.source.turn
    ]


async def retire_turns(ledger: Ledger, change: Change, turn_ids: Collection[str]) -> None:
    """Keep turns in their chats but out of recall and learning, with the replies that echo them."""
    chats = {chat for chat in map(owner_of, turn_ids) if chat}
    if not chats:
        return
    await ledger.load(chats)
    for turn in with_replies(change.owned(Message, chats), set(turn_ids)):
        change.update(turn, searchable=False)


def with_replies(turns: Iterable[Message], chosen: set[str]) -> Iterator[Message]:
    """The chosen turns, each with the assistant's turns that follow it."""
    answered_chat = None
    for turn in sorted(turns, key=lambda each: (each.chat, each.position)):
        is_reply = turn.chat == answered_chat and turn.role is Role.ASSISTANT
        answered_chat = turn.chat if turn.id in chosen or is_reply else None
        if answered_chat:
            yield turn


def outdates_turns(before: Memory, after: Memory) -> bool:
    """Whether a memory's turns would go on telling its old text, or telling it at its old level."""
    return after.text != before.text or after.level > before.level


async def clear(ledger: Ledger, change: Change, place: Place) -> None:
    """Remove a place's memories, conventions, documents and searchable turns. Chats stay."""
    await delete_memories(
        ledger, change, [each for each in ledger.all(Memory) if place.contains(each.place)]
    )
    others: list[Convention | Document] = [*ledger.all(Convention), *ledger.all(Document)]
    for record in others:
        if place.contains(record.place):
            change.delete(record.id)
    chats = [chat for chat in ledger.all(Chat) if place.contains(chat.place)]
    # A recorded conversation exists only to be searched.
    delete_chats(ledger, change, [chat for chat in chats if chat.external_id is not None])
    kept = [chat for chat in chats if chat.external_id is None]
    await ledger.load(chat.id for chat in kept)
    for chat in kept:
        change.update(chat, unlearned_from=None)
        for turn in ledger.owned(Message, chat.id):
            change.update(turn, searchable=False)


def delete_chats(ledger: Ledger, change: Change, chats: Iterable[Chat]) -> None:
    """Remove chats, their turns and every quote of them. Memories and conventions stay."""
    doomed = {chat.id for chat in chats}
    for chat in doomed:
        change.delete(chat)
    remove_quotes(change, doomed)


def remove_quotes(change: Change, chat_ids: Collection[str]) -> None:
    _clear_sources(
        change, lambda source: owner_of(source.turn or "") in chat_ids, (), quote="", turn=None
    )


def unquote_if_lowered(change: Change, before: Memory | Convention) -> None:
    """Lowering frees a record's text, but not the rest of the sentence that it was taken from."""
    after = change.get(type(before), before.id)
    if isinstance(after, Memory | Convention) and after.level < before.level:
        quotes = {source.quote for source in _sources(before)}
        _clear_sources_of(change, after, lambda source: source.quote in quotes, quote="")


def _clear_sources(
    change: Change, applies: Callable[[Source], bool], spared: Container[str], **blanks: str | None
) -> None:
    quoting: list[Memory | Convention] = [*change.all(Memory), *change.all(Convention)]
    for record in quoting:
        if record.id not in spared and any(map(applies, _sources(record))):
            _clear_sources_of(change, record, applies, **blanks)


def _clear_sources_of(
    change: Change,
    record: Memory | Convention,
    applies: Callable[[Source], bool],
    **blanks: str | None,
) -> None:
    def cleared(source: Source) -> Source:
        return structs.replace(source, **blanks) if applies(source) else source

    if isinstance(record, Memory):
        repeats = tuple(each for each in map(cleared, record.repeats) if each.turn or each.quote)
        change.update(record, source=cleared(record.source), repeats=repeats)
    else:
        signals = (structs.replace(each, source=cleared(each.source)) for each in record.signals)
        change.update(record, signals=tuple(signals))


def _sources(record: Memory | Convention) -> list[Source]:
    if isinstance(record, Memory):
        return [record.source, *record.repeats]
    return [signal.source for signal in record.signals]
