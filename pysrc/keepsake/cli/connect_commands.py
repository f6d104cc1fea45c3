"""`keepsake connect` and `keepsake disconnect`."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias
from urllib.parse import urlsplit

import click

import keepsake
from keepsake.assistants.clients.catalogue import CLIENT_APPS, ClientApp
from keepsake.assistants.clients.settings_file import SettingsFile, connected_files
from keepsake.assistants.environment import UPSTREAM_KEY, given, home
from keepsake.assistants.hooks import process
from keepsake.assistants.service import login
from keepsake.assistants.service.client import ServiceClient
from keepsake.assistants.service.files import ServiceFiles
from keepsake.cli import background, terminal, unlocking
from keepsake.cli.invocation import (
    PLACE_OPTIONS,
    Invocation,
    Named,
    command,
    confirm,
    level_option,
    yes_option,
)
from keepsake.cli.unlocking import Need, Unlocked
from keepsake.cli.vault_commands import passphrase_for_new_vault, recovery_key_lines
from keepsake.errors import (
    DamagedError,
    InvalidInputError,
    KeyFileMissingError,
    NotFoundError,
    TokenError,
)
from keepsake.library.vault import Vault
from keepsake.model.callers import Address, Policy
from keepsake.model.levels import Level
from keepsake.model.records import Assistant
from keepsake.model.validation import assistant_name, valid_name
from keepsake.providers.addresses import normalize_url
from keepsake.providers.wire import is_local
from keepsake.ui.wording import LEVEL_PROMISES, counted

_NEEDS_UPSTREAM = f"Name one of {', '.join(CLIENT_APPS)}, or give --upstream URL for any other."

Connected: TypeAlias = tuple[dict[str, object], list[str]]
"""A result as JSON, and as lines."""


@dataclass(frozen=True)
class ConnectOptions:
    name: str
    level: Level | None
    code: str | None
    upstream: str | None
    start_at_login: bool | None
    yes: bool


@command(placed=False)
@click.argument("name")
@level_option("How far you trust its provider. It sees nothing above that.")
@click.option("--code", metavar="CODE", help="Pair with the page, whose Settings show the code.")
@click.option("--upstream", metavar="URL", help="Put the proxy in front of this provider.")
@click.option(
    "--start-at-login/--no-start-at-login",
    default=None,
    help="With --upstream: start the service when you log in. --yes agrees to that.",
)
@yes_option
async def connect(call: Invocation, **chosen: Any) -> None:
    """Give an assistant your memory. It makes or pairs a vault if there is none.

    NAME is claude-code, codex, gemini, cursor, claude-desktop or vscode. For any other program,
    choose a name and give --upstream: that prints a base URL and an API key for it.
    """
    options = _checked(ConnectOptions(**chosen))
    app = CLIENT_APPS.get(options.name)
    if app:
        # A file that cannot be changed stops this before a pairing code is spent.
        SettingsFile(app, home(), app.locate()).pending_change()
    async with _entered(call, options) as unlocked, background.synced(unlocked.vault):
        vault = unlocked.vault
        known = vault.assistants.named(options.name)
        if not (app or options.upstream):
            access = vault.assistants.upstream(known) if known else None
            if access is None:
                raise click.UsageError(_NEEDS_UPSTREAM)
            options = replace(options, upstream=access.url)
        names = _place_names(call, vault, known)
        level = _level(options, known, vault.assistants.counts_by_level(vault.places.find(names)))
        if app:
            result, lines = await _connect_app(unlocked, app, level, names, yes=options.yes)
        else:
            result, lines = await _connect_proxy(unlocked, options, level, names)
        memory = vault.scoped(Address(*names), Policy.for_assistant(level))
        if why := memory.permissions.why_no_reads:
            terminal.tell(f"It gets no memory for now. {why}")
        new_key = {"recovery_key": vault.recovery_key} if vault.recovery_key else {}
        call.report({"name": options.name, "level": level, **result, **new_key}, lines)


# Without --no-project: an assistant's project is the repository that it works in.
for option in PLACE_OPTIONS[:-1]:
    option(connect)


@command(placed=False)
@click.argument("name")
async def disconnect(call: Invocation, name: str) -> None:
    """Revoke an assistant's token, and take Keepsake out of its settings. What it taught stays."""
    app = CLIENT_APPS.get(name.casefold())
    files = app and (connected_files(app, home()) or [SettingsFile(app, home(), app.locate())])
    try:
        is_revoked = await unlocking.has_vault() and await _revoke(call, name)
    except (DamagedError, KeyFileMissingError):
        # Hooks can outlast their vault, and must still be removable.
        terminal.tell("The vault cannot be opened, so only this computer's token was deleted.")
        ServiceFiles(home()).remove_token(app.name if app else name)
        is_revoked = False
    lines = [f"{name} is disconnected, and its token is revoked."] if is_revoked else []
    try:
        lines += [f"Took Keepsake out of {each.path}." for each in files or () if each.disconnect()]
    except InvalidInputError:
        for line in lines:
            terminal.tell(line)
        raise
    if not lines:
        raise NotFoundError(f"{name} is not connected. `keepsake doctor` lists those that are.")
    call.report({"name": name, "revoked": is_revoked}, lines)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", metavar="CLIENT [--home DIR]", nargs=-1)
