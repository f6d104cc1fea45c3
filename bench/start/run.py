"""Start-up: a warm page load to an engine that answers, beside stock Pyodide.

Ours is the real page, timed from navigation to the worker's answer to its first event. Stock
Pyodide loads the same libraries from their wheels, in a module worker, and imports them. It imports
none of Keepsake. They take turns in one tab, from one server, with the same compression and
headers. Ours also keeps its large files unpacked, as it does for every visitor (web/stored.js).
"""

import json
import queue
import statistics
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.types import ASGIApp

from bench.plain_chromium import plain_chromium
from bench.speed.server import Metered
from keepsake.server.site import CACHE_FOREVER, SECURITY_HEADERS, site_app
from keepsake.server.site_files import SITE_FOLDER, write_files
from tests.support.servers import serving
from tools.site import runtime
from tools.site.archives import read_zip, zip_of
from tools.site.interpreter import PYODIDE
from tools.site.publish import Folders, add_folder, publish
from tools.steps import say

ROUNDS = 9
# The first visit fills the cache, and V8 keeps compiled code only for scripts that it sees again.
WARM_UP_ROUNDS = 2
LOAD_SECONDS = 45

STOPWATCH = """
const SETTLE_MS = 500;
window.Worker = class extends Worker {
  constructor(...parameters) {
    super(...parameters);
    this.addEventListener("message", ({ data }) => {
      const result = new URLSearchParams({ ms: performance.now(), ...JSON.parse(data) });
      setTimeout(() => location.replace(`/next?${result}`), SETTLE_MS);
    }, { once: true });
    this.addEventListener("error", ({ message }) => {
      const result = new URLSearchParams({ fatal: message ?? "A worker did not load." });
      location.replace(`/next?${result}`);
    });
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


class _Tab:
    """Sends the browser to one page after another. Each reports back, and waits for the next."""

    def __init__(self) -> None:
        self._paths: queue.Queue[str] = queue.Queue()
        self._results: queue.Queue[dict[str, str]] = queue.Queue()

    def load(self, path: str) -> float:
        """Milliseconds from navigation to the worker's first message."""
        self._paths.put(path)
        try:
            result = self._results.get(timeout=LOAD_SECONDS)
        except queue.Empty:
            raise TimeoutError(f"The page at {path} did not report.") from None
        if failure := result.get("fatal") or result.get("error"):
            raise SystemExit(f"The page did not start: {failure}")
        return float(result["ms"])

    async def next_page(self, request: Request) -> Response:
        if request.query_params:
            self._results.put(dict(request.query_params))
        path = await run_in_threadpool(self._paths.get)
        # A redirect would count this wait as part of the next page's navigation.
        return HTMLResponse(f'<meta http-equiv="refresh" content="0; url={path}">')

    @contextmanager
    def opened(self, origin: str) -> Iterator[None]:
        with plain_chromium(f"{origin}/next"):
            try:
                yield
            finally:
                self._paths.put("about:blank")


def measure_start(rounds: int = ROUNDS) -> StartUp:
    try:
        return _measure(rounds)
    except TimeoutError as stall:
        # A load of stock Pyodide has been seen to hang, about once in a hundred.
        say(f"{stall} Starting again, in a new browser...")
        return _measure(rounds)


def _measure(rounds: int) -> StartUp:
    tab = _Tab()
    with tempfile.TemporaryDirectory() as folder:
        _build_stock_site(Path(folder))
        ours, stock = Metered(_timed_site(SITE_FOLDER)), Metered(_timed_site(Path(folder)))
        routes = [Route("/next", tab.next_page), Mount("/stock", stock), Mount("/", ours)]
        with serving(Starlette(routes=routes)) as origin, tab.opened(origin):
            loads = [(tab.load("/"), tab.load("/stock/"))]
            first_visit, stock_first_visit = ours.sent, stock.sent
            while len(loads) < WARM_UP_ROUNDS + rounds:
                loads.append((tab.load("/"), tab.load("/stock/")))
    our_times, stock_times = zip(*loads[WARM_UP_ROUNDS:], strict=True)
    return StartUp(
        start=round(statistics.median(stock_times) / statistics.median(our_times), 2),
        ours_median_ms=round(statistics.median(our_times)),
        ours_slowest_ms=round(max(our_times)),
        stock_median_ms=round(statistics.median(stock_times)),
        stock_slowest_ms=round(max(stock_times)),
        first_visit_bytes=first_visit,
        stock_first_visit_bytes=stock_first_visit,
    )


def _timed_site(folder: Path) -> ASGIApp:
    """A site whose page has the stopwatch in front of its own script."""
    page = (folder / "index.html").read_text(encoding="utf-8")
    timed = page.replace("<script", '<script src="stopwatch.js"></script><script', 1)
    script = Response(STOPWATCH, 200, {"Cache-Control": CACHE_FOREVER}, "text/javascript")
    routes: list[BaseRoute] = [
        Route("/", HTMLResponse(timed, headers=SECURITY_HEADERS)),
        Route("/stopwatch.js", script),
        Mount("/", site_app(folder)),
    ]
    return Starlette(routes=routes)


def _build_stock_site(folder: Path) -> None:
    core = (*runtime.PYODIDE_FILES, "python_stdlib.zip")
    files = {name: (PYODIDE / name).read_bytes() for name in core}
    files |= runtime.lock_file(_browser_wheels(folder))
    files |= {"page.js": STOCK_PAGE.encode(), "worker.js": STOCK_WORKER.encode()}
    assets = add_folder(folder, "stock", files)
    page = f'<!doctype html><script type="module" src="{assets}/page.js"></script>'
    publish(folder, Folders(*[assets] * 5), page)


def _browser_wheels(folder: Path) -> list[Path]:
    """The wheels as published, but for MarkupSafe's, which loses its Linux extension."""
    native = runtime.wheel("markupsafe")
    pure = {name: data for name, data in read_zip(native).items() if not name.endswith(".so")}
    write_files(folder, {native.name: zip_of(pure)})
    wheels = map(runtime.wheel, runtime.START_UP_WHEELS)
    return [folder / path.name if path == native else path for path in wheels]


if __name__ == "__main__":
    print(json.dumps(asdict(measure_start())))
