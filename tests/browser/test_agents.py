"""A browser and a coding agent share one memory, through the real relay."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import pytest
from anyio.from_thread import start_blocking_portal
from playwright.sync_api import expect

from tests.support.person import PATIENCE_MS
from tests.support.relay import running
from tests.support.terminal import Terminal, call
from tests.support.thorough import thorough


@contextmanager
def agent(terminal, *arguments):
    """The client runs on a thread of its own, beside Playwright's loop."""
    client = terminal.agent(*arguments, name="claude-code")
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client) as connected:
        yield lambda action, *given, **named: portal.call(
            partial(action, connected, *given, **named)
        )


def wait_until_withheld(terminal, query):
    """The user sees the count in a terminal, once the memory has synced."""
    deadline = time.monotonic() + PATIENCE_MS / 1000
    asking = partial(terminal.json, "recall", query, "--level", "private")
    # The command runs an event loop, and Playwright's has this thread.
    with ThreadPoolExecutor(1) as thread:
        while not thread.submit(asking).result()["withheld"]:
            assert time.monotonic() < deadline


@pytest.fixture
def gateway(tmp_path):
    """In place of the usual one: the page, with a gateway and a relay at the same address."""
    with running("serve", "--no-open", "--database", tmp_path / "relay.sqlite") as server:
        yield server


@thorough
def test_an_agents_fact_reaches_the_browser_and_an_encrypted_one_is_withheld(ada, tmp_path):
    ada.visit("settings/account/sync")
    ada.button("Switch on sync").click()
    ada.confirm("Switch on")
    ada.button("Pair a device").click()
    code = ada.dialog.locator(".pairing-code").inner_text()
    ada.confirm("Done")
    terminal = Terminal(tmp_path)
    assert terminal.start("pair", code).wait() == 0

    with agent(terminal, "--level", "private") as ask:
        ask(call, "remember", text="The release train is called Heliotrope.")
        ada.visit("memory")
        expect(ada.memory_row("Heliotrope")).to_contain_text("claude-code")
        ada.new_chat()
        reply = ada.say("What is the release train called?")
        expect(reply).to_contain_text("Heliotrope")
        expect(reply).to_contain_text("claude-code")

        ada.new_chat(level="encrypted")
        ada.say("Remember that my therapist is Dr Okonkwo.")
        wait_until_withheld(terminal, "Who is the user's therapist?")
        found = ask(call, "recall", query="Who is the user's therapist?")
        sessions = ask(call, "search_sessions", query="therapist")
    assert "Okonkwo" not in json.dumps([found, sessions])
    assert "withheld" not in found
