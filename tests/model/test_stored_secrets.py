"""A secret that an earlier version learned is masked before it is next sent."""

import pytest

from keepsake.model.levels import Level
from keepsake.model.records import Chip, Memory, Origin, Source, new_id
from tests.support.vaults import connect, home, say, start_chat

SECRET = "Tig3rlily"


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        (f"The user logs in with {SECRET}.", f"I log in with {SECRET}."),
        (f"The user uses {SECRET} everywhere.", f"For a password I use {SECRET} everywhere."),
    ],
)
async def test_a_learned_secret_reaches_no_model_and_no_file(vault, chat_server, text, quote):
    learned = Memory(
        id=new_id(),
        text=text,
        level=Level.PRIVATE,
        place=home(vault),
        source=Source(Origin.CHAT, quote=quote),
        said_at=vault.core.now(),
    )
    async with vault.core.store.change() as change:
        change.put(learned)
    await say(await start_chat(vault, await connect(vault, chat_server), chip=Chip.ON), "Hello")

    memory = vault.memory()
    found = [each.text for each in await memory.recall(text)]
    for sent in (chat_server.last_prompt.text, await memory.read_file("MEMORY.md"), *found):
        assert "[secret]" in sent
        assert SECRET not in sent


async def test_what_was_asked_for_or_typed_by_hand_keeps_its_secret(vault):
    memory = vault.memory()
    (asked,) = await memory.learn(f"Remember that my wifi password is {SECRET}")
    async with vault.core.store.change() as change:
        change.update(asked, importance=2)
    await memory.remember("The gate code is 4821.")
    assert SECRET in await memory.context("What is my wifi password?")
    assert "4821" in await memory.context("What is the gate code?")
