"""Passphrase files in the age format, from pyrage."""

import asyncio

import pyrage

from keepsake.errors import DamagedError

# pyrage has one type of error, and words it so when the passphrase does not unwrap the file's key.
_WRONG_PASSPHRASE = "Decryption failed"


class NativeAge:
    # The bound of age's own command.
    max_work_factor = 22

    async def encrypt(self, plain: bytes, passphrase: str) -> bytes:
        return bytes(await asyncio.to_thread(pyrage.passphrase.encrypt, plain, passphrase))

    async def decrypt(self, sealed: bytes, passphrase: str) -> bytes | None:
        try:
            return bytes(await asyncio.to_thread(pyrage.passphrase.decrypt, sealed, passphrase))
        except pyrage.DecryptError as error:
            if str(error) == _WRONG_PASSPHRASE:
                return None
            raise DamagedError("The file does not authenticate. Use another copy.") from error
