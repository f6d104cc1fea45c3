"""Who may call the service, and whom its client will call."""

import asyncio
import json
import os
import shutil
import socket
import sys

import pytest

from keepsake.assistants.service.access import MAX_JSON_BYTES
from keepsake.assistants.service.client import ServiceClient
from keepsake.assistants.service.peers import OwnAccountListener
from keepsake.assistants.service_app import create_app
from keepsake.errors import LockedError, TokenError, UnreachableError, WrongKeyError
from keepsake.model.levels import Level
from tests.support.vaults import PASSPHRASE

MARKER = "heliotrope"
RECALL = {"tool": "recall", "arguments": {"query": MARKER}}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


async def test_no_path_answers_without_a_token_or_to_a_web_page(service, http, connect):
    _, token = await connect("editor")
    routes = create_app(service)._app.routes
    paths = [each.path.partition("{")[0] for each in routes if "{" not in each.path] + ["/command"]
    for path in paths:
        for headers in ({}, bearer("keepsake_guess"), {"x-api-key": "guess"}):
            assert (await http.post(path, json={}, headers=headers)).status_code in (401, 405), path
    for headers, status in (
        ({}, 200),
        ({"Host": "localhost:1"}, 200),
        ({"Host": "host.docker.internal:1"}, 200),
        ({"Host": "rebound.example"}, 400),
        ({"Host": "127.0.0.1.example"}, 400),
        ({"Origin": "https://pages.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": service.url}, 403),
    ):
        answer = await http.post("/tool", json=RECALL, headers=bearer(token) | headers)
        assert answer.status_code == status, headers
        assert answer.headers["cache-control"] == "no-store"
        assert "access-control-allow-origin" not in answer.headers


async def test_a_token_reaches_only_its_own_level_and_place(vault, post, connect):
    await vault.memory(level="private").remember(f"The private train is called {MARKER}.")
    await vault.memory(profile="Work", level="anonymous").remember(f"Work's train is {MARKER}.")
    await vault.memory(level="anonymous").remember(f"The public train is called {MARKER}.")
    assistant, token = await connect("editor", Level.ANONYMOUS)

    wishes = {"level": "encrypted", "profile": "Work", "passphrase": PASSPHRASE}
    found = await post("/tool", RECALL | wishes, token=token)
    assert [each["text"] for each in found["matches"]] == [f"The public train is called {MARKER}."]
    for path in ("/command", "/unlock", "/lock", "/stop", "/status"):
        with pytest.raises(TokenError):
            await post(path, {"passphrase": PASSPHRASE}, token=token)
    await vault.assistants.revoke(assistant.id)
    with pytest.raises(TokenError, match="revoked"):
        await post("/tool", RECALL, token=token)


async def test_a_changed_passphrase_locks_it_until_the_new_one_is_given(vault, post, connect):
    _, token = await connect("editor")
    await vault.change_passphrase(PASSPHRASE, "another long passphrase")
    with pytest.raises(LockedError, match="keepsake unlock"):
        await post("/tool", RECALL, token=token)
    with pytest.raises(WrongKeyError):
        await post("/unlock", {"passphrase": PASSPHRASE})
    await post("/unlock", {"passphrase": "another long passphrase"})
    assert (await post("/tool", RECALL, token=token))["matches"] == []


async def test_bad_requests_are_refused_and_a_failure_logs_no_text(service, http, connect, capfd):
    headers = bearer((await connect("editor"))[1])
    for body, status in (
        (MARKER.encode(), 400),
        (b"[" * 100_000, 400),
        (json.dumps({"tool": "__init__"}), 400),
        (json.dumps({"tool": "recall", "arguments": {"query": [MARKER], "self": 1}}), 400),
        (bytes(MAX_JSON_BYTES + 1), 413),
    ):
        answer = await http.post("/tool", content=body, headers=headers)
        assert (answer.status_code, MARKER in answer.text) == (status, False)

    async def fail():
        raise ValueError(MARKER)

    service.holder.spawn(fail())
    await http.post("/tool", json=RECALL, headers=headers)
    logged = capfd.readouterr().err
    assert ("ValueError" in logged, MARKER in logged) == (True, False)


@pytest.mark.parametrize(
    "reply",
    [
        b'HTTP/1.1 200 OK\r\ncontent-length: 14\r\n\r\n{"proof":"00"}',
        b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n[]",
        b'HTTP/1.1 500 No\r\ncontent-length: 12\r\n\r\n{"error":[]}',
        b"HTTP/1.1 200 OK\r\ncontent-length: 99999\r\n\r\n" + b"[" * 99999,
        b"SSH-2.0\r\n",
    ],
    ids=["wrong proof", "no proof", "odd error", "endless", "no HTTP"],
)
async def test_another_program_on_its_port_is_sent_nothing(service, reply):
    heard = bytearray()

    async def pose(reader, writer):
        heard.extend(await reader.readuntil(b"}"))
        writer.write(reply)
        writer.write_eof()
        heard.extend(await reader.read())
        writer.close()

    async with await asyncio.start_server(pose, "127.0.0.1", 0) as server:
        state = service.state(server.sockets[0].getsockname()[1])
        service.files.write(service.files.state, json.dumps(state))
        post = ServiceClient(service.files.home).post
        with pytest.raises(UnreachableError):
            await asyncio.to_thread(post, "/tool", RECALL, token="its-token", start=False)
    assert b"/hello" in heard
    assert not any(each.encode() in heard for each in (MARKER, "its-token", service.secret))


async def test_a_program_that_passes_the_greeting_on_to_the_service_is_not_believed(service):
    async def relay(reader, writer):
        answers, onward = await asyncio.open_connection(*service.url[7:].split(":"))
        onward.write(await reader.readuntil(b"}"))
        writer.write(await answers.readuntil(b"}"))
        onward.close()
        writer.close()

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        state = service.state(server.sockets[0].getsockname()[1])
        service.files.write(service.files.state, json.dumps(state))
        assert not await asyncio.to_thread(ServiceClient(service.files.home).is_running)


async def test_a_copied_or_exposed_state_file_leads_nowhere(service, tmp_path):
    shutil.copytree(service.files.folder, tmp_path / "copy" / "service")
    assert not ServiceClient(tmp_path / "copy").is_running()
    client = ServiceClient(service.files.home)
    assert await asyncio.to_thread(client.is_running)
    service.files.state.chmod(0o644)
    assert not await asyncio.to_thread(client.is_running)


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="It takes Linux and root.")
@pytest.mark.parametrize(("uid", "is_admitted"), [(0, True), (999, True), (4321, False)])
def test_another_persons_account_cannot_connect(uid, is_admitted):
    os.seteuid(uid)
    try:
        client = socket.socket()
    finally:
        os.seteuid(0)
    plain = socket.create_server(("127.0.0.1", 0))
    with client, OwnAccountListener(fileno=plain.detach()) as listener:
        client.connect(listener.getsockname())
        if is_admitted:
            listener.accept()[0].close()
        else:
            with pytest.raises(ConnectionAbortedError):
                listener.accept()
