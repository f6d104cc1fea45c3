"""What the routes share: telling an assistant from the user's commands, and refusing both."""

import asyncio
import hmac
import os
import secrets
import time
from pathlib import Path
from typing import TypeVar

import msgspec
from starlette.requests import Request

from keepsake import errors
from keepsake.assistants.git import Checkout, find_checkout
from keepsake.assistants.service.files import ServiceFiles, installation
from keepsake.assistants.service.holder import VaultHolder
from keepsake.errors import InvalidInputError, TokenError
from keepsake.library.vault import Vault
from keepsake.model.records import Assistant
from keepsake.server.api import read_body

BodyT = TypeVar("BodyT")

# Four bytes for each character of the longest turn.
MAX_JSON_BYTES = 16 << 20
BODY_SECONDS = 60

# Finding a repository's first commit takes seconds where its history is long.
_CHECKOUT_SECONDS = 60
_MOST_CHECKOUTS = 200

# Clients retry 408, 409, 429 and 5xx by themselves, which would only delay the other messages.
_STATUSES: dict[type, int] = {
    errors.KeepsakeError: 500,
    errors.InvalidInputError: 400,
    errors.TokenError: 401,
    errors.WrongKeyError: 401,
    errors.PrivacyError: 403,
    errors.NotFoundError: 404,
    errors.LockedError: 423,
    errors.ServiceError: 502,
}


class LocalService:
    """What the routes share."""

    def __init__(self, files: ServiceFiles, secret: str | None = None) -> None:
        self.files = files
        self.holder = VaultHolder(files)
        self.secret = secret or secrets.token_hex(32)
        self.stopping = asyncio.Event()
        self.open_requests = 0
        self._checkouts: dict[Path, tuple[float, Checkout]] = {}

    async def assistant(
        self, request: Request, *, even_paused: bool = False
    ) -> tuple[Vault, Assistant]:
        """Raises if the vault is locked, or the token is missing, unknown, revoked or paused."""
        token = token_of(request)
        vault = await self.holder.vault()
        return vault, await vault.assistants.verify(token, even_paused=even_paused)

    def is_owner(self, request: Request) -> bool:
        """The secret shows that the caller can read the user's files. It opens no memory."""
        return hmac.compare_digest(token_of(request).encode(), self.secret.encode())

    def require_owner(self, request: Request) -> None:
        if not self.is_owner(request):
            raise TokenError("Only the `keepsake` command may ask for that.")

    def state(self, port: int) -> dict[str, object]:
        """What a client needs to find and verify it."""
        return {
            "home": str(self.files.home.resolve()),
            "port": port,
            "secret": self.secret,
            "pid": os.getpid(),
            "installation": installation(),
        }

    async def checkout(self, folder: Path) -> Checkout | None:
        """The repository around a folder. Its `repository` is the project of an `Address`."""
        now = time.monotonic()
        expiry, earlier = self._checkouts.get(folder, (now, None))
        if expiry > now:
            return earlier
        if found := await asyncio.to_thread(find_checkout, folder, earlier=earlier):
            others = list(self._checkouts.items())[-_MOST_CHECKOUTS:]
            self._checkouts = dict([*others, (folder, (now + _CHECKOUT_SECONDS, found))])
        return found


def token_of(request: Request) -> str:
    """OpenAI's and MCP's clients send a bearer token, and Anthropic's a header of their own."""
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    token = bearer.strip() if scheme.lower() == "bearer" else request.headers.get("x-api-key")
    if not token:
        raise TokenError("Send the key that `keepsake connect` printed.")
    return token


async def read_json(request: Request, shape: type[BodyT]) -> BodyT:
    try:
        return msgspec.json.decode(
            await read_body(request, MAX_JSON_BYTES, BODY_SECONDS), type=shape
        )
    except (msgspec.MsgspecError, ValueError, RecursionError):
        raise InvalidInputError("The request is not the JSON that this path takes.") from None


def status_of(error: errors.KeepsakeError) -> tuple[int, type]:
    """The HTTP status of the error's nearest base class that has one, and that class."""
    kind = next(each for each in type(error).__mro__ if each in _STATUSES)
    return _STATUSES[kind], kind
