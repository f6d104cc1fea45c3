"""The time, in the browser's zone."""

from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from keepsake.hosts.browser.bridge import bridge


class BrowserClock:
    def __init__(self) -> None:
        self._zone = _local_zone()

    def now(self) -> datetime:
        return datetime.now(self._zone)


def _local_zone() -> tzinfo:
    try:
        return ZoneInfo(bridge.timeZone())
    except ZoneInfoNotFoundError:
        # Only the browser's own zone is installed, and only if the build knew it.
        return timezone(timedelta(minutes=bridge.utcOffsetMinutes()))
