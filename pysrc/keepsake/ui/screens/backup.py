"""Settings > Account > Backup, and the reminder that leads to it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import cast

from keepsake.backup.file import Backup
from keepsake.backup.reminders import Reminder
from keepsake.errors import InvalidInputError
from keepsake.model.records import Chat, Convention, Memory, Record, Settings, State
from keepsake.model.validation import MIN_PASSPHRASE_LENGTH
from keepsake.ui.events import Form
from keepsake.ui.registry import action, screen
from keepsake.ui.screens.lifecycle import StorageStatus
from keepsake.ui.screens.offline import OfflineStatus
from keepsake.ui.session import Session
from keepsake.ui.wording import counted, listed

# More rows than this would only slow the dialog down. The rest are counted.
_MAX_LISTED = 300
_STILL_DAMAGED = "Some damage is left. Memories from an out-of-date copy await your approval."


@screen("settings/account/backup", "Backup", position=1)
def view(session: Session) -> Mapping[str, object]:
    return {
        "persistent": session.state(StorageStatus).persistent,
        "offline": session.state(OfflineStatus).state,
        "damage": session.vault.repairs.found,
        "is_paired": session.vault.syncing.status.is_paired,
    }


def reminder_of(session: Session) -> Reminder | None:
    evictable = session.state(StorageStatus).persistent is False
    return session.vault.backups.reminders.due(evictable=evictable)


@action("backup.postpone")
async def postpone(session: Session, form: Form) -> None:
    await session.vault.backups.reminders.postpone()


@action("backup.ask")
async def ask_for_passphrase(session: Session, form: Form) -> None:
    session.open_dialog("backup", min_length=MIN_PASSPHRASE_LENGTH)


@action("backup.make")
async def make(session: Session, form: Form) -> None:
    data = await session.vault.backups.make(form.confirmed_passphrase())
    name = f"keepsake-{session.vault.now():%Y-%m-%d}.age"
    session.page.download(name, data)
    session.close_dialog()
    advice = "Keep it somewhere other than this device."
    if session.vault.repairs.found:
        advice = "It lacks what is damaged, so keep your earlier backups too."
    session.toast(f"Backup made: {name}. {advice}")


@action("backup.choose")
async def ask_for_file(session: Session, form: Form) -> None:
    session.open_dialog("open_backup")


@action("backup.preview")
async def preview(session: Session, form: Form) -> None:
    backups = session.vault.backups
    backup = await backups.open(form.file().open(), form["passphrase"])
    found = await backups.preview(backup)
    # A superseded memory comes back with the one that replaced it.
    choices = [each for each in found.deleted if getattr(each, "state", "") != State.SUPERSEDED]
    session.open_dialog(
        "restore",
        backup=backup,
        preview=found,
        tally=_tally,
        choices=[(each.id, _kind(each), _title(each)) for each in choices[:_MAX_LISTED]],
        unlisted=len(choices[_MAX_LISTED:]),
    )


@action("backup.restore")
async def restore(session: Session, form: Form) -> None:
    if session.dialog is None or session.dialog.template != "restore":
        raise InvalidInputError("That backup is no longer open. Choose it again.")
    await session.vault.backups.restore(
        cast(Backup, session.dialog.values["backup"]),
        bring_back=form.flag("bring_back"),
        leave_out=set(form.all("listed")) - set(form.all("chosen")),
    )
    session.close_dialog()
    is_whole = not session.vault.repairs.found
    session.toast("Backup restored." if is_whole else f"Backup restored. {_STILL_DAMAGED}")


@action("backup.check")
async def check(session: Session, form: Form) -> None:
    if not await session.vault.repairs.check():
        session.toast("Nothing is damaged.")


@action("backup.repair")
async def repair(session: Session, form: Form) -> None:
    session.toast(_STILL_DAMAGED if await session.vault.repairs.repair() else "Repaired.")


@action("backup.give_up")
async def give_up(session: Session, form: Form) -> None:
    repairs = session.vault.repairs
    text = "These are destroyed on this device for good. Paired devices and backups keep theirs."
    items = list(map(str, repairs.found))
    if await session.confirm("Give up what is damaged?", text, "Give up", items=items):
        await repairs.give_up()


def _kind(record: Record) -> str:
    return "set of settings" if isinstance(record, Settings) else type(record).__name__.lower()


def _title(record: Record) -> str:
    if isinstance(record, Memory | Convention):
        return record.text
    return record.title if isinstance(record, Chat) else getattr(record, "name", "")


def _tally(records: Iterable[Record]) -> str:
    kinds = Counter(map(_kind, records))
    return listed([counted(count, kind) for kind, count in kinds.most_common()])
