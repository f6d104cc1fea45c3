"""The cipher, on `cryptography`."""

import asyncio
import secrets
from collections.abc import Sequence

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from keepsake.ports import NONCE_BYTES, Envelope, Sealed

_KEY_BYTES = 32


class NativeKeys:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    async def seal(self, plain: bytes, *, salt: bytes, purpose: str, bound: bytes) -> bytes:
        nonce = secrets.token_bytes(NONCE_BYTES)
        return nonce + self._key(salt, purpose).encrypt(nonce, plain, bound)

    async def open(
        self, sealed: Sealed, *, salt: bytes, purpose: str, bound: bytes
    ) -> bytes | None:
        sealed = bytes(sealed)
        nonce, ciphertext = sealed[:NONCE_BYTES], memoryview(sealed)[NONCE_BYTES:]
        if len(nonce) < NONCE_BYTES:
            return None
        try:
            return self._key(salt, purpose).decrypt(nonce, ciphertext, bound)
        except InvalidTag:
            return None

    async def open_all(self, envelopes: Sequence[Envelope], *, purpose: str) -> list[bytes | None]:
        return [
            await self.open(sealed, salt=salt, purpose=purpose, bound=bound)
            for sealed, salt, bound in envelopes
        ]

    def _key(self, salt: bytes, purpose: str) -> AESGCM:
        return AESGCM(HKDF(SHA256(), _KEY_BYTES, salt, purpose.encode()).derive(self._secret))


class NativeCipher:
    async def stretch(
        self, passphrase: bytes, *, salt: bytes, memory_kib: int, passes: int, lanes: int
    ) -> bytes:
        argon2 = Argon2id(
            salt=salt, length=_KEY_BYTES, iterations=passes, lanes=lanes, memory_cost=memory_kib
        )
        return await asyncio.to_thread(argon2.derive, passphrase)

    async def keys(self, secret: bytes) -> NativeKeys:
        return NativeKeys(secret)

    async def agree(self, private_key: bytes, public_key: bytes) -> bytes:
        try:
            other = X25519PublicKey.from_public_bytes(public_key)
            return X25519PrivateKey.from_private_bytes(private_key).exchange(other)
        except ValueError:
            return b""
