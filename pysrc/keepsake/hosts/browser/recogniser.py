"""Text recognition in a browser: Tesseract's WebAssembly build, in workers of its own."""

import asyncio

import numpy as np
from pyodide.ffi import JsException

from keepsake.documents import refusals
from keepsake.errors import UnreachableError
from keepsake.hosts.browser.bridge import JsRecognised, JsRecognition, bridge, copy_to_js
from keepsake.pacing import OnProgress
from keepsake.ports import MAX_ENLARGEMENT, MAX_PICTURE_PIXELS, PAGE_PIXELS, Pixels

_REPORT_SECONDS = 0.2
_MAX_WORKERS = 2


class BrowserRecogniser:
    def __init__(self) -> None:
        self._workers = asyncio.Semaphore(_MAX_WORKERS)

    async def decode(self, picture: bytes, report: OnProgress) -> Pixels:
        bounds = MAX_PICTURE_PIXELS, PAGE_PIXELS, MAX_ENLARGEMENT
        async with self._workers:
            decoded = await _finish(bridge.decodePicture(copy_to_js(picture), *bounds), report)
        return np.frombuffer(decoded.pixels.to_bytes(), np.uint8).reshape(-1, decoded.width)

    async def recognise(
        self, pixels: Pixels, language: str, layout: int, report: OnProgress
    ) -> str:
        async with self._workers:
            job = bridge.recogniseText(
                copy_to_js(pixels.tobytes()), pixels.shape[1], language, layout
            )
            return (await _finish(job, report)).table


async def _finish(job: JsRecognition, report: OnProgress) -> JsRecognised:
    outcome = asyncio.ensure_future(job.outcome)
    try:
        while not (await asyncio.wait([outcome], timeout=_REPORT_SECONDS))[0]:
            report(job.progress)
        return outcome.result()
    except asyncio.CancelledError:
        job.abort()
        raise
    except JsException as error:
        if error.name == "TooLarge":
            raise refusals.too_many_pixels() from None
        if error.name == "Unreadable":
            raise refusals.damaged() from None
        raise UnreachableError(
            "Text recognition could not be downloaded. Check the connection, then try again."
        ) from None
