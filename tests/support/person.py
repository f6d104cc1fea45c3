"""Someone using the page, in a browser profile of their own that outlives a restart."""

import re

from playwright.sync_api import expect

from tests.support.vaults import PASSPHRASE
from tools.chromium import chromium_path

PATIENCE_MS = 30_000
# An action that asks before it goes on stays unanswered for as long as its question shows.
ANSWER_IS_DUE = "#app:not([data-unanswered='0'], [data-unanswered='1']:has(#dialog-confirm))"
CHANGE_ADDRESS = """(hash) => new Promise((resolve) => {
    if (location.hash === hash) return resolve();
    addEventListener("hashchange", () => resolve(), { once: true });
    location.hash = hash;
})"""
# A test's page lives for seconds, in which optimising would take a fifth of its processor time.
OPTIMISE_ONLY_HOT_CODE = "--js-flags=--wasm-tiering-budget=300000000 --wasm-lazy-validation"

expect.set_options(timeout=PATIENCE_MS)


class Person:
    """`problems` collects uncaught errors, policy violations and Python's own complaints."""

    def __init__(self, playwright, profile, url, **context_options):
        self.profile = profile
        self.url = url
        self.problems = []
        self._playwright = playwright
        # Storing the app for offline use would take CPU from every test that does not need it.
        defaults = {"viewport": {"width": 1360, "height": 860}, "service_workers": "block"}
        self._options = defaults | context_options
        self.open_browser()

    def open_browser(self):
        self.context = self._playwright.chromium.launch_persistent_context(
            self.profile, executable_path=chromium_path(), **self._options
        )
        self.context.set_default_timeout(PATIENCE_MS)
        self.context.on("weberror", lambda failure: self.problems.append(str(failure.error)))
        self.context.on("console", self._note)
        # Nobody can answer that dialog here. Without it, files are downloaded, as in Firefox.
        self.context.add_init_script("delete window.showSaveFilePicker")
        self.page = self.context.pages[0]
        self.page.goto(self.url)

    def _note(self, message):
        if re.search("Content Security Policy|Unexpected|Traceback", message.text):
            self.problems.append(message.text)

    def close_browser(self):
        self.context.close()

    def restart_browser(self):
        self.close_browser()
        self.open_browser()

    def new_tab(self):
        """Open another tab and work in it. The earlier one is returned."""
        earlier, self.page = self.page, self.context.new_page()
        self.page.goto(self.url)
        return earlier

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    @property
    def dialog(self):
        return self.page.get_by_role("dialog")

    @property
    def transcript(self):
        return self.page.get_by_role("log")

    @property
    def status_bar(self):
        return self.page.get_by_role("contentinfo")

    def wait_for_answers(self):
        """Until the open vault shows the outcome of every action. Background work may go on."""
        self.page.locator(ANSWER_IS_DUE).wait_for(state="hidden")

    def confirm(self, name):
        self.dialog.get_by_role("button", name=name, exact=True).click()
        expect(self.dialog).to_be_hidden()

    def visit(self, address):
        self.wait_for_answers()
        self.page.evaluate(CHANGE_ADDRESS, f"#/{address}")

    def create_account(self, name="Ada", passphrase=PASSPHRASE, *, stay=False, memory=True):
        """Returns the recovery key."""
        self.field("Name").fill(name)
        self.field("Passphrase").fill(passphrase)
        self.field("Confirm passphrase").fill(passphrase)
        self.field("Stay signed in on this device").set_checked(stay)
        self.button("Create account").click()
        recovery_key = self.page.locator(".recovery-key").inner_text()
        self.button("Continue").click()
        expect(self.field("Message")).to_be_visible()
        if memory:
            self.button("Switch on memory").click()
            expect(self.button("Switch on memory")).to_be_hidden()
        return recovery_key

    def try_to_unlock(self, name="Ada", passphrase=PASSPHRASE):
        self.field("Name").fill(name)
        self.field("Passphrase").fill(passphrase)
        self.button("Unlock").click()

    def unlock(self, name="Ada", passphrase=PASSPHRASE):
        self.try_to_unlock(name, passphrase)
        expect(self.status_bar).to_be_visible()

    def change_passphrase(self, new):
        self.visit("settings/account/security")
        self.button("Change passphrase").click()
        self.field("Current passphrase").fill(PASSPHRASE)
        self.field("New passphrase").fill(new)
        self.field("Confirm passphrase").fill(new)
        self.confirm("Change")

    def lock(self):
        self.button("Lock").click()
        expect(self.button("Unlock")).to_be_visible()

    def new_chat(self, *, connection=None, level=None, incognito=False):
        self.wait_for_answers()
        composer = self.field("Message")
        draft = composer.get_attribute("data-draft") if composer.is_visible() else ""
        self.button("New chat").click()
        expect(composer).not_to_have_attribute("data-draft", draft)
        if connection:
            self.field("Connection").select_option(label=connection)
            expect(self.field("Connection").locator("[selected]")).to_have_text(connection)
        if level:
            self.field("Privacy level").select_option(level)
            expect(self.field("Privacy level").locator("[selected]")).to_have_attribute(
                "value", level
            )
        if incognito:
            self.button("Incognito").click()
            expect(self.button("Incognito")).to_have_attribute("aria-pressed", "true")

    def send(self, text):
        self.field("Message").fill(text)
        self.button("Send").click()

    def say(self, text):
        """Send a prompt, and return its reply once that is whole."""
        self.wait_for_answers()
        replies = self.transcript.locator("article.reply")
        earlier = replies.count()
        self.send(text)
        expect(replies).to_have_count(earlier + 1)
        expect(self.transcript).to_have_attribute("aria-busy", "false")
        return replies.nth(earlier)

    def add_memory(self, text, level="private", importance=5):
        self.visit("memory")
        self.field("Add a memory").fill(text)
        self.field("Importance").fill(str(importance))
        self.field("Privacy level").select_option(level)
        self.button("Add memory").click()
        expect(self.memory_row(text)).to_be_visible()

    def memory_row(self, text):
        return self.page.locator("#memories > li", has_text=text)

    def pick_file(self, name, data):
        self.visit("memory")
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
        self.field("Choose documents").set_input_files(file)

    def import_document(self, name, data):
        self.pick_file(name, data)
        expect(self.document_row(name)).to_be_visible()
        self.wait_for_vectors()

    def document_row(self, name):
        return self.page.locator("[id^=document-]", has_text=name)

    def wait_for_vectors(self):
        expect(self.status_bar).not_to_contain_text("Indexing")

    def add_connection(self, url, level, *, name="Scripted", model="scripted", key="", system=""):
        self.visit("settings/intelligence/connections")
        self.button("Another server").click()
        self.field("Name").fill(name)
        self.field("Base URL").fill(url)
        self.field("API key").fill(key)
        self.field("Model").fill(model)
        self.field("System prompt").fill(system)
        self.dialog.get_by_role("radio", name=level.capitalize()).check()
        self.confirm("Save connection")

    def set_switch(self, name, *, on):
        self.visit("settings/intelligence/memory")
        switch = self.page.get_by_role("switch", name=name)
        switch.set_checked(on)
        expect(switch.and_(self.page.locator("[checked]"))).to_have_count(int(on))


class PatientPerson(Person):
    """Waits for the page's answers before each click, fill and `expect`, so none meets old state.

    Playwright has no such hook before `count`, `inner_text`, `evaluate` or the keyboard: those
    need an `expect` or `wait_for_answers` first. Benchmarks, which time the page, use `Person`.
    """

    def __init__(self, playwright, profile, url, *, args=(), **options):
        options = {"args": [OPTIMISE_ONLY_HOT_CODE, *args], "reduced_motion": "reduce"} | options
        super().__init__(playwright, profile, url, **options)

    def open_browser(self):
        super().open_browser()
        self._be_patient()

    def new_tab(self):
        earlier = super().new_tab()
        self._be_patient()
        return earlier

    def _be_patient(self):
        # After the handler, Playwright itself waits until the locator is hidden.
        self.page.add_locator_handler(self.page.locator(ANSWER_IS_DUE), lambda: None)