def hook(arguments: tuple[str, ...]) -> None:
    """What a client runs, with an event on standard input. `keepsake connect` sets it up.

    CLIENT is claude-code, codex, gemini or cursor. It always exits 0.
    """
    click.echo(process.output_for(arguments, sys.stdin.buffer.read()), nl=False)


def _checked(options: ConnectOptions) -> ConnectOptions:
    name = assistant_name(valid_name(options.name))
    app = CLIENT_APPS.get(name.casefold())
    if app and options.upstream is not None:
        raise click.UsageError(f"{name} needs no --upstream. For a proxy, choose another name.")
    if app:
        return replace(options, name=app.name)
    if options.upstream is not None:
        return replace(options, name=name, upstream=normalize_url(options.upstream))
    try:
        # One that is connected already keeps its provider.
        ServiceFiles(home()).token(name)
    except NotFoundError:
        raise click.UsageError(_NEEDS_UPSTREAM) from None
    return replace(options, name=name)


@asynccontextmanager
async def _entered(call: Invocation, options: ConnectOptions) -> AsyncIterator[Unlocked]:
    """The vault, which is first made or paired if need be."""
    code = options.code
    if await unlocking.has_vault():
        async with unlocking.unlock(Need(passphrase=True)) as unlocked:
            syncing = unlocked.vault.syncing
            if code and (await syncing.read_status()).is_paired:
                terminal.tell("This vault is paired already, so the code was not used.")
            elif code:
                await syncing.pair(code)
                await background.index(unlocked.vault)
            yield unlocked
        return
    if not (code or options.yes) and sys.stdin.isatty():
        terminal.tell("To share the page's memory, copy the code from its Settings.")
        code = terminal.ask("Pairing code, or Enter for a new vault", default="")
    passphrase = passphrase_for_new_vault()
    enter = partial(keepsake.join, code=code) if code else keepsake.create
    async with enter(home(), passphrase=passphrase) as vault:
        # At once, since a later step may be declined.
        headline = f"{'Paired, in a new' if code else 'Made a'} vault in {home()}."
        text = "\n".join([headline, *recovery_key_lines(vault.recovery_key or ""), ""])
        if call.as_json:
            terminal.tell(text)
        else:
            terminal.show([text])
        await background.index(vault)
        yield Unlocked(vault, Level.ENCRYPTED, passphrase)


def _place_names(call: Invocation, vault: Vault, known: Assistant | None) -> list[str]:
    """The place to connect at. With no option, a known assistant stays where it is."""
    address = Address(call.organization, call.profile, call.project)
    where = known.place if known and address == Address() else address
    return vault.scoped(where, Policy.for_owner()).names


