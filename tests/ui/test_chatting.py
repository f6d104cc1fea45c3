"""What the chat screen and its panel show and do."""

import pytest

from keepsake.ui.screens.open_chat import conversation_of
from tests.support.native_page import signed_in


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
