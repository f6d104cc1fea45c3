"""`keepsake mcp`."""

import asyncio
import logging
import signal
from datetime import datetime
from pathlib import Path
from typing import Any

import click
import msgspec

from keepsake.assistants.environment import PASSPHRASE, given, home
from keepsake.assistants.service.client import LOCKED, ServiceClient
from keepsake.assistants.service.files import ServiceFiles
from keepsake.cli import background, terminal
from keepsake.cli.invocation import PLACE_OPTIONS, Invocation, Named, home_option
from keepsake.cli.unlocking import Need, unlock
from keepsake.errors import KeepsakeError, LockedError
from keepsake.library.scoped import ScopedMemory
from keepsake.library.vault import Vault
from keepsake.model.callers import Policy
from keepsake.model.levels import Level

# Clients allow a server little time to start and less to end.
_SYNC_SECONDS = 2
# The first text in another language waits for its model to be downloaded.
_TOOL_SECONDS = 600


@click.command()
@click.option(
    "--level",
    type=Named(Level),
    default="anonymous",
    help="How far you trust this client's provider. It sees nothing above that.",
)
@click.option(
    "--assistant",
    metavar="NAME",
    help="Serve as one that `keepsake connect` set up, at its own level and profile.",
)
@click.option(
    "--folder",
    envvar="CLAUDE_PROJECT_DIR",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help="Where to look for the repository, if the client starts servers elsewhere.",
)
@home_option
def mcp(level: Level, assistant: str | None, **place: Any) -> None:
    """Serve memory to an MCP client, over standard input and output."""
    # The SDK's log lines can quote a request, and clients keep standard error in a file.
    logging.disable()
    # The SDK cannot stop reading its input, and every acknowledged write is on disk already.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    call = Invocation(**place)
    if assistant:
        asyncio.run(_serve_through_service({"project": call.address.project}, assistant))
    elif caller := _admitted_by_service(call, level):
        _announce(level)
        asyncio.run(_serve_through_service(caller, None))
    else:
        asyncio.run(_serve_alone(call, level))


for option in PLACE_OPTIONS:
    option(mcp)


def _announce(level: Level) -> None:
    terminal.tell(f"Keepsake is serving memory at the level {level.label}.")


def _name_of_run() -> str:
    return f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S}"


def _admitted_by_service(call: Invocation, level: Level) -> dict[str, object] | None:
    """How a client without a token names itself, if the service runs and would serve it."""
    caller = {**vars(call.address), "level": level, "passphrase": given(PASSPHRASE)}
    try:
        body = {**caller, "shared": call.checkout.read_shared() if call.checkout else None}
        caller |= ServiceClient().post("/tool", msgspec.to_builtins(body), start=False)
    except (KeepsakeError, OSError):
        return None
    return caller


async def _serve_through_service(caller: dict[str, object], assistant: str | None) -> None:
    from keepsake.assistants.mcp_server import create_server

    client, run = ServiceClient(), _name_of_run()

    def post(tool: str, arguments: dict[str, Any], agent: str) -> object:
        # The token is read each time, since connecting again replaces it.
        token = client.files.token(assistant) if assistant else None
        body = {**caller, "tool": tool, "arguments": arguments, "agent": agent, "run": run}
        return client.post("/tool", msgspec.to_builtins(body), token=token, seconds=_TOOL_SECONDS)

    await create_server(lambda *request: asyncio.to_thread(post, *request)).run_stdio_async()


async def _serve_alone(call: Invocation, level: Level) -> None:
    async with unlock(Need(level, may_prompt=False)) as unlocked:
        vault = unlocked.vault
        if vault.syncing.is_on:
            await background.try_sync(vault, _SYNC_SECONDS)
        memory = vault.scoped(call.address, Policy.for_assistant(level))
        if call.checkout:
            await background.receive_shared(vault, memory, call.checkout)
        _announce(level)
        await _run(vault, memory, by_keyring=not unlocked.passphrase)
        if vault.syncing.is_on:
            await background.try_sync(vault, _SYNC_SECONDS)


async def _run(vault: Vault, memory: ScopedMemory, *, by_keyring: bool) -> None:
    files, run = ServiceFiles(home()), _name_of_run()

    async def run_tool(tool: str, arguments: dict[str, Any], agent: str) -> object:
        if by_keyring and files.locked.exists():
            raise LockedError(LOCKED)
        return await Tools(memory, agent, run).call(tool, arguments)

    async with asyncio.TaskGroup() as tasks:
        # The model loads on its own thread while the SDK, which takes a second, is imported.
        chores = [
            tasks.create_task(vault.router.on_device(["ready"])),
            tasks.create_task(vault.syncing.live.run()),
        ]
        await asyncio.sleep(0)
        from keepsake.assistants.mcp_server import create_server
        from keepsake.assistants.mcp_tools import Tools

        await create_server(run_tool).run_stdio_async()
        for chore in chores:
            chore.cancel()
