"""What the page asks and offers about learned memories."""

import json

import pytest

from keepsake.model.levels import Level
from keepsake.model.records import State
from tests.support.native_page import signed_in
from tests.support.vaults import connect, texts


@pytest.fixture
async def tab(tmp_path, chat_server):
    async with signed_in(tmp_path, chat_server) as tab:
        yield tab


@pytest.mark.parametrize("answer", ["newer", "older", "both"])
async def test_a_doubtful_replacement_is_asked_about(tab, answer):
    memory = tab.vault.memory()
    older = await memory.remember("The build server runs Debian.")
    newer = await memory.remember("The build server runs Fedora.")
    async with tab.vault.core.store.change() as change:
        change.update(older, state=State.LIVE, superseded_by=None)
        change.update(newer, conflicts_with=(older.id,))
    await tab.visit("memory")
    assert "Which is true now?" in tab.html

    kept = {"newer": [newer], "older": [older], "both": [newer, older]}[answer]
    true = "" if answer == "both" else kept[0].id
    await tab.act("conflict.answer", newer=newer.id, older=older.id, true=true)
    assert "Which is true now?" not in tab.html
    assert texts(await memory.all()) == texts(kept)


async def test_tidy_has_a_connection_reword_the_quoted_memories_of_its_level(tab, chat_server):
    await tab.vault.memory().remember("The user said: “two ferrets”")
    await tab.vault.memory(level="encrypted").remember("The user said: “on lithium”")
    connection = await connect(tab.vault, chat_server, level=Level.PRIVATE)
    chat_server.queue(json.dumps({"memories": [{"quote": 1, "text": "The user has two ferrets."}]}))
    await tab.visit("settings/knowledge/tidy")
    await tab.act("tidy.preview", days="365", connection=connection.id)
    assert "lithium" not in chat_server.requests[-1].text
    await tab.act("tidy.apply")
    assert "The user has two ferrets." in texts(await tab.vault.memory().all())
