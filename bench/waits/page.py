"""What people wait for on the real page. Each measure prepares a vault, then yields its rounds."""

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import expect

from bench.agents import corpus as agents_corpus
from bench.exchange.run import CONVERSATIONS, write_chatgpt_export
from bench.speed import corpus as speed_corpus
from bench.speed.browser import Worker, browser, our_empty_vault, our_worker, person_at, served
from bench.speed.server import SCRIPTS
from bench.waits import native
from bench.waits.memory import megabytes_after_collection
from bench.waits.side import Rounds, Side
from tests.support.backups import submit_backup
from tests.support.chat_server import ChatServer
from tests.support.vaults import PASSPHRASE

_ACCOUNT = "Ada"
_TURNS = 250_000
_TURNS_IN_A_COMMIT = 5_000
_TYPING_MS = 500
_HOLD_SERVICE_WORKER = """{
  const register = navigator.serviceWorker.register.bind(navigator.serviceWorker);
  const released = new Promise((resolve) => (window.releaseServiceWorker = resolve));
  navigator.serviceWorker.register = (url) => released.then(() => register(url));
}"""
_UNLOCK_AT_ONCE = """addEventListener("DOMContentLoaded", () => {
  const form = document.querySelector("#signin form");
  form.elements.passphrase.value = %s;
  form.requestSubmit();
})"""
_UNLOCK_TIMES = """() => {
  const [start, unlock] = ["start", "signin.unlock"].map((action) => {
    const timed = timedActions.find((each) => each.action === action);
    return timed && timed.sentAt + timed.ms - performance.timeOrigin;
  });
  return unlock && { ms: unlock, start_ms: start };
}"""


def send(side: Side) -> Rounds:
    """From Send in a new chat until its model's server has the request."""
    # By the last message, since a chat that is left asks the model what to learn from it.
    arrivals: dict[str, float] = {}
    with browser(side.playwright, side.version) as person, ChatServer() as server:
        worker = our_empty_vault(person.page, _ACCOUNT)
        _add_documents(side, worker)
        _sign_in(person)
        server.script = lambda request: arrivals.update(
            {request.messages[-1]["content"]: time.time() * 1000}
        )
        person.add_connection(server.url, "private")
        for prompt in _queries():
            person.new_chat(connection="Scripted")
            person.field("Message").fill(prompt)
            person.page.wait_for_timeout(_TYPING_MS)
            sent = _timed(person, "chat.send", person.button("Send").click)
            expect(person.transcript.locator("article.reply")).to_contain_text("scripted reply")
            wait = arrivals[prompt] - sent["sentAt"]
            person.wait_for_vectors()
            yield {"ms": wait}


def add(side: Side) -> Rounds:
    """From Add memory until the list is drawn with it."""
    with browser(side.playwright, side.version) as person:
        our_empty_vault(person.page, _ACCOUNT).call("add_memories")
        _sign_in(person)
        person.visit("memory")
        for number, query in enumerate(_queries()):
            person.field("Add a memory").fill(f"The user keeps {query} in drawer {number}.")
            person.page.wait_for_timeout(_TYPING_MS)
            added = _timed(person, "memory.add", person.button("Add memory").click)
            expect(person.memory_row(f"in drawer {number}.")).to_be_visible()
            person.wait_for_vectors()
            yield {"ms": added["ms"]}


def restore(side: Side) -> Rounds:
    """From Restore until the new account is ready. The backup is the version's own."""
    with tempfile.TemporaryDirectory() as folder, served(side.version) as site:
        backup, origin = Path(folder, "vault.age"), site.read()
        native.run(side, "backup", side.version.bench_file("actions", "vault"), backup, side.scale)
        while True:
            with person_at(side.playwright, f"{origin}/bench/") as person:
                _open_page(person, "restore")
                person.field("Name").fill(_ACCOUNT)
                # A refusal shows that Python has started, which is not what is timed here.
                submit_backup(person, Path(__file__), "Restore")
                expect(person.page.get_by_role("alert")).not_to_be_empty()
                submit = partial(submit_backup, person, backup, "Restore", agents_corpus.PASSPHRASE)
                restored = _timed(person, "signin.restore", submit)
                expect(person.button("Continue")).to_be_visible()
            yield {"ms": restored["ms"]}


