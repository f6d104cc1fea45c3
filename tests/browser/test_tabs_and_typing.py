"""Accounts that share a browser stay apart, and what is typed or half done is not lost."""

from playwright.sync_api import expect

from tests.support.chat_server import Reply
from tests.support.reader import Reader, browser_bytes
from tests.support.thorough import thorough
from tests.support.vaults import PASSPHRASE

# Keeps events from Python until `release()`, as a busy worker would.
HOLD_EVENTS = """() => {
  const post = Worker.prototype.postMessage, held = [];
  Worker.prototype.postMessage = function (...message) { held.push([this, message]); };
  window.release = () => {
    Worker.prototype.postMessage = post;
    for (const [worker, message] of held) worker.postMessage(...message);
  };
}"""
# Moves one tab's time on. Playwright's clock would move every tab's.
LET_TIME_PASS = """(minutes) => {
  const now = Date.now;
  Date.now = () => now() + minutes * 60_000;
  dispatchEvent(new Event("wheel"));
}"""


def begin_account(person, name, *, stay=False):
    expect(person.field("Confirm passphrase")).to_be_visible()
    person.field("Name").fill(name)
    person.field("Passphrase").fill(PASSPHRASE)
    person.field("Confirm passphrase").fill(PASSPHRASE)
    person.field("Stay signed in on this device").set_checked(stay)
    person.button("Create account").click()
    return person.page.locator(".recovery-key").inner_text()


def expect_sign_in(tab, name):
    expect(tab.get_by_role("button", name="Unlock")).to_be_visible()
    expect(tab.get_by_label("Name", exact=True)).to_have_value(name)


def expect_to_stay_locked(person, name):
    """The refusal comes only after Python has started, and has chosen to resume nothing."""
    expect_sign_in(person.page, name)
    person.try_to_unlock(name, "not the passphrase")
    expect(person.page.get_by_role("alert")).to_contain_text("passphrase is wrong")


def test_a_tab_keeps_its_account_idleness_locks_one_and_lock_locks_all(visitor):
    visitor.create_account("Ada", memory=False)
    adas = visitor.new_tab()
    visitor.page.get_by_role("link", name="Create account").click()
    expect(visitor.field("Confirm passphrase")).to_be_visible()
    visitor.create_account("Grace", stay=True, memory=False)
    graces, visitor.page = visitor.page, adas

    graces.evaluate(LET_TIME_PASS, 14)
    visitor.field("Message").fill("Unsent")
    adas.evaluate(LET_TIME_PASS, 16)
    expect_to_stay_locked(visitor, "Ada")
    expect(graces.get_by_label("Message", exact=True)).to_have_value("")
    adas.get_by_role("link", name="Use my recovery key").click()
    expect(visitor.field("Recovery key")).to_be_visible()
    adas.get_by_role("link", name="Back").click()
    visitor.unlock("Ada")
    expect(visitor.field("Message")).to_have_value("Unsent")

    visitor.lock()
    expect_sign_in(adas, "Ada")
    visitor.page = graces
    expect_to_stay_locked(visitor, "Grace")


@thorough
def test_a_recovery_key_shows_until_it_is_saved_and_the_screen_follows_the_address(visitor):
    page = visitor.page
    key = begin_account(visitor, "Ada", stay=True)
    page.reload()
    expect(page.locator(".recovery-key")).to_have_text(key)

    page.evaluate(HOLD_EVENTS)
    visitor.button("Continue").click()
    visitor.visit("memory")
    page.evaluate("release()")
    expect(visitor.field("Add a memory")).to_be_visible()
    expect(page).to_have_url(f"{visitor.url}/#/memory")
    assert key.encode() not in Reader(*browser_bytes(page), recovery_key=key).plain_bytes()

    code = f"{key}@{visitor.url}"
    page.goto(f"{visitor.url}/#/join/{code}")
    expect(visitor.field("Pairing code")).to_have_value(code)
    expect(page).to_have_url(f"{visitor.url}/#/settings/account/sync")
    page.goto("about:blank")
    page.goto(f"{visitor.url}/#/join/{code}")
    expect(visitor.field("Pairing code")).to_have_value(code)


