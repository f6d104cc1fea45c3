"""Gives vectors to stored text that lacks them, and renews indexes that are out of date.

Saving never waits for an embedder: text is stored and searchable by keyword first. Every text
gets a vector of the device's model, which Encrypted chats need. If the gateway serves another
model, the text that it may see gets a vector of that model too.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from keepsake.core import Core
from keepsake.embedding.gateway import GatewayInfo
from keepsake.index.items import Item, Kind
from keepsake.index.segment import Segment, embedding_text
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.lineage import Audience, Lineage
from keepsake.model.records import Chat, Document, Message
from keepsake.ports import Vectors
from keepsake.storage.lineage import StoredRecords
from keepsake.storage.searchable import items_of, parse_group
from keepsake.storage.shard import MEMORIES, partition_of

# Each batch is one commit. A few seconds' work in a browser, so little is lost to a reload.
_BATCH_SIZE = 32
_SHARDS_RENEWED_AT_ONCE = 16
_BLANK = "…"


@dataclass(frozen=True)
class _Batch:
    shard: str
    model: str
    level: Level
    items: list[Item]


@dataclass(frozen=True)
class _Needs:
    """The rows of one shard that await a vector, latest first."""

    rows: dict[tuple[str, Level], list[int]]
    """By the model that is to embed them, and their level."""
    count: int


class Backfill:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store
        self._router = core.router
        self._one_batch_at_a_time = asyncio.Lock()

    def lacking(self, partition: str) -> int:
        """How many of a loaded partition's texts only keywords can find so far."""

        def count() -> int:
            segments = (shard.segment for shard in self._store.shards(partition).values())
            return sum(len(each.lacking(self._router.device_model)) for each in segments if each)

        return self._store.views.get((self.lacking, partition), count)

    def waiting(self) -> int:
        """How many loaded texts await a vector, be it their first or one of a new model."""

        def count() -> int:
            return sum(needs.count for _, needs in self._unfinished(self._partitions_by_priority()))

        return self._store.views.get(self.waiting, count, given=self._gateway())

    async def renew(self) -> None:
        """Index again what another version of the tokeniser indexed. The vectors are kept."""
        for _ in range(0, len(self._store.stale), _SHARDS_RENEWED_AT_ONCE):
            async with self._store.change() as change:
                for name in islice(self._store.stale, _SHARDS_RENEWED_AT_ONCE):
                    shard, items = self._store.shard(name), list(self._items(name).values())
                    change.set_segment(name, Segment.build(items, shard.segment if shard else None))

    async def fill(self, partition: str) -> None:
        """Return when a partition has the device model's vectors, or no embedder works."""
        while self.lacking(partition) and await self._step(
            [partition], [self._router.device_model]
        ):
            pass

    async def fill_fresh_facts(self) -> None:
        """Wait for a few new facts' vectors, but not for a bulk import's."""
        if 0 < self.lacking(MEMORIES) <= _BATCH_SIZE:
            await self.fill(MEMORIES)

    async def fill_everything(self) -> None:
        """Fill all that is loaded: facts first, then documents, then chats, newest first."""
        while await self._step(self._partitions_by_priority(), self._models()):
            pass

    def _partitions_by_priority(self) -> list[str]:
        chats = sorted(self._store.all(Chat), key=lambda chat: chat.updated_at, reverse=True)
        return [MEMORIES, *(each.id for each in (*self._store.all(Document), *chats))]

    def _gateway(self) -> object:
        """All about the gateway that decides which texts need a vector."""
        return (self._router.known, dict(self._router.dimensions))

    def _models(self) -> list[str]:
        known = self._router.known
        return list(dict.fromkeys([*([known.model] if known else []), self._router.device_model]))

    async def _step(self, partitions: list[str], models: list[str]) -> bool:
        """Embed and store one batch. False means that there is nothing more to be done now."""
        async with self._one_batch_at_a_time:
            batch = next(self._batches(partitions, models), None)
            if batch is None:
                return False
            revision = self._store.revision
            route = await self._router.route(batch.level)
            await self._store.refresh()
            if self._store.revision != revision:
                # The text may just have been deleted, or raised above what the gateway may see.
                return True
            texts = [embedding_text(item) for item in batch.items]
            vectors, sent = None, False
            if route and (withheld := self._withheld_from_gateway(batch, route)):
                # This device embeds them. A gateway's own model gets a blank in their place.
                if batch.model == self._router.device_model:
                    route = None
                else:
                    texts = [_BLANK if at in withheld else text for at, text in enumerate(texts)]
            if route and route.model == batch.model:
                # A request that then fails has still left the device.
                vectors, sent = await self._router.by_gateway(texts, batch.level, route), True
            if vectors is None and batch.model == self._router.device_model:
                vectors = await self._router.on_device(texts)
            if vectors is None:
                return batch.model not in self._models()
            await self._save_vectors(batch, vectors, sent=sent)
            return True

    def _withheld_from_gateway(self, batch: _Batch, route: GatewayInfo) -> set[int]:
        """The positions of the turns that may repeat what is taken back, or above its level."""
        levels = frozenset(
            each for each in Level if privacy.gateway_may_embed(each, route.retention)
        )
        lineage = Lineage(StoredRecords(self._store), Audience(levels))
        turns = (self._store.get(Message, item.id) for item in batch.items)
        return {at for at, turn in enumerate(turns) if turn and not lineage.allows(turn)}

    def _batches(self, partitions: Iterable[str], models: list[str]) -> Iterator[_Batch]:
        for name, needs in self._unfinished(partitions):
            for (model, level), rows in needs.rows.items():
                shard = self._store.shard(name)
                if model in models and shard and shard.segment:
                    items, ids = self._items(name), shard.segment.ids
                    yield _Batch(
                        name, model, level, [items[ids[row]] for row in rows[:_BATCH_SIZE]]
                    )

    def _unfinished(self, partitions: Iterable[str]) -> Iterator[tuple[str, _Needs]]:
        if not self._core.settings.workspace_memory:
            return
        gateway = self._gateway()
        for partition in partitions:
            shards = self._store.shards(partition)
            document = self._store.get(Document, partition) if shards else None
            if document and document.paused:
                continue
            for name, shard in reversed(list(shards.items())):
                find = partial(self._needs, shard.segment, document)
                needs = shard.views.get(_Needs, find, given=(gateway, document))
                if needs.count:
                    yield name, needs

    def _needs(self, segment: Segment | None, document: Document | None) -> _Needs:
        rows = self._rows_to_embed(segment, document) if segment else {}
        return _Needs(rows, len(set().union(*rows.values())))

    def _rows_to_embed(
        self, segment: Segment, document: Document | None
    ) -> dict[tuple[str, Level], list[int]]:
        rows = defaultdict(list)
        for model in self._models():
            for row in reversed(segment.lacking(model, self._router.dimensions.get(model))):
                group = parse_group(segment.labels[segment.rows["group"][row]])
                level = document.level if document else group.level
                if level and self._may_embed(model, level):
                    rows[model, level].append(row)
        return rows

    def _may_embed(self, model: str, level: Level) -> bool:
        known = self._router.known
        by_gateway = known is not None and privacy.gateway_may_embed(level, known.retention)
        return by_gateway or model == self._router.device_model

    def _items(self, name: str) -> dict[str, Item]:
        shard, owner = self._store.shard(name), self._store.get(Document, partition_of(name))
        return {item.id: item for item in items_of(shard.entries.values() if shard else (), owner)}

    async def _save_vectors(self, batch: _Batch, vectors: Vectors, *, sent: bool) -> None:
        async with self._store.change() as change:
            shard = self._store.shard(batch.shard)
            if shard is None or shard.segment is None:
                return
            current = self._items(batch.shard)
            kept = [at for at, item in enumerate(batch.items) if current.get(item.id) == item]
            if not kept:
                return
            row_of = {item_id: row for row, item_id in enumerate(shard.segment.ids)}
            rows = [row_of[batch.items[at].id] for at in kept]
            segment = shard.segment.with_vectors(batch.model, rows, vectors[kept])
            if self._router.known:
                segment = segment.only_models(self._models())
            receipted = [item.id for item in batch.items if sent and item.kind is not Kind.PASSAGE]
            gateway = self._router.gateway
            change.set_segment(batch.shard, segment, receipted, gateway.url if gateway else "")
