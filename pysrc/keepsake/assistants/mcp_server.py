"""The MCP server. Its tools may run in this process or in the service."""

import inspect
from collections.abc import Awaitable, Callable
from functools import wraps
from importlib.metadata import version
from typing import Any, TypeAlias

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ResourceError, ToolError
from mcp.types import ToolAnnotations

from keepsake.assistants.mcp_tools import FILES, READING, REMOVING, WRITING, Tools
from keepsake.errors import KeepsakeError

RunTool: TypeAlias = Callable[[str, dict[str, Any], str], Awaitable[Any]]
"""Takes the name of a method of `Tools`, its arguments, and the name that the client gives."""

_INSTRUCTIONS = (
    "Keepsake is the user's private memory, shared by all their assistants. Call recall before "
    "work that their preferences or earlier decisions could bear on, and remember when they state "
    "something that will last. Call record_correction when they correct your style."
)
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_WRITES = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
# In MCP, a tool is destructive unless it only adds.
_REMOVES = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)


def create_server(run: RunTool) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer(
        "keepsake", instructions=_INSTRUCTIONS, version=version("keepsake"), log_level=None
    )
    for names, annotations in ((READING, _READS), (WRITING, _WRITES), (REMOVING, _REMOVES)):
        for name in names:
            server.add_tool(_tool(run, name), annotations=annotations)
    for name, file in FILES.items():
        resource = server.resource(
            f"keepsake:///{file}", name=file.value, mime_type="text/markdown"
        )
        resource(_resource(run, name))
    return server


def _tool(run: RunTool, name: str) -> Callable[..., Awaitable[Any]]:
    """It has the method's name, text and parameters, with the SDK's context in place of self."""
    method = getattr(Tools, name)

    @wraps(method)
    async def tool(context: Context[Any, Any], **arguments: Any) -> Any:
        client = context.request_context.session.client_params
        try:
            return await run(name, arguments, client.client_info.name if client else "")
        except KeepsakeError as error:
            # The SDK tells the agent the message of its own error class only.
            raise ToolError(str(error)) from None

    signature = inspect.signature(method)
    first, *others = signature.parameters.values()
    parameters = [first.replace(name="context", annotation=Context[Any, Any]), *others]
    vars(tool)["__signature__"] = signature.replace(parameters=parameters)
    tool.__annotations__ = {**method.__annotations__, "context": Context[Any, Any]}
    return tool


def _resource(run: RunTool, name: str) -> Callable[[], Awaitable[str]]:
    async def read() -> str:
        try:
            return str(await run(name, {}, ""))
        except KeepsakeError as error:
            raise ResourceError(str(error)) from None

    read.__doc__ = getattr(Tools, name).__doc__
    return read
