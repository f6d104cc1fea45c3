"""Long work on the one thread that also answers the page."""

import asyncio
import gc
import sys
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

OnProgress: TypeAlias = Callable[[float], None]

# How long work may keep the event loop from a click on Cancel.
_SLICE_SECONDS = 0.04


@contextmanager
def collector_paused() -> Iterator[None]:
    """Python 3.14's would walk a growing list of records again and again, in quadratic time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def start_at_once(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    """A task that does not wait for the event loop, whose every turn is a message in a browser."""
    if sys.version_info >= (3, 12):
        return asyncio.Task(work, loop=asyncio.get_running_loop(), eager_start=True)
    return asyncio.create_task(work)


class Pace:
    def __init__(self, on_progress: OnProgress | None = None) -> None:
        self._on_progress = on_progress
        self._paused_at = time.monotonic()

    async def step(self, progress: float = 0.0) -> None:
        """Let other tasks run, if they have waited long enough."""
        if time.monotonic() - self._paused_at > _SLICE_SECONDS:
            if self._on_progress:
                self._on_progress(progress)
            await asyncio.sleep(0)
            self._paused_at = time.monotonic()
