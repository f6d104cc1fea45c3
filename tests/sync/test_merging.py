import asyncio
from datetime import UTC, datetime

import pytest

import keepsake
from keepsake.errors import InvalidInputError, UnreachableError
from keepsake.model.levels import Level
from keepsake.model.records import Chat, Document, Memory
from keepsake.storage.shard import MEMORIES
from keepsake.sync import outgoing, protocol
from keepsake.sync.syncing import Phase
from tests.support.relay import LocalRelay, eventually, facts, sync
from tests.support.vaults import PASSPHRASE, home, say, start_chat

TEA = "The user drinks smoked tea."
OBOE = "The user plays the oboe."
AT = datetime(2026, 3, 4, tzinfo=UTC)


def turn(name, text):
    return keepsake.Turn(id=name, speaker="Ana", text=text, at=AT)


async def test_a_new_device_gets_everything_with_its_vectors_and_one_personal(vault, pair):
    memory = vault.memory()
    await memory.remember(TEA)
    await memory.import_document("plan.txt", b"The greenhouse is glazed in April.")
    await memory.record("kick-off", [turn("1", "We chose larch for the frame.")])
    await vault.backfill.fill_everything()

    phone = await pair("Phone")

    store = phone.core.store
    partitions = [MEMORIES, *(each.id for each in (*store.all(Document), *store.all(Chat)))]
    assert all(map(store.shards, partitions))
    assert list(map(phone.backfill.lacking, partitions)) == [0, 0, 0]
    assert await facts(phone) == [TEA]
    assert "April" in (await phone.memory().recall("When is the greenhouse glazed?"))[0].text
    assert (await phone.memory().search_sessions("larch"))[0].id == "1"
    assert [each.name for each in phone.places.children(None)] == ["Personal"]
    assert home(phone) == home(vault)


async def test_deletion_wins_over_an_edit_made_offline(vault, phone):
    saved = await vault.memory().remember(TEA)
    await sync(vault, phone)

    await vault.memory().forget(saved.id)
    await vault.sync()
    await phone.memories.edit([saved.id], text="The user drinks green tea.")
    await sync(phone, vault)

    for device in (vault, phone):
        assert await facts(device) == []
        assert await device.memory().recall("tea") == []


async def test_edits_of_different_fields_are_both_kept_and_the_higher_level_wins(vault, phone):
    saved = await vault.memory().remember(TEA)
    await sync(vault, phone)

    await vault.memories.edit([saved.id], text=OBOE, level=Level.ENCRYPTED)
    await phone.memories.edit([saved.id], importance=9, level=Level.ANONYMOUS)
    await sync(vault, phone)

    for device in (vault, phone):
        merged = device.core.store.require(Memory, saved.id)
        assert (merged.text, merged.importance, merged.level) == (OBOE, 9, Level.ENCRYPTED)


async def test_turns_that_two_devices_add_to_one_conversation_are_all_kept(vault, phone):
    await vault.memory().record("kick-off", [turn("1", "Which timber?")])
    await sync(vault, phone)

    await vault.memory().record("kick-off", [turn("2", "Larch timber.")])
    await phone.memory().record("kick-off", [turn("3", "Cedar timber.")])
    await sync(vault, phone)

    for device in (vault, phone):
        assert {hit.id for hit in await device.memory().search_sessions("timber")} == set("123")


async def test_a_purged_chat_is_not_quoted_by_what_another_device_learned_meanwhile(vault, phone):
    chat = await start_chat(phone)
    await say(chat, "Hello.")
    await sync(phone, vault)

    await vault.chats.purge()
    await say(chat, "Remember that I live in Ghent.")
    assert phone.core.store.all(Memory)[0].source.quote
    await sync(vault, phone)

    for device in (vault, phone):
        assert [memory.source.quote for memory in device.core.store.all(Memory)] == [""]


async def test_only_changes_travel(vault, phone):
    saved = await vault.memory().remember(TEA)
    await vault.memory().remember(OBOE)
    await vault.backfill.fill(MEMORIES)
    await sync(vault, phone)

    await vault.memories.edit([saved.id], importance=8)

    reports = [await device.sync() for device in (vault, phone, vault)]
    assert [(each.sent, each.received) for each in reports] == [(1, 0), (0, 1), (0, 0)]


