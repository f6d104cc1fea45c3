"""The service's side of a hook: what goes to the model, and what is recorded."""

import asyncio
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

import msgspec
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from keepsake.assistants.hooks.contracts import CHECK, MAX_CONTEXT_BYTES, PROMPT, REPLY, START, TOOL
from keepsake.assistants.hooks.process import PATH
from keepsake.assistants.hooks.session_files import SessionFiles, SessionState
from keepsake.assistants.hooks.tool_calls import brief_lines
from keepsake.assistants.service.access import LocalService, read_json
from keepsake.errors import PrivacyError
from keepsake.language import without_inserted
from keepsake.library.scoped import ScopedMemory
from keepsake.memories.history import Turn
from keepsake.memories.sessions import mark_of
from keepsake.model.records import Role, new_id
from keepsake.recall.message import without_memory_message

# By the end of a reply its prompt is learned, unless a model must first be downloaded.
_LEARNING_SECONDS = 2


class HookEvent(msgspec.Struct):
    """See `contracts.read_event`."""

    moment: str
    session: str = ""
    folder: str = ""
    id: str = ""
    lost: tuple[str, ...] = ()
    prompt: str = ""
    joins_start: bool = False
    reply: str = ""
    tool: str = ""
    arguments: dict[str, str] = {}


def hook_routes(service: LocalService) -> list[Route]:
    return [Route(PATH, _Hooks(service).answer, methods=["POST"])]


class _Hooks:
    def __init__(self, service: LocalService) -> None:
        self._service = service
        self._files = SessionFiles(service.files)
        self._locks: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    async def answer(self, request: Request) -> Response:
        vault, assistant = await self._service.assistant(request)
        event = await read_json(request, HookEvent)
        checkout = await self._service.checkout(Path(event.folder)) if event.folder else None
        memory = vault.memory_for(assistant, checkout.repository if checkout else None)
        if event.moment == CHECK:
            await memory.for_reading()
            return JSONResponse({"problem": memory.permissions.why_no_reads})
        key, context = f"{assistant.id} {event.session}", ""
        if event.moment == TOOL:
            turns = _as_turns(event, brief_lines(event.tool, event.arguments, event.folder))
        else:
            # Cursor does not wait for the start's hook before it runs the prompt's.
            async with self._lock(key, "state"):
                with self._files.state(key) as state:
                    state.lose(event.lost)
                    turns = _as_turns(event, _said(event, state))
                    if event.moment in (START, PROMPT):
                        context = await _context(request, memory, event, state)
        recording = self._lock(key, "recording")
        if event.moment == REPLY:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LEARNING_SECONDS), recording:
                    pass
        if turns:
            self._service.holder.spawn(_observe(recording, memory, event.session, turns))
        return JSONResponse({"context": context})

    def _lock(self, key: str, purpose: str) -> asyncio.Lock:
        return self._locks.setdefault((key, purpose), asyncio.Lock())


async def _context(
    request: Request, memory: ScopedMemory, event: HookEvent, state: SessionState
) -> str:
    session, room = await memory.session(event.session), MAX_CONTEXT_BYTES
    held = {mark for marks in state.sent.values() for mark in marks}
    contexts = []
    if event.moment == START:
        contexts.append(await session.opening(held, max_bytes=room))
    else:
        if state.lacks_opening:
            contexts.append(opening := await session.opening(held, max_bytes=room // 2))
            room -= len(f"{opening.message}\n\n".encode())
            held.update(map(mark_of, opening.used))
        contexts.append(await session.additions(_typed(event.prompt), held, max_bytes=room))
    # A hook that has given up delivers nothing, so these must go with a later prompt.
    if not await request.is_disconnected():
        marks = state.sent.setdefault(START if event.joins_start else event.moment, [])
        marks += [mark_of(hit) for context in contexts for hit in context.used]
        state.lacks_opening = False
    return "\n\n".join(filter(None, (context.message for context in contexts)))


def _said(event: HookEvent, state: SessionState) -> list[tuple[Role, str]]:
    """The turns to record. A prompt is recorded at once, as an interrupted reply has no event."""
    said: list[tuple[Role, str]] = []
    if event.moment == PROMPT or (event.moment == REPLY and not state.awaits_reply):
        said.append((Role.USER, _typed(event.prompt)))
    if event.moment == REPLY:
        said.append((Role.ASSISTANT, event.reply))
    if event.moment in (PROMPT, REPLY):
        state.awaits_reply = event.moment == PROMPT
    return said


def _as_turns(event: HookEvent, said: list[tuple[Role, str]]) -> list[Turn]:
    return [Turn(_turn_id(event.id, role, text), role, text) for role, text in said if text.strip()]


def _typed(prompt: str) -> str:
    return without_inserted(without_memory_message(prompt))


def _turn_id(given: str, role: Role, text: str) -> str:
    """The same id for the same event. A client's own id can cover several prompts and replies."""
    return hashlib.sha256(f"{given or new_id()} {role} {text}".encode()).hexdigest()[:32]


async def _observe(
    in_order: asyncio.Lock, memory: ScopedMemory, session: str, turns: Sequence[Turn]
) -> None:
    async with in_order:
        # With memory switched off, or at a level that may not save.
        with suppress(PrivacyError):
            await memory.observe(session, turns)
