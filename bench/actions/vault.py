"""The two vaults on which every action is timed."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import cycle
from pathlib import Path
from zlib import crc32

from bench.agents import corpus as agents_corpus
from bench.agents.corpus import PASSPHRASE
from bench.speed import corpus as speed_corpus
from bench.speed.corpus import Texts
from keepsake.embedding.minilm import MODEL
from keepsake.hosts.native.folder import use_folder
from keepsake.library.vault import Vault
from keepsake.memories.history import Turn
from keepsake.model.levels import Level
from keepsake.model.records import Chat, new_id
from keepsake.ports import Vectors
from keepsake.storage.credentials import Passphrase

_TURNS_IN_A_CHAT = 100
_WORDS_IN_A_TURN = 30
_CHUNKS_IN_A_DOCUMENT = 100


@dataclass(frozen=True)
class Size:
    name: str
    memories: int
    documents: int
    chats: int


SMALL = Size("small", memories=100, documents=1, chats=3)
FULL = Size("full", memories=agents_corpus.FACTS, documents=10, chats=300)


class _Dealt:
    """Gives each text one of the cached vectors: a search costs the same whichever it is."""

    model = MODEL

    def __init__(self, known: Texts) -> None:
        self._vectors = known.vectors

    async def embed(self, texts: Sequence[str]) -> Vectors:
        rows = [crc32(text.encode()) % len(self._vectors) for text in texts]
        return self._vectors[rows]


async def make_vault(path: Path, backup: Path, size: Size) -> None:
    """The backup is how the same vault gets into a browser."""
    await agents_corpus.make_vault(path, agents_corpus.facts(), size.memories)
    chunks = speed_corpus.chunks()
    async with use_folder(path) as folder:
        host = replace(folder.host, embedder=_Dealt(chunks))
        opened = await Vault.open(folder.storage, host, Passphrase(PASSPHRASE))
        async with aclosing(opened) as vault:
            await _add_documents(vault, chunks.texts, size.documents)
            await _add_chats(vault, chunks.texts, size.chats)
            await vault.backfill.fill_everything()
            await vault.backup(backup, passphrase=PASSPHRASE)


def document(chunks: list[str], number: int) -> bytes:
    start = number * _CHUNKS_IN_A_DOCUMENT
    return "\n\n".join(speed_corpus.english(chunks[start : start + _CHUNKS_IN_A_DOCUMENT])).encode()


async def _add_documents(vault: Vault, chunks: list[str], count: int) -> None:
    for number in range(count):
        await vault.memory().import_document(f"Manual {number}.txt", document(chunks, number))


async def _add_chats(vault: Vault, chunks: list[str], count: int) -> None:
    openings = (" ".join(chunk.split()[:_WORDS_IN_A_TURN]) for chunk in chunks)
    texts = cycle(speed_corpus.english(openings))
    speakers, place = cycle(("user", "assistant")), vault.places.nearest(None)
    async with vault.core.store.change() as change:
        for number in range(count):
            at = vault.core.now() - timedelta(days=number)
            turns = [
                (Turn(str(position), next(speakers), next(texts), at), Level.PRIVATE)
                for position in range(_TURNS_IN_A_CHAT)
            ]
            chat = Chat(
                id=new_id(), title=f"Chat {number}", level=Level.PRIVATE, place=place, updated_at=at
            )
            vault.history.add_turns(change, chat, turns)
