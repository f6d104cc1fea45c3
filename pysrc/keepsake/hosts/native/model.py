"""MiniLM's pinned files, and the runtime that runs them on CPython.

The libraries are imported on first use: together they take longer than most commands do.
"""

import asyncio
import hashlib
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from keepsake.embedding.minilm import MODEL, MiniLM
from keepsake.errors import ServiceError

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
MAX_THREADS = 8
_CHARACTERS_TOKENIZED_IN_PLACE = 1_000
"""That takes less time than handing them to a thread."""

SITE_ASSETS = Path(__file__).parents[2] / "site" / "assets"
"""The built page carries the same files, so an installed Keepsake downloads nothing."""


@dataclass(frozen=True)
class ModelFiles:
    onnx: Path
    tokenizer: Path
    is_unigram: bool = False


@dataclass(frozen=True)
class _PinnedFile:
    name: str
    name_in_site: str
    sha256: str

    def matches(self, path: Path) -> bool:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256


_ONNX = _PinnedFile(
    "onnx/model_quantized.onnx",
    "model.onnx",
    "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
)
_TOKENIZER = _PinnedFile(
    "tokenizer.json",
    "tokenizer.json",
    "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
)


def model_files() -> ModelFiles:
    """The verified files. Only what is not yet on this device is downloaded."""
    return ModelFiles(onnx=_find(_ONNX), tokenizer=_find(_TOKENIZER))


def _find(pinned: _PinnedFile) -> Path:
    in_site = filter(pinned.matches, SITE_ASSETS.glob(f"*/{pinned.name_in_site}"))
    return next(in_site, None) or _from_hub(pinned)


def _from_hub(pinned: _PinnedFile) -> Path:
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(REPOSITORY, pinned.name)
    if isinstance(cached, str) and pinned.matches(Path(cached)):
        return Path(cached)
    return _download(pinned, replace=cached is not None)


def _download(pinned: _PinnedFile, *, replace: bool) -> Path:
    from huggingface_hub import errors, hf_hub_download

    try:
        path = Path(hf_hub_download(REPOSITORY, pinned.name, force_download=replace))
    except (OSError, ValueError, errors.HTTPError) as error:  # type: ignore[attr-defined]
        raise ServiceError(
            f"The embedding model {REPOSITORY} (23 MB) is not on this device and could not be "
            "downloaded. Connect to the internet once, or set HF_ENDPOINT to a mirror."
        ) from error
    if not pinned.matches(path):
        raise ServiceError(
            f"The download of {pinned.name} from {REPOSITORY} is not the file that this version "
            "of Keepsake expects. Check HF_ENDPOINT and any proxy, or update Keepsake."
        )
    return path


class LoadedModel:
    """The tokenizer and the session. Both may be called from several threads at once."""

    def __init__(self, files: ModelFiles) -> None:
        # The official builds report to Microsoft unless this is set before they load.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        # First, as the session can then reuse the memory that this needs only while it loads.
        self._token_ids = _load_tokenizer(files)
        options = onnxruntime.SessionOptions()
        # A window is too small to share out well, so each core takes windows of its own.
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            files.onnx, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [entry.name for entry in self._session.get_inputs()]

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        return list(map(self._token_ids, texts))

    def run(self, ids: Sequence[int]) -> NDArray[np.float32]:
        row = np.array([ids], np.int64)
        inputs = {
            "input_ids": row,
            "attention_mask": np.ones_like(row),
            "token_type_ids": np.zeros_like(row),
        }
        taken = {name: inputs[name] for name in self._inputs}
        states: NDArray[np.float32] = self._session.run(None, taken)[0][0]
        return states


def _load_tokenizer(files: ModelFiles) -> Callable[[str], list[int]]:
    from tokenizers import Tokenizer

    from keepsake.hosts.native.unigram import UnigramTokenizer

    if files.is_unigram:
        return UnigramTokenizer(files.tokenizer).ids
    encode = Tokenizer.from_file(str(files.tokenizer)).compile().encode
    return lambda text: encode(text, add_special_tokens=False, padding=None, truncation=None).ids


class NativeRuntime:
    """Loads the model on first use and keeps its work off the event loop."""

    def __init__(self, threads: int, files: Callable[[], ModelFiles] = model_files) -> None:
        self._files = files
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="keepsake-model")
        self._loading = threading.Lock()
        self._model: LoadedModel | None = None

    async def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        if self._model and sum(map(len, texts)) <= _CHARACTERS_TOKENIZED_IN_PLACE:
            return self._model.tokenize(texts)
        return await asyncio.wrap_future(self._pool.submit(lambda: self._loaded().tokenize(texts)))

    async def run(self, windows: Sequence[Sequence[int]]) -> list[NDArray[np.float32]]:
        job = self._pool.submit(lambda: list(map(self._loaded().run, windows)))
        return await asyncio.wrap_future(job)

    def _loaded(self) -> LoadedModel:
        with self._loading:
            if self._model is None:
                self._model = LoadedModel(self._files())
            return self._model


@cache
def native_embedder() -> MiniLM:
    """The process's one embedder. Any thread and any event loop may use it."""
    return run_natively(MODEL, model_files)


def run_natively(model: str, files: Callable[[], ModelFiles]) -> MiniLM:
    threads = min(_usable_cores(), MAX_THREADS)
    # A second job waits for each thread, so none idles while the event loop wakes up.
    return MiniLM(NativeRuntime(threads, files), model, lanes=2 * threads)


def _usable_cores() -> int:
    """A container may have few of the machine's, and threads that share one spoil its cache."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
