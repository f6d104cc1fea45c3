"""MiniLM's runtime in a browser: onnxruntime-web, in a worker of its own."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from keepsake.errors import ServiceError
from keepsake.hosts.browser.bridge import bridge, copy_to_js, js_errors_as

_UNAVAILABLE = (
    "The on-device embedding model could not be loaded. Check the connection, then try again."
)


class BrowserRuntime:
    def __init__(self, stored_files: Sequence[str] = ()) -> None:
        """The tokenizer and the parts of a downloaded model. Without them, the site's own runs."""
        self._files = " ".join(stored_files)

    async def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        with js_errors_as(ServiceError, _UNAVAILABLE):
            return (await bridge.tokenize(self._files, copy_to_js(list(texts)))).to_py()

    async def run(self, windows: Sequence[Sequence[int]]) -> list[NDArray[np.float32]]:
        return [await self._run(ids) for ids in windows]

    async def _run(self, ids: Sequence[int]) -> NDArray[np.float32]:
        with js_errors_as(ServiceError, _UNAVAILABLE):
            states = await bridge.runModel(self._files, copy_to_js(list(ids)))
        return np.frombuffer(states.to_bytes(), np.float32).reshape(len(ids), -1)
