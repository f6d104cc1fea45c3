"""The types of web/bridges/, and the conversions that every adapter needs.

Values cross as strings, numbers and copied buffers, so there is no proxy to destroy. JavaScript
answers `undefined`, never `null`, where Python expects None.
"""

import sys
from collections.abc import Awaitable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import NewType, Protocol, SupportsBytes, cast

from pyodide.ffi import JsException, to_js

from keepsake.errors import DamagedError, KeepsakeError, NotFoundError, StorageError

JsValue = NewType("JsValue", object)


def copy_to_js(value: Sequence[str | int | tuple["str | bytes | JsBuffer", ...]]) -> JsValue:
    return JsValue(to_js(value, create_pyproxies=False))


class JsBuffer(Protocol):
    def to_bytes(self) -> bytes: ...


class HeldBytes:
    """Bytes that stay in JavaScript until Python asks for them: its heap never shrinks."""

    def __init__(self, buffer: JsBuffer) -> None:
        self.buffer = buffer

    def __bytes__(self) -> bytes:
        return self.buffer.to_bytes()


def without_copying(data: SupportsBytes) -> JsBuffer | bytes:
    return data.buffer if isinstance(data, HeldBytes) else bytes(data)


class JsKeys(Protocol):
    """The payload is lent as it is, for the length of the call, because it can be megabytes."""

    async def seal(self, plain: bytes, salt: JsValue, purpose: str, bound: JsValue) -> JsBuffer: ...

    async def open(
        self, sealed: JsBuffer | bytes, salt: JsValue, purpose: str, bound: JsValue
    ) -> JsBuffer | None: ...

    async def openAll(self, envelopes: JsValue, purpose: str) -> Iterable[JsBuffer | None]: ...


class JsLock(Protocol):
    granted: Awaitable[None]

    def release(self) -> None: ...


class JsStore(Protocol):
    keyFileIsUnchanged: bool  # noqa: N815

    def lock(self) -> JsLock: ...
    async def readKeyFile(self) -> JsBuffer | None: ...
    async def writeKeyFile(self, data: JsValue) -> None: ...
    async def rowIds(self) -> Iterable[str]: ...
    async def readRows(self, ids: JsValue) -> Iterable[JsBuffer | None]: ...
    async def writeRows(self, written: JsValue, removed: JsValue) -> None: ...
    def discardRows(self, ids: JsValue) -> None: ...
    async def reserve(self, size: int) -> None: ...
    async def destroy(self) -> None: ...


class JsReply(Protocol):
    status: int
    redirected: bool

    def header(self, name: str) -> str | None: ...
    async def read(self) -> JsBuffer | None: ...


class JsRequest(Protocol):
    reply: Awaitable[JsReply]

    def abort(self) -> None: ...


class JsFile(Protocol):
    name: str
    size: int

    async def arrayBuffer(self) -> JsBuffer: ...


class JsTokens(Protocol):
    def to_py(self) -> list[list[int]]: ...


class JsOutcome(Protocol):
    status: int
    text: str


class JsDownload(Protocol):
    received: int
    outcome: Awaitable[JsOutcome]

    def abort(self) -> None: ...


class JsRecognised(Protocol):
    pixels: JsBuffer
    width: int
    table: str


class JsRecognition(Protocol):
    progress: float
    outcome: Awaitable[JsRecognised]

    def abort(self) -> None: ...


class Bridge(Protocol):
    def canStore(self) -> bool: ...
    def timeZone(self) -> str: ...
    def utcOffsetMinutes(self) -> int: ...
    def readSlice(self, file: JsFile, start: int, end: int) -> JsBuffer: ...
    def linkTo(self, data: bytes) -> str: ...

    async def listAccounts(self) -> tuple[Iterable[str], Iterable[str]]: ...
    async def addAccount(self, vault_id: str, name: str) -> None: ...
    async def deviceKeys(self, vault_id: str) -> JsKeys | None: ...
    async def createDeviceKeys(self, vault_id: str) -> JsKeys: ...
    def openStore(self, vault_id: str) -> JsStore: ...

    async def importKeys(self, secret: JsValue) -> JsKeys: ...
    async def agree(self, private_key: JsValue, public_key: JsValue) -> JsBuffer: ...
    async def stretch(
        self, passphrase: JsValue, salt: JsValue, memory_kib: int, passes: int, lanes: int
    ) -> JsBuffer: ...

    async def ageEncrypt(self, plain: JsValue, passphrase: str) -> JsBuffer: ...
    async def ageDecrypt(self, sealed: JsValue | JsFile, passphrase: str) -> JsBuffer | None: ...

    async def tokenize(self, files: str, texts: JsValue) -> JsTokens: ...
    async def runModel(self, files: str, ids: JsValue) -> JsBuffer: ...
    async def hasModelFile(self, path: str) -> bool: ...
    def startModelDownload(self, path: str, size: int, sha256: str) -> JsDownload: ...

    def decodePicture(
        self, file: JsValue, most: int, wanted: int, enlargement: int
    ) -> JsRecognition: ...
    def recogniseText(
        self, pixels: JsValue, width: int, language: str, layout: int
    ) -> JsRecognition: ...
    async def downloadReaders(self) -> JsBuffer: ...
    def installDeferred(self, file_system: JsValue, name: str) -> None: ...

    def startRequest(
        self, method: str, url: str, headers: JsValue, body: JsValue | None
    ) -> JsRequest: ...


def _registered_bridge() -> Bridge:
    # PyScript keeps the modules that a page's configuration names in a package of its own.
    package = "pyscript.js_modules." if "pyscript" in sys.modules else ""
    try:
        return cast(Bridge, import_module(f"{package}keepsake_bridge"))
    except ImportError:
        raise NotFoundError(
            "This page has not loaded Keepsake's JavaScript. Register keepsake/bridge.js as the "
            "module keepsake_bridge: in PyScript, under js_modules.worker."
        ) from None


bridge = _registered_bridge()


@contextmanager
def js_errors_as(kind: type[KeepsakeError], message: str) -> Iterator[None]:
    """Translate an error from JavaScript. Its text is dropped, as it can quote a header's value."""
    try:
        yield
    except JsException:
        raise kind(message) from None


@contextmanager
def storage_errors() -> Iterator[None]:
    try:
        yield
    except JsException as error:
        raise _storage_error(error.name) from error


def _storage_error(name: str) -> KeepsakeError:
    if name == "QuotaExceededError":
        return StorageError(
            "This browser has no room left for Keepsake, so the change was not saved. "
            "Free some disk space or delete a document, then try again."
        )
    if name == "DataError":
        return DamagedError("This vault's key file was changed or damaged. Restore a backup.")
    return StorageError(
        f"This browser refused access to its storage ({name}). Allow this site to store data, "
        "leave private browsing, and reload the page."
    )
