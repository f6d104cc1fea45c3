"""Figures about one profile's memory."""

from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import attrgetter

from keepsake.model.levels import Level
from keepsake.model.records import Category, Memory

_POINTS_IN_TIME = 30
_SHORTEST_SPAN = timedelta(days=7)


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
