import asyncio
import threading

import pytest
from msgspec import structs

from keepsake.chat.disclosure import disclose
from keepsake.chat.replying import Replying, add_prompt
from keepsake.errors import InvalidInputError, PrivacyError
from keepsake.model.levels import Level
from keepsake.model.receipts import Purpose
from keepsake.model.records import Convention, Outcome
from tests.support.chat_server import ChatServer, Reply
from tests.support.vaults import connect, say, start_chat, texts


@pytest.fixture
def servers():
    """Two members, and one that merges."""
    with (
        ChatServer("Take the train.") as first,
        ChatServer("Take the ferry.") as second,
        ChatServer("Train, then ferry.") as merger,
    ):
        yield first, second, merger


async def fusion(vault, servers, levels=(Level.ENCRYPTED,) * 3):
    *members, merger = [
        await connect(vault, server, level, system_prompt=f"You are number {number}.")
        for number, (server, level) in enumerate(zip(servers, levels, strict=True))
    ]
    chat = await start_chat(vault)
    await chat.fuse(members, merger)
    return chat


async def test_answers_are_merged_and_the_receipt_tells_what_went_to_each(vault, servers):
    await vault.memory().remember("The user gets seasick on a ferry.")
    chat = await fusion(vault, servers)
    reply = await say(chat, "Train or ferry?")

    assert reply.text == "Train, then ferry."
    assert texts(reply.answers) == ["Take the train.", "Take the ferry."]
    assert "<quoted>\n- Take the train.\n- Take the ferry.\n" in servers[2].requests[0].text
    disclosures = await disclose(chat, reply)
    assert disclosures[-1].transfer.purpose is Purpose.MERGING
    for server, sent in zip(servers, disclosures, strict=True):
        assert sent.transfer.url == server.url
        assert "\n".join(part.content for part in sent.parts) == server.requests[0].text
        assert "seasick" in server.requests[0].text


@pytest.mark.parametrize("lowest", range(3))
async def test_the_level_is_at_most_the_lowest_of_the_connections(vault, servers, lowest):
    await vault.memory(level="private").remember("The user gets seasick on a ferry.")
    levels = [Level.ANONYMOUS if number == lowest else Level.ENCRYPTED for number in range(3)]
    chat = await fusion(vault, servers, levels)
    assert chat.levels() == [chat.chat.level] == [Level.ANONYMOUS]
    with pytest.raises(PrivacyError):
        await chat.choose_level(Level.PRIVATE)
    await say(chat, "Train or ferry?")
    assert not any("seasick" in server.requests[0].text for server in servers)


async def test_a_started_chat_never_reaches_a_lower_member(vault, servers):
    chat = await fusion(vault, servers)
    await say(chat, "Train or ferry?")
    first, second = chat.members()
    lowered = await vault.connections.save(structs.replace(second, level=Level.PRIVATE))
    with pytest.raises(PrivacyError):
        await say(chat, "And back?")
    with pytest.raises(PrivacyError):
        await chat.fuse([first, lowered], first)
    assert [len(server.requests) for server in servers] == [1, 1, 1]


async def test_a_fusion_needs_two_or_three_different_connections(vault, chat_server):
    chat, four = await start_chat(vault), [await connect(vault, chat_server) for _ in range(4)]
    for members in (four[:1], four[:1] * 2, four):
        with pytest.raises(InvalidInputError):
            await chat.fuse(members, four[0])


async def test_a_failing_member_loses_no_other_answer(vault, servers):
    servers[0].queue(Reply("No such model.", status=400))
    reply = await say(await fusion(vault, servers), "Train or ferry?")
    assert (reply.outcome, reply.text) == (Outcome.COMPLETED, "Take the ferry.")
    assert "status 400" in reply.answers[0].error
    assert servers[2].requests == []


async def test_a_failed_merge_keeps_the_answers_and_can_be_retried(vault, servers):
    servers[2].queue(Reply("Too long.", status=400))
    chat = await fusion(vault, servers)
    reply = await say(chat, "Train or ferry?")
    assert (reply.outcome, len(list(filter(None, texts(reply.answers))))) == (Outcome.FAILED, 2)
    await Replying(chat).run()
    assert texts(chat.turns) == ["Train or ferry?", "Train, then ferry."]


async def test_stopping_ends_every_request_and_keeps_what_came(vault, servers):
    servers[0].queue(Reply("Take the", hang=True))
    chat, came = await fusion(vault, servers), asyncio.Event()
    await add_prompt(chat, "Train or ferry?")
    replying = Replying(chat, on_text=came.set)
    running = asyncio.create_task(replying.run())
    while await came.wait() and texts(chat.arriving.members) != ["Take the", "Take the ferry."]:
        came.clear()
    replying.stop()
    reply = await running

    assert reply.outcome is Outcome.STOPPED
    assert texts(reply.answers) == ["Take the", "Take the ferry."]
    assert await asyncio.to_thread(servers[0].requests[0].abandoned.wait, 10)
    assert servers[2].requests == []


@pytest.mark.parametrize(("level", "learns"), [(Level.PRIVATE, True), (Level.ENCRYPTED, False)])
async def test_only_an_encrypted_fusion_skips_extraction(vault, servers, level, learns):
    chat = await fusion(vault, servers, (level,) * 3)
    for turn in ("I live in Ghent.", "No, use single quotes", "Train or ferry?"):
        await say(chat, turn)
    assert len(servers[2].requests) == 3 + learns

    await chat.connect(chat.connection())
    for turn in ("Hello", "Hello again", "Goodbye"):
        await say(chat, turn)
    assert len(await vault.memory(level="encrypted").all()) == learns
    assert len(vault.core.store.all(Convention)) == learns


@pytest.mark.parametrize("change", ["delete", "raise", "switch off", "disconnect"])
async def test_the_merger_gets_nothing_that_was_withdrawn_while_members_answered(
    vault, servers, change
):
    saved = await vault.memory().remember("The user gets seasick on a ferry.")
    chat = await fusion(vault, servers, (Level.PRIVATE,) * 3)
    asked, withdrawn = threading.Event(), threading.Event()

    def answer_once_withdrawn(_):
        asked.set()
        withdrawn.wait(30)
        return "Take the train."

    servers[0].queue(answer_once_withdrawn)
    replying = asyncio.create_task(say(chat, "Train or ferry?"))
    assert await asyncio.to_thread(asked.wait, 30)
    await {
        "delete": lambda: vault.memories.delete([saved.id]),
        "raise": lambda: vault.memories.edit([saved.id], level=Level.ENCRYPTED),
        "switch off": lambda: vault.configure(workspace_memory=False),
        "disconnect": lambda: vault.connections.delete(chat.chat.connection),
    }[change]()
    withdrawn.set()
    assert (await replying).outcome is Outcome.FAILED
    assert servers[2].requests == []
