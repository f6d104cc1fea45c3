"""Making a vault, its keys and switches, and its backups."""

from collections.abc import Mapping
from contextlib import aclosing
from pathlib import Path

import click

import keepsake
from keepsake.assistants import environment
from keepsake.cli import terminal, unlocking
from keepsake.cli.invocation import Invocation, Named, command, confirm, yes_option
from keepsake.cli.unlocking import secret
from keepsake.errors import InvalidInputError
from keepsake.library.review import ReviewQueue
from keepsake.library.vault import Vault
from keepsake.model.levels import Level
from keepsake.model.records import SWITCHES, Memory
from keepsake.ui.wording import counted


def passphrase_for_new_vault() -> str:
    return secret(environment.PASSPHRASE, "Passphrase for this vault", twice=True)


def report_new_vault(call: Invocation, vault: Vault, headline: str) -> None:
    key = vault.recovery_key or ""
    call.report(
        {"home": str(environment.home()), "recovery_key": key}, [headline, *recovery_key_lines(key)]
    )


def recovery_key_lines(key: str) -> list[str]:
    return [
        "",
        f"Recovery key: {key}",
        "",
        "Keep it somewhere safe: it is shown only now. If you forget the passphrase, it is the",
        "only way in, with `keepsake recover`.",
    ]


@command(placed=False)
async def init(call: Invocation) -> None:
    """Make a vault in KEEPSAKE_HOME, or in your data folder, and show its recovery key."""
    if await unlocking.has_vault():
        raise InvalidInputError(
            f"{environment.home()} has a vault already. Set KEEPSAKE_HOME for another."
        )
    async with keepsake.create(environment.home(), passphrase=passphrase_for_new_vault()) as vault:
        report_new_vault(call, vault, f"Made a vault in {environment.home()}.")


@command()
async def status(call: Invocation) -> None:
    """Show the vault, the place that commands use from here, and what is waiting."""
    async with call.memory() as memory:
        vault, (organization, profile, *project) = call.vault, memory.names
        state = {
            "home": str(environment.home()),
            "organization": organization,
            "profile": profile,
            "project": next(iter(project), None),
            "reads_up_to": memory.policy.unlocked,
            "keyring": vault.device_settings.device_key_ceiling,
            "memories": len(await memory.listed()),
            "waiting": len(await ReviewQueue(vault, memory).waiting()),
            "sync": (await vault.syncing.read_status()).phase,
        }
        call.report(state, _labelled(state))


@command(placed=False)
@click.option("--workspace-memory/--no-workspace-memory", default=None, help="The main switch.")
@click.option(
    "--require-approval/--no-require-approval",
    default=None,
    help="Hold what chats and agents learn for your review.",
)
@click.option(
    "--tier-aware/--no-tier-aware", default=None, help="Keep memories from chats of a lower level."
)
async def settings(call: Invocation, **switches: bool | None) -> None:
    """Show the account's switches, or change them, which takes the passphrase."""
    changed = {name: value for name, value in switches.items() if value is not None}
    async with call.unlocked(passphrase=bool(changed)) as unlocked:
        if changed:
            await unlocked.vault.configure(**changed)
        state = {name: getattr(unlocked.vault.settings, name) for name in SWITCHES}
        call.report(state, _labelled({name: "on" if on else "off" for name, on in state.items()}))


def _labelled(state: Mapping[str, object]) -> list[str]:
    labels = {name: name.replace("_", " ").capitalize() for name in state}
    return [
        f"{labels[name]:<18}{'none' if value is None else value}" for name, value in state.items()
    ]


@command(placed=False)
@click.argument("level", required=False, type=Named(Level))
@click.option("--off", is_flag=True, help="Stop unlocking with the keyring.")
async def keyring(call: Invocation, level: Level | None, off: bool) -> None:
    """Let the system keyring unlock the vault, up to a level. Setting it takes the passphrase.

    Any program that runs as you can then use these commands up to that level.
    """
    if bool(level) == off:
        raise click.UsageError("Give either a level or --off.")
    async with call.unlocked(passphrase=not off) as unlocked:
        if level:
            await unlocking.enable_keyring(unlocked, level)
        else:
            await unlocking.disable_keyring(unlocked.vault)
        outcome = f"unlocks this vault up to {level.label}" if level else "no longer unlocks it"
        call.report({"keyring": level}, [f"The keyring {outcome}."])


