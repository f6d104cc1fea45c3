"""Syncs whenever this vault or the relay changes."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from keepsake.errors import KeepsakeError, ServiceError
from keepsake.sync.engine import Engine
from keepsake.vault.ledger import Ledger

# One action often makes several commits, and they can travel together.
_GATHER_SECONDS = 0.05
_FIRST_RETRY_SECONDS = 0.25
_LONGEST_RETRY_SECONDS = 8
_BACKGROUND_SECONDS = 30


class Live:
    def __init__(self, ledger: Ledger, engine: Engine, sync: Callable[[], Awaitable[None]]) -> None:
        self._ledger = ledger
        self._engine = engine
        self._sync = sync
        self._due = asyncio.Event()
        self._restarted = asyncio.Event()
        self._in_background = False
        ledger.on_update.append(self._due.set)

    def restart(self) -> None:
        """Sync now, and listen to the relay afresh."""
        self._due.set()
        self._restarted.set()

    def set_background(self, in_background: bool) -> None:
        """A browser has six connections to a server, so hidden tabs must not each hold one."""
        if in_background != self._in_background:
            self._in_background = in_background
            self.restart()

    async def run(self) -> None:
        """Never returns. Failures are retried; `Syncing.status` tells of them."""
        self._due.set()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._sync_when_due())
            while True:
                self._restarted.clear()
                listening = tasks.create_task(self._listen())
                await self._restarted.wait()
                listening.cancel()

    async def _sync_when_due(self) -> None:
        pause = _FIRST_RETRY_SECONDS
        while await self._due.wait():
            await asyncio.sleep(_GATHER_SECONDS)
            self._due.clear()
            if not (self._engine.state.exists or self._engine.state.link):
                continue
            try:
                await self._sync()
                pause = _FIRST_RETRY_SECONDS
            except KeepsakeError:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._due.wait(), pause)
                pause = min(pause * 2, _LONGEST_RETRY_SECONDS)
                self._due.set()

    async def _listen(self) -> None:
        seen, pause = 0, _FIRST_RETRY_SECONDS
        while link := self._engine.state.link:
            if self._in_background:
                await asyncio.sleep(_BACKGROUND_SECONDS)
            else:
                try:
                    seen = await self._engine.relay(link).wait(seen)
                    pause = _FIRST_RETRY_SECONDS
                except ServiceError:
                    await asyncio.sleep(pause)
                    seen, pause = 0, min(pause * 2, _LONGEST_RETRY_SECONDS)
            self._due.set()
