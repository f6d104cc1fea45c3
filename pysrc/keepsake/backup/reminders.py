"""When to remind the user to make a backup."""

from bisect import bisect_left, bisect_right
from datetime import datetime, timedelta
from enum import StrEnum

from keepsake.core import Core
from keepsake.model.records import Chat, Document, Memory
from keepsake.storage.shard import CATALOG, MEMORIES
from keepsake.storage.stamps import time_of

OVERDUE_AFTER = timedelta(days=14)
POSTPONEMENT = timedelta(days=14)
# Safari erases a site's storage after seven days without a visit.
_OVERDUE_IF_EVICTABLE = timedelta(days=3)
_KEPT = (Memory, Document, Chat)


class Reminder(StrEnum):
    OVERDUE = "overdue"
    EVICTABLE = "evictable"


class Reminders:
    """Only what was written before this visit counts, so a first visit gets no reminder."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._opened_at = core.now()
        self._oldest_since: dict[datetime | None, datetime | None] = {}

    def due(self, *, evictable: bool) -> Reminder | None:
        settings, now = self._core.settings, self._core.now()
        if settings.backup_postponed_until and now < settings.backup_postponed_until:
            return None
        last = settings.backed_up_at
        if last not in self._oldest_since:
            self._oldest_since[last] = self._oldest_write_since(last)
        oldest = self._oldest_since[last]
        if oldest is None:
            return None
        if evictable and (last is None or now - oldest >= _OVERDUE_IF_EVICTABLE):
            return Reminder.EVICTABLE
        return Reminder.OVERDUE if now - oldest >= OVERDUE_AFTER else None

    async def postpone(self) -> None:
        until = self._core.now() + POSTPONEMENT
        async with self._core.store.change() as change:
            change.update(self._core.settings, backup_postponed_until=until)

    def _oldest_write_since(self, backed_up_at: datetime | None) -> datetime | None:
        store = self._core.store
        entries = (*store.entries(MEMORIES), *store.entries(CATALOG))
        stamps = sorted(each.latest_clock for each in entries if isinstance(each.record, _KEPT))
        saved = bisect_right(stamps, backed_up_at, key=time_of) if backed_up_at else 0
        earlier = bisect_left(stamps, self._opened_at, key=time_of)
        return time_of(stamps[saved]) if saved < earlier else None
