"""Keepsake's side of the speed benchmark. It runs in the browser's worker, on the real adapters.

Except in `typed`, the embedder is replaced by a table of the vectors that the peers are given too.
"""

import asyncio
import json
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import cycle
from typing import Any
from zlib import crc32

import msgspec
import numpy as np

from keepsake.errors import ServiceError
from keepsake.hosts.browser.accounts import BrowserAccounts
from keepsake.hosts.browser.cipher import BrowserCipher
from keepsake.hosts.browser.host import browser_host
from keepsake.index.items import Item
from keepsake.index.quantised import Quantised
from keepsake.index.segment import embedding_text
from keepsake.library.accounts import Accounts
from keepsake.library.vault import Vault
from keepsake.memories.history import Turn
from keepsake.model.levels import Level
from keepsake.model.records import (
    Chat,
    Document,
    Memory,
    Origin,
    Passage,
    Source,
    content_id,
    new_id,
)
from keepsake.model.scopes import Place
from keepsake.pacing import start_at_once
from keepsake.ports import Embedder, Vectors
from keepsake.recall.hits import Hit
from keepsake.storage.change import Change
from keepsake.storage.embedded import Embedded
from keepsake.storage.searchable import items_of

LIMIT = 10
_DOCUMENTS = 50
# A Private reader sees both, so the filter works and every chunk is still searched.
_LEVELS = (Level.ANONYMOUS, Level.PRIVATE)
_RECORDS_IN_A_COMMIT = 5_000
_TURNS_IN_A_CHAT = 100
_WORDS_IN_A_TURN = 30
_WORDS_BETWEEN_TURNS = 10


@dataclass(frozen=True)
class _Texts:
    texts: list[str]
    vectors: Vectors


class _Precomputed:
    """Gives the vector that it was last handed. With none, it is a model that did not load."""

    def __init__(self, real: Embedder) -> None:
        self.model = real.model
        self.vectors: Vectors | None = None
        self.runs_model = False
        self._real = real

    async def embed(self, texts: Sequence[str]) -> Vectors:
        if self.runs_model:
            return await self._real.embed(texts)
        if self.vectors is None or len(texts) > 1:
            raise ServiceError("No vector was computed for this text.")
        return self.vectors


class _TimedCipher(BrowserCipher):
    stretch_ms = 0.0

    async def stretch(self, passphrase: bytes, **parameters: Any) -> bytes:
        started = time.perf_counter()
        key = await super().stretch(passphrase, **parameters)
        self.stretch_ms = (time.perf_counter() - started) * 1000
        return key


