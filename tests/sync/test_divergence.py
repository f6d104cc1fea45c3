"""Two devices change one memory, convention or setting while apart."""

import pytest

import keepsake
from keepsake.chat import extraction
from keepsake.chat.conversation import Conversation
from keepsake.chat.correcting import edit_turn
from keepsake.model.levels import Level
from keepsake.model.receipts import Saved
from keepsake.model.records import Convention, Memory, State
from tests.support.relay import facts, sync
from tests.support.vaults import PASSPHRASE, connect, home, say, start_chat, tell, texts

GHENT = "I live in Ghent."
TABS = "Use tabs, not spaces."


async def found_turns(vault, words):
    return texts(await vault.memory().search_sessions(words))


def convention(vault):
    return next(each for each in vault.core.store.all(Convention) if "tabs" in each.text)


WITHDRAWALS = {
    "deleted": lambda vault, each: vault.memories.delete([each.id]),
    "raised": lambda vault, each: vault.memories.edit([each.id], level=Level.ENCRYPTED),
    "reworded": lambda vault, each: vault.memories.edit([each.id], text="The user moved."),
}


@pytest.mark.parametrize(
    ("how", "repeater_first"), [("deleted", False), ("raised", True), ("reworded", False)]
)
async def test_a_withdrawn_memory_is_not_told_by_a_turn_that_repeated_it_elsewhere(
    vault, phone, how, repeater_first
):
    await tell(vault, GHENT)
    await sync(vault, phone)
    (memory,) = vault.core.store.all(Memory)

    await WITHDRAWALS[how](vault, memory)
    await tell(phone, GHENT)
    assert GHENT in await found_turns(phone, "Ghent")
    await (sync(phone, vault) if repeater_first else sync(vault, phone))

    for device in (vault, phone):
        assert await found_turns(device, "Ghent") == []
        if how != "raised":
            assert "Ghent" not in repr(device.core.store.all(Memory))


async def test_a_memory_raised_here_and_superseded_there_outlives_its_successor(vault, phone):
    earlier = await vault.memory().remember("The user lives in Ghent.")
    await sync(vault, phone)

    await vault.memories.edit([earlier.id], level=Level.ENCRYPTED)
    later = await phone.memory().remember("The user lives in Porto.")
    assert phone.memories.find(earlier.id).superseded_by == later.id
    await sync(vault, phone)
    await phone.memory().forget(later.id)
    await sync(phone, vault)

    for device in (vault, phone):
        (kept,) = device.core.store.all(Memory)
        assert (kept.id, kept.level, kept.state) == (earlier.id, Level.ENCRYPTED, State.ARCHIVED)


async def test_versions_that_supersede_each_other_can_be_restored(vault):
    earlier = await vault.memory().remember("The user lives in Ghent.")
    later = await vault.memory().remember("The user lives in Porto.")
    async with vault.core.store.change() as change:
        change.update(later, state=State.SUPERSEDED, superseded_by=earlier.id)
    await vault.memories.restore(later.id)
    assert texts(await vault.memory().all()) == [later.text]


async def test_repeats_and_signals_made_apart_are_all_kept_but_not_an_undone_one(vault, phone):
    for text in (GHENT, TABS):
        await tell(vault, text)
    await sync(vault, phone)

    for device in (vault, phone):
        for text in (GHENT, TABS):
            await tell(device, text)
    await sync(vault, phone)

    for device in (vault, phone):
        assert len(set(device.core.store.all(Memory)[0].turns)) == 3
        assert len(convention(device).signals) == 3

    await vault.conventions.undo(convention(vault).id, convention(vault).turns[-1])
    await sync(vault, phone)
    assert [len(convention(device).signals) for device in (vault, phone)] == [2, 2]


async def test_pairing_a_newer_vault_does_not_reset_the_others_switches(tmp_path, relay, vault):
    await vault.configure(require_approval=True)
    code = await vault.start_sync(relay.url)

    async with keepsake.create(tmp_path / "newer", passphrase=PASSPHRASE) as newer:
        await newer.syncing.pair(code)
        await vault.sync()
        assert [each.settings.require_approval for each in (vault, newer)] == [True, True]


async def test_a_seed_line_typed_on_both_devices_goes_when_it_is_removed(vault, phone):
    organization = home(vault).organization
    for device in (vault, phone):
        await device.seeds.save(organization, "Be brief.")
    await sync(vault, phone)
    await phone.seeds.save(organization, "")
    assert phone.seeds.lines(organization) == []


