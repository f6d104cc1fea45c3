"""Serves one version's page and gateway, with the benchmark's page at /bench/.

It runs in that version's environment, so it uses only what every version has. It prints its
address, and answers each line of input with the bytes that it has sent so far.
"""

import sys
from pathlib import Path

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.responses import FileResponse, HTMLResponse, JSONResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from keepsake.hosts.native.model import model_files
from keepsake.server.access import Access
from keepsake.server.app import create_app
from keepsake.server.site import SECURITY_HEADERS, site_app
from tests.support.servers import serving

SCRIPTS = Path(__file__).parents[1] / "browser"
_PACKAGES = SCRIPTS / "node_modules"
_DRIVER = '<!doctype html><title>Speed</title><script src="driver.js"></script>'
# Browsers give fine timers only to a page that is isolated.
_ISOLATION = {**SECURITY_HEADERS, "Cross-Origin-Embedder-Policy": "require-corp"}
_TOKENIZER_CONFIG = {"tokenizer_class": "BertTokenizer", "model_max_length": 512}


class Metered:
    """Counts the bytes of the response bodies that an application sends."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self.sent = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def count(message: Message) -> None:
            self.sent += len(message.get("body", b""))
            await send(message)

        await self._app(scope, receive, count)


def isolated(app: ASGIApp) -> ASGIApp:
    async def isolating(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_ISOLATION)
            await send(message)

        await app(scope, receive, with_headers)

    return isolating


def _site(engine: Path, corpus: Path) -> ASGIApp:
    model = model_files()
    for_transformers = [
        Route("/config.json", JSONResponse({"model_type": "bert"})),
        Route("/tokenizer_config.json", JSONResponse(_TOKENIZER_CONFIG)),
        Route("/tokenizer.json", FileResponse(model.tokenizer)),
        Route("/onnx/model_quantized.onnx", FileResponse(model.onnx)),
    ]
    folders = {
        "/corpus": corpus,
        "/transformers": _PACKAGES / "@huggingface" / "transformers" / "dist",
        "/onnxruntime": _PACKAGES / "onnxruntime-web" / "dist",
        "/": SCRIPTS,
    }
    own = [
        Route("/", HTMLResponse(_DRIVER)),
        Route("/peers.js", FileResponse(_PACKAGES / "peers.js")),
        Route("/speed_engine.py", FileResponse(engine)),
        Mount("/models/minilm", routes=for_transformers),
        *(Mount(at, StaticFiles(directory=each, check_dir=False)) for at, each in folders.items()),
    ]
    return Starlette(routes=[Mount("/bench", routes=own), Mount("/", site_app())])


def main(engine: Path, corpus: Path) -> None:
    app = Metered(isolated(create_app(Access(), site=_site(engine, corpus))))
    with serving(app) as origin:
        print(origin, flush=True)
        for _ in sys.stdin:
            print(app.sent, flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
