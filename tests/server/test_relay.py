import secrets
import signal
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import httpx
import msgspec
import pytest
from click.testing import CliRunner

from keepsake.cli.main import main
from keepsake.server.access import Access
from keepsake.server.relay.limits import Limits, Rate
from keepsake.sync import protocol
from keepsake.sync.protocol import Blob, Invitation, Page, Pull, Push, RelayHead, Roster, digest
from tests.support.relay import LocalRelay, running

MARKER = "heliotrope-marker"


class Caller:
    """One vault with one device, speaking the protocol by hand."""

    def __init__(self, url):
        self.url, self.vault, self.token = url, secrets.token_hex(16), secrets.token_hex(16)

    def post(self, call, message, token=None, **headers):
        return httpx.post(
            f"{self.url}{protocol.PREFIX}/vaults/{self.vault}/{call}",
            content=message if isinstance(message, bytes) else msgspec.msgpack.encode(message),
            headers={"Authorization": f"Bearer {token or self.token}", **headers},
            trust_env=False,
            timeout=60,
        )

    @contextmanager
    def waiting(self, head):
        """Gives a connection on which a long poll has been sent, and its answer not yet read."""
        with closing(HTTPConnection(self.url.removeprefix("http://"), timeout=60)) as connection:
            path = f"{protocol.PREFIX}/vaults/{self.vault}/wait"
            headers = {"Authorization": f"Bearer {self.token}"}
            connection.request("POST", path, msgspec.msgpack.encode(head), headers)
            yield connection

    def create(self):
        roster = Roster(b"keys", [digest(self.token.encode())])
        return self.post("create", Push(0, b"checkpoint", roster=roster)).status_code

    def push(self, base, *blobs):
        return self.post("push", Push(base, b"checkpoint", list(blobs))).status_code

    def pull(self, since=0):
        return msgspec.msgpack.decode(self.post("pull", Pull(since)).content, type=Page)


def blob(name, sealed=b"sealed"):
    return Blob(digest(name.encode()), sealed)


@contextmanager
def caller_of(folder, access=None, **limits):
    with LocalRelay(folder, access, Limits(**limits)) as relay:
        caller = Caller(relay.url)
        assert caller.create() == 200
        yield caller


@pytest.fixture
def caller(tmp_path):
    with caller_of(tmp_path) as caller:
        yield caller


def test_only_the_latest_blob_is_kept_and_only_from_a_device_that_is_up_to_date(caller):
    assert caller.push(1, blob("a", b"first")) == 200
    assert caller.push(1, blob("a", b"unaware")) == 409
    assert caller.push(3, blob("a", b"second")) == 200
    assert caller.pull().blobs == [blob("a", b"second")]


def test_one_vaults_token_opens_no_other_vault(caller):
    other = Caller(caller.url)
    other.create()
    messages = {
        "pull": Pull(0),
        "push": Push(1, b""),
        "wait": RelayHead(0),
        "invite": Invitation(bytes(16), b"sealed"),
        "delete": RelayHead(1),
    }
    for call, message in messages.items():
        refusal = caller.post(call, message, other.token)
        assert (refusal.status_code, refusal.headers["WWW-Authenticate"]) == (401, "Bearer")
    other.vault = caller.vault
    assert other.create() == 409


def test_a_long_list_comes_in_pages(caller):
    blobs = [blob(str(number), bytes(2**20)) for number in range(6)]
    caller.push(1, *blobs)
    first = caller.pull()
    last = caller.pull(first.position)
    assert (first.checkpoint, last.checkpoint) == (None, b"checkpoint")
    assert first.blobs + last.blobs == blobs


@pytest.mark.parametrize(
    ("call", "body", "status"),
    [
        ("pull", MARKER.encode(), 422),
        ("pull", msgspec.msgpack.encode({MARKER: 1}), 422),
        ("pull", b"\x81\xa2\xff\xfe\x01", 422),
        ("pull", Pull(2**63), 422),
        ("pull", bytes(2000), 413),
        ("push", b"\x91" * 100_000, 422),
        ("push", Push(1, b"", [Blob(b"short", b"")]), 422),
        ("push", Push(1, b"", [blob("a"), blob("a")]), 422),
        ("push", Push(1, b"", [blob("a")] * (protocol.PAGE_BLOBS + 1)), 422),
        ("create", Push(0, b""), 422),
        (MARKER, b"", 404),
    ],
    ids=lambda value: value if isinstance(value, str | int) else "",
)
def test_a_bad_request_is_refused_without_being_quoted(caller, call, body, status):
    answer = caller.post(call, body)
    assert (answer.status_code, MARKER in answer.text) == (status, False)
    assert caller.pull().position == 1


def test_a_vault_over_its_quota_can_still_shrink(tmp_path):
    with caller_of(tmp_path, vault_bytes=2000) as caller:
        assert caller.push(1, blob("a", bytes(1500))) == 200
        assert caller.push(3, blob("b", bytes(1500))) == 507
        assert caller.push(3, blob("a", b""), blob("b", bytes(1500))) == 200


def test_the_number_of_vaults_is_limited(tmp_path):
    with caller_of(tmp_path, vaults=1) as caller:
        caller.push(1, blob("a"))
        assert Caller(caller.url).create() == 507


def test_a_hasty_vault_is_slowed_and_others_are_not(tmp_path):
    with caller_of(tmp_path, vault_rate=Rate(per_second=0.001, burst=3)) as caller:
        assert [caller.post("pull", Pull(0)).status_code for _ in range(4)] == [200] * 3 + [429]
        other = Caller(caller.url)
        other.create()
        assert other.push(1) == 200


def test_wrong_tokens_are_slowed_without_using_up_the_vaults_allowance(tmp_path):
    rate = Rate(per_second=0.001, burst=3)
    with caller_of(tmp_path, vault_rate=rate, stranger_rate=rate) as caller:
        statuses = [caller.post("pull", Pull(0), "guess").status_code for _ in range(4)]
        assert (statuses, caller.push(1)) == ([401, 401, 429, 429], 200)


def test_foreign_pages_and_names_are_refused_unless_allowed(tmp_path):
    allowed = "https://page.example.org"
    with caller_of(tmp_path, Access(origins=frozenset([allowed]))) as caller:
        assert caller.post("pull", Pull(0), Origin="https://other.example").status_code == 403
        assert caller.post("pull", Pull(0), Host="other.example").status_code == 400
        headers = caller.post("pull", Pull(0), Origin=allowed).headers
    assert headers["Access-Control-Allow-Origin"] == allowed
    assert headers["Cache-Control"] == "no-store"


def test_the_command_logs_nothing_and_stops_cleanly_while_a_device_waits(tmp_path):
    with running("relay", "--database", f"sqlite:///{tmp_path}/relay.db") as relay:
        caller = Caller(relay.url)
        caller.create()
        with caller.waiting(RelayHead(1)) as waiting:
            for call in (MARKER, "pull", "push"):
                caller.post(call, MARKER.encode())
            relay.send_signal(signal.SIGINT)
            assert waiting.getresponse().status == 200
        assert (
            relay.stdout.read() == "It keeps sealed blobs and logs nothing. Press Ctrl+C to stop.\n"
        )
        assert relay.wait() == 0


@pytest.mark.parametrize("database", ["mysql://host/name", "/dev/null/relay.db"])
def test_an_unusable_database_stops_the_start(database):
    result = CliRunner().invoke(main, ["relay", "--port", "0", "--database", database])
    assert result.exit_code
    assert result.output.startswith("Error: ")
