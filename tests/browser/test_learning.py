"""The judge runs in the browser, and the Memory page asks where it is in doubt."""

from playwright.sync_api import expect


def test_a_typed_fact_is_learned_and_a_doubtful_change_is_asked_about(ada):
    ada.say("allergic to wasps, carry a pen")
    ada.new_chat()
    expect(ada.page.get_by_text("Memory updated from an earlier chat")).to_be_visible()

    ada.add_memory("The garage NAS runs FreeBSD.")
    ada.add_memory("The garage NAS now runs Unraid.")
    question = ada.page.locator("#conflicts")
    expect(question).to_contain_text("FreeBSD")
    question.get_by_role("button", name="Both").click()
    expect(question).to_be_hidden()
    expect(ada.page.locator("#holdings")).to_contain_text("allergic to wasps")
