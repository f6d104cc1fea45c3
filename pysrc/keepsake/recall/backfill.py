"""Gives vectors to stored text that lacks them, and renews indexes that are out of date.

Saving never waits for an embedder: text is stored and searchable by keyword first. Every text
gets a vector of the device's model, which Encrypted chats need. If the gateway serves another
model, the text that it may see gets a vector of that model too. Once the vault has met
another language than English, every text also gets a vector of the multilingual model.
"""

import asyncio
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from keepsake.core import Core
from keepsake.embedding.gateway import GatewayInfo
from keepsake.embedding.minilm import MULTILINGUAL_MODEL
from keepsake.index.items import Item, Kind
from keepsake.index.segment import Segment, embedding_text
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.lineage import Audience, Lineage
from keepsake.model.records import Chat, Document, Message
from keepsake.ports import Vectors
from keepsake.recall.languages import Languages
from keepsake.storage.lineage import StoredRecords
from keepsake.storage.searchable import items_of, parse_group
from keepsake.storage.shard import MEMORIES, partition_of

# Each batch is one commit. A few seconds' work in a browser, so little is lost to a reload.
_BATCH_CHARACTERS = 24_000
_BATCH_TEXTS = 128
_FEW_FACTS = 32
_SHARDS_RENEWED_AT_ONCE = 16
# A few seconds' work natively.
_SMALL_BACKLOG = 512
_BLANK = "…"


@dataclass
class _EmbeddingBatch:
    """Texts of one kind and level. Short chats share one, as a commit lists every shard."""

    model: str
    level: Level
    items: list[Item] = field(default_factory=list)
    positions: dict[str, list[int]] = field(default_factory=dict)
    """Of each shard's items."""
    characters: int = 0

    def add(self, shard: str, item: Item) -> bool:
        """False if it has to wait for another batch."""
        characters = self.characters + len(embedding_text(item))
        if self.items and (characters > _BATCH_CHARACTERS or item.kind is not self.items[0].kind):
            return False
        self.positions.setdefault(shard, []).append(len(self.items))
        self.items.append(item)
        self.characters = characters
        return True


@dataclass(frozen=True)
class _MissingVectors:
    """The rows of one shard that await a vector, latest first."""

    rows: dict[tuple[str, Level], list[int]]
    """By the model that is to embed them, and their level."""
    count: int


