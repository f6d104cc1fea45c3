"""Passphrase files in the age format, from age-encryption in a worker of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from pyodide.ffi import JsException

from keepsake.errors import DamagedError, ServiceError
from keepsake.hosts.browser.bridge import bridge, copy_to_js
from keepsake.hosts.browser.files import picked_file, unreadable_file


class BrowserAge:
    # age-encryption's own bound, at which scrypt needs 1 GiB.
    max_work_factor = 20

    async def encrypt(self, plain: bytes, passphrase: str) -> bytes:
        with _age_errors():
            return (await bridge.ageEncrypt(copy_to_js(plain), passphrase)).to_bytes()

    async def decrypt(self, file: BinaryIO, passphrase: str) -> bytes | None:
        # The age worker reads a picked file itself, which keeps it out of Python's heap.
        sealed = picked_file(file) or copy_to_js(file.read())
        with _age_errors():
            plain = await bridge.ageDecrypt(sealed, passphrase)
        return None if plain is None else plain.to_bytes()


@contextmanager
def _age_errors() -> Iterator[None]:
    try:
        yield
    except JsException as error:
        if error.name == "DataError":
            raise DamagedError("The file does not authenticate. Use another copy.") from None
        if error.name in ("NotFoundError", "NotReadableError"):
            raise unreadable_file() from None
        raise ServiceError(
            "The backup's cipher could not be downloaded, or ran out of memory. "
            "Check the connection, close other tabs, then try again."
        ) from None
