"""The lists of memories that the page shows and searches, kept from one redraw to the next."""

import re
from bisect import bisect_left, insort
from collections.abc import Collection, Iterable
from datetime import datetime
from unicodedata import normalize

from keepsake.memories.statistics import Tally
from keepsake.model.records import Memory, State
from keepsake.model.scopes import Place
from keepsake.storage.views import IncrementalView

_ACCENT = re.compile("[\u0300-\u036f]")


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
    """Lasts as long as its shard, so a change to one memory costs the next search little."""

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
