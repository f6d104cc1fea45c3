"""One visit to the page that does all that it offers, in an order in which each step can work."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from bench.agents.corpus import PASSPHRASE
from keepsake.ui.session import SCREENS

Values: TypeAlias = Mapping[str, str | list[str]]

_PROOF = {"current": PASSPHRASE, "passphrase": PASSPHRASE, "confirmation": PASSPHRASE}
_QUESTION = "How long does the billing cache in Dublin keep its logs?"
_SMALL_TALK = [f"And on day {day} of the trip?" for day in range(8)]
READING_SECONDS = 0.3
_TYPING_SECONDS = 3
_PRIVATE = {"level": "private"}


@dataclass(frozen=True)
class Props:
    """What the visit brings with it."""

    site_url: str
    chat_url: str
    backup: Path
    document: Path
    export: Path
    second_export: Path
    long_prompt: str


class Page(ABC):
    @abstractmethod
    def do(
        self,
        label: str,
        action: str,
        values: Values | None = None,
        *,
        until: str = "",
        file: Path | None = None,
    ) -> None:
        """Time an action with the data of its last control on the screen, and these values.

        A step with no label only prepares another.
        """

    @abstractmethod
    def control(self, action: str) -> dict[str, str]:
        """The data of the last control for an action."""

    @abstractmethod
    def rest(self, seconds: float = READING_SECONDS) -> None:
        """Take a user's time, and wait until new text has its vectors."""

    def go(self, address: str, label: str = "") -> None:
        self.do(label, "navigate", {"address": address})

    def say(self, label: str, message: str) -> None:
        self.do(label, "chat.send", {"message": message})


def visit(page: Page, props: Props) -> None:
    """The vault has just been unlocked. Little is left of it afterwards."""
    _first_steps(page)
    for path, screen in SCREENS.items():
        page.go(path, f"Open {'Settings > ' if screen.section else ''}{screen.title}")
        page.rest()
    _memory_only(page)
    _with_a_model(page, props)
    _old_chats(page)
    _memory_page(page)
    _documents(page, props)
    _files_and_tidying(page)
    _exchange(page, props)
    _places_and_settings(page, props)
    _account(page, props)
    _whole_vault(page)


def _first_steps(page: Page) -> None:
    page.do("First action after unlocking", "palette.open")
    page.do("Close a dialog", "dialog.close")
    page.say("First prompt after unlocking", _QUESTION)
    page.go("search")
    page.rest(_TYPING_SECONDS)
    page.do("First search after unlocking", "search.ask", {"query": "return value"})
    page.do("Search chats", "search.ask", {"query": "default encoding"})
    page.do("More search results", "search.more")


def _memory_only(page: Page) -> None:
    page.do("New chat", "chat.new")
    page.do("Choose a chat's level", "chat.level", {"level": "encrypted"})
    page.say("Encrypted prompt", _QUESTION)
    page.do("", "chat.new")
    page.say("Prompt to Memory only", "What is the timeout of the search worker in Paris?")
    page.say("“Remember that…”", "Remember that I keep bees")
    page.do("Undo a saved memory", "receipt.undo")
    page.say("", "Remember that I play the cello")
    page.say("“Forget…”", "Forget that I play the cello")
    page.do("Confirm Forget", "receipt.forget")
    page.say("“What do you know about me?”", "What do you know about me?")
    page.do("Lower a withheld memory", "receipt.lower")
    page.do("Skip recall", "chat.skip_recall")
    page.do("Filter the Memory panel", "panel.filter", {"category": "corrections"})
    page.do("List turns in the Memory panel", "panel.filter", {"category": "session"})
    page.do("More of the Memory panel", "panel.more")
    page.do("Remove a turn from memory", "panel.retire_turn")
    page.do("Search in the Memory panel", "panel.search", {"query": "open a file"})
    page.do("More results in the Memory panel", "panel.more_results")
    page.do("", "panel.filter", {"category": ""})


def _add_connection(page: Page, props: Props, name: str) -> str:
    fields = {"id": "", "name": name, "url": props.chat_url, "model": "scripted", **_PRIVATE}
    page.go("settings/intelligence/connections")
    page.do("Open a connection's form", "connections.open", {"id": "", "preset": ""})
    page.do("List a server's models", "connections.models", fields)
    page.do("Save a connection", "connections.save", fields)
    return page.control("connections.delete")["id"]


