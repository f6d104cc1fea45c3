"""Memory for a conversation that an assistant holds, given what that has been sent before."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from msgspec import structs

from keepsake.core import Core
from keepsake.memories.assistant_writes import session_name
from keepsake.memories.deliveries import Deliveries
from keepsake.model.callers import Caller
from keepsake.model.records import Assistant, Chat, Convention, Document, Memory, Message, Role
from keepsake.recall.access import AccessFilter, lineage_for
from keepsake.recall.budget import within_budget
from keepsake.recall.context import Context, Contexts
from keepsake.recall.guidance import guidance
from keepsake.recall.hits import Hit, find_hit, hit_of_memory
from keepsake.recall.searching import EVERYTHING, Recalling
from keepsake.recall.updates import Updates
from keepsake.storage.groupings import by_product
from keepsake.storage.searchable import AccessGroup, parse_group
from keepsake.storage.unlearning import follow_resend

# In tokens.
PROJECT_BUDGET = 600
CARRIED_BUDGET = 1000
_LAST_REPLY_LENGTH = 600
_MOST_EARLIER_PROMPTS = 3
_MOST_SESSIONS = 200
_MOST_CHATS_SEARCHED = 200


class Sessions:
    """What sessions share, with the hits last sent to each one that resends its whole history."""

    def __init__(
        self, core: Core, recalling: Recalling, contexts: Contexts, deliveries: Deliveries
    ) -> None:
        self.core = core
        self.recalling = recalling
        self.contexts = contexts
        self.deliveries = deliveries
        self._held: dict[tuple[str, str], list[Hit]] = {}

    def held(self, assistant: Assistant, conversation: str) -> list[Hit] | None:
        return self._held.get((assistant.id, conversation))

    def hold(self, assistant: Assistant, conversation: str, hits: list[Hit]) -> None:
        self._held.pop((assistant.id, conversation), None)
        self._held[assistant.id, conversation] = hits
        if len(self._held) > _MOST_SESSIONS:
            del self._held[next(iter(self._held))]


class AssistantSession:
    """One conversation of one assistant. Use it for one request: it reads the vault as it is.

    A client that keeps what it is given calls `opening`, then `additions` for each prompt. For one
    that sends everything anew with each request there is `standing_and_matches`.
    """

    def __init__(
        self, sessions: Sessions, assistant: Assistant, caller: Caller, conversation: str
    ) -> None:
        self._sessions = sessions
        self._store = sessions.core.store
        self._assistant = assistant
        self._conversation = conversation
        chat = _chats(sessions.core, assistant, caller).get(
            session_name(assistant.name, conversation)
        )
        # Its own turns are the client's history already.
        self._caller = replace(caller, chat=chat.id if chat else None)

    async def opening(self, held: Collection[str] = (), *, max_bytes: int | None = None) -> Context:
        """The standing text and the project's state. `held` are marks of what not to repeat."""
        context = await self._build("", ())
        access, standing = self._access(), {hit.id for hit in context.used}
        state = [*self._project_facts(access), *await self._last_reply(access)]
        context = replace(context, matches=[hit for hit in state if hit.id not in standing])
        return self._note(_fitted(_unheld(context, held), max_bytes))

    async def additions(
        self, prompt: str, held: Collection[str] = (), *, max_bytes: int | None = None
    ) -> Context:
        """What goes with a prompt, less what the session holds."""
        turns = await self._turns(self._caller.chat)
        # They become part of the query, which may go to the gateway.
        lineage = lineage_for(self._sessions.core, self._caller)
        prompts = [turn for turn in turns if turn.role is Role.USER][-_MOST_EARLIER_PROMPTS:]
        earlier = [turn.text for turn in prompts if lineage.allows(turn)]
        return self._note(_fitted(_unheld(await self._build(prompt, earlier), held), max_bytes))

    async def standing_and_matches(
        self, prompt: str, earlier_prompts: Sequence[str] = (), *, continues: bool = False
    ) -> Context:
        """The same message as last time, unless something new matches or something has changed.

        That keeps a provider's cache of the history. What was sent before stays, as far as there
        is room. A request that `continues` a tool loop has no new prompt to search for.
        """
        held = self._sessions.held(self._assistant, self._conversation)
        context = await self._build(
            "" if continues and held is not None else prompt, earlier_prompts
        )
        fresh = {hit.id: hit for hit in context.used}
        valid = self._still_valid(held or [], fresh)
        old = {hit.id for hit in valid}
        if new := [hit for hit in fresh.values() if hit.id not in old]:
            spare = within_budget(
                (hit for hit in valid[::-1] if hit.id not in fresh), CARRIED_BUDGET
            )
            kept = {*fresh, *(hit.id for hit in spare)}
            valid = self._still_valid([hit for hit in valid if hit.id in kept], fresh)
        self._sessions.hold(self._assistant, self._conversation, [*valid, *new])
        return self._note(Context(matches=[*valid, *new], now=context.now))

    async def _build(self, prompt: str, earlier_prompts: Sequence[str]) -> Context:
        return await self._sessions.contexts.build(
            self._caller, prompt, [*earlier_prompts], lists_withheld=False, awaits_download=False
        )

    def _access(self) -> AccessFilter:
        return self._sessions.recalling.access(self._caller, EVERYTHING)

    def _note(self, context: Context) -> Context:
        self._sessions.deliveries.note(self._assistant.id, context.used, self._conversation)
        return context

    async def _turns(self, chat_id: str | None) -> Sequence[Message]:
        if chat_id is None:
            return ()
        await self._store.load([chat_id])
        return self._store.turns(chat_id)

    async def _last_reply(self, access: AccessFilter) -> list[Hit]:
        """The latest reply in this project, from any assistant or chat: where work was left."""
        place = self._caller.place
        readable = {group.owner for group in map(parse_group, access.allowed)}
        chats = (self._store.get(Chat, owner) for owner in readable if place.project)
        here = (chat for chat in chats if chat and chat.place == place)
        latest = max(here, key=lambda chat: chat.updated_at, default=None)
        turns = await self._turns(latest.id if latest else None)
        reply = next((turn for turn in reversed(turns) if turn.role is Role.ASSISTANT), None)
        hit = find_hit(self._store, reply.id) if reply else None
        if hit is None or not self._is_unchanged(hit, self._access(), {}):
            return []
        excerpt = (0, _LAST_REPLY_LENGTH) if len(hit.text) > _LAST_REPLY_LENGTH else None
        is_current = Updates(self._store, access).needed_by(hit) == []
        return access.current([structs.replace(hit, excerpt=excerpt)]) if is_current else []

    def _project_facts(self, access: AccessFilter) -> list[Hit]:
        own = self._store.grouped(_by_project, Memory)[self._caller.place.project or ""]
        latest = sorted(filter(access.sees, own), key=lambda each: each.last_said_at, reverse=True)
        return access.current(within_budget(map(hit_of_memory, latest), PROJECT_BUDGET))

    def _still_valid(self, held: list[Hit], fresh: dict[str, Hit]) -> list[Hit]:
        """Those that recall could send now, unchanged, and with all that must go along."""
        access = self._access()
        unchanged = [hit for hit in held if self._is_unchanged(hit, access, fresh)]
        earlier = access.current([hit for hit in unchanged if hit.id not in fresh])
        overtaken = guidance(self._sessions.core, access, earlier).overtaken
        updates = Updates(self._store, access)
        ids = {*fresh, *(hit.id for hit in earlier)} - overtaken
        for hit in earlier:
            newer = updates.needed_by(hit)
            if newer is None or any(each.id not in ids for each in newer):
                ids.discard(hit.id)
        return [hit for hit in unchanged if hit.id in ids]

    def _is_unchanged(self, hit: Hit, access: AccessFilter, fresh: dict[str, Hit]) -> bool:
        now = fresh.get(hit.id)
        if now:
            is_covered = hit.excerpt in (None, now.excerpt)
            return is_covered and (now.text, now.is_instruction) == (hit.text, hit.is_instruction)
        now = None if hit.is_summary else find_hit(self._store, hit.id)
        if now is None or now.record != hit.record:
            return False
        match now.record:
            case Memory() as memory:
                return access.sees(memory)
            case Document() as document:
                return AccessGroup(now.kind, document.id).key in access.allowed
            case Message() as turn:
                group = AccessGroup(now.kind, turn.chat, turn.level)
                return turn.searchable and group.key in access.allowed
            case Convention():
                # Every convention in force is among the fresh.
                return False


