"""One open chat: stored in the vault, or Incognito and held only in memory."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from msgspec import structs

from keepsake.chat.streaming import PartialReply
from keepsake.errors import InvalidInputError, NotFoundError
from keepsake.library.scoped import ScopedMemory
from keepsake.library.vault import Vault
from keepsake.model import privacy
from keepsake.model.callers import Caller, Policy
from keepsake.model.chats import in_order
from keepsake.model.levels import Level
from keepsake.model.lineage import Lineage, needs_trace
from keepsake.model.receipts import Trace
from keepsake.model.records import Chat, Connection, Message, Role, new_id, owned_id, turn_mark
from keepsake.model.scopes import Place

# How many connections a Fusion puts a prompt to.
FUSION_SIZES = (2, 3)


class Conversation:
    def __init__(self, vault: Vault, chat: Chat, *, incognito: bool = False) -> None:
        self.vault = vault
        self.incognito = incognito
        self.arriving: PartialReply | None = None
        self._chats = vault.chats
        self._unstored_chat = chat
        self._unstored_turns: dict[str, Message] = {}

    @classmethod
    def new(
        cls, vault: Vault, place: Place, connection: Connection | None = None
    ) -> "Conversation":
        """A chat that is stored with its first message."""
        chat = Chat(
            id=new_id(),
            title="",
            level=connection.level if connection else Level.PRIVATE,
            place=place,
            updated_at=vault.now(),
            connection=connection.id if connection else None,
            traced=True,
        )
        return cls(vault, chat)

    @classmethod
    async def open(cls, vault: Vault, chat_id: str) -> "Conversation":
        chat = vault.chats.require(chat_id)
        await vault.chats.load(chat_id)
        conversation = cls(vault, chat)
        await conversation.load_sources()
        return conversation

    def successor(self) -> "Conversation":
        """A new chat that may recall and send exactly what this one may."""
        chat, new = self.chat, Conversation.new(self.vault, self.chat.place).chat
        kept = ("level", "connection", "members", "chip", "sources")
        settings = {name: getattr(chat, name) for name in kept}
        return Conversation(self.vault, structs.replace(new, **settings))

    @property
    def chat(self) -> Chat:
        return self._chats.find(self._unstored_chat.id) or self._unstored_chat

    @property
    def turns(self) -> list[Message]:
        if self._unstored_turns:
            return in_order(self._unstored_turns.values())
        return self._chats.turns(self.chat.id)

    def turn(self, turn_id: str) -> Message:
        return self._unstored_turns.get(turn_id) or self._chats.require_turn(turn_id)

    @property
    def is_stored(self) -> bool:
        return self._chats.find(self.chat.id) is not None

    @property
    def has_started(self) -> bool:
        return self.is_stored or bool(self._unstored_turns)

    @property
    def was_deleted(self) -> bool:
        return self._chats.was_deleted(self.chat.id)

    def memory(self, *, skip_recall: bool = False, outside: bool = False) -> ScopedMemory:
        """Memory as this chat has it. From `outside`, its own turns count as any other chat's."""
        chat = self.chat
        policy = Policy.for_chat(chat, incognito=self.incognito, skip_recall=skip_recall)
        return self.vault.scoped(chat.place, replace(policy, chat=None) if outside else policy)

    def caller(self) -> Caller:
        return self.memory().caller

    async def load_sources(self) -> None:
        await self._chats.load_sources(self.turns)

    def lineage(self, *, outside: bool = False) -> Lineage:
        """For this chat's own model or, `outside` it, for the gateway and for learning."""
        return self.memory(outside=outside and not self.incognito).lineage(self.turns)

    @property
    def permissions(self) -> privacy.Permissions:
        return self.memory().permissions

    def connection(self) -> Connection | None:
        """Where the next prompt goes; None is Memory only. Raises if it may not go there."""
        return self._usable(self.chat.connection) if self.chat.connection else None

    def members(self) -> list[Connection]:
        """In Fusion, the connections that each get the prompt. Raises if one of them may not."""
        return [self._usable(member) for member in self.chat.members]

    def levels(self) -> list[Level]:
        """The levels that this chat's connections leave open."""
        found = map(self.vault.connections.find, (self.chat.connection, *self.chat.members))
        return privacy.chat_levels(each.level for each in found if each)

    def _usable(self, connection_id: str) -> Connection:
        connection = self.vault.connections.find(connection_id)
        if connection is None:
            raise NotFoundError("This chat's connection was deleted. Choose another one.")
        privacy.require_connection(self.chat.level, connection.level)
        return connection

    async def connect(self, connection: Connection | None) -> None:
        await self._route(connection, ())

    async def fuse(self, members: Sequence[Connection], merger: Connection) -> None:
        """Put each prompt to every member, and have `merger` make one reply of their answers."""
        if len(members) not in FUSION_SIZES or len({each.id for each in members}) < len(members):
            raise InvalidInputError("Choose two or three different connections for a Fusion.")
        await self._route(merger, members)
        if not self.permissions.extracts:
            # Otherwise its turns would be learned along with earlier ones, after leaving Fusion.
            await self.save(unlearned_from=None)

    async def _route(self, connection: Connection | None, members: Sequence[Connection]) -> None:
        levels = [each.level for each in (connection, *members) if each]
        fields: dict[str, Any] = {
            "connection": connection.id if connection else None,
            "members": tuple(each.id for each in members),
        }
        if not self.has_started:
            fields["level"] = privacy.starting_level(levels)
        elif levels:
            privacy.require_connection(self.chat.level, privacy.lowest(levels))
        await self.save(**fields)

    async def choose_level(self, level: Level) -> None:
        if self.has_started:
            raise InvalidInputError("A chat keeps the level it started at. Start a new chat.")
        for connection in filter(None, (self.connection(), *self.members())):
            privacy.require_connection(level, connection.level)
        await self.save(level=level)

    def next_turn(self, role: Role, text: str, **fields: Any) -> Message:
        turns = self.turns
        return Message(
            id=owned_id(self.chat.id, new_id()),
            position=turns[-1].position + 1 if turns else 0,
            follows=turn_mark(turns[-1].id) if turns else "",
            role=role,
            text=text,
            at=self.vault.now(),
            **{"level": self.chat.level, **fields},
        )

    async def save(self, *turns: Message, remove: Sequence[str] = (), **chat_fields: Any) -> None:
        if self.incognito or not (turns or self.is_stored):
            self._unstored_chat = structs.replace(self.chat, **chat_fields)
            self._unstored_turns.update((turn.id, turn) for turn in turns)
            for turn_id in remove:
                del self._unstored_turns[turn_id]
            return
        await self._chats.save(self.chat, turns, remove, **chat_fields)

    async def amend(self, turn_id: str, **fields: Any) -> None:
        """Write only these fields of a turn, if it is still there."""
        if turn := self._unstored_turns.get(turn_id):
            self._unstored_turns[turn_id] = structs.replace(turn, **fields)
        elif not self.incognito:
            await self._chats.amend_turn(turn_id, **fields)

    async def trace(self, reply: Message) -> None:
        async def save_trace(trace: Trace) -> None:
            await self.amend(reply.id, trace=trace)

        if needs_trace(reply):
            await self.vault.tracing.start(reply, self.turns, save_trace)
