"""What the browser makes of awkward text. tests/stress draws every screen with it, natively."""

import json

from playwright.sync_api import expect

from tests.support.awkward import AWKWARD, HALF_AN_EMOJI
from tests.support.thorough import thorough

SHOWN = "<blink onblur=x>{{ 7*7 }}"
PASTE = """(field, json) => {
    field.value = JSON.parse(json);
    field.dispatchEvent(new Event("input", { bubbles: true }));
}"""
# In one step, since a browser takes seconds to lay out megabytes in a field.
SEND = "(field, json) => { field.value = JSON.parse(json); field.form.requestSubmit(); }"


def paste(field, text):
    """As JSON, which carries half of a surrogate pair to the page."""
    field.evaluate(PASTE, json.dumps(text))


def expect_as_text(person, part):
    expect(part).to_contain_text(SHOWN)
    expect(person.page.locator("blink, [onblur], [href^=javascript]")).to_have_count(0)


@thorough
def test_awkward_text_stays_text_and_a_huge_paste_is_drawn_short(ada):
    main, cut = ada.page.get_by_role("main"), AWKWARD + HALF_AN_EMOJI
    prompts = (f"Remember that I keep bees {cut}", "The hive hums. " * 140_000)
    for number, prompt in enumerate(prompts, start=1):
        ada.field("Message").evaluate(SEND, json.dumps(prompt))
        expect(ada.transcript.locator("article.reply")).to_have_count(number)
        expect(ada.transcript).to_have_attribute("aria-busy", "false")
    expect(ada.button("Show all")).to_be_visible()
    expect_as_text(ada, ada.transcript)

    ada.visit("workbench")
    ada.button("Add a note").click()
    paste(ada.field("Title"), cut)
    paste(ada.field("Note"), cut)
    ada.dialog.locator("button.primary").click()
    expect(ada.dialog).to_be_hidden()
    expect_as_text(ada, main)

    ada.visit("settings/knowledge/import")
    export = json.dumps([{"memory": cut}]).encode()
    file = {"name": f"{SHOWN}.json", "mimeType": "text/plain", "buffer": export}
    ada.field("Choose exports").set_input_files(file)
    expect_as_text(ada, main)
    ada.button("Import").click()
    expect(ada.button("Dismiss")).to_be_visible()
    ada.visit("settings/privacy/imports")
    expect(ada.button("Dismiss")).to_be_hidden()
    expect_as_text(ada, main)

    ada.page.keyboard.press("Control+k")
    paste(ada.field("Command"), "blink")
    expect_as_text(ada, ada.dialog)
    assert len(ada.page.content()) < 500_000