class Backfill:
    def __init__(self, core: Core, languages: Languages) -> None:
        self._languages = languages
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

    async def load_everything(self) -> None:
        """Load every document and chat, so that their texts are embedded too."""
        owners: list[Document | Chat] = [*self._store.all(Document), *self._store.all(Chat)]
        await self._store.load(owner.id for owner in owners)

    def waiting(self) -> int:
        """How many loaded texts await a vector, be it their first or one of a new model."""

        def count() -> int:
            return sum(needs.count for _, needs in self._unfinished(self._partitions_by_priority()))

        return self._store.views.get(self.waiting, count, given=self._embedders())

    async def renew(self) -> None:
        """Index again what another version of the tokeniser indexed. The vectors are kept."""
        for _ in range(0, len(self._store.stale), _SHARDS_RENEWED_AT_ONCE):
            async with self._store.change() as change:
                for name in islice(self._store.stale, _SHARDS_RENEWED_AT_ONCE):
                    shard, items = self._store.shard(name), list(self._items(name).values())
                    self._languages.notice_stored(items)
                    self._languages.save(change)
                    change.set_segment(name, Segment.build(items, shard.segment if shard else None))

    async def fill(self, partition: str) -> None:
        """Return when a partition has the pinned models' vectors, or no embedder works."""
        await self._fill_first(partition)
        await self._fill_multilingual([partition])

    async def fill_fresh_facts(self) -> None:
        """Wait for a few new facts' vectors, but not for a bulk import's."""
        if 0 < self.lacking(MEMORIES) <= _FEW_FACTS:
            await self._fill_first(MEMORIES)
        if self._router.is_multilingual:
            waiting = sum(needs.count for _, needs in self._unfinished([MEMORIES]))
            if 0 < waiting <= _FEW_FACTS:
                await self._fill_multilingual([MEMORIES])

    async def fill_small_multilingual_backlog(self) -> None:
        """Lets the library's first search in another language find what was stored before."""
        waits = self._router.is_multilingual and self._core.host.waits_for_models
        if waits and 0 < self.waiting() <= _SMALL_BACKLOG:
            await self._fill_multilingual(self._partitions_by_priority())

    async def fill_everything(self) -> None:
        """Fill all that is loaded: facts first, then documents, then chats, newest first."""
        missing: set[Level] = set()
        while True:
            partitions = self._partitions_by_priority()
            # A text's first vector matters more than any text's second.
            if await self._step(partitions, self._main_models()):
                continue
            self._adopt_multilingual(partitions)
            if not await self._multilingual_step(partitions, missing):
                return

    async def _fill_first(self, partition: str) -> None:
        while self.lacking(partition) and await self._step(
            [partition], [self._router.device_model]
        ):
            pass

    async def _fill_multilingual(self, partitions: list[str]) -> None:
        missing: set[Level] = set()
        while await self._multilingual_step(partitions, missing):
            pass

    def _adopt_multilingual(self, partitions: list[str]) -> None:
        """Switch the multilingual model on if synced or restored text came with its vectors."""
        shards = (
            shard for partition in partitions for shard in self._store.shards(partition).values()
        )
        if not self._router.is_multilingual and any(
            shard.segment and MULTILINGUAL_MODEL in shard.segment.models for shard in shards
        ):
            self._router.add_multilingual()

    def _partitions_by_priority(self) -> list[str]:
        chats = sorted(self._store.all(Chat), key=lambda chat: chat.updated_at, reverse=True)
        return [MEMORIES, *(each.id for each in (*self._store.all(Document), *chats))]

    def _embedders(self) -> object:
        """The embedders' state, as far as it decides which texts need a vector."""
        return (self._router.known, dict(self._router.dimensions), self._router.is_multilingual)

    def _models(self) -> list[str]:
        added = [MULTILINGUAL_MODEL] if self._router.is_multilingual else []
        return [*self._main_models(), *added]

    def _main_models(self) -> list[str]:
        known = self._router.known
        return list(dict.fromkeys([*([known.model] if known else []), self._router.device_model]))

    async def _step(self, partitions: list[str], models: list[str]) -> bool:
        """Embed and store one batch. False means that there is nothing more to be done now."""
        async with self._one_batch_at_a_time:
            batch = self._next_batch(partitions, models)
            if batch is None:
                return False
            return await self._embed(batch) or batch.model not in self._models()

    async def _multilingual_step(self, partitions: list[str], missing: set[Level]) -> bool:
        """Like `_step`. `missing` collects the levels for which nobody has the model yet."""
        if not self._router.is_multilingual:
            return False
        async with self._one_batch_at_a_time:
            batch = self._next_batch(partitions, [MULTILINGUAL_MODEL], missing)
            if batch and not await self._embed(batch):
                missing.add(batch.level)
            return batch is not None

    async def _embed(self, batch: _EmbeddingBatch) -> bool:
        """False means that no embedder can give this batch its vectors now."""
        revision = self._store.revision
        route = await self._router.route_for(batch.model, batch.level)
        await self._store.refresh()
        if self._store.revision != revision:
            # The text may just have been deleted, or raised above what the gateway may see.
            return True
        self._languages.notice_stored(batch.items)
        texts = [embedding_text(item) for item in batch.items]
        vectors, sent = None, False
        is_pinned = self._runs_on_device(batch.model)
        if route and (withheld := self._withheld_from_gateway(batch, route)):
            # This device embeds them. A gateway's own model gets a blank in their place.
            if is_pinned:
                route = None
            else:
                texts = [_BLANK if at in withheld else text for at, text in enumerate(texts)]
        if route:
            # A request that then fails has still left the device.
            vectors = await self._router.by_gateway(texts, batch.level, route, batch.model)
            sent = True
        if vectors is None and is_pinned:
            vectors = await self._router.on_device(texts, batch.model)
        if vectors is None:
            return False
        await self._save_vectors(batch, vectors, sent=sent)
        return True

    def _withheld_from_gateway(self, batch: _EmbeddingBatch, route: GatewayInfo) -> set[int]:
        """The positions of the turns that may repeat what is taken back, or above its level."""
        levels = frozenset(
            each for each in Level if privacy.gateway_may_embed(each, route.retention)
        )
        lineage = Lineage(StoredRecords(self._store), Audience(levels))
        turns = (self._store.get(Message, item.id) for item in batch.items)
        return {at for at, turn in enumerate(turns) if turn and not lineage.allows(turn)}

    def _next_batch(
        self, partitions: Iterable[str], models: list[str], skipped: Container[Level] = ()
    ) -> _EmbeddingBatch | None:
        """The first text that waits, and those after it that can go along."""
        waiting = (
            (name, model, level, rows)
            for name, needs in self._unfinished(partitions)
            for (model, level), rows in needs.rows.items()
            if model in models and level not in skipped
        )
        batch = None
        for name, model, level, rows in waiting:
            batch = batch or _EmbeddingBatch(model, level)
            if (model, level) == (batch.model, batch.level):
                items = self._items_at(name, rows[: _BATCH_TEXTS - len(batch.items)])
                if not all(batch.add(name, each) for each in items) or len(items) < len(rows):
                    break
        return batch

    def _unfinished(self, partitions: Iterable[str]) -> Iterator[tuple[str, _MissingVectors]]:
        if not self._core.settings.workspace_memory:
            return
        embedders = self._embedders()
        for partition in partitions:
            shards = self._store.shards(partition)
            document = self._store.get(Document, partition) if shards else None
            if document and document.paused:
                continue
            for name, shard in reversed(list(shards.items())):
                find = partial(self._needs, shard.segment, document)
                needs = shard.views.get(_MissingVectors, find, given=(embedders, document))
                if needs.count:
                    yield name, needs

    def _needs(self, segment: Segment | None, document: Document | None) -> _MissingVectors:
        rows = self._rows_to_embed(segment, document) if segment else {}
        return _MissingVectors(rows, len(set().union(*rows.values())))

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
        return by_gateway or self._runs_on_device(model)

    def _runs_on_device(self, model: str) -> bool:
        return model in (self._router.device_model, MULTILINGUAL_MODEL)

    def _items(self, name: str, ids: Iterable[str] | None = None) -> dict[str, Item]:
        """A shard's texts by id. Masking is slow, so turns and facts can be asked for by id."""
        shard, owner = self._store.shard(name), self._store.get(Document, partition_of(name))
        entries = shard.entries if shard else {}
        if ids is not None and owner is None:
            entries = {each: entries[each] for each in ids if each in entries}
        return {item.id: item for item in items_of(entries.values(), owner)}

    def _items_at(self, name: str, rows: list[int]) -> list[Item]:
        shard = self._store.shard(name)
        ids = [shard.segment.ids[row] for row in rows] if shard and shard.segment else []
        items = self._items(name, ids)
        return [items[each] for each in ids]

    async def _save_vectors(self, batch: _EmbeddingBatch, vectors: Vectors, *, sent: bool) -> None:
        receipted = {item.id for item in batch.items if sent and item.kind is not Kind.PASSAGE}
        async with self._store.change() as change:
            for name, positions in batch.positions.items():
                items = [batch.items[at] for at in positions]
                if segment := self._with_vectors(name, batch.model, items, vectors[positions]):
                    gateway = self._router.gateway
                    self._languages.save(change)
                    change.set_segment(name, segment, receipted, gateway.url if gateway else "")

    def _with_vectors(
        self, name: str, model: str, items: list[Item], vectors: Vectors
    ) -> Segment | None:
        """A shard's segment with the vectors of those items that are unchanged, if any is."""
        shard, current = self._store.shard(name), self._items(name, (item.id for item in items))
        kept = [at for at, item in enumerate(items) if current.get(item.id) == item]
        if not kept or shard is None or shard.segment is None:
            return None
        row_of = {item_id: row for row, item_id in enumerate(shard.segment.ids)}
        rows = [row_of[items[at].id] for at in kept]
        segment = shard.segment.with_vectors(model, rows, vectors[kept])
        if self._router.known:
            return segment.only_models([*self._main_models(), MULTILINGUAL_MODEL])
        return segment
