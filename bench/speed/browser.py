"""One Chromium, with its profile on disk, in which every side of the speed benchmark runs."""

import statistics
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Page, sync_playwright
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.responses import FileResponse, HTMLResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bench.speed import corpus as speed_corpus
from keepsake.server.access import Access
from keepsake.server.app import create_app
from keepsake.server.site import SECURITY_HEADERS, site_app
from tests.support.person import Person
from tests.support.servers import serving
from tests.support.vaults import PASSPHRASE
from tools import paths
from tools.steps import fingerprint, run, step

SCRIPTS = Path(__file__).parents[1] / "browser"
EAGER_COLLECTION = "--enable-blink-features=ForceEagerMeasureMemory"
_PEERS = speed_corpus.FOLDER / "peers.js"
_DRIVER = '<!doctype html><title>Speed</title><script src="driver.js"></script>'
# Browsers give fine timers only to a page that is isolated.
_ISOLATION = {**SECURITY_HEADERS, "Cross-Origin-Embedder-Policy": "require-corp"}


@dataclass(frozen=True)
class Timing:
    median_ms: float
    p95_ms: float

    @classmethod
    def of(cls, milliseconds: Sequence[float]) -> "Timing":
        p95 = float(np.percentile(milliseconds, 95, method="higher"))
        return cls(round(statistics.median(milliseconds), 2), round(p95, 2))


@dataclass(frozen=True)
class Answer:
    ms: float
    value: Any


class Worker:
    """A new worker, which has run nothing yet, in place of any other of its name."""

    def __init__(self, page: Page, name: str, script: str) -> None:
        self._page = page
        self._name = name
        page.evaluate("(given) => startWorker(...given)", [name, script])

    def call(self, command: str, **values: object) -> Answer:
        return Answer(
            **self._page.evaluate("(each) => call(...each)", [self._name, command, values])
        )

    def search(self, command: str, queries: Iterable[int]) -> list[float]:
        """The milliseconds that each query takes."""
        given = [self._name, command, [{"query": query} for query in queries]]
        return [each["ms"] for each in self._page.evaluate("(all) => callEach(...all)", given)]

    def stop(self) -> None:
        self._page.evaluate("(name) => stopWorker(name)", self._name)


def our_worker(page: Page) -> Worker:
    return Worker(page, "keepsake", "keepsake.js")


def our_empty_vault(page: Page, account: str) -> Worker:
    """A worker that holds the chunks, and has a new vault open."""
    worker = our_worker(page)
    worker.call("download_chunks")
    worker.call("create", account=account, passphrase=PASSPHRASE)
    return worker


@contextmanager
def browser() -> Iterator[Any]:
    """A `Person` at the benchmark's page. The real page and its gateway are at that origin too."""
    _bundle_peers()
    with (
        serving(isolated(create_app(Access(), site=_site()))) as origin,
        sync_playwright() as playwright,
        tempfile.TemporaryDirectory(dir=paths.CACHE, ignore_cleanup_errors=True) as profile,
    ):
        person = Person(
            playwright,
            profile,
            f"{origin}/bench/",
            args=[EAGER_COLLECTION],
            service_workers="block",
        )
        try:
            yield person
        finally:
            person.close_browser()


def _bundle_peers() -> None:
    step(
        "Installing Orama and MiniSearch",
        lambda: run(["npm", "ci", "--include=dev"], folder=SCRIPTS),
        stamp=SCRIPTS / "node_modules" / ".stamp",
        inputs=fingerprint(SCRIPTS / "package-lock.json"),
    )
    options = ["--bundle", "--format=esm", f"--outfile={_PEERS}"]
    run(["npm", "exec", "--no", "--", "esbuild", SCRIPTS / "peers.js", *options], folder=paths.WEB)


def _site() -> ASGIApp:
    own = [
        Route("/", HTMLResponse(_DRIVER)),
        Route("/peers.js", FileResponse(_PEERS)),
        Route("/speed_engine.py", FileResponse(SCRIPTS.with_name("speed_engine.py"))),
        Mount("/corpus", StaticFiles(directory=speed_corpus.FOLDER)),
        Mount("/", StaticFiles(directory=SCRIPTS)),
    ]
    return Starlette(routes=[Mount("/bench", routes=own), Mount("/", site_app())])


def isolated(app: ASGIApp) -> ASGIApp:
    async def isolating(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_ISOLATION)
            await send(message)

        await app(scope, receive, with_headers)

    return isolating
