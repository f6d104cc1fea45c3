"""The relay over HTTP. Nothing here logs, and no answer repeats what was sent."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from typing import IO, TypeVar

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from keepsake.server.access import Access
from keepsake.server.api import api_app, read_body
from keepsake.server.relay.database import Database
from keepsake.server.relay.limits import Limits, Throttle
from keepsake.server.relay.store import RelayStore
from keepsake.server.relay.transfers import (
    TRANSFER_SECONDS,
    Download,
    VaultQueues,
    busy,
    spool,
    uploaded,
)
from keepsake.server.relay.waiting import Waiting
from keepsake.sync import protocol
from keepsake.sync.protocol import Invitation, InvitationClaim, Pull, Push, RelayHead, WireMessage

_VAULT = re.compile(f"[0-9a-f]{{{2 * protocol.ID_BYTES}}}")
_SMALL_BODY_BYTES = 1024
_KEYS_BODY_BYTES = 2 * protocol.MAX_KEYRING_BYTES
# Bounds memory. No request waits for the network while it counts against this.
_MAX_WORKING = 32
_TRANSFERS_PER_VAULT = 4
# Every device of a vault may ask in the same instant.
_WAITING_PER_VAULT = 2 * protocol.MAX_DEVICES

Asked = TypeVar("Asked", bound=WireMessage)


class Relay:
    def __init__(self, database: Database, access: Access, limits: Limits) -> None:
        self._database = database
        self._access = access
        self._limits = limits
        self._store = RelayStore(database, limits)
        self._waiting = Waiting()
        self._by_vault = Throttle(limits.vault_rate)
        self._by_address = Throttle(limits.stranger_rate)
        self._uploads = VaultQueues(_TRANSFERS_PER_VAULT, _WAITING_PER_VAULT)
        self._downloads = VaultQueues(_TRANSFERS_PER_VAULT, _WAITING_PER_VAULT)
        self._work_by_vault = VaultQueues(1, _WAITING_PER_VAULT)
        self._working = asyncio.Semaphore(_MAX_WORKING)
        database.listener = self._waiting.wake

    def app(self) -> ASGIApp:
        calls = (self.create, self.pull, self.push, self.wait, self.invite, self.delete)
        paths = {f"vaults/{{vault}}/{call.__name__}": call for call in calls}
        routes = [
            Route(f"{protocol.PREFIX}/{path}", call, methods=["POST"])
            for path, call in (paths | {"claim": self.claim}).items()
        ]
        routes.append(Route(f"{protocol.PREFIX}/health", self.health))
        unrouted = (
            f"The relay serves only the calls under {protocol.PREFIX} in docs/reference/sync.md."
        )
        return api_app(routes, self._access, unrouted)

    def release(self) -> None:
        """Answer every long poll now, as when the server stops."""
        self._waiting.wake(None)

    async def check(self) -> None:
        await self._database.read("SELECT 1 FROM relay_vaults LIMIT 1")

    async def health(self, _: Request) -> Response:
        await self.check()
        return JSONResponse({"status": "ok"})

    async def create(self, request: Request) -> Response:
        self._count_unauthenticated(request)
        if not self._access.admits_token(request.headers):
            raise HTTPException(HTTPStatus.FORBIDDEN, "Send the relay's token.")
        vault = _vault(request)
        # An unauthenticated caller must not fill the queue of the vault that it names.
        async with uploaded(request, _KEYS_BODY_BYTES) as body, self._working:
            return _answer(await self._store.create(vault, _decoded(body.read(), Push)))

    async def claim(self, request: Request) -> Response:
        self._count_unauthenticated(request)
        return _answer(await self._store.claim(await _read(request, InvitationClaim)))

    async def pull(self, request: Request) -> Response:
        vault, member, _ = await self._authenticate(request)
        return Download(self._page(vault, member, await _read(request, Pull)))

    async def push(self, request: Request) -> Response:
        vault, member, _ = await self._authenticate(request)
        async with self._upload(request, Push, protocol.MAX_MESSAGE_BYTES) as push:
            return _answer(await self._store.push(vault, member, push))

    async def invite(self, request: Request) -> Response:
        vault, member, _ = await self._authenticate(request)
        async with self._upload(request, Invitation, _KEYS_BODY_BYTES) as invitation:
            await self._store.invite(vault, member, invitation)
        return _answer(WireMessage())

    async def delete(self, request: Request) -> Response:
        vault, member, _ = await self._authenticate(request)
        async with self._upload(request, RelayHead, _SMALL_BODY_BYTES) as seen:
            await self._store.delete(vault, member, seen)
        return _answer(WireMessage())

    async def wait(self, request: Request) -> Response:
        seen = await _read(request, RelayHead)
        # Listening starts before the head is read, so no push can fall between the two.
        with self._waiting.on(_vault(request)) as changed:
            vault, member, head = await self._authenticate(request)
            if self._waiting.count(vault) > self._limits.waiting:
                raise busy()
            if head == seen:
                await _until(changed, request)
                head = await self._store.head(vault, member)
        return _answer(head)

    @asynccontextmanager
    async def _upload(
        self, request: Request, shape: type[Asked], limit: int
    ) -> AsyncIterator[Asked]:
        vault = _vault(request)
        async with (
            self._uploads.turn(vault),
            uploaded(request, limit) as body,
            self._work_by_vault.turn(vault),
            self._working,
        ):
            yield _decoded(body.read(), shape)

    @asynccontextmanager
    async def _page(self, vault: str, member: bytes, pull: Pull) -> AsyncIterator[IO[bytes]]:
        async with self._downloads.turn(vault):
            with spool() as file:
                async with self._work_by_vault.turn(vault), self._working:
                    file.write(msgspec.msgpack.encode(await self._store.pull(vault, member, pull)))
                yield file

    async def _authenticate(self, request: Request) -> tuple[str, bytes, RelayHead]:
        """Failed attempts have their own limit, so that they cannot use up a vault's."""
        vault = _vault(request)
        token = request.headers.get("authorization", "").partition(" ")[2]
        member = protocol.digest(token.encode())
        try:
            head = await self._store.head(vault, member)
        except HTTPException:
            self._count_unauthenticated(request)
            raise
        if not self._by_vault.admits(vault):
            raise busy()
        return vault, member, head

    def _count_unauthenticated(self, request: Request) -> None:
        if not self._by_address.admits(request.client.host if request.client else ""):
            raise busy()


def _vault(request: Request) -> str:
    vault: str = request.path_params["vault"]
    if not _VAULT.fullmatch(vault):
        raise HTTPException(HTTPStatus.NOT_FOUND)
    return vault


async def _read(request: Request, shape: type[Asked]) -> Asked:
    return _decoded(await read_body(request, _SMALL_BODY_BYTES, TRANSFER_SECONDS), shape)


def _decoded(body: bytes, shape: type[Asked]) -> Asked:
    try:
        return msgspec.msgpack.decode(body, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError):
        advice = f"Send a {shape.__name__} in MessagePack, as docs/reference/sync.md lays out."
        raise HTTPException(HTTPStatus.UNPROCESSABLE_ENTITY, advice) from None


async def _until(changed: asyncio.Event, request: Request) -> None:
    """Wait for a change, for the caller to hang up, or for the time to pass."""
    hung_up = asyncio.ensure_future(request.receive())
    hung_up.add_done_callback(lambda _: changed.set())
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(changed.wait(), protocol.WAIT_SECONDS)
    finally:
        hung_up.cancel()


def _answer(message: WireMessage) -> Response:
    return Response(msgspec.msgpack.encode(message), media_type=protocol.MEDIA_TYPE)
