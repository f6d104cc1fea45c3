"""Each test records the sealed rows before a removal, and tries every key left afterwards."""

from base64 import b64encode

import pytest

import keepsake
from keepsake.model.records import Document, Project
from keepsake.model.scopes import Scope
from tests.support.reader import folder_bytes
from tests.support.remains import every_byte, readers_of, recoverable, traces, vectors_of
from tests.support.vaults import PASSPHRASE, connect, home, say, start_chat

KEPT = "zqkept"


class Witness:
    def __init__(self, vault, folder):
        self._vault = vault
        self._folder = folder
        self._rows = set()

    async def shards(self):
        """What the folder's keys open now, of all the rows that it was ever seen to hold."""
        await self._vault.backfill.fill_everything()
        self._rows.update(folder_bytes(self._folder)[1].values())
        return recoverable(every_byte(self._folder), self._rows, PASSPHRASE)

    async def check(self, removal, *, erased=(), unindexed=()):
        before = await self.shards()
        assert all("text" in traces(word, before) for word in (*erased, *unindexed))
        vectors = [each for word in (*erased, *unindexed) for each in vectors_of(word, before)]
        assert vectors
        await removal
        after = await self.shards()
        assert {word: traces(word, after) for word in erased} == {word: set() for word in erased}
        assert [traces(word, after) for word in unindexed] == [{"text"}] * len(unindexed)
        assert not any(vector in shard for vector in vectors for shard in after)
        assert traces(KEPT, after) == {"text", "term"}


@pytest.fixture
async def witness(vault, tmp_path):
    await vault.memory(organization="Work").remember(f"The user's badge says {KEPT}.")
    return Witness(vault, tmp_path / "vault")


async def test_a_deleted_memory_goes_with_its_history_and_from_receipts(
    vault, witness, chat_server
):
    memory = vault.memory()
    await memory.remember("The user's favourite town is Zqtown.")
    current = await memory.remember("The user's favourite town is Zqville.")
    chat_server.queue("I know.")
    reply = await say(
        await start_chat(vault, await connect(vault, chat_server)), "What is my favourite town?"
    )
    assert current.id in [use.id for use in reply.receipt.used]
    await witness.check(memory.forget(current.id), erased=["Zqtown", "Zqville"])


async def test_an_edit_erases_the_earlier_wording(vault, witness):
    saved = await vault.memory().remember("The user's word is zqbefore.")
    await witness.check(vault.memories.edit([saved.id], text="No word."), erased=["zqbefore"])


async def test_a_memorys_turn_stays_readable_but_leaves_the_index(vault, witness):
    await say(await start_chat(vault), "Remember that my boat is called zqboat")
    (memory,) = await vault.memory().all()
    await witness.check(vault.memory().forget(memory.id), unindexed=["zqboat"])


async def test_a_deleted_document_goes_with_its_name(vault, witness):
    await vault.memory().import_document("zqname.txt", b"The passage says zqpassage.")
    await say(await start_chat(vault), "What does the passage say?")
    (document,) = vault.core.store.all(Document)
    await witness.check(vault.documents.delete(document.id), erased=["zqname", "zqpassage"])


async def test_clear_all_erases_everything_but_the_chats_own_words(vault, witness):
    memory = vault.memory(project="Garden")
    await memory.remember("The user's word is zqmemory.")
    await memory.import_document("zqname.txt", b"The passage says zqpassage.")
    await memory.record(
        "zqmeeting", [keepsake.Turn(id="1", speaker="Ana", text="It is zqrecorded.")]
    )
    await say(await start_chat(vault), "Tell me about zqasked.")
    erased = ["zqmemory", "zqname", "zqpassage", "zqmeeting", "zqrecorded"]
    clearing = vault.memories.clear(home(vault).widened(Scope.GLOBAL))
    await witness.check(clearing, erased=erased, unindexed=["zqasked"])


async def test_purging_erases_turns_titles_quotes_and_receipts(vault, witness, chat_server):
    connection = await connect(vault, chat_server, system_prompt="Be zqprompt.")
    chat = await start_chat(vault, connection)
    chat_server.queue("It is zqreply.")
    await say(chat, "What of zqasked?")
    await vault.chats.rename(chat.chat.id, "zqtitle")
    await vault.connections.delete(connection.id)
    await say(await start_chat(vault), "Remember that I keep bees")
    erased = ["zqasked", "zqreply", "zqtitle", "zqprompt"]
    await witness.check(vault.chats.purge(), erased=erased)
    after = b"".join(await witness.shards())
    assert b"keeps bees" in after
    assert b"I keep bees" not in after


async def test_a_deleted_project_goes_with_its_name_and_its_chats(vault, witness):
    place = await vault.places.create(home(vault), "zqproject")
    await vault.memory(project="zqproject").remember("The boat is called zqboat.")
    await say(await start_chat(vault, place=place), "What of zqasked?")
    (project,) = vault.core.store.all(Project)
    await witness.check(vault.places.delete(project.id), erased=["zqproject", "zqboat", "zqasked"])


async def test_the_old_passphrase_opens_nothing_that_is_left(vault, tmp_path):
    assert len(readers_of(every_byte(tmp_path / "vault"), PASSPHRASE)) == 1
    old_slot = vault.core.store.sealed.slots["passphrase"].sealed
    await vault.change_passphrase(PASSPHRASE, "the new passphrase")
    copy = every_byte(tmp_path / "vault")
    assert readers_of(copy, PASSPHRASE) == []
    assert b64encode(old_slot) not in copy
    assert len(readers_of(copy, "the new passphrase")) == 1
