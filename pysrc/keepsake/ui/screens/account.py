"""Settings > Account > Security."""

from collections.abc import Mapping

from keepsake.library.device_texts import PendingKey
from keepsake.model.validation import MIN_PASSPHRASE_LENGTH
from keepsake.ui.events import Form
from keepsake.ui.registry import action, screen
from keepsake.ui.screens.lifecycle import StorageStatus, end_everywhere, stays_signed_in
from keepsake.ui.session import Session

_IDLE_CHOICES = (1, 5, 15, 60, 240, 0)
_DIALOGS = ("passphrase", "new_recovery_key", "stay_signed_in", "delete_account")


@screen("settings/account/security", "Security")
def view(session: Session) -> Mapping[str, object]:
    return {
        "idle_choices": _IDLE_CHOICES,
        "idle_minutes": session.vault.device_settings.idle_minutes,
        "stays_signed_in": stays_signed_in(session),
        "persistent": session.state(StorageStatus).persistent,
    }


@action("account.ask")
async def ask(session: Session, form: Form) -> None:
    if form["dialog"] in _DIALOGS:
        session.open_dialog(form["dialog"], min_length=MIN_PASSPHRASE_LENGTH)


@action("account.idle")
async def set_idle_minutes(session: Session, form: Form) -> None:
    await session.vault.configure_device(idle_minutes=max(form.number("minutes"), 0))


@action("account.passphrase")
async def change_passphrase(session: Session, form: Form) -> None:
    await session.vault.change_passphrase(form["current"], form.confirmed_passphrase())
    session.close_dialog()
    session.page.effect("tellTabs", action="tabs.changed")
    session.toast("Passphrase changed. The old one no longer opens this vault.")


@action("account.recovery_key")
async def replace_recovery_key(session: Session, form: Form) -> None:
    key = await session.vault.new_recovery_key(form["current"])
    session.open_dialog("recovery_key", key=key)
    await PendingKey(session.vault).keep(key)


@action("account.key_saved")
async def note_key_saved(session: Session, form: Form) -> None:
    await PendingKey(session.vault).discard()
    session.close_dialog()


@action("account.stay")
async def stay_signed_in(session: Session, form: Form) -> None:
    await session.accounts.stay_signed_in(session.account, session.vault, form["current"])
    session.page.effect("tellTabs", action="tabs.changed")
    session.close_dialog()


@action("account.stop_staying")
async def stop_staying_signed_in(session: Session, form: Form) -> None:
    await session.vault.remove_device_key()
    session.page.effect("tellTabs", action="tabs.changed")


@action("account.delete")
async def delete(session: Session, form: Form) -> None:
    await session.vault.destroy(form["current"])
    session.page.effect("remember", accounts=await session.accounts.names(), last="")
    await end_everywhere(session)
