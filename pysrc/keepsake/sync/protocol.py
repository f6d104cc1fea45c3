"""What a device and the relay say to each other, in MessagePack."""

import hashlib
from typing import Annotated

from msgspec import Meta, Struct

PREFIX = "/relay/v1"
MEDIA_TYPE = "application/msgpack"

ID_BYTES = 16
MAX_DEVICES = 32
INVITATION_SECONDS = 600
WAIT_SECONDS = 25
"""Proxies commonly cut a silent request after 30 or 60 seconds."""

PAGE_BLOBS = 2048
PAGE_BYTES = 4 * 2**20
"""A page ends with the blob that reaches this size."""
MAX_BLOB_BYTES = 32 * 2**20
MAX_KEYRING_BYTES = 2**20
MAX_MESSAGE_BYTES = PAGE_BYTES + MAX_BLOB_BYTES + 2 * MAX_KEYRING_BYTES
_MAX_CHECKPOINT_BYTES = 256
# Codes that were made below the limit on devices can still be used past it.
_MAX_MEMBERS = 2 * MAX_DEVICES
# Leaves room to count on within a database's 64-bit integers.
_MAX_SEQUENCE = 2**62

Id = Annotated[bytes, Meta(min_length=ID_BYTES, max_length=ID_BYTES)]
Position = Annotated[int, Meta(ge=0, le=_MAX_SEQUENCE)]
SealedKeys = Annotated[bytes, Meta(min_length=1, max_length=MAX_KEYRING_BYTES)]


def digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:ID_BYTES]


class WireMessage(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Blob(WireMessage, frozen=True, array_like=True):
    id: Id
    sealed: Annotated[bytes, Meta(max_length=MAX_BLOB_BYTES)]
    """Empty for a blob that is dropped."""


class Roster(WireMessage, frozen=True):
    keyring: SealedKeys
    members: Annotated[list[Id], Meta(max_length=_MAX_MEMBERS)]
    """The digest of each token that the relay is to admit."""


class Push(WireMessage, frozen=True):
    """Accepted only from a device that has seen everything up to the relay's latest position."""

    base: Position
    checkpoint: Annotated[bytes, Meta(max_length=_MAX_CHECKPOINT_BYTES)]
    blobs: Annotated[list[Blob], Meta(max_length=PAGE_BLOBS)] = []
    roster: Roster | None = None


def position_after(base: int, blobs: int) -> int:
    """Each blob takes a position, and so does the push itself."""
    return base + blobs + 1


class Pull(WireMessage, frozen=True):
    since: Position
    keyring_digest: bytes = b""


class Page(WireMessage, frozen=True):
    blobs: list[Blob]
    position: Position
    """Where the next pull starts."""
    checkpoint: bytes | None = None
    """Only the last page has it."""
    keyring: bytes | None = None
    """Left out if the device has it."""


class RelayHead(WireMessage, frozen=True):
    position: Position


class Invitation(WireMessage, frozen=True):
    id: Id
    sealed: SealedKeys


class InvitationClaim(WireMessage, frozen=True):
    invitation: Id
