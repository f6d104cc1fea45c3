"""A walk through every screen, dialog and sign-in card of one well-used account."""

from playwright.sync_api import expect

from tests.support.backups import download_backup, submit_backup
from tests.support.chat_server import Reply
from tests.support.exports import as_lines
from tests.support.vaults import PASSPHRASE

SIGN_IN_CARDS = ("unlock", "recover", "remove", "restore", "join", "create")
MARKDOWN_REPLY = """Here are two **vegetarian** dinners:

| Dish | Minutes |
|---|--:|
| Mushroom risotto | 35 |
| Chickpea curry | 25 |

- Set the oven to `180 °C`
- See [the method](https://example.com/risotto)

```python
print("dinner")
```"""
# By screen, the buttons that open a dialog.
DIALOG_BUTTONS = {
    "memory": ("Edit", "Clear all"),
    "workbench": ("Edit note",),
    "settings/intelligence/connections": ("Edit",),
    "settings/intelligence/assistants": ("Claude Code",),
    "settings/intelligence/embeddings": ("Change",),
    "settings/privacy/imports": ("Accept all",),
    "settings/account/security": (
        "Change passphrase",
        "Replace key",
        "Switch on",
        "Delete account",
    ),
    "settings/account/backup": ("Make a backup", "Choose a backup"),
    "settings/account/sync": ("Pair a device", "Change address"),
}


def tour(person, chat_server, relay_url):
    """Yields a name each time that the page shows something new."""
    yield from _sign_up(person)
    yield from _chat(person, chat_server)
    yield from _fill_other_screens(person, relay_url)
    yield from _every_screen(person)
    yield from _dialogs_that_need_input(person)


def _dialog(person, button):
    button.first.focus()
    person.page.keyboard.press("Enter")
    expect(person.dialog).to_be_visible()
    yield person.dialog.get_attribute("id")
    _close_dialog(person)


def _close_dialog(person):
    person.page.keyboard.press("Escape")
    expect(person.page.locator("dialog")).to_have_count(0)


def _open(person, path):
    person.visit(path)
    expect(person.page.locator(f"[aria-current][href='#/{path}']")).to_be_attached()


def _sign_up(person):
    for card in SIGN_IN_CARDS:
        person.visit(card)
        expect(person.page.locator(f"[data-card={card}]")).to_be_visible()
        yield f"signin-{card}"
    person.field("Name").fill("Ada")
    person.field("Passphrase").fill(PASSPHRASE)
    person.field("Confirm passphrase").fill(PASSPHRASE)
    person.button("Create account").click()
    expect(person.button("Continue")).to_be_visible()
    yield "signin-recovery-key"
    person.button("Continue").click()
    expect(person.field("Message")).to_be_visible()
    yield "chat-first"
    person.button("Switch on memory").click()
    person.button("try it with sample data").click()
    expect(person.button("Remove the sample data")).to_be_visible()
    yield "chat-sample"


def _chat(person, chat_server):
    person.say("Remember that I keep bees")
    person.say("What should I cook tonight?")
    person.say("When is the tool shed locked?")
    yield "chat-memory-only"
    yield from _dialog(person, person.transcript.get_by_role("button", name="Allotment rules"))
    person.add_connection(chat_server.url, "encrypted", name="Laptop")
    person.add_connection(chat_server.url, "private", name="Cloud")
    person.new_chat(connection="Cloud")
    chat_server.queue(MARKDOWN_REPLY)
    person.say("What should I cook tonight?").get_by_text("Used").click()
    yield "chat-reply"
    for name in ("Sent to", "Edit reply", "Rename chat", "Commands", "Fusion"):
        yield from _dialog(person, person.page.get_by_role("button", name=name))
    chat_server.queue(Reply("The key was refused.", status=401))
    person.say("Shorter, and no bullet points")
    yield "chat-error"

    person.new_chat(connection="Laptop", incognito=True)
    person.button("Fusion").click()
    person.dialog.get_by_role("checkbox", name="Cloud").check()
    person.confirm("Use Fusion")
    person.say("Train or ferry?").locator("summary").first.click()
    yield "chat-fusion"


def _fill_other_screens(person, relay_url):
    _open(person, "workbench")
    person.button("Add a note").click()
    person.field("Title").fill("Kiln")
    person.field("Note").fill("It fires at 1220 degrees.")
    person.confirm("Save note")
    person.new_chat()
    yield from _dialog(person, person.button("Sources"))

    pets = ({"memory": f"The user keeps {pet}."} for pet in ("koi", "hens"))
    person.pick_file("memories.jsonl", as_lines(*pets))
    expect(person.button("Import")).to_be_visible()
    yield "import-preview"
    person.button("Import").click()
    expect(person.page.get_by_role("link", name="Review them now")).to_be_visible()

    _open(person, "settings/account/sync")
    yield from _dialog(person, person.button("Enter a code"))
    person.button("Switch on sync").click()
    person.field("Relay address").fill(relay_url)
    yield "dialog-sync_start"
    person.confirm("Switch on")

    _open(person, "search")
    person.page.get_by_role("searchbox").fill("cook")
    person.page.keyboard.press("Enter")
    expect(person.page.locator("#found li").first).to_be_visible()
    yield "search"


def _every_screen(person):
    _open(person, "settings/intelligence/memory")
    links = person.page.get_by_role("navigation", name="Sections").get_by_role("link")
    settings = [link.get_attribute("href").removeprefix("#/") for link in links.all()]
    for path in ("memory", "workbench", *settings):
        _open(person, path)
        yield path.replace("/", "-")
        for name in DIALOG_BUTTONS.get(path, ()):
            yield from _dialog(person, person.button(name))


def _dialogs_that_need_input(person):
    person.add_memory("The user's sister is called Ines.")
    yield from _dialog(person, person.page.locator("#about").get_by_role("button", name="Ines"))
    person.field("Select all").check()
    yield from _dialog(person, person.button("Change selected"))

    _open(person, "settings/knowledge/project")
    person.field("Prompt").fill("Which units do I use?")
    yield from _dialog(person, person.button("Copy context"))

    _open(person, "settings/account/security")
    person.button("Replace key").click()
    person.field("Passphrase").fill(PASSPHRASE)
    person.button("Replace").click()
    expect(person.button("Print")).to_be_visible()
    yield "dialog-recovery_key"
    _close_dialog(person)

    _open(person, "settings/account/backup")
    backup = person.profile.with_name("backup.age")
    download_backup(person, backup)
    person.button("Choose a backup").click()
    submit_backup(person, backup, "Preview")
    expect(person.button("Restore")).to_be_visible()
    yield "dialog-restore"
    _close_dialog(person)

    person.page.locator(".switcher").click()
    expect(person.dialog).to_be_visible()
    yield "dialog-places"
    person.button("New project").click()
    expect(person.dialog.get_by_role("textbox")).to_be_visible()
    yield "dialog-place_name"
    _close_dialog(person)
