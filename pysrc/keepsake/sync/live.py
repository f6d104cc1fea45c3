"""Syncs whenever this vault or the relay changes."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from keepsake.errors import KeepsakeError, LockedError, ServiceError
from keepsake.storage.record_store import RecordStore
from keepsake.sync.client import RelayClient
from keepsake.sync.engine import Engine

# One action often makes several commits, and they can travel together.
_GATHER_SECONDS = 0.03
_FIRST_RETRY_SECONDS = 0.25
_LONGEST_RETRY_SECONDS = 8
_REMOVED_RETRY_SECONDS = 600


class Live:
    def __init__(
        self, store: RecordStore, engine: Engine, sync: Callable[[], Awaitable[None]]
    ) -> None:
        self._engine = engine
        self._sync = sync
        self._due = asyncio.Event()
        self._may_listen = True
        self._listening: tuple[RelayClient, asyncio.Task[None]] | None = None
        store.on_update.append(self.wake)

    def wake(self) -> None:
        self._due.set()

    def set_listening(self, may_listen: bool) -> None:
        """A browser has six connections to a server, so only one tab may wait on the relay."""
        self._may_listen = may_listen
        self.wake()

    async def run(self) -> None:
        """Return when the vault is closed. Failures are retried; the status tells of them."""
        self.wake()
        try:
            with suppress(LockedError):
                await self._sync_when_due()
        finally:
            self._listen_to(None)

    async def _sync_when_due(self) -> None:
        pause = _FIRST_RETRY_SECONDS
        while await self._due.wait():
            await asyncio.sleep(_GATHER_SECONDS)
            self._due.clear()
            synced = await self._try_to_sync()
            link = self._engine.state.link
            listens = synced and self._may_listen
            self._listen_to(self._engine.relay(link) if link and listens else None)
            if synced:
                pause = _FIRST_RETRY_SECONDS
            else:
                await self._rest(_REMOVED_RETRY_SECONDS if link and link.refused else pause)
                pause = min(pause * 2, _LONGEST_RETRY_SECONDS)

    async def _try_to_sync(self) -> bool:
        try:
            if self._engine.state.exists or self._engine.state.link:
                await self._sync()
        except LockedError:
            raise
        except KeepsakeError:
            return False
        return True

    async def _rest(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._due.wait(), seconds)
        self.wake()

    def _listen_to(self, relay: RelayClient | None) -> None:
        if self._listening and self._listening[0] != relay:
            self._listening[1].cancel()
            self._listening = None
        if relay and not self._listening:
            self._listening = (relay, asyncio.create_task(self._listen(relay)))

    async def _listen(self, relay: RelayClient) -> None:
        seen, pause = 0, _FIRST_RETRY_SECONDS
        while True:
            try:
                seen, pause = await relay.wait(seen), _FIRST_RETRY_SECONDS
            except ServiceError:
                # The sync that this sets off finds out what is wrong.
                self.wake()
                await asyncio.sleep(pause)
                seen, pause = 0, min(pause * 2, _LONGEST_RETRY_SECONDS)
            else:
                self.wake()
