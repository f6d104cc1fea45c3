from playwright.sync_api import expect

from tests.support.reader import Reader, browser_bytes
from tests.support.thorough import thorough
from tests.support.vaults import PASSPHRASE

FACTS = ["The user keeps bees.", "The user rows on Sundays.", "The user's café is Le Chat."]


@thorough
def test_memories_are_searched_edited_changed_in_bulk_and_cleared(ada):
    for fact in FACTS:
        ada.add_memory(fact, importance=7)
    rows = ada.page.locator("#memories > [id^=memory-]")
    expect(rows.first).to_contain_text("Importance 7")
    expect(rows.first).to_contain_text("Added by hand")

    ada.field("Search memories").fill("CAFE")
    expect(rows).to_have_count(1)
    rows.get_by_label("Edit").click()
    ada.field("Text").fill("The user's café is Le Chien.")
    ada.confirm("Save")
    expect(rows).to_contain_text("Le Chien")
    ada.field("Search memories").fill("")
    expect(rows).to_have_count(3)

    ada.field("Select all").check()
    expect(ada.page.get_by_text("3 selected")).to_be_visible()
    ada.memory_row("bees").get_by_label("Select").uncheck()
    expect(ada.page.get_by_text("2 selected")).to_be_visible()
    ada.button("Change selected").click()
    ada.dialog.get_by_label("Privacy level").select_option("encrypted")
    ada.confirm("Apply")
    expect(rows.locator(".level")).to_have_text(["Encrypted", "Encrypted", "Private"])

    ada.button("Clear all").click()
    expect(ada.dialog).to_contain_text("3 memories")
    ada.confirm("Clear everything")
    expect(rows).to_have_count(0)


def test_a_deleted_memory_is_gone_from_everything_after_a_reload(ada):
    ada.add_memory(FACTS[0])
    ada.new_chat()
    expect(ada.say("Which insects do I keep?")).to_contain_text("bees")
    ada.visit("memory")
    ada.memory_row("bees").get_by_label("Delete").click()
    ada.confirm("Delete")
    expect(ada.memory_row("bees")).to_be_hidden()

    ada.page.reload()
    ada.unlock()
    ada.page.locator(".history a").click()
    expect(ada.transcript).to_contain_text("since been deleted")
    expect(ada.say("Which insects do I keep?")).to_contain_text("found nothing")
    assert b"bees" not in Reader(*browser_bytes(ada.page), passphrase=PASSPHRASE).plain_bytes()


@thorough
def test_a_document_is_paused_resumed_and_deleted_as_a_whole(ada):
    def recalled():
        ada.new_chat(incognito=True)
        found = "at dusk. Сарай" in ada.say("When is the tool shed locked?").inner_text()
        ada.visit("memory")
        return found

    rules = "# Rules\n\nThe tool shed is locked at dusk. Сарай запирают вечером, ключ у сторожа."
    ada.import_document("rules.md", rules.encode("cp1251"))
    ada.button("Pause").click()
    expect(ada.button("Resume")).to_be_visible()
    assert not recalled()
    ada.button("Resume").click()
    expect(ada.button("Pause")).to_be_visible()
    assert recalled()
    ada.button("Delete document").click()
    ada.confirm("Delete")
    assert not recalled()

    ada.pick_file("long.txt", b"A sentence that goes on for a while. " * 40_000)
    expect(ada.page.locator(".row-error")).to_contain_text("500")
    expect(ada.document_row("long.txt")).to_be_hidden()


@thorough
def test_a_namesake_is_replaced_on_request_and_a_scope_stays_in_its_profile(ada):
    ada.import_document("README.md", b"The tiller is varnished every spring.")
    ada.button("Pause").click()
    expect(ada.button("Resume")).to_be_visible()
    ada.pick_file("README.md", b"The mower needs two-stroke oil.")
    expect(ada.document_row("README")).to_have_count(2)
    ada.button("Replace").click()
    ada.confirm("Replace")
    expect(ada.document_row("README")).to_have_count(1)
    expect(ada.document_row("README.md")).to_contain_text("Paused")

    ada.field("Scope").select_option("global")
    ada.page.locator("[data-click='places.open']").first.click()
    ada.dialog.locator("[data-click='places.ask_name'][data-kind=profile]:not([data-id])").click()
    ada.field("Name").fill("Work")
    ada.page.keyboard.press("Enter")
    expect(ada.document_row("README")).to_have_count(0)
    expect(ada.field("Scope")).to_have_value("personal")


def test_a_new_memory_moves_none_of_the_rows_below_it(ada):
    for fact in FACTS[:2]:
        ada.add_memory(fact)
    ada.page.evaluate("""() => {
      window.removed = 0;
      const count = (changes) => changes.forEach((each) => (removed += each.removedNodes.length));
      new MutationObserver(count).observe(document.getElementById("memories"), { childList: true });
    }""")
    ada.add_memory(FACTS[2])

    expect(ada.page.locator("#memories > [id^=memory-]")).to_have_count(3)
    assert ada.page.evaluate("removed") == 0
