"""Workbench sources: picked by a chat, under the same levels and limits as documents."""

import pytest

from keepsake.documents.limits import MAX_DOCUMENTS
from keepsake.errors import DocumentError, InvalidInputError
from keepsake.model.levels import Level
from tests.support.vaults import connect, home, say, start_chat

KILN = "# Firing\nThe kiln fires at 1220 degrees."


async def note(vault, text=KILN, level=Level.PRIVATE, title="Kiln", **options):
    return await vault.documents.save_note(title, text, place=home(vault), level=level, **options)


async def sent_for(prompt, chat, chat_server):
    await say(chat, prompt)
    return next(each.text for each in reversed(chat_server.requests) if prompt in each.text)


async def test_only_a_chat_that_picked_a_source_draws_on_it(vault, chat_server):
    source, connection = await note(vault), await connect(vault, chat_server)
    unpicked = await start_chat(vault, connection)
    assert "1220" not in await sent_for("How hot is the kiln?", unpicked, chat_server)
    picked = await start_chat(vault, connection, sources=(source.id,))
    assert "[Kiln, Firing" in await sent_for("Summarise it, please.", picked, chat_server)


async def test_a_source_above_the_chat_is_withheld_until_tier_awareness_is_off(vault, chat_server):
    source = await note(vault, level=Level.ENCRYPTED)
    connection = await connect(vault, chat_server, Level.PRIVATE)
    chat = await start_chat(vault, connection, sources=(source.id,))
    assert "1220" not in await sent_for("How hot does the kiln fire?", chat, chat_server)
    assert chat.turns[-1].receipt.withheld
    await vault.configure(tier_aware=False)
    assert "1220" in await sent_for("So how hot is the kiln?", chat, chat_server)


async def test_an_edited_note_stays_picked_and_its_old_text_is_gone(vault, chat_server):
    source = await note(vault)
    chat = await start_chat(vault, await connect(vault, chat_server), sources=(source.id,))
    await say(chat, "Hello")
    edited = await note(vault, "The kiln fires at 990 degrees.", title="Bisque", note_id=source.id)
    sent = await sent_for("How hot is the kiln?", chat, chat_server)
    assert "990" in sent
    assert "1220" not in sent
    assert await vault.documents.note_text(edited.id) == "The kiln fires at 990 degrees."


async def test_a_new_note_does_not_overwrite_one_of_the_same_title(vault):
    await note(vault)
    with pytest.raises(InvalidInputError, match="title"):
        await note(vault, "Other words.", title="KILN")


async def test_at_the_limit_a_document_can_still_be_replaced(vault):
    async def add(name, data):
        return await vault.documents.add(name, data, place=home(vault), level=Level.PRIVATE)

    for number in range(MAX_DOCUMENTS):
        await add(f"{number}.txt", b"Plums.")
    with pytest.raises(DocumentError, match="Too many"):
        await note(vault)
    await add("7.txt", b"Quinces.")
    assert len(vault.documents.in_organization(home(vault).organization)) == MAX_DOCUMENTS
    assert (await vault.memory().recall("quinces"))[0].source == "7.txt"
