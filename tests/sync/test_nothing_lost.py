"""What one device does while apart destroys nothing that the user did on another."""

from datetime import UTC, datetime, timedelta
from itertools import permutations
from types import SimpleNamespace

import pytest

import keepsake
from keepsake.chat.conversation import Conversation
from keepsake.chat.disclosure import disclose
from keepsake.chat.replying import Replying, add_prompt
from keepsake.errors import ServiceError
from keepsake.hosts.native.host import SystemClock
from keepsake.model.levels import Level
from keepsake.model.receipts import Purpose
from keepsake.model.records import Memory, Role
from tests.support.exports import bring_in, mem0_export
from tests.support.relay import facts, sync
from tests.support.vaults import PASSPHRASE, home, say, start_chat, texts

TEA = "The user drinks smoked tea."
GREEN = "The user drinks green tea."
MINT = "The user drinks mint tea."


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(days=0)
    monkeypatch.setattr(
        SystemClock, "now", lambda _: datetime.now(UTC) + timedelta(days=clock.days)
    )
    return clock


def history(device, memory):
    return texts(device.memories.history(device.memories.find(memory.id)))


async def test_a_purge_takes_only_what_nobody_accepted_in_any_order_of_syncs(vault, pair, clock):
    devices = [vault, await pair("Phone"), await pair("Tablet")]
    for number, order in enumerate(permutations(devices)):
        names = [f"{verb} on shelf {number}." for verb in ("Knits", "Rows", "Sings", "Bakes")]
        await bring_in(vault, mem0_export(*names))
        await sync(*devices)
        kept, rejected, deleted, unreviewed = vault.quarantine.waiting(home(vault))
        await vault.quarantine.accept([kept.id, rejected.id, deleted.id])
        await devices[2].quarantine.reject([rejected.id])
        await vault.memories.delete([deleted.id])
        clock.days += 31
        await devices[1].quarantine.purge()

        await sync(*order)

        for device in devices:
            assert kept.text in await facts(device)
            assert not any(
                device.memories.find(each.id) for each in (rejected, deleted, unreviewed)
            )


async def test_a_backup_brings_an_acceptance_to_a_copy_that_has_purged(tmp_path, vault, clock):
    await bring_in(vault, mem0_export("Knits."))
    await vault.backup(tmp_path / "early.age", passphrase=PASSPHRASE)
    await vault.quarantine.accept([each.id for each in vault.quarantine.waiting(home(vault))])
    await vault.backup(tmp_path / "late.age", passphrase=PASSPHRASE)
    clock.days = 31
    for name in ("early.age", "late.age"):
        async with keepsake.restore(tmp_path / "c", tmp_path / name, passphrase=PASSPHRASE) as copy:
            found = await facts(copy)
    assert found == ["Knits."]


async def test_the_wording_that_loses_is_kept_once_and_goes_with_its_memory(vault, phone, pair):
    saved = await vault.memory().remember(TEA)
    tablet = await pair("Tablet")
    await sync(vault, phone)
    await vault.memories.edit([saved.id], text=GREEN)
    await sync(vault, tablet)
    await phone.memories.edit([saved.id], text=MINT)
    await sync(phone, vault)
    for device in (vault, phone):
        assert (await facts(device), history(device, saved)) == ([MINT], [GREEN])
        assert len(device.syncing.competing_edits.pending()) == 1

    await tablet.memories.edit([saved.id], level=Level.ENCRYPTED)
    await sync(tablet, vault, phone)
    assert {each.level for each in phone.core.store.all(Memory)} == {Level.ENCRYPTED}
    assert history(tablet, saved) == [GREEN]

    await vault.memories.edit([saved.id], text="The user drinks barley tea.")
    await phone.memories.edit([saved.id], text="The user drinks no tea.")
    await sync(vault, phone)
    await tablet.memories.delete([saved.id])
    await sync(tablet, vault, phone)
    assert [each.core.store.all(Memory) for each in (vault, phone, tablet)] == [[], [], []]


