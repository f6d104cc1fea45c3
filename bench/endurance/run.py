"""Thousands of chat turns in one tab of the real page: its memory, and how long a turn takes.

Playwright only sets the tab going, because while it is attached the tab keeps every request.
"""

import argparse
import json
import queue
import re
import statistics
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

from playwright.sync_api import Browser, sync_playwright
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route

from bench.plain_chromium import plain_chromium
from bench.speed.browser import EAGER_COLLECTION
from bench.speed.server import isolated
from bench.waits.memory import RELEASE_MS, megabytes, renderers
from keepsake.server.access import Access
from keepsake.server.app import create_app
from keepsake.server.site import site_app
from tests.support.chat_server import ChatServer
from tests.support.person import Person
from tests.support.servers import serving

_SAMPLES = 20
_FLAGS = (EAGER_COLLECTION, "--js-flags=--expose-gc", "--window-size=1360,860")
_BATCH_SECONDS = 1800
_PROMPTS_PER_FACT = 20
_SENTENCES_PER_REPLY = 4
_WORDS = re.findall(
    r"\w+",
    "garden ledger harbour violin recipe budget glacier orchard compiler lantern timetable kettle "
    "saddle mosaic pension telescope canal invoice pottery marathon archive bakery turbine atlas "
    "greenhouse passport chimney workshop sonnet ferry library vineyard schema compass bicycle",
)
_TAKE_TURNS = Path(__file__).parents[1] / "browser" / "turns.js"


@dataclass(frozen=True)
class Sample:
    turns: int
    """Prompts so far, each with its reply."""
    median_turn_ms: int
    memory_mb: int | None
    """After the page and its workers have collected their garbage."""


def _prompt(number: int) -> str:
    first, second, third = Random(number).sample(_WORDS, 3)
    if number % _PROMPTS_PER_FACT == 0:
        return f"Remember that my {first} number {number} is beside the {second}"
    return f"How would the {first} of week {number} affect my {second} and the {third}?"


def _reply(number: int) -> str:
    random = Random(-number)
    sentence = "- The **{}** comes before the {}, unless the {} is late.\n"
    return "".join(sentence.format(*random.sample(_WORDS, 3)) for _ in range(_SENTENCES_PER_REPLY))


class _Attached(Person):  # type: ignore[misc]
    """Takes up the tab of a running browser."""

    def __init__(self, browser: Browser) -> None:
        self.context = browser.contexts[0]
        self.page = self.context.pages[0]


def _set_going(address: str, model_url: str, turns: int) -> list[int]:
    """Have the tab take its turns alone. Returns the browser's `renderers`."""
    prompts = [_prompt(number + 1) for number in range(turns)]
    size = max(turns // _SAMPLES, 1)
    batches = [prompts[start : start + size] for start in range(0, turns, size)]
    with sync_playwright() as playwright:
        person: Any = _Attached(playwright.chromium.connect_over_cdp(address))
        person.create_account()
        person.add_connection(model_url, "private")
        person.new_chat(connection="Scripted")
        processes = renderers(person)
        start = f"(given) => {{ {_TAKE_TURNS.read_text()}; takeTurns(...given); }}"
        person.page.evaluate(start, [batches, "/report", RELEASE_MS])
        return processes


def _collect_everything(address: str) -> None:
    """What a browser does when memory is short: it also gives back the pages that it has spare."""
    with sync_playwright() as playwright:
        page: Any = _Attached(playwright.chromium.connect_over_cdp(address)).page
        page.wait_for_timeout(RELEASE_MS)
        for realm in (page, *page.workers):
            realm.evaluate("gc({ type: 'major', execution: 'async', flavor: 'last-resort' })")
        page.wait_for_timeout(RELEASE_MS)


def _measure(turns: int) -> Iterator[Sample]:
    """The last sample is taken twice: as the others are, and after `_collect_everything`."""
    samples: queue.Queue[Sample | str] = queue.Queue()
    replies, processes, done = map(_reply, count()), list[int](), 0

    async def report(request: Request) -> Response:
        nonlocal done
        body = await request.json()
        if "failure" in body:
            samples.put(body["failure"])
        else:
            done += len(body["times"])
            median = round(statistics.median(body["times"]))
            samples.put(Sample(done, median, megabytes(processes)))
        return Response()

    page = isolated(create_app(Access(), site=site_app()))
    routes = [Route("/report", report, methods=["POST"]), Mount("/", page)]
    with (
        serving(Starlette(routes=routes)) as origin,
        ChatServer(lambda asked: next(replies) if asked.body.get("stream") else "[]") as model,
        plain_chromium(origin, *_FLAGS) as address,
    ):
        processes += _set_going(address, model.url, turns)
        while done < turns or not samples.empty():
            sample = samples.get(timeout=_BATCH_SECONDS)
            if isinstance(sample, str):
                raise SystemExit(sample)
            yield (last := sample)
        _collect_everything(address)
        yield replace(last, memory_mb=megabytes(processes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=2000, help="prompts, each with its reply")
    samples = []
    for sample in _measure(parser.parse_args().turns):
        print(sample, flush=True)
        samples.append(asdict(sample))
    print(json.dumps({"samples": samples}))


if __name__ == "__main__":
    main()
