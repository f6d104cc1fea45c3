"""How far each kind of removal reaches."""

from collections.abc import Callable, Collection, Container, Iterable
from functools import partial

from msgspec import structs

from keepsake.index.items import Kind
from keepsake.language import attributes, restates
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.lineage import WHOLE_TURN, Taught, sources_of, teaching_words
from keepsake.model.records import (
    Chat,
    Convention,
    Document,
    Memory,
    Message,
    Origin,
    Role,
    Source,
    State,
    owner_of,
)
from keepsake.model.scopes import Place
from keepsake.storage.change import Change
from keepsake.storage.groupings import by_product, by_successor
from keepsake.storage.quoted_context import drop_context, gives_away
from keepsake.storage.record_store import RecordStore
from keepsake.storage.searchable import AccessGroup

_MOST_IMPORTED_ORIGINS = 500
_OWN_PRODUCT = "Keepsake"


def with_history(store: RecordStore, memories: Iterable[Memory]) -> list[Memory]:
    """These memories and all that they superseded, however long ago."""
    replaced = store.grouped(by_successor, Memory)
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
    """Take a version out of its history, and archive it. A history has one level and place."""
    change.update(memory, state=State.ARCHIVED, superseded_by=None)


async def delete_memories(store: RecordStore, change: Change, memories: Iterable[Memory]) -> None:
    doomed = with_history(store, memories)
    for memory in doomed:
        change.delete(memory.id)
    await take_back_origins(store, change, [*doomed, *delete_wholes(store, change, doomed)])


def wholes_of(change: Change, memories: Iterable[Memory]) -> list[Memory]:
    """The replaced memories of which these are what stayed true. Each still says them."""
    found: dict[str, Memory] = {}
    waiting = [each for memory in memories for each in memory.derived_from]
    while waiting:
        whole = change.get(Memory, waiting.pop())
        if whole and whole.state is not State.LIVE and whole.id not in found:
            found[whole.id] = whole
            waiting += whole.derived_from
    return list(found.values())


def delete_wholes(store: RecordStore, change: Change, memories: Iterable[Memory]) -> list[Memory]:
    wholes = wholes_of(change, memories)
    for whole in wholes:
        pass_on_history(store, change, whole)
        change.delete(whole.id)
    return wholes


def pass_on_history(store: RecordStore, change: Change, leaving: Memory) -> None:
    """Give what a memory replaced to its successor, as it leaves that one's history."""
    successor = (change.get(Memory, leaving.id) or leaving).superseded_by
    for earlier in with_history(store, [leaving])[1:]:
        current = change.get(Memory, earlier.id)
        if current and current.superseded_by == leaving.id:
            change.update(current, superseded_by=successor)


async def take_back_origins(
    store: RecordStore, change: Change, memories: Collection[Memory]
) -> None:
    """Take back the words that taught these, as they are deleted or reworded."""
    for memory in await with_imported_origins(store, memories):
        await take_back(store, change, memory.turns, memory)
    unquote(change, memories)


def unquote(change: Change, memories: Collection[Memory], *, spared: Container[str] = ()) -> None:
    """Remove every quote of the words that taught these, but from the memories that are `spared`.

    One sentence can teach several things, and each of those quotes all of it.
    """
    quotes = {each.quote for memory in memories for each in sources_of(memory)} - {""}
    if quotes:
        _clear_sources(change, lambda source: source.quote in quotes, spared, quote="")
    if memories:
        drop_context(change, partial(gives_away, memories), spared)


async def delete_conventions(
    store: RecordStore, change: Change, conventions: Collection[Convention]
) -> None:
    """Delete them, and take back the turns that asked for them, which a model would still obey."""
    for convention in conventions:
        asking = (each for each in convention.signals if each.accepted and each.source.quote)
        turns = [signal.source.turn for signal in asking if signal.source.turn]
        await take_back(store, change, turns, convention)
        if not change.is_deleted(convention.id):
            change.delete(convention.id)


