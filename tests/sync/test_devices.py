import shutil

import pytest

import keepsake
from keepsake.errors import InvalidInputError, NotFoundError, ServiceError
from keepsake.server.access import Access
from keepsake.sync.codec import Codec
from keepsake.sync.group import GroupKeys
from keepsake.sync.pairing import PairingCode
from keepsake.sync.protocol import Blob
from keepsake.sync.syncing import Phase
from tests.support.relay import LocalRelay, device_names, facts, sync
from tests.support.vaults import PASSPHRASE, home

TEA = "The user drinks smoked tea."
OBOE = "The user plays the oboe."
CODE = "ABCD-EFGH-IJKL-MNOP-QRST-UVWX-YZ23-4567@https://relay.example.org"


async def join_and_close(folder, code):
    async with keepsake.join(folder, code, passphrase=PASSPHRASE):
        pass


@pytest.mark.parametrize(
    "typed",
    [
        f"  {CODE.lower()}/\n",
        CODE.replace("-", " "),
        CODE.replace("O", "0").replace("I", "1"),
        CODE.replace("https://", "").replace("example", "exam\nple"),
        f"https://page.example.org/#/join/{CODE}",
        f"https://page.example.org/#/join/{CODE.replace('@', '%40')}",
    ],
)
def test_a_code_is_read_however_it_was_copied(typed):
    code, clean = PairingCode.parse(typed), PairingCode.parse(CODE)
    assert (code.invitation, code.url) == (clean.invitation, "https://relay.example.org")


@pytest.mark.parametrize("typed", ["", CODE[5:], CODE.partition("@")[0], f"{CODE[:40]}ftp://x"])
def test_half_a_code_is_refused(typed):
    with pytest.raises(InvalidInputError):
        PairingCode.parse(typed)


async def test_a_code_works_once_and_a_failed_join_leaves_no_vault(tmp_path, relay, vault):
    code = await vault.start_sync(relay.url)
    await join_and_close(tmp_path / "first", code)

    with pytest.raises(NotFoundError, match="used already"):
        await join_and_close(tmp_path / "second", code)
    await join_and_close(tmp_path / "second", await vault.start_sync(relay.url))


async def test_a_code_expires(tmp_path, relay, vault):
    code = await vault.start_sync(relay.url)
    relay.sql("UPDATE relay_invitations SET expires = expires - 600 * 1000")
    with pytest.raises(NotFoundError, match="expired"):
        await join_and_close(tmp_path / "late", code)


async def test_an_existing_vault_pairs_and_both_keep_all_under_one_personal(tmp_path, relay, vault):
    await vault.memory().remember(TEA)
    async with keepsake.create(tmp_path / "other", passphrase=PASSPHRASE) as other:
        await other.memory().remember(OBOE)
        place_before = home(other)
        await other.syncing.pair(await vault.start_sync(relay.url))
        await vault.sync()

        for device in (vault, other):
            assert await facts(device) == [TEA, OBOE]
            assert len(device.places.children(None)) == 1
        assert other.places.nearest(place_before) == home(vault)


async def test_a_copied_folder_becomes_a_device_of_its_own(tmp_path, vault, phone):
    await phone.aclose()
    shutil.copytree(tmp_path / "Phone", tmp_path / "copy")
    async with keepsake.open(tmp_path / "copy", passphrase=PASSPHRASE) as copy:
        await copy.memory().remember(TEA)
        await sync(copy, vault)
        assert len(device_names(vault)) == 3

        await vault.syncing.remove_device(phone.syncing.status.this_device.id)
        await vault.memory().remember(OBOE)
        await sync(vault, copy)
        assert await facts(vault) == await facts(copy) == [TEA, OBOE]


async def test_a_removed_device_reads_nothing_new_even_given_the_relays_file(relay, vault, phone):
    link = phone.syncing._engine.state.link
    await vault.syncing.remove_device(link.identity.device.id)
    before = relay.blobs()
    await vault.memory().remember(TEA)
    await vault.sync()

    with pytest.raises(ServiceError, match="removed"):
        await phone.sync()
    assert phone.syncing.status.phase is Phase.REMOVED

    cipher = phone.core.host.cipher
    codec = await Codec.of(cipher, link.group)
    ((blob_id, sealed),) = relay.blobs().items() - before.items()
    assert await codec.open(Blob(*next(iter(before.items()))))
    assert await codec.open(Blob(blob_id, bytes(2) + sealed[2:])) is None
    with pytest.raises(ServiceError, match="not meant for this device"):
        ((keyring,),) = relay.sql("SELECT keyring FROM relay_vaults")
        await GroupKeys(cipher, link.group, link.identity).read(keyring)


async def test_a_device_that_was_offline_through_two_removals_carries_on(vault, phone, pair):
    await phone.memory().remember(OBOE)
    for name in ("Tablet", "Desk"):
        passing = await pair(name)
        await vault.syncing.remove_device(passing.syncing.status.this_device.id)
    await vault.memory().remember(TEA)

    await sync(vault, phone)

    assert await facts(vault) == await facts(phone) == [TEA, OBOE]
    assert device_names(phone) == ["Laptop", "Phone"]


async def test_a_removed_devices_open_code_dies_with_it(tmp_path, vault, phone):
    code = await phone.syncing.invite()
    await vault.syncing.remove_device(phone.syncing.status.this_device.id)
    with pytest.raises(NotFoundError):
        await join_and_close(tmp_path / "thief", code)


async def test_a_rolled_back_relay_does_not_let_a_removed_device_stay(relay, vault, phone):
    snapshot = relay.snapshot()
    await vault.syncing.remove_device(phone.syncing.status.this_device.id)
    relay.roll_back_to(snapshot)
    await vault.memory().remember(TEA)

    assert (await vault.sync()).repaired
    with pytest.raises(ServiceError, match="removed"):
        await phone.sync()


async def test_a_removed_device_can_be_paired_again(vault, phone):
    await vault.syncing.remove_device(phone.syncing.status.this_device.id)
    await phone.memory().remember(OBOE)
    with pytest.raises(ServiceError):
        await phone.sync()

    await phone.syncing.pair(await vault.syncing.invite())
    await vault.sync()
    assert await facts(vault) == [OBOE]


async def test_switching_off_keeps_the_data_and_the_last_device_empties_the_relay(
    relay, vault, phone
):
    await phone.memory().remember(TEA)
    assert await phone.syncing.stop()
    await vault.sync()
    assert (device_names(vault), await facts(vault)) == (["Laptop"], [TEA])

    assert await vault.syncing.stop()
    assert relay.blobs() == {}
    assert (phone.syncing.status.phase, await facts(phone)) == (Phase.OFF, [TEA])


async def test_a_relay_with_a_token_asks_for_it_once_and_any_device_can_refill_it(tmp_path, vault):
    with LocalRelay(tmp_path, Access(token="operator-secret")) as relay:
        with pytest.raises(ServiceError, match="token"):
            await vault.start_sync(relay.url)
        assert not vault.syncing.is_on

        code = await vault.start_sync(relay.url, token="operator-secret")
        async with keepsake.join(tmp_path / "phone", code, passphrase=PASSPHRASE) as phone:
            relay.sql("DELETE FROM relay_vaults")
            assert (await phone.sync()).repaired


async def test_an_address_with_no_relay_says_so(vault, gateway):
    with pytest.raises(ServiceError, match="no Keepsake relay"):
        await vault.start_sync(gateway.url)
