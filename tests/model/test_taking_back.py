"""What is taken back reaches no model again. The model here repeats all that it is told."""

import io
import json

import pytest
from msgspec import structs

import keepsake
from keepsake.chat import extraction
from keepsake.chat.conversation import Conversation
from keepsake.chat.correcting import edit_turn
from keepsake.chat.replying import Replying
from keepsake.errors import PrivacyError
from keepsake.language.overlap import may_repeat
from keepsake.library.exporting import Selection
from keepsake.model.levels import Level
from keepsake.model.records import Chip, Memory
from tests.support.exports import chatgpt_conversation, chatgpt_node
from tests.support.vaults import PASSPHRASE, connect, home, say, start_chat, tell, texts

CROHNS = "Remember that I have Crohn's disease"


@pytest.fixture
async def model(vault, chat_server):
    chat_server.script = lambda request: "[]" if "max_tokens" in request.body else request.text
    return await connect(vault, chat_server)


@pytest.fixture
def sent(vault, chat_server, model):
    async def sent(prompt, chat=None, level="anonymous", **fields):
        await say(chat or await start_chat(vault, model, level, **fields), prompt)
        return chat_server.last_prompt.text

    return sent


def only_memory(vault):
    (memory,) = vault.core.store.all(Memory)
    return memory


WAYS = {
    "raised": lambda vault, each: vault.memories.edit([each.id], level=Level.ENCRYPTED),
    "deleted": lambda vault, each: vault.memories.delete([each.id]),
    "reworded": lambda vault, each: vault.memories.edit([each.id], text="The user is well."),
}


@pytest.mark.parametrize("how", WAYS)
async def test_a_memory_leaves_every_request_but_other_replies_stay(
    vault, model, chat_server, sent, how
):
    chat = await start_chat(vault, model, "anonymous", chip=Chip.ON)
    chat_server.queue(
        "Noted.",
        "With Crohn's, try porridge for breakfast.",
        "Given your inflammatory bowel condition, go gently.",
        "[]",  # The third reply starts learning.
        "Porridge takes five minutes in a pan.",
    )
    for prompt in (CROHNS, "Suggest a breakfast", "And lunch?", "How long does it take?"):
        await say(chat, prompt)

    await WAYS[how](vault, only_memory(vault))

    elsewhere = await sent("What breakfast and lunch did we discuss?", chip=Chip.ON)
    here = await sent("Another breakfast, please", chat)
    for request in (elsewhere, here):
        assert "Crohn" not in request
        assert "bowel" not in request
    assert "Suggest a breakfast" in here
    assert "Porridge takes five minutes" in here


async def test_a_raised_memory_s_replies_stay_for_readers_at_its_level(vault, model, sent):
    await say(await start_chat(vault, model, "anonymous"), CROHNS)
    await sent("Suggest a breakfast", chip=Chip.ON)
    await WAYS["raised"](vault, only_memory(vault))

    found = await vault.memory(level="encrypted").search_sessions("Crohn breakfast")
    export = await vault.exports.gather(Selection(home(vault)))

    assert "Crohn" in " ".join(texts(found))
    turns = [turn for each in export.items for turn in getattr(each, "turns", ())]
    assert {turn.level for turn in turns if "Crohn" in turn.text} == {Level.ENCRYPTED}


async def test_a_reply_that_repeats_a_raised_memory_never_reaches_the_gateway(
    gateway_vault, gateway, chat_server
):
    vault = gateway_vault
    saved = await vault.memory().remember("The user's canoe is called Heron.")
    chat_server.queue("It is Heron.")
    connection = await connect(vault, chat_server, Level.PRIVATE)
    await say(await start_chat(vault, connection), "What is my canoe called?")
    await vault.backfill.fill_everything()
    await WAYS["raised"](vault, saved)

    gateway.use_upstream("other", no_store=True)
    await vault.core.router.check_gateway()
    await vault.backfill.fill_everything()

    assert "What is my canoe called?" in " ".join(gateway.forwarded_texts)
    assert "Heron" not in " ".join(gateway.forwarded_texts)


async def test_what_awaits_approval_or_is_rejected_is_not_sent(vault, model, sent):
    await vault.configure(require_approval=True)
    chats = [await start_chat(vault, model, "anonymous") for _ in range(2)]
    for chat in chats:
        await say(chat, "I have a brother called Greg.")
        await extraction.extract(chat, None)

    for _ in range(2):
        for chat in (None, *chats):
            assert "Greg" not in await sent("What did I say about my brother earlier?", chat)
        await vault.memories.delete([each.id for each in vault.core.store.all(Memory)])


