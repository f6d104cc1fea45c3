"""Settings > Safety & privacy > Imported memory review."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from keepsake.exchange.translation import QUARANTINE_DAYS
from keepsake.model import privacy
from keepsake.model.records import Memory
from keepsake.model.scopes import Scope
from keepsake.ui.events import Form
from keepsake.ui.registry import action, screen
from keepsake.ui.session import PROGRESS_SECONDS, Session
from keepsake.ui.wording import counted, listed

_PAGE_SIZE = 50


@dataclass
class QuarantineView:
    page: int = 0
    progress: float | None = None
    """Set while many are being accepted."""


def _waiting(session: Session) -> list[Memory]:
    return session.vault.quarantine.waiting(session.place)


@screen("settings/privacy/imports", "Imported memory review", position=1)
def view(session: Session) -> Mapping[str, object]:
    review, waiting = session.state(QuarantineView), _waiting(session)
    review.page = min(review.page, max(len(waiting) - 1, 0) // _PAGE_SIZE)
    start = review.page * _PAGE_SIZE
    return {
        "review": review,
        "memories": waiting[start : start + _PAGE_SIZE],
        "start": start,
        "is_rule": privacy.is_instruction,
        "total": len(waiting),
        "days": QUARANTINE_DAYS,
    }


@action("quarantine.page")
async def turn_page(session: Session, form: Form) -> None:
    session.state(QuarantineView).page = max(form.number("page"), 0)


@action("quarantine.accept")
async def accept(session: Session, form: Form) -> None:
    await session.vault.quarantine.accept([form["id"]], scope=form.choice("scope", Scope))


@action("quarantine.reject")
async def reject(session: Session, form: Form) -> None:
    await session.vault.quarantine.reject([form["id"]])


@action("quarantine.ask_all")
async def ask_about_all(session: Session, form: Form) -> None:
    waiting = _waiting(session)
    scopes = Counter(memory.proposal.scope for memory in waiting if memory.proposal)
    session.open_dialog(
        "accept_all",
        ids=[memory.id for memory in waiting],
        proposed=listed([f"{count:,} {scope}" for scope, count in scopes.items()]),
        projects=sorted({_named_project(memory) for memory in waiting} - {""}),
        pinned=sum(each.pinned and not privacy.is_instruction(each) for each in waiting),
        rules=[each.text for each in waiting if privacy.is_instruction(each)],
    )


def _named_project(memory: Memory) -> str:
    return memory.proposal.project if memory.proposal and not memory.place.project else ""


@action("quarantine.accept_all")
async def accept_all(session: Session, form: Form) -> None:
    """Only those that the question counted: an import may have added more since."""
    review = session.state(QuarantineView)
    ids = session.dialog.values.get("ids") if session.dialog else None
    if not isinstance(ids, list):
        return

    def show_progress(progress: float) -> None:
        review.progress = progress
        session.redraw_soon(PROGRESS_SECONDS)

    session.close_dialog()
    try:
        scope = form.choice("scope", Scope) if form["scope"] else None
        count = await session.vault.quarantine.accept(ids, scope=scope, on_progress=show_progress)
    finally:
        review.progress = None
    session.toast(f"Accepted {counted(count, 'memory')}.")


@action("quarantine.reject_all")
async def reject_all(session: Session, form: Form) -> None:
    ids = [memory.id for memory in _waiting(session)]
    text = "They are deleted, and importing the same file will not bring them back unless you ask."
    if await session.confirm(f"Reject {counted(len(ids), 'memory')}?", text, "Reject all"):
        await session.vault.quarantine.reject(ids)
