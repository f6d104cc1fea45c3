"""Settings > Safety & privacy > Imported memory review."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from keepsake.exchange.translation import QUARANTINE_DAYS
from keepsake.model import privacy
from keepsake.model.records import Memory, Topic
from keepsake.model.scopes import Place, Scope
from keepsake.ui.events import Form
from keepsake.ui.registry import action, screen
from keepsake.ui.session import PROGRESS_SECONDS, Session
from keepsake.ui.wording import counted, listed

# What a subject shows at first. Its buttons act on what it shows, and then the next ones appear.
_SHOWN_AT_FIRST = 10
_SHOWN_MORE = 40
_SUBJECTS = {
    Topic.IDENTITY: "Who you are",
    Topic.HOME: "Home",
    Topic.PEOPLE: "People and pets",
    Topic.WORK: "Work and study",
    Topic.HEALTH: "Health",
    Topic.FOOD: "Food",
    Topic.TASTES: "Tastes",
    Topic.ACTIVITIES: "Activities",
    Topic.POSSESSIONS: "Things you own",
    Topic.PROJECT: "Projects",
    Topic.RULE: "How you like answers",
    Topic.EVENT: "Events and plans",
    None: "From files",
}


@dataclass
class QuarantineView:
    shown: dict[str, int] = field(default_factory=dict)
    """By subject, where the user asked for more."""
    progress: float | None = None
    """Set while many are being accepted."""


@dataclass(frozen=True)
class Subject:
    key: str
    title: str
    shown: Sequence[Memory]
    total: int


def _waiting(session: Session) -> list[Memory]:
    return session.vault.quarantine.waiting(session.place)


def _profile(session: Session) -> Place:
    return session.place.widened(Scope.PERSONAL)


@screen("settings/privacy/imports", "Imported memory review", position=1)
def view(session: Session) -> Mapping[str, object]:
    review, vault = session.state(QuarantineView), session.vault
    subjects, groups = [], vault.quarantine.by_subject(session.place)
    for topic, memories in groups.items():
        key = topic or "files"
        shown = memories[: review.shown.get(key, _SHOWN_AT_FIRST if topic else _SHOWN_MORE)]
        subjects.append(Subject(key, _SUBJECTS[topic], shown, len(memories)))
    unread = vault.imports.learning.unread(_profile(session))
    return {
        "review": review,
        "subjects": subjects,
        "levels": {each.level for memories in groups.values() for each in memories},
        "is_rule": privacy.is_instruction,
        "total": sum(each.total for each in subjects),
        "days": QUARANTINE_DAYS,
        "unread": len(unread),
        "unanswered": len(vault.imports.learning.unanswered(_profile(session))),
        "reached": min((each.bookmark.at for each in unread if each.bookmark), default=None),
        "imported": len(vault.imports.learning.imported(_profile(session))),
    }


@action("quarantine.more")
async def show_more(session: Session, form: Form) -> None:
    session.state(QuarantineView).shown[form["subject"]] = form.number("shown") + _SHOWN_MORE


@action("quarantine.reveal")
async def reveal(session: Session, form: Form) -> None:
    session.page.effect("reveal", id=f"subject-{form['subject']}-title")
    session.page.effect("focus", id=f"subject-{form['subject']}-title")


@action("quarantine.stop_learning")
async def stop_learning(session: Session, form: Form) -> None:
    learning = session.vault.imports.learning
    await learning.stop(learning.unread(_profile(session)))


@action("quarantine.start_learning")
async def start_learning(session: Session, form: Form) -> None:
    learning = session.vault.imports.learning
    await learning.start_over(learning.imported(_profile(session)))


@action("quarantine.accept_shown")
async def accept_shown(session: Session, form: Form) -> None:
    """By the ids that were on the screen, since more may have been proposed meanwhile."""
    count = await session.vault.quarantine.accept(form["ids"].split())
    # The next ones take their place, and are read from the top.
    await reveal(session, form)
    session.toast(f"Accepted {counted(count, 'memory')}.")


@action("quarantine.reject_shown")
async def reject_shown(session: Session, form: Form) -> None:
    await _reject_if_confirmed(session, form["ids"].split(), "Reject")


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
    await _reject_if_confirmed(session, [memory.id for memory in _waiting(session)], "Reject all")


async def _reject_if_confirmed(session: Session, ids: Sequence[str], button: str) -> None:
    text = (
        "They are deleted, and the words that taught them are no longer recalled. Importing the "
        "same file does not offer them again."
    )
    if await session.confirm(f"Reject {counted(len(ids), 'memory')}?", text, button):
        await session.vault.quarantine.reject(ids)
