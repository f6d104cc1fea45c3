"""The PyScript example, as someone uses it."""

from playwright.sync_api import expect

from tests.support.person import Person
from tests.support.vaults import PASSPHRASE

# Stock Pyodide has no snapshot, and compiles every library on each start.
START_MS = 120_000


class NotebookUser(Person):
    @property
    def status(self):
        return self.page.get_by_role("status")

    def wait_for_python(self):
        expect(self.field("Passphrase")).to_be_visible(timeout=START_MS)

    def submit(self, field, text, button, *, answer):
        self.field(field).fill(text)
        self.button(button).click()
        expect(self.status).to_contain_text(answer)

    def open_notebook(self, answer, passphrase=PASSPHRASE):
        self.wait_for_python()
        self.submit("Passphrase", passphrase, "Open", answer=answer)

    def remember(self, note):
        self.submit("Note", note, "Remember", answer=f"Remembered: {note}")

    def best_match(self, question):
        self.submit("Question", question, "Recall", answer="The best match comes first.")
        return self.page.get_by_role("listitem").first.inner_text()
