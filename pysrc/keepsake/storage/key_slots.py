"""Wraps the manifest's secret for every credential, without needing the credential itself.

Each slot has an X25519 key pair. Its credential seals the private key, and the secret is wrapped
to the public key. So the secret can be replaced when the passphrase is, without the recovery key.
"""

import secrets
from dataclasses import dataclass, field, replace

from msgspec import structs

from keepsake.ports import BASE_POINT, Cipher
from keepsake.storage.credentials import Credential, Slot, unwrap, wrap
from keepsake.storage.key_file import damaged_key_file
from keepsake.storage.sealing import associated_data

_KEY_BYTES = 32


def new_secret() -> bytes:
    return secrets.token_bytes(_KEY_BYTES)


@dataclass(frozen=True)
class KeySlots:
    """The slots as one open vault knows them. It is immutable."""

    cipher: Cipher
    vault: str
    own: str
    """The slot through which the vault was opened."""
    private_key: bytes = field(default=b"", repr=False)
    secret: bytes = field(default=b"", repr=False)
    """It seals the manifest."""
    slots: dict[str, Slot] = field(default_factory=dict)
    public_keys: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    async def unlock(
        cls, cipher: Cipher, vault: str, slots: dict[str, Slot], credential: Credential
    ) -> "KeySlots":
        """Open the credential's slot. The public keys come later, with the manifest."""
        name = credential.slot
        opened = cls(cipher, vault, name)
        key: bytes | None = await unwrap(cipher, credential, vault, slots.get(name))
        if key and (slot := slots[name]).inherited:
            key = await opened._open(key, slot.inherited, "inherited", name, slot.salt)
        followed = await replace(opened, private_key=key).following(slots) if key else None
        if followed is None:
            raise damaged_key_file()
        return followed

    @classmethod
    async def inherit(
        cls, cipher: Cipher, vault: str, slots: dict[str, Slot], own: str, old_secret: bytes
    ) -> "KeySlots":
        """Give key pairs to format 1's slots, whose credentials yield only `old_secret`."""
        made = cls(cipher, vault, own, secret=new_secret())
        for name, slot in slots.items():
            key = new_secret()
            sealed = await made._seal(old_secret, key, "inherited", name, slot.salt)
            made = await made._with_slot(name, structs.replace(slot, inherited=sealed), key)
        return made

    async def following(self, slots: dict[str, Slot]) -> "KeySlots | None":
        """A copy with the secret that these slots hold, or None if our key cannot open it."""
        if (slot := slots.get(self.own)) is None:
            return None
        shared = await self.cipher.agree(self.private_key, slot.sender)
        secret = shared and await self._open(shared, slot.wrapped, "wrap", self.own, slot.sender)
        return replace(self, secret=secret, slots=slots) if secret else None

    async def adding(self, credential: Credential) -> "KeySlots":
        """A copy with a new key pair for this credential, in place of its slot."""
        key = new_secret()
        slot = await wrap(self.cipher, credential, self.vault, key)
        return await self._with_slot(credential.slot, slot, key)

    def without(self, name: str) -> "KeySlots":
        slots = {kept: slot for kept, slot in self.slots.items() if kept != name}
        public_keys = {kept: key for kept, key in self.public_keys.items() if kept != name}
        return replace(self, slots=slots, public_keys=public_keys)

    async def rotated(self) -> "KeySlots":
        """A copy with a new secret, which no earlier version of the key file holds."""
        made = replace(self, secret=new_secret())
        slots = {
            name: await made._wrapped(name, self.slots[name], key)
            for name, key in self.public_keys.items()
            if name in self.slots
        }
        return replace(made, slots=slots)

    async def _with_slot(self, name: str, slot: Slot, private_key: bytes) -> "KeySlots":
        public_key = await self.cipher.agree(private_key, BASE_POINT)
        return replace(
            self,
            private_key=private_key if name == self.own else self.private_key,
            slots=self.slots | {name: await self._wrapped(name, slot, public_key)},
            public_keys=self.public_keys | {name: public_key},
        )

    async def _wrapped(self, name: str, slot: Slot, public_key: bytes) -> Slot:
        one_time = new_secret()
        sender = await self.cipher.agree(one_time, BASE_POINT)
        shared = await self.cipher.agree(one_time, public_key)
        wrapped = await self._seal(shared, self.secret, "wrap", name, sender)
        return structs.replace(slot, sender=sender, wrapped=wrapped)

    async def _seal(self, key: bytes, plain: bytes, purpose: str, name: str, salt: bytes) -> bytes:
        keys, bound = await self.cipher.keys(key), associated_data(purpose, self.vault, name)
        return bytes(await keys.seal(plain, salt=salt, purpose=purpose, bound=bound))

    async def _open(
        self, key: bytes, sealed: bytes, purpose: str, name: str, salt: bytes
    ) -> bytes | None:
        keys, bound = await self.cipher.keys(key), associated_data(purpose, self.vault, name)
        return await keys.open(sealed, salt=salt, purpose=purpose, bound=bound)
