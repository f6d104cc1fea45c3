import pytest

import keepsake
from tests.support.chat_server import ChatServer
from tests.support.gateway import RecordingGateway
from tests.support.vaults import PASSPHRASE


@pytest.fixture
def chat_server():
    with ChatServer() as server:
        yield server


@pytest.fixture
def gateway():
    with RecordingGateway() as gateway:
        yield gateway


@pytest.fixture
async def vault(tmp_path):
    async with keepsake.create(tmp_path / "vault", passphrase=PASSPHRASE) as vault:
        yield vault


@pytest.fixture
async def gateway_vault(tmp_path, gateway):
    """A vault that embeds through `gateway` wherever it may."""
    opening = keepsake.create(tmp_path / "vault", passphrase=PASSPHRASE, gateway=gateway.url)
    async with opening as vault:
        yield vault
