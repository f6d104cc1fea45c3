"""The small file that holds a vault's key slots and the sealed list of its shards' salts."""

import msgspec
from msgspec import Struct

from keepsake.errors import DamagedError, KeyFileMissingError, VaultError
from keepsake.vault.credentials import Slot
from keepsake.vault.sealing import FORMAT_VERSION


class Manifest(Struct, frozen=True):
    clock: str
    """The latest stamp in the vault."""
    salts: dict[str, bytes]
    """By shard name. A salt that leaves this list takes its shard's key with it."""


class _Versioned(Struct, frozen=True):
    format: int


class KeyFile(_Versioned, frozen=True):
    vault: str
    slots: dict[str, Slot]
    salt: bytes
    manifest: bytes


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
    return DamagedError("This vault's key file is damaged. Nothing was changed. Restore a backup.")
