"""Switching sync on and pairing devices, as a `Person` does in the page."""

from playwright.sync_api import expect

SCREEN = "settings/account/sync"


def switch_on(person, relay=None):
    person.create_account()
    person.visit(SCREEN)
    person.button("Switch on sync").click()
    if relay:
        person.field("Relay address").fill(relay)
    person.field("What to call this device").fill("Laptop")
    person.confirm("Switch on")


def new_code(person, address=None):
    person.visit(SCREEN)
    person.button("Pair a device").click()
    code = person.dialog.locator(".pairing-code")
    if address:
        person.field("Address from the other device").fill(address)
        person.button("Make a code for it").click()
        expect(code).to_contain_text(address)
    expect(person.dialog.get_by_role("img", name="QR code")).to_be_visible()
    return code.inner_text()


def join(person, code=None):
    if code:
        person.page.get_by_role("link", name="Join my other devices").click()
        person.field("Pairing code").fill(code)
    person.field("What to call this device").fill("Phone")
    person.field("Name").fill("Ada")
    for label in ("Passphrase", "Confirm passphrase"):
        person.field(label).fill("another passphrase")
    person.button("Join").click()
    person.button("Continue").click()
    expect(person.status_bar).to_contain_text("Synced")
    person.visit("memory")
