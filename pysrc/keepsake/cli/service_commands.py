"""`keepsake service`, `unlock` and `lock`."""

import asyncio
import os
import sys
from contextlib import suppress
from pathlib import Path

import click
import msgspec

from keepsake.assistants import environment, service_process
from keepsake.assistants.service.client import ServiceClient
from keepsake.assistants.service.files import ServiceFiles
from keepsake.cli import terminal, unlocking
from keepsake.cli.invocation import PLACE_VARIABLES, Invocation, command, home_option, level_option
from keepsake.cli.served import command_routes
from keepsake.errors import UnreachableError
from keepsake.model.levels import Level

_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR")


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help="Listen here from now on. Proxy clients then need the new address.",
)
@click.option("--stop", is_flag=True, help="End the running service instead.")
@home_option
@click.option("--handover", is_flag=True, hidden=True)
def service(port: int | None, stop: bool, handover: bool) -> None:
    """Run the local service in the foreground. Assistants start it by themselves."""
    files = ServiceFiles(environment.home())
    asyncio.run(unlocking.require_vault())
    if stop:
        terminal.tell("Stopped." if ServiceClient().stop() else "The service is not running.")
        return
    if handover:
        told = msgspec.json.decode(sys.stdin.buffer.read(), type=service_process.Handover)
    else:
        told = service_process.Handover(environment.given(environment.PASSPHRASE), on_demand=False)
    # What was meant for the program that started it must not hold for every caller.
    for variable in (*environment.SECRETS, *PLACE_VARIABLES.values(), *_REPOSITORY_VARIABLES):
        os.environ.pop(variable, None)
    os.chdir(Path(files.home.anchor))
    service_process.run(files, told, port, command_routes)


@command(placed=False)
@level_option("Let commands and `keepsake mcp` go this far without the passphrase.")
async def unlock(call: Invocation, level: Level | None) -> None:
    """Start the service and unlock it, so that connected assistants have memory."""
    await unlocking.require_vault()
    passphrase = unlocking.secret(environment.PASSPHRASE, "Passphrase")
    answer = ServiceClient().unlock(passphrase, {"level": level})
    reach = Level(answer["reads_up_to"]).label
    note = f"Scripts and `keepsake mcp` reach up to {reach} without the passphrase; see --level."
    call.report({"locked": False, **answer}, ["Unlocked. Connected assistants have memory.", note])


@command(placed=False)
async def lock(call: Invocation) -> None:
    """Lock the service, and stop using the keyring, until `keepsake unlock`."""
    await unlocking.require_vault()
    client = ServiceClient()
    client.files.write(client.files.locked, "")
    with suppress(UnreachableError):
        client.post("/lock", start=False)
    call.report({"locked": True}, ["Locked. Assistants have no memory until `keepsake unlock`."])
