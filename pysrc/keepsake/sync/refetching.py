"""Fetches the contents of damaged rows from the relay, before anything is sent to it."""

from contextlib import suppress

import msgspec
from msgspec import Struct

from keepsake.core import Core
from keepsake.errors import DamagedError
from keepsake.storage import damage
from keepsake.storage.rows import row_id
from keepsake.storage.shard import ATTACHMENTS
from keepsake.sync.engine import Engine
from keepsake.sync.marks import NO_TOTAL

PROGRESS = f"{ATTACHMENTS}/refetching"


class _Progress(Struct, frozen=True):
    """It is stored, since reading the relay again can outlast a command."""

    rows: frozenset[str] = frozenset()
    """The damaged rows for which the relay has been read again, or is being."""
    held: frozenset[str] | None = None
    """The entries that were here before the rereading began. Empty once it has ended."""
    sent: frozenset[str] = frozenset()
    """Those of `rows` that the relay had been sent whole."""


class Refetching:
    def __init__(self, core: Core, engine: Engine) -> None:
        self._core = core
        self._store = core.store
        self._engine = engine

    async def prepare(self) -> None:
        """After new damage, trust nothing that this device has noted about the relay."""
        store, state = self._store, self._engine.state
        async with store.sealed.exclusive():
            # Reading sync's own rows finds any damage to them.
            with suppress(DamagedError):
                if await state.load_link():
                    await state.draft()
            await store.refresh()
            if not (store.damaged and state.exists):
                return
            await store.load(damage.damaged_partitions(store))
            progress = await self._progress()
            rows = frozenset(row_id(each.salt) for each in store.damaged)
            if rows <= progress.rows:
                return
            async with store.change() as change:
                draft = await state.draft()
                shard_versions = tuple(draft.link.sent)
                sent = progress.sent.union(row for row in rows if row.startswith(shard_versions))
                draft.reread()
                draft.update(total=NO_TOTAL)
                state.replace(change, draft.link)
                here = frozenset(each.id for each in damage.entries_near_damage(store))
                held = here if progress.held is None else progress.held
                change.attachments[PROGRESS] = msgspec.msgpack.encode(_Progress(rows, held, sent))

    async def run(self) -> None:
        store = self._store
        if store.damaged:
            await self.prepare()
        if PROGRESS not in store.sealed.manifest.salts:
            return
        async with store.sealed.exclusive():
            is_due = (await self._progress()).held is not None
        if is_due:
            await self._engine.catch_up()
        async with store.change() as change:
            progress = await self._progress()
            if is_due and progress.held is not None:
                await store.load(damage.damaged_partitions(store))
                here = damage.entries_near_damage(store)
                returned = [each for each in here if each.id not in progress.held]
                link = await self._engine.state.load_link()
                # A relay that lost data no longer has all that it was sent.
                whole_rows = progress.sent if link and not link.owes_repair else ()
                damage.resolve(
                    store, change, self._core.device_settings, returned, whole_rows=whole_rows
                )
                change.attachments[PROGRESS] = msgspec.msgpack.encode(_Progress(progress.rows))
            if change.resolved.issuperset(store.damaged):
                change.attachments[PROGRESS] = None

    async def _progress(self) -> _Progress:
        found = await self._store.sealed.read_intact([PROGRESS], bytes)
        return msgspec.msgpack.decode(found[PROGRESS], type=_Progress) if found else _Progress()
