"""Passphrase files in the age format, from age-encryption in a worker of its own."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyodide.ffi import JsException

from keepsake.errors import DamagedError, ServiceError
from keepsake.hosts.browser.bridge import bridge, copy_to_js


class BrowserAge:
    # age-encryption's own bound, at which scrypt needs 1 GiB.
    max_work_factor = 20

    async def encrypt(self, plain: bytes, passphrase: str) -> bytes:
        with _age_errors():
            return (await bridge.ageEncrypt(copy_to_js(plain), passphrase)).to_bytes()

    async def decrypt(self, sealed: bytes, passphrase: str) -> bytes | None:
        with _age_errors():
            plain = await bridge.ageDecrypt(copy_to_js(sealed), passphrase)
        return None if plain is None else plain.to_bytes()


@contextmanager
def _age_errors() -> Iterator[None]:
    try:
        yield
    except JsException as error:
        if error.name == "DataError":
            raise DamagedError("The file does not authenticate. Use another copy.") from None
        raise ServiceError(
            "The backup's cipher could not be downloaded, or ran out of memory. "
            "Check the connection, close other tabs, then try again."
        ) from None
