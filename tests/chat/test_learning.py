"""Learning through real chats, with a model connected."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

import pytest

from keepsake.chat import extraction
from keepsake.chat.conversation import Conversation
from keepsake.chat.replying import Replying, add_prompt
from keepsake.learning.saving import undo
from tests.support.chat_server import Reply
from tests.support.learning_cases import (
    BOTH_TRUE,
    NOT_THE_USERS_OWN,
    ONE_FACT,
    REPLACED,
    SAID_AT,
    WITH_SECRETS,
)
from tests.support.vaults import connect, say, start_chat, texts

GHENT = "The user lives in Ghent."
DUTCH = "Ik speel elke zondag cello."
# Of each table of wordings: the judge's own tests read them all.
EVERY = slice(None, None, 6)


def is_extraction(request):
    return "List the new memories" in request.text


def proposing(*pairs):
    memories = [{"quote": quote, "text": text, "category": "fact"} for quote, text in pairs]
    return json.dumps({"memories": memories})


def gullible(request):
    """A model that proposes every message as it stands, and a guess of its own."""
    if not is_extraction(request):
        return "I guess you live in Leeds."
    lines = request.messages[-1]["content"].splitlines()
    messages = [json.loads(line)["user"] for line in lines if line.startswith('{"user"')]
    return proposing(*((each, each) for each in messages), ("", "The user lives in Leeds."))


@pytest.fixture
async def model(vault, chat_server):
    chat_server.script = gullible
    return await connect(vault, chat_server)


async def tell(vault, model, *turns, profile="Default"):
    """Say these in a new chat, and go on to its third reply, which is returned."""
    place = await vault.places.ensure(["Personal", profile])
    chat = await start_chat(vault, model, "private", place=place)
    for turn in (*turns, *["Go on."] * (-len(turns) % 3)):
        reply = await say(chat, turn)
    return reply


async def known(vault, profile="Default"):
    return texts(await vault.memory(profile=profile).all())


def set_clock(monkeypatch, vault, at):
    monkeypatch.setattr(vault.core.host.clock, "now", lambda: at)


async def test_a_later_statement_supersedes_an_earlier_one(vault, model):
    for number, (earlier, later) in enumerate(REPLACED[EVERY]):
        reply = await tell(vault, model, earlier, later, profile=str(number))
        live = await vault.memory(profile=str(number)).all()
        assert [each for each in live if vault.memories.history(each)], later
        assert reply.receipt.learning_note == ""


async def test_facts_that_can_both_be_true_both_stay(vault, model):
    for number, turns in enumerate(BOTH_TRUE[EVERY]):
        await tell(vault, model, *turns, profile=str(number))
        assert len(await known(vault, str(number))) == 2, turns


async def test_one_fact_in_four_wordings_is_one_memory(vault, model):
    await tell(vault, model, *ONE_FACT[0])
    assert len(await known(vault)) == 1


async def test_guesses_play_passing_needs_and_secrets_teach_nothing(vault, model):
    await tell(
        vault,
        model,
        *NOT_THE_USERS_OWN[EVERY],
        "I need a regex for dates.",
        "I get a KeyError on line 4.",
        "I think that is wrong.",
        *WITH_SECRETS[::2],
    )
    assert await known(vault) == []


async def test_a_recalled_memory_that_the_assistant_repeats_is_not_strengthened(
    vault, model, chat_server
):
    memory = await vault.memory().remember(GHENT)
    chat_server.queue("You live in Ghent. I live in Ghent.")
    await tell(vault, model, "Where do I live?", "My sister is a nurse.")
    assert await known(vault) == ["The user's sister is a nurse.", GHENT]
    assert vault.memories.find(memory.id) == memory


async def test_dates_are_those_of_the_turn(vault, model, monkeypatch):
    set_clock(monkeypatch, vault, datetime(2022, 6, 20, tzinfo=UTC))
    await tell(vault, model, "I ran a marathon last week.")
    (marathon,) = await known(vault)
    assert "June 2022" in marathon


async def test_what_is_said_now_replaces_what_a_wrong_clock_dated_ahead(vault, model, monkeypatch):
    set_clock(monkeypatch, vault, SAID_AT + timedelta(days=365))
    await tell(vault, model, "I live in Porto.")
    set_clock(monkeypatch, vault, SAID_AT)
    await tell(vault, model, "I live in Ghent.")
    assert await known(vault) == [GHENT]


@pytest.mark.parametrize(
    "wrapping",
    ['<think>{"memories": []}</think>%s', "```json\n%s\n```", "Sure {as asked}: %s {done}"],
)
async def test_wrapped_json_is_read(vault, model, chat_server, wrapping):
    answer = wrapping % proposing((DUTCH, "De gebruiker speelt elke zondag cello."))
    chat_server.queue(None, None, None, answer)
    reply = await tell(vault, model, DUTCH)
    (learned,) = await known(vault)
    assert "cello" in learned
    assert reply.receipt.learning_note == ""


async def test_an_unreadable_answer_gives_a_notice_and_the_judges_result(vault, model, chat_server):
    chat_server.queue(None, None, None, "Ghent is lovely {in spring}!")
    reply = await tell(vault, model, "I live in Ghent.")
    assert "judged alone" in reply.receipt.learning_note
    assert await known(vault) == [GHENT]


async def test_a_huge_paste_gives_one_bounded_request_that_is_not_retried(
    vault, model, chat_server
):
    chat_server.queue(None, None, None, Reply("Too long.", status=400))
    paste = "Summarise this log:\n" + "I am a line of a log.\n" * 100_000
    await tell(vault, model, "I live in Ghent.", "Hello", paste)
    (request,) = filter(is_extraction, chat_server.requests)
    assert len(request.text) < 10_000
    assert await known(vault) == [GHENT]


async def test_a_chat_that_is_left_early_is_learned_from(vault, model, chat_server):
    chat = await start_chat(vault, model, "private")
    await say(chat, "I live in Ghent.")
    assert await known(vault) == []

    (saved,) = await extraction.extract(await Conversation.open(vault, chat.chat.id), None)
    assert await known(vault) == [GHENT]
    assert not any(map(is_extraction, chat_server.requests))
    await undo(vault.core, saved)
    assert await known(vault) == []


async def test_a_reply_does_not_wait_for_learning(vault, model, chat_server):
    chat = await start_chat(vault, model, "private")
    await say(chat, "I live in Ghent.")
    chat_server.script = lambda request: Reply(delay=600) if is_extraction(request) else None
    learning = asyncio.create_task(extraction.extract(chat, model))
    await add_prompt(chat, "Go on.")
    assert (await Replying(chat).run()).text
    assert not learning.done()
    learning.cancel()
    await asyncio.wait([learning])


async def test_a_deleted_memory_is_not_learned_again_from_the_same_turn(vault, model, chat_server):
    chat = await start_chat(vault, model, "private")
    for turn in ("I live in Ghent.", "Hello", "Go on."):
        await say(chat, turn)
    (memory,) = await vault.memory().all()
    await vault.memory().forget(memory.id)

    await Replying(chat).run()
    await chat.save(unlearned_from=0)
    await extraction.extract(chat, model)
    assert "Ghent" not in chat_server.requests[-1].text
    assert await known(vault) == []


async def test_undoing_a_repeat_takes_back_the_detail_that_it_added(vault, model):
    await tell(vault, model, "I have a dog.")
    (saved,) = (await tell(vault, model, "I have a dog named Rex.")).receipt.saved
    assert await known(vault) == ["The user has a dog named Rex."]
    await undo(vault.core, saved)
    assert await known(vault) == ["The user has a dog."]
    assert not any("Rex" in each.text for each in await vault.memory().search_sessions("Rex"))
