"""The small file that holds a vault's key slots and the sealed list of its shards' salts."""

import zlib
from collections.abc import Set

import msgspec
from msgspec import Struct, structs

from keepsake.errors import DamagedError, KeyFileMissingError, VaultError
from keepsake.storage.credentials import Slot
from keepsake.storage.recency import UNKNOWN, Recency

FORMAT_VERSION = 2


class Damage(Struct, frozen=True):
    """A row that does not open. It is kept with its salt, as its bytes may yet be put back."""

    name: str
    salt: bytes
    recency: Recency


class Manifest(Struct, frozen=True, omit_defaults=True):
    clock: str
    """The latest stamp in the vault."""
    salts: dict[str, bytes]
    """By shard name. A salt that leaves this list takes its shard's key with it."""
    secret: bytes = b""
    """Each row's key is derived from this and the row's salt."""
    public_keys: dict[str, bytes] = {}
    """By slot. They are sealed so that nobody can slip in a key to which secrets would be sent."""
    recency: dict[str, Recency] = {}
    damaged: tuple[Damage, ...] = ()

    def setting_aside(self, unreadable: Set[bytes]) -> "Manifest":
        """Move these salts to `damaged`, which frees their names and saves them from any write."""
        found = [
            Damage(name, salt, self.recency.get(name, UNKNOWN))
            for name, salt in (self.salts.items() if unreadable else ())
            if salt in unreadable
        ]
        if not found:
            return self
        salts = {name: salt for name, salt in self.salts.items() if salt not in unreadable}
        return structs.replace(self, salts=salts, damaged=(*self.damaged, *found))


class _Versioned(Struct, frozen=True):
    format: int


class KeyFile(_Versioned, frozen=True, kw_only=True):
    vault: str
    generation: int = 0
    """Counts the writes, which tells the newer of two copies."""
    last_row: str = ""
    """The row written last, which tells if a copy goes with the rows beside it."""
    checksum: int | None = None
    slots: dict[str, Slot]
    salt: bytes
    manifest: bytes

    def to_bytes(self) -> bytes:
        return msgspec.json.encode(structs.replace(self, checksum=self._checksum()))

    @property
    def is_intact(self) -> bool:
        """Format 1 had no checksum."""
        return self.format == 1 if self.checksum is None else self.checksum == self._checksum()

    def _checksum(self) -> int:
        return zlib.crc32(msgspec.json.encode(structs.replace(self, checksum=None)))


def parse_key_file(data: bytes | None) -> KeyFile:
    if data is None:
        raise KeyFileMissingError(
            "This vault's key file is missing, so its records cannot be opened. Nothing was "
            "changed. Put the file back, or restore a backup."
        )
    try:
        if msgspec.json.decode(data, type=_Versioned).format > FORMAT_VERSION:
            raise VaultError("A newer Keepsake wrote this vault. Update Keepsake to open it.")
        return msgspec.json.decode(data, type=KeyFile)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise damaged_key_file() from None


def damaged_key_file() -> DamagedError:
    return DamagedError(
        "This vault's key file is damaged, with no whole copy. Nothing was changed. "
        "Restore a backup into a new folder or account."
    )
