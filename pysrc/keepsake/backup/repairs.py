"""`vault.repairs`: finding damage, repairing it, and giving it up. A restore repairs it too."""

from msgspec import structs

from keepsake.core import Core
from keepsake.learning.merging import after_merge, wording_without
from keepsake.model.levels import Level
from keepsake.model.records import (
    Chat,
    Content,
    Convention,
    Document,
    Memory,
    Message,
    Organization,
    Profile,
    Project,
    owner_of,
)
from keepsake.model.scopes import Place
from keepsake.storage.change import Change
from keepsake.storage.damage import DamageReport, damaged_partitions, report_of
from keepsake.storage.entries import Entry, StoredRecord
from keepsake.storage.merge import merge_replicas
from keepsake.storage.places import Places
from keepsake.storage.replicas import replicas_in, shard_names
from keepsake.storage.shard import ATTACHMENTS, CATALOG, MEMORIES, Shard, partition_of
from keepsake.sync.syncing import Syncing

# A placeholder loses every field to the real record, should that ever arrive.
_EARLIEST_STAMP = "0000000000000000-0"


class Repairs:
    def __init__(self, core: Core, syncing: Syncing) -> None:
        self._core = core
        self._store = core.store
        self._syncing = syncing

    @property
    def found(self) -> list[DamageReport]:
        """The damage that has been met so far."""
        return [report_of(self._store, each) for each in self._store.damaged]

    async def check(self) -> list[DamageReport]:
        """Read the whole vault. Of a row that is kept twice, a bad copy is replaced."""
        await self._store.sealed.check()
        await self._store.refresh()
        return self.found

    async def repair(self) -> list[DamageReport]:
        """Try the rows again, then the paired devices. Gives what is still damaged."""
        await self.check()
        async with self._store.change() as change:
            for damage in self._store.damaged:
                is_shard = partition_of(damage.name) != ATTACHMENTS
                if is_shard and (plain := await self._store.sealed.read_damaged(damage)):
                    shard = Shard.from_bytes(plain)
                    await merge_replicas(self._store, change, replicas_in(shard), wording_without)
                    change.resolved.add(damage)
                    # The merge leaves out the settings that belong to this device.
                    if own := shard.entries.get(self._core.device_settings.id):
                        change.merge(own)
        if change.resolved:
            await after_merge(self._core)
        if self.found and (await self._syncing.read_status()).is_paired:
            await self._syncing.run()
        return self.found

    async def give_up(self) -> None:
        """Destroy what a repair leaves damaged. No other device deletes anything for it."""
        agreed = self._store.damaged
        await self.repair()
        async with self._store.change() as change:
            change.resolved.update(set(agreed) & set(self._store.damaged))
            await self._take_back_guarded_turns(change)
            if CATALOG in damaged_partitions(self._store):
                change.put(self._core.settings)
                change.put(self._core.device_settings)
                self._recreate_places(change)
                await self._recreate_owners(change)
        await after_merge(self._core)

    async def _take_back_guarded_turns(self, change: Change) -> None:
        """Take back the turns that a lost memory withheld, as it was raised or awaited approval."""
        turns = {turn for each in change.resolved for turn in each.recency.guarded}
        await self._store.load(filter(None, map(owner_of, turns)))
        for turn_id in turns:
            if turn := change.get(Message, turn_id):
                change.update(turn, searchable=False, taken_back=("",))

    def _recreate_places(self, change: Change) -> None:
        """Add placeholders for lost places, so that their records can be seen and deleted."""
        kinds = (Profile, Project, Memory, Convention, Document, Chat)
        entries = (*self._store.entries(CATALOG), *self._store.entries(MEMORIES))
        places = {each.record.place for each in entries if isinstance(each.record, kinds)}
        for place in places:
            organization, profile, project = structs.astuple(place)
            self._add_placeholder(change, Organization(id=organization, name=_name(organization)))
            if profile:
                parent = Place(organization)
                self._add_placeholder(
                    change, Profile(id=profile, name=_name(profile), place=parent)
                )
            if project:
                parent = Place(organization, profile)
                self._add_placeholder(
                    change, Project(id=project, name=_name(project), place=parent)
                )

    async def _recreate_owners(self, change: Change) -> None:
        """Add placeholders for lost chats and documents: Encrypted, and in a place apart."""
        store, now = self._store, self._core.now()
        partitions = set(map(partition_of, shard_names(store))) - {CATALOG, MEMORIES}
        unlisted = sorted(each for each in partitions if store.entry(each) is None)
        if not unlisted:
            return
        await store.load(unlisted)
        place = await Places(self._core.store).ensure(["Recovered", "Chats and documents"])
        for owner in unlisted:
            if store.owned(Message, owner):
                chat = Chat(
                    id=owner, title=_name(owner), level=Level.ENCRYPTED, place=place, updated_at=now
                )
                self._add_placeholder(change, chat)
            if contents := store.owned(Content, owner):
                passages = [each for content in contents for each in content.passages]
                document = Document(
                    id=owner,
                    name=_name(owner),
                    level=Level.ENCRYPTED,
                    place=place,
                    added_at=now,
                    size=sum(len(each.text.encode()) for each in passages),
                    chunks=len(passages),
                    files=len(contents) if contents[0].file else None,
                    paused=True,
                )
                self._add_placeholder(change, document)

    def _add_placeholder(self, change: Change, record: StoredRecord) -> None:
        if self._store.entry(record.id) is None:
            change.merge(Entry(record.id, _EARLIEST_STAMP, record))


def _name(record_id: str) -> str:
    return f"Recovered {record_id[:4]}"