async def take_back(
    store: RecordStore, change: Change, turn_ids: Collection[str], taught: Taught | None = None
) -> None:
    """Note on turns that they, or their words that taught something, are taken back for good.

    The lineage rule reads that note, and withholds whatever repeats those words.
    """
    await store.load(filter(None, map(owner_of, turn_ids)))
    for turn in filter(None, (change.get(Message, each) for each in turn_ids)):
        words = teaching_words(taught, turn) if taught else [turn.text]
        notes = (WHOLE_TURN if each == turn.text else each for each in words)
        taken_back = tuple(dict.fromkeys([*turn.taken_back, *notes]))
        change.update(turn, taken_back=taken_back, searchable=False)
    if turn_ids and taught is None:
        drop_context(change, lambda source: source.turn in turn_ids)


async def with_imported_origins(store: RecordStore, memories: Collection[Memory]) -> list[Memory]:
    """The memories, each imported one with the turns of its product's conversations that say it.

    An export does not say which turns taught a memory, or which replies repeated it.
    """
    found = []
    chats = store.grouped(by_product, Chat)
    groups: dict[tuple[str | None, Place], frozenset[str]] = {}
    for memory in memories:
        source = memory.source
        is_untraced = source.origin is Origin.IMPORT and not memory.is_from_history
        product = (_OWN_PRODUCT if source.original else source.name) if is_untraced else None
        if (key := (product, memory.place)) not in groups:
            ids = [chat.id for chat in chats[product or ""] if chat.place.overlaps(memory.place)]
            await store.load(ids)
            groups[key] = frozenset(
                AccessGroup(Kind.TURN, chat, level).key for chat in ids for level in Level
            )
        turns = _turns_saying(store, memory, groups[key]) if groups[key] else []
        origins = (Source(Origin.IMPORT, turn=turn) for turn in turns if turn not in memory.turns)
        found.append(structs.replace(memory, repeats=(*memory.repeats, *origins)))
    return found


def _turns_saying(store: RecordStore, memory: Memory, groups: frozenset[str]) -> list[str]:
    found = store.index.keyword_search(memory.text, groups, _MOST_IMPORTED_ORIGINS)
    turns = (store.require(Message, each) for each in found)
    return [
        turn.id
        for turn in turns
        if restates(turn.text, memory.text)
        or (turn.role is Role.ASSISTANT and attributes(turn.text, memory.text))
    ]


async def clear(store: RecordStore, change: Change, place: Place) -> None:
    """Remove a place's memories, conventions, documents and searchable turns. Chats stay."""
    change.outdate_all_damage()
    await delete_memories(
        store, change, [each for each in store.all(Memory) if place.contains(each.place)]
    )
    others: list[Convention | Document] = [*store.all(Convention), *store.all(Document)]
    for record in others:
        if place.contains(record.place):
            change.delete(record.id)
    chats = [chat for chat in store.all(Chat) if place.contains(chat.place)]
    # A recorded conversation exists only to be searched.
    delete_chats(store, change, [chat for chat in chats if chat.external_id is not None])
    kept = [chat for chat in chats if chat.external_id is None]
    await store.load(chat.id for chat in kept)
    for chat in kept:
        change.update(chat, unlearned_from=None)
        for turn in store.owned(Message, chat.id):
            change.update(turn, searchable=False)


def delete_chats(store: RecordStore, change: Change, chats: Iterable[Chat]) -> None:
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
    """Drop a lowered record's quotes: the rest of the quoted sentence was not lowered."""
    after = change.get(type(before), before.id)
    if isinstance(after, Memory | Convention) and privacy.is_above(before.level, after.level):
        quotes = {source.quote for source in sources_of(before)}
        _clear_sources_of(change, after, lambda source: source.quote in quotes, quote="")


def _clear_sources(
    change: Change, applies: Callable[[Source], bool], spared: Container[str], **blanks: str | None
) -> None:
    quoting: list[Memory | Convention] = [*change.all(Memory), *change.all(Convention)]
    for record in quoting:
        if record.id not in spared and any(map(applies, sources_of(record))):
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
