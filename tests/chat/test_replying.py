import asyncio
import json

import pytest

from keepsake.chat.disclosure import disclose
from keepsake.chat.replying import Replying, add_prompt
from keepsake.model.levels import Level
from keepsake.model.receipts import Purpose
from keepsake.model.records import Chip, Outcome, State
from tests.support.chat_server import DEFAULT_REPLY, Reply
from tests.support.reader import Reader, folder_bytes
from tests.support.vaults import PASSPHRASE, connect, say, start_chat, texts

ALLERGY = "The user is allergic to peanuts."
SNACKS = "Which snacks should I avoid?"


async def stopped_reply(conversation, chat_server, text):
    chat_server.queue(Reply("Half of a", hang=True))
    await add_prompt(conversation, text)
    replying = Replying(conversation, on_text=lambda: replying.stop())
    return await replying.run()


async def test_memory_is_joined_to_the_connections_own_system_prompt(vault, chat_server):
    await vault.memory().remember(ALLERGY)
    connection = await connect(vault, chat_server, system_prompt="Speak like a sailor.")
    reply = await say(await start_chat(vault, connection), SNACKS)
    system, prompt = chat_server.requests[0].messages
    assert system["role"] == "system"
    assert system["content"].startswith("Speak like a sailor.\n\n")
    assert ALLERGY in system["content"]
    assert prompt == {"role": "user", "content": SNACKS}
    assert reply.text == DEFAULT_REPLY


@pytest.mark.parametrize(("chip", "sent"), [(Chip.AUTOMATIC, False), (Chip.ON, True)])
async def test_only_on_adds_memory_to_an_impersonal_prompt(vault, chat_server, chip, sent):
    await vault.memory().remember(ALLERGY)
    conversation = await start_chat(vault, await connect(vault, chat_server), chip=chip)
    await say(conversation, "Explain how a hash table works.")
    assert (ALLERGY in chat_server.requests[0].text) == sent


async def test_remember_saves_at_once_without_a_model(vault):
    await say(await start_chat(vault), "Remember that I am allergic to peanuts")
    assert texts(await vault.memory().all()) == [ALLERGY]


async def test_forget_does_not_offer_a_memory_on_a_like_subject(vault):
    saved = await vault.memory().remember(ALLERGY)
    await vault.memory().remember("The user is vegetarian.")
    reply = await say(await start_chat(vault), "Forget that I am allergic to peanuts")
    assert reply.receipt.to_forget == (saved.id,)


async def test_forget_shows_its_match_and_deletes_nothing(vault, chat_server):
    saved = await vault.memory().remember(ALLERGY)
    conversation = await start_chat(vault, await connect(vault, chat_server))
    reply = await say(conversation, "Forget that I am allergic to peanuts")
    assert reply.receipt.to_forget == (saved.id,)
    assert texts(await vault.memory().all()) == [ALLERGY]
    assert chat_server.requests == []


async def test_forget_as_a_figure_of_speech_goes_to_the_model(vault, chat_server):
    await vault.memory().remember("The project's tests run with pytest.")
    conversation = await start_chat(vault, await connect(vault, chat_server))
    reply = await say(conversation, "Forget the tests for now and fix the build.")
    assert (reply.text, reply.receipt.to_forget) == (DEFAULT_REPLY, ())
    assert len(await vault.memory().all()) == 1


async def test_asking_what_it_knows_gives_every_fact(vault):
    facts = [ALLERGY, "The user rows.", "The user has a cat.", "The shed is blue.", "Ana is vegan."]
    for fact in facts:
        await vault.memory().remember(fact)
    message = await vault.memory().context("What do you know about me?")
    assert all(fact in message for fact in facts)


