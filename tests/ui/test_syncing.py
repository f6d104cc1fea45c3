"""What the page shows and does about other devices."""

import pytest

import keepsake
from keepsake.server.relay.limits import Limits
from keepsake.sync.syncing import Phase
from tests.support.native_page import signed_in
from tests.support.relay import LocalRelay, device_names, facts, sync
from tests.support.servers import dead_url
from tests.support.vaults import PASSPHRASE


@pytest.fixture
def full_relay(tmp_path):
    with LocalRelay(tmp_path / "full", limits=Limits(vault_bytes=3000)) as relay:
        yield relay


@pytest.fixture
async def tab(tmp_path, full_relay):
    with LocalRelay(tmp_path) as relay:
        async with signed_in(tmp_path, relay, full_relay) as tab:
            await tab.act("sync.start", url=relay.url, device="Laptop", token="")
            yield tab


@pytest.fixture
async def phone(tmp_path, tab):
    code = await tab.vault.syncing.invite()
    async with keepsake.join(tmp_path / "p", code, passphrase=PASSPHRASE, name="Phone") as phone:
        yield phone


async def test_a_relay_address_that_does_not_work_is_not_kept(tab, full_relay):
    old = tab.vault.syncing.status.url
    await tab.visit("settings/account/sync")
    for url in (dead_url(), full_relay.url):
        await tab.act("sync.ask", dialog="sync_move")
        assert await tab.attempt("sync.move", url=url)
        await tab.act("dialog.close")
        assert old in tab.regions["main"]
        assert url not in tab.regions["main"]
        assert tab.vault.syncing.status.phase is Phase.SYNCED


async def test_a_deleted_account_leaves_the_list_of_devices_and_the_others_keep_all(tab, phone):
    await tab.vault.memory().remember("The user plays the oboe.")
    await tab.act("account.ask", dialog="delete_account")
    assert "other devices keep their copies" in tab.regions["dialog"]
    await tab.act("account.delete", current=PASSPHRASE)

    await phone.sync()
    assert (device_names(phone), await facts(phone)) == (["Phone"], ["The user plays the oboe."])


async def test_a_competing_wording_is_announced_and_can_be_restored(tab, phone):
    saved = await tab.vault.memory().remember("The user drinks tea.")
    await sync(tab.vault, phone)
    await phone.memories.edit([saved.id], text="The user drinks green tea.")
    await tab.vault.memories.edit([saved.id], text="The user drinks mint tea.")
    await sync(tab.vault, phone)

    await tab.visit("memory")
    assert any("was reworded on two devices" in html for html in tab.drawn)
    assert "green tea" in tab.regions["main"]
    ((_, other),) = tab.vault.syncing.competing_edits.pending()
    await tab.act("sync.acknowledge", id=other.id)
    assert "green tea" not in tab.regions["main"]

    await tab.act("memory.open", id=saved.id)
    assert "green tea" in tab.regions["dialog"].partition("History")[2]
    await tab.act("memory.restore", id=other.id)
    await sync(tab.vault, phone)
    assert await facts(phone) == ["The user drinks green tea."]
