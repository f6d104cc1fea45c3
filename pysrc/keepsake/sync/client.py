"""Calls to the relay, with its refusals put into words."""

import asyncio
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import TypeVar

import msgspec

from keepsake.errors import ServiceError, UnreachableError, VaultError
from keepsake.ports import Http
from keepsake.providers.wire import authorization, read_body
from keepsake.sync import protocol
from keepsake.sync.protocol import (
    Invitation,
    InvitationClaim,
    Page,
    Pull,
    Push,
    RelayHead,
    WireMessage,
)

_SILENCE_SECONDS = 15
_SLOWEST_BYTES_PER_SECOND = 32 * 1024
_ATTEMPTS_WHEN_BUSY = 5
_PAUSE_WHEN_BUSY_SECONDS = 1

Answer = TypeVar("Answer", bound=WireMessage)


class OutdatedError(ServiceError):
    """Another device wrote first."""


class GoneError(ServiceError):
    """The relay holds no such vault or invitation."""


class NotAdmittedError(ServiceError):
    """The relay does not accept this token."""


class NewerVersionError(ServiceError, VaultError):
    """Another device has written a format that this version would damage."""

    def __init__(self) -> None:
        super().__init__("Another device runs a newer Keepsake. Update this one to go on syncing.")


REMOVED = "This device was removed from sync. Its data stays here. Pair it again to go on."
_NO_RELAY = "There is no Keepsake relay at that address. Check it, and update the relay."
_REFUSALS: dict[int, tuple[type[ServiceError], str]] = {
    HTTPStatus.BAD_REQUEST: (
        ServiceError,
        "The relay does not answer to that name. Start it with --allow-host NAME.",
    ),
    HTTPStatus.UNAUTHORIZED: (NotAdmittedError, REMOVED),
    HTTPStatus.FORBIDDEN: (
        ServiceError,
        "The relay admits no new vault without its token. Ask its operator for it.",
    ),
    HTTPStatus.CONFLICT: (OutdatedError, "Other devices keep writing first. Try again."),
    HTTPStatus.GONE: (GoneError, "The relay does not keep this vault. Sync again to refill it."),
    HTTPStatus.TOO_MANY_REQUESTS: (UnreachableError, "The relay is busy. Try again soon."),
    HTTPStatus.INSUFFICIENT_STORAGE: (
        ServiceError,
        "The relay has no room for more. Delete documents or chats, or ask its operator for a "
        "higher quota. Nothing on this device was lost.",
    ),
}


@dataclass(frozen=True)
class RelayClient:
    http: Http
    url: str
    vault: str = ""
    token: str = field(default="", repr=False)

    async def create(self, first: Push) -> None:
        """Takes the operator's token, where the other calls take a device's."""
        await self._call(f"vaults/{self.vault}/create", first, RelayHead)

    async def push(self, push: Push) -> None:
        await self._call(f"vaults/{self.vault}/push", push, RelayHead)

    async def pull(self, pull: Pull) -> Page:
        return await self._call(f"vaults/{self.vault}/pull", pull, Page, protocol.PAGE_BYTES)

    async def wait(self, seen: int) -> int:
        """The relay's position, once it is not `seen` or a while has passed."""
        path, seconds = f"vaults/{self.vault}/wait", protocol.WAIT_SECONDS
        return (await self._call(path, RelayHead(seen), RelayHead, seconds=seconds)).position

    async def invite(self, invitation: Invitation) -> None:
        await self._call(f"vaults/{self.vault}/invite", invitation, WireMessage)

    async def delete(self, seen: int) -> None:
        await self._call(f"vaults/{self.vault}/delete", RelayHead(seen), WireMessage)

    async def claim(self, claim: InvitationClaim) -> Invitation:
        return await self._call("claim", claim, Invitation)

    async def probe(self) -> None:
        """Raises unless a relay answers at this address. It is told nothing."""
        with suppress(GoneError):
            await self.claim(InvitationClaim(secrets.token_bytes(protocol.ID_BYTES)))

    async def _call(
        self,
        path: str,
        message: WireMessage,
        shape: type[Answer],
        expected_bytes: int = 0,
        seconds: float = 0,
    ) -> Answer:
        body = msgspec.msgpack.encode(message)
        seconds += _SILENCE_SECONDS + (len(body) + expected_bytes) / _SLOWEST_BYTES_PER_SECOND
        for _ in range(_ATTEMPTS_WHEN_BUSY):
            status, answer = await self._post(path, body, seconds)
            if status != HTTPStatus.TOO_MANY_REQUESTS:
                break
            await asyncio.sleep(_PAUSE_WHEN_BUSY_SECONDS)
        if status != HTTPStatus.OK:
            raise _refusal(status)
        try:
            return msgspec.msgpack.decode(answer, type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise ServiceError(_NO_RELAY) from None

    async def _post(self, path: str, body: bytes, seconds: float) -> tuple[int, bytes]:
        url = f"{self.url}{protocol.PREFIX}/{path}"
        headers = {"Content-Type": protocol.MEDIA_TYPE, **authorization(self.token)}
        try:
            async with (
                asyncio.timeout(seconds),
                self.http.request("POST", url, headers=headers, body=body) as response,
            ):
                return response.status, await read_body(response, protocol.MAX_MESSAGE_BYTES)
        except TimeoutError:
            raise UnreachableError("The relay did not answer in time. Try again.") from None


def _refusal(status: int) -> ServiceError:
    if status in _REFUSALS:
        kind, message = _REFUSALS[status]
        return kind(message)
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return UnreachableError("The relay is not working at the moment. Try again later.")
    if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        return ServiceError("A proxy before the relay refuses large requests. Raise its limit.")
    return ServiceError(_NO_RELAY)
