"""Archives the memories that one device made from something while another took that back.

What the user knew of and left alone must stay, so only the relay can tell the two apart. The device
that syncs second holds one side unsent as the other arrives. Archiving lets the user disagree.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple, Protocol

from keepsake.language import may_repeat
from keepsake.model.lineage import EDIT_MARK, WHOLE_TURN
from keepsake.model.records import Memory, Message, State, owner_of
from keepsake.storage.change import Change
from keepsake.storage.entries import Deleter, Entry
from keepsake.storage.groupings import by_turn
from keepsake.storage.record_store import RecordStore


class Relayed(Protocol):
    """What the relay is known to hold."""

    def has(self, record_id: str) -> bool: ...

    def has_version(self, entry: Entry) -> bool: ...


class _Withdrawal(NamedTuple):
    source: str
    """The id of a memory or a turn."""
    words: str = WHOLE_TURN


async def follow_withdrawals(
    store: RecordStore, change: Change, incoming: Collection[Entry], relayed: Relayed
) -> None:
    found = [
        *await _arrived_too_late(store, change, incoming, relayed),
        *_unsent_too_long(store, change, incoming, relayed),
    ]
    if not found:
        return
    ids = {memory.id for memory in found}
    # A twin that the other device made too, and kept, shows that it was not meant.
    others = (each for each in change.all(Memory) if each.id not in ids and not each.forgotten)
    kept = {(each.source.turn, each.text) for each in others}
    for memory in found:
        if (memory.source.turn, memory.text) not in kept:
            change.update(memory, state=State.ARCHIVED, forgotten=True)


async def _arrived_too_late(
    store: RecordStore, change: Change, incoming: Iterable[Entry], relayed: Relayed
) -> list[Memory]:
    """Other devices' memories, made from what this one took back."""
    if store.damaged:
        # What arrives may then be what this device once had.
        return []
    new = (change.get(Memory, each.id) for each in incoming if store.entry(each.id) is None)
    arrived = [memory for memory in new if memory]
    turns = {turn for memory in arrived for turn in memory.turns}
    await store.load(filter(None, map(owner_of, turns)))
    taught = store.grouped(by_turn, Memory)
    sources = turns.union(
        (whole for memory in arrived for whole in memory.derived_from),
        (memory.id for turn in turns for memory in taught[turn]),
    )
    ours = [
        withdrawal
        for entry in filter(None, map(store.entry, sources))
        for withdrawal in _withdrawals_in(entry)
        if not relayed.has_version(entry)
    ]
    return _made_from(change, arrived, ours, lambda each: store.entry(each) is None)


def _unsent_too_long(
    store: RecordStore, change: Change, incoming: Iterable[Entry], relayed: Relayed
) -> list[Memory]:
    """This device's memories, made from what another took back."""
    theirs = [
        withdrawal
        for entry in incoming
        for withdrawal in _withdrawals_in(entry)
        if withdrawal not in _withdrawals_in(store.entry(entry.id))
    ]
    held = change.all(Memory) if theirs else ()
    return _made_from(change, held, theirs, lambda each: not relayed.has(each))


def _withdrawals_in(entry: Entry | None) -> Iterator[_Withdrawal]:
    match entry and entry.record:
        case Message() as turn:
            # What an edit took back is undone by `follow_edit`.
            notes = (each for each in turn.taken_back if not each.startswith(EDIT_MARK))
            yield from (_Withdrawal(turn.id, each) for each in notes)
        case Memory(forgotten=True) as memory:
            yield _Withdrawal(memory.id)
            yield from (_Withdrawal(turn, memory.text) for turn in memory.turns)
    if entry and entry.deleted_by is Deleter.USER:
        yield _Withdrawal(entry.id)


def _made_from(
    change: Change,
    memories: Iterable[Memory],
    withdrawals: Iterable[_Withdrawal],
    is_unseen: Callable[[str], bool],
) -> list[Memory]:
    """The live ones that may repeat what was taken back, by a device that had not seen them."""
    taken_back = defaultdict(list)
    for source, words in withdrawals:
        taken_back[source].append(words)

    def repeats(memory: Memory, source: str) -> bool:
        said = f"{memory.text}\n{memory.source.quote}"
        return any(each == WHOLE_TURN or may_repeat(said, each) for each in taken_back[source])

    def is_withdrawn(memory: Memory) -> bool:
        # A remainder is made from the memory that it is left of, and not from that one's turns.
        seen = set()
        while memory.id not in seen:
            seen.add(memory.id)
            sources = memory.derived_from or memory.turns
            if sources and all(each in taken_back and repeats(memory, each) for each in sources):
                return is_unseen(memory.id)
            memory = change.get(Memory, next(iter(memory.derived_from), None)) or memory
        return False

    return [each for each in memories if each.state is State.LIVE and is_withdrawn(each)]
