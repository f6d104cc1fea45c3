"""Thousands of chat turns in one tab of the real page: its memory, and how long a turn takes.

Playwright attaches only between batches of turns, because it has the tab keep every request.
"""

import argparse
import json
import queue
import re
import statistics
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

from playwright.sync_api import Playwright, sync_playwright
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route

from bench.plain_chromium import plain_chromium
from bench.speed_page import megabytes
from keepsake.server.access import Access
from keepsake.server.app import create_app
from keepsake.server.site import site_app
from tests.support.chat_server import ChatServer
from tests.support.person import Person
from tests.support.servers import serving

_SAMPLES = 10
_BATCH_SECONDS = 1800
# For collected memory to go back to the system.
_RELEASE_MS = 3000
_PROMPTS_PER_FACT = 20
_SENTENCES_PER_REPLY = 4
_WORDS = re.findall(
    r"\w+",
    "garden ledger harbour violin recipe budget glacier orchard compiler lantern timetable kettle "
    "saddle mosaic pension telescope canal invoice pottery marathon archive bakery turbine atlas "
    "greenhouse passport chimney workshop sonnet ferry library vineyard schema compass bicycle",
)
_TAKE_TURNS = Path(__file__).with_name("browser") / "turns.js"


@dataclass(frozen=True)
class Sample:
    turns: int
    """Prompts so far, each with its reply."""
    median_turn_ms: int
    cpu_ms_per_turn: int
    """Of the tab's process. Unlike the clock, it does not count other programs' work."""
    memory_mb: int | None
    """After the page and its workers have collected their garbage."""
    page_nodes: int


def _prompt(number: int) -> str:
    first, second, third = Random(number).sample(_WORDS, 3)
    if number % _PROMPTS_PER_FACT == 0:
        return f"Remember that my {first} number {number} is beside the {second}"
    return f"How would the {first} of week {number} affect my {second} and the {third}?"


def _reply(number: int) -> str:
    random = Random(-number)
    sentence = "- The **{}** comes before the {}, unless the {} is late.\n"
    return "".join(sentence.format(*random.sample(_WORDS, 3)) for _ in range(_SENTENCES_PER_REPLY))


class _Tab:
    """A tab that goes on by itself, and reports each batch of turns."""

    def __init__(self) -> None:
        self.reports: queue.Queue[dict[str, Any]] = queue.Queue()

    async def receive(self, request: Request) -> Response:
        self.reports.put(await request.json())
        return Response()

    def wait_for_times(self) -> list[float]:
        report = self.reports.get(timeout=_BATCH_SECONDS)
        if report["failure"]:
            raise SystemExit(report["failure"])
        return list(report["times"])


class _Attached(Person):  # type: ignore[misc]
    """Takes up the tab of a running browser. Closing leaves both as they are."""

    def __init__(self, playwright: Playwright, address: str) -> None:
        self._browser = playwright.chromium.connect_over_cdp(address)
        self.context = self._browser.contexts[0]
        self.page = self.context.pages[0]

    def close(self) -> None:
        self._browser.close()


def _cpu_ms(person: Any) -> float:
    devtools = person.context.browser.new_browser_cdp_session()
    processes = devtools.send("SystemInfo.getProcessInfo")["processInfo"]
    devtools.detach()
    return 1000 * float(sum(each["cpuTime"] for each in processes if each["type"] == "renderer"))


def _sample(person: Any, turns: int, milliseconds: list[float], cpu_before: float) -> Sample:
    person.wait_for_vectors()
    cpu_ms = round((_cpu_ms(person) - cpu_before) / len(milliseconds))
    for realm in (person.page, *person.page.workers):
        realm.evaluate("gc({ type: 'major', execution: 'async', flavor: 'last-resort' })")
    person.page.wait_for_timeout(_RELEASE_MS)
    devtools = person.context.new_cdp_session(person.page)
    nodes = devtools.send("Memory.getDOMCounters")["nodes"]
    devtools.detach()
    return Sample(turns, round(statistics.median(milliseconds)), cpu_ms, megabytes(person), nodes)


def _measure(turns: int, *, new_chats: bool) -> Iterator[Sample]:
    tab, replies, size = _Tab(), map(_reply, count()), max(turns // _SAMPLES, 1)
    page = create_app(Access(), site=site_app())
    routes = [Route("/report", tab.receive, methods=["POST"]), Mount("/", page)]
    with (
        serving(Starlette(routes=routes)) as origin,
        ChatServer(lambda asked: next(replies) if asked.body.get("stream") else "[]") as server,
        plain_chromium(origin, "--js-flags=--expose-gc", "--window-size=1360,860") as address,
        sync_playwright() as playwright,
    ):
        person: Any = _Attached(playwright, address)
        person.create_account()
        person.add_connection(server.url, "private")
        person.page.evaluate(f"() => {{ {_TAKE_TURNS.read_text()} }}")
        for done in range(0, turns, size):
            if new_chats or not done:
                person.new_chat(connection="Scripted")
            prompts = [_prompt(done + number + 1) for number in range(size)]
            cpu_before = _cpu_ms(person)
            person.page.evaluate("(prompts) => void takeTurns(prompts, '/report')", prompts)
            person.close()
            milliseconds = tab.wait_for_times()
            person = _Attached(playwright, address)
            yield _sample(person, done + size, milliseconds, cpu_before)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=2000, help="prompts, each with its reply")
    parser.add_argument("--new-chats", action="store_true", help="start a chat for each sample")
    options = parser.parse_args()
    samples = []
    for sample in _measure(options.turns, new_chats=options.new_chats):
        print(sample, flush=True)
        samples.append(asdict(sample))
    print(json.dumps({"new_chats": options.new_chats, "samples": samples}))


if __name__ == "__main__":
    main()
