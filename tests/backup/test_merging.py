import asyncio

import pytest

import keepsake
from keepsake.model.levels import Level
from keepsake.model.records import (
    Chat,
    Convention,
    Document,
    Memory,
    Message,
    Organization,
    Profile,
    Project,
)
from keepsake.storage.shard import MEMORIES
from tests.support.backups import entries, restore_twice, snapshot
from tests.support.vaults import PASSPHRASE, home, say, start_chat, tell, texts

BEES, UNITS = "The user keeps bees.", "The user prefers metric units."
SHED = b"The tool shed is locked at dusk."


@pytest.fixture
async def other(tmp_path):
    async with keepsake.create(tmp_path / "other", passphrase=PASSPHRASE) as other:
        yield other


async def live(vault, **place):
    return sorted(texts(await vault.memory(level="encrypted", **place).all()))


async def found_turns(vault, words):
    return texts(await vault.memory(level="encrypted").search_sessions(words))


async def test_newer_edits_and_deletions_stand(vault):
    memory = vault.memory()
    edited, deleted = await memory.remember(BEES), await memory.remember(UNITS)
    backup = await snapshot(vault)
    await vault.memories.edit([edited.id], text="The user keeps wasps.", level=Level.ENCRYPTED)
    await memory.forget(deleted.id)
    before = await entries(vault)

    preview = await vault.backups.preview(backup)
    assert (preview.added, preview.updated, texts(preview.deleted)) == ([], [], [UNITS])
    await vault.backups.restore(backup)
    assert await entries(vault) == before


async def test_a_later_backup_brings_its_additions_edits_and_deletions(vault, other):
    memory = vault.memory()
    edited, deleted = await memory.remember(BEES), await memory.remember(UNITS)
    await other.backups.fill_new_vault(await snapshot(vault))
    await vault.memories.edit([edited.id], importance=9)
    await other.memories.edit([edited.id], text="The user keeps wasps.")
    await memory.forget(deleted.id)
    await memory.import_document("shed.md", SHED)
    backup = await snapshot(vault)

    preview = await other.backups.preview(backup)
    assert [each.name for each in preview.added] == ["shed.md"]
    assert (texts(preview.updated), texts(preview.removed)) == ([BEES], [UNITS])
    await restore_twice(other, backup)
    (merged,) = await other.memory().all()
    assert (merged.text, merged.importance) == ("The user keeps wasps.", 9)


async def test_a_backup_rescues_a_mistaken_clear_all(vault):
    memory, store = vault.memory(), vault.core.store
    chat = await start_chat(vault)
    await say(chat, "I live in Ghent.")
    await say(chat, "I live in Oslo now.")
    await memory.import_document("shed.md", SHED)
    await say(chat, "When is the tool shed locked?")
    await memory.record("kick-off", [keepsake.Turn(id="1", speaker="Ana", text="We chose teal.")])
    await vault.backfill.fill_everything()
    remembered, backup = await live(vault), await snapshot(vault)
    await vault.memories.clear(home(vault))

    preview = await vault.backups.preview(backup)
    assert sorted(type(each).__name__ for each in preview.deleted) == [
        "Chat",
        "Document",
        "Memory",
        "Memory",
    ]
    assert preview.unsearchable_turns >= 3
    await restore_twice(vault, backup)
    assert (await live(vault), await found_turns(vault, "tool shed teal")) == ([], [])

    await vault.backups.restore(backup, bring_back=True)
    (document,) = store.all(Document)
    assert [
        vault.backfill.lacking(partition) for partition in (MEMORIES, document.id, chat.chat.id)
    ] == [0] * 3
    await restore_twice(vault, backup, bring_back=True)
    assert await live(vault) == remembered
    (current,) = await memory.all()
    assert "Ghent" in vault.memories.history(current)[0].text
    assert "We chose teal." in await found_turns(vault, "teal")
    assert "When is the tool shed locked?" in await found_turns(vault, "tool shed")
    used = [
        use.id
        for turn in store.owned(Message, chat.chat.id)
        if turn.receipt
        for use in turn.receipt.used
    ]
    assert f"{document.id}/0" in used
    preview = await vault.backups.preview(backup)
    assert (preview.deleted, preview.added, preview.updated, preview.unsearchable_turns) == (
        [],
        [],
        [],
        0,
    )


async def test_what_came_back_can_be_deleted_and_come_back_again(vault):
    await vault.memory().remember(BEES)
    backup = await snapshot(vault)
    for _ in range(2):
        await vault.memories.clear(home(vault))
        await restore_twice(vault, backup)
        assert await live(vault) == []
        await restore_twice(vault, backup, bring_back=True)
        assert await live(vault) == [BEES]


