"""Storing what web/shell/drafts.js reports as typed, and handing it back after a reload."""

from contextlib import suppress

from keepsake.errors import LockedError, StorageError
from keepsake.library.device_texts import Drafts
from keepsake.ui.events import Form
from keepsake.ui.registry import action
from keepsake.ui.session import Session


async def restore_drafts(session: Session) -> None:
    drafts = Drafts(session.vault)

    def remove_orphans() -> None:
        if drafts.orphans():
            session.spawn(drafts.remove_orphans())

    session.page.effect("drafts", stored=await drafts.read())
    session.vault.on_update(remove_orphans)
    remove_orphans()


@action("drafts.save", redraws=False)
async def save(session: Session, form: Form) -> None:
    # The text stays in its field, and a full disk is reported when it is sent.
    with suppress(LockedError, StorageError):
        await Drafts(session.vault).save(dict(zip(form.all("key"), form.all("text"), strict=False)))
