"""Sync as its owner uses it: switching it on, pairing, and keeping a vault in step."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from keepsake.core import Core
from keepsake.errors import (
    DamagedError,
    InvalidInputError,
    KeepsakeError,
    ServiceError,
    UnreachableError,
)
from keepsake.model.records import Organization, Profile
from keepsake.model.validation import MAX_NAME_LENGTH, valid_name, valid_text
from keepsake.providers.addresses import normalize_site_url
from keepsake.providers.wire import clean_key
from keepsake.storage.merge.competing_edits import CompetingEdits
from keepsake.sync.client import RelayClient
from keepsake.sync.engine import Engine, SyncReport
from keepsake.sync.group import Device
from keepsake.sync.live import Live
from keepsake.sync.membership import Membership
from keepsake.sync.pairing import PairingCode
from keepsake.sync.refetching import Refetching

_UNPAIRING_SECONDS = 15

_OnPaired = Callable[[], Awaitable[None]]


class Phase(StrEnum):
    OFF = "off"
    SYNCING = "syncing"
    SYNCED = "synced"
    OFFLINE = "offline"
    REMOVED = "removed"
    FAILED = "failed"


@dataclass(frozen=True)
class SyncStatus:
    phase: Phase = Phase.OFF
    problem: str = ""
    url: str = ""
    devices: tuple[Device, ...] = ()
    this_device: Device | None = None
    repaired_at: datetime | None = None

    @property
    def is_paired(self) -> bool:
        return self.phase not in (Phase.OFF, Phase.REMOVED)


@contextmanager
def _if_relay_is_down(consequence: str) -> Iterator[None]:
    """Reword a connection failure for an address that has worked before."""
    try:
        yield
    except UnreachableError:
        raise UnreachableError(
            f"The relay is not answering, so {consequence}. Try again when it is back."
        ) from None


class Syncing:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store
        self._engine = Engine(core)
        self._membership = Membership(core.store, core.host, self._engine)
        self._refetching = Refetching(core, self._engine)
        self._one_at_a_time = asyncio.Lock()
        self._failure: KeepsakeError | None = None
        self._has_synced = False
        self.live = Live(core.store, self._engine, self._run_if_on)
        """`await live.run()` keeps the vault in step until it is closed."""
        self.competing_edits = CompetingEdits(core.store)
        self.on_status: list[Callable[[], None]] = []

    @property
    def is_on(self) -> bool:
        return self._engine.state.exists

    @property
    def status(self) -> SyncStatus:
        """As of the last sync or `read_status`."""
        link = self._engine.state.link
        if link is None:
            return SyncStatus()
        return SyncStatus(
            Phase.REMOVED if link.refused else self._phase(),
            str(self._failure or ""),
            link.url,
            link.group.devices,
            link.identity.device,
            link.repaired_at,
        )

    async def read_status(self) -> SyncStatus:
        """Contacts no relay."""
        async with self._store.change():
            # Damaged keys leave sync off, and `vault.repairs` names them.
            with suppress(DamagedError):
                await self._engine.state.load_link()
        return self.status

    async def start(self, url: str, *, name: str = "", token: str = "") -> None:
        """Switch sync on. `token` is the operator's, for a relay that asks for one."""
        async with self._operation():
            await self._membership.require_off()
            await self._membership.create_group(
                normalize_site_url(url), self._name(name), clean_key(token)
            )
            await self._run()

    async def pair(self, code: str, *, name: str = "") -> SyncReport:
        """Join the devices that made a code. What this vault holds is merged with theirs."""
        return await self._pair(code, name, None)

    async def fill_new_vault(
        self, code: str, *, name: str = "", on_paired: _OnPaired | None = None
    ) -> None:
        """Pair a vault that was just created. If that fails, no vault is left.

        `on_paired` is awaited once it has the keys, before the other devices can hear of it.
        """
        try:
            async with self._store.change() as change:
                for starter in (*self._store.all(Organization), *self._store.all(Profile)):
                    change.delete(starter.id)
            await self._pair(code, name, on_paired)
        except (KeepsakeError, asyncio.CancelledError):
            await self._store.sealed.destroy()
            raise

    async def invite(self, url: str = "") -> str:
        """A code that pairs one device. `url` is the relay's address as that device reaches it."""
        async with self._operation():
            with _if_relay_is_down("no code was made"):
                await self._run()
                return str(await self._membership.invite(normalize_site_url(url) if url else None))

    async def run(self, *, thorough: bool = False) -> SyncReport:
        """Exchange changes. A thorough run also reads back and checks all that the relay holds."""
        async with self._operation():
            if thorough:
                await self._engine.schedule_reread()
            with _if_relay_is_down("changes wait on this device"):
                return await self._run()

    async def move(self, url: str) -> None:
        """Use another address. A relay that does not hold the vault yet is filled.

        If that fails, the old address stays.
        """
        async with self._operation():
            url, failure = normalize_site_url(url), self._failure
            old_url = (await self._engine.draft()).link.url
            await RelayClient(self._core.host.http, url).probe()
            await self._membership.move(url)
            try:
                await self._run()
            except (KeepsakeError, asyncio.CancelledError):
                await self._membership.move(old_url)
                self._failure = failure
                raise

    async def remove_device(self, device_id: str) -> None:
        """It keeps what it has, and can read nothing that is written from now on."""
        async with self._operation():
            if device_id == (await self._engine.draft()).link.identity.device.id:
                raise InvalidInputError("That is this device. Switch sync off to remove it.")
            with _if_relay_is_down("that device is still paired"):
                await self._membership.remove(device_id)
            # It is removed, whether or not the rest of the exchange gets through.
            with suppress(UnreachableError):
                await self._run()

    async def stop(self) -> bool:
        """Switch sync off here. False means that the relay was not told and still lists it."""
        async with self._operation():
            with suppress(ServiceError):
                await self._run()
            told = await self._membership.leave()
            self._failure, self._has_synced = None, False
            return told

    async def unpair_before_deletion(self) -> None:
        """Leave the other devices, if the relay answers soon. Nothing may hold up a deletion."""
        with suppress(KeepsakeError, TimeoutError):
            async with asyncio.timeout(_UNPAIRING_SECONDS):
                if self.is_on:
                    await self.stop()

    async def _pair(self, code: str, name: str, on_paired: _OnPaired | None) -> SyncReport:
        async with self._operation():
            await self._membership.require_off()
            await self._membership.join(PairingCode.parse(code), self._name(name))
            if on_paired:
                await on_paired()
            return await self._run()

    async def _run_if_on(self) -> None:
        async with self._operation(by_live=True):
            if self.is_on:
                await self._run()

    async def _run(self) -> SyncReport:
        try:
            await self._refetching.run()
            report = await self._engine.run()
            await self._membership.register_if_copy()
        except KeepsakeError as error:
            self._failure = error
            raise
        self._failure, self._has_synced = None, True
        return report

    @asynccontextmanager
    async def _operation(self, *, by_live: bool = False) -> AsyncIterator[None]:
        async with self._one_at_a_time:
            await self._refetching.prepare()
            await self.read_status()
            try:
                yield
            finally:
                with suppress(KeepsakeError):
                    await self.read_status()
                for listener in self.on_status:
                    listener()
                if not by_live:
                    self.live.wake()

    def _phase(self) -> Phase:
        if self._failure:
            return Phase.OFFLINE if isinstance(self._failure, UnreachableError) else Phase.FAILED
        return Phase.SYNCED if self._has_synced else Phase.SYNCING

    def _name(self, typed: str) -> str:
        name = valid_text(typed, "name", MAX_NAME_LENGTH, may_be_empty=True)
        return valid_name(name or self._core.host.device_name)
