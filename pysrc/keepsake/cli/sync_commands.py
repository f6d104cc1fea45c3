"""`keepsake pair` and `keepsake sync`."""

from dataclasses import asdict

import click

import keepsake
from keepsake.assistants import environment
from keepsake.cli import background, unlocking
from keepsake.cli.invocation import Invocation, command, confirm, yes_option
from keepsake.cli.unlocking import Need, unlock
from keepsake.cli.vault_commands import passphrase_for_new_vault, report_new_vault
from keepsake.errors import NotFoundError
from keepsake.sync.syncing import Syncing
from keepsake.ui.wording import counted


@command(placed=False)
@click.argument("code", required=False)
@click.option("--relay", metavar="URL", help="Switch sync on through this relay, to make a code.")
@click.option("--token", envvar="KEEPSAKE_RELAY_TOKEN", default="", help="If the relay asks.")
@click.option("--name", default="", help="What the other devices call this one.")
async def pair(
    call: Invocation, code: str | None, relay: str | None, token: str, name: str
) -> None:
    """Join the device that made CODE. With no CODE, make one for another device.

    Joining makes a vault if there is none, and otherwise merges this one with the others.
    """
    if code and relay:
        raise click.UsageError("A code names its own relay. Leave out --relay.")
    if code and not await unlocking.has_vault():
        passphrase = passphrase_for_new_vault()
        async with keepsake.join(
            environment.home(), code, passphrase=passphrase, name=name
        ) as vault:
            report_new_vault(call, vault, f"Paired, in a new vault in {environment.home()}.")
            await background.index(vault)
        return
    # A paired device gets every level, so the keyring's ceiling would mean nothing there.
    async with unlock(Need(passphrase=True)) as unlocked:
        syncing = unlocked.vault.syncing
        if code:
            report = await syncing.pair(code, name=name)
            call.report(asdict(report), [f"Paired. Received {counted(report.received, 'change')}."])
        else:
            await _invite(call, syncing, relay, token, name)


async def _invite(
    call: Invocation, syncing: Syncing, relay: str | None, token: str, name: str
) -> None:
    if not (await syncing.read_status()).is_paired:
        if relay is None:
            raise click.UsageError("Give a CODE from another device, or --relay URL to make one.")
        await syncing.start(relay, name=name, token=token)
    code = await syncing.invite(relay or "")
    hint = "Enter this on the other device within a few minutes. It works once."
    call.report({"code": code}, [hint, "", code])


@command(placed=False)
@click.option("--check", is_flag=True, help="Read back and verify all that the relay holds.")
@click.option(
    "--remove", metavar="DEVICE", help="Cut off a device, by its id, and rotate the keys."
)
@click.option("--relay", metavar="URL", help="Use this address for the relay from now on.")
@click.option("--off", is_flag=True, help="Stop syncing. This vault keeps what it has.")
@yes_option
async def sync(
    call: Invocation, check: bool, remove: str | None, relay: str | None, off: bool, yes: bool
) -> None:
    """Exchange changes with the paired devices now, however long it takes, and list them."""
    changes_pairing = bool(remove or relay or off)
    async with unlock(Need(passphrase=call.ask_passphrase or changes_pairing)) as unlocked:
        syncing = unlocked.vault.syncing
        if off:
            confirm("Stop syncing this vault?", yes=yes)
            told = await syncing.stop()
            note = "" if told else " The relay was not reached: remove this device from another."
            call.report({"relay_told": told}, [f"Sync is off.{note}"])
            return
        known = {loser.id for _, loser in syncing.competing_edits.pending()}
        if relay:
            await syncing.move(relay)
        report = await syncing.run(thorough=check)
        if remove:
            await _remove(syncing, remove, yes=yes)
        devices = [{"id": each.id, "name": each.name} for each in syncing.status.devices]
        headline = f"Received {counted(report.received, 'change')}, and sent {report.sent:,}."
        repair = ["The relay's copy was wrong, and has been put right."] * report.repaired
        reworded = [
            f"Memory {memory.id} was reworded on two devices. Its history has the other wording."
            for memory, loser in syncing.competing_edits.pending()
            if loser.id not in known
        ]
        lines = [
            headline,
            *repair,
            *reworded,
            *(f"{each['id']}  {each['name']}" for each in devices),
        ]
        call.report({**asdict(report), "devices": devices}, lines)


async def _remove(syncing: Syncing, device_id: str, *, yes: bool) -> None:
    device = next((each for each in syncing.status.devices if each.id == device_id), None)
    if device is None:
        raise NotFoundError("No paired device has that id. `keepsake sync` lists them.")
    confirm(f"Remove {device.name}? It keeps what it has, and gets nothing new.", yes=yes)
    await syncing.remove_device(device.id)
