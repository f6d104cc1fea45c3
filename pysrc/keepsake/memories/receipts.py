"""The texts that receipts refer to by id, and what a profile's receipts add up to."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from keepsake.index.segment import embedding_text
from keepsake.model import privacy
from keepsake.model.receipts import Purpose, Transfer, Use
from keepsake.model.records import Chat, Memory, Message, is_edited_after, owner_of
from keepsake.model.scopes import Place, Scope
from keepsake.recall.hits import Hit, find_hit, hit_of_use, load_hits
from keepsake.storage.record_store import RecordStore
from keepsake.storage.searchable import items_of
from keepsake.storage.shard import Shard

_WITH_MEMORY = (Purpose.REPLY, Purpose.MERGING)


@dataclass
class Traffic:
    """What one recipient was sent."""

    recipient: str
    requests: int = 0
    texts: set[str] = field(default_factory=set)
    """The ids of the recalled texts among it."""


_Sent = tuple[Transfer, tuple[str, ...]]


class ReceiptLookup:
    def __init__(self, store: RecordStore) -> None:
        self._store = store

    async def load(self, text_ids: Iterable[str]) -> None:
        await load_hits(self._store, text_ids)

    def find(self, text_id: str) -> Hit | None:
        """None if the text was deleted, or if its chat or document is not loaded."""
        owner = owner_of(text_id)
        is_loaded = owner is None or self._store.is_loaded(owner)
        return find_hit(self._store, text_id) if is_loaded else None

    def used(self, use: Use) -> Hit | None:
        return hit_of_use(self._store, use)

    def has_changed(self, use: Use, since: datetime) -> bool:
        store, ids = self._store, use.summarises or (use.id,)
        records = [store.get(Memory, each) or store.get(Message, each) for each in ids]
        if use.summarises and None in records:
            return True
        return any(is_edited_after(record, since) for record in records if record)

    def gateways(self, text_id: str) -> tuple[str, ...]:
        """The gateways that have embedded this text."""
        entry = self._store.entry(text_id)
        return entry.gateways if entry else ()

    def embedded_text(self, text_id: str) -> str | None:
        """A memory or a turn as an embedder receives it, or None if it was deleted."""
        entry = self._store.entry(text_id)
        if entry is None or not isinstance(entry.record, Memory | Message):
            return None
        items = items_of([entry], None)
        return embedding_text(items[0]) if items else privacy.reusable_text(entry.record.text)

    async def load_traffic(self, place: Place) -> None:
        await self._store.load(self._chats(place))

    def is_traffic_loaded(self, place: Place) -> bool:
        return all(map(self._store.is_loaded, self._chats(place)))

    def traffic(self, place: Place) -> list[Traffic]:
        """From the receipts of a profile's loaded chats, so without Incognito and deleted ones."""
        by_recipient: dict[str, Traffic] = {}
        for chat_id in self._chats(place):
            for transfer, used in _sent(self._store.shards(chat_id).values()):
                sent = by_recipient.setdefault(transfer.recipient, Traffic(transfer.recipient))
                sent.requests += 1
                sent.texts.update(used)
        return sorted(by_recipient.values(), key=lambda each: each.requests, reverse=True)

    def _chats(self, place: Place) -> list[str]:
        """The ids of a profile's chats that were held here. Imported ones sent nothing."""
        profile = place.widened(Scope.PERSONAL)
        held_here = (chat for chat in self._store.all(Chat) if chat.external_id is None)
        return [chat.id for chat in held_here if profile.contains(chat.place)]


def _sent(shards: Iterable[Shard]) -> Iterable[_Sent]:
    for shard in shards:
        yield from shard.views.get(_sent_from, partial(_sent_from, shard))


def _sent_from(shard: Shard) -> list[_Sent]:
    return [
        (transfer, tuple(use.id for use in attempt.used if transfer.purpose in _WITH_MEMORY))
        for entry in shard.entries.values()
        if isinstance(entry.record, Message)
        for attempt in entry.record.attempts
        for transfer in attempt.transfers
    ]
