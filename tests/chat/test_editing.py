"""After an edit of a past turn, nothing tells its old text or claims that its new one was sent."""

import pytest

from keepsake.chat.correcting import edit_turn
from keepsake.chat.disclosure import disclose
from keepsake.model.levels import Level
from keepsake.model.receipts import Purpose
from tests.support.vaults import connect, say, start_chat, texts

NEW = "Is the medlar in the orchard ripe?"


@pytest.fixture
async def chats(gateway_vault, chat_server):
    """The second recalled the first's prompt, which has been edited since."""
    await gateway_vault.memory().remember("The user keeps bees.")
    connection = await connect(gateway_vault, chat_server, Level.PRIVATE)
    chat_server.queue("The quince in the orchard is ripe.", "You asked about an orchard quince.")
    first, second = [await start_chat(gateway_vault, connection) for _ in range(2)]
    await say(first, "Is the quince in the orchard ripe?")
    reply = await say(second, "What did I say about the orchard?")
    prompt = first.turns[0]
    assert prompt.id in {use.id for use in reply.receipt.used}
    await edit_turn(first, prompt.id, NEW)
    return first, second


async def test_no_reply_goes_on_telling_the_old_text(gateway_vault, chats):
    found = texts(await gateway_vault.memory().search_sessions("orchard quince"))
    assert NEW in found
    assert "quince" not in "".join(found)


async def test_a_receipt_shows_a_gap_for_the_edited_turn(chats):
    for chat in chats:
        disclosed = await disclose(chat, chat.turns[1])
        sent = [each for each in disclosed if each.transfer.purpose is not Purpose.INDEXING]
        assert {each.transfer.purpose for each in sent} == {Purpose.RECALL, Purpose.REPLY}
        assert "medlar" not in "".join(part.content for each in sent for part in each.parts)
