"""Past turns and passages, as the lists that quote them show them."""

import pytest

from keepsake.recall.searching import HISTORY
from keepsake.ui.markdown import without_markdown
from keepsake.ui.wording import clipped, excerpt
from tests.support.exports import as_json, bring_in, chatgpt_conversation
from tests.support.native_page import signed_in

PROMPT = "Is 2*3*4 the **kiln** setting?"
REPLY = "## Firing\n\nThe **kiln** needs `cone 6`:\n\n- see [the chart](https://example.org/chart)"


@pytest.fixture
async def tab(tmp_path):
    async with signed_in(tmp_path) as tab:
        await bring_in(tab.vault, as_json([chatgpt_conversation("Pots", [PROMPT, REPLY])]))
        await tab.session.memory.load(HISTORY)
        yield tab


def assert_reply_is_unformatted(html):
    assert "Firing" in html
    assert "see the chart" in html
    assert not [mark for mark in ("## ", "`", "example.org") if mark in html]


async def test_the_panel_shows_a_reply_without_its_markdown_and_a_prompt_as_typed(tab):
    await tab.visit("chat")
    assert_reply_is_unformatted(tab.regions["panel"])
    assert PROMPT in tab.regions["panel"]
    assert "Said in chats" in tab.regions["panel"]

    await tab.act("panel.filter", category="session")
    await tab.act("panel.search", query="cone")
    assert_reply_is_unformatted(tab.regions["panel"])


async def test_search_shows_matches_and_their_neighbours_without_markdown(tab):
    await tab.visit("search")
    await tab.act("search.ask", query="kiln")
    assert_reply_is_unformatted(tab.regions["main"])
    assert "The <mark>kiln</mark> needs" in tab.regions["main"]


async def test_a_recalled_reply_is_shown_without_its_markdown(tab):
    await tab.act("chat.send", message="What did you say about cone 6 for the kiln?")
    assert_reply_is_unformatted(tab.regions["main"])


def test_tables_and_code_keep_their_words():
    text = "| Dish | Minutes |\n|--|--:|\n| Soup | 25 |\n\n```py\nx = a * b\n```"
    assert without_markdown(text) == "Dish, Minutes\nSoup, 25\nx = a * b"


def test_the_end_of_a_long_reply_can_still_be_quoted():
    text = without_markdown("Some **words**. " * 2000 + "Then a quince.")
    assert "<mark>quince</mark>" in excerpt(text, "quince", 100)


def test_only_the_words_that_carry_the_question_are_marked():
    marked = excerpt("Guess what the kiln is about.", "What about the kiln?", 100)
    assert marked == "Guess what the <mark>kiln</mark> is about."


def test_rows_are_set_apart_and_wrapped_sentences_are_not():
    text = "Plot: 4\nPlot: 5\nThe taps run\nall summer.\nHoses too."
    assert excerpt(text, "", 100) == "Plot: 4 · Plot: 5 · The taps run all summer. Hoses too."


def test_text_is_cut_between_words_unless_it_has_none():
    assert clipped("The kiln needs repairs.", 18) == "The kiln needs…"
    assert clipped("x" * 50, 30) == "x" * 30 + "…"
