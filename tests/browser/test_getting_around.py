from playwright.sync_api import expect

from tests.support.thorough import thorough


@thorough
def test_sample_data_gives_a_first_recall_and_is_removed_whole(ada):
    ada.button("try it with sample data").click()
    ada.button("What should I cook tonight?").click()
    expect(ada.transcript).to_contain_text("The user is vegetarian.")
    ada.visit("memory")
    expect(ada.page.get_by_role("figure", name="By level")).to_contain_text(
        "Encrypted 1", use_inner_text=True
    )
    expect(ada.page.get_by_role("figure", name="Requests sent")).to_contain_text("Gateway")
    ada.new_chat()
    ada.button("Remove the sample data").click()
    ada.confirm("Remove")
    expect(ada.page.locator(".switcher")).to_contain_text("Personal")
    expect(ada.button("try it with sample data")).to_be_visible()


@thorough
def test_the_palette_reaches_screens_memories_and_actions_by_keyboard(ada):
    def run(typed, *keys):
        ada.page.keyboard.press("Control+k")
        expect(ada.field("Command")).to_be_focused()
        ada.page.keyboard.type(typed)
        for key in keys:
            expect(ada.dialog.get_by_role("listitem")).to_have_count(2)
            ada.page.keyboard.press(key)
        ada.page.keyboard.press("Enter")

    ada.say("Remember that I keep bees")
    run("connections")
    expect(ada.page.get_by_role("heading", name="Your connections")).to_be_visible()
    run("bees", "ArrowDown", "ArrowDown")
    expect(ada.field("Text")).to_have_value("The user keeps bees.")
    ada.page.keyboard.press("Escape")
    expect(ada.dialog).to_be_hidden()
    run("lock")
    expect(ada.button("Unlock")).to_be_visible()


def test_a_worker_that_dies_restarts_and_the_draft_goes_only_to_its_owner(ada):
    def crash_while_typing():
        ada.field("Message").fill("Half a thought")
        ada.page.workers[0].evaluate("setTimeout(() => close())")
        expect(ada.page.get_by_role("alert")).to_contain_text("had to restart")
        assert "Half a thought" not in ada.page.content()

    crash_while_typing()
    ada.unlock()
    expect(ada.field("Message")).to_have_value("Half a thought")

    crash_while_typing()
    ada.page.get_by_role("link", name="Create account").click()
    expect(ada.field("Confirm passphrase")).to_be_visible()
    ada.create_account("Grace")
    expect(ada.field("Message")).to_have_value("")


def test_a_browser_that_lacks_something_is_told_what(visitor):
    visitor.page.add_init_script("delete Navigator.prototype.locks")
    visitor.page.reload()
    expect(visitor.page.get_by_role("alert")).to_contain_text("It needs Web Locks")
