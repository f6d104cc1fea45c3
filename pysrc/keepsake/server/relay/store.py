"""The relay's rules, as transactions. A refusal is an `HTTPException`, which also rolls back."""

import time
from collections.abc import Sequence
from http import HTTPStatus

from starlette.exceptions import HTTPException

from keepsake.server.relay.database import Database, Row, Transaction
from keepsake.server.relay.limits import Limits
from keepsake.server.relay.quotas import Growth, require_room, size_of
from keepsake.sync import protocol
from keepsake.sync.protocol import (
    Blob,
    Invitation,
    InvitationClaim,
    Page,
    Pull,
    Push,
    RelayHead,
    Roster,
)

# What a row costs besides its blob, so that dropped and tiny blobs count against a quota too.
_ROW_BYTES = 128


class RelayStore:
    def __init__(self, database: Database, limits: Limits) -> None:
        self._database = database
        self._limits = limits

    async def head(self, vault: str, member: bytes) -> RelayHead:
        """Raises unless this is one of the vault's members."""
        query = "SELECT members, head FROM relay_vaults WHERE id = $1"
        (head,) = _admitted(await self._database.read(query, vault), member)
        return RelayHead(head)

    async def create(self, vault: str, push: Push) -> RelayHead:
        if push.roster is None or push.base or push.blobs:
            raise HTTPException(HTTPStatus.UNPROCESSABLE_ENTITY, "Send a roster and no blobs.")
        head = protocol.position_after(0, 0)
        async with self._database.transaction(writes=True) as sql:
            made = await sql.run(
                "INSERT INTO relay_vaults VALUES ($1, $2, 0, $3, $4, $5) "
                "ON CONFLICT DO NOTHING RETURNING id",
                *(vault, head, b"".join(push.roster.members), push.checkpoint, push.roster.keyring),
            )
            if not made:
                raise HTTPException(HTTPStatus.CONFLICT, "This vault exists.")
            await require_room(sql, self._limits, vault, 0, Growth.NEW_VAULT)
        return RelayHead(head)

    async def pull(self, vault: str, member: bytes, pull: Pull) -> Page:
        query = "SELECT members, head, checkpoint, keyring FROM relay_vaults WHERE id = $1"
        async with self._database.transaction(writes=False) as sql:
            head, checkpoint, keyring = _admitted(await sql.run(query, vault), member)
            end = await _page_end(sql, vault, pull.since, head)
            rows = await sql.run(
                "SELECT id, sealed FROM relay_blobs "
                "WHERE vault = $1 AND sequence > $2 AND sequence <= $3 ORDER BY sequence",
                *(vault, pull.since, end),
            )
        return Page(
            [Blob(*row) for row in rows],
            end,
            checkpoint if end == head else None,
            None if protocol.digest(keyring) == pull.keyring_digest else keyring,
        )

    async def push(self, vault: str, member: bytes, push: Push) -> RelayHead:
        head = protocol.position_after(push.base, len(push.blobs))
        async with self._database.transaction(writes=True) as sql:
            await _hold(sql, vault, member, push.base)
            before = await size_of(sql, vault)
            added = await _replace_blobs(sql, vault, push.base, push.blobs)
            await sql.run(
                "UPDATE relay_vaults SET head = $2, checkpoint = $3, used = used + $4 "
                "WHERE id = $1",
                *(vault, head, push.checkpoint, added),
            )
            if push.roster:
                await _replace_roster(sql, vault, push.roster)
            growth = Growth.RECORDS if added > 0 else Growth.KEYS
            await require_room(sql, self._limits, vault, before, growth)
            await sql.announce(vault)
        return RelayHead(head)

    async def delete(self, vault: str, member: bytes, seen: RelayHead) -> None:
        async with self._database.transaction(writes=True) as sql:
            await _hold(sql, vault, member, seen.position)
            await sql.run("DELETE FROM relay_vaults WHERE id = $1", vault)
            await sql.announce(vault)

    async def invite(self, vault: str, member: bytes, invitation: Invitation) -> None:
        now = _now_ms()
        async with self._database.transaction(writes=True) as sql:
            # On its own, so that the write below holds no row of another vault while it waits.
            await sql.run("DELETE FROM relay_invitations WHERE expires <= $1", now)
        async with self._database.transaction(writes=True) as sql:
            await _hold(sql, vault, member)
            before = await size_of(sql, vault)
            await sql.run(
                "DELETE FROM relay_invitations WHERE vault = $1 AND id NOT IN ("
                "SELECT id FROM relay_invitations WHERE vault = $1 ORDER BY expires DESC LIMIT $2)",
                *(vault, self._limits.invitations - 1),
            )
            await sql.run(
                "INSERT INTO relay_invitations VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
                *(invitation.id, vault, now + protocol.INVITATION_SECONDS * 1000),
                invitation.sealed,
            )
            await require_room(sql, self._limits, vault, before, Growth.KEYS)

    async def claim(self, claim: InvitationClaim) -> Invitation:
        async with self._database.transaction(writes=True) as sql:
            found = await sql.run(
                "DELETE FROM relay_invitations WHERE id = $1 AND expires > $2 RETURNING sealed",
                *(claim.invitation, _now_ms()),
            )
        if not found:
            raise HTTPException(HTTPStatus.GONE, "There is no such invitation.")
        return Invitation(claim.invitation, found[0][0])


