from contextlib import AsyncExitStack

import pytest

import keepsake
from tests.support.relay import LocalRelay
from tests.support.vaults import PASSPHRASE


@pytest.fixture
def relay(tmp_path):
    with LocalRelay(tmp_path) as relay:
        yield relay


@pytest.fixture
async def pair(tmp_path, relay, vault):
    """Makes a further device of `vault`, which is called Laptop."""
    await vault.syncing.start(relay.url, name="Laptop")
    async with AsyncExitStack() as stack:

        async def pair(name, inviter=vault):
            code = await inviter.syncing.invite()
            joining = keepsake.join(tmp_path / name, code, passphrase=PASSPHRASE, name=name)
            return await stack.enter_async_context(joining)

        yield pair


@pytest.fixture
async def phone(pair):
    return await pair("Phone")
