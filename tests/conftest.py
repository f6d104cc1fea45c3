import os
import time
from datetime import UTC, datetime

import pytest

import keepsake
from keepsake.storage import credentials
from tests.support.chat_server import ChatServer
from tests.support.gateway import RecordingGateway
from tests.support.vaults import PASSPHRASE


def pytest_configure():
    """Keep midnight hours away, so that "today" is one day for a whole run.

    Vaults, browsers and commands all take their time zone from this variable.
    """
    is_near_midnight = not 2 <= datetime.now(UTC).hour < 22
    os.environ["TZ"] = "Asia/Dubai" if is_near_midnight else "UTC"
    time.tzset()


@pytest.fixture
def chat_server():
    with ChatServer() as server:
        yield server


@pytest.fixture
def gateway():
    with RecordingGateway() as gateway:
        yield gateway


@pytest.fixture
def cheap_passphrases(monkeypatch):
    """Argon2id at full cost would be most of a test's time. No other process opens such a vault."""
    monkeypatch.setattr(credentials, "_FLOOR", credentials.Cost(memory_kib=8, passes=1, lanes=1))


@pytest.fixture
async def vault(tmp_path, cheap_passphrases):
    async with keepsake.create(tmp_path / "vault", passphrase=PASSPHRASE) as vault:
        yield vault


@pytest.fixture
async def gateway_vault(tmp_path, gateway, cheap_passphrases):
    """A vault that embeds through `gateway` wherever it may."""
    opening = keepsake.create(tmp_path / "vault", passphrase=PASSPHRASE, gateway=gateway.url)
    async with opening as vault:
        yield vault