class Commands:
    _vault: Vault
    _chunks: _Texts
    _queries: _Texts

    def __init__(self) -> None:
        self._host = browser_host()
        self._embedder, self._cipher = _Precomputed(self._host.embedder), _TimedCipher()
        host = replace(self._host, embedder=self._embedder, cipher=self._cipher)
        self._accounts = Accounts(BrowserAccounts(), host, None)

    async def ready(self) -> None:
        self._queries = await self._download("queries")

    async def download_chunks(self) -> None:
        self._chunks = await self._download("chunks")

    async def create(self, account: str, passphrase: str) -> None:
        """An empty vault, in place of any of that name."""
        if account in await self._accounts.names():
            await self._accounts.remove(account)
        self._vault = await self._accounts.create(account, passphrase)
        await self._vault.configure(workspace_memory=True)

    async def index(self) -> None:
        """Store the chunks in one commit, as documents."""
        size = len(self._chunks.texts) // _DOCUMENTS
        async with self._vault.core.store.change() as change:
            for start, level in zip(range(0, len(self._chunks.texts), size), cycle(_LEVELS)):
                passages = tuple(map(Passage, self._chunks.texts[start : start + size]))
                document = Document(
                    id=new_id(),
                    name=f"{start}.txt",
                    level=level,
                    place=self._place,
                    added_at=self._vault.core.now(),
                    size=sum(len(passage.text) for passage in passages),
                    chunks=size,
                )
                self._vault.documents.put(change, document, passages)
                content = change.entries[content_id(document.id)]
                vectors = self._embedded(items_of([content], document), start)
                change.offer_vectors(content.id, [vectors])

    async def add_memories(self) -> None:
        """Store each chunk as a memory."""
        core, place, texts = self._vault.core, self._place, self._chunks.texts
        for start in range(0, len(texts), _RECORDS_IN_A_COMMIT):
            async with core.store.change() as change:
                for text, level in zip(texts[start : start + _RECORDS_IN_A_COMMIT], cycle(_LEVELS)):
                    source, now = Source(Origin.HAND), core.now()
                    change.put(
                        Memory(
                            id=new_id(),
                            text=text,
                            level=level,
                            place=place,
                            source=source,
                            said_at=now,
                        )
                    )
                self._offer_vectors(change, start)

    async def add_turns(self, count: int) -> None:
        """Store chats, an hour apart, whose turns are stretches of the chunks."""
        store = self._vault.core.store
        for start in range(0, count, _RECORDS_IN_A_COMMIT):
            async with store.change() as change:
                firsts = range(start, start + _RECORDS_IN_A_COMMIT, _TURNS_IN_A_CHAT)
                chats = [self._add_chat(change, first) for first in firsts]
                self._offer_vectors(change, start % len(self._chunks.texts))
            store.unload(chat.id for chat in chats)

    async def unlock(self, account: str, passphrase: str) -> None:
        self._vault = await self._accounts.unlock(account, passphrase)

    async def open(self, account: str, passphrase: str, query: int) -> list[str]:
        await self.unlock(account, passphrase)
        return await self.hybrid(query)

    async def derivation_ms(self) -> float:
        return self._cipher.stretch_ms

    async def hybrid(self, query: int) -> list[str]:
        self._embedder.vectors = self._queries.vectors[query : query + 1]
        return _texts(await self._vault.memory().recall(self._queries.texts[query], limit=LIMIT))

    async def keyword(self, query: int) -> list[str]:
        self._embedder.vectors = None
        return _texts(await self._vault.memory().recall(self._queries.texts[query], limit=LIMIT))

    async def search_sessions(self, query: int) -> list[str]:
        self._embedder.vectors = self._queries.vectors[query : query + 1]
        text = self._queries.texts[query]
        return _texts(await self._vault.memory().search_sessions(text, limit=LIMIT))

    async def typed(self, query: int) -> list[str]:
        self._embedder.runs_model = True
        return await self.keyword(query)

    @property
    def _place(self) -> Place:
        return self._vault.places.nearest(None)

    def _add_chat(self, change: Change, first: int) -> Chat:
        at = self._vault.core.now() - timedelta(hours=first // _TURNS_IN_A_CHAT)
        numbers = range(first, first + _TURNS_IN_A_CHAT)
        turns = [
            Turn(str(number), speaker, self._turn_text(number), at)
            for number, speaker in zip(numbers, cycle(("user", "assistant")))
        ]
        chat = Chat(
            id=new_id(), title=str(first), level=Level.PRIVATE, place=self._place, updated_at=at
        )
        return self._vault.history.add_turns(change, chat, [(turn, chat.level) for turn in turns])

    def _turn_text(self, number: int) -> str:
        lap, chunk = divmod(number, len(self._chunks.texts))
        words = self._chunks.texts[chunk].split()[lap * _WORDS_BETWEEN_TURNS :]
        return " ".join(words[:_WORDS_IN_A_TURN])

    def _offer_vectors(self, change: Change, first_chunk: int) -> None:
        items = items_of(change.entries.values(), None)
        for chunk, item in enumerate(items, first_chunk):
            change.offer_vectors(item.id, [self._embedded([item], chunk)])

    def _embedded(self, items: list[Item], first_chunk: int) -> Embedded:
        """Vectors in the form in which a restore or a sync brings them."""
        vectors = self._chunks.vectors[first_chunk : first_chunk + len(items)]
        codes = Quantised.of(np.arange(len(items), dtype=np.uint16), vectors).codes.tobytes()
        checksums = [crc32(embedding_text(item).encode()) for item in items]
        return Embedded(self._embedder.model, [item.id for item in items], checksums, codes)

    async def _download(self, name: str) -> _Texts:
        texts = json.loads(await self._get(f"{name}.json"))
        vectors = np.frombuffer(await self._get(f"{name}.f32"), np.float32)
        return _Texts(texts, vectors.reshape(len(texts), -1))

    async def _get(self, file: str) -> bytes:
        url = f"corpus/{file}"
        async with self._host.http.request("GET", url, headers={}) as response:
            return b"".join([part async for part in response.chunks()])


def _texts(hits: list[Hit]) -> list[str]:
    return [hit.text for hit in hits]


def start(post: Callable[[bytes], None]) -> Callable[[str], None]:
    """Each message becomes a task, and is answered in JSON, as the page's events are."""
    commands = Commands()
    running: set[asyncio.Task[None]] = set()

    async def answer(command: str, values: dict[str, Any]) -> None:
        try:
            reply = {"value": await getattr(commands, command)(**values)}
        except Exception:  # noqa: BLE001 - the driver would otherwise wait for ever
            reply = {"failure": traceback.format_exc()}
        post(msgspec.json.encode(reply))

    def receive(message: str) -> None:
        task = start_at_once(answer(**msgspec.json.decode(message)))
        running.add(task)
        task.add_done_callback(running.discard)

    return receive
