"""What the page keeps or leaves out to stay quick never hides a change."""

import asyncio

import pytest

import keepsake
from keepsake.ui.fragments import Fragments
from keepsake.ui.screens.open_chat import conversation_of
from tests.support.chat_server import ChatServer
from tests.support.native_page import signed_in


@pytest.fixture
async def tab(tmp_path):
    async with signed_in(tmp_path) as tab:
        yield tab


def test_a_fragment_is_rendered_again_only_if_its_inputs_differ_or_a_redraw_left_it_out():
    fragments = Fragments()
    assert fragments.for_next_redraw().kept("reply", 1, lambda: "first") == "first"
    assert fragments.for_next_redraw().kept("reply", 1, lambda: "second") == "first"
    assert fragments.for_next_redraw().kept("reply", 2, lambda: "third") == "third"
    fragments.for_next_redraw()
    assert fragments.for_next_redraw().kept("reply", 2, lambda: "fourth") == "fourth"


async def test_an_earlier_reply_follows_the_edit_and_the_deletion_of_its_memory(tab):
    memory = await tab.vault.memory().remember("The user keeps bees in Ghent.")
    await tab.act("chat.send", message="Where do I keep bees?")
    await tab.act("chat.send", message="Is it raining?")
    assert "Ghent" in tab.regions["main"]

    await tab.vault.memories.edit([memory.id], text="The user keeps bees in Porto.")
    await tab.act("toast.dismiss")
    assert "Ghent" not in tab.regions["main"]
    assert "Porto" in tab.regions["main"]

    await tab.act("receipt.forget", id=memory.id)
    assert "Porto" not in tab.regions["main"]


async def test_a_long_receipt_lists_its_first_memories_and_the_rest_on_request(tmp_path):
    with ChatServer() as server:
        async with signed_in(tmp_path, server) as tab:
            lines = "\n".join(f"- Drawer {number} holds part {number}." for number in range(30))
            await tab.vault.memory().save_file("MEMORY.md", lines, base="")
            fields = {"name": "Cloud", "url": server.url, "model": "scripted", "level": "private"}
            await tab.act("connections.save", **fields)
            await tab.act("chat.chip", chip="on")
            await tab.act("chat.send", message="Is it raining?")
            assert "Used 30 memories" in tab.regions["main"]
            assert tab.regions["main"].count("holds part") == 25
            assert "Show 5 more" in tab.regions["main"]

            await tab.act("receipt.list_all", id=conversation_of(tab.session).turns[-1].id)
            assert tab.regions["main"].count("holds part") == 30
            assert "receipt.list_all" not in tab.regions["main"]


async def test_only_a_chat_that_embeds_on_the_device_loads_that_model_ahead(tab, monkeypatch):
    prepared = []

    async def prepare():
        prepared.append(conversation_of(tab.session).chat.level)

    monkeypatch.setattr(tab.vault.core.router, "prepare_device", prepare)
    await tab.act("chat.new")
    await tab.act("chat.level", level="encrypted")
    assert prepared == ["encrypted"]


async def test_the_chart_of_requests_says_none_only_once_the_chats_are_read(tab):
    await tab.act("chat.send", message="Remember that I keep bees")
    chat = conversation_of(tab.session).chat
    await tab.act("chat.new")
    tab.vault.core.store.unload([chat.id])
    await tab.visit("memory")
    assert any("Counting…" in html for html in tab.drawn)
    assert "None yet. Each connection" in tab.regions["main"]


async def test_loading_ahead_is_no_work_that_an_update_would_cut_short(tab):
    finished = asyncio.Event()
    tab.session.spawn_once_drawn(finished.wait)
    assert not tab.session.is_working
    tab.session.spawn(finished.wait())
    assert tab.session.is_working
    finished.set()
    await tab.act("toast.dismiss")


async def test_a_receipt_groups_what_was_sent_and_shows_only_the_part_that_went(tmp_path):
    with ChatServer() as server:
        async with signed_in(tmp_path, server) as tab:
            memory = tab.vault.memory()
            await memory.remember("The user keeps bees.")
            said = "My hives gave nine jars of honey. " + "It rained a lot. " * 90 + "Farewell."
            await memory.record("spring", [keepsake.Turn("1", "user", said)])
            fields = {"name": "Cloud", "url": server.url, "model": "scripted", "level": "private"}
            await tab.act("connections.save", **fields)
            await tab.act("chat.send", message="How much honey did my bees give?")
            page = tab.regions["main"]
            assert page.index('"Memories"') < page.index('"Past chats"') < page.index("nine jars")
            assert "Farewell" not in server.requests[0].text + page
