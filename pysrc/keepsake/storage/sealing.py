"""Padding and authenticated encryption, bound to one vault."""

import secrets
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from keepsake.ports import Envelope, Keys, Sealed

# Relays share this, and the way of sealing did not change with the vault's format 2.
_SEALING_VERSION = 1
_SALT_BYTES = 16
_LENGTH = struct.Struct("<I")
# Hides how long one memory or one turn is.
_SMALLEST_PADDED_SIZE = 4096
# A larger size shows only its leading bits, which costs at most an eighth.
_VISIBLE_SIZE_BITS = 4


def new_salt() -> bytes:
    return secrets.token_bytes(_SALT_BYTES)


def padded_size(size: int, smallest: int = _SMALLEST_PADDED_SIZE) -> int:
    step = 1 << max(size.bit_length() - _VISIBLE_SIZE_BITS, 0)
    return max(-(-size // step) * step, smallest)


def associated_data(purpose: str, vault: str, name: str) -> bytes:
    return f"keepsake:{_SEALING_VERSION}:{purpose}:{vault}:{name}".encode()


@dataclass(frozen=True)
class Sealer:
    keys: Keys
    vault: str
    smallest: int = _SMALLEST_PADDED_SIZE

    async def seal(self, plain: bytes, *, purpose: str, name: str, salt: bytes) -> bytes:
        return bytes(await self.seal_for_storage(plain, purpose=purpose, name=name, salt=salt))

    async def seal_for_storage(
        self, plain: bytes, *, purpose: str, name: str, salt: bytes
    ) -> Sealed:
        size = _LENGTH.size + len(plain)
        padding = bytes(padded_size(size, self.smallest) - size)
        padded = b"".join((_LENGTH.pack(len(plain)), plain, padding))
        bound = associated_data(purpose, self.vault, name)
        return await self.keys.seal(padded, salt=salt, purpose=purpose, bound=bound)

    async def open(
        self, sealed: Sealed, *, purpose: str, name: str, salt: bytes
    ) -> memoryview | None:
        """The plain bytes, or None if they were not sealed for this purpose, name and salt."""
        bound = associated_data(purpose, self.vault, name)
        return _unpadded(await self.keys.open(sealed, salt=salt, purpose=purpose, bound=bound))

    async def open_all(
        self, rows: Iterable[tuple[str, bytes, Sealed]], *, purpose: str
    ) -> Iterator[memoryview | None]:
        """`open` for each name, salt and row. A result takes up memory only once it is reached."""
        envelopes = [
            Envelope(sealed, salt, associated_data(purpose, self.vault, name))
            for name, salt, sealed in rows
        ]
        return map(_unpadded, await self.keys.open_all(envelopes, purpose=purpose))


def _unpadded(padded: bytes | None) -> memoryview | None:
    if padded is None:
        return None
    (length,) = _LENGTH.unpack_from(padded)
    return memoryview(padded)[_LENGTH.size : _LENGTH.size + length]
