"""The multilingual model's pinned files: fetched from its hub and converted, once for each user."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from keepsake.embedding.multilingual_pins import ONNX, PART_BYTES, PARTS, TOKENIZER, VERSION, Pin
from keepsake.errors import ServiceError
from keepsake.hosts.native.model import ModelFiles

REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
FOLDER_VARIABLE = "KEEPSAKE_MODELS"

_LOCK_POLL_SECONDS = 0.2
_TIMEOUT_SECONDS = 60

Report = Callable[[int], None]
"""Is told how many bytes of `HUB_BYTES` are here. It stops the work by raising."""

WEIGHTS = Pin(
    "model.safetensors",
    470_641_600,
    "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
)
HUB_BYTES = TOKENIZER.size + WEIGHTS.size


def model_folder() -> Path:
    from platformdirs import user_cache_path

    models = os.environ.get(FOLDER_VARIABLE) or user_cache_path("keepsake") / "models"
    return Path(models) / VERSION


def is_on_disk() -> bool:
    """A quick look. `multilingual_files` checks the contents."""
    return all((model_folder() / pin.name).is_file() for pin in (TOKENIZER, ONNX))


def multilingual_files(report: Report = lambda received: None) -> ModelFiles:
    """The verified files. What is missing or damaged is made again."""
    folder = model_folder()
    files = ModelFiles(onnx=folder / ONNX.name, tokenizer=folder / TOKENIZER.name, is_unigram=True)
    if _matches(TOKENIZER, files.tokenizer) and _matches(ONNX, files.onnx):
        return files
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _locked(folder, report):
            _make(files, report)
    except OSError as error:
        raise ServiceError(
            f"The model for other languages could not be written to {folder}. It needs 600 MB "
            f"there at first. Free some space, or set {FOLDER_VARIABLE} to another folder."
        ) from error
    return files


def served_file(pin: Pin) -> bytes | None:
    """The tokenizer or one part of the model. None if it is missing or damaged."""
    name, start = (ONNX.name, PARTS.index(pin) * PART_BYTES) if pin in PARTS else (pin.name, 0)
    if not is_on_disk():
        return None
    with (model_folder() / name).open("rb") as file:
        file.seek(start)
        content = file.read(pin.size)
    return content if hashlib.sha256(content).hexdigest() == pin.sha256 else None


def _matches(pin: Pin, path: Path) -> bool:
    if _size(path) != pin.size:
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == pin.sha256


@contextmanager
def _locked(folder: Path, report: Report) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(folder / "lock", timeout=_LOCK_POLL_SECONDS)
    while not lock.is_locked:
        try:
            lock.acquire()
        except Timeout:
            report(_size(_partial(folder / WEIGHTS.name)))
    try:
        yield
    finally:
        lock.release()


def _make(files: ModelFiles, report: Report) -> None:
    from keepsake.hosts.native.conversion import convert, read_weights

    if not _matches(TOKENIZER, files.tokenizer):
        if cached := _in_hub_cache(TOKENIZER):
            _write(TOKENIZER, files.tokenizer, [cached.read_bytes()])
        else:
            _download(TOKENIZER, files.tokenizer, report)
    downloaded = files.onnx.with_name(WEIGHTS.name)
    if not _matches(ONNX, files.onnx):
        weights = _in_hub_cache(WEIGHTS) or downloaded
        if weights == downloaded and not _matches(WEIGHTS, downloaded):
            _download(WEIGHTS, downloaded, lambda received: report(TOKENIZER.size + received))
        report(HUB_BYTES)
        _write(ONNX, files.onnx, convert(read_weights(weights)))
    downloaded.unlink(missing_ok=True)


def _in_hub_cache(pin: Pin) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(REPOSITORY, pin.name, revision=REVISION)
    return Path(cached) if isinstance(cached, str) and _matches(pin, Path(cached)) else None


def _download(pin: Pin, path: Path, report: Report) -> None:
    """Carries on where an earlier try stopped. `hf_hub_download` cannot be stopped midway."""
    from huggingface_hub import errors, get_session, hf_hub_url

    partial = _partial(path)
    start = _size(partial) if _size(partial) < pin.size else 0
    try:
        with get_session().stream(
            "GET",
            hf_hub_url(REPOSITORY, pin.name, revision=REVISION),
            headers={"Range": f"bytes={start}-", "Accept-Encoding": "identity"} if start else {},
            follow_redirects=True,
            timeout=_TIMEOUT_SECONDS,
        ) as response:
            response.raise_for_status()
            with partial.open("ab" if response.status_code == 206 else "wb") as file:
                for chunk in response.iter_bytes():
                    file.write(chunk)
                    if file.tell() > pin.size:
                        break
                    report(file.tell())
    except (errors.HTTPError, errors.OfflineModeIsEnabled) as error:  # type: ignore[attr-defined]
        raise ServiceError(
            f"The model for other languages, {REPOSITORY} (480 MB), is not on this device and "
            "could not be downloaded. Connect to the internet once, or set HF_ENDPOINT to a mirror."
        ) from error
    _accept(pin, path)


def _write(pin: Pin, path: Path, pieces: Iterable[bytes]) -> None:
    with _partial(path).open("wb") as file:
        file.writelines(pieces)
    _accept(pin, path)


def _accept(pin: Pin, path: Path) -> None:
    """A file gets its name only once it is whole."""
    if not _matches(pin, _partial(path)):
        _partial(path).unlink()
        raise ServiceError(
            f"{pin.name} of {REPOSITORY} is not the file that this version of Keepsake expects. "
            "Check HF_ENDPOINT and any proxy, then try again."
        )
    _partial(path).replace(path)


def _partial(path: Path) -> Path:
    return path.with_name(f"{path.name}.part")


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
