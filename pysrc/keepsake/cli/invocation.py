"""What every command on the vault shares: options, unlocking, and two kinds of output."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field, fields
from enum import StrEnum
from functools import cached_property, partial, wraps
from pathlib import Path
from typing import Any, TypeAlias

import click

from keepsake.assistants.environment import HOME
from keepsake.assistants.git import Checkout, find_checkout
from keepsake.cli import background, terminal
from keepsake.cli.failures import DeclinedError
from keepsake.cli.unlocking import Need, Unlocked, unlock
from keepsake.library.scoped import ScopedMemory
from keepsake.library.vault import Vault
from keepsake.model.callers import Address, Policy
from keepsake.model.levels import Level

Action: TypeAlias = Callable[..., Coroutine[Any, Any, None]]

NO_PROJECT = "There is no project here. Enter a repository, or use --project."

_option = partial(click.option, show_envvar=True)
PLACE_VARIABLES = {
    each: f"KEEPSAKE_{each.upper()}" for each in ("organization", "profile", "project")
}


def _place_option(name: str, meaning: str | None = None) -> Callable[[Any], Any]:
    return _option(f"--{name}", envvar=PLACE_VARIABLES[name], metavar="NAME", help=meaning)


PLACE_OPTIONS = (
    _place_option("organization"),
    _place_option("profile", "Not the current one."),
    _place_option("project", "Not the repository's."),
    _option("--no-project", is_flag=True, help="Act as if outside any repository."),
)
_COMMON_OPTIONS = (
    _option("--ask-passphrase", is_flag=True, help="Do not unlock with the keyring."),
    _option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
)

home_option = click.option(
    "--home",
    metavar="DIR",
    expose_value=False,
    callback=lambda _, __, folder: folder and os.environ.update({HOME: folder}),
    help=f"The vault's folder, for a program that does not pass {HOME} on.",
)
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")


class Named(click.Choice[str]):
    """A member of an enumeration, by its value in any case."""

    def __init__(self, members: Iterable[StrEnum]) -> None:
        self._members = {member.value: member for member in members}
        super().__init__(list(self._members), case_sensitive=False)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return self._members[super().convert(str(value), param, ctx)]


def level_option(meaning: str, default: Level | None = None) -> Callable[[Action], Action]:
    return click.option(
        "--level", type=Named(Level), default=default and str(default), help=meaning
    )


@asynccontextmanager
async def _unlock_and_sync(need: Need) -> AsyncIterator[Unlocked]:
    async with unlock(need) as unlocked, background.synced(unlocked.vault):
        yield unlocked


@dataclass
class Invocation:
    organization: str | None = None
    profile: str | None = None
    project: str | None = None
    no_project: bool = False
    ask_passphrase: bool = False
    as_json: bool = False
    folder: Path = Path()
    unlock: Callable[[Need], AbstractAsyncContextManager[Unlocked]] = _unlock_and_sync
    """The service puts its own here, which gives the vault that it holds."""
    vault: Vault = field(init=False, repr=False)
    """Set once the command has unlocked it."""

    @property
    def wants_checkout(self) -> bool:
        return not (self.no_project or self.project)

    @cached_property
    def checkout(self) -> Checkout | None:
        """The repository that decides the project, if one does."""
        return find_checkout(self.folder) if self.wants_checkout else None

    @property
    def address(self) -> Address:
        project = self.checkout.repository if self.checkout else self.project or None
        return Address(self.organization, self.profile, None if self.no_project else project)

    @asynccontextmanager
    async def unlocked(
        self, level: Level = Level.ANONYMOUS, *, passphrase: bool = False
    ) -> AsyncIterator[Unlocked]:
        need = Need(level, passphrase or self.ask_passphrase)
        async with self.unlock(need) as unlocked:
            self.vault = unlocked.vault
            yield unlocked

    @asynccontextmanager
    async def memory(
        self, *, needs: Level | None = None, up_to: Level | None = None
    ) -> AsyncIterator[ScopedMemory]:
        """The user's memory here. The unlock must reach `needs`; `up_to` hides what is above it."""
        async with self.unlocked(needs or up_to or Level.ANONYMOUS) as unlocked:
            policy = Policy.for_owner(up_to or unlocked.ceiling, unlocked.ceiling)
            memory = self.vault.scoped(self.address, policy)
            if self.checkout:
                await background.receive_shared(self.vault, memory, self.checkout)
            yield memory

    def report(self, value: object, lines: Iterable[str]) -> None:
        if self.as_json:
            terminal.show_json(value)
        else:
            terminal.show(lines)


@dataclass(frozen=True)
class ParsedCommand:
    invocation: Invocation
    run: Callable[[], Coroutine[Any, Any, None]]


def confirm(question: str, *, yes: bool) -> None:
    if not (yes or terminal.agrees(question)):
        raise DeclinedError("Nothing was changed. Answer y, or add --yes.")


def command(name: str | None = None, *, placed: bool = True) -> Callable[[Action], click.Command]:
    """Make a command of a coroutine function, which is given an `Invocation` first."""

    def decorate(action: Action) -> click.Command:
        @wraps(action)
        def run(**options: Any) -> None:
            shared = [each.name for each in fields(Invocation) if each.name in options]
            invocation = Invocation(**{each: options.pop(each) for each in shared})
            parsed = ParsedCommand(invocation, partial(action, invocation, **options))
            # The service passes a list, and runs the command in its own event loop.
            if (collected := click.get_current_context().obj) is not None:
                collected.append(parsed)
            else:
                asyncio.run(parsed.run())

        made = click.command(name)(run)
        for option in (*(PLACE_OPTIONS if placed else ()), *_COMMON_OPTIONS):
            option(made)
        return made

    return decorate