@command(placed=False)
@click.option("--new-recovery-key", is_flag=True, help="Replace the recovery key instead.")
async def passphrase(call: Invocation, new_recovery_key: bool) -> None:
    """Change this vault's passphrase. Other devices and earlier backups keep their own."""
    async with call.unlocked(passphrase=True) as unlocked:
        if new_recovery_key:
            key = await unlocked.vault.new_recovery_key(unlocked.passphrase)
            headline = "The old recovery key no longer works."
            call.report({"recovery_key": key}, [headline, *recovery_key_lines(key)])
        else:
            await unlocked.vault.change_passphrase(unlocked.passphrase, _new_passphrase())
            call.report({"changed": True}, ["The passphrase is changed."])
            if unlocked.vault.recovery_key_is_old:
                terminal.tell(
                    "Your recovery key dates from an earlier Keepsake. If someone may have a key "
                    "file from then and its passphrase, shut them out with --new-recovery-key."
                )


@command(placed=False)
async def recover(call: Invocation) -> None:
    """Set a new passphrase with the recovery key."""
    async with unlocking.existing_folder() as folder:
        key = secret(environment.RECOVERY_KEY, "Recovery key")
        async with aclosing(await Vault.recover(folder.storage, folder.host, key)) as vault:
            await vault.reset_passphrase(key, _new_passphrase())
    call.report({"changed": True}, ["The passphrase is changed. The recovery key still works."])


def _new_passphrase() -> str:
    return secret(environment.NEW_PASSPHRASE, "New passphrase", twice=True)


@command(placed=False)
@click.argument("path", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path))
async def backup(call: Invocation, path: Path) -> None:
    """Write the whole account to an encrypted file, which `age -d` opens too."""
    async with call.unlocked(passphrase=True) as unlocked:
        chosen = environment.given(environment.BACKUP_PASSPHRASE)
        await unlocked.vault.backup(path, passphrase=chosen or unlocked.passphrase)
        under = environment.BACKUP_PASSPHRASE if chosen else "this vault's passphrase"
        call.report({"path": str(path)}, [f"Backed up to {path}, under {under}."])


@command(placed=False)
@click.argument(
    "path", metavar="FILE", type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option("--bring-back", is_flag=True, help="Also restore what was deleted since.")
@yes_option
async def restore(call: Invocation, path: Path, bring_back: bool, yes: bool) -> None:
    """Make a vault from a backup, or merge a backup into the vault. Newer edits stand."""
    of_vault = environment.given(environment.PASSPHRASE)
    of_backup = (
        environment.given(environment.BACKUP_PASSPHRASE)
        or of_vault
        or secret(environment.BACKUP_PASSPHRASE, "Passphrase of the backup")
    )
    if await unlocking.has_vault():
        await _merge(call, path, of_backup, bring_back=bring_back, yes=yes)
        return
    async with keepsake.restore(
        environment.home(), path, passphrase=of_backup, vault_passphrase=of_vault
    ) as vault:
        under = "" if of_vault else ", under the backup's passphrase"
        report_new_vault(call, vault, f"Restored the backup to {environment.home()}{under}.")


async def _merge(
    call: Invocation, path: Path, of_backup: str, *, bring_back: bool, yes: bool
) -> None:
    async with call.unlocked(passphrase=True) as unlocked:
        backups = unlocked.vault.backups
        saved = await backups.read(path, of_backup)
        preview = await backups.preview(saved)
        counts = {
            "added": len(preview.added),
            "updated": len(preview.updated),
            "removed": len(preview.removed),
            "brought_back" if bring_back else "left_deleted": len(preview.deleted),
        }
        summary = ", ".join(
            f"{number:,} {what.replace('_', ' ')}" for what, number in counts.items()
        )
        confirm(f"Merge the backup of {preview.created_at:%Y-%m-%d}: {summary}?", yes=yes)
        await backups.restore(saved, bring_back=bring_back)
        call.report(counts, [f"Merged the backup: {summary}."])
        if not bring_back and (gone := sum(isinstance(each, Memory) for each in preview.deleted)):
            terminal.tell(f"Deleted since the backup: {counted(gone, 'memory')}. See --bring-back.")