class Conversations:
    """Finds an assistant's recorded conversations, for clients that give them no name."""

    def __init__(self, core: Core, assistant: Assistant, caller: Caller) -> None:
        self._store = core.store
        self._assistant = assistant
        prefix, chats = session_name(assistant.name, ""), _chats(core, assistant, caller)
        self._chats = {name.removeprefix(prefix): chat for name, chat in chats.items()}

    async def holding(self, marks: Collection[str]) -> str | None:
        """The latest conversation with a turn that has one of these words in its id."""
        latest = sorted(self._chats.items(), key=lambda each: each[1].updated_at, reverse=True)
        for name, _ in latest[:_MOST_CHATS_SEARCHED] if marks else ():
            if any(each in marks for each in await self.marks_in(name)):
                return name
        return None

    async def marks_in(self, conversation: str) -> set[str]:
        turns = await self._turns(conversation)
        return {mark for turn in turns for mark in (turn.external_id or "").split()}

    async def count_prompts(self, conversation: str) -> int:
        return sum(turn.role is Role.USER for turn in await self._turns(conversation))

    async def replace_prompts(self, conversation: str, mark: str, text: str) -> None:
        """The client has sent this text in place of the prompts that have this mark."""
        for turn in await self._turns(conversation):
            if mark in (turn.external_id or "").split():
                async with self._store.change() as change:
                    if stored := change.get(Message, turn.id):
                        trusted = self._assistant.trusted
                        follow_resend(self._store, change, stored, text, trusted=trusted)

    async def _turns(self, conversation: str) -> list[Message]:
        if (chat := self._chats.get(conversation)) is None:
            return []
        await self._store.load([chat.id])
        return self._store.owned(Message, chat.id)


