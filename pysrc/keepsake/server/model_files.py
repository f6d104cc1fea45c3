"""Serves the multilingual model to the page, so that the browser never calls the model's hub."""

import asyncio
import time

import msgspec
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from keepsake.embedding.multilingual_pins import SERVED
from keepsake.errors import ServiceError
from keepsake.hosts.native.multilingual import native_multilingual
from keepsake.hosts.native.multilingual_files import HUB_BYTES, served_file
from keepsake.ports import DownloadProgress
from keepsake.server.site import SECURITY_HEADERS

ABANDONED_SECONDS = 10.0
"""A waiting page asks every second. When none does, the user has cancelled or left."""

_PINS = {pin.name: pin for pin in SERVED}
# The page keeps its own copy.
_HEADERS = {**SECURITY_HEADERS, "Cache-Control": "no-store"}
_FIRST_WAIT_SECONDS = 0.5


class ModelEndpoint:
    """While the server gets the model from its hub, it answers 202 with how far it is."""

    def __init__(self) -> None:
        self._fetching: asyncio.Task[None] | None = None
        self._progress = DownloadProgress(0, HUB_BYTES)
        self._asked_at = 0.0

    async def serve(self, request: Request) -> Response:
        pin = _PINS.get(request.path_params["name"])
        # Another site's page must not be able to start a download.
        if pin is None or request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
            return PlainTextResponse("Not Found", 404, _HEADERS)
        self._asked_at = time.monotonic()
        if content := await asyncio.to_thread(served_file, pin):
            return Response(content, headers=_HEADERS, media_type="application/octet-stream")
        if self._fetching is None or self._fetching.cancelled():
            self._fetching = asyncio.create_task(native_multilingual().download(self._note))
        fetching = self._fetching
        await asyncio.wait([fetching], timeout=_FIRST_WAIT_SECONDS)
        if fetching.done() and not fetching.cancelled():
            self._fetching = None
            try:
                fetching.result()
            except ServiceError:
                return PlainTextResponse("The model could not be fetched.", 502, _HEADERS)
        return Response(msgspec.json.encode(self._progress), 202, _HEADERS, "application/json")

    def _note(self, progress: DownloadProgress) -> None:
        self._progress = progress
        if self._fetching and time.monotonic() - self._asked_at > ABANDONED_SECONDS:
            self._fetching.cancel()
