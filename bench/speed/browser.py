"""One Chromium, with its profile on disk, in which every side of the speed benchmark runs."""

import statistics
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Page, Playwright, expect

from bench.speed import corpus as speed_corpus
from bench.speed import server
from bench.speed.server import SCRIPTS
from bench.speed.versions import CURRENT, Process, Version
from tests.support.person import Person
from tests.support.vaults import PASSPHRASE
from tools import paths
from tools.steps import fingerprint, run, step

EAGER_COLLECTION = "--enable-blink-features=ForceEagerMeasureMemory"
_PATIENCE_MS = 900_000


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

    def search(self, command: str, queries: Iterable[int]) -> list[Answer]:
        given = [self._name, command, [{"query": query} for query in queries]]
        return [Answer(**each) for each in self._page.evaluate("(all) => callEach(...all)", given)]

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
def served(version: Version) -> Iterator[Process]:
    engine = version.bench_file("speed", "engine")
    with version.running(Path(server.__file__), engine, speed_corpus.FOLDER) as process:
        yield process


@contextmanager
def person_at(playwright: Playwright, url: str, **options: str) -> Iterator[Any]:
    """In a new browser, with its profile on disk."""
    with tempfile.TemporaryDirectory(dir=paths.CACHE, ignore_cleanup_errors=True) as profile:
        person = Person(playwright, profile, url, args=["--js-flags=--expose-gc"], **options)
        try:
            person.context.set_default_timeout(_PATIENCE_MS)
            expect.set_options(timeout=_PATIENCE_MS)
            yield person
        finally:
            person.close_browser()


@contextmanager
def browser(playwright: Playwright, version: Version = CURRENT) -> Iterator[Any]:
    """A `Person` at the benchmark's page. The real page and its gateway are at that origin too."""
    with served(version) as site, person_at(playwright, f"{site.read()}/bench/") as person:
        yield person


def bundle_peers() -> None:
    packages = SCRIPTS / "node_modules"
    step(
        "Installing the other libraries",
        lambda: run(["npm", "ci", "--include=dev"], folder=SCRIPTS),
        stamp=packages / ".stamp",
        inputs=fingerprint(SCRIPTS / "package-lock.json"),
    )
    options = ["--bundle", "--format=esm", f"--outfile={packages / 'peers.js'}"]
    run(["npm", "exec", "--no", "--", "esbuild", SCRIPTS / "peers.js", *options], folder=paths.WEB)