async def _hold(sql: Transaction, vault: str, member: bytes, base: int | None = None) -> None:
    """Keep other writers out until the commit. Both databases lock a row that is updated."""
    query = "UPDATE relay_vaults SET head = head WHERE id = $1 RETURNING members, head"
    (head,) = _admitted(await sql.run(query, vault), member)
    if base not in (None, head):
        raise HTTPException(HTTPStatus.CONFLICT, "Pull first.")


def _admitted(rows: Sequence[Row], member: bytes) -> Row:
    if not rows:
        raise HTTPException(HTTPStatus.GONE, "The relay holds no such vault.")
    members, *columns = rows[0]
    if member not in _split(members):
        advice = "Send the token of one of its devices."
        raise HTTPException(HTTPStatus.UNAUTHORIZED, advice, {"WWW-Authenticate": "Bearer"})
    return columns


def _split(members: bytes) -> set[bytes]:
    size = protocol.ID_BYTES
    return {members[start : start + size] for start in range(0, len(members), size)}


async def _page_end(sql: Transaction, vault: str, since: int, head: int) -> int:
    sizes = await sql.run(
        "SELECT sequence, length(sealed) FROM relay_blobs "
        "WHERE vault = $1 AND sequence > $2 AND sequence < $3 ORDER BY sequence LIMIT $4",
        *(vault, since, head, protocol.PAGE_BLOBS),
    )
    total = 0
    for count, (sequence, size) in enumerate(sizes, 1):
        total += size
        if total >= protocol.PAGE_BYTES or count == protocol.PAGE_BLOBS:
            return int(sequence)
    return head


async def _replace_blobs(sql: Transaction, vault: str, base: int, blobs: list[Blob]) -> int:
    """Return by how many bytes the vault grew."""
    if not blobs:
        return 0
    ids = [blob.id for blob in blobs]
    if len(set(ids)) < len(ids):
        raise HTTPException(HTTPStatus.UNPROCESSABLE_ENTITY, "Send each blob once.")
    placeholders = ", ".join(f"${number}" for number in range(2, len(ids) + 2))
    replaced = await sql.run(
        f"DELETE FROM relay_blobs WHERE vault = $1 AND id IN ({placeholders}) "
        "RETURNING length(sealed)",
        *(vault, *ids),
    )
    await sql.run_each(
        "INSERT INTO relay_blobs VALUES ($1, $2, $3, $4)",
        [(vault, blob.id, sequence, blob.sealed) for sequence, blob in enumerate(blobs, base + 1)],
    )
    added = sum(len(blob.sealed) + _ROW_BYTES for blob in blobs)
    return added - sum(int(size) + _ROW_BYTES for (size,) in replaced)


async def _replace_roster(sql: Transaction, vault: str, roster: Roster) -> None:
    ((before,),) = await sql.run("SELECT members FROM relay_vaults WHERE id = $1", vault)
    await sql.run(
        "UPDATE relay_vaults SET members = $2, keyring = $3 WHERE id = $1",
        *(vault, b"".join(roster.members), roster.keyring),
    )
    if _split(before) - set(roster.members):
        # An open invitation may be the removed device's, and it holds the old keys.
        await sql.run("DELETE FROM relay_invitations WHERE vault = $1", vault)


def _now_ms() -> int:
    return time.time_ns() // 1_000_000