async def test_edits_that_follow_one_another_leave_no_old_wording(tmp_path, vault, phone):
    saved = await vault.memory().remember(TEA)
    await vault.memories.edit([saved.id], text=GREEN)
    await vault.backup(tmp_path / "backup.age", passphrase=PASSPHRASE)
    await sync(vault, phone)
    await phone.memories.edit([saved.id], text="The user drinks barley tea.")
    await phone.memories.edit([saved.id], text=MINT)
    await sync(phone, vault)
    await vault.backups.restore(await vault.backups.read(tmp_path / "backup.age", PASSPHRASE))

    assert texts(vault.core.store.all(Memory)) == texts(phone.core.store.all(Memory)) == [MINT]


async def test_each_answer_follows_its_question_however_the_turns_arrive(vault, phone):
    here = await start_chat(vault, level="private")
    await say(here, "Which pear?")
    await sync(vault, phone)
    there = await Conversation.open(phone, here.chat.id)
    await add_prompt(here, "Which plum?")
    await add_prompt(there, "Which fig?")
    replies = {"Which plum?": await Replying(here).run()}
    await phone.sync()
    await vault.sync()
    replies["Which fig?"] = await Replying(there).run()
    replies["Which quince?"] = await say(there, "Which quince?")
    await sync(phone, vault)

    assert here.turns == there.turns
    assert [turn.position for turn in here.turns] == list(range(8))
    assert [turn.role for turn in here.turns] == [Role.USER, Role.ASSISTANT] * 4
    exchanges = zip(here.turns[2::2], here.turns[3::2], strict=True)
    assert [(prompt.text, reply.id) for prompt, reply in exchanges] == [
        (text, reply.id) for text, reply in replies.items()
    ]


async def test_turns_that_programs_record_on_two_devices_stay_together(vault, phone):
    def turns(*names):
        return [keepsake.Turn(name, "Ana", name) for name in names]

    await vault.memory().record("notes", turns("start"))
    await sync(vault, phone)
    for device, name in ((vault, "a1"), (phone, "b1"), (vault, "a2"), (phone, "b2")):
        await device.memory().record("notes", turns(name))
    await sync(vault, phone)

    for device in (vault, phone):
        chat = await Conversation.open(device, device.chats.at(home(device))[0].id)
        assert texts(chat.turns) == ["start", "a1", "a2", "b1", "b2"]


async def test_what_went_to_the_gateway_is_shown_after_pairing_and_after_a_restore(
    tmp_path, relay, gateway, gateway_vault
):
    conversation = await start_chat(gateway_vault, level="private")
    code = await gateway_vault.start_sync(relay.url)
    reply = await say(conversation, "Is the quince ripe?")
    await gateway_vault.backfill.fill_everything()
    await gateway_vault.sync()
    await gateway_vault.backup(tmp_path / "backup.age", passphrase=PASSPHRASE)
    sent = await disclose(conversation, reply)
    assert (sent[-1].transfer.purpose, sent[-1].transfer.url) == (Purpose.INDEXING, gateway.url)

    for opening in (
        keepsake.join(tmp_path / "phone", code, passphrase=PASSPHRASE),
        keepsake.restore(tmp_path / "copy", tmp_path / "backup.age", passphrase=PASSPHRASE),
    ):
        async with opening as other:
            there = await Conversation.open(other, conversation.chat.id)
            assert await disclose(there, there.turn(reply.id)) == sent


@pytest.mark.parametrize("is_written_to_since", [False, True])
async def test_a_new_device_takes_nothing_from_a_relay_that_is_older_than_its_code(
    tmp_path, relay, vault, phone, is_written_to_since
):
    saved = await vault.memory().remember(TEA)
    await sync(vault, phone)
    snapshot = relay.snapshot()
    await vault.memory().forget(saved.id)
    code = await vault.syncing.invite()
    (invitation,) = relay.sql("SELECT * FROM relay_invitations")
    relay.roll_back_to(snapshot)
    relay.sql("INSERT INTO relay_invitations VALUES (?, ?, ?, ?)", *invitation)
    for number in range(4 * is_written_to_since):
        await phone.memory(project=f"Plot {number}").remember("It is dug.")
        await phone.sync()

    async with keepsake.create(tmp_path / "tablet", passphrase=PASSPHRASE) as tablet:
        with pytest.raises(ServiceError, match="older than the pairing code"):
            await tablet.syncing.pair(code)
        assert tablet.core.store.all(Memory) == []

        await vault.memory().remember(MINT)
        await sync(vault, tablet)
        assert await facts(tablet) == [MINT]
