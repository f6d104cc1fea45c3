"""Start-up: a warm page load to an engine that answers, beside stock Pyodide.

Ours is the real page, timed from navigation to the worker's first message. Stock Pyodide loads the
same libraries from their wheels with its own `packages` option, in a module worker, and imports
them. It imports none of Keepsake. Both use one server, one browser profile and the same caching.
"""

import json
import statistics
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from playwright.sync_api import BrowserContext, sync_playwright
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from keepsake.server.site import site_app
from tests.support.servers import serving
from tools.chromium import chromium_path
from tools.site import runtime
from tools.site.archives import read_zip, zip_of
from tools.site.publish import Folders, add_folder, publish, write_files

ROUNDS = 9
# V8 keeps compiled code only for scripts that it has already seen twice.
WARM_UP_ROUNDS = 2
LOAD_TIMEOUT_MS = 120_000

TIME_FIRST_MESSAGE = """
window.Worker = class extends Worker {
  constructor(...parameters) {
    super(...parameters);
    const note = ({ data }) => { window.answer = { data, at: performance.now() }; };
    this.addEventListener("message", note, { once: true });
  }
};
"""
STOCK_PAGE = 'new Worker(new URL("worker.js", import.meta.url), { type: "module" });'
STOCK_WORKER = f"""
import {{ loadPyodide }} from "./pyodide.mjs";
const pyodide = await loadPyodide({{ packages: {json.dumps(runtime.START_UP_WHEELS)} }});
pyodide.runPython("import jinja2, markdown_it, msgspec, numpy");
postMessage("{{}}");
"""


@dataclass(frozen=True)
class StartUp:
    start: float
    """Stock Pyodide's median over ours."""
    ours_median_ms: float
    ours_slowest_ms: float
    stock_median_ms: float
    stock_slowest_ms: float
    first_visit_bytes: int
    stock_first_visit_bytes: int


class _Metered:
    """Counts the bytes of the response bodies that an application sends."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self.sent = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def count(message: Message) -> None:
            self.sent += len(message.get("body", b""))
            await send(message)

        await self._app(scope, receive, count)


def measure_start(rounds: int = ROUNDS) -> StartUp:
    with tempfile.TemporaryDirectory() as folder, _fresh_profile() as profile:
        ours, stock = _Metered(site_app()), _Metered(_stock_site(Path(folder)))
        with serving(Starlette(routes=[Mount("/stock", stock), Mount("/", ours)])) as origin:

            def load_both() -> tuple[float, float]:
                return _load(profile, f"{origin}/"), _load(profile, f"{origin}/stock/")

            load_both()
            first_visit, stock_first_visit = ours.sent, stock.sent
            loads = [load_both() for _ in range(WARM_UP_ROUNDS + rounds)][WARM_UP_ROUNDS:]
    our_times, stock_times = zip(*loads, strict=True)
    return StartUp(
        start=round(statistics.median(stock_times) / statistics.median(our_times), 2),
        ours_median_ms=round(statistics.median(our_times)),
        ours_slowest_ms=round(max(our_times)),
        stock_median_ms=round(statistics.median(stock_times)),
        stock_slowest_ms=round(max(stock_times)),
        first_visit_bytes=first_visit,
        stock_first_visit_bytes=stock_first_visit,
    )


@contextmanager
def _fresh_profile() -> Iterator[BrowserContext]:
    """A profile on disk, because the cache of a private one is too small for either runtime."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        chromium = playwright.chromium
        with chromium.launch_persistent_context(folder, executable_path=chromium_path()) as profile:
            profile.add_init_script(TIME_FIRST_MESSAGE)
            yield profile


def _load(profile: BrowserContext, url: str) -> float:
    """Milliseconds from navigation to the worker's first message."""
    with profile.new_page() as page:
        page.goto(url)
        answer = page.wait_for_function("() => window.answer", polling=100, timeout=LOAD_TIMEOUT_MS)
        message = answer.json_value()
    if "fatal" in json.loads(message["data"]):
        raise SystemExit(f"The page did not start: {message['data']}")
    return float(message["at"])


def _stock_site(folder: Path) -> ASGIApp:
    core = (*runtime.PYODIDE_FILES, "python_stdlib.zip")
    files = {name: (runtime.PYODIDE / name).read_bytes() for name in core}
    files |= runtime.lock_file(_browser_wheels(folder))
    files |= {"page.js": STOCK_PAGE.encode(), "worker.js": STOCK_WORKER.encode()}
    assets = add_folder(folder, "stock", files)
    page = f'<!doctype html><script type="module" src="{assets}/page.js"></script>'
    publish(folder, Folders(assets, assets, assets, assets), page)
    return site_app(folder)


def _browser_wheels(folder: Path) -> list[Path]:
    """The wheels as published, but for MarkupSafe's, which loses its Linux extension."""
    native = runtime.wheel("markupsafe")
    pure = {name: data for name, data in read_zip(native).items() if not name.endswith(".so")}
    write_files(folder, {native.name: zip_of(pure)})
    wheels = map(runtime.wheel, runtime.START_UP_WHEELS)
    return [folder / path.name if path == native else path for path in wheels]


if __name__ == "__main__":
    print(json.dumps(asdict(measure_start())))
