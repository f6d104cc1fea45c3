"""Figures about one profile's memory, and about what its chats have sent."""

from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from operator import attrgetter

from keepsake.model.levels import Level
from keepsake.model.receipts import Purpose, Transfer
from keepsake.model.records import Category, Chat, Memory, Message
from keepsake.model.scopes import Place, Scope
from keepsake.storage.record_store import RecordStore
from keepsake.storage.shard import Shard

_POINTS_IN_TIME = 30
_SHORTEST_SPAN = timedelta(days=7)
_WITH_MEMORY = (Purpose.REPLY, Purpose.MERGING)


@dataclass(frozen=True)
class Holdings:
    since: datetime
    over_time: list[int]
    """How many of today's memories had been said, at even steps from `since` to now."""
    by_category: list[tuple[Category, int]]
    by_level: list[tuple[Level, int]]


class Tally:
    """Counts of some memories, which follow each one that comes or goes."""

    def __init__(self, memories: Sequence[Memory]) -> None:
        self._times = sorted(map(attrgetter("said_at"), memories))
        self._levels = Counter(map(attrgetter("level"), memories))
        self._categories = Counter(map(attrgetter("category"), memories))

    def replace(self, leaving: Sequence[Memory], coming: Sequence[Memory]) -> None:
        for memory in leaving:
            del self._times[bisect_left(self._times, memory.said_at)]
            self._levels[memory.level] -= 1
            self._categories[memory.category] -= 1
        for memory in coming:
            insort(self._times, memory.said_at)
            self._levels[memory.level] += 1
            self._categories[memory.category] += 1

    def holdings(self, now: datetime) -> Holdings:
        times = self._times
        start = min([now - _SHORTEST_SPAN, *times[:1]]).astimezone(now.tzinfo)
        step = (now - start) / _POINTS_IN_TIME
        counts = [bisect_right(times, start + point * step) for point in range(_POINTS_IN_TIME)]
        return Holdings(
            start,
            [*counts, len(times)],
            (+self._categories).most_common(),
            [(level, self._levels[level]) for level in Level],
        )


@dataclass
class Traffic:
    """What one recipient was sent."""

    recipient: str
    requests: int = 0
    texts: set[str] = field(default_factory=set)
    """The ids of the recalled texts among it."""


_Sent = tuple[Transfer, tuple[str, ...]]


def chats_with_receipts(store: RecordStore, place: Place) -> list[str]:
    """The ids of a profile's chats that were held here. Imported ones sent nothing."""
    profile = place.widened(Scope.PERSONAL)
    held_here = (chat for chat in store.all(Chat) if chat.external_id is None)
    return [chat.id for chat in held_here if profile.contains(chat.place)]


def traffic(store: RecordStore, place: Place) -> list[Traffic]:
    """From the receipts of a profile's loaded chats, so without Incognito and deleted ones."""
    by_recipient: dict[str, Traffic] = {}
    for chat_id in chats_with_receipts(store, place):
        for transfer, used in _sent(store.shards(chat_id).values()):
            sent = by_recipient.setdefault(transfer.recipient, Traffic(transfer.recipient))
            sent.requests += 1
            sent.texts.update(used)
    return sorted(by_recipient.values(), key=lambda each: each.requests, reverse=True)


def _sent(shards: Iterable[Shard]) -> Iterable[_Sent]:
    for shard in shards:
        yield from shard.views.get(_sent_from, partial(_sent_from, shard))


def _sent_from(shard: Shard) -> list[_Sent]:
    return [
        (transfer, tuple(use.id for use in attempt.used if transfer.purpose in _WITH_MEMORY))
        for entry in shard.entries.values()
        if isinstance(entry.record, Message)
        for attempt in entry.record.attempts
        for transfer in attempt.transfers
    ]
