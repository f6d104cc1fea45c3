"""The real page over a large vault: how long its actions take, and how much memory it holds."""

import re
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import expect

from bench.speed.browser import SCRIPTS, Timing, our_empty_vault
from bench.speed.peers import DOCUMENTS_ACCOUNT
from tests.support.chat_server import ChatServer

_MEMORIES_ACCOUNT = "Memories"
_REPEATS = 10
_PROMPTS = 20
_MEGABYTE = 1_000_000
RELEASE_MS = 5_000
"""The allocator gives freed pages back to the system only after a pause."""


@dataclass(frozen=True)
class Footprint:
    before_collection_mb: int | None
    mb: int | None


@dataclass(frozen=True)
class PageFigures:
    send_to_request: Timing
    memory_with_documents: Footprint
    memory_with_memories: Footprint
    memory_page: dict[str, Timing]


def measure_page(person: Any, queries: list[str]) -> PageFigures:
    """The vault of documents must have been made already."""
    worker = our_empty_vault(person.page, _MEMORIES_ACCOUNT)
    worker.call("add_memories")

    _sign_in(person, DOCUMENTS_ACCOUNT)
    sending = _send_to_request(person, queries[: _PROMPTS + 1])
    with_documents = _footprint(person)

    _sign_in(person, _MEMORIES_ACCOUNT)
    actions = _memory_page(person, queries[:_REPEATS])
    with_memories = _footprint(person)
    return PageFigures(sending, with_documents, with_memories, actions)


def _sign_in(person: Any, account: str) -> None:
    """In a new browser, whose processes hold nothing of the other measures."""
    person.restart_browser()
    person.page.add_init_script(path=SCRIPTS / "stopwatch.js")
    person.page.goto(person.url.removesuffix("bench/") + "#/unlock")
    person.unlock(account)


def _footprint(person: Any) -> Footprint:
    processes = renderers(person)
    before = megabytes(processes)
    # This collects the garbage of the page and its workers. Its own figure leaves out WebAssembly.
    person.page.evaluate("performance.measureUserAgentSpecificMemory()")
    person.page.wait_for_timeout(RELEASE_MS)
    return Footprint(before, megabytes(processes))


def renderers(person: Any) -> list[int]:
    """The ids of the processes that run tabs and their workers."""
    devtools = person.context.browser.new_browser_cdp_session()
    processes = devtools.send("SystemInfo.getProcessInfo")["processInfo"]
    return [each["id"] for each in processes if each["type"] == "renderer"]


def megabytes(processes: list[int]) -> int | None:
    """The private memory of the largest. Only Linux tells it."""
    files = [Path(f"/proc/{each}/status") for each in processes]
    statuses = "".join(file.read_text() for file in files if file.exists())
    kibibytes = map(int, re.findall(r"RssAnon:\s*(\d+)", statuses))
    return max((size * 1024 // _MEGABYTE for size in kibibytes), default=None)


def _timed(person: Any, action: str, act: Callable[[], object]) -> dict[str, float]:
    """What stopwatch.js records of the action that `act` sets off."""
    person.page.evaluate("timedActions.length = 0")
    act()
    found = "(action) => timedActions.find((each) => each.action === action)"
    return dict(person.page.wait_for_function(found, arg=action, polling=250).json_value())


def _send_to_request(person: Any, prompts: list[str]) -> Timing:
    """From Send in a new chat until its model's server has the request. The first warms up."""
    arrivals: list[float] = []
    waits = []
    with ChatServer() as server:
        server.script = lambda _: arrivals.append(time.time() * 1000)
        person.add_connection(server.url, "private")
        for prompt in prompts:
            person.new_chat(connection="Scripted")
            arrivals.clear()
            sent = _timed(person, "chat.send", partial(person.send, prompt))
            expect(person.transcript.locator("article.reply")).to_contain_text("scripted reply")
            waits.append(arrivals[0] - sent["sentAt"])
            person.wait_for_vectors()
    return Timing.of(waits[1:])


def _memory_page(person: Any, queries: list[str]) -> dict[str, Timing]:
    times = defaultdict(list)
    search, level = person.field("Search memories"), person.field("Filter by level")
    first_row = person.page.locator("#memories > li.reveals").first

    def record(name: str, action: str, act: Callable[[], object]) -> None:
        times[name].append(_timed(person, action, act)["ms"])

    for number, query in enumerate(queries):
        _timed(person, "navigate", partial(person.visit, "settings"))
        record("open", "navigate", partial(person.visit, "memory"))
        record("next_page", "memory.page", person.button("Next").click)
        record("search", "memory.filter", partial(search.fill, " ".join(query.split()[:2])))
        record("search", "memory.filter", partial(search.fill, query))
        record("clear_search", "memory.filter", partial(search.fill, ""))
        record("filter", "memory.filter", partial(level.select_option, "private"))
        record("filter", "memory.filter", partial(level.select_option, ""))
        for _ in range(2):
            record("select", "memory.select", first_row.get_by_role("checkbox").click)
        person.field("Add a memory").fill(f"The user keeps {query} in drawer {number}.")
        record("add", "memory.add", person.button("Add memory").click)
        person.wait_for_vectors()
    return {name: Timing.of(each) for name, each in times.items()}
