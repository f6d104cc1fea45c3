"""WCAG 2.2 AA, the fixed accessible names, and what survives a redraw."""

import pytest
from playwright.sync_api import expect

from tests.support.chat_server import Reply
from tests.support.relay import running
from tests.support.thorough import thorough
from tests.support.tour import tour
from tools.paths import ROOT

AXE = ROOT / "web" / "node_modules" / "axe-core" / "axe.min.js"
FIND_VIOLATIONS = """async () => {
    for (const each of document.getAnimations()) each.cancel();
    const { violations } = await axe.run({
        runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"],
        resultTypes: ["violations"],
        preload: false,
    });
    return violations.flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id}: ${target}`));
}"""
PHONE = {"width": 390, "height": 800}
DESKTOP = {"width": 1360, "height": 860}
# No colour depends on the width, so two looks cover both schemes and both layouts.
LOOKS = (("dark", PHONE), ("light", DESKTOP))
SPILLS_SIDEWAYS = """[...document.querySelectorAll("html, dialog, .scroller, .bar")]
    .some((each) => each.scrollWidth > each.clientWidth)"""


@pytest.fixture
def relay_url(gateway, tmp_path):
    database = tmp_path / "relay.sqlite"
    with running("relay", "--database", database, "--allow-origin", gateway.url) as relay:
        yield relay.url


def test_every_screen_and_dialog_meets_wcag_and_fits_its_window(visitor, chat_server, relay_url):
    page, found = visitor.page, []
    page.evaluate(AXE.read_text())
    for stop in tour(visitor, chat_server, relay_url):
        for scheme, size in LOOKS:
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size(size)
            found += [f"{stop}, {scheme}: {each}" for each in page.evaluate(FIND_VIOLATIONS)]
            if page.evaluate(SPILLS_SIDEWAYS):
                found.append(f"{stop}, {scheme}: spills sideways")
    assert found == []


@thorough
def test_the_fixed_names_each_find_one_element_even_as_substrings(visitor):
    page = visitor.page

    def expect_one(role, *names):
        for name in names:
            expect(page.get_by_role(role, name=name)).to_have_count(1)

    expect_one("textbox", "Name", "Confirm passphrase")
    expect_one("button", "Create account")
    visitor.create_account()
    visitor.say("Remember that I keep bees")
    visitor.say("What do I keep?")
    expect(page.get_by_label("Message")).to_have_count(1)
    expect_one("button", "New chat", "Send")
    expect_one("link", "Chat", "Memory", "Settings")
    page.get_by_role("link", name="Settings").click()
    expect_one("switch", "Workspace memory")
    expect_one("link", "Chat", "Settings")
    visitor.lock()
    expect_one("button", "Unlock")
    for label in ("Name", "Passphrase"):
        expect(page.get_by_label(label)).to_have_count(1)


@thorough
def test_focus_moves_on_when_its_control_goes(ada, chat_server):
    page = ada.page
    ada.add_memory("The user keeps bees.")
    ada.add_memory("The user plays the oboe.")
    ada.memory_row("oboe").get_by_role("button", name="Edit").press("Enter")
    ada.confirm("Cancel")
    expect(ada.memory_row("oboe").get_by_role("button", name="Edit")).to_be_focused()
    ada.memory_row("oboe").get_by_role("button", name="Delete").press("Enter")
    ada.confirm("Delete")
    expect(ada.memory_row("bees").get_by_role("checkbox")).to_be_focused()

    ada.add_connection(chat_server.url, "private")
    ada.new_chat(connection="Scripted")
    chat_server.queue(Reply("Well", hang=True))
    ada.send("Tell me a story.")
    ada.button("Stop").press("Enter")
    expect(ada.button("Retry")).to_be_visible()
    expect(ada.field("Message")).to_be_focused()
    ada.button("Skip to content").press("Enter")
    expect(ada.field("Message")).to_be_focused()

    page.set_viewport_size(PHONE)
    ada.button("Menu").press("Enter")
    expect(page.locator("#sidebar :focus")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("#main :focus")).to_be_visible()
    ada.visit("settings")
    ada.field("Section").select_option(label="Backup")
    expect(ada.button("Make a backup")).to_be_visible()


@thorough
def test_a_selection_and_a_draft_survive_a_streaming_reply_and_another_tab(ada, chat_server):
    ada.add_connection(chat_server.url, "private")
    ada.new_chat(connection="Scripted")
    chat_server.queue(Reply("Once upon a time " + "and then " * 20 + "the end", pause=0.05))
    ada.send("Tell me a story.")
    story = ada.transcript.locator(".prose p", has_text="Once upon")
    story.evaluate("({ firstChild: text }) => getSelection().setBaseAndExtent(text, 0, text, 4)")
    expect(story).to_contain_text("the end")
    expect(ada.transcript).to_have_attribute("aria-busy", "false")
    assert ada.page.evaluate("String(getSelection())") == "Once"

    composer = ada.field("Message")
    composer.fill("Half a thought")
    composer.evaluate("(field) => field.setSelectionRange(5, 6)")
    first_tab = ada.new_tab()
    ada.unlock()
    ada.add_memory("The user keeps bees.")
    expect(first_tab.get_by_label("Memory panel")).to_contain_text("keeps bees")
    expect(composer).to_have_value("Half a thought")
    assert composer.evaluate("(field) => [field.selectionStart, field.selectionEnd]") == [5, 6]
    assert first_tab.evaluate("document.activeElement.id") == "message"
