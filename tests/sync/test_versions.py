"""Devices on different versions share a relay, and neither damages the other's data."""

import shutil

import pytest

import keepsake
from keepsake.errors import KeepsakeError
from keepsake.model.records import State
from keepsake.storage.entries import ENTRY_FORMAT
from keepsake.sync import codec
from tests.support.relay import facts, sync
from tests.support.released import Released
from tests.support.vaults import PASSPHRASE, home, texts

TEA = "The user drinks smoked tea."
OBOE = "The user plays the oboe."
UPDATE = "Another device runs a newer Keepsake. Update this one to go on syncing."

PAIR_AFTER_IMPORTING = """
    async with keepsake.create("laptop", passphrase=PASSPHRASE) as laptop:
        place = laptop.places.nearest(None)
        for name, texts in imports.items():
            data = json.dumps({"results": [{"memory": text} for text in texts]}).encode()
            await laptop.imports.run(name, io.BytesIO(data), place=place, choices=Choices())
        ids = {each.text: each.id for each in laptop.quarantine.waiting(place)}
        async with keepsake.join("phone", await laptop.start_sync(url), passphrase=PASSPHRASE):
            pass
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return Released.extracted_to(tmp_path_factory.mktemp("released"))


def updated(folder):
    return keepsake.open(folder, passphrase=PASSPHRASE)


async def test_a_released_device_stops_and_once_updated_sends_all_but_its_purge(
    tmp_path, relay, released
):
    program = PAIR_AFTER_IMPORTING + (
        """
        await laptop.quarantine.accept([ids["Knits."]])
        await laptop.memory().remember("The user rows on Sundays.")
        await laptop.sync()
    return ids
    """
    )
    imports = {"a.json": ["Knits.", "Sings.", "Bakes."]}
    ids = released.run(tmp_path, program, url=relay.url, imports=imports)
    async with updated(tmp_path / "laptop") as laptop:
        await laptop.quarantine.accept([ids["Sings."]])
        await laptop.memory().remember(TEA)
        await laptop.sync()
        await laptop.backup(tmp_path / "new.age", passphrase=PASSPHRASE)
        code, blobs = await laptop.syncing.invite(), relay.blobs()

        program = """
            on_day(31)
            async with opened("phone") as phone:
                await phone.memory().remember(text)
                joining = keepsake.join("tablet", code, passphrase=PASSPHRASE)
                return [
                    await refusal(phone.sync()),
                    await refusal(joining.__aenter__()),
                    await refusal(phone.backups.read("new.age", PASSPHRASE)),
                ]
        """
        *syncs, restore = released.run(tmp_path, program, text=OBOE, code=code)
        assert syncs == [UPDATE, UPDATE]
        assert "newer Keepsake made this backup" in restore
        assert relay.blobs() == blobs

        async with updated(tmp_path / "phone") as phone:
            await sync(phone, laptop)
            expected = ["Knits.", "Sings.", TEA, OBOE, "The user rows on Sundays."]
            assert await facts(laptop) == await facts(phone) == expected
            assert laptop.memories.find(ids["Bakes."]) is None
            assert (await phone.memory().recall("Who knits?"))[0].text == "Knits."


async def test_a_released_devices_purge_on_the_relay_is_undone_and_its_deletions_are_not(
    tmp_path, relay, released
):
    program = PAIR_AFTER_IMPORTING + (
        """
        await laptop.quarantine.accept([ids["Kept."], ids["Deleted."]])
        await laptop.sync()
        async with opened("phone") as phone:
            await phone.sync()
        await laptop.quarantine.accept([ids["In doubt."]])
        await laptop.sync()
        await laptop.quarantine.accept([ids["Unsent."]])
    async with opened("phone") as phone:
        await phone.quarantine.reject([ids["Rejected."]])
    on_day(31)
    async with opened("phone") as phone:
        await phone.memory().forget(ids["Deleted."])
        await phone.backup("purged.age", passphrase=PASSPHRASE)
        await phone.sync()
    return ids
    """
    )
    imports = {"a.json": ["Deleted.", "Kept.", "In doubt.", "Unsent.", "Later.", "Rejected."]}
    ids = released.run(tmp_path, program, url=relay.url, imports=imports)
    copy = shutil.copytree(tmp_path / "laptop", tmp_path / "copy")
    async with keepsake.restore(copy, tmp_path / "purged.age", passphrase=PASSPHRASE) as restored:
        asked = restored.memories.around(home(restored), State.AWAITING_APPROVAL)
        assert sorted(texts(asked)) == ["In doubt.", "Unsent."]

    async with updated(tmp_path / "laptop") as laptop, updated(tmp_path / "phone") as phone:
        await laptop.quarantine.accept([ids["Later."], ids["Rejected."]])
        code = await phone.syncing.invite()
        async with keepsake.join(tmp_path / "tablet", code, passphrase=PASSPHRASE) as tablet:
            await sync(laptop, phone, tablet)
            for device in (laptop, phone, tablet):
                assert await facts(device) == ["Kept.", "Later.", "Unsent."]
                asked = device.memories.around(home(device), State.AWAITING_APPROVAL)
                assert texts(asked) == ["In doubt."]
                live = device.memories.around(home(device))
                assert texts(device.memories.containing(live, "later")) == ["Later."]
        async with updated(tmp_path / "tablet") as tablet:
            assert await facts(tablet) == ["Kept.", "Later.", "Unsent."]


async def test_this_version_stops_at_a_later_one_and_can_still_switch_sync_off(
    relay, vault, phone, monkeypatch
):
    await vault.sync()
    with monkeypatch.context() as later:
        later.setattr(codec, "_FORMAT_PREFIX", bytes([ENTRY_FORMAT + 1]))
        await vault.memory().remember(TEA)
        await vault.sync()
    blobs = relay.blobs()
    await phone.memory().remember(OBOE)

    with pytest.raises(KeepsakeError, match=UPDATE):
        await phone.sync()
    assert not await phone.syncing.stop()
    assert (relay.blobs(), await facts(phone)) == (blobs, [OBOE])
