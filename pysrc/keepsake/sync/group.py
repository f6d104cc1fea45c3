"""The devices that sync one vault, and the keys that they share.

Removing a device starts a new epoch. Its key is wrapped for each remaining device's public key,
so the removed one cannot read it and one that was offline finds it later. The wrapping also takes
the previous key, so the relay cannot start an epoch of its own.
"""

import hmac
import secrets
from dataclasses import dataclass
from datetime import datetime

import msgspec
from msgspec import Struct, structs

from keepsake.errors import ServiceError
from keepsake.ports import BASE_POINT, Cipher
from keepsake.storage.sealing import Sealer
from keepsake.sync.protocol import ID_BYTES, Roster, digest

_KEY_BYTES = 32
_SMALLEST_PADDED_SIZE = 64


class Device(Struct, frozen=True):
    name: str
    joined_at: datetime
    public_key: bytes
    member: bytes
    """The digest of its token, by which the relay knows it."""

    @property
    def id(self) -> str:
        return self.member[:4].hex()


class Identity(Struct, frozen=True):
    """What one device keeps to itself."""

    device: Device
    private_key: bytes
    token: str
    location: str
    """Where the vault was stored when this was made. A copy finds another value here."""

    @classmethod
    async def new(cls, cipher: Cipher, name: str, now: datetime, location: str) -> "Identity":
        private_key, token = secrets.token_bytes(_KEY_BYTES), secrets.token_urlsafe(_KEY_BYTES)
        public_key = await cipher.agree(private_key, BASE_POINT)
        device = Device(name, now, public_key, digest(token.encode()))
        return cls(device, private_key, token, location)


class Rotation(Struct, frozen=True):
    public_key: bytes
    """Of a key pair that was used for this rotation alone."""
    wrapped: dict[bytes, bytes]
    """The new key, by member."""


class DeviceGroup(Struct, frozen=True):
    vault: str
    """Its name on the relay."""
    blinding_key: bytes
    keys: tuple[bytes, ...]
    """One for each epoch. Only the last seals anything new."""
    devices: tuple[Device, ...]
    rotations: tuple[Rotation, ...] = ()
    admission: str = ""
    """The operator's token, without which some relays cannot be refilled."""

    @classmethod
    def created_by(cls, device: Device, admission: str) -> "DeviceGroup":
        blinding_key, key = secrets.token_bytes(_KEY_BYTES), secrets.token_bytes(_KEY_BYTES)
        return cls(secrets.token_hex(ID_BYTES), blinding_key, (key,), (device,), (), admission)

    @property
    def epoch(self) -> int:
        return len(self.rotations)

    def shared_token(self, epoch: int) -> str:
        """Admits a device that holds an epoch's key but is not on the relay's list."""
        return hmac.digest(self.keys[epoch], b"token", "sha256").hex()

    def including(self, devices: tuple[Device, ...]) -> "DeviceGroup":
        known = {device.member for device in self.devices}
        added = tuple(device for device in devices if device.member not in known)
        return structs.replace(self, devices=self.devices + added)


class _Keyring(Struct, frozen=True):
    rotations: tuple[Rotation, ...]
    group: bytes


@dataclass(frozen=True)
class GroupKeys:
    """Changes, seals and opens one device's view of its group."""

    cipher: Cipher
    group: DeviceGroup
    identity: Identity

    async def without(self, removed: Device) -> DeviceGroup:
        group, key = self.group, secrets.token_bytes(_KEY_BYTES)
        devices = tuple(device for device in group.devices if device.member != removed.member)
        private_key = secrets.token_bytes(_KEY_BYTES)
        wrapped = {}
        for device in devices:
            shared = await self.cipher.agree(private_key, device.public_key)
            wrapped[device.member] = await self._seal(key, shared + group.keys[-1], "rotation")
        rotation = Rotation(await self.cipher.agree(private_key, BASE_POINT), wrapped)
        return structs.replace(
            group, keys=(*group.keys, key), devices=devices, rotations=(*group.rotations, rotation)
        )

    async def roster(self) -> Roster:
        group = self.group
        sealed = await self._seal(msgspec.msgpack.encode(group), group.keys[-1], "group")
        keyring = msgspec.msgpack.encode(_Keyring(group.rotations, sealed))
        shared = digest(group.shared_token(group.epoch).encode())
        return Roster(keyring, [shared, *(device.member for device in group.devices)])

    async def read(self, data: bytes) -> DeviceGroup | None:
        """The group in the relay's keyring, or None if that is damaged or of an earlier epoch."""
        try:
            keyring = msgspec.msgpack.decode(data, type=_Keyring)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return None
        key: bytes | None = self.group.keys[-1]
        for rotation in keyring.rotations[self.group.epoch :]:
            key = key and await self._unwrap(rotation, key)
        if key and (plain := await self._open(keyring.group, key, "group")):
            return msgspec.msgpack.decode(plain, type=DeviceGroup)
        if keyring.rotations == self.group.rotations[: len(keyring.rotations)]:
            return None
        # Writing over these keys could let a removed device back in.
        raise ServiceError(
            "The keys on the relay are not meant for this device. Sync your other devices, which "
            "repairs them, or pair this one again. Its data stays here."
        )

    async def _unwrap(self, rotation: Rotation, previous_key: bytes) -> bytes | None:
        shared = await self.cipher.agree(self.identity.private_key, rotation.public_key)
        wrapped = rotation.wrapped.get(self.identity.device.member, b"")
        return await self._open(wrapped, shared + previous_key, "rotation") if shared else None

    async def _seal(self, plain: bytes, secret: bytes, purpose: str) -> bytes:
        sealer = await self._sealer(secret)
        return await sealer.seal(plain, purpose=f"sync-{purpose}", name="", salt=b"")

    async def _open(self, sealed: bytes, secret: bytes, purpose: str) -> bytes | None:
        sealer = await self._sealer(secret)
        plain = await sealer.open(sealed, purpose=f"sync-{purpose}", name="", salt=b"")
        return None if plain is None else bytes(plain)

    async def _sealer(self, secret: bytes) -> Sealer:
        return Sealer(await self.cipher.keys(secret), self.group.vault, _SMALLEST_PADDED_SIZE)
