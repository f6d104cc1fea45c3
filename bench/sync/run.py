"""Sync through the real `keepsake serve`, on loopback.

The vault has 25,000 chunks of 120 made-up words, drawn by Zipf's law, with random vectors: sync's
work does not depend on what they say. A new device is timed from its pairing code to a vault in
which every chunk is indexed and has its vector, with the new passphrase's Argon2id included.
"""

import asyncio
import json
import secrets
import statistics
import string
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from playwright.sync_api import expect, sync_playwright

import keepsake
from bench.sync.crowd import measure_crowd
from keepsake.embedding.minilm import DIMENSIONS
from keepsake.model.records import Content, Document, Memory, Passage, content_id, new_id
from keepsake.storage.shard import MEMORIES
from tests.support import pairing
from tests.support.person import Person
from tests.support.postgres import PROGRAMS, running_postgres
from tests.support.relay import running

PASSPHRASE = "correct horse battery"
LOOPBACK = "127.0.0.1"
DOCUMENTS, CHUNKS_EACH, WORDS_EACH, VOCABULARY = 50, 500, 120, 30_000
ROUNDS = 3
EDITS = 20
SETTLE_SECONDS = 0.5
PATIENCE_SECONDS = 120
MILLISECOND = 0.001
SHOWS_TEXT = "(text) => document.getElementById('main').textContent.includes(text)"


async def fill(vault: keepsake.Vault) -> None:
    chance = np.random.default_rng(1)
    letters = list(string.ascii_lowercase)
    words = ["".join(chance.choice(letters, chance.integers(2, 10))) for _ in range(VOCABULARY)]
    odds = 1 / np.arange(1, VOCABULARY + 1)
    store = vault.core.store
    await vault.configure(workspace_memory=False)  # Keeps the real model from embedding all this.
    for number in range(DOCUMENTS):
        drawn = chance.choice(words, (CHUNKS_EACH, WORDS_EACH), p=odds / odds.sum()).tolist()
        document = Document(
            id=new_id(),
            name=f"report-{number}.txt",
            level=keepsake.Level.PRIVATE,
            place=vault.places.nearest(None),
            added_at=vault.core.now(),
            size=0,
            chunks=CHUNKS_EACH,
        )
        passages = tuple(Passage(" ".join(each)) for each in drawn)
        async with store.change() as change:
            change.put(Content(id=content_id(change.put(document).id), passages=passages))
        async with store.change() as change:
            ((name, shard),) = store.shards(document.id).items()
            assert shard.segment
            vectors = chance.normal(size=(CHUNKS_EACH, DIMENSIONS)).astype(np.float32)
            model = vault.core.router.device_model
            change.set_segment(name, shard.segment.with_vectors(model, range(CHUNKS_EACH), vectors))
    await vault.configure(workspace_memory=True)


async def join_natively(folder: Path, code: str) -> float:
    start = time.perf_counter()
    async with keepsake.join(folder, code, passphrase=PASSPHRASE) as vault:
        seconds = time.perf_counter() - start
        store, model = vault.core.store, vault.core.router.device_model
        shards = [s for each in store.all(Document) for s in store.shards(each.id).values()]
        embedded = sum(len(each.segment.vectors[model].rows) for each in shards if each.segment)
        assert embedded == DOCUMENTS * CHUNKS_EACH
    return seconds


def join_in_browser(profile: Path, url: str, code: str) -> float:
    with sync_playwright() as playwright:
        person = Person(playwright, profile, url)
        person.context.set_default_timeout(PATIENCE_SECONDS / MILLISECOND)
        # A refused attempt shows that Python has started, which is not what is timed here.
        person.visit("join")
        for label in ("Pairing code", "Name", "Passphrase", "Confirm passphrase"):
            person.field(label).fill(label)
        person.button("Join").click()
        expect(person.page.get_by_role("alert")).not_to_be_empty()
        person.field("Pairing code").fill(code)
        person.field("Confirm passphrase").fill("Passphrase")
        start = time.perf_counter()
        person.button("Join").click()
        person.button("Continue").wait_for()
        seconds = time.perf_counter() - start
        person.button("Continue").click()
        expect(person.status_bar).to_contain_text("Synced")
        person.visit("memory")
        expect(person.document_row("report-")).to_have_count(DOCUMENTS)
        assert "Indexing" not in person.status_bar.inner_text()
        person.close_browser()
    return seconds


