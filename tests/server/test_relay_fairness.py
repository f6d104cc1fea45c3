"""Vaults share a relay, on either database, and none can keep the others out."""

import secrets
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import msgspec
import pytest

from keepsake.sync import protocol
from keepsake.sync.protocol import Invitation, Pull, Push, Roster, digest
from tests.server.test_relay import Caller, blob
from tests.support.postgres import needs_postgres, running_postgres
from tests.support.relay import running

KIB = 1024


@pytest.fixture(scope="module", params=["sqlite", pytest.param("postgres", marks=needs_postgres)])
def url(request, tmp_path_factory):
    with ExitStack() as stack:
        database = tmp_path_factory.mktemp("relay") / "relay.sqlite"
        if request.param == "postgres":
            database = stack.enter_context(running_postgres()).url
        limits = ("--quota", 1, "--max-storage", 4, "--max-vaults", 12)
        yield stack.enter_context(running("relay", "--database", database, *limits)).url


@pytest.fixture
def new_vault(url):
    made = []

    def new_vault():
        made.append(caller := Caller(url))
        assert caller.create() == 200
        return caller

    yield new_vault
    for caller in made:
        page = caller.post("pull", Pull(0))
        if page.status_code == 200:
            caller.post(
                "delete", protocol.RelayHead(msgspec.msgpack.decode(page.content)["position"])
            )


def half_sent(caller, call):
    """A connection whose request stops after its first bytes, as when a phone loses its signal."""
    address = urlsplit(caller.url)
    connection = socket.create_connection((address.hostname, address.port))
    connection.sendall(
        f"POST {protocol.PREFIX}/vaults/{caller.vault}/{call} HTTP/1.1\r\n"
        f"Host: {address.netloc}\r\nAuthorization: Bearer {caller.token}\r\n"
        "Content-Length: 900\r\n\r\nbegun".encode()
    )
    return connection


def invite(caller, size):
    return caller.post("invite", Invitation(secrets.token_bytes(16), bytes(size))).status_code


def replace_keyring(caller, base, size):
    roster = Roster(bytes(size), [digest(caller.token.encode())])
    return caller.post("push", Push(base, b"checkpoint", roster=roster)).status_code


def test_stalled_requests_hold_up_no_other_vault(new_vault):
    with ExitStack() as stack:
        for stalled in [new_vault() for _ in range(10)]:
            for call in ["push"] * 6 + ["invite", "pull"]:
                stack.enter_context(half_sent(stalled, call))
        other = new_vault()
        assert other.push(1, blob("a")) == 200
        assert other.pull().blobs == [blob("a")]


def test_keyrings_and_invitations_count_against_the_quota(new_vault):
    caller = new_vault()
    assert replace_keyring(caller, 1, 400 * KIB) == 200
    assert [invite(caller, 400 * KIB), invite(caller, 400 * KIB)] == [200, 507]
    assert caller.push(2, blob("a", bytes(400 * KIB))) == 507
    assert replace_keyring(caller, 2, 800 * KIB) == 507
    assert replace_keyring(caller, 2, KIB) == 200
    assert caller.push(3, blob("a", bytes(400 * KIB))) == 200


def test_a_vault_that_is_full_of_records_can_still_change_its_keys(new_vault):
    caller = new_vault()
    assert caller.push(1, blob("a", bytes(990 * KIB))) == 200
    assert caller.push(3, blob("b", bytes(4 * KIB))) == 507
    assert replace_keyring(caller, 3, 8 * KIB) == 200


def test_racing_vaults_stop_at_the_total_and_leave_room_for_a_small_one(new_vault):
    callers = [new_vault() for _ in range(8)]
    for caller in callers:
        caller.push(1, blob("a"))
    with ThreadPoolExecutor(len(callers)) as pool:
        statuses = pool.map(lambda each: each.push(3, blob("b", bytes(800 * KIB))), callers)
    assert sorted(statuses) == [200] * 4 + [507] * 4
    assert new_vault().push(1, blob("a", bytes(300 * KIB))) == 200


def test_empty_vaults_give_way_to_new_ones_and_used_ones_do_not(new_vault):
    used = new_vault()
    used.push(1, blob("a"))
    for _ in range(14):
        assert invite(new_vault(), 900 * KIB) == 200
    for _ in range(14):
        new_vault()
    assert new_vault().push(1, blob("a", bytes(900 * KIB))) == 200
    assert used.pull().blobs == [blob("a")]
