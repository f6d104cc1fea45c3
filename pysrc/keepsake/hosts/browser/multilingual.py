"""The multilingual model in a browser: from the page's own origin into its Cache Storage."""

import asyncio
from collections.abc import Callable, Sequence

import msgspec

from keepsake.embedding.minilm import MULTILINGUAL_MODEL, MiniLM
from keepsake.embedding.multilingual_pins import SERVED, SERVED_BYTES, SITE_PATH, Pin
from keepsake.errors import ServiceError
from keepsake.hosts.browser.bridge import bridge
from keepsake.hosts.browser.model import BrowserRuntime
from keepsake.ports import DownloadProgress, Vectors
from keepsake.providers.wire import decode_json

_REPORT_SECONDS = 0.25
_ASK_AGAIN_SECONDS = 1.0
_STORED, _PREPARING = 200, 202

_INTERRUPTED = (
    "The download broke off, or this browser has no room for it. Check the connection and the "
    "free disk space, then try again."
)
_REFUSALS = {
    404: "This site does not have the model. Ask its operator to publish it with "
    "`keepsake site --multilingual`.",
    422: "This site sent another file than the model. Ask its operator to publish it with "
    "`keepsake site --multilingual`.",
    502: "This site's server could not get the model from huggingface.co. Check its connection "
    "and its free disk space, then try again.",
}


class BrowserMultilingual:
    """A `DownloadedEmbedder`."""

    model = MULTILINGUAL_MODEL
    download_bytes = SERVED_BYTES

    def __init__(self, *, lanes: int) -> None:
        runtime = BrowserRuntime([_path(pin) for pin in SERVED])
        self._embedder = MiniLM(runtime, MULTILINGUAL_MODEL, lanes=lanes)

    async def is_stored(self) -> bool:
        return all([await bridge.hasModelFile(_path(pin)) for pin in SERVED])

    async def download(self, report: Callable[[DownloadProgress], None]) -> None:
        before = 0
        for pin in SERVED:
            while not await bridge.hasModelFile(_path(pin)):
                await _fetch(pin, before, report)
            before += pin.size

    async def embed(self, texts: Sequence[str]) -> Vectors:
        return await self._embedder.embed(texts)


def _path(pin: Pin) -> str:
    return f"{SITE_PATH}/{pin.name}"


async def _fetch(pin: Pin, before: int, report: Callable[[DownloadProgress], None]) -> None:
    """Store one file, or wait a moment if the server is still getting the model itself."""
    download = bridge.startModelDownload(_path(pin), pin.size, pin.sha256)
    outcome = asyncio.ensure_future(download.outcome)
    try:
        while not (await asyncio.wait([outcome], timeout=_REPORT_SECONDS))[0]:
            if download.received:
                report(DownloadProgress(before + download.received, SERVED_BYTES))
    finally:
        download.abort()
    status = outcome.result().status
    if status == _PREPARING and (
        progress := decode_json(outcome.result().text.encode(), DownloadProgress)
    ):
        report(msgspec.structs.replace(progress, on_server=True))
        await asyncio.sleep(_ASK_AGAIN_SECONDS)
    elif status == _STORED:
        report(DownloadProgress(before + pin.size, SERVED_BYTES))
    else:
        raise ServiceError(_REFUSALS.get(status, _INTERRUPTED))
