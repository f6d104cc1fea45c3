"""The credentials that open a vault. Each seals a private key in its own slot."""

import base64
import secrets
import unicodedata
import zlib
from dataclasses import dataclass, field
from typing import ClassVar, TypeAlias

from msgspec import Struct

from keepsake.errors import DamagedError, InvalidInputError, WrongKeyError
from keepsake.model.validation import MIN_PASSPHRASE_LENGTH
from keepsake.ports import Cipher, Keys
from keepsake.storage.sealing import associated_data, new_salt

MAX_PASSPHRASE_LENGTH = 1024

_RECOVERY_KEY_BYTES = 20
_RECOVERY_GROUP = 4
# Base32 has no 0, 1 or 8, so these can only be misread letters.
_LOOKALIKES = str.maketrans("018", "OIB")


class Cost(Struct, frozen=True):
    """Argon2id's parameters."""

    memory_kib: int
    passes: int
    lanes: int


# RFC 9106's memory and passes for constrained machines. The ceiling stops an altered key file
# from hanging the page.
_FLOOR = Cost(memory_kib=64 * 1024, passes=3, lanes=1)
_CEILING = Cost(memory_kib=1024 * 1024, passes=10, lanes=8)


class Slot(Struct, frozen=True, omit_defaults=True):
    salt: bytes
    sealed: bytes
    checksum: int
    """Tells a damaged slot from a wrong key; it is no defence against tampering."""
    cost: Cost | None = None
    inherited: bytes = b""
    """Set while `sealed` still holds format 1's secret: the private key, sealed under that."""
    sender: bytes = b""
    """The one-time public key with which `wrapped` was made."""
    wrapped: bytes = b""
    """The manifest's secret, for the holder of this slot's private key."""


@dataclass(frozen=True)
class Passphrase:
    slot: ClassVar[str] = "passphrase"
    refusal: ClassVar[str] = "That passphrase is wrong. Try again, or use your recovery key."
    text: str = field(repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise InvalidInputError("Give the passphrase as text.")

    @classmethod
    def chosen(cls, text: str) -> "Passphrase":
        """A new passphrase, which must be long enough."""
        passphrase = cls(text)
        if not MIN_PASSPHRASE_LENGTH <= len(text) <= MAX_PASSPHRASE_LENGTH:
            raise InvalidInputError(
                f"Choose a passphrase of {MIN_PASSPHRASE_LENGTH} to {MAX_PASSPHRASE_LENGTH:,} "
                "characters. A few unrelated words work well."
            )
        return passphrase


@dataclass(frozen=True)
class RecoveryKey:
    slot: ClassVar[str] = "recovery"
    refusal: ClassVar[str] = "That recovery key does not open this vault. Check it for typos."
    text: str = field(repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise InvalidInputError("Give the recovery key as text.")

    @classmethod
    def generate(cls) -> "RecoveryKey":
        letters = base64.b32encode(secrets.token_bytes(_RECOVERY_KEY_BYTES)).decode()
        starts = range(0, len(letters), _RECOVERY_GROUP)
        return cls("-".join(letters[start : start + _RECOVERY_GROUP] for start in starts))

    @property
    def letters(self) -> str:
        """The key, however it was spaced, cased or misread."""
        return "".join(filter(str.isalnum, self.text)).upper().translate(_LOOKALIKES)


@dataclass(frozen=True)
class DeviceKey:
    """A key that this device keeps, for staying signed in."""

    slot: ClassVar[str] = "device"
    refusal: ClassVar[str] = "This device is no longer signed in. Enter your passphrase."
    keys: Keys


Credential: TypeAlias = Passphrase | RecoveryKey | DeviceKey


async def wrap(cipher: Cipher, credential: Credential, vault: str, secret: bytes) -> Slot:
    salt = new_salt()
    cost = _FLOOR if isinstance(credential, Passphrase) else None
    keys = await _keys(cipher, credential, salt, cost)
    bound = associated_data("slot", vault, credential.slot)
    sealed = bytes(await keys.seal(secret, salt=salt, purpose="slot", bound=bound))
    return Slot(salt, sealed, zlib.crc32(salt + sealed), cost)


async def unwrap(cipher: Cipher, credential: Credential, vault: str, slot: Slot | None) -> bytes:
    if slot is None:
        raise WrongKeyError(credential.refusal)
    if slot.checksum != zlib.crc32(slot.salt + slot.sealed):
        raise _damaged_slot()
    keys = await _keys(cipher, credential, slot.salt, slot.cost)
    bound = associated_data("slot", vault, credential.slot)
    secret = await keys.open(slot.sealed, salt=slot.salt, purpose="slot", bound=bound)
    if secret is None:
        raise WrongKeyError(credential.refusal)
    return secret


async def _keys(cipher: Cipher, credential: Credential, salt: bytes, cost: Cost | None) -> Keys:
    if isinstance(credential, DeviceKey):
        return credential.keys
    if isinstance(credential, RecoveryKey):
        return await cipher.keys(credential.letters.encode())
    if cost is None or not _within_bounds(cost):
        raise _damaged_slot()
    if not credential.text:
        raise WrongKeyError(credential.refusal)
    # Keyboards differ in how they compose an accented letter.
    typed = unicodedata.normalize("NFKC", credential.text).encode(errors="surrogatepass")
    stretched = await cipher.stretch(
        typed, salt=salt, memory_kib=cost.memory_kib, passes=cost.passes, lanes=cost.lanes
    )
    return await cipher.keys(stretched)


def _within_bounds(cost: Cost) -> bool:
    return all(
        getattr(_FLOOR, name) <= getattr(cost, name) <= getattr(_CEILING, name)
        for name in cost.__struct_fields__
    )


def _damaged_slot() -> DamagedError:
    return DamagedError("This key's slot in the vault is damaged. Try your other key, or a backup.")