def _with_a_model(page: Page, props: Props) -> None:
    members = [_add_connection(page, props, name) for name in ("First", "Second")]
    page.do("", "chat.new")
    page.do("Choose a connection", "chat.connect", {"connection": members[0]})
    page.say("Prompt to a model", _QUESTION)
    page.do("Retry a reply", "chat.retry")
    page.do("Stop a reply", "chat.stop")
    page.do("Show what was sent", "receipt.sent")
    page.do("", "dialog.close")
    page.say("Correct the model's style", "Shorter, and no bullet points")
    page.do("Undo a convention", "convention.undo")
    page.say("", "No emoji, please")
    page.do("Set the Memory chip", "chat.chip", {"chip": "on"})
    page.say("Prompt with the chip On", "How often is the payroll importer backed up?")
    page.do("List all that a reply used", "receipt.list_all")
    for prompt in _SMALL_TALK:
        page.say("", prompt)
    page.say("Tenth prompt with the chip On", "Which gateway has most open bugs?")
    page.do("Open a reply's editor", "chat.edit_turn")
    page.do("Edit a reply", "chat.save_turn", {"text": "Every six hours."})
    page.do("Open Fusion", "fusion.open")
    page.do("Start Fusion", "fusion.start", {"member": members, "merger": members[0]})
    page.say("Prompt to a Fusion", "Which pipeline costs most?")
    page.do("End Fusion", "fusion.end")
    page.do("", "chat.new")
    page.say("Prompt of 2 MB", props.long_prompt)
    page.do("Show all of a long prompt", "chat.whole_turn")
    page.do("", "dialog.close")
    page.do("Enter Incognito", "chat.incognito")
    page.say("Incognito prompt", _QUESTION)

    page.go("settings/knowledge/conventions")
    convention = {"id": page.control("convention.delete")["id"]}
    page.do("Accept a convention", "convention.review", {**convention, "accepted": "true"})
    page.do("Set a convention's level", "convention.level", {**convention, "level": "encrypted"})
    page.do("Widen a convention", "convention.widen", convention)
    page.do("Ignore a convention", "convention.ignore", {**convention, "ignored": "true"})
    page.do("Delete a convention", "convention.delete", convention)
    page.go("settings/intelligence/connections")
    page.do("Delete a connection", "connections.delete")


def _old_chats(page: Page) -> None:
    page.do("More chats in the sidebar", "sidebar.more")
    page.do("Type in the palette", "palette.open", {"typed": "chat 1"})
    page.do("Open a chat of 100 turns", "palette.run", {"typed": "chat 1", "number": ""})
    page.do("Show earlier turns", "chat.earlier")
    page.do("Show later turns", "chat.later")
    page.do("Open a chat's title", "chat.ask_title")
    page.do("Rename a chat", "chat.rename", {"title": "Renamed"})
    page.do("Delete a chat", "chat.delete")


def _memory_page(page: Page) -> None:
    fields = {"importance": "5", "category": "fact", "scope": "personal", **_PRIVATE}
    page.do("Go by the palette", "palette.go", {"path": "memory"})
    page.do("Add a memory", "memory.add", {"text": "The user sails on Sundays.", **fields})
    page.do("Next page of memories", "memory.page", {"page": "1"})
    page.do("Open a memory", "memory.open")
    page.do("Edit a memory", "memory.save", {"text": "The user rows on Mondays.", **fields})
    page.do("", "memory.add", {"text": "The user lives in Porto.", **fields})
    page.do("", "memory.add", {"text": "The user lives in Ghent.", **fields})
    page.do("", "memory.filter", {"search": "Ghent"})
    page.do("", "memory.open")
    page.do("Restore an earlier memory", "memory.restore")
    page.do("", "memory.filter", {"search": "rows"})
    page.do("", "memory.open")
    page.do("Delete a memory", "memory.delete")
    page.do("Search memories", "memory.filter", {"search": "billing"})
    page.do("", "memory.select", {"id": "", "selected": "on"})
    page.do("Delete one memory in 24", "memory.delete_selected")
    page.do("", "memory.filter", {"search": ""})
    page.do("Select all memories", "memory.select", {"id": "", "selected": "on"})
    page.do("Open the bulk change", "memory.ask_changes")
    page.do("Change all memories", "memory.change_selected", {"importance": "4"})

    page.do("Flip a switch", "settings.switch", {"switch": "require_approval", "on": "on"})
    page.do("", "chat.new")
    page.do("", "chat.connect", {"connection": ""})
    for prompt in ("I am allergic to peanuts.", "I live in Lisbon.", "I have two cats."):
        page.say("", prompt)
    page.go("memory")
    page.do("Approve a memory", "memory.approve")
    page.do("Reject a memory", "memory.reject")
    page.do("", "settings.switch", {"switch": "require_approval", "on": ""})


def _documents(page: Page, props: Props) -> None:
    label = "Import a document of 12,000 words"
    page.do(label, "documents.import", _PRIVATE, file=props.document, until="Imported ")
    page.rest()
    page.do("Go to the documents", "documents.reveal")
    page.do("Pause a document", "documents.pause", {"paused": "true"})
    page.do("Set a document's level", "documents.level", {"level": "encrypted"})
    page.do("Delete a document", "documents.delete")
    page.go("workbench")
    page.do("Open a note", "workbench.open_note", {"id": ""})
    note = {"title": "Kiln", "text": "The kiln fires at 1220 degrees.", **_PRIVATE}
    page.do("Save a note", "workbench.save_note", note)
    page.do("Chat about a source", "workbench.chat")
    page.say("Prompt about a source", "How hot does the kiln fire?")
    page.do("Show a passage", "receipt.passage")
    page.do("Open a chat's sources", "workbench.ask_sources")
    page.do("Pick sources", "workbench.pick_sources")