async def test_switches_travel_but_what_belongs_to_a_device_does_not(vault, phone):
    await vault.configure(require_approval=True)
    await vault.configure_device(idle_minutes=1)
    await sync(vault, phone)
    assert (phone.settings.require_approval, phone.device_settings.idle_minutes) == (True, 15)


async def test_passages_that_come_a_page_before_their_document_keep_their_vectors(
    vault, pair, monkeypatch
):
    await vault.memory().import_document("plan.txt", b"The greenhouse is glazed in April.")
    await vault.backfill.fill_everything()
    await vault.sync()
    (document,) = vault.documents.in_organization(home(vault).organization)
    await vault.documents.set_paused(document.id, paused=True)
    monkeypatch.setattr(protocol, "PAGE_BYTES", 1)
    monkeypatch.setattr(outgoing, "_BATCH_BYTES", 1)

    phone = await pair("Phone")

    assert phone.backfill.lacking(document.id) == 0
    await phone.documents.set_paused(document.id, paused=False)
    assert "April" in (await phone.memory().recall("greenhouse"))[0].text


async def test_projects_of_one_name_made_apart_become_one(vault, phone):
    await vault.memory(project="Garden").remember(TEA)
    await phone.memory(project="garden").remember(OBOE)
    await sync(vault, phone)

    for device in (vault, phone):
        assert len(device.places.children(home(device))) == 1
        assert await facts(device, project="Garden") == [TEA, OBOE]

    await phone.places.delete(phone.places.children(home(phone))[0].id)
    await sync(phone, vault)
    assert vault.places.children(home(vault)) == []


async def test_what_was_added_to_a_deleted_project_goes_with_it(vault, phone):
    await vault.memory(project="Garden").remember(TEA)
    await sync(vault, phone)

    await vault.places.delete(vault.places.children(home(vault))[0].id)
    await phone.memory(project="Garden").remember(OBOE)
    await sync(vault, phone)

    assert vault.core.store.all(Memory) == phone.core.store.all(Memory) == []


async def test_two_devices_that_delete_each_others_last_organization_get_a_new_one(vault, phone):
    work = await vault.places.create(None, "Work")
    await sync(vault, phone)

    await vault.places.delete(home(vault).organization)
    await phone.places.delete(work.organization)
    await sync(vault, phone)

    assert home(vault) == home(phone)


async def test_work_done_while_the_relay_is_away_survives_closing_the_vault(
    tmp_path, relay, vault, phone
):
    with LocalRelay(tmp_path) as other_address:
        await phone.syncing.move(other_address.url)
    await phone.memory().remember(TEA)
    with pytest.raises(UnreachableError):
        await phone.sync()
    assert phone.syncing.status.phase is Phase.OFFLINE
    await phone.aclose()

    async with keepsake.open(tmp_path / "Phone", passphrase=PASSPHRASE) as reopened:
        await reopened.syncing.move(relay.url)
    await vault.sync()
    assert await facts(vault) == [TEA]


async def test_two_openings_of_one_vault_sync_at_once_without_a_fight(tmp_path, vault, phone):
    async with keepsake.open(tmp_path / "vault", passphrase=PASSPHRASE) as again:
        await vault.memory().remember(TEA)
        await again.memory().remember(OBOE)
        reports = await asyncio.gather(vault.sync(), again.sync(), phone.sync())
    await phone.sync()

    assert await facts(phone) == [TEA, OBOE]
    assert not any(each.repaired for each in reports)
    assert len(phone.syncing.status.devices) == 2


async def test_live_devices_follow_each_other_until_they_are_closed(vault, phone):
    async def phone_has_it():
        return await facts(phone) == [TEA]

    async with asyncio.TaskGroup() as tasks:
        for device in (vault, phone):
            tasks.create_task(device.syncing.live.run())
        await vault.memory().remember(TEA)
        # Sooner than a long poll runs out, so it was the relay that woke the phone.
        await eventually(phone_has_it, protocol.WAIT_SECONDS - 5)
        for device in (vault, phone):
            await device.aclose()


async def test_sync_is_off_until_it_is_switched_on(vault):
    assert (await vault.syncing.read_status()).phase is Phase.OFF
    with pytest.raises(InvalidInputError, match="Sync is off"):
        await vault.sync()
