"""Passphrase files in the age format (c2sp.org/age). pyrage reads them.

pyrage cannot be given a work factor: it times the machine, and on a fast one writes files that
need more memory than a browser has. So they are written here, at age's own default.
"""

import asyncio
import hmac
import secrets
from base64 import b64encode
from collections.abc import Iterator
from typing import BinaryIO

import pyrage
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from keepsake.errors import DamagedError, LimitError
from keepsake.ports import NONCE_BYTES

_VERSION = b"age-encryption.org/v1"
_WORK_FACTOR = 18
_RANDOM_BYTES = 16
_KEY_BYTES = 32
_CHUNK_BYTES = 64 * 1024

# pyrage has one type of error. These begin its messages.
_WRONG_PASSPHRASE = "Decryption failed"
_TOO_SLOW = "Excessive work parameter"


class NativeAge:
    # The bound of age's own command.
    max_work_factor = 22

    async def encrypt(self, plain: bytes, passphrase: str) -> bytes:
        file_key = secrets.token_bytes(_RANDOM_BYTES)
        header = await asyncio.to_thread(_header, file_key, passphrase)
        return b"".join([header, *_payload(file_key, memoryview(plain))])

    async def decrypt(self, file: BinaryIO, passphrase: str) -> bytes | None:
        sealed = file.read()
        try:
            plain: bytes = await asyncio.to_thread(pyrage.passphrase.decrypt, sealed, passphrase)
        except pyrage.DecryptError as error:
            if str(error).startswith(_WRONG_PASSPHRASE):
                return None
            if str(error).startswith(_TOO_SLOW):
                raise LimitError(
                    "This machine is too slow or too busy to check the file's passphrase. "
                    "Try again when it is idle."
                ) from error
            raise DamagedError("The file does not authenticate. Use another copy.") from error
        return plain


def _header(file_key: bytes, passphrase: str) -> bytes:
    salt = secrets.token_bytes(_RANDOM_BYTES)
    scrypt = Scrypt(_VERSION + b"/scrypt" + salt, _KEY_BYTES, n=2**_WORK_FACTOR, r=8, p=1)
    wrapping = ChaCha20Poly1305(scrypt.derive(passphrase.encode()))
    wrapped = wrapping.encrypt(bytes(NONCE_BYTES), file_key, None)
    stanza = b"-> scrypt %s %d\n%s" % (_base64(salt), _WORK_FACTOR, _base64(wrapped))
    signed = b"\n".join([_VERSION, stanza, b"---"])
    signature = hmac.digest(_derived(file_key, b"", b"header"), signed, "sha256")
    return b"%s %s\n" % (signed, _base64(signature))


def _payload(file_key: bytes, plain: memoryview) -> Iterator[bytes]:
    """Each chunk's nonce is its number, then a byte that marks the last one."""
    salt = secrets.token_bytes(_RANDOM_BYTES)
    yield salt
    cipher = ChaCha20Poly1305(_derived(file_key, salt, b"payload"))
    for number, start in enumerate(range(0, len(plain) or 1, _CHUNK_BYTES)):
        end = start + _CHUNK_BYTES
        nonce = number.to_bytes(NONCE_BYTES - 1) + bytes([end >= len(plain)])
        yield cipher.encrypt(nonce, plain[start:end], None)


def _derived(file_key: bytes, salt: bytes, purpose: bytes) -> bytes:
    return HKDF(SHA256(), _KEY_BYTES, salt, purpose).derive(file_key)


def _base64(data: bytes) -> bytes:
    return b64encode(data).rstrip(b"=")