def _files_and_tidying(page: Page) -> None:
    page.go("settings/knowledge/files")
    for name in ("USER.md", "MEMORY.md"):
        page.do("Type in a Markdown file", "files.note_edit", {"file": name})
        text = f"- The user reads {name} daily."
        page.do(
            f"Replace the text of {name}", "files.save", {"file": name, "text": text, **_PRIVATE}
        )
    page.do("Reload a Markdown file", "files.reload", {"file": "MEMORY.md"})
    page.go("settings/knowledge/tidy")
    page.do("Preview tidying", "tidy.preview", {"days": "30"})
    page.do("Choose what to tidy", "tidy.choose", {"chosen": "on"})
    page.do("More to tidy", "tidy.more")
    page.do("Tidy", "tidy.apply")
    page.do("Search the archive", "archive.search", {"search": "user"})
    page.do("More of the archive", "archive.more")
    page.do("Restore the archive", "archive.restore_all")


def _exchange(page: Page, props: Props) -> None:
    page.go("settings/knowledge/project")
    everything = {"documents": "on", "conversations": "on", "level": "encrypted"}
    page.do("Export as NDJSON", "project.export", {**everything, "format": "ndjson"})
    page.do("Export as Markdown", "project.export", {**everything, "format": "markdown"})
    page.do("Copy context", "project.copy_context", {"prompt": "Where do I row?", **_PRIVATE})
    _import(page, props.export)
    page.do("Show more of the review", "quarantine.more")
    page.do("Accept an imported memory", "quarantine.accept", {"scope": "personal"})
    page.do("Reject an imported memory", "quarantine.reject")
    page.do("Open Accept all", "quarantine.ask_all")
    page.do("Accept 100 imported memories", "quarantine.accept_all")
    _import(page, props.second_export)
    page.do("Reject 100 imported memories", "quarantine.reject_all")


def _import(page: Page, export: Path) -> None:
    page.go("settings/knowledge/import")
    page.do("Preview an import", "importing.pick", file=export, until="Into Personal")
    choices = {"kinds": "memories", **_PRIVATE}
    page.do("Import 100 memories", "importing.confirm", choices, until="Review them now")
    page.do("Dismiss an import", "importing.dismiss")
    page.go("settings/privacy/imports")


def _places_and_settings(page: Page, props: Props) -> None:
    page.do("Save seed memory", "settings.seeds", {"seeds": "We ship on Fridays.", **_PRIVATE})
    page.do("Open the gateway's form", "gateway.edit")
    page.do("Choose a gateway", "gateway.save", {"url": props.site_url})
    page.do("Use no gateway", "gateway.none")
    page.do("Use the site's gateway", "gateway.default")
    page.do("Add the sample data", "sample.add")
    page.do("Remove the sample data", "sample.remove")
    page.do("Open the switcher", "places.open")
    page.do("Open a new project's form", "places.ask_name", {"id": ""})
    page.do("Make a project", "places.save_name", {"name": "Garden"})
    page.go("settings/knowledge/project")
    page.do("Delete a project's memory", "project.delete")
    page.do("", "places.open")
    page.do("Switch project", "places.switch")
    page.do("", "places.open")
    page.do("Delete a project", "places.delete")
    page.do("", "dialog.close")


def _account(page: Page, props: Props) -> None:
    page.do("Hear of another tab's change", "tabs.changed")
    page.do("Ask for lasting storage", "session.ask_storage")
    page.do("Open a form of sync", "sync.ask", {"dialog": "sync_start"})
    page.do("Set the idle lock", "account.idle", {"minutes": "0"})
    page.do("Open the passphrase's form", "account.ask", {"dialog": "passphrase"})
    page.do("Change the passphrase", "account.passphrase", _PROOF)
    page.do("Replace the recovery key", "account.recovery_key", _PROOF)
    page.do("Stay signed in", "account.stay", _PROOF)
    page.do("Stop staying signed in", "account.stop_staying")
    page.do("Postpone the backup reminder", "backup.postpone")
    page.do("Open the backup's form", "backup.ask")
    page.do("Make a backup", "backup.make", _PROOF)
    page.do("Open the restore form", "backup.choose")
    page.do("Preview a backup", "backup.preview", _PROOF, file=props.backup)
    page.do("Restore a backup into the account", "backup.restore")


def _whole_vault(page: Page) -> None:
    page.go("memory")
    page.do("Clear all", "memory.clear_all")
    page.do("Reset an emptied profile", "profile.reset")
    page.do("Purge all chats", "chats.purge")
