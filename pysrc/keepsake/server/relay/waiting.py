"""The long polls that are open on this instance."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager


class Waiting:
    def __init__(self) -> None:
        self._events: dict[str, set[asyncio.Event]] = {}

    def count(self, vault: str) -> int:
        return len(self._events.get(vault, ()))

    @contextmanager
    def on(self, vault: str) -> Iterator[asyncio.Event]:
        event = asyncio.Event()
        events = self._events.setdefault(vault, set())
        events.add(event)
        try:
            yield event
        finally:
            events.remove(event)
            if not events:
                del self._events[vault]

    def wake(self, vault: str | None) -> None:
        """None wakes them all."""
        for name in self._events if vault is None else [vault]:
            for event in self._events.get(name, ()):
                event.set()
