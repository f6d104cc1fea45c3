"""A hybrid logical clock, whose stamps sort as strings."""

import re
import secrets
from collections.abc import Iterable
from datetime import UTC, datetime

from keepsake.ports import Clock

_COUNTER_BITS = 16
# The leading zero keeps a stamp's time within the calendar, and leaves room for later stamps.
_STAMP = re.compile(r"0[0-9a-f]{15}-[0-9a-f]+")


def are_stamps(texts: Iterable[str]) -> bool:
    return all(map(_STAMP.fullmatch, texts))


def time_of(stamp: str) -> datetime:
    milliseconds = int(stamp.partition("-")[0], 16) >> _COUNTER_BITS
    return datetime.fromtimestamp(milliseconds / 1000, UTC)


def device_of(stamp: str) -> str:
    return stamp.partition("-")[2]


def first_stamp_at(time: datetime) -> str:
    """No stamp that is given at this time or later sorts before it."""
    return f"{_tick(time):016x}-0"


def _tick(time: datetime) -> int:
    return int(time.timestamp() * 1000) << _COUNTER_BITS


class Stamper:
    """Gives stamps that follow the wall clock, yet come after every stamp seen so far."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        # A new name at every opening makes a copied vault a device of its own.
        self._device = secrets.token_hex(4)
        self.latest = "0-0"

    def observe(self, stamp: str) -> None:
        self.latest = max(self.latest, stamp)

    def next(self) -> str:
        tick = max(_tick(self._clock.now()), int(self.latest.partition("-")[0], 16) + 1)
        self.latest = f"{tick:016x}-{self._device}"
        return self.latest
