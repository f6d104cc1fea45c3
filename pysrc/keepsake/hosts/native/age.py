"""Passphrase files in the age format, from pyrage."""

import asyncio

import pyrage

from keepsake.errors import DamagedError, LimitError

# pyrage has one type of error, and words it so when the passphrase does not unwrap the file's key.
_WRONG_PASSPHRASE = "Decryption failed"
# It also refuses a cost that looks too high for the machine, as timed at that moment.
_TOO_COSTLY = "Excessive work"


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
            if str(error).startswith(_TOO_COSTLY):
                raise LimitError(
                    "This machine is too busy or too slow to open the file. Close other programs "
                    "and try again, or use a faster machine."
                ) from error
            raise DamagedError("The file does not authenticate. Use another copy.") from error
