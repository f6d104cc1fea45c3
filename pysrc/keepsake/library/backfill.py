"""Gives vectors to stored text that lacks them.

Saving never waits for an embedder: text is stored and searchable by keyword first. Every text
gets a vector of the device's model, which Encrypted chats need. If the gateway serves another
model, the text that it may see gets a vector of that model too.
"""

import asyncio
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from keepsake.library.core import Core
from keepsake.memory import privacy
from keepsake.memory.levels import Level
from keepsake.memory.records import Chat, Document
from keepsake.ports import Vectors
from keepsake.recall.items import Item, Kind
from keepsake.recall.segment import embedding_text
from keepsake.vault.searchable import items_of, parse_group
from keepsake.vault.shard import MEMORIES, Shard, shelf_of

# Each batch is one commit. A few seconds' work in a browser, so little is lost to a reload.
_BATCH_SIZE = 32


@dataclass(frozen=True)
class _Batch:
    shard: str
    model: str
    level: Level
    items: list[Item]


class Backfill:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._ledger = core.ledger
        self._router = core.router
        self._one_batch_at_a_time = asyncio.Lock()
        self._settled: WeakKeyDictionary[Shard, tuple[object, ...]] = WeakKeyDictionary()

    def lacking(self, shelf: str) -> int:
        """How many of a loaded shelf's texts only keywords can find so far."""
        segments = (shard.segment for shard in self._ledger.shards(shelf).values())
        return sum(len(each.lacking(self._router.device_model)) for each in segments if each)

    async def fill(self, shelf: str) -> None:
        """Return when a shelf has the device model's vectors, or no embedder works."""
        while self.lacking(shelf) and await self._step([shelf], [self._router.device_model]):
            pass

    async def fill_everything(self) -> None:
        """Fill all that is loaded: facts first, then documents, then chats, newest first."""
        while await self._step(self._shelves_by_priority(), self._models()):
            pass

    def _shelves_by_priority(self) -> list[str]:
        chats = sorted(self._ledger.all(Chat), key=lambda chat: chat.updated_at, reverse=True)
        return [MEMORIES, *(each.id for each in (*self._ledger.all(Document), *chats))]

    def _models(self) -> list[str]:
        known = self._router.known
        return list(dict.fromkeys([*([known.model] if known else []), self._router.device_model]))

    async def _step(self, shelves: list[str], models: list[str]) -> bool:
        """Embed and store one batch. False means that there is nothing more to be done now."""
        async with self._one_batch_at_a_time:
            batch = next(self._batches(shelves, models), None)
            if batch is None:
                return False
            revision = self._ledger.revision
            route = await self._router.route(batch.level)
            await self._ledger.refresh()
            if self._ledger.revision != revision:
                # The text may just have been deleted, or raised above what the gateway may see.
                return True
            texts = [embedding_text(item) for item in batch.items]
            vectors = None
            if route and route.model == batch.model:
                vectors = await self._router.by_gateway(texts, batch.level, route)
            sent = vectors is not None
            if vectors is None and batch.model == self._router.device_model:
                vectors = await self._router.on_device(texts)
            if vectors is None:
                return batch.model not in self._models()
            await self._store(batch, vectors, sent=sent)
            return True

    def _batches(self, shelves: Iterable[str], models: list[str]) -> Iterator[_Batch]:
        if not self._core.settings.workspace_memory:
            return
        for shelf in shelves:
            document = self._ledger.get(Document, shelf)
            if document and document.paused:
                continue
            for name, shard in reversed(list(self._ledger.shards(shelf).items())):
                state = (document, self._router.known, *models)
                if self._settled.get(shard) == state:
                    continue
                for model in models:
                    yield from self._batch(name, shard, model)
                self._settled[shard] = state

    def _batch(self, name: str, shard: Shard, model: str) -> Iterator[_Batch]:
        rows = shard.segment.lacking(model) if shard.segment else []
        if not shard.segment or not rows:
            return
        items, ids = self._items(name), shard.segment.ids
        by_level: dict[Level, list[Item]] = {}
        for item in (items[ids[row]] for row in reversed(rows)):
            level = (
                parse_group(item.group).level or self._ledger.require(Document, item.thread).level
            )
            by_level.setdefault(level, []).append(item)
        known = self._router.known
        for level, waiting in by_level.items():
            allowed = known is not None and privacy.gateway_may_embed(level, known.retention)
            if allowed or model == self._router.device_model:
                yield _Batch(name, model, level, waiting[:_BATCH_SIZE])

    def _items(self, name: str) -> dict[str, Item]:
        shard, owner = self._ledger.shard(name), self._ledger.get(Document, shelf_of(name))
        return {item.id: item for item in items_of(shard.entries.values() if shard else (), owner)}

    async def _store(self, batch: _Batch, vectors: Vectors, *, sent: bool) -> None:
        async with self._ledger.change() as change:
            shard = self._ledger.shard(batch.shard)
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
            change.set_segment(batch.shard, segment, receipted)
