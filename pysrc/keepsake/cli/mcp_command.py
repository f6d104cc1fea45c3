"""`keepsake mcp`."""

import asyncio
import logging
import signal
from pathlib import Path
from typing import Any

import click

from keepsake.cli import background, terminal
from keepsake.cli.invocation import PLACE_OPTIONS, Invocation, Named
from keepsake.cli.unlocking import Need, unlock
from keepsake.library.scoped import ScopedMemory
from keepsake.library.vault import Vault
from keepsake.model.callers import Policy
from keepsake.model.levels import Level

# Clients allow a server little time to start and less to end.
_SYNC_SECONDS = 2


@click.command()
@click.option(
    "--level",
    type=Named(Level),
    default="anonymous",
    help="How far you trust this client's provider. It sees nothing above that.",
)
@click.option(
    "--folder",
    envvar="CLAUDE_PROJECT_DIR",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help="Where to look for the repository, if the client starts servers elsewhere.",
)
def mcp(level: Level, **place: Any) -> None:
    """Serve memory to an MCP client, over standard input and output."""
    # The SDK's log lines can quote a request, and clients keep standard error in a file.
    logging.disable()
    # The SDK cannot stop reading its input, and every acknowledged write is on disk already.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(_serve(Invocation(**place), level))


for option in PLACE_OPTIONS:
    option(mcp)


async def _serve(call: Invocation, level: Level) -> None:
    async with unlock(Need(level, may_prompt=False)) as unlocked:
        vault = unlocked.vault
        if vault.syncing.is_on:
            await background.try_sync(vault, _SYNC_SECONDS)
        memory = vault.scoped(call.address, Policy.for_assistant(level))
        if call.checkout:
            await background.receive_shared(vault, memory, call.checkout)
        terminal.tell(f"Keepsake is serving memory at the level {level.label}.")
        await _run(vault, memory)
        if vault.syncing.is_on:
            await background.try_sync(vault, _SYNC_SECONDS)


async def _run(vault: Vault, memory: ScopedMemory) -> None:
    async with asyncio.TaskGroup() as tasks:
        # The model loads on its own thread while the SDK, which takes a second, is imported.
        chores = [
            tasks.create_task(vault.router.on_device(["ready"])),
            tasks.create_task(vault.syncing.live.run()),
        ]
        await asyncio.sleep(0)
        from keepsake.assistants.mcp_tools import create_server

        await create_server(memory, vault.now()).run_stdio_async()
        for chore in chores:
            chore.cancel()
