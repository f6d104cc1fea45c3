"""`keepsake doctor`: names what is damaged and repairs it, and tries each assistant."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from keepsake.assistants import environment
from keepsake.assistants.clients.checks import check_all
from keepsake.cli import terminal, unlocking
from keepsake.cli.invocation import Invocation, command, confirm, yes_option
from keepsake.cli.unlocking import Need, Unlocked
from keepsake.errors import DamagedError, ServiceError
from keepsake.ui.wording import listed


@command(placed=False)
@click.option("--repair", is_flag=True, help="Fetch what is damaged from the paired devices.")
@click.option(
    "--backup",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Repair, and merge this backup if damage is left.",
)
@click.option("--give-up", is_flag=True, help="Repair, and destroy what is still damaged.")
@yes_option
async def doctor(
    call: Invocation, repair: bool, backup: Path | None, give_up: bool, yes: bool
) -> None:
    """Check every record of the vault, and try each assistant. It takes the passphrase."""
    async with unlocking.unlock(Need(passphrase=True)) as unlocked:
        repairs, assistants = unlocked.vault.repairs, unlocked.vault.assistants
        found = await repairs.check()
        if found and (repair or backup or give_up):
            await _repair(unlocked, backup)
        left, lost = repairs.found, []
        if left and give_up:
            question = "Give these up for good?"
            confirm("\n".join([*_lines("Damaged", left), question]), yes=yes)
            await repairs.give_up()
            left, lost = repairs.found, left
        unrepaired = {each.row for each in (*left, *lost)}
        repaired = [each for each in found if each.row not in unrepaired]
        outcomes = {"Repaired": repaired, "Given up": lost, "Damaged": left}
        lines = [line for label, each in outcomes.items() for line in _lines(label, each)]
        value = {
            label.lower().replace(" ", "_"): [
                {"row": each.row, "part": each.part, "description": str(each)} for each in findings
            ]
            for label, findings in outcomes.items()
        }
        checks = await asyncio.to_thread(check_all, assistants.on_this_device(), environment.home())
        call.report(
            {**value, "assistants": list(map(asdict, checks))},
            [*(lines or ["Nothing is damaged."]), *map(str, checks)],
        )
    if left:
        raise DamagedError(
            "Everything else works. Repair it with --repair on a paired device or with "
            "--backup FILE, or end this notice with --give-up. Memories from an out-of-date copy "
            "wait in `keepsake review`."
        )
    if broken := [each.name for each in checks if each.problem]:
        raise ServiceError(f"No memory reaches {listed(broken)}. See above for what to mend.")


async def _repair(unlocked: Unlocked, backup: Path | None) -> None:
    vault = unlocked.vault
    try:
        await vault.repairs.repair()
    except ServiceError as error:
        terminal.tell(f"The paired devices could not be asked. {error}")
    if backup and vault.repairs.found:
        passphrase = environment.given(environment.BACKUP_PASSPHRASE) or unlocked.passphrase
        await vault.backups.restore(await vault.backups.read(backup, passphrase))


def _lines(label: str, findings: Sequence[object]) -> list[str]:
    return [f"{label}: {each}" for each in findings]
