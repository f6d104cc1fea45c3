from playwright.sync_api import expect

from tests.support.thorough import thorough
from tests.support.vaults import PASSPHRASE

FACT = "The user keeps bees on the roof."
NEW_PASSPHRASE = "a different passphrase"

REMOVE_KEY_FILE = """async () => {
  const root = await navigator.storage.getDirectory();
  for await (const name of root.keys()) await root.removeEntry(name, { recursive: true });
}"""


def test_the_sign_in_form_shows_before_python_has_started(visitor):
    held = []
    visitor.context.route("**/*.wasm", lambda route: held.append(route))
    visitor.page.reload()
    expect(visitor.button("Create account")).to_be_visible()
    visitor.field("Name").fill("Ada")
    expect(visitor.field("Name")).to_have_value("Ada")


@thorough
def test_a_wrong_passphrase_and_a_missing_key_file_have_their_own_error(ada):
    ada.add_memory(FACT)
    ada.wait_for_vectors()
    ada.lock()
    error = ada.page.get_by_role("alert")
    ada.try_to_unlock(passphrase="not the passphrase")
    expect(error).to_contain_text("passphrase is wrong")
    ada.unlock()
    expect(ada.memory_row(FACT)).to_be_visible()
    ada.lock()
    ada.page.evaluate(REMOVE_KEY_FILE)
    ada.try_to_unlock()
    expect(error).to_contain_text("key file is missing")


def test_changing_recovering_and_deleting(ada):
    ada.add_memory(FACT)
    ada.change_passphrase(NEW_PASSPHRASE)
    ada.lock()
    ada.try_to_unlock()
    expect(ada.page.get_by_role("alert")).to_contain_text("passphrase is wrong")

    ada.page.get_by_role("link", name="Use my recovery key").click()
    ada.field("Recovery key").fill(ada.recovery_key.lower())
    ada.field("New passphrase").fill(PASSPHRASE)
    ada.field("Confirm passphrase").fill(PASSPHRASE)
    ada.button("Recover").click()
    expect(ada.page.get_by_role("complementary", name="Memory panel")).to_contain_text(FACT)

    ada.visit("settings/account/security")
    ada.button("Delete account").click()
    ada.field("Passphrase").fill(PASSPHRASE)
    ada.button("Delete for good").click()
    expect(ada.button("Create account")).to_be_visible()
    ada.create_account()
    expect(ada.page.get_by_role("complementary", name="Memory panel")).not_to_contain_text(FACT)


@thorough
def test_staying_signed_in_lasts_until_it_is_locked(visitor):
    visitor.create_account(stay=True)
    visitor.restart_browser()
    expect(visitor.field("Message")).to_be_visible()
    visitor.lock()
    visitor.page.reload()
    visitor.try_to_unlock(passphrase="not the passphrase")
    expect(visitor.page.get_by_role("alert")).to_contain_text("passphrase is wrong")


@thorough
def test_an_idle_page_locks_itself(visitor):
    visitor.page.clock.install()
    visitor.create_account()
    visitor.page.clock.fast_forward("14:00")
    visitor.say("Still here.")
    visitor.page.clock.fast_forward("16:00")
    expect(visitor.button("Unlock")).to_be_visible()


@thorough
def test_two_tabs_agree_and_lock_together(ada):
    ada.add_memory(FACT)
    first_tab = ada.new_tab()
    ada.unlock()
    ada.add_memory("The user rows on Sundays.")
    expect(ada.memory_row(FACT)).to_be_visible()
    expect(first_tab.locator("#memories")).to_contain_text("rows on Sundays")
    ada.lock()
    expect(first_tab.get_by_role("button", name="Unlock")).to_be_visible()


def test_another_account_sees_neither_a_memory_nor_a_draft(ada):
    ada.say("Remember that I keep bees")
    ada.field("Message").fill("An unsent thought")
    ada.lock()
    ada.page.get_by_role("link", name="Create account").click()
    expect(ada.field("Confirm passphrase")).to_be_visible()
    ada.create_account("Grace", NEW_PASSPHRASE)
    expect(ada.field("Message")).to_have_value("")
    expect(ada.say("What do you know about me?")).to_contain_text("found nothing")
    assert "bees" not in ada.page.content()


def test_reloads_during_start_up_and_during_a_save_lose_nothing_acknowledged(ada):
    ada.add_memory(FACT)
    ada.field("Add a memory").fill("The user rows on Sundays.")
    ada.button("Add memory").click()
    for wait in (50, 300, 700, 0):
        ada.page.reload()
        ada.page.wait_for_timeout(wait)
    ada.unlock()
    expect(ada.memory_row(FACT)).to_be_visible()
    ada.add_memory("The user rows on Sundays.")
    expect(ada.memory_row("rows on Sundays")).to_have_count(1)
