"""`keepsake doctor`: names what is damaged, and repairs it or gives it up."""

from collections.abc import Sequence
from pathlib import Path

import click

from keepsake.cli import terminal, unlocking
from keepsake.cli.invocation import Invocation, command, confirm, yes_option
from keepsake.cli.unlocking import Need, Unlocked
from keepsake.errors import DamagedError, ServiceError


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
    """Check every record of the vault, and name what is damaged. It takes the passphrase."""
    async with unlocking.unlock(Need(passphrase=True)) as unlocked:
        repairs = unlocked.vault.repairs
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
        call.report(value, lines or ["Nothing is damaged."])
    if left:
        raise DamagedError(
            "Everything else works. Repair it with --repair on a paired device or with "
            "--backup FILE, or end this notice with --give-up. Memories from an out-of-date copy "
            "wait in `keepsake review`."
        )


async def _repair(unlocked: Unlocked, backup: Path | None) -> None:
    vault = unlocked.vault
    try:
        await vault.repairs.repair()
    except ServiceError as error:
        terminal.tell(f"The paired devices could not be asked. {error}")
    if backup and vault.repairs.found:
        passphrase = unlocking.given(unlocking.BACKUP_PASSPHRASE) or unlocked.passphrase
        await vault.backups.restore(await vault.backups.read(backup, passphrase))


def _lines(label: str, findings: Sequence[object]) -> list[str]:
    return [f"{label}: {each}" for each in findings]
