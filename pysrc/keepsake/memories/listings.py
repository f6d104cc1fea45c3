"""The lists and counts of memories that the page shows, kept from one redraw to the next."""

import re
from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import attrgetter
from unicodedata import normalize

from keepsake.model.levels import Level
from keepsake.model.records import Category, Memory, State
from keepsake.model.scopes import Place
from keepsake.storage.views import IncrementalView

_ACCENT = re.compile("[\u0300-\u036f]")
_POINTS_IN_TIME = 30
_SHORTEST_SPAN = timedelta(days=7)


@dataclass(frozen=True)
class MemoryStats:
    since: datetime
    over_time: list[int]
    """How many of today's memories had been said, at even steps from `since` to now."""
    by_category: list[tuple[Category, int]]
    by_level: list[tuple[Level, int]]


class Tally:
    """Counts of memories by time, level and category, updated as memories come and go."""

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

    def stats(self, now: datetime) -> MemoryStats:
        times = self._times
        start = min([now - _SHORTEST_SPAN, *times[:1]]).astimezone(now.tzinfo)
        step = (now - start) / _POINTS_IN_TIME
        counts = [bisect_right(times, start + point * step) for point in range(_POINTS_IN_TIME)]
        return MemoryStats(
            start,
            [*counts, len(times)],
            (+self._categories).most_common(),
            [(level, self._levels[level]) for level in Level],
        )


def newest_first(memories: list[Memory]) -> list[Memory]:
    return sorted(memories, key=lambda memory: memory.last_said_at, reverse=True)


def plain(text: str) -> str:
    return text.lower() if text.isascii() else _ACCENT.sub("", normalize("NFKD", text.casefold()))


class Listings(IncrementalView):
    """A listing for each profile and state that was asked for."""

    def __init__(self, memories: Collection[Memory]) -> None:
        self._memories = memories
        self._lists: dict[tuple[Place, State], Listing] = {}

    def around(self, profile: Place, state: State, now: datetime) -> "Listing":
        listing = self._lists.get((profile, state))
        if listing is None or (listing.next_expiry and listing.next_expiry <= now):
            listing = self._lists[profile, state] = Listing(profile, state, now, self._memories)
        return listing

    def replace(self, before: Memory | None, after: Memory | None) -> None:
        for listing in self._lists.values():
            listing.replace(before, after)


class Listing:
    """`memories` is newest first. A change makes a new list, so callers may keep the old one."""

    def __init__(
        self, profile: Place, state: State, now: datetime, memories: Iterable[Memory]
    ) -> None:
        self._profile, self._state, self._made_at = profile, state, now
        self.next_expiry: datetime | None = None
        self.memories = newest_first(self._belonging(memories))
        self._await_expiry(self.memories)
        self._tally: Tally | None = None

    @property
    def tally(self) -> Tally:
        if self._tally is None:
            self._tally = Tally(self.memories)
        return self._tally

    def replace(self, before: Memory | None, after: Memory | None) -> None:
        leaving = self._belonging([before] if before else [])
        coming = self._belonging([after] if after else [])
        if not leaving and not coming:
            return
        self.memories = memories = self.memories.copy()
        self._await_expiry(coming)
        if self._tally:
            self._tally.replace(leaving, coming)
        for old in leaving:
            position = memories.index(old, bisect_left(memories, _age(old), key=_age))
            if coming and coming[0].last_said_at == old.last_said_at:
                memories[position] = coming.pop()
            else:
                del memories[position]
        for new in coming:
            insort(memories, new, key=_age)

    def _belonging(self, memories: Iterable[Memory]) -> list[Memory]:
        profile, state, now = self._profile, self._state, self._made_at
        found = [memory for memory in memories if memory.state is state]
        if state is State.LIVE:
            found = [each for each in found if not (each.expires_at and each.has_expired(now))]
        places = {memory.place for memory in found}
        near = {place for place in places if profile.overlaps(place)}
        return found if near == places else [memory for memory in found if memory.place in near]

    def _await_expiry(self, memories: list[Memory]) -> None:
        if self._state is State.LIVE:
            ends = (self.next_expiry, *(memory.expires_at for memory in memories))
            self.next_expiry = min(filter(None, ends), default=None)


def _age(memory: Memory) -> float:
    return -memory.last_said_at.timestamp()


class SearchableShard:
    """A shard's memories as plain text to search. It is cached with its shard."""

    def __init__(self, records: Iterable[object]) -> None:
        memories = (each for each in records if isinstance(each, Memory))
        self._texts = {each.id: plain(f"{each.text} {each.source.name}") for each in memories}
        self._words: list[str] = []
        self._found = list(self._texts)

    def having(self, words: list[str]) -> list[str]:
        """The ids of those with every word. A longer query searches only the last results."""
        if words != self._words:
            narrows = all(any(old in new for new in words) for old in self._words)
            found, texts = self._found if narrows else list(self._texts), self._texts
            for word in sorted(words, key=len, reverse=True):
                found = [each for each in found if word in texts[each]]
            self._words, self._found = words, found
        return self._found
