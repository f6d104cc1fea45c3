"""MCP's tools in the service: over HTTP at /mcp, and for `keepsake mcp` at /tool."""

import asyncio
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

import msgspec
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Send
from starlette.types import Scope as Connection

from keepsake.assistants.service.access import MAX_JSON_BYTES, LocalService, read_json
from keepsake.errors import LockedError, PrivacyError
from keepsake.library.scoped import ScopedMemory
from keepsake.library.sharing import Sharing
from keepsake.model import privacy
from keepsake.model.callers import Address, Policy
from keepsake.model.levels import Level
from keepsake.model.records import Repository
from keepsake.model.scopes import Place, Scope

if TYPE_CHECKING:
    from mcp.server.mcpserver import MCPServer

    from keepsake.assistants.mcp_tools import Tools

_tools: ContextVar["Tools"] = ContextVar("tools")


class ToolRequest(msgspec.Struct, kw_only=True):
    tool: str = ""
    """Without one, it only asks whether this caller would be served."""
    arguments: dict[str, Any] = {}
    agent: str = ""
    run: str = ""
    project: str | Repository | None = None
    level: Level = Level.ANONYMOUS
    """This and the fields below count only for a client that has no token."""
    passphrase: str | None = None
    organization: str | None = None
    profile: str | None = None
    start: Place | None = None
    """The profile that it started in. Switching profile must not move it."""
    shared: bytes | None = None
    """The file in which its repository shares memory."""


def mcp_routes(service: LocalService) -> list[Route]:
    async def tool(request: Request) -> Response:
        if service.is_owner(request):
            asked = await read_json(request, ToolRequest)
            memory = await _memory_at_level(service, asked)
        else:
            vault, assistant = await service.assistant(request)
            asked = await read_json(request, ToolRequest)
            memory = vault.memory_for(assistant, asked.project)
        if not asked.tool:
            place = memory.caller.place
            return JSONResponse({"start": msgspec.to_builtins(place.widened(Scope.PERSONAL))})
        from keepsake.assistants.mcp_tools import Tools

        result = await Tools(memory, asked.agent, asked.run).call(asked.tool, asked.arguments)
        return JSONResponse(msgspec.to_builtins(result))

    return [Route("/tool", tool, methods=["POST"]), Route("/mcp", _McpOverHttp(service))]


async def _memory_at_level(service: LocalService, asked: ToolRequest) -> ScopedMemory:
    held = await service.holder.current()
    if asked.passphrase:
        await service.holder.check_passphrase(held, asked.passphrase)
    elif held.ceiling is None or not privacy.is_within(asked.level, held.ceiling):
        kind = LockedError if held.ceiling is None else PrivacyError
        raise kind(f"This needs {asked.level.label}. Run `keepsake unlock --level {asked.level}`.")
    started_in = [each.name for each in held.vault.places.path(asked.start)] if asked.start else []
    names = started_in if len(started_in) == 2 else [asked.organization, asked.profile]
    address = Address(names[0], names[1], asked.project)
    memory = held.vault.scoped(address, Policy.for_assistant(asked.level))
    if asked.shared:
        await Sharing(held.vault, memory).receive(asked.shared)
    return memory


class _McpOverHttp:
    """It keeps no session, so a client goes on across a restart, and each request needs a token."""

    def __init__(self, service: LocalService) -> None:
        self._service = service

    async def __call__(self, scope: Connection, receive: Receive, send: Send) -> None:
        vault, assistant = await self._service.assistant(Request(scope))
        # The SDK takes a second to import, and prompts must not wait for that.
        await asyncio.to_thread(import_module, "keepsake.assistants.mcp_server")
        from keepsake.assistants.mcp_tools import Tools

        _tools.set(Tools(vault.memory_for(assistant), assistant.name, f"{vault.now():%Y-%m-%d}"))
        server = _server()
        # This makes a session manager, which runs only once. The service checks Host and Origin.
        server.streamable_http_app(
            json_response=True, stateless_http=True, max_request_body_size=MAX_JSON_BYTES, host=""
        )
        manager = server.session_manager
        async with manager.run():
            await manager.handle_request(scope, receive, send)


@cache
def _server() -> "MCPServer[Any]":
    from keepsake.assistants.mcp_server import create_server

    return create_server(lambda tool, arguments, _: _tools.get().call(tool, arguments))
