"""What the page shows and does about other devices."""

import asyncio
import shlex
from contextlib import ExitStack

import pytest

import keepsake
from keepsake.server.relay.limits import Limits
from keepsake.sync.syncing import Phase
from keepsake.ui.screens.open_chat import OpenChat, learn_from_left_chats
from tests.support.native_page import elements, signed_in
from tests.support.relay import LocalRelay, device_names, facts, sync
from tests.support.servers import dead_url
from tests.support.vaults import PASSPHRASE, say, start_chat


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


async def test_the_pairing_dialog_gives_a_command_that_can_be_pasted(tab, tmp_path):
    await tab.act("sync.invite")
    copied = [each.get("data-copy", "") for _, each in elements(tab.regions["dialog"])]
    (command,) = (each for each in copied if each.startswith("keepsake pair "))
    _, _, code = shlex.split(command)
    async with keepsake.join(tmp_path / "t", code, passphrase=PASSPHRASE, name="Terminal") as other:
        assert device_names(other) == ["Laptop", "Terminal"]


async def test_removing_a_device_with_the_relay_down_says_that_it_is_still_paired(
    tmp_path, cheap_passphrases
):
    with ExitStack() as running:
        relay = running.enter_context(LocalRelay(tmp_path))
        async with signed_in(tmp_path, relay) as tab:
            await tab.act("sync.start", url=relay.url, device="Laptop", token="")
            code = await tab.vault.syncing.invite()
            async with keepsake.join(tmp_path / "p", code, passphrase=PASSPHRASE, name="Phone"):
                await tab.act("sync.now")
            await tab.visit("settings/account/sync")
            await asyncio.to_thread(running.close)

            tab.agrees = True
            await tab.attempt("sync.remove", id=tab.vault.syncing.status.devices[1].id)
            assert "still paired" in tab.regions["toasts"]
            assert "Remove Phone" in tab.regions["main"]
            await tab.visit("memory")
            assert "still paired" not in tab.html


async def test_a_chat_is_learned_from_by_the_device_on_which_it_is_held(tab, phone):
    await say(await start_chat(phone), "I keep bees.")
    await sync(phone, tab.vault)
    await tab.act("chat.send", message="I play the cello.")
    # As after a reload, which leaves the chat without learning from it.
    tab.session.state(OpenChat).conversation = None

    await learn_from_left_chats(tab.session)

    assert await facts(tab.vault) == ["The user plays the cello."]
