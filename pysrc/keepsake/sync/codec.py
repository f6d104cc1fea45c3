"""Replicas and checkpoints as the relay sees them: padded, sealed and under blinded ids."""

import hmac
import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from keepsake.ports import Cipher
from keepsake.storage.entries import ENTRY_FORMAT
from keepsake.storage.replicas import Replica
from keepsake.storage.sealing import Sealer
from keepsake.sync.client import NewerVersionError
from keepsake.sync.group import DeviceGroup
from keepsake.sync.protocol import ID_BYTES, Blob

# A fact with its vector, a short turn and a tombstone all come to this size.
_SMALLEST_BLOB = 1536
_SMALLEST_CHECKPOINT = 32
_EPOCH = struct.Struct("<H")
_TAG_BYTES = 16
# A version drops fields that it does not know, so it must stop at a later format's first blob.
# Format 1 has no such prefix, and stops because the prefix is not JSON.
_FORMAT_PREFIX = bytes([ENTRY_FORMAT])

_decode = msgspec.json.Decoder(Replica).decode


@dataclass(frozen=True)
class Codec:
    group: DeviceGroup
    sealers: Sequence[Sealer]
    """By epoch."""

    @classmethod
    async def of(cls, cipher: Cipher, group: DeviceGroup) -> "Codec":
        keys = [await cipher.keys(key) for key in group.keys]
        return cls(group, [Sealer(each, group.vault, _SMALLEST_BLOB) for each in keys])

    def blind(self, record_id: str) -> bytes:
        return self._keyed(b"id:" + record_id.encode())

    def witness(self, blob: Blob) -> bytes:
        """A hash of one version of a blob. It is keyed, so the relay cannot make sums collide."""
        return self._keyed(b"witness:" + blob.id + blob.sealed[-_TAG_BYTES:])

    async def seal(self, blob_id: bytes, encoded_replica: bytes) -> Blob:
        sealed = await self.sealers[-1].seal(
            _FORMAT_PREFIX + encoded_replica, purpose="sync-blob", name=blob_id.hex(), salt=blob_id
        )
        return Blob(blob_id, _EPOCH.pack(self.group.epoch) + sealed)

    async def open(self, blob: Blob) -> Replica | None:
        """None if the blob was dropped, altered, or sealed for another id."""
        if len(blob.sealed) < _EPOCH.size:
            return None
        (epoch,) = _EPOCH.unpack_from(blob.sealed)
        if epoch > self.group.epoch:
            return None
        plain = await self.sealers[epoch].open(
            blob.sealed[_EPOCH.size :], purpose="sync-blob", name=blob.id.hex(), salt=blob.id
        )
        if plain is None:
            return None
        try:
            return _decode(plain[1:] if plain[:1] == _FORMAT_PREFIX else plain)
        except msgspec.DecodeError:
            raise NewerVersionError from None

    async def checkpoint(self, total: bytes, position: int, keyring_digest: bytes) -> bytes:
        """Vouch for all that the relay holds at a position. `total` sums the blobs' witnesses."""
        sealer = replace(self.sealers[-1], smallest=_SMALLEST_CHECKPOINT)
        name = f"{position}:{keyring_digest.hex()}"
        return await sealer.seal(total, purpose="sync-checkpoint", name=name, salt=b"")

    async def vouched(
        self, checkpoint: bytes, position: int, keyring_digest: bytes
    ) -> bytes | None:
        """The sum of witnesses that a checkpoint states."""
        name = f"{position}:{keyring_digest.hex()}"
        total = await self.sealers[-1].open(
            checkpoint, purpose="sync-checkpoint", name=name, salt=b""
        )
        return None if total is None else bytes(total)

    def _keyed(self, data: bytes) -> bytes:
        return hmac.digest(self.group.blinding_key, data, "sha256")[:ID_BYTES]
