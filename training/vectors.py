"""The vectors of the training texts, kept on disk from one fit to the next."""

import asyncio
from pathlib import Path

import numpy as np
from msgspec import msgpack

from keepsake.ports import Embedder, Vectors

CACHE = Path.home() / ".cache" / "keepsake" / "training"
MODELS = ("english", "multilingual")


class VectorCache(dict[str, Vectors]):
    """Embeds a text when it is first looked up, and saves them all at the end of a `with`."""

    def __init__(self, model: str) -> None:
        self._embedder = _embedder(model)
        self._path = CACHE / f"{self._embedder.model}.vectors"
        self._runner = asyncio.Runner()
        saved = self._path.read_bytes() if self._path.exists() else msgpack.encode({})
        for text, values in msgpack.decode(saved, type=dict[str, bytes]).items():
            self[text] = np.frombuffer(values, np.float16).astype(np.float32)

    def __missing__(self, text: str) -> Vectors:
        vector: Vectors = self._runner.run(self._embedder.embed([text]))[0]
        return self.setdefault(text, vector.astype(np.float16).astype(np.float32))

    def __enter__(self) -> "VectorCache":
        return self

    def __exit__(self, *_: object) -> None:
        self._runner.close()
        CACHE.mkdir(parents=True, exist_ok=True)
        halves = {text: vector.astype(np.float16).tobytes() for text, vector in self.items()}
        self._path.write_bytes(msgpack.encode(halves))


def _embedder(model: str) -> Embedder:
    from keepsake.hosts.native.model import native_embedder
    from keepsake.hosts.native.multilingual import native_multilingual

    return native_embedder() if model == "english" else native_multilingual()
