"""What only a real layout shows."""

from playwright.sync_api import expect

from tests.support.thorough import thorough

LONG_PASTE = "A line of a long log.\n" * 3000


@thorough
def test_a_long_paste_is_held_beside_the_composer_and_sent_with_it(ada):
    held = ada.page.get_by_text("Pasted text")

    def paste():
        ada.field("Message").focus()
        ada.page.keyboard.insert_text(LONG_PASTE)
        expect(held).to_have_text("Pasted text, 66,000 characters")

    ada.field("Message").fill("Read this:")
    paste()
    expect(ada.field("Message")).to_have_value("Read this:")
    ada.button("Remove pasted text").click()
    expect(held).to_be_hidden()

    paste()
    ada.visit("memory")
    expect(ada.field("Add a memory")).to_be_visible()
    ada.visit("chat")
    expect(held).to_be_visible()
    ada.button("Send").click()
    expect(ada.transcript).to_contain_text("Read this: A line of a long log.")
    expect(held).to_be_hidden()


@thorough
def test_a_desktop_shows_saved_memories_and_both_ways_of_adding_without_scrolling(ada):
    ada.add_memory("The user keeps bees.")
    expect(ada.memory_row("bees")).to_be_in_viewport(ratio=0.99)
    expect(ada.field("Add a memory")).to_be_in_viewport()
    expect(ada.field("Choose documents")).to_be_in_viewport()


@thorough
def test_a_long_answer_is_shown_from_its_start(ada):
    for habit in ("keeps bees", "rows on Sundays", "plays the oboe", "builds kites"):
        ada.add_memory(f"The user {habit}.")
    ada.new_chat()
    ada.page.set_viewport_size({"width": 800, "height": 420})
    reply = ada.say("What do you know about me?")
    expect(reply.get_by_text("Here is what I remember")).to_be_in_viewport()
    expect(reply.get_by_text("Used")).not_to_be_in_viewport()


def test_cards_and_controls_fit_a_laptop_large_text_and_a_small_phone(ada):
    page = ada.page
    ada.add_memory("The user keeps bees.")
    for width, font_size in ((1280, 16), (1280, 24), (1600, 16), (320, 16)):
        page.set_viewport_size({"width": width, "height": 800})
        page.evaluate(f"document.documentElement.style.fontSize = '{font_size}px'")
        tops = [card.bounding_box()["y"] for card in page.locator(".charts .card").all()]
        assert len({tops.count(top) for top in tops}) == 1, "every row holds as many cards"
        label = page.locator("#add-memory label", has_text="Importance")
        assert label.bounding_box()["height"] < 2 * font_size, "the word is on one line"

    ada.visit("chat")
    expect(ada.field("Connection")).to_be_visible()
    assert ada.field("Connection").bounding_box()["width"] >= 140
    for button in page.locator(".chat .bar button").all():
        box = button.bounding_box()
        assert min(box["width"], box["height"]) >= 40
