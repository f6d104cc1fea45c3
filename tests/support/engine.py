"""Runs Python snippets inside the real built runtime, in Chromium, under the real headers.

    with serve_site() as url:
        engine = Engine(browser.new_page(), url)
        assert engine.run("import sys; sys.platform") == "emscripten"

The shipped worker has no hook for this. A worker of the tests' own imports the same boot module.
"""

import json
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Page
from starlette.applications import Starlette
from starlette.responses import FileResponse, HTMLResponse
from starlette.routing import BaseRoute, Mount, Route
from starlette.types import ASGIApp

from keepsake.server.site import SECURITY_HEADERS, site_app
from tests.support.servers import serving

WORKER = Path(__file__).with_name("engine-worker.js")
SNIPPET_SECONDS = 60

START_WORKER = """() => {
  const worker = new Worker("engine-worker.js", { type: "module" });
  window.ask = (request) => new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("The snippet did not finish.")), request.seconds * 1000);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => resolve(data);
    worker.onerror = (event) => reject(new Error(event.message));
    worker.postMessage(request, [port2]);
  });
}"""


class SnippetError(Exception):
    """The snippet raised. The message holds its traceback."""


class Engine:
    """One worker with Python in it. Names that a snippet defines stay for later ones."""

    def __init__(self, page: Page, site_url: str, *, seconds: float = SNIPPET_SECONDS) -> None:
        self._seconds = seconds
        self.page = page
        page.goto(f"{site_url}engine.html")
        page.evaluate(START_WORKER)

    def run(self, code: str, **variables: object) -> Any:
        """Return the last expression's value. It and `variables` travel as JSON; `await` works."""
        request = {
            "code": textwrap.dedent(code),
            "variables": json.dumps(variables),
            "seconds": self._seconds,
        }
        answer = self.page.evaluate("(request) => ask(request)", request)
        if "failure" in answer:
            raise SnippetError(answer["failure"])
        return json.loads(answer["value"])


def engine_app(routes: Sequence[BaseRoute] = ()) -> ASGIApp:
    """The site, with the engine's page and worker and any other routes in front of it."""
    page = HTMLResponse("<!doctype html><title>Engine</title>", headers=SECURITY_HEADERS)
    worker = FileResponse(WORKER, media_type="text/javascript", headers=SECURITY_HEADERS)
    own = [Route("/engine.html", page), Route("/engine-worker.js", worker)]
    return Starlette(routes=[*routes, *own, Mount("/", site_app())])


@contextmanager
def serve_site(routes: Sequence[BaseRoute] = (), *, path: str = "") -> Iterator[str]:
    """Serve `engine_app` below `path` on a free loopback port, and yield its folder's URL."""
    with serving(Starlette(routes=[Mount(path, engine_app(routes))])) as origin:
        yield f"{origin}{path}/"
