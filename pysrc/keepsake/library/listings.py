"""The lists of memories that the page shows and searches, kept from one redraw to the next."""

import re
from collections.abc import Iterable
from datetime import datetime
from unicodedata import normalize

from keepsake.memory.records import Memory, State
from keepsake.memory.scopes import Place

_ACCENT = re.compile("[\u0300-\u036f]")


def newest_first(memories: list[Memory]) -> list[Memory]:
    return sorted(memories, key=lambda memory: memory.last_said_at, reverse=True)


def plain(text: str) -> str:
    return text.lower() if text.isascii() else _ACCENT.sub("", normalize("NFKD", text.casefold()))


class Listings:
    """Lists that the page asks for at every redraw, kept until a memory changes."""

    def __init__(self, memories: list[Memory]) -> None:
        self._memories = memories
        self._around: dict[tuple[Place, State], list[Memory]] = {}
        self._next_expiry: datetime | None = None

    def around(self, profile: Place, state: State, now: datetime) -> list[Memory]:
        if not self._around or (self._next_expiry and self._next_expiry <= now):
            ends = (each.expires_at for each in self._memories if each.expires_at)
            self._around, self._next_expiry = {}, min((at for at in ends if at > now), default=None)
        if (profile, state) not in self._around:
            in_state = [memory for memory in self._memories if memory.state is state]
            if state is State.LIVE:
                in_state = [
                    each for each in in_state if not (each.expires_at and each.has_expired(now))
                ]
            places = {memory.place for memory in in_state}
            near = {place for place in places if profile.contains(place) or profile.sees(place)}
            found = [memory for memory in in_state if memory.place in near]
            self._around[profile, state] = newest_first(found)
        return self._around[profile, state]


class SearchableShard:
    """Lasts as long as its shard, so a change to one memory costs the next search little."""

    def __init__(self, records: Iterable[object]) -> None:
        memories = (each for each in records if isinstance(each, Memory))
        self._texts = {each.id: plain(f"{each.text} {each.source.name}") for each in memories}
        self._words: list[str] = []
        self._found = list(self._texts)

    def having(self, words: list[str]) -> list[str]:
        """The ids of those with every word. Typing on searches only what was found so far."""
        if words != self._words:
            narrows = all(any(old in new for new in words) for old in self._words)
            found, texts = self._found if narrows else list(self._texts), self._texts
            for word in sorted(words, key=len, reverse=True):
                found = [each for each in found if word in texts[each]]
            self._words, self._found = words, found
        return self._found