async def test_a_withheld_match_is_counted_and_can_be_lowered(vault, chat_server):
    saved = await vault.memory(level="encrypted").remember(ALLERGY)
    conversation = await start_chat(vault, await connect(vault, chat_server, Level.PRIVATE))
    reply = await say(conversation, SNACKS)
    assert reply.receipt.withheld == (saved.id,)
    await vault.memories.lower(saved.id, Level.PRIVATE)
    await Replying(conversation).run()
    assert [ALLERGY in request.text for request in chat_server.requests] == [False, True]
    assert len(conversation.turns) == 2


async def test_a_retry_of_a_skipped_prompt_skips_recall_too(vault, chat_server):
    await vault.memory().remember(ALLERGY)
    conversation = await start_chat(vault, await connect(vault, chat_server))
    await say(conversation, SNACKS, skip_recall=True)
    await Replying(conversation).run()
    assert [ALLERGY in request.text for request in chat_server.requests] == [False, False]


async def test_stopping_keeps_what_arrived_and_ends_the_request(vault, chat_server):
    conversation = await start_chat(vault, await connect(vault, chat_server))
    reply = await stopped_reply(conversation, chat_server, "Tell me a story.")
    assert reply.outcome is Outcome.STOPPED
    assert reply.text.startswith("Half")
    assert await asyncio.to_thread(chat_server.requests[0].abandoned.wait, 30)


async def test_only_completed_replies_count_towards_extraction(vault, chat_server):
    conversation = await start_chat(vault, await connect(vault, chat_server, Level.PRIVATE))
    await say(conversation, "I live in Ghent.")
    await stopped_reply(conversation, chat_server, "Tell me a story.")
    chat_server.queue(Reply(status=400))
    assert (await say(conversation, "Another one.")).outcome is Outcome.FAILED
    await say(conversation, "Thanks.")
    assert await vault.memory().all() == []
    await say(conversation, "Good night.")
    assert texts(await vault.memory().all()) == ["The user lives in Ghent."]
    assert ["max_tokens" in request.body for request in chat_server.requests] == [False] * 5 + [
        True
    ]


async def test_with_approval_required_a_learned_fact_waits(vault):
    await vault.configure(require_approval=True)
    conversation = await start_chat(vault)
    for text in ("I live in Ghent.", "Thanks.", "Good night."):
        reply = await say(conversation, text)
    waiting = vault.memories.find(reply.receipt.saved[0].memory)
    assert waiting.state is State.AWAITING_APPROVAL
    assert await vault.memory().context("Do I live in Ghent?") is None


async def test_the_disclosure_is_what_the_servers_received(gateway_vault, gateway, chat_server):
    vault = gateway_vault
    await vault.memory().remember(ALLERGY)
    connection = await connect(vault, chat_server, Level.PRIVATE, system_prompt="Be brief.")
    conversation = await start_chat(vault, connection)
    for text in ("I live in Ghent.", SNACKS, "And at the cinema?"):
        await say(conversation, text)
    await vault.backfill.fill_everything()
    replies = [turn for turn in conversation.turns if turn.receipt]
    disclosed = [each for reply in replies for each in await disclose(conversation, reply)]
    to_gateway = [
        each for each in disclosed if each.transfer.purpose in (Purpose.RECALL, Purpose.INDEXING)
    ]
    assert sorted(part.content for each in to_gateway for part in each.parts) == sorted(
        gateway.texts[1:]
    )
    assert [
        [{"role": part.role, "content": part.content} for part in each.parts]
        for each in disclosed
        if each not in to_gateway
    ] == [request.messages for request in chat_server.requests]


async def test_a_reply_holds_no_copy_of_a_deleted_memory(vault, chat_server, tmp_path):
    saved = await vault.memory().remember(ALLERGY)
    for connection in (None, await connect(vault, chat_server)):
        reply = await say(await start_chat(vault, connection), SNACKS)
        assert saved.id in [use.id for use in reply.receipt.used]
    await vault.memory().forget(saved.id)
    await vault.backfill.fill_everything()
    reader = Reader(*folder_bytes(tmp_path / "vault"), passphrase=PASSPHRASE)
    assert b"peanut" not in reader.plain_bytes()
    assert saved.id in json.dumps(list(reader.entries()))


