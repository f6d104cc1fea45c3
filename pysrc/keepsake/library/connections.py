"""The chat servers that the user has set up. Saving one contacts nobody."""

from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

from msgspec import structs

from keepsake.core import Core
from keepsake.errors import InvalidInputError
from keepsake.model.records import Connection
from keepsake.model.validation import MAX_NAME_LENGTH, valid_name, valid_text
from keepsake.prefetching import Prefetched
from keepsake.providers.addresses import normalize_url
from keepsake.providers.context_size import (
    MAX_CONTEXT_TOKENS,
    MIN_CONTEXT_TOKENS,
    told_context_size,
)
from keepsake.providers.presets import OLLAMA, preset_at, usual_context_size
from keepsake.providers.wire import is_local

_MAX_KEY_LENGTH = 8192
_MAX_SYSTEM_PROMPT_LENGTH = 50_000


@dataclass(frozen=True)
class ContextSize:
    tokens: int
    is_firm: bool
    """False if it is a guess, and the server itself refuses a request that is too long."""


class Connections:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store
        self._hosted_sizes: dict[tuple[str, str], int | None] = {}
        self._sizes = Prefetched[int | None]()

    def all(self) -> list[Connection]:
        return sorted(self._store.all(Connection), key=lambda each: each.name.casefold())

    def find(self, connection_id: str | None) -> Connection | None:
        return self._store.get(Connection, connection_id)

    def require(self, connection_id: str) -> Connection:
        return self._store.require(Connection, connection_id)

    async def context_size(self, connection: Connection) -> ContextSize:
        """What the user set, else what the server says, else what is usual for its kind."""
        ask = partial(self._told_size, connection)
        if size := connection.context_tokens or await self._sizes.take(connection, ask):
            return ContextSize(size, is_firm=True)
        cuts_silently = preset_at(connection.url) is OLLAMA
        return ContextSize(usual_context_size(connection.url), is_firm=cuts_silently)

    def prefetch_context_size(self, connection: Connection) -> None:
        if not connection.context_tokens:
            self._sizes.start(connection, partial(self._told_size, connection))

    async def _told_size(self, connection: Connection) -> int | None:
        """The size that the server reports. A local one may restart, so it is asked each time."""
        key = (connection.url, connection.model)
        if key in self._hosted_sizes:
            return self._hosted_sizes[key]
        size = await told_context_size(self._core.host.http, connection)
        if not is_local(urlsplit(connection.url).hostname or ""):
            self._hosted_sizes[key] = size
        return size

    async def save(self, connection: Connection) -> Connection:
        size = connection.context_tokens
        if size is not None and not MIN_CONTEXT_TOKENS <= size <= MAX_CONTEXT_TOKENS:
            raise InvalidInputError(
                f"Give a context size from {MIN_CONTEXT_TOKENS:,} to {MAX_CONTEXT_TOKENS:,} "
                "tokens, or leave it empty."
            )
        checked = structs.replace(
            connection,
            name=valid_name(connection.name),
            url=normalize_url(connection.url),
            model=valid_text(connection.model, "model's name", MAX_NAME_LENGTH),
            api_key=valid_text(connection.api_key, "API key", _MAX_KEY_LENGTH, may_be_empty=True),
            system_prompt=valid_text(
                connection.system_prompt,
                "system prompt",
                _MAX_SYSTEM_PROMPT_LENGTH,
                may_be_empty=True,
            ),
        )
        async with self._store.change() as change:
            return change.put(checked)

    async def delete(self, connection_id: str) -> None:
        async with self._store.change() as change:
            change.delete(self.require(connection_id).id)
