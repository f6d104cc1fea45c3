import pytest

import keepsake
from keepsake.errors import ServiceError, TokenError
from tests.support.gateway import RecordingGateway
from tests.support.vaults import PASSPHRASE

TOKEN = "the-operators-own-token"


@pytest.fixture
def guarded():
    with RecordingGateway(token=TOKEN) as gateway:
        yield gateway


async def test_no_text_goes_to_a_gateway_until_it_has_its_token(tmp_path, guarded):
    async with keepsake.create(tmp_path, passphrase=PASSPHRASE, gateway=guarded.url) as vault:
        await vault.memory().remember("The user keeps bees.")
        assert (vault.core.router.needs_token, guarded.texts) == (True, [])
        with pytest.raises(TokenError):
            await vault.gateway.use(guarded.url, "a-wrong-token")
        await vault.gateway.use(f"{guarded.url}/v1/", f" {TOKEN}\n")
    async with keepsake.open(tmp_path, passphrase=PASSPHRASE) as vault:
        assert "bees" in (await vault.memory().recall("honey"))[0].text
    assert guarded.texts == ["honey"]
    assert not any(TOKEN.encode() in path.read_bytes() for path in tmp_path.iterdir())


async def test_a_saved_token_is_kept_for_its_own_address_only(vault, guarded):
    await vault.gateway.use(guarded.url, TOKEN)
    await vault.gateway.use(guarded.url)
    with RecordingGateway(token=TOKEN) as other, pytest.raises(TokenError):
        await vault.gateway.use(other.url)
    assert vault.core.router.gateway.url == guarded.url


async def test_an_address_that_is_no_gateway_is_not_saved(vault, chat_server):
    with pytest.raises(ServiceError):
        await vault.gateway.use(chat_server.url)
    assert vault.gateway.chosen is vault.core.router.gateway is None


async def test_another_process_stops_sending_once_no_gateway_is_chosen(
    tmp_path, gateway_vault, gateway
):
    async with keepsake.open(tmp_path / "vault", passphrase=PASSPHRASE) as other:
        await other.gateway.use_none()
    await gateway_vault.memory().remember("The user keeps bees.")
    await gateway_vault.memory().recall("honey")
    assert gateway.texts == []
    await gateway_vault.gateway.use_default()
    await gateway_vault.memory().recall("honey")
    assert gateway.texts == ["honey"]


async def test_a_route_to_the_former_gateway_is_not_taken(tmp_path, gateway_vault, gateway):
    router = gateway_vault.core.router
    route = await router.route(keepsake.Level.PRIVATE)
    with RecordingGateway() as forwarding:
        forwarding.use_upstream("other-model", no_store=False)
        await gateway_vault.gateway.use(forwarding.url)
        assert await router.by_gateway(["private"], keepsake.Level.PRIVATE, route) is None
    assert forwarding.texts == gateway.texts == []
