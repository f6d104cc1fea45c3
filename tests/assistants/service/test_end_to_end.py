"""The page, a relay, the service's process, a coding agent's hooks and a proxy client, together."""

import asyncio
import json
from functools import partial

import openai
import pytest

from tests.support.chat_server import ChatServer
from tests.support.native_page import signed_in
from tests.support.relay import LocalRelay, eventually
from tests.support.service import Machine
from tests.support.terminal import repository


@pytest.fixture
async def page(tmp_path):
    with LocalRelay(tmp_path) as relay:
        async with signed_in(tmp_path, relay) as page:
            await page.act("sync.start", url=relay.url, device="Browser", token="")
            yield page


@pytest.fixture
def machine(tmp_path):
    with Machine(tmp_path) as machine:
        yield machine


async def say(page, level, message):
    await page.act("chat.level", level=level)
    await page.act("chat.send", message=message)
    await page.act("chat.new")
    await page.vault.sync()


async def test_what_is_said_in_one_place_is_known_in_the_others_up_to_their_levels(page, machine):
    run = partial(asyncio.to_thread, machine.run, cwd=repository(machine.folder / "shop"))
    sent_to_agent = []

    async def hook(event, session, **fields):
        sent = {
            "hook_event_name": event,
            "session_id": session,
            "cwd": str(machine.folder / "shop"),
        }
        # As Codex does, the client drops Keepsake's variable.
        options = {"typed": json.dumps(sent | fields), "KEEPSAKE_HOME": None}
        sent_to_agent.append((await run("hook", "codex", "--home", machine.home, **options)).stdout)
        return sent_to_agent[-1]

    def connect(*arguments):
        return run("connect", *arguments, "--yes", "--json", passphrase=True)

    await connect("codex", "--level", "private", "--code", await page.vault.syncing.invite())
    with ChatServer() as provider:
        upstream = ("--upstream", provider.url, "--no-start-at-login")
        trusted = json.loads((await connect("desk", *upstream, "--level", "private")).stdout)

        async def ask(key, prompt):
            async with openai.AsyncOpenAI(base_url=trusted["base_url"], api_key=key) as client:
                messages = [{"role": "user", "content": prompt}]
                await client.chat.completions.create(model="any", messages=messages)
            return provider.requests[-1].text

        async def service_has(*words):
            listed = (await run("list", passphrase=True)).stdout
            return all(word in listed for word in words)

        await say(page, "encrypted", "My sister Ottoline lives in Tromsø.")
        await say(page, "private", "I live in Ghent.")
        await eventually(partial(service_has, "Ottoline", "Ghent"), 60)
        question = "Where do I live, and where does my sister live?"
        assert "Ghent" in await hook("UserPromptSubmit", "first", prompt=question)

        await hook("UserPromptSubmit", "second", prompt="I have a beagle called Biscuit.")
        await hook("Stop", "second", last_assistant_message="Noted.")

        async def page_shows_it():
            await page.vault.sync()
            await page.visit("memory")
            return "Biscuit" in page.regions["main"]

        await eventually(page_shows_it, 60)
        assert "Biscuit" in await ask(trusted["api_key"], "What is my dog called?")
        assert "Ghent" in await ask(trusted["api_key"], question)
        assert "Ottoline" not in str([sent_to_agent, [each.text for each in provider.requests]])

        lowered = json.loads((await connect("desk", *upstream, "--level", "anonymous")).stdout)
        sent = await ask(lowered["api_key"], f"{question} What is my dog called?")
        assert not any(word in sent for word in ("Ottoline", "Ghent", "Biscuit"))

    assert "Ghent" not in machine.client.files.log.read_text()
    assert "Failed" not in machine.client.files.log.read_text()