async def edit_away(vault):
    chat = await start_chat(vault)
    await say(chat, "I have lupus. I play the cello.")
    await extraction.extract(chat, None)
    yield
    await edit_turn(chat, chat.turns[0].id, "I play the cello. What should I practise?")


async def undo_a_move(vault):
    await tell(vault, "I live in Lisbon with my partner Tom and our cello.")
    await tell(vault, "I moved to Oslo.")
    yield
    (oslo,) = (each for each in await vault.memory().all() if "Oslo" in each.text)
    await vault.memories.undo(Saved(oslo.id, oslo.source.turn))


async def approve_a_repeat(vault):
    await vault.configure(require_approval=True)
    await tell(vault, "I play the cello.")
    await vault.memory().remember("The user plays cello")
    yield
    await vault.memories.approve([each.id for each in vault.core.store.all(Memory)])


@pytest.mark.parametrize("steps", [edit_away, undo_a_move, approve_a_repeat])
async def test_a_memory_that_only_gave_way_takes_no_turn_back_on_another_device(
    vault, phone, steps
):
    async for _ in steps(vault):
        await sync(vault, phone)
    await sync(vault, phone, vault)

    for device in (vault, phone):
        assert "cello" in " ".join(texts(await device.memory().search_sessions("cello")))


async def test_what_each_device_took_back_of_one_turn_stays_back(vault, phone, chat_server):
    chat_server.queue("I see.", "Ask Hargreaves first.")
    chat = await start_chat(vault, await connect(vault, chat_server), "private")
    for prompt in ("I have lupus. Should I sue Hargreaves?", "What next?"):
        await say(chat, prompt)
    await extraction.extract(chat, None)
    await sync(vault, phone)

    await vault.chats.take_back([chat.turns[0].id])
    await phone.memories.delete([each.id for each in await phone.memory().all()])
    await sync(vault, phone, vault)

    assert "Hargreaves" not in " ".join(texts(await vault.memory().search_sessions("Hargreaves")))


LISBON = "I live in Lisbon with my partner Tom and our cello."


@pytest.mark.parametrize("deleter_first", [True, False])
async def test_what_is_left_of_a_memory_goes_when_that_was_deleted_elsewhere(
    vault, phone, deleter_first
):
    await tell(vault, LISBON)
    await sync(vault, phone)

    await vault.memories.delete([each.id for each in await vault.memory().all()])
    await tell(phone, "I moved to Oslo.")
    (rest,) = (each for each in await phone.memory().all() if each.derived_from)
    await (sync(vault, phone) if deleter_first else sync(phone, vault))

    for device in (vault, phone):
        assert await facts(device) == ["The user moved to Oslo."]
    await vault.memories.restore(rest.id)
    await sync(vault, phone)
    assert rest.text in await facts(phone)


async def forget_the_turn(vault, chat):
    await vault.chats.take_back([chat.turns[0].id])


async def delete_what_it_taught(vault, chat):
    await extraction.extract(chat, None)
    await vault.memories.delete([m.id for m in await vault.memory().all() if "lupus" in m.text])


@pytest.mark.parametrize("forgetter_first", [True, False])
@pytest.mark.parametrize(("forget", "left"), [(forget_the_turn, 0), (delete_what_it_taught, 1)])
async def test_a_turn_that_was_taken_back_teaches_nothing_on_another_device(
    vault, phone, forget, left, forgetter_first
):
    chat = await start_chat(vault, level="private")
    await say(chat, "I have lupus. I play the cello.")
    await sync(vault, phone)

    await forget(vault, chat)
    await extraction.extract(await Conversation.open(phone, chat.chat.id), None)
    assert "lupus" in " ".join(await facts(phone))
    await (sync(vault, phone) if forgetter_first else sync(phone, vault))

    for device in (vault, phone):
        assert await facts(device) == ["The user plays the cello."] * left


async def test_what_the_user_left_of_a_deleted_memory_or_forgotten_turn_stays(vault, phone, pair):
    for text in (LISBON, "I moved to Oslo.", "I have lupus."):
        await tell(vault, text)
    await sync(vault, phone)

    memories = await vault.memory().all()
    await vault.memories.delete([each.id for each in memories if "Oslo" in each.text])
    await vault.chats.take_back([each.source.turn for each in memories])
    left = await facts(vault)
    await sync(vault, phone)

    assert len(left) == 2
    for device in (vault, phone, await pair("Tablet")):
        assert await facts(device) == left
