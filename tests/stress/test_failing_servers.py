"""Whatever a gateway, a relay or a chat server does, the work goes on or says why it cannot."""

import asyncio

import pytest
from starlette.responses import Response

import keepsake
from keepsake.model.records import Outcome
from keepsake.server.access import Access
from keepsake.server.app import create_app
from keepsake.server.relay.app import Relay
from keepsake.server.relay.limits import Limits
from keepsake.server.relay.sqlite import Sqlite
from tests.support.chat_server import DEFAULT_REPLY, Reply, delta
from tests.support.relay import facts
from tests.support.servers import serving
from tests.support.vaults import PASSPHRASE, connect, say, start_chat, texts

AT_ONCE = {"Retry-After": "0"}
GARBAGE = b"\xff\x00<html>Sign in to this network"
# More requests than this for a few actions would be a loop.
FEW_REQUESTS = 40


async def cut_short(scope, receive, send):
    headers = [(b"content-length", b"1000")]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": b'{"data": [', "more_body": True})


FAULTS = {
    **{str(code): Response(status_code=code, headers=AT_ONCE) for code in (401, 404, 429, 500)},
    "garbage": Response(GARBAGE),
    "empty": Response(b""),
    "null": Response(b"null"),
    "nesting": Response(b'{"more": ' + b"[" * 5000),
    "cut": cut_short,
    "dimension": Response(b'{"data": [{"index": 0, "embedding": [0.6, 0.8]}]}'),
}


class Faulty:
    """A real server, whose answers to these paths can be replaced."""

    def __init__(self, app, paths="/"):
        self.fault = None
        self.spoiled = 0
        self._app = app
        self._paths = paths

    async def __call__(self, scope, receive, send):
        spoils = self.fault and scope.get("path", "").startswith(self._paths)
        self.spoiled += bool(spoils)
        await (self.fault if spoils else self._app)(scope, receive, send)


@pytest.mark.parametrize("paths", ["/", "/v1/"])
async def test_saving_recall_and_chat_go_on_through_a_gateways_faults(tmp_path, paths):
    server = Faulty(create_app(Access()), paths)
    with serving(server) as url:
        async with keepsake.create(tmp_path, passphrase=PASSPHRASE, gateway=url) as vault:
            for number, (name, fault) in enumerate(FAULTS.items()):
                server.fault, server.spoiled = fault, 0
                await vault.core.router.check_gateway()
                memory = vault.memory(project=name)
                saved = await memory.remember(f"The user keeps {number + 2} hives of bees.")
                assert texts(await memory.recall("Which insects are mine?")) == [saved.text], name
                reply = await say(await start_chat(vault, place=saved.place), "Do I keep bees?")
                assert saved.id in [use.id for use in reply.receipt.used], name
                assert 0 < server.spoiled < FEW_REQUESTS, name


async def test_a_relays_faults_are_named_and_lose_nothing(vault, tmp_path):
    relay = Relay(Sqlite(tmp_path / "relay.sqlite"), Access(), Limits())
    server = Faulty(relay.app())
    with serving(server, relay.release) as url:
        code = await vault.start_sync(url)
        async with keepsake.join(tmp_path / "other", code, passphrase=PASSPHRASE) as other:
            for number, (name, fault) in enumerate(FAULTS.items()):
                server.fault, server.spoiled = fault, 0
                await vault.memory().remember(f"Shelf {number} holds the {name} samples.")
                with pytest.raises(keepsake.KeepsakeError):
                    await vault.sync()
                live = asyncio.create_task(vault.syncing.live.run())
                await asyncio.sleep(0.1)
                live.cancel()
                await asyncio.wait([live])
                assert server.spoiled < FEW_REQUESTS / 4, name
            server.fault = None
            await vault.sync()
            await other.sync()
            assert await facts(other) == await facts(vault)
            assert len(await facts(other)) == len(FAULTS)


CHAT_FAULTS = [
    *(Reply(status=code, headers=AT_ONCE) for code in (401, 429, 500)),
    Reply("Half a ", cut=True),
    Reply(chunks=[GARBAGE]),
    Reply(chunks=[b"data: " + b"[" * 5000 + b"\n\n"]),
    Reply(chunks=[delta(content=7)]),
    Reply(chunks=[b'data: {"error": {"message": "Cut \\ud83d"}}\n\n']),
    Reply("Cut \ud83d", status=400),
    Reply(json=[]),
]


async def test_a_chat_says_why_its_server_failed_and_goes_on(vault, chat_server):
    conversation = await start_chat(vault, await connect(vault, chat_server))
    for fault in CHAT_FAULTS:
        chat_server.script = fault
        reply = await say(conversation, "Is anyone there?")
        assert (reply.outcome, bool(reply.error)) == (Outcome.FAILED, True), fault
    chat_server.script = None
    assert (await say(conversation, "And now?")).text == DEFAULT_REPLY
    assert len(conversation.turns) == 2 * len(CHAT_FAULTS) + 2
    assert len(chat_server.requests) < FEW_REQUESTS
