"""Keeps each vault, and all of them together, within the relay's limits."""

from enum import Enum, auto
from http import HTTPStatus

from starlette.exceptions import HTTPException

from keepsake.server.relay.database import Transaction
from keepsake.server.relay.limits import Limits

# Records may not use the last part of a quota, so a full vault can still pair and remove devices.
_KEYS_PART = 1 / 32
# The last part of the relay is kept for vaults that hold less than an equal share of it.
_SMALL_VAULTS_PART = 1 / 10

_VAULT_BYTES = "used + length(members) + length(checkpoint) + length(keyring)"
_INVITATION_BYTES = "SELECT coalesce(sum(length(sealed)), 0) FROM relay_invitations"


class Growth(Enum):
    RECORDS = auto()
    KEYS = auto()
    NEW_VAULT = auto()


async def size_of(sql: Transaction, vault: str) -> int:
    query = (
        f"SELECT {_VAULT_BYTES} + ({_INVITATION_BYTES} WHERE vault = $1) "
        "FROM relay_vaults WHERE id = $1"
    )
    return int((await sql.run(query, vault))[0][0])


async def require_room(
    sql: Transaction, limits: Limits, vault: str, before: int, growth: Growth
) -> None:
    """Call this last in a write, with the vault's size `before` it. Shrinking always passes."""
    size = await size_of(sql, vault)
    if size <= before:
        return
    is_records = growth is Growth.RECORDS
    if size > limits.vault_bytes * (1 - _KEYS_PART if is_records else 1):
        raise HTTPException(HTTPStatus.INSUFFICIENT_STORAGE, "This vault's quota is used.")
    # Writers count one after another, each seeing what the one before has committed.
    await sql.run("INSERT INTO relay_lock VALUES (1) ON CONFLICT (id) DO UPDATE SET id = 1")
    while True:
        ((vaults, total),) = await sql.run(
            f"SELECT count(*), sum({_VAULT_BYTES}) + ({_INVITATION_BYTES}) FROM relay_vaults"
        )
        is_large = is_records and size > limits.total_bytes / vaults
        room = limits.total_bytes * (1 - _SMALL_VAULTS_PART if is_large else 1)
        if total <= room and (growth is not Growth.NEW_VAULT or vaults <= limits.vaults):
            return
        if not await _evict_empty_vault(sql, spared=vault):
            raise HTTPException(HTTPStatus.INSUFFICIENT_STORAGE, "The relay is full.")


async def _evict_empty_vault(sql: Transaction, spared: str) -> bool:
    """Delete one vault that holds no record. A device that still wants it makes it again."""
    found = await sql.run(
        "DELETE FROM relay_vaults WHERE id = ("
        "SELECT id FROM relay_vaults WHERE id <> $1 AND NOT EXISTS ("
        "SELECT 1 FROM relay_blobs WHERE vault = relay_vaults.id AND length(sealed) > 0) "
        f"ORDER BY {_VAULT_BYTES} DESC LIMIT 1 {sql.skip_locked}) RETURNING id",
        spared,
    )
    return bool(found)
