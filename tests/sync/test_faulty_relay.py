"""The relay's operator looks into its file, and changes it."""

import pytest

import keepsake
from keepsake.errors import ServiceError
from keepsake.server.relay.limits import Limits
from keepsake.storage.shard import MEMORIES
from tests.support.relay import LocalRelay, device_names, facts, sync
from tests.support.vaults import home

TEA = "The user drinks smoked tea."
OBOE = "The user plays the oboe."


async def send(relay, vault, change):
    """Make a change and sync it. Return what it made and the blob that the relay got for it."""
    await vault.sync()
    before = relay.blobs()
    made = await change
    await vault.backfill.fill(MEMORIES)
    await vault.sync()
    ((blob_id, sealed),) = relay.blobs().items() - before.items()
    return made, blob_id, sealed


async def test_the_relay_holds_no_text_name_or_id_and_short_records_look_alike(relay, vault, phone):
    saved, _, _ = await send(relay, vault, vault.memory().remember(TEA))
    secrets = ["smoked", "Personal", "Laptop", "Phone", saved.id, home(vault).organization]

    assert not [each for each in secrets if each.encode() in relay.bytes_on_disk()]
    assert len({len(sealed) for sealed in relay.blobs().values()}) == 1


async def test_a_deleted_records_blob_is_erased_from_the_relays_files(relay, vault, pair):
    saved, _, sealed = await send(relay, vault, vault.memory().remember(TEA))
    assert sealed[100:132] in relay.bytes_on_disk()

    await send(relay, vault, vault.memory().forget(saved.id))
    assert sealed[100:132] not in relay.bytes_on_disk()


async def test_a_deleted_chat_or_document_takes_its_blobs_along(relay, vault, phone):
    before = relay.blobs()
    turns = [keepsake.Turn(str(number), "Ana", f"Turn {number}") for number in range(5)]
    await vault.memory().record("kick-off", turns)
    await vault.memory().import_document("plan.txt", b"The greenhouse is glazed in April.")
    await sync(vault, phone)
    added = relay.blobs().items() - before.items()

    await phone.memory().record("kick-off", [keepsake.Turn("late", "Ana", "One more")])
    await phone.sync()
    await vault.memories.clear(home(vault))
    await sync(vault, phone)

    assert len(relay.blobs()) == len(before) + 2
    assert not [sealed for _, sealed in added if sealed[100:132] in relay.bytes_on_disk()]


def alter(relay, one, _):
    relay.put(one[0], one[1][:50] + bytes(8) + one[1][58:])


def swap(relay, one, other):
    relay.put(one[0], other[1])
    relay.put(other[0], one[1])


def withhold(relay, one, _):
    relay.sql("DELETE FROM relay_blobs WHERE id = ?", one[0])


@pytest.mark.parametrize("meddle", [alter, swap, withhold])
async def test_meddling_is_noticed_by_a_device_without_the_record_and_repaired_by_one_with_it(
    relay, vault, phone, meddle
):
    _, *tea = await send(relay, vault, vault.memory().remember(TEA))
    _, *oboe = await send(relay, vault, vault.memory().remember(OBOE))
    meddle(relay, tea, oboe)

    assert (await phone.sync()).repaired
    assert phone.syncing.status.repaired_at
    await sync(vault, phone)

    assert await facts(vault) == await facts(phone) == [TEA, OBOE]
    assert not (await phone.syncing.run(thorough=True)).repaired


async def test_one_rolled_back_blob_is_noticed_even_by_a_new_device(relay, vault, pair):
    saved, blob_id, old = await send(relay, vault, vault.memory().remember(TEA))
    await send(relay, vault, vault.memories.edit([saved.id], text=OBOE))
    relay.put(blob_id, old)

    phone = await pair("Phone")
    assert phone.syncing.status.repaired_at
    await sync(vault, phone)

    assert await facts(vault) == await facts(phone) == [OBOE]


async def test_a_thorough_sync_finds_what_nobody_has_read_since(relay, vault, pair):
    _, *tea = await send(relay, vault, vault.memory().remember(TEA))
    alter(relay, tea, None)

    assert (await vault.syncing.run(thorough=True)).repaired
    assert await facts(await pair("Phone")) == [TEA]


async def test_a_relay_restored_from_its_backup_brings_nothing_back(relay, vault, phone, pair):
    saved = await vault.memory().remember(TEA)
    await sync(vault, phone)
    snapshot = relay.snapshot()
    await vault.memory().forget(saved.id)
    await vault.sync()

    relay.roll_back_to(snapshot)
    await phone.memory().remember(OBOE)
    await phone.sync()

    assert (await vault.sync()).repaired
    await phone.sync()
    assert await facts(phone) == await facts(await pair("Tablet")) == [OBOE]


@pytest.mark.parametrize(
    "loss",
    [
        "DELETE FROM relay_vaults",
        "UPDATE relay_vaults SET keyring = x'00'",
        "UPDATE relay_vaults SET checkpoint = x''",
    ],
)
async def test_a_relay_that_lost_its_data_is_refilled(relay, vault, phone, pair, loss):
    await vault.memory().remember(TEA)
    await sync(vault, phone)
    relay.sql(loss)

    assert (await phone.sync()).repaired
    assert await facts(await pair("Tablet")) == [TEA]


async def test_a_device_is_not_locked_out_by_a_refill_from_one_that_never_heard_of_it(
    relay, vault, phone
):
    assert device_names(vault) == ["Laptop"]
    relay.sql("DELETE FROM relay_vaults")
    await phone.memory().remember(TEA)

    await sync(vault, phone)

    assert (await facts(vault), device_names(vault)) == ([TEA], ["Laptop", "Phone"])


async def test_a_full_relay_says_so_and_takes_changes_again_after_a_deletion(tmp_path, vault):
    with LocalRelay(tmp_path, limits=Limits(vault_bytes=20_000)) as relay:
        await vault.start_sync(relay.url)
        await vault.memory().import_document("long.txt", b"The glazing is late. " * 1500)
        with pytest.raises(ServiceError, match="no room"):
            await vault.sync()

        (document,) = vault.documents.in_organization(home(vault).organization)
        await vault.documents.delete(document.id)
        assert (await vault.sync()).sent == 1
