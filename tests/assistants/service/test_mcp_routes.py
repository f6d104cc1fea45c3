"""The official client, over HTTP and through `keepsake mcp`."""

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from keepsake.model.callers import Address, Policy
from keepsake.model.levels import Level
from keepsake.model.scopes import Scope
from tests.support.terminal import Terminal, call, refusal, repository
from tests.support.vaults import PASSPHRASE


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_over_http_it_recalls_facts_and_turns_up_to_the_tokens_level(
    vault, service, connect, mode
):
    await vault.memory(level="encrypted").remember("The orders database is called nightjar.")
    assistant, token = await connect("open-webui")
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(f"{service.url}/mcp", http_client=http), mode=mode) as client,
    ):
        assert len((await client.list_tools()).tools) == 8
        await call(client, "remember", text="Orders ship on Mondays.")
        turns = [{"role": "assistant", "text": "We settled on PostgreSQL for the orders."}]
        await call(client, "record_turns", turns=turns)
        found = (await call(client, "recall", query="orders database"))["matches"]
        assert sorted(each["kind"] for each in found) == ["fact", "turn"]
        assert "nightjar" not in str(found)
        (file,) = (await client.read_resource("keepsake:///MEMORY.md")).contents
        assert ("Mondays" in file.text, "nightjar" in file.text) == (True, False)
    await vault.refresh()
    assert [each.text for each in vault.assistants.taught(assistant)] == ["Orders ship on Mondays."]


async def test_over_stdio_unlock_serves_where_there_is_no_keyring(vault, service, post, tmp_path):
    terminal, shop = Terminal(tmp_path), repository(tmp_path / "shop")
    terminal.environment["KEEPSAKE_PASSPHRASE"] = ""
    unlocking = {"passphrase": PASSPHRASE, "grant": {"level": "private"}}
    await post("/unlock", unlocking)
    async with terminal.agent("--level", "private", "--folder", str(shop)) as client:
        await call(client, "remember", text="The user is allergic to peanuts.")
        other = await vault.places.ensure([vault.memory().names[0], "Other"])
        await vault.configure_device(last_place=other)
        await call(client, "remember", text="Orders are stored in PostgreSQL.")
        await call(client, "record_turns", turns=[{"role": "assistant", "text": "Done."}])
        await post("/lock")
        assert "keepsake unlock" in await refusal(client, "recall", query="orders")
        await post("/unlock", unlocking)
        assert (await call(client, "recall", query="orders"))["matches"]
    assert [each.text for each in await vault.memory().all()] == [
        "The user is allergic to peanuts."
    ]
    assert len(await vault.memory(project="shop").all()) == 2


async def test_a_fact_about_the_person_belongs_to_the_profile(vault):
    memory = vault.scoped(Address(project="shop"), Policy.for_assistant(Level.PRIVATE))
    personal = [
        "The user prefers metric units.",
        "User is a backend engineer at Acme.",
        "Prefers short answers without emoji.",
        "Sam's daughter is called Mia.",
        "The user's timezone is CET.",
        "I am vegetarian.",
    ]
    of_project = [
        "The user wants all commits in this repo signed.",
        "The user decided to use Redis for the cache.",
        "Invoices are numbered per year.",
        "Users can reset their password by email.",
        "We deploy on Railway.",
    ]
    texts = [*personal, *of_project]
    assert [each for each in texts if await memory.scope_for(each) is Scope.PERSONAL] == personal
