"""The routes with which commands verify, unlock, lock and stop the service."""

import hmac
from contextlib import suppress

import msgspec
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from keepsake.assistants.service.access import BODY_SECONDS, LocalService, read_json, token_of
from keepsake.assistants.service.client import proof
from keepsake.assistants.service.holder import Grant
from keepsake.errors import LockedError, TokenError
from keepsake.server.api import read_body

_MAX_HELLO_BYTES = 256


class Hello(msgspec.Struct):
    nonce: str


class UnlockRequest(msgspec.Struct):
    passphrase: str
    grant: Grant | None = None


def control_routes(service: LocalService) -> list[Route]:
    async def hello(request: Request) -> Response:
        offered, port = token_of(request).encode(), request.scope["server"][1]
        with suppress(msgspec.MsgspecError, ValueError):
            body = await read_body(request, _MAX_HELLO_BYTES, BODY_SECONDS)
            nonce = msgspec.json.decode(body, type=Hello).nonce
            if hmac.compare_digest(offered, proof(service.secret, "client", port, nonce).encode()):
                return JSONResponse({"proof": proof(service.secret, "service", port, nonce)})
        raise TokenError("This is another vault's service.")

    async def status(request: Request) -> Response:
        service.require_owner(request)
        with suppress(LockedError):
            await service.holder.current()
        return JSONResponse({"locked": service.holder.held is None})

    async def unlock(request: Request) -> Response:
        service.require_owner(request)
        asked = await read_json(request, UnlockRequest)
        held = await service.holder.unlock(asked.passphrase)
        held.grant = asked.grant or held.grant
        return JSONResponse({"reads_up_to": held.ceiling})

    async def lock(request: Request) -> Response:
        service.require_owner(request)
        await service.holder.aclose()
        return JSONResponse({})

    async def stop(request: Request) -> Response:
        service.require_owner(request)
        service.stopping.set()
        return JSONResponse({})

    return [
        Route(f"/{each.__name__}", each, methods=["POST"])
        for each in (hello, status, unlock, lock, stop)
    ]