async def test_forget_offers_the_turns_that_taught_nothing(vault, model, sent):
    first = await start_chat(vault, model, "anonymous")
    await say(first, "Is it rude to ignore Greg at the party?")
    await extraction.extract(first, None)

    reply = await say(await start_chat(vault, model, "anonymous"), "Forget everything about Greg")
    assert first.turns[0].id in reply.receipt.to_forget
    await vault.chats.take_back([first.turns[0].id])

    for chat in (None, first):
        assert "Greg" not in await sent("Who did I ask about ignoring at the party?", chat)


@pytest.mark.parametrize(
    "order",
    [
        "Forget that I earn 91,000 a year",
        "forget my salary",
        "Please forget my income",
        "Forget what I earn",
        "Forget what I just said",
        "Don't remember that",
    ],
)
async def test_what_is_forgotten_before_it_is_learned_is_never_learned(vault, model, sent, order):
    chat = await start_chat(vault, model, "anonymous")
    await say(chat, "I keep bees.")
    await say(chat, "I earn 91000 a year.")
    await say(chat, order)
    await extraction.extract(chat, None)

    assert "bees" in only_memory(vault).text
    for asked_in in (None, chat):
        assert "91" not in await sent("What did I say I earn a year?", asked_in)


async def test_what_was_said_with_memory_off_stays_in_its_chat(vault, model, chat_server, sent):
    chat = await start_chat(vault, model, "anonymous", chip=Chip.OFF)
    await say(chat, "I am seeing a solicitor about Hargreaves")
    await chat.save(chip=Chip.AUTOMATIC)

    assert "Hargreaves" in await sent("Sum up our meeting", chat)
    assert "Hargreaves" not in await sent("What did we say when we summed up our meeting?")
    assert not chat.lineage(outside=True).allows_title(chat.chat.id, chat.chat.title)


async def test_a_paused_or_unpicked_document_is_not_told_by_an_earlier_reply(vault, sent):
    text, place = b"The rent of the lease is 1,475 a month.", home(vault)
    options = {"place": place, "level": Level.ANONYMOUS}
    lease = await vault.documents.add("lease.txt", text, **options)
    assert "1,475" in await sent("What is the rent of the lease?")
    await vault.documents.set_paused(lease.id, paused=True)
    assert "1,475" not in await sent("What did we say about the rent of the lease?")

    source = await vault.documents.add(
        "shed.txt", b"The shed costs 2,960.", workbench=True, **options
    )
    assert "2,960" in await sent("What does the shed cost?", sources=(source.id,))
    assert "2,960" not in await sent("What did we say the shed costs?")


@pytest.mark.parametrize("how", ["rejected", "deleted", "raised"])
async def test_an_imported_memory_takes_its_conversation_along(vault, how):
    nodes = {
        "asked": chatgpt_node("user", ["got diagnosed w/ narcolepsy, tips?"], None),
        "saved": chatgpt_node("assistant", ["Has a sleep disorder."], "asked", recipient="bio"),
        "answer": chatgpt_node("assistant", ["Nap at fixed hours."], "saved"),
    }
    again = chatgpt_conversation(
        "later", ["Can I drive with a sleep disorder?", "Ask.", "Bye", "Mind your disorder."]
    )
    data = json.dumps([{"id": "first", "title": "Tips", "mapping": nodes}, again]).encode()
    await vault.imports.run("conversations.json", io.BytesIO(data), place=home(vault))
    held = only_memory(vault)

    if how == "rejected":
        await vault.quarantine.reject([held.id])
    else:
        await vault.quarantine.accept([held.id])
        await WAYS[how](vault, only_memory(vault))

    found = await vault.memory().search_sessions("narcolepsy sleep disorder nap bye")
    assert texts(found) == ["Bye"]


async def test_what_a_turn_taught_and_its_title_follow_an_edit(vault, model, sent):
    chat = await start_chat(vault, model, "anonymous")
    for prompt in ("I have lupus. I live in Ghent.", "Thanks.", "Bye."):
        await say(chat, prompt)
    await extraction.extract(chat, None)

    await edit_turn(chat, chat.turns[0].id, "I live in Ghent. I have a canoe.")

    learned = " ".join(texts(await vault.memory().all()))
    assert ("Ghent" in learned, "canoe" in learned, "lupus" in learned) == (True, True, False)
    assert chat.chat.title == "I live in Ghent. I have a canoe."
    for asked_in in (None, chat):
        assert "lupus" not in await sent("What did I say that I have?", asked_in)