def _chats(core: Core, assistant: Assistant, caller: Caller) -> dict[str, Chat]:
    """By the name under which each is stored."""
    return {
        chat.external_id: chat
        for chat in core.store.grouped(by_product, Chat)[assistant.name.partition(": ")[0]]
        if chat.external_id and (chat.place, chat.level) == (caller.place, caller.situation.level)
    }


def _by_project(memory: Memory) -> list[str | None]:
    return [memory.place.project] if memory.place.project else []


def mark_of(hit: Hit) -> str:
    """A digest of a text as it was sent. It includes the sealed id, so it cannot be guessed."""
    return _mark(hit.id, hit.sent_text)


def _mark(text_id: str, text: str) -> str:
    return hashlib.sha256(f"{text_id} {text}".encode()).hexdigest()[:16]


def _unheld(context: Context, held: Collection[str]) -> Context:
    """Drop what the session holds. An edited text, or another part of a long one, is kept."""
    return _without(
        context,
        {hit.id for hit in context.used if mark_of(hit) in held or _mark(hit.id, hit.text) in held},
    )


def _without(context: Context, ids: Collection[str]) -> Context:
    def rest(hits: Iterable[Hit]) -> list[Hit]:
        return [hit for hit in hits if hit.id not in ids]

    return replace(
        context,
        standing=rest(context.standing),
        matches=rest(context.matches),
        conventions=rest(context.conventions),
    )


def _fitted(context: Context, max_bytes: int | None) -> Context:
    """Cut a context to `max_bytes`, each time dropping the last hit of its longest part."""
    while max_bytes is not None and len((context.message or "").encode()) > max_bytes:
        parts = (context.matches, context.standing, context.conventions)
        longest = max(parts, key=lambda hits: sum(len(hit.sent_text) for hit in hits))
        context = _without(context, {longest[-1].id})
    return context
