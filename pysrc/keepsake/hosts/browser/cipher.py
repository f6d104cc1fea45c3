"""The cipher, on WebCrypto and hash-wasm."""

from collections.abc import Iterable, Sequence

from keepsake.errors import VaultError
from keepsake.hosts.browser.bridge import (
    HeldBytes,
    JsKeys,
    bridge,
    copy_to_js,
    js_errors_as,
    without_copying,
)
from keepsake.ports import Envelope, Sealed

_NO_WEBCRYPTO = "This browser offers no encryption here. Open Keepsake over HTTPS or at 127.0.0.1."
_NO_X25519 = "This browser lacks the X25519 keys that Keepsake needs. Update it."
_NO_ARGON2 = (
    "The key could not be derived from the passphrase. "
    "Check the connection, close other tabs to free memory, and reload the page."
)


class BrowserKeys:
    def __init__(self, keys: JsKeys) -> None:
        self._keys = keys

    async def seal(self, plain: bytes, *, salt: bytes, purpose: str, bound: bytes) -> Sealed:
        return HeldBytes(await self._keys.seal(plain, copy_to_js(salt), purpose, copy_to_js(bound)))

    async def open(
        self, sealed: Sealed, *, salt: bytes, purpose: str, bound: bytes
    ) -> bytes | None:
        given = without_copying(sealed)
        plain = await self._keys.open(given, copy_to_js(salt), purpose, copy_to_js(bound))
        return None if plain is None else plain.to_bytes()

    async def open_all(
        self, envelopes: Sequence[Envelope], *, purpose: str
    ) -> Iterable[bytes | None]:
        given = [(without_copying(sealed), salt, bound) for sealed, salt, bound in envelopes]
        plains = await self._keys.openAll(copy_to_js(given), purpose)
        return (None if plain is None else plain.to_bytes() for plain in plains)


class BrowserCipher:
    async def stretch(
        self, passphrase: bytes, *, salt: bytes, memory_kib: int, passes: int, lanes: int
    ) -> bytes:
        with js_errors_as(VaultError, _NO_ARGON2):
            key = await bridge.stretch(
                copy_to_js(passphrase), copy_to_js(salt), memory_kib, passes, lanes
            )
        return key.to_bytes()

    async def keys(self, secret: bytes) -> BrowserKeys:
        with js_errors_as(VaultError, _NO_WEBCRYPTO):
            return BrowserKeys(await bridge.importKeys(copy_to_js(secret)))

    async def agree(self, private_key: bytes, public_key: bytes) -> bytes:
        with js_errors_as(VaultError, _NO_X25519):
            return (await bridge.agree(copy_to_js(private_key), copy_to_js(public_key))).to_bytes()
