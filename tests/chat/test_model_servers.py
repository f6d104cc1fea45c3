"""Requests fit what a model server takes."""

import pytest

from keepsake.chat import extraction
from keepsake.chat.disclosure import disclose
from keepsake.chat.requests import GO_ON
from keepsake.model.receipts import Purpose
from keepsake.model.records import Chip, Outcome
from tests.support.chat_server import DONE, Reply, delta
from tests.support.vaults import connect, say, start_chat, texts

FILLER = "The orchard needs pruning before the first frost arrives. "


def cut_reply(**fields):
    return Reply(chunks=[delta(**fields), delta("length"), DONE])


async def disclosed(conversation, reply, purpose=Purpose.REPLY):
    everything = await disclose(conversation, reply)
    parts = [each.parts for each in everything if each.transfer.purpose is purpose][-1]
    return [{"role": part.role, "content": part.content} for part in parts]


async def test_memory_and_history_fit_a_small_context_and_the_receipt_lists_what_went(
    vault, chat_server
):
    for number in range(12):
        await vault.memory().remember(f"Plot {number} grows variety {number * 37}. {FILLER * 15}")
    connection = await connect(vault, chat_server, context_tokens=2048)
    conversation = await start_chat(vault, connection, chip=Chip.ON)
    chat_server.script = lambda _: FILLER * 15
    for _ in range(4):
        reply = await say(conversation, "What grows in the orchard?")

    request, receipt = chat_server.last_prompt, reply.receipt
    assert all(len(each.text) < 2048 * 3 for each in chat_server.requests)
    assert receipt.used and receipt.memories_left_out and receipt.history_was_cut
    assert len(request.messages) > 2
    assert await disclosed(conversation, reply) == request.messages


async def test_a_message_too_long_for_the_context_is_not_sent(vault, chat_server):
    conversation = await start_chat(vault, await connect(vault, chat_server, context_tokens=1024))
    reply = await say(conversation, FILLER * 100)
    assert (reply.outcome, chat_server.requests) == (Outcome.FAILED, [])
    assert "1,024 tokens" in reply.error


@pytest.mark.parametrize(
    ("told", "size"),
    [
        ({"data": [{"id": "other", "max_model_len": 2000}, {"id": "scripted"}]}, 4096),
        ({"data": [{"id": "scripted", "max_model_len": 9000}]}, 9000),
        ({"data": [{"id": "scripted", "loaded_context_length": 8192}]}, 8192),
        ({"models": [{"name": "scripted:latest", "context_length": 2048}]}, 2048),
        ({"data": [{"id": "scripted", "context_length": -1}]}, 4096),
        ({"data": "none"}, 4096),
        (
            {"data": [{"owned_by": "llamacpp"}], "default_generation_settings": {"n_ctx": 6144}},
            6144,
        ),
    ],
)
async def test_the_size_is_asked_of_the_server(vault, chat_server, told, size):
    chat_server.models_reply = Reply(json=told)
    connection = await connect(vault, chat_server)
    assert (await vault.connections.context_size(connection)).tokens == size


async def test_going_on_replays_the_end_of_a_reply_that_filled_the_context(vault, chat_server):
    conversation = await start_chat(vault, await connect(vault, chat_server, context_tokens=1024))
    chat_server.queue(cut_reply(content=FILLER * 70 + "And then the"))
    assert (await say(conversation, "Write about orchards.")).is_cut

    reply = await say(conversation, GO_ON)
    request = chat_server.last_prompt
    assert not reply.is_cut
    assert request.messages[-2]["content"].endswith("And then the")
    assert len(request.text) < 1024 * 3
    assert await disclosed(conversation, reply) == request.messages


@pytest.mark.parametrize("refuses_effort", [False, True])
async def test_a_model_that_thinks_first_is_learned_through(vault, chat_server, refuses_effort):
    said = "Ich wohne in Bern."

    def think(request):
        if "max_tokens" not in request.body:
            return None
        if "reasoning_effort" in request.body and refuses_effort:
            return Reply(status=400)
        if "reasoning_effort" not in request.body and request.body["max_tokens"] < 2000:
            return cut_reply(reasoning_content="Let me see.")
        return f'{{"memories": [{{"quote": "{said}", "text": "The user lives in Bern."}}]}}'

    chat_server.script = think
    connection = await connect(vault, chat_server)
    conversation = await start_chat(vault, connection)
    await say(conversation, said)
    await extraction.extract(conversation, connection)
    assert "Bern" in texts(await vault.memory(level="encrypted").all())[0]


@pytest.mark.parametrize("context_tokens", [4096, 200_000])
async def test_a_long_paste_goes_with_the_questions_about_it_as_far_as_it_fits(
    vault, chat_server, context_tokens
):
    large = await connect(vault, chat_server, context_tokens=200_000)
    chat = await start_chat(vault, large, chip=Chip.OFF)
    await say(chat, f"Read this. {FILLER * 1200}The gate is blue.")
    await chat.connect(await connect(vault, chat_server, context_tokens=context_tokens))

    reply = await say(chat, "What colour is it?")

    assert "The gate is blue." in chat_server.last_prompt.text
    assert reply.receipt.history_was_cut is (context_tokens == 4096)
