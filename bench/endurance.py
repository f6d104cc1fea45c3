"""Thousands of chat turns in one tab of the real page: its memory, and how long a turn takes."""

import argparse
import json
import re
import statistics
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

from playwright.sync_api import sync_playwright

from bench.speed_page import megabytes
from keepsake.server.access import Access
from keepsake.server.app import create_app
from keepsake.server.site import site_app
from tests.support.chat_server import ChatServer, Request
from tests.support.person import Person
from tests.support.servers import serving
from tools import paths

_SAMPLES = 20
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
# Playwright's own round trips would take longer than the turns that they time.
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


@contextmanager
def _chatting() -> Iterator[Any]:
    """Someone with a new account, and a connection to a model that answers at once."""
    replies = map(_reply, count())

    def script(request: Request) -> str:
        return next(replies) if request.body.get("stream") else "[]"

    with (
        serving(create_app(Access(), site=site_app())) as origin,
        ChatServer(script) as server,
        sync_playwright() as playwright,
        tempfile.TemporaryDirectory(dir=paths.CACHE, ignore_cleanup_errors=True) as profile,
    ):
        person = Person(playwright, profile, origin, args=["--js-flags=--expose-gc"])
        try:
            person.create_account(stay=True)
            person.add_connection(server.url, "private")
            yield person
        finally:
            person.close_browser()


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


def _measure(person: Any, turns: int, per_chat: int) -> Iterator[Sample]:
    take_turn = f"(prompt) => {{ {_TAKE_TURNS.read_text()}; return takeTurn(prompt); }}"
    milliseconds: list[float] = []
    cpu_before = _cpu_ms(person)
    for number in range(1, turns + 1):
        if (number - 1) % per_chat == 0:
            person.new_chat(connection="Scripted")
        milliseconds.append(person.page.evaluate(take_turn, _prompt(number)))
        if number % max(turns // _SAMPLES, 1) == 0:
            yield _sample(person, number, milliseconds, cpu_before)
            milliseconds, cpu_before = [], _cpu_ms(person)
    if person.problems:
        raise SystemExit(f"The page reported problems: {person.problems}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=2000, help="prompts, each with its reply")
    parser.add_argument("--per-chat", type=int, help="start a new chat after this many")
    options = parser.parse_args()
    samples = []
    with _chatting() as person:
        for sample in _measure(person, options.turns, options.per_chat or options.turns):
            print(sample, flush=True)
            samples.append(asdict(sample))
    print(json.dumps({"per_chat": options.per_chat, "samples": samples}))


if __name__ == "__main__":
    main()