async def test_purged_chats_come_back_with_their_quotes(vault):
    await say(await start_chat(vault), "Remember that I keep bees")
    backup = await snapshot(vault)
    await vault.chats.purge()
    await restore_twice(vault, backup)
    assert (await vault.memory().all())[0].source.quote == ""

    await restore_twice(vault, backup, bring_back=True)
    (memory,) = await vault.memory().all()
    assert "bees" in memory.source.quote
    assert "bees" in vault.core.store.get(Message, memory.source.turn).text


async def test_what_is_left_out_stays_deleted_with_its_history_and_its_turns(vault):
    chat = await start_chat(vault)
    for text in ("I live in Ghent.", "I live in Oslo now.", "Remember that I keep bees"):
        await say(chat, text)
    unwanted = next(each for each in await vault.memory().all() if "Oslo" in each.text)
    backup = await snapshot(vault)
    await vault.memories.clear(home(vault))

    await restore_twice(vault, backup, bring_back=True, leave_out=[unwanted.id])
    assert ["bees" in each.text for each in vault.core.store.all(Memory)] == [True]
    assert not any(
        "Oslo" in text or "Ghent" in text for text in await found_turns(vault, "Oslo Ghent")
    )


async def test_a_turn_stays_out_of_recall_if_its_memory_was_raised_since(vault):
    await say(await start_chat(vault), "Remember that I keep bees")
    (memory,) = await vault.memory().all()
    backup = await snapshot(vault)
    await vault.memories.edit([memory.id], level=Level.ENCRYPTED)
    await restore_twice(vault, backup, bring_back=True)
    assert await vault.memory(level="private").search_sessions("bees") == []


async def test_a_deleted_project_comes_back_whole(vault):
    await vault.memory(project="Garden").remember(BEES)
    backup = await snapshot(vault)
    await vault.places.delete(vault.core.store.all(Project)[0].id)
    await restore_twice(vault, backup, bring_back=True)
    assert await live(vault, project="Garden") == [BEES]
    assert await live(vault) == []


async def test_a_place_deleted_elsewhere_stays_for_what_only_this_vault_has_in_it(vault, other):
    await vault.memory(project="Garden").remember(BEES)
    await other.backups.fill_new_vault(await snapshot(vault))
    await other.memory(project="Garden").remember(UNITS)
    await vault.places.delete(vault.core.store.all(Project)[0].id)
    await restore_twice(other, await snapshot(vault))
    assert await live(other, project="Garden") == [UNITS]


async def test_a_restored_memory_keeps_no_quote_of_a_chat_that_was_purged_here(vault, other):
    chat = await start_chat(vault)
    await say(chat, "Hello there.")
    await other.backups.fill_new_vault(await snapshot(vault))
    await other.chats.purge()
    await say(chat, "Remember that I keep bees")
    await restore_twice(other, await snapshot(vault))
    (memory,) = await other.memory().all()
    assert (memory.source.quote, other.core.store.all(Chat)) == ("", [])


async def test_another_account_joins_places_of_the_same_name_and_repeats_nothing(vault, other):
    for each, town in ((other, "Ghent"), (vault, "Oslo")):
        await each.memory().remember(UNITS)
        await each.memory().remember(f"The user lives in {town}.")
        await each.memory().import_document("shed.md", SHED)
    await other.memory(project="Garden").remember(BEES)
    await other.configure(tier_aware=False)

    await restore_twice(vault, await snapshot(other))
    store = vault.core.store
    assert [len(store.all(kind)) for kind in (Organization, Profile, Project, Document)] == [1] * 4
    assert await live(vault, project="Garden") == [BEES, "The user lives in Oslo.", UNITS]
    assert vault.settings.tier_aware


async def test_purged_chats_come_back_with_their_conventions_quotes(vault):
    await say(await start_chat(vault), "Use tabs, not spaces.")
    backup = await snapshot(vault)
    await vault.chats.purge()
    assert not any(each.source.quote for each in vault.core.store.all(Convention))

    await restore_twice(vault, backup, bring_back=True)
    conventions = vault.core.store.all(Convention)
    assert conventions
    for source in (each.source for each in conventions):
        assert source.quote
        assert source.quote in vault.core.store.get(Message, source.turn).text


async def test_a_backups_turn_does_not_tell_a_memory_that_was_deleted_here(vault, other):
    await tell(vault, "I live in Ghent.")
    await other.backups.fill_new_vault(await snapshot(vault))
    await other.memories.delete([each.id for each in other.core.store.all(Memory)])
    await tell(vault, "I live in Ghent.")

    await restore_twice(other, await snapshot(vault))
    assert await found_turns(other, "Ghent") == []


async def test_an_interrupted_restore_leaves_no_empty_vault(tmp_path, vault, other):
    restoring = asyncio.create_task(other.backups.fill_new_vault(await snapshot(vault)))
    async with other.core.store.sealed.exclusive():
        await asyncio.sleep(0)
        restoring.cancel()
    with pytest.raises(asyncio.CancelledError):
        await restoring
    assert [path.name for path in (tmp_path / "other").iterdir()] == ["lock"]