def history(side: Side) -> Rounds:
    """The first search after unlocking, which loads the history, and a later one."""
    count = -(-side.scaled(_TURNS) // _TURNS_IN_A_COMMIT) * _TURNS_IN_A_COMMIT
    with browser(side.playwright, side.version) as person:
        our_empty_vault(person.page, _ACCOUNT).call("add_turns", count=count)
        for query in range(0, speed_corpus.QUERIES, 2):
            worker = our_worker(person.page)
            worker.call("unlock", account=_ACCOUNT, passphrase=PASSPHRASE)
            first, second = worker.search("search_sessions", [query, query + 1])
            worker.stop()
            if not first.value:
                raise SystemExit("The search found nothing.")
            yield {"ms": first.ms, "second_ms": second.ms}


def memory(side: Side) -> Rounds:
    """The tab's memory after importing a ChatGPT export and searching it."""
    with tempfile.TemporaryDirectory() as folder, served(side.version) as site:
        export, origin = Path(folder, "chatgpt.zip"), site.read()
        write_chatgpt_export(export, side.scaled(CONVERSATIONS))
        while True:
            with person_at(side.playwright, origin) as person:
                person.create_account()
                empty = megabytes_after_collection(person)
                person.visit("settings/knowledge/import")
                person.field("Choose exports").set_input_files(export)
                person.button("Import").click()
                person.button("Dismiss").wait_for()
                person.new_chat()
                # Any reply will do: version 0.1.0 searches the history but misses this turn.
                person.say("What did I ask about the quince?")
                full = megabytes_after_collection(person)
            yield {"mb": full or 0, "empty_vault_mb": empty or 0}


def download(side: Side) -> Rounds:
    """A first visit's bytes: until the engine answers, a first reply, and the copy for offline."""
    while True:
        with served(side.version) as site:
            page, sent = f"{site.read()}/bench/", [int(site.ask(""))]
            with person_at(side.playwright, page, service_workers="allow") as person:
                # Held back, so that the offline copy is counted apart however slow the machine is.
                person.page.add_init_script(_HOLD_SERVICE_WORKER)
                _open_page(person, "")
                person.page.wait_for_function("() => timedActions.length", polling=100)
                sent.append(int(site.ask("")))
                person.create_account()
                person.say("I keep bees on the roof.")
                sent.append(int(site.ask("")))
                person.page.evaluate("releaseServiceWorker()")
                person.visit("settings/account/backup")
                person.page.get_by_text("Ready: Keepsake starts").wait_for()
                sent.append(int(site.ask("")))
        names = ("mb", "to_first_reply_mb", "with_offline_copy_mb")
        yield {name: (total - sent[0]) / 1e6 for name, total in zip(names, sent[1:], strict=True)}


def unlock(side: Side) -> Rounds:
    """From a warm navigation until the chat is drawn, with the passphrase entered at once."""
    with browser(side.playwright, side.version) as person:
        _open_page(person, "")
        person.create_account(_ACCOUNT)
        person.page.add_init_script(_UNLOCK_AT_ONCE % json.dumps(PASSPHRASE))
        while True:
            person.page.reload()
            expect(person.field("Message")).to_be_visible()
            yield dict(person.page.wait_for_function(_UNLOCK_TIMES, polling=250).json_value())


def _queries() -> Iterator[str]:
    return iter(speed_corpus.queries(speed_corpus.chunks()).texts)


def _add_documents(side: Side, worker: Worker) -> None:
    # Version 0.1.0 takes two steps.
    if "prepare_documents" in side.version.bench_file("speed", "engine").read_text():
        worker.call("prepare_documents")
    worker.call("index")


def _open_page(person: Any, address: str) -> None:
    person.page.add_init_script(path=SCRIPTS / "stopwatch.js")
    person.page.goto(f"{person.url.removesuffix('bench/')}#/{address}")


def _sign_in(person: Any) -> None:
    """In a new browser, whose processes hold nothing of the preparation."""
    person.restart_browser()
    _open_page(person, "unlock")
    person.unlock(_ACCOUNT)


def _timed(person: Any, action: str, act: Callable[[], object]) -> dict[str, float]:
    """What stopwatch.js records of the action that `act` sets off."""
    person.page.evaluate("timedActions.length = 0")
    act()
    found = "(action) => timedActions.find((each) => each.action === action)"
    return dict(person.page.wait_for_function(found, arg=action, polling=250).json_value())
