"""Numbers a chat's turns again after two devices have each continued it from the same turn.

Each device's turns stay together, and the device that began first comes first.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from keepsake.model.records import Message, turn_mark
from keepsake.storage.change import Change
from keepsake.storage.entries import Entry
from keepsake.storage.stamps import device_of


def order_turns(change: Change, incoming: Iterable[Entry]) -> None:
    chats = {entry.record.chat for entry in incoming if isinstance(entry.record, Message)}
    by_chat = defaultdict(list)
    for turn in change.owned(Message, chats):
        by_chat[turn.chat].append(turn)
    for turns in by_chat.values():
        if _are_out_of_order(turns):
            _renumber(change, turns)


def _are_out_of_order(turns: list[Message]) -> bool:
    positions = {turn_mark(turn.id): turn.position for turn in turns}
    return len({turn.position for turn in turns}) < len(turns) or any(
        positions.get(turn.follows, -1) >= turn.position for turn in turns
    )


def _renumber(change: Change, turns: list[Message]) -> None:
    stamps = {turn.id: entry.clock for turn in turns if (entry := change.entry(turn.id))}
    followers = defaultdict(list)
    for turn, before in _predecessors(turns, stamps):
        followers[before].append(turn)
    waiting = [(turn, "") for turn in reversed(followers[""])]
    position = -1
    while waiting:
        turn, before = waiting.pop()
        position += 1
        # An inferred predecessor is stored, as the new positions would suggest another.
        change.update(turn, position=position, follows=turn.follows or before)
        mark = turn_mark(turn.id)
        waiting += [(each, mark) for each in reversed(followers.pop(mark, []))]


def _predecessors(turns: list[Message], stamps: Mapping[str, str]) -> Iterator[tuple[Message, str]]:
    """Each turn, oldest first, with the mark of the older turn that it came after.

    A recorded turn names none, and the one that a turn names may be deleted. Then it is the turn
    at the nearest position below, if possible from the same device.
    """
    older: set[str] = set()
    positions: list[int] = []
    by_position: dict[int, dict[str, str]] = {}
    for turn in sorted(turns, key=lambda each: stamps[each.id]):
        device, mark = device_of(stamps[turn.id]), turn_mark(turn.id)
        below = bisect_left(positions, turn.position)
        if turn.follows in older:
            yield turn, turn.follows
        elif below:
            by_device = by_position[positions[below - 1]]
            yield turn, by_device.get(device) or next(reversed(by_device.values()))
        else:
            yield turn, ""
        older.add(mark)
        if turn.position not in by_position:
            positions.insert(below, turn.position)
        by_position.setdefault(turn.position, {})[device] = mark
