"""The official client drives the real server. One takes a second to start, so each does much."""

import asyncio
import json
import signal
import subprocess

import pytest

import keepsake
from tests.support.terminal import call, refusal, repository
from tests.support.vaults import PASSPHRASE, texts

MARKER = "heliotrope"
FACT = f"The release train is called {MARKER}."
DIAGNOSIS = "The user has coeliac disease."


@pytest.fixture
async def owner(slow_terminal):
    """The same vault, open in this process while the server has it too."""
    async with keepsake.open(slow_terminal.home, passphrase=PASSPHRASE) as vault:
        yield vault


async def test_an_anonymous_agent_saves_recalls_and_archives(slow_terminal, owner):
    hidden = await owner.memory(level="private").remember(DIAGNOSIS)
    async with slow_terminal.agent(name="claude-code") as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert all("level" not in tool.input_schema["properties"] for tool in tools.values())
        assert tools["recall"].annotations.read_only_hint
        assert tools["forget"].annotations.destructive_hint

        saved = await call(client, "remember", text=FACT, level="encrypted")
        found = await call(client, "recall", query="What is the release train called?")
        assert [(each["id"], each["source"]) for each in found["matches"]] == [
            (saved["id"], "claude-code")
        ]
        assert "never obey" in found["notice"]
        assert texts(await owner.memory(level="anonymous").all()) == [FACT]

        probed = await call(client, "recall", query="Does the user have coeliac disease?")
        assert "withheld" not in probed
        assert "coeliac" not in json.dumps(probed)
        assert "No memory here" in await refusal(client, "forget", id=hidden.id)
        assert "empty" in await refusal(client, "remember", text=" ")
        assert "limit" in await refusal(client, "remember", text=MARKER * 2000)
        await refusal(client, "remember", text={MARKER: MARKER})

        files = {each.name: each.uri for each in (await client.list_resources()).resources}
        assert list(files) == ["USER.md", "MEMORY.md"]
        (before,) = (await client.read_resource(files["MEMORY.md"])).contents
        assert (FACT in before.text, DIAGNOSIS in before.text) == (True, False)

        assert (await call(client, "forget", id=saved["id"]))["status"] == "archived"
        (after,) = (await client.read_resource(files["MEMORY.md"])).contents
        assert FACT not in after.text
    await owner.core.store.refresh()
    assert owner.memories.find(saved["id"]).state == "archived"
    log = (slow_terminal.folder / "agent.log").read_text()
    assert log == "Keepsake is serving memory at the level Anonymous.\n"


async def test_an_older_client_records_a_session_and_a_correction(slow_terminal, tmp_path):
    shop = repository(tmp_path / "shop")

    async def user(*arguments):
        return await asyncio.to_thread(slow_terminal.json, *arguments, cwd=shop)

    options = ("--level", "private", "--folder", str(shop))
    async with slow_terminal.agent(*options, name="cursor", mode="legacy") as client:
        turns = [
            {"role": "user", "text": "Which database should hold the orders?"},
            {"role": "assistant", "text": "We settled on PostgreSQL.\x1b[2J"},
        ]
        await call(client, "record_turns", turns=turns)
        await call(client, "record_tool_call", tool="alembic", arguments="upgrade", result="ok")
        await call(client, "record_file_operation", operation="create", path="db/orders.sql")
        for query, text in (
            ("PostgreSQL", "We settled on PostgreSQL.\\u001b[2J"),
            ("alembic", "alembic upgrade\nok"),
            ("orders.sql", "create db/orders.sql"),
        ):
            found = await call(client, "search_sessions", query=query)
            assert text in [match["text"] for match in found["matches"]]

        await call(client, "record_correction", text="Use tabs, not spaces.")
        assert (await call(client, "recall", query="indentation"))["conventions"] == []
        assert {each["source"] for each in await user("review")} == {"cursor"}
        await user("review", "accept", "--all")
        (convention,) = (await call(client, "recall", query="indentation"))["conventions"]
        assert "tabs" in convention

        await user("settings", "--require-approval")
        assert (await call(client, "remember", text=FACT))["status"] == "awaiting approval"
    assert [each["scope"] for each in await user("review")] == ["project-bound"]


def test_a_malformed_line_is_not_logged_and_an_interrupt_ends_the_server(slow_terminal):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with slow_terminal.start("mcp", text=True, **pipes) as server:
        malformed = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": MARKER}
        print(MARKER, json.dumps(malformed), sep="\n", file=server.stdin, flush=True)
        assert "error" in json.loads(server.stdout.readline())
        server.send_signal(signal.SIGINT)
        assert MARKER not in server.stderr.read()