def add_between_browsers(folder: Path, url: str) -> dict[str, float]:
    """From the click that adds a memory in one profile to its row in another, in a small vault."""
    delays = []
    with sync_playwright() as playwright:
        here, there = (Person(playwright, folder / name, url) for name in ("here", "there"))
        pairing.switch_on(here)
        pairing.join(there, pairing.new_code(here))
        here.visit("memory")
        for number in range(EDITS):
            text = f"The word of day {number} is {secrets.token_hex(4)}."
            here.field("Add a memory").fill(text)
            start = time.perf_counter()
            here.button("Add memory").click()
            there.page.wait_for_function(SHOWS_TEXT, arg=text)
            delays.append(time.perf_counter() - start)
            time.sleep(SETTLE_SECONDS)
        for person in (here, there):
            person.close_browser()
    return {
        "browser_shows_ms": round(statistics.median(delays) / MILLISECOND),
        "browser_shows_ms_slowest": round(max(delays) / MILLISECOND),
    }


@dataclass
class Meter:
    url: str = ""
    bytes: int = 0


@asynccontextmanager
async def metered(url: str) -> AsyncIterator[Meter]:
    """A proxy that counts every byte either way, HTTP's headers included."""
    meter = Meter()

    async def pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError):
            while data := await reader.read(1 << 16):
                meter.bytes += len(data)
                writer.write(data)
        writer.close()

    async def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        answers, requests = await asyncio.open_connection(LOOPBACK, urlsplit(url).port)
        await asyncio.gather(pump(reader, requests), pump(answers, writer))

    async with await asyncio.start_server(connect, LOOPBACK, 0) as server:
        meter.url = f"http://{LOOPBACK}:{server.sockets[0].getsockname()[1]}"
        yield meter


async def arrival(vault: keepsake.Vault, memory_id: str, text: str) -> None:
    updated = asyncio.Event()
    vault.core.store.on_update.append(updated.set)
    async with asyncio.timeout(PATIENCE_SECONDS):
        while vault.core.store.require(Memory, memory_id).text != text:
            await updated.wait()
            updated.clear()


async def edit_live(here: keepsake.Vault, there: keepsake.Vault, url: str) -> dict[str, float]:
    """Reword one fact again and again. The bytes are both devices', new vector included."""
    saved = await here.memory().remember("The user's locker has the number 0.")
    await here.backfill.fill(MEMORIES)
    moved, delays = [], []
    async with metered(url) as meter:
        for vault in (here, there):
            await vault.syncing.move(meter.url)
        loops = [asyncio.create_task(vault.syncing.live.run()) for vault in (here, there)]
        await asyncio.sleep(SETTLE_SECONDS)
        for number in range(1, EDITS + 1):
            text = f"The user's locker has the number {number}."
            before, start = meter.bytes, time.perf_counter()
            await here.memories.edit([saved.id], text=text)
            await arrival(there, saved.id, text)
            delays.append(time.perf_counter() - start)
            await asyncio.sleep(SETTLE_SECONDS)
            moved.append(meter.bytes - before)
        for loop in loops:
            loop.cancel()
        await asyncio.wait(loops)
        await asyncio.sleep(SETTLE_SECONDS)
    return {
        "edit_bytes": statistics.median(moved),
        "edit_bytes_most": max(moved),
        "edit_arrives_ms": round(statistics.median(delays) / MILLISECOND),
        "edit_arrives_ms_slowest": round(max(delays) / MILLISECOND),
    }


async def measure_devices(folder: Path, url: str) -> dict[str, float]:
    async with keepsake.create(folder / "first", passphrase=PASSPHRASE) as vault:
        await fill(vault)
        start = time.perf_counter()
        await vault.syncing.start(url)
        upload = time.perf_counter() - start
        native, browser = [], []
        for number in range(ROUNDS):
            native.append(await join_natively(folder / str(number), await vault.syncing.invite()))
            profile, code = folder / f"profile-{number}", await vault.syncing.invite()
            browser.append(await asyncio.to_thread(join_in_browser, profile, url, code))
            print(f"New device: {native[-1]:.1f} s natively, {browser[-1]:.1f} s in the browser")
        async with keepsake.open(folder / "0", passphrase=PASSPHRASE) as other:
            edits = await edit_live(vault, other, url)
    return {
        "chunks": DOCUMENTS * CHUNKS_EACH,
        "first_upload_seconds": round(upload, 1),
        "new_device_seconds": round(statistics.median(native), 1),
        "new_browser_seconds": round(statistics.median(browser), 1),
        **edits,
    }


def main() -> None:
    results: dict[str, object] = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with running("serve", "--no-open", "--database", folder / "relay.sqlite") as server:
            results |= asyncio.run(measure_devices(folder, server.url))
            results |= add_between_browsers(folder, server.url)
        with running("relay", "--database", folder / "crowd.sqlite") as relay:
            results["sqlite"] = asyncio.run(measure_crowd([relay.url]))
    if PROGRAMS:
        with (
            running_postgres() as postgres,
            running("relay", "--database", postgres.url) as one,
            running("relay", "--database", postgres.url) as other,
        ):
            results["postgres"] = asyncio.run(measure_crowd([one.url, other.url]))
    print(json.dumps(results))


if __name__ == "__main__":
    main()
