"""Upgrades a vault of format 1, in which every credential gave the one secret of all rows."""

from contextlib import suppress

from msgspec import structs

from keepsake.errors import StorageError
from keepsake.ports import Cipher
from keepsake.storage.key_file import Manifest
from keepsake.storage.key_slots import new_secret
from keepsake.storage.recency import recency_of
from keepsake.storage.rows import Rows, all_row_ids
from keepsake.storage.sealing import Sealer
from keepsake.storage.shard import ATTACHMENTS, Shard, partition_of

# Bounds the memory that it takes.
_ROWS_AT_ONCE = 16


async def resealed(old: Rows, cipher: Cipher, manifest: Manifest) -> Manifest:
    """Write every row again under a new secret, and give the manifest that would commit them.

    The old secret opens the recovery key's slot, so the passphrase must no longer lead to it.
    With damage, or no room to write, the manifest comes back as it is.
    """
    secret, storage = new_secret(), old.storage
    new = Rows(storage, Sealer(await cipher.keys(secret), old.sealer.vault))
    listed, recency = list(manifest.salts.items()), {}
    salts: dict[str, bytes] = {}
    with suppress(StorageError):
        for start in range(0, len(listed), _ROWS_AT_ONCE):
            plains = await old.open(dict(listed[start : start + _ROWS_AT_ONCE]), bytes)
            for name, plain in plains.items():
                if partition_of(name) != ATTACHMENTS:
                    recency[name] = recency_of(Shard.from_bytes(memoryview(plain)))
            made, rows = await new.seal(plains.items())
            await storage.write_rows(rows)
            salts |= made
    if len(salts) == len(listed):
        return structs.replace(manifest, salts=salts, secret=secret, recency=recency)
    with suppress(StorageError):
        await storage.write_rows({}, remove=all_row_ids(salts.items()))
    return structs.replace(manifest, recency=recency)
