"""A device's link to the relay. It is sealed in the vault and committed with the records."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

import msgspec
from msgspec import Struct, structs

from keepsake.errors import InvalidInputError
from keepsake.storage.change import Change
from keepsake.storage.record_store import RecordStore
from keepsake.storage.rows import row_id
from keepsake.storage.shard import ATTACHMENTS
from keepsake.sync.group import DeviceGroup, Identity
from keepsake.sync.marks import BUCKETS, NO_TOTAL, Bucket, Mark, Marks

_LINK = f"{ATTACHMENTS}/sync"
_BUCKET_NAMES = [f"{_LINK}-{number}" for number in range(BUCKETS)]
_VERSION_CHARACTERS = 16


class Link(Struct, frozen=True, omit_defaults=True):
    url: str
    identity: Identity
    group: DeviceGroup
    position: int = 0
    total: bytes = NO_TOTAL
    keyring_digest: bytes = b""
    sent: frozenset[str] = frozenset()
    """The versions of the shards that the relay has in full."""
    rereading: bool = True
    """Whether it is reading the relay from the start, and so will know exactly what is there."""
    owes_settling: bool = False
    owes_roster: bool = False
    owes_repair: bool = False
    borrowed_token: str = ""
    """An epoch's shared token, in use until this device has put its own on the relay's list."""
    refused: bool = False
    repaired_at: datetime | None = None
    format: int = 1
    """The latest format in which this device has written. Earlier versions stop on meeting it."""
    awaited_marker: str = ""
    """From the pairing code. Nothing is taken from a relay that lacks this entry."""

    @property
    def token(self) -> str:
        return self.borrowed_token or self.identity.token


@dataclass
class Draft:
    """A copy of the state to work on. It may be saved only while `SyncState.is_current`."""

    link: Link
    marks: Marks
    salt: bytes | None = None

    def update(self, **fields: object) -> None:
        self.link = structs.replace(self.link, **fields)

    def reread(self) -> None:
        """Forget what the relay holds, so that it is read from the start."""
        self.marks.clear()
        self.update(position=0, keyring_digest=b"", sent=frozenset(), rereading=True)


def shard_versions(store: RecordStore, names: Iterable[str]) -> dict[str, str]:
    """A hash of each shard's salt. Keeping the salt itself would keep deleted text readable."""
    salts = store.sealed.manifest.salts
    return {name: row_id(salts[name])[:_VERSION_CHARACTERS] for name in names}


class SyncState:
    """Every method is called with the store's lock held, as inside `store.change()`."""

    def __init__(self, store: RecordStore) -> None:
        self._sealed = store.sealed
        self.link: Link | None = None
        """As last loaded."""
        self._link_salt: bytes | None = None
        self._buckets: dict[str, tuple[bytes, Bucket]] = {}

    @property
    def exists(self) -> bool:
        return _LINK in self._sealed.manifest.salts

    async def load_link(self) -> Link | None:
        salt = self._sealed.manifest.salts.get(_LINK)
        if salt != self._link_salt:
            blobs = await self._sealed.read([_LINK] if salt else [], bytes)
            self.link = msgspec.msgpack.decode(blobs[0], type=Link) if blobs else None
            self._link_salt = salt
        return self.link

    async def draft(self) -> Draft:
        link = await self.load_link()
        if link is None:
            raise InvalidInputError("Sync is off. Switch it on, or pair this device, first.")
        return Draft(link, Marks(await self._load_buckets(), link.total), self._link_salt)

    def is_current(self, draft: Draft) -> bool:
        return draft.salt == self._sealed.manifest.salts.get(_LINK)

    def save(self, change: Change, draft: Draft) -> None:
        draft.update(total=draft.marks.total)
        if draft.link != self.link or draft.marks.changed:
            change.attachments[_LINK] = msgspec.msgpack.encode(draft.link)
        for number, bucket in draft.marks.changed.items():
            blob = msgspec.msgpack.encode(bucket) if bucket else None
            change.attachments[_BUCKET_NAMES[number]] = blob

    def replace(self, change: Change, link: Link | None) -> None:
        change.attachments.update(dict.fromkeys(_BUCKET_NAMES))
        change.attachments[_LINK] = msgspec.msgpack.encode(link) if link else None

    async def _load_buckets(self) -> list[Bucket]:
        salts = self._sealed.manifest.salts
        kept = {name: held for name, held in self._buckets.items() if held[0] == salts.get(name)}
        changed = [name for name in _BUCKET_NAMES if name in salts and name not in kept]
        for name, blob in zip(changed, await self._sealed.read(changed, bytes), strict=True):
            kept[name] = (salts[name], msgspec.msgpack.decode(blob, type=dict[bytes, Mark]))
        self._buckets = kept
        return [kept[name][1] if name in kept else {} for name in _BUCKET_NAMES]
