"""The real page in Chromium, as the visit in `actions_script` drives it."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

from bench.actions.script import READING_SECONDS, Page, Props, Values, visit
from bench.actions.vault import FULL, document
from bench.agents.corpus import PASSPHRASE
from bench.speed import corpus as speed_corpus
from bench.speed.server import SCRIPTS
from keepsake.server.access import Access
from keepsake.server.app import create_app
from keepsake.server.site import site_app
from tests.support.chat_server import ChatServer
from tests.support.person import Person
from tests.support.servers import serving

_POLLING_MS = 100
_LONG_PROMPT_CHARACTERS = 1_990_000
_MEMORIES_IN_AN_EXPORT = 100
_PATIENCE_MS = 300_000


class TimedPage(Page):
    def __init__(self, person: Any) -> None:
        self._person = person
        self.times: dict[str, float] = {}
        """By label. Of steps that share one, the slowest."""
        self.actions: set[str] = set()

    def do(
        self,
        label: str,
        action: str,
        values: Values | None = None,
        *,
        until: str = "",
        file: Path | None = None,
    ) -> None:
        tab = self._person.page
        if file:
            tab.locator("#bench-file").set_input_files(file)
        given = {**self.control(action), **(values or {})}
        listed = {name: each if isinstance(each, list) else [each] for name, each in given.items()}
        step = {"action": action, "values": listed, "until": until, "withFile": bool(file)}
        outcome = tab.evaluate("(step) => timeAction(step)", step)
        if outcome["error"]:
            raise SystemExit(f"{action} failed: {outcome['error']}")
        if label:
            self.times[label] = max(outcome["ms"], self.times.get(label, 0))
        self.actions.update(tab.evaluate("timedActions.splice(0).map((each) => each.action)"))

    def control(self, action: str) -> dict[str, str]:
        return dict(self._person.page.evaluate("(action) => dataOfControl(action)", action))

    def rest(self, seconds: float = READING_SECONDS) -> None:
        self._person.page.wait_for_timeout(seconds * 1000)
        self._person.wait_for_vectors()
        self.do("", "toast.dismiss")

    def load(self) -> None:
        """A new worker, which has started and holds no vault."""
        self._person.page.reload()
        self._person.page.wait_for_function("() => timedActions.length", polling=_POLLING_MS)


def time_page(backup: Path) -> TimedPage:
    account = {"name": "Ada", "passphrase": PASSPHRASE, "address": "chat"}
    with _person() as person, ChatServer() as server:
        page = TimedPage(person)
        page.load()
        page.do("Make an account from a backup", "signin.restore", account, file=backup)
        page.do("Enter the new account", "signin.continue")
        page.load()
        page.do("Unlock", "signin.unlock", account)
        visit(page, props(backup, person.url, server.url))
        return page


def props(backup: Path, site_url: str, chat_url: str) -> Props:
    """The files are written beside the backup."""
    chunks = speed_corpus.chunks().texts
    text_file = backup.with_name("Handbook.txt")
    text_file.write_bytes(document(chunks, FULL.documents))
    exports = [_export(backup.with_name(f"{thing}.jsonl")) for thing in ("stamp", "coin")]
    long_prompt = "\n".join(chunks)[:_LONG_PROMPT_CHARACTERS]
    return Props(site_url, chat_url, backup, text_file, exports[0], exports[1], long_prompt)


def _export(path: Path) -> Path:
    texts = (f"The user owns {path.stem} number {n}." for n in range(_MEMORIES_IN_AN_EXPORT))
    path.write_text("\n".join(json.dumps({"memory": text}) for text in texts), encoding="utf-8")
    return path


@contextmanager
def _person() -> Iterator[Any]:
    with (
        serving(create_app(Access(), site=site_app())) as origin,
        sync_playwright() as playwright,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
    ):
        person = Person(playwright, profile, origin)
        try:
            person.context.set_default_timeout(_PATIENCE_MS)
            for script in ("stopwatch.js", "actions.js"):
                person.page.add_init_script(path=SCRIPTS / script)
            yield person
        finally:
            person.close_browser()
