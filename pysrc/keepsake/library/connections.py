"""The chat servers that the user has set up. Saving one contacts nobody."""

from collections import Counter
from collections.abc import Iterable

from msgspec import structs

from keepsake.library.core import Core
from keepsake.memory import privacy
from keepsake.memory.levels import Level
from keepsake.memory.records import Chat, Connection, Document, Memory
from keepsake.memory.validation import MAX_NAME_LENGTH, valid_name, valid_text
from keepsake.providers.addresses import normalize_url

_MAX_KEY_LENGTH = 8192
_MAX_SYSTEM_PROMPT_LENGTH = 50_000


class Connections:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._ledger = core.ledger

    def all(self) -> list[Connection]:
        return sorted(self._ledger.all(Connection), key=lambda each: each.name.casefold())

    def find(self, connection_id: str | None) -> Connection | None:
        return self._ledger.get(Connection, connection_id)

    async def save(self, connection: Connection) -> Connection:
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
        async with self._ledger.change() as change:
            return change.put(checked)

    async def delete(self, connection_id: str) -> None:
        async with self._ledger.change() as change:
            change.delete(self._ledger.require(Connection, connection_id).id)

    def reach(self, records: Iterable[Memory | Document | Chat]) -> dict[Level, int]:
        """How many of these a chat of each level could recall, with memory on."""
        counts = Counter(record.level for record in records)
        settings = structs.replace(self._core.settings, workspace_memory=True)
        return {
            level: sum(
                counts[each]
                for each in privacy.permissions(settings, privacy.Situation(level)).recalls
            )
            for level in Level
        }