async def test_mending_a_typing_error_keeps_the_answer(vault, model, chat_server, sent):
    chat = await start_chat(vault, model, "anonymous")
    chat_server.queue("Sow them in March.")
    await say(chat, "When do I sow tomatos or courgetes?")

    await edit_turn(chat, chat.turns[0].id, "When do I sow tomatoes or courgettes?")

    assert "Sow them in March." in await sent("And then?", chat)


async def test_an_incognito_chat_s_history_loses_a_deleted_memory(vault, model, sent):
    saved = await vault.memory(level="anonymous").remember("The user's canoe is called Heron.")
    chat = await start_chat(vault, model, "anonymous", incognito=True)
    assert "Heron" in await sent("What is my canoe called?", chat)

    await vault.memories.delete([saved.id])

    assert "Heron" not in await sent("Say that again", chat)


@pytest.mark.parametrize(
    ("text", "source", "expected"),
    [
        ("On £91,000 you can afford it.", "The user earns 91k.", True),
        ("Diabetics should avoid it.", "The user has diabetes.", True),
        ("say hi to zoe", "The user's daughter is called Zoë.", True),
        ("你对花生过敏", "我对花生过敏。", True),
        ("A cup of tea, then.", "The user likes tea.", True),
        (
            "You need to give 3 months, so plan ahead.",
            "Either side gives 3 months of notice in writing to the other.",
            True,
        ),
        ("That works on any list.", "The user works at Globex.", False),
        ("That is a good way to start the day.", "The user works a long day in Leeds.", False),
        ("1. Boil water. 2. Pour.", "The user has 2 ferrets and a newt.", False),
    ],
)
def test_shared_names_numbers_and_rare_words_count_as_repeating(text, source, expected):
    assert may_repeat(text, source) is expected


async def test_a_chat_of_format_1_loses_only_the_replies_that_repeat(tmp_path, chat_server):
    async with keepsake.create(tmp_path, passphrase=PASSPHRASE) as vault:
        chat = await start_chat(vault, await connect(vault, chat_server), "anonymous", chip=Chip.ON)
        chat_server.queue("Noted.", "With Crohn's, try oats.", "Paris is in France.")
        for prompt in (CROHNS, "Suggest a breakfast", "Where is Paris?"):
            await say(chat, prompt)
        async with vault.core.store.change() as change:
            change.update(chat.chat, traced=False)
            for reply in (turn for turn in chat.turns if turn.receipt):
                receipt = structs.replace(reply.receipt, edited=None)
                change.update(reply, trace=None, receipt=receipt)

    async with keepsake.open(tmp_path, passphrase=PASSPHRASE) as vault:
        await vault.tracing.wait()
        await vault.memories.delete([only_memory(vault).id])
        await say(await Conversation.open(vault, chat.chat.id), "And lunch?")

    assert "Crohn" not in chat_server.last_prompt.text
    assert "Paris is in France." in chat_server.last_prompt.text


@pytest.mark.parametrize("telling", [CROHNS, "I have Crohn's disease."])
async def test_a_fact_that_the_model_had_from_history_goes_in_other_words_too(
    vault, model, chat_server, sent, telling
):
    chat = await start_chat(vault, model, "anonymous")
    answer = "Mesalazine calms ileitis flares."
    chat_server.queue(answer, "Given your inflammatory bowel condition, go gently.", answer)
    for prompt in (telling, "Suggest a tune", "Say the first part again"):
        await say(chat, prompt, skip_recall=True)
    await vault.tracing.wait()

    await WAYS["raised"](vault, only_memory(vault))

    request = await sent("Go on", chat)
    assert "bowel" not in request
    assert "ileitis" not in request


async def test_an_edit_of_its_turn_does_not_lower_a_memory(vault, model, sent):
    chat = await start_chat(vault, model, "anonymous")
    await say(chat, "I have Crohn's disease.")
    await extraction.extract(chat, None)
    await WAYS["raised"](vault, only_memory(vault))

    await edit_turn(chat, chat.turns[0].id, "I have mild Crohn's disease.")

    assert only_memory(vault).level is Level.ENCRYPTED
    assert "Crohn" not in await sent("What do I have?", chat, chip=Chip.ON)


async def test_a_memory_follows_a_mended_order_to_remember(vault, model):
    chat = await start_chat(vault, model, "anonymous")
    await say(chat, "Remember that my dentist is Dr Patell")

    await edit_turn(chat, chat.turns[0].id, "Remember that my dentist is Dr Patel")

    assert only_memory(vault).text.endswith("Dr Patel.")


