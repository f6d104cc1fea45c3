"""The service's side of a forwarded command: the command's own code, on the vault that is open."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import click
import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from keepsake.assistants.git import find_checkout
from keepsake.assistants.service.access import LocalService, read_json
from keepsake.assistants.service.files import installation
from keepsake.assistants.service.holder import HeldVault
from keepsake.cli import background, terminal
from keepsake.cli.failures import Exit, exit_code
from keepsake.cli.forwarding import FORWARDED
from keepsake.cli.invocation import PLACE_VARIABLES, ParsedCommand
from keepsake.cli.main import main
from keepsake.cli.unlocking import Need, Unlocked
from keepsake.errors import KeepsakeError
from keepsake.model import privacy
from keepsake.model.levels import Level


class CommandRequest(msgspec.Struct):
    installation: str
    arguments: list[str]
    folder: str
    environment: dict[str, str]
    passphrase: str | None
    utc_offset: int
    is_attended: bool
    answers: dict[str, bool]
    typed: str | None
    """Standard input in hexadecimal, once the command has asked for it."""


def command_routes(service: LocalService) -> list[Route]:
    started_as = installation()

    async def command(request: Request) -> Response:
        """Run a command. An answer of null, given before any change, tells the caller to run it."""
        service.require_owner(request)
        outcome = None
        with suppress(KeepsakeError, click.ClickException, terminal.OwnTerminalNeededError):
            asked = await read_json(request, CommandRequest)
            is_alike = (asked.installation, asked.utc_offset) == (
                started_as,
                time.localtime().tm_gmtoff,
            )
            if is_alike and FORWARDED.intersection(asked.arguments[:1]):
                outcome = await _run(service, await service.holder.current(), asked)
        return Response(json.dumps(outcome), media_type="application/json")

    return [Route("/command", command, methods=["POST"])]


async def _run(service: LocalService, held: HeldVault, asked: CommandRequest) -> object:
    @asynccontextmanager
    async def unlock(need: Need) -> AsyncIterator[Unlocked]:
        if asked.passphrase:
            await service.holder.check_passphrase(held, asked.passphrase)
        ceiling = Level.ENCRYPTED if asked.passphrase else _ceiling(held, need, asked.is_attended)
        async with background.synced(held.vault, held.written):
            yield Unlocked(held.vault, ceiling, asked.passphrase or "")

    parsed = _parse(asked.arguments)
    call = parsed.invocation
    call.folder, call.unlock = Path(asked.folder), unlock
    for name, variable in PLACE_VARIABLES.items():
        if getattr(call, name) is None:
            setattr(call, name, asked.environment.get(variable) or None)
    if call.wants_checkout:
        call.checkout = await asyncio.to_thread(find_checkout, call.folder, asked.environment)
    typed = None if asked.typed is None else bytes.fromhex(asked.typed)
    code = 0
    with terminal.RemoteTerminal(asked.is_attended, asked.answers, typed).in_use() as remote:
        try:
            await parsed.run()
        except (KeepsakeError, OSError) as error:
            terminal.tell(f"Error: {error}")
            code = exit_code(error) if isinstance(error, KeepsakeError) else Exit.FAILED
    return {
        "output": remote.output,
        "code": code,
        "question": remote.question,
        "input_size": remote.input_size,
    }


def _parse(arguments: list[str]) -> ParsedCommand:
    """Help and mistakes raise, so that the caller's own process prints them."""
    found: list[ParsedCommand] = []
    with main.make_context("keepsake", [*arguments], obj=found, help_option_names=[]) as context:
        main.invoke(context)
    return found[0]


def _ceiling(held: HeldVault, need: Need, is_attended: bool) -> Level:
    # A person at a terminal is asked for the passphrase, unless they have chosen a level.
    ceiling = held.chosen_ceiling if is_attended else held.ceiling
    if need.passphrase or ceiling is None or not privacy.is_within(need.level, ceiling):
        raise terminal.OwnTerminalNeededError
    return ceiling
