"""The only ways in which Keepsake reaches the outside. `hosts` has two adapters for each."""

from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Collection,
    Iterable,
    Mapping,
    Sequence,
)
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import BinaryIO, NamedTuple, Protocol, SupportsBytes, TypeAlias

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Vectors: TypeAlias = NDArray[np.float32]
"""One unit-length row for each text."""

Pixels: TypeAlias = NDArray[np.uint8]
"""A picture's rows of grey, from black at 0 to white at 255."""

PAGE_PIXELS = 8_700_000
"""An A4 page at 300 dots per inch. Pictures are scaled to this for recognition."""
MAX_ENLARGEMENT = 2
"""Recognition needs letters larger than a screenshot's."""
MAX_PICTURE_PIXELS = 150_000_000

NONCE_BYTES = 12
COPY_SUFFIX = "-copy"
"""Ends the id of a row's second copy, which storage keeps apart from the first if it can."""


BASE_POINT = (9).to_bytes(32, "little")
"""RFC 7748: `Cipher.agree` of a private key and this point gives the public key."""

Sealed: TypeAlias = SupportsBytes
"""Ciphertext. On its way between the cipher and storage it need not be copied into Python."""


class Envelope(NamedTuple):
    sealed: Sealed
    salt: bytes
    bound: bytes


class Keys(Protocol):
    """AES-256-GCM under keys that HKDF-SHA-256 derives from one secret, a salt and a purpose."""

    async def seal(self, plain: bytes, *, salt: bytes, purpose: str, bound: bytes) -> Sealed:
        """Return a fresh nonce, the ciphertext and the tag. `bound` is the associated data."""

    async def open(
        self, sealed: Sealed, *, salt: bytes, purpose: str, bound: bytes
    ) -> bytes | None:
        """Undo `seal`, or return None if the bytes do not authenticate."""

    async def open_all(
        self, envelopes: Sequence[Envelope], *, purpose: str
    ) -> Iterable[bytes | None]:
        """`open` for stored rows. In a browser, a call for each costs more than the cipher."""


class Cipher(Protocol):
    async def stretch(
        self, passphrase: bytes, *, salt: bytes, memory_kib: int, passes: int, lanes: int
    ) -> bytes:
        """Derive 32 bytes with Argon2id."""

    async def keys(self, secret: bytes) -> Keys: ...

    async def agree(self, private_key: bytes, public_key: bytes) -> bytes:
        """The X25519 function of RFC 7748. Empty if `public_key` is not a usable one."""


class Age(Protocol):
    """Files in the age format, under a passphrase."""

    @property
    def max_work_factor(self) -> int:
        """The base-2 logarithm of the highest scrypt cost that this platform takes on."""

    async def encrypt(self, plain: bytes, passphrase: str) -> bytes: ...

    async def decrypt(self, file: BinaryIO, passphrase: str) -> bytes | None:
        """None means a wrong passphrase. A changed or cut file raises `DamagedError`."""


class Storage(Protocol):
    """One vault's bytes. A write is on disk when it returns, or it raises `StorageError`."""

    def known_key_file(self) -> bytes | None:
        """The key file, if it is certain without the lock that nobody has replaced it."""

    def exclusive(self) -> AbstractAsyncContextManager[None]:
        """Keep out other tabs and processes. Every call below is made inside this lock.

        It is held until a write has ended, even if the task that began the write is cancelled.
        """

    async def location(self) -> str:
        """Something that stays the same for these bytes, but differs for a copy of them."""

    async def read_key_file(self) -> bytes | None: ...

    async def write_key_file(self, data: bytes) -> None:
        """Replace both copies of the key file atomically, leaving the old one in no file."""

    async def row_ids(self) -> list[str]: ...

    async def read_rows(self, ids: Sequence[str]) -> Sequence[Sealed | None]: ...

    async def write_rows(self, rows: Mapping[str, Sealed], *, remove: Collection[str] = ()) -> None:
        """Store and remove rows in one transaction."""

    async def discard_rows(self, ids: Collection[str]) -> None:
        """Remove rows that no key opens any more. It may finish later, or fail without a word."""

    async def reserve(self, size: int) -> None:
        """Hold this many bytes of the disk in place of those held so far."""

    async def destroy(self) -> None:
        """Remove the key file, then the rows."""


class AccountStore(Protocol):
    """The accounts that share one browser."""

    async def list(self) -> dict[str, str]:
        """Each account's name by its id."""

    async def add(self, account: str, name: str, /) -> None: ...

    def storage(self, account: str, /) -> Storage: ...

    async def device_keys(self, account: str, /) -> Keys | None: ...

    async def create_device_keys(self, account: str, /) -> Keys: ...


class Embedder(Protocol):
    @property
    def model(self) -> str:
        """The name of the vector space."""

    async def embed(self, texts: Sequence[str]) -> Vectors: ...


class DownloadProgress(Struct, frozen=True):
    received: int
    total: int
    on_server: bool = False
    """The page's server is getting the model from its hub. The page's own download follows."""


class DownloadedEmbedder(Embedder, Protocol):
    """A model that is not on the device until it is needed."""

    @property
    def download_bytes(self) -> int: ...

    async def is_stored(self) -> bool: ...

    async def download(self, report: Callable[[DownloadProgress], None]) -> None:
        """Get what is missing, or raise `ServiceError`. Cancelling keeps what has arrived."""


class Recogniser(Protocol):
    """Tesseract, on this device. It raises `ServiceError` if it cannot be loaded."""

    async def decode(self, picture: bytes, report: Callable[[float], None]) -> Pixels:
        """An image file's first page, upright and scaled, or a `DocumentError`."""

    async def recognise(
        self, pixels: Pixels, language: str, layout: int, report: Callable[[float], None]
    ) -> str:
        """The words with their places and confidences, in TSV. `layout` is Tesseract's PSM."""


class Response(Protocol):
    @property
    def status(self) -> int: ...

    def header(self, name: str) -> str | None: ...

    def chunks(self) -> AsyncIterator[bytes]: ...


class Http(Protocol):
    def request(
        self, method: str, url: str, *, headers: Mapping[str, str], body: bytes | None = None
    ) -> AbstractAsyncContextManager[Response]:
        """Send one request, with no cookies, cache or redirects.

        A failure to connect or a cut body raises `UnreachableError`. Leaving the context, or
        cancelling the task, ends the request; callers set deadlines with `asyncio.timeout`.
        """


class Clock(Protocol):
    def now(self) -> datetime:
        """The present, in the user's time zone."""


@dataclass(frozen=True)
class Host:
    """The adapters of one platform."""

    cipher: Cipher
    embedder: Embedder
    multilingual: DownloadedEmbedder
    http: Http
    clock: Clock
    age: Age
    recogniser: Recogniser
    device_name: str = "Browser"
    """What the user's other devices call this one, unless they choose a name."""
    install: Callable[[str], Awaitable[None]] | None = None
    """Fetches a package on first use, where it is not there from the start."""
    waits_for_models: bool = True
    """The page does not: it goes on by keyword while a model downloads."""


@dataclass(frozen=True)
class Folder:
    """The host and the storage for the folder that a program names."""

    host: Host
    storage: Storage
    holds_vault: bool
