"""What the chat screen and its panel show and do."""

import pytest

from keepsake.chat import extraction
from keepsake.ui.screens.open_chat import conversation_of
from tests.support.chat_server import Reply
from tests.support.native_page import elements, signed_in
from tests.support.vaults import connect, texts


@pytest.fixture
async def tab(tmp_path):
    async with signed_in(tmp_path) as tab:
        yield tab


async def test_a_turn_of_another_chat_is_edited_from_the_panel_and_recalled_as_edited(tab):
    await tab.act("chat.send", message="Is the quince ripe?")
    turn = conversation_of(tab.session).turns[0]
    await tab.act("chat.new")
    assert f'data-click="chat.edit_turn" data-id="{turn.id}"' in tab.regions["panel"]

    await tab.act("chat.edit_turn", id=turn.id)
    assert "Is the quince ripe?" in tab.regions["dialog"]
    await tab.act("chat.save_turn", id=turn.id, text="Is the medlar ripe?")
    assert "Edited by you" in tab.regions["main"]
    found = await tab.vault.memory().search_sessions("ripe")
    assert [each.text for each in found] == ["Is the medlar ripe?"]


async def test_the_notice_about_an_earlier_chat_says_what_was_learned(tab):
    await tab.act("chat.send", message="I live in Ghent.")
    await tab.act("chat.new")
    assert any("an earlier chat. “The user lives in Ghent.”" in html for html in tab.drawn)


async def test_that_notice_quotes_nothing_in_another_profile(tab):
    await tab.act("chat.send", message="I live in Ghent.")
    await tab.act("places.save_name", parent=tab.session.place.organization, name="Work")
    notices = [html for html in tab.drawn if "from an earlier chat" in html]
    assert notices
    assert "Ghent" not in "".join(notices)


async def test_loosely_related_turns_are_left_out_beside_a_clear_answer(tab):
    for said in ("We decided to use Postgres for the schema.", "Is it raining?", "Any news?"):
        await tab.act("chat.send", message=said)
    await tab.act("chat.new")
    await tab.act("chat.send", message="What did we decide about the schema?")
    answer, _, receipt = tab.regions["main"].partition('class="receipt"')
    assert "Postgres" in answer
    assert "Said by you" in answer
    assert "loosely related" not in answer
    assert "loosely related" in receipt


@pytest.fixture
async def connected(tmp_path, chat_server, cheap_passphrases):
    async with signed_in(tmp_path, chat_server) as tab:
        await tab.act("chat.connect", connection=(await connect(tab.vault, chat_server)).id)
        yield tab


async def test_incognito_recalls_no_more_than_the_chat_that_it_was_started_from(connected):
    await connected.act("chat.level", level="anonymous")
    await connected.act("chat.chip", chip="off")
    for incognito in (True, False):
        await connected.act("chat.send", message="Any news?")
        before = conversation_of(connected.session).chat
        await connected.act("chat.incognito")
        conversation = conversation_of(connected.session)
        assert (conversation.incognito, conversation.turns) == (incognito, [])
        chat = conversation.chat
        assert (chat.chip, chat.level, chat.connection) == ("off", "anonymous", before.connection)


@pytest.mark.parametrize("silence", [Reply(delay=600), Reply("[", hang=True)])
async def test_a_model_that_hangs_while_learning_is_shown_and_given_up(
    connected, chat_server, monkeypatch, silence
):
    monkeypatch.setattr(extraction, "PATIENCE_SECONDS", 0.3)
    chat_server.script = lambda request: silence if "max_tokens" in request.body else None
    for said in ("I live in Ghent.", "Any news?", "Is it raining?"):
        await connected.act("chat.send", message=said)
    assert any("Learning from a chat…" in html for html in connected.drawn)
    assert "Learning from a chat…" not in connected.regions["status"]
    assert "Keepsake judged alone" in connected.regions["main"]
    assert texts(await connected.session.memory.all()) == ["The user lives in Ghent."]


async def test_a_reply_still_cites_a_note_that_was_edited_and_never_its_old_text(connected):
    async def save_note(text, **note):
        await connected.act("workbench.save_note", title="Kiln", text=text, level="private", **note)
        return connected.vault.documents.seen_from(connected.session.place, workbench=True)[0].id

    note = await save_note("It fires at 1220 degrees.")
    await connected.act("workbench.pick_sources", sources=[note])
    await connected.act("chat.send", message="How hot does it fire?")
    for degrees in (1230, 1240):
        note = await save_note(f"It fires at {degrees} degrees.", id=note)

    shown = connected.regions["main"]
    assert "Kiln (changed since)" in shown
    assert "1220" not in shown
    assert "since deleted" not in shown
    opening = {"type": "button", "data-click": "workbench.open_note", "data-id": note}
    assert ("button", opening) in elements(shown)
    await connected.vault.documents.delete(note)
    await connected.visit("chat")
    assert "since deleted" in connected.regions["main"]
