"""Long chats, many chats and huge texts: what is stored and what is drawn stay in proportion."""

import msgspec
import pytest

from keepsake.chat.conversation import Conversation
from keepsake.chat.disclosure import disclose
from keepsake.model.receipts import Purpose
from keepsake.model.records import Message, Role, new_id, owned_id
from keepsake.model.validation import MAX_TURN_LENGTH
from keepsake.providers.replies import MAX_REPLY_CHARACTERS
from keepsake.ui.markdown import MAX_FORMATTED_CHARACTERS, GrowingMarkdown, render_markdown
from keepsake.ui.screens.open_chat import TURNS_AT_A_TIME, conversation_of
from tests.support.chat_server import DONE, Reply, delta
from tests.support.native_page import signed_in
from tests.support.vaults import connect, home, say, start_chat

SMALL_PAGE = 200_000
REPLY = (
    "# Plan\r\n\r\nFirst *this*.\n\n1. one\n\n2. two\n\n   more\n\n```py\na\n\n\nb\n```\n\n"
    "| a | b |\n|--|-:|\n| 1 | 2 |\n\n> quoted\nlazily\n\nTitle\n---\n\n[Done](https://example.org)"
)


@pytest.fixture
async def tab(tmp_path, chat_server):
    async with signed_in(tmp_path, chat_server) as tab:
        connection = await connect(tab.vault, chat_server)
        await tab.act("chat.connect", connection=connection.id)
        yield tab


async def lengthen(conversation, count):
    chat = conversation.chat
    turns = [
        Message(
            id=owned_id(chat.id, new_id()),
            position=number,
            role=Role.ASSISTANT if number % 2 else Role.USER,
            text=f"Turn {number}.",
            at=chat.updated_at,
            level=chat.level,
            searchable=False,
        )
        for number in range(count)
    ]
    await conversation.save(*turns)
    return turns


async def test_a_receipt_for_a_long_history_is_small_and_exact(vault, chat_server):
    conversation = await start_chat(vault, await connect(vault, chat_server))
    await lengthen(conversation, 1000)
    reply = await say(conversation, "And then?")
    assert len(msgspec.json.encode(reply)) < 10_000
    disclosures = await disclose(conversation, reply)
    (sent,) = [each.parts for each in disclosures if each.transfer.purpose is Purpose.REPLY]
    assert "\n".join(part.content for part in sent) == chat_server.requests[0].text


async def test_a_link_far_back_shows_the_turns_around_it_and_leads_on(tab):
    turns = await lengthen(conversation_of(tab.session), 1000)
    await tab.visit(f"chat/{turns[10].id}")
    assert "Turn 10." in tab.html
    assert tab.html.count("<article") < 2 * TURNS_AT_A_TIME
    await tab.act("chat.later")
    assert f"Turn {20 + TURNS_AT_A_TIME}." in tab.html
    await tab.act("chat.send", message="And then?")
    assert "Turn 999." in tab.html
    assert "Show later turns" not in tab.html


async def test_five_thousand_chats_make_a_small_page(tab):
    async with tab.vault.core.store.change() as change:
        for number in range(5000):
            change.update(Conversation.new(tab.vault, home(tab.vault)).chat, title=f"Chat {number}")
    await tab.act("palette.open", typed="chat")
    assert "Show older" in tab.html
    assert len(tab.html) < SMALL_PAGE


async def test_the_longest_message_is_sent_whole_and_drawn_short(tab, chat_server):
    longest = ("The bees left the hive. " * (MAX_TURN_LENGTH // 20))[: MAX_TURN_LENGTH - 1] + "."
    assert "Shorten it" in await tab.attempt("chat.send", message=longest + ".")
    assert conversation_of(tab.session).turns == []
    await tab.act("chat.send", message=longest)
    assert chat_server.requests[0].messages[-1]["content"] == longest
    store, (prompt, reply) = tab.vault.core.store, conversation_of(tab.session).turns
    assert store.shard_of(reply.id) != store.shard_of(prompt.id)
    await tab.act("chat.new")
    await tab.act("chat.send", message="What did I say earlier about the bees and the hive?")
    assert max(map(len, tab.drawn)) < SMALL_PAGE


async def test_an_endless_reply_is_cut_off_and_kept(tab, chat_server):
    tenth = delta(content="bees " * (MAX_REPLY_CHARACTERS // 50))
    chat_server.queue(Reply(chunks=[*[tenth] * 11, DONE]))
    await tab.act("chat.send", message="Go on.")
    reply = conversation_of(tab.session).turns[-1]
    assert reply.error
    assert MAX_REPLY_CHARACTERS / 2 < len(reply.text) <= MAX_REPLY_CHARACTERS


def test_a_reply_looks_the_same_while_it_arrives_as_when_it_is_whole():
    growing = GrowingMarkdown()
    for end in range(len(REPLY) + 1):
        assert growing.render(REPLY[:end]) == render_markdown(REPLY[:end])
    assert growing.render("Another.") == "<p>Another.</p>\n"


@pytest.mark.parametrize(
    "text",
    [
        f"[a]: https://example.org/{'b' * 10_000}\n\n" + "[a] " * 2500,
        ("|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 250 + "\n") * 10,
        "a" * MAX_FORMATTED_CHARACTERS + "<b>",
    ],
    ids=["one long address", "tables of missing cells", "longer than a model writes"],
)
def test_markdown_cannot_multiply_a_reply(text):
    for html in (render_markdown(text), GrowingMarkdown().render(text)):
        assert len(html) < 2 * len(text)
        assert "<b>" not in html