async def test_an_edit_does_not_free_what_was_said_with_memory_off(vault, model, sent):
    chat = await start_chat(vault, model, "anonymous", chip=Chip.OFF)
    await say(chat, "I am seeing a solicitor about Hargreaves on Monday")
    await chat.save(chip=Chip.AUTOMATIC)
    await say(chat, "Sum up our meeting")

    await edit_turn(chat, chat.turns[0].id, "I am seeing a solicitor about Hargreaves")

    assert "Hargreaves" not in await sent("What did we say when we summed up our meeting?")


async def test_a_secret_that_a_reply_repeats_is_not_sent_again(vault, model, chat_server, sent):
    chat = await start_chat(vault, model, "anonymous")
    chat_server.queue("Wombat7Kettle is only moderately strong.")
    await say(chat, "my password is Wombat7Kettle, is it strong?")

    for asked_in in (None, chat):
        assert "Wombat7Kettle" not in await sent(
            "What did you say was moderately strong?", asked_in
        )


async def test_retry_does_not_send_a_prompt_that_was_taken_back(vault, model):
    chat = await start_chat(vault, model, "anonymous")
    await say(chat, CROHNS)
    await WAYS["raised"](vault, only_memory(vault))

    with pytest.raises(PrivacyError):
        await Replying(chat).run()


async def test_a_repeat_that_needed_no_approval_goes_with_its_memory(vault):
    for require_approval in (False, True):
        await vault.configure(require_approval=require_approval)
        await tell(vault, "I play the cello.")

    await WAYS["deleted"](vault, only_memory(vault))

    assert await vault.memory().search_sessions("cello") == []


@pytest.mark.parametrize("how", WAYS)
async def test_what_stayed_of_a_replaced_memory_takes_the_whole_along(
    vault, model, chat_server, sent, how
):
    await tell(vault, "I live in Porto.")
    await tell(vault, "I live in Lisbon with my partner Tom and our two cats.")
    chat = await start_chat(vault, model, "private", chip=Chip.ON)
    chat_server.queue("Take Tom to the coast.")
    await say(chat, "Any idea for the weekend?")
    await tell(vault, "I moved to Oslo.")
    oslo, tom = sorted(await vault.memory().all(), key=lambda each: "Tom" in each.text)

    await WAYS[how](vault, tom)

    export = await vault.exports.gather(Selection(home(vault), highest_level=Level.PRIVATE))
    assert "Tom" not in await sent("And another?", chat) + "".join(export.ndjson())
    assert texts(vault.memories.history(oslo)) == ["The user lives in Porto."]


async def test_a_reply_in_another_language_goes_with_the_memory_or_document(
    vault, model, chat_server, sent
):
    fact = await vault.memory().remember("The user is pregnant.")
    lease = await vault.memory().import_document("lease.txt", b"Dogs are not allowed in the flat.")
    answers = {
        "Da du schwanger bist, solltest du keinen Wein trinken.": vault.memory().forget(fact.id),
        "根据你的合同，你不可以在公寓里养狗。": vault.documents.delete(lease.id),
    }
    for answer, take_back in answers.items():
        chat = await start_chat(vault, model, "private", chip=Chip.ON)
        chat_server.queue(answer)
        await say(chat, "Are wine and dogs allowed in the flat?")
        await take_back
        assert answer not in await sent("Go on", chat)


async def test_a_recorded_reply_goes_with_what_it_had_through_a_recalled_turn(
    vault, model, chat_server
):
    memory = vault.memory()
    fact = await memory.remember("The user's canoe is called Heron.")
    chat_server.queue("Take Heron down the river on Sunday.")
    await say(await start_chat(vault, model, "private"), "What should I do with my canoe?")
    assert await memory.search_sessions("river")
    await memory.record("other", [keepsake.Turn("1", "assistant", "Heron suits the river.")])

    await memory.forget(fact.id)

    assert "Heron" not in " ".join(texts(await memory.search_sessions("river")))


async def test_a_turn_of_nothing_but_full_stops_does_not_stop_a_forget(vault):
    chat = await start_chat(vault)
    await say(chat, "。。。")
    assert (await say(chat, "Forget my salary")).receipt.to_forget == ()


async def test_a_forget_in_another_language_takes_back_only_the_turn_that_it_means(vault):
    chat = await start_chat(vault)
    for prompt in ("我的女儿今年七岁了，她很喜欢画画。", "我每年挣九万块。"):
        await say(chat, prompt)

    reply = await say(chat, "忘记我的工资")

    assert reply.receipt.to_forget == (chat.turns[2].id,)
