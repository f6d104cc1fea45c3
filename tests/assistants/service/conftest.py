import asyncio

import httpx
import pytest

from keepsake.assistants.service.client import ServiceClient
from keepsake.model.levels import Level
from tests.support.service import running_service
from tests.support.vaults import PASSPHRASE


@pytest.fixture
async def service(vault, tmp_path):
    """It has a vault of its own open on the folder of `vault`, as another process would."""
    async with running_service(tmp_path / "vault") as service:
        yield service


@pytest.fixture
async def http(service):
    async with httpx.AsyncClient(base_url=service.url, timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture
def connect(vault):
    async def connect(name, level=Level.PRIVATE):
        place = vault.places.nearest(None)
        return await vault.assistants.connect(name, level, place, passphrase=PASSPHRASE)

    return connect


@pytest.fixture
def post(service):
    client = ServiceClient(service.files.home)
    return lambda *request, **options: asyncio.to_thread(
        client.post, *request, start=False, **options
    )
