"""Pairing codes. A code is a key, under which the relay keeps the group for a few minutes."""

from dataclasses import dataclass, field
from urllib.parse import unquote

import msgspec
from msgspec import Struct, structs

from keepsake.errors import InvalidInputError, NotFoundError
from keepsake.model.validation import valid_text
from keepsake.ports import Host
from keepsake.providers.addresses import MAX_URL_CHARACTERS, normalize_site_url
from keepsake.storage.credentials import RecoveryKey
from keepsake.storage.sealing import Sealer
from keepsake.sync.client import GoneError, NewerVersionError, RelayClient
from keepsake.sync.group import DeviceGroup
from keepsake.sync.protocol import Invitation, InvitationClaim, digest

_LINK_MARK = "/#/join/"
_KEY_LETTERS = 32
# A link holds the addresses of the site and of the relay, either of which may be escaped.
_MAX_TYPED_LENGTH = 4 * MAX_URL_CHARACTERS
_PURPOSE = "sync-invitation"


@dataclass(frozen=True)
class PairingCode:
    key: RecoveryKey = field(repr=False)
    """It is generated, formatted and parsed as a recovery key is."""
    url: str

    @classmethod
    def parse(cls, typed: str) -> "PairingCode":
        """Read a code, or a link that holds one."""
        typed = valid_text(typed, "pairing code", _MAX_TYPED_LENGTH)
        code = unquote(typed).rpartition(_LINK_MARK)[2]
        letters, _, url = code.partition("@")
        key = RecoveryKey(letters)
        if len(key.letters) != _KEY_LETTERS or not url:
            raise InvalidInputError(
                "That is not a whole pairing code. It has eight groups of four characters, an @ "
                "and the relay's address. Copy it again from your other device."
            )
        return cls(key, normalize_site_url("".join(url.split())))

    def __str__(self) -> str:
        return f"{self.key.text}@{self.url}"

    def link(self, site: str) -> str:
        """The code rides in the fragment, which a browser sends to no server."""
        return f"{site}{_LINK_MARK}{self}"

    @property
    def invitation(self) -> bytes:
        return digest(f"{_PURPOSE}:{self.key.letters}".encode())


class _Marked(Struct, frozen=True):
    """What an invitation holds besides the fields of its group."""

    marker: str = ""


async def invite(
    host: Host, relay: RelayClient, group: DeviceGroup, url: str, marker: str
) -> PairingCode:
    code = PairingCode(RecoveryKey.generate(), url)
    sealer = await _sealer(host, code)
    plain = msgspec.msgpack.encode(structs.asdict(group) | structs.asdict(_Marked(marker)))
    sealed = await sealer.seal(plain, purpose=_PURPOSE, name="", salt=b"")
    await relay.invite(Invitation(code.invitation, sealed))
    return code


async def claim(host: Host, code: PairingCode) -> tuple[DeviceGroup, str]:
    """The group, and the id of the marker that the inviting device wrote last."""
    try:
        found = await RelayClient(host.http, code.url).claim(InvitationClaim(code.invitation))
    except GoneError:
        raise _spent() from None
    sealer = await _sealer(host, code)
    plain = await sealer.open(found.sealed, purpose=_PURPOSE, name="", salt=b"")
    if plain is None:
        raise _spent()
    try:
        group = msgspec.msgpack.decode(plain, type=DeviceGroup)
        return group, msgspec.msgpack.decode(plain, type=_Marked).marker
    except msgspec.DecodeError:
        raise NewerVersionError from None


async def _sealer(host: Host, code: PairingCode) -> Sealer:
    return Sealer(await host.cipher.keys(code.key.letters.encode()), vault="")


def _spent() -> NotFoundError:
    return NotFoundError(
        "That pairing code is mistyped, was used already, or has expired. Make a new one on your "
        "other device."
    )