async def test_an_incognito_chat_leaves_the_vault_as_it_was(vault, tmp_path):
    await vault.memory().remember(ALLERGY)
    before = folder_bytes(tmp_path / "vault")
    conversation = await start_chat(vault, incognito=True)
    replies = [
        await say(conversation, text)
        for text in (SNACKS, "I live in Ghent.", "Remember that I row")
    ]
    assert replies[0].receipt.used
    assert "Incognito" in replies[2].receipt.note
    assert folder_bytes(tmp_path / "vault") == before


@pytest.mark.parametrize("workspace_memory", [True, False])
async def test_a_forget_that_names_no_memory_is_an_ordinary_prompt(
    vault, chat_server, workspace_memory
):
    await vault.memory().remember(ALLERGY)
    await vault.configure(workspace_memory=workspace_memory)
    conversation = await start_chat(vault, await connect(vault, chat_server))
    reply = await say(conversation, "Forget the formatting.")
    assert reply.text == DEFAULT_REPLY
    assert reply.receipt.learning_note
    await say(conversation, "Go on.")
    assert chat_server.requests[1].messages[0]["content"] == "Forget the formatting."


async def test_an_unmistakable_forget_never_reaches_the_model(vault, chat_server):
    conversation = await start_chat(vault, await connect(vault, chat_server))
    assert (await say(conversation, "Forget that I owe Ida money")).receipt.note
    await say(conversation, "Hello")
    assert ["Ida" in request.text for request in chat_server.requests] == [False]


async def test_a_remember_that_cannot_be_saved_is_still_answered(vault, chat_server):
    conversation = await start_chat(vault, await connect(vault, chat_server), incognito=True)
    reply = await say(conversation, "Remember that the reader is five")
    assert reply.text == DEFAULT_REPLY
    assert "Incognito" in reply.receipt.learning_note
    assert await vault.memory(level="encrypted").all() == []


async def test_a_retry_keeps_the_record_of_what_earlier_tries_sent(vault, chat_server):
    await vault.memory().remember(ALLERGY)
    conversation = await start_chat(vault, await connect(vault, chat_server))
    await say(conversation, SNACKS)
    await Replying(conversation, skip_recall=True).run()
    await conversation.connect(None)
    reply = await Replying(conversation).run()
    shown = [
        [{"role": part.role, "content": part.content} for part in each.parts]
        for each in await disclose(conversation, reply)
    ]
    assert shown == [request.messages for request in chat_server.requests]
    assert len(shown) == 2


async def test_a_reply_that_told_a_memory_leaves_recall_when_that_is_reworded(vault, chat_server):
    saved = await vault.memory().remember(ALLERGY)
    chat_server.queue(Reply("Avoid peanuts, since you are allergic."))
    await say(await start_chat(vault, await connect(vault, chat_server)), SNACKS)
    owner = vault.memory(level="encrypted")
    assert "peanuts" in str(texts(await owner.search_sessions("peanuts")))
    await vault.memories.edit([saved.id], text="The user is allergic to sesame.")
    assert "peanuts" not in str(texts(await owner.search_sessions("peanuts")))


async def test_a_retry_that_fails_keeps_the_earlier_reply(vault, chat_server):
    conversation = await start_chat(vault, await connect(vault, chat_server))
    chat_server.queue("A good reply.", Reply("Bad request.", status=400), "A better reply.")
    await say(conversation, "Hello.")

    failed = await Replying(conversation).run()
    assert failed.outcome is Outcome.FAILED
    assert [turn.text for turn in conversation.turns] == ["Hello.", "A good reply.", ""]

    reply = await Replying(conversation).run()
    assert [turn.text for turn in conversation.turns] == ["Hello.", "A better reply."]
    assert len(reply.attempts) == 3
