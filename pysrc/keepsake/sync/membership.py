"""Starting, joining and leaving a group of devices."""

from contextlib import suppress

from keepsake.errors import InvalidInputError, LimitError, NotFoundError, ServiceError
from keepsake.ports import Host
from keepsake.storage.entries import ENTRY_FORMAT
from keepsake.storage.record_store import RecordStore
from keepsake.sync import pairing
from keepsake.sync.client import NotAdmittedError, OutdatedError
from keepsake.sync.engine import Engine, write_marker
from keepsake.sync.group import DeviceGroup, GroupKeys, Identity
from keepsake.sync.pairing import PairingCode
from keepsake.sync.protocol import MAX_DEVICES
from keepsake.sync.state import Link

_ATTEMPTS = 5


class Membership:
    def __init__(self, store: RecordStore, host: Host, engine: Engine) -> None:
        self._store = store
        self._host = host
        self._engine = engine

    async def create_group(self, url: str, name: str, admission: str) -> None:
        identity = await self._new_identity(name)
        group = DeviceGroup.created_by(identity.device, admission)
        link = Link(url, identity, group, format=ENTRY_FORMAT)
        await self._engine.create(link)
        await self._replace(link)

    async def join(self, code: PairingCode, name: str) -> None:
        identity = await self._new_identity(name)
        group, marker = await pairing.claim(self._host, code)
        link = Link(
            code.url,
            identity,
            group.including((identity.device,)),
            owes_settling=True,
            borrowed_token=group.shared_token(group.epoch),
            format=ENTRY_FORMAT,
            awaited_marker=marker,
        )
        await self._replace(link)

    async def invite(self, url: str | None = None) -> PairingCode:
        """Make a pairing code, with a marker by which the new device detects an outdated relay.

        Call this after a sync: a relay with the marker then has all that this device has.
        """
        async with self._store.change() as change:
            marker = write_marker(change)
        await self._engine.run()
        link = (await self._engine.draft()).link
        if len(link.group.devices) >= MAX_DEVICES:
            raise LimitError(f"Up to {MAX_DEVICES} devices can sync. Remove one first.")
        relay = self._engine.relay(link)
        return await pairing.invite(self._host, relay, link.group, url or link.url, marker)

    async def register_if_copy(self) -> None:
        """If this vault is a copy of another device's, list it as a device of its own."""
        draft = await self._engine.draft()
        group = draft.link.group
        if await self._is_copy(draft.link) and len(group.devices) < MAX_DEVICES:
            identity = await self._new_identity(self._host.device_name)
            # The next sync tries again.
            with suppress(OutdatedError):
                await self._engine.publish(draft, group.including((identity.device,)))
                draft.update(identity=identity)
                await self._engine.save(draft)

    async def remove(self, device_id: str) -> None:
        """Rotate the keys without a device. Without its last device, the relay drops the vault."""
        for _ in range(_ATTEMPTS - 1):
            with suppress(OutdatedError):
                await self._try_to_remove(device_id)
                return
        await self._try_to_remove(device_id)

    async def move(self, url: str) -> None:
        async with self._store.change() as change:
            draft = await self._engine.state.draft()
            draft.update(url=url)
            self._engine.state.save(change, draft)

    async def leave(self) -> bool:
        """Forget the group's keys. Return whether this device is off the relay's list too."""
        link = (await self._engine.draft()).link
        # A copy that never reached the relay still has its original's identity.
        unlisted = await self._is_copy(link)
        try:
            if not unlisted:
                await self.remove(link.identity.device.id)
                unlisted = True
        except ServiceError as error:
            unlisted = isinstance(error, NotAdmittedError)
        await self._replace(None)
        return unlisted

    async def require_off(self) -> None:
        async with self._store.change():
            link = await self._engine.state.load_link()
        if link and not link.refused:
            raise InvalidInputError("This device syncs already. Switch sync off here first.")

    async def _try_to_remove(self, device_id: str) -> None:
        await self._engine.catch_up()
        draft = await self._engine.draft()
        link = draft.link
        device = next((each for each in link.group.devices if each.id == device_id), None)
        if device is None:
            raise NotFoundError("That device is not on the list. It may have been removed already.")
        if len(link.group.devices) == 1:
            await self._engine.relay(link).delete(link.position)
        else:
            keeper = GroupKeys(self._host.cipher, link.group, link.identity)
            await self._engine.publish(draft, await keeper.without(device))
            await self._engine.save(draft)

    async def _is_copy(self, link: Link) -> bool:
        return link.identity.location != await self._store.sealed.location()

    async def _new_identity(self, name: str) -> Identity:
        location = await self._store.sealed.location()
        return await Identity.new(self._host.cipher, name, self._host.clock.now(), location)

    async def _replace(self, link: Link | None) -> None:
        async with self._store.change() as change:
            self._engine.state.replace(change, link)
