"""The multilingual model on CPython."""

import asyncio
import logging
import threading
from collections.abc import Callable, Sequence
from functools import cache

from keepsake.embedding.minilm import MULTILINGUAL_MODEL
from keepsake.hosts.native.model import run_natively
from keepsake.hosts.native.multilingual_files import HUB_BYTES, is_on_disk, multilingual_files
from keepsake.ports import DownloadProgress, Vectors

_REPORT_SECONDS = 0.25


class NativeMultilingual:
    """A `DownloadedEmbedder`."""

    model = MULTILINGUAL_MODEL
    download_bytes = HUB_BYTES

    def __init__(self) -> None:
        self._embedder = run_natively(MULTILINGUAL_MODEL, multilingual_files)

    async def is_stored(self) -> bool:
        return is_on_disk()

    async def download(self, report: Callable[[DownloadProgress], None]) -> None:
        if not is_on_disk():
            logging.getLogger("keepsake").warning(
                "Downloading the model for other languages than English (480 MB, only once)."
            )
        stopped, received = threading.Event(), 0

        def note(count: int) -> None:
            nonlocal received
            received = count
            if stopped.is_set():
                raise asyncio.CancelledError

        work = asyncio.ensure_future(asyncio.to_thread(multilingual_files, note))
        try:
            while not (await asyncio.wait([work], timeout=_REPORT_SECONDS))[0]:
                report(DownloadProgress(received, HUB_BYTES))
            work.result()
        finally:
            stopped.set()
            work.cancel()

    async def embed(self, texts: Sequence[str]) -> Vectors:
        return await self._embedder.embed(texts)


@cache
def native_multilingual() -> NativeMultilingual:
    """The process's one. It downloads and loads nothing until it is used."""
    return NativeMultilingual()