@thorough
def test_a_reload_during_join_leaves_nothing(visitor):
    page = visitor.page
    page.get_by_role("link", name="Join my other devices").click()
    visitor.field("Pairing code").fill(f"{'ABCD-' * 7}ABCD@{visitor.url}/stalled")
    visitor.field("Name").fill("Ada")
    visitor.field("Passphrase").fill(PASSPHRASE)
    visitor.field("Confirm passphrase").fill(PASSPHRASE)
    held = []
    visitor.context.route("**/stalled/**", lambda route: held.append(route))
    with visitor.context.expect_event("request", lambda request: "/stalled/" in request.url):
        visitor.button("Join").click()
    page.reload()
    page.get_by_role("link", name="Back").click()
    begin_account(visitor, "Ada")
    folders = "async () => Array.fromAsync((await navigator.storage.getDirectory()).keys())"
    assert len(page.evaluate(folders)) == 1


def test_drafts_outlast_a_reload_and_a_slow_redraw_but_incognito_is_never_stored(visitor):
    page, message = visitor.page, visitor.field("Message")
    key = visitor.create_account(stay=True)

    def stored():
        page.evaluate("dispatchEvent(new Event('beforeunload'))")
        visitor.wait_for_answers()
        return Reader(*browser_bytes(page), recovery_key=key).plain_bytes()

    visitor.say("The first chat.")
    message.fill("A zqfirst draft")
    page.evaluate(HOLD_EVENTS)
    page.evaluate("document.querySelector('[data-click=\"chat.new\"]').click()")
    page.evaluate("document.activeElement.blur()")
    page.keyboard.type("early keys")
    page.evaluate("document.getElementById('message').focus()")
    page.keyboard.type("typed ")
    page.evaluate("release()")
    expect(page.locator("article")).to_have_count(0)
    expect(message).to_have_value("typed early keys")
    assert b"typed early keys" in stored()
    page.reload()
    expect(message).to_have_value("typed early keys")
    page.locator(".history li").get_by_role("link").click()
    expect(message).to_have_value("A zqfirst draft")

    visitor.new_chat(incognito=True)
    message.fill("A zqsecret draft")
    assert b"zqsecret" not in stored()
    assert b"early keys" not in stored()
    page.locator(".history li").hover()
    visitor.button("Delete chat").click()
    visitor.confirm("Delete chat")
    visitor.new_chat()
    assert b"zqfirst" not in stored()


def test_a_double_click_acts_once_and_no_key_sends_or_discards_by_accident(ada, chat_server):
    page, message = ada.page, ada.field("Message")
    ada.say("Remember that I keep bees")
    ada.button("Undo").dblclick(delay=60)
    expect(ada.button("Undo")).to_be_hidden()
    expect(page.locator(".toast.error")).to_have_count(0)

    ada.add_connection(chat_server.url, "private")
    ada.new_chat()
    chat_server.queue(Reply("Once upon a time ", hang=True))
    message.fill("物語")
    message.dispatch_event("keydown", {"key": "Enter", "keyCode": 229, "bubbles": True})
    expect(message).to_have_value("物語")
    ada.button("Send").click()
    expect(ada.transcript).to_contain_text("Once upon a")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(ada.button("Stop")).to_be_visible()
    ada.button("Stop").click()
    expect(ada.transcript).to_contain_text("Stopped.")
    assert len(chat_server.requests) == 1

    ada.visit("workbench")
    ada.button("Add a note").click()
    ada.field("Note").fill("Half a note")
    for _ in range(3):
        page.keyboard.press("Escape")
    ada.button("Keep editing").click()
    expect(ada.field("Note")).to_have_value("Half a note")
    ada.button("Close").click()
    ada.confirm("Discard")

    page.set_viewport_size({"width": 1360, "height": 400})
    ada.visit("settings/account/security")
    ada.button("Delete account").scroll_into_view_if_needed()
    ada.visit("settings/intelligence/memory")
    expect(ada.field("Seed memory")).to_be_attached()
    expect(page.locator("#main .scroller")).to_have_js_property("scrollTop", 0)