def _level(options: ConnectOptions, known: Assistant | None, counts: dict[Level, int]) -> Level:
    for level in Level:
        seen = counted(counts[level], "memory")
        terminal.tell(f"  {level:<14}{LEVEL_PROMISES[level]:<32}would see {seen}")
    # The earlier level says how far the earlier provider was trusted.
    keeps_provider = known is not None and known.upstream == (options.upstream or "")
    default = known.level if known and keeps_provider else Level.ANONYMOUS
    if options.level or options.yes:
        return options.level or default
    question = f"How far do you trust the provider behind {options.name}?"
    return Level(terminal.ask(question, default=default, kind=Named(Level)))


async def _connect_app(
    unlocked: Unlocked, app: ClientApp, level: Level, names: list[str], *, yes: bool
) -> Connected:
    settings = SettingsFile(app, home(), app.locate())
    if change := settings.pending_change():
        terminal.tell("\n".join(["", *change, ""]))
        confirm(f"Make this change to {app.title}'s settings?", yes=yes)
    await _token(unlocked, app.name, level, names)
    settings.connect()
    await _start_service(unlocked)
    if obstacle := settings.obstacle():
        terminal.tell(obstacle)
    headline = f"{app.title} is connected at the level {level.label}, in {' / '.join(names)}."
    last = app.next_step if change else "Its settings needed no change."
    return {"settings": str(settings.path), "changed": bool(change)}, [headline, last]


async def _connect_proxy(
    unlocked: Unlocked, options: ConnectOptions, level: Level, names: list[str]
) -> Connected:
    key = given(UPSTREAM_KEY)
    if key is None and not options.yes and terminal.is_attended():
        key = terminal.ask("The provider's API key (Enter to skip)", "", hidden=True)
    token = await _token(unlocked, options.name, level, names, options.upstream, key)
    assistants = unlocked.vault.assistants
    access = assistants.upstream(await assistants.verify(token))
    if access and not (access.key or is_local(urlsplit(access.url).hostname or "")):
        terminal.tell(f"The provider gets no API key. If it needs one, set {UPSTREAM_KEY}.")
    at_login = options.start_at_login
    if at_login is None and not login.is_enabled(home()):
        question = f"{options.name} cannot start Keepsake. Start it whenever you log in?"
        at_login = options.yes or terminal.agrees(question)
    if at_login:
        terminal.tell(f"The service starts at login, through {login.enable(home())}.")
    elif options.start_at_login is False:
        login.disable(home())
    await _start_service(unlocked)
    terminal.tell(f"{options.name} is connected at the level {level.label}. Give it these:")
    result = {"base_url": f"{ServiceClient().base_url()}/v1", "api_key": token}
    return {**result}, [f"{name}: {value}" for name, value in result.items()]


async def _token(
    unlocked: Unlocked,
    name: str,
    level: Level,
    names: list[str],
    upstream: str | None = None,
    key: str | None = None,
) -> str:
    """The assistant's token: its present one, unless that fails or its settings are to change."""
    assistants, files = unlocked.vault.assistants, ServiceFiles(home())
    place, known = await unlocked.vault.places.ensure(names), assistants.named(name)
    name = known.name if known else name
    with suppress(NotFoundError, TokenError):
        holder = await assistants.verify(token := files.token(name))
        access = assistants.upstream(holder)
        has_access = (access and access.url) == upstream and (
            not key or (access and access.key) == key
        )
        if has_access and (holder.level, holder.place) == (level, place):
            return token
    _, token = await assistants.connect(
        name, level, place, passphrase=unlocked.passphrase, upstream=upstream, upstream_key=key
    )
    files.save_token(name, token)
    return token


async def _start_service(unlocked: Unlocked) -> None:
    if not await unlocking.unlock_service(unlocked):
        terminal.tell("There is no system keyring, so run `keepsake unlock` after each restart.")


async def _revoke(call: Invocation, name: str) -> bool:
    async with call.unlocked() as unlocked:
        assistants = unlocked.vault.assistants
        if known := assistants.named(name):
            await assistants.revoke(known.id)
        ServiceFiles(home()).remove_token(known.name if known else name)
        if not any(map(assistants.upstream, assistants.on_this_device())):
            login.disable(home())
        return known is not None
