"""Writes one of every stored format, as this version makes it.

Run `python -m tests.formats.freeze FOLDER` once for a new format version. The folders of released
versions are never made again: they are what users have.
"""

import asyncio
import json
import shutil
import sqlite3
import sys
import tempfile
from base64 import b64encode
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

import keepsake
from keepsake.library.exporting import Selection
from keepsake.model.scopes import Place
from tests.support.backups import submit_backup
from tests.support.chat_server import ChatServer
from tests.support.gateway import RecordingGateway
from tests.support.person import Person
from tests.support.reader import Reader, browser_bytes, folder_bytes
from tests.support.relay import LocalRelay
from tests.support.vaults import PASSPHRASE, connect, home, say, start_chat

WHEN = datetime(2026, 3, 9, 10, tzinfo=UTC)


async def fill(vault):
    """At least one record of every type."""
    await vault.seeds.save(home(vault).organization, "Answer briefly.")
    await vault.memory(level="encrypted").remember("The user's blood type is O negative.")
    await vault.memory(project="Hives").remember("The hives are inspected on Sundays.")
    memory = vault.memory()
    await memory.forget((await memory.remember("This one was deleted.")).id)
    await memory.learn("I live in Porto.", at=WHEN)
    await memory.import_document("rules.md", b"# Shed\n\nThe tool shed is locked at dusk.")
    await memory.record("kick-off", [keepsake.Turn("1", "Ana", "We chose Postgres.", WHEN)])
    with ChatServer() as server:
        connection = await connect(vault, server, keepsake.Level.PRIVATE, api_key="not-a-real-key")
        conversation = await start_chat(vault, connection)
        for text in ("I live in Ghent.", "No, use single quotes.", "Remember that I keep bees"):
            await say(conversation, text)
    assistant, _ = await vault.assistants.connect(
        "codex", keepsake.Level.PRIVATE, home(vault), passphrase=PASSPHRASE
    )
    await vault.memory_for(assistant).recall("Which insects do I look after?")
    await vault.deliveries.write()
    await vault.backfill.fill_everything()


async def freeze_native(target, scratch):
    with LocalRelay(scratch) as relay:
        async with keepsake.create(scratch / "native", passphrase=PASSPHRASE) as vault:
            code = await vault.start_sync(relay.url, name="Laptop")
            # This device pairs, and then misses everything: only the relay can tell it.
            async with keepsake.join(scratch / "behind", code, passphrase=PASSPHRASE, name="Phone"):
                pass
            await fill(vault)
            await vault.backup(target / "backup.age", passphrase=PASSPHRASE)
            await vault.sync()
            export = await vault.exports.gather(Selection(Place(home(vault).organization)))
            (target / "export.ndjson").write_text("".join(export.ndjson()), encoding="utf-8")
        with closing(sqlite3.connect(relay.path)) as database:
            database.execute("VACUUM INTO ?", [str(target / "relay.sqlite")])
    for name in ("native", "behind"):
        (target / name).mkdir()
        for file in ("keys.json", "keys.json.copy", "vault.sqlite"):
            shutil.copy(scratch / name / file, target / name)
    entries = Reader(*folder_bytes(scratch / "native"), passphrase=PASSPHRASE).entries()
    records = {entry["id"]: entry.get("record") for entry in entries if entry["id"] != "device"}
    (target / "records.json").write_text(json.dumps(records, indent=1) + "\n")


def freeze_browser(target, scratch):
    with RecordingGateway(site=True) as gateway, sync_playwright() as playwright:
        person = Person(playwright, scratch / "profile", gateway.url)
        person.visit("restore")
        expect(person.field("Backup file")).to_be_visible()
        person.field("Name").fill("Ada")
        submit_backup(person, target / "backup.age", "Restore", PASSPHRASE)
        person.button("Continue").click()
        expect(person.field("Message")).to_be_visible()
        key_file, rows = browser_bytes(person.page)
        person.close_browser()
    encoded = {row_id: b64encode(row).decode() for row_id, row in rows.items()}
    stored = {"key_file": key_file.decode(), "rows": encoded}
    (target / "browser.json").write_text(json.dumps(stored, indent=1) + "\n")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(freeze_native(folder, Path(temporary)))
        freeze_browser(folder, Path(temporary))
