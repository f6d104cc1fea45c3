"""About you, at the top of the Memory page: the core of who the user is, and their people."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby

from keepsake.model.records import Memory, Topic
from keepsake.recall.about_you import CoreLine
from keepsake.ui.events import Form
from keepsake.ui.registry import action
from keepsake.ui.session import Session

_HEADINGS = {
    Topic.IDENTITY: "You",
    Topic.HOME: "Home",
    Topic.PEOPLE: "Household",
    Topic.WORK: "Work",
}
_NAMES_SHOWN = 24
_MEMORIES_OF_A_PERSON_SHOWN = 100


@dataclass(frozen=True)
class AboutYouView:
    groups: list[tuple[str, list[Memory]]]
    kept_out: list[Memory]
    names: list[tuple[str, str]]


@dataclass
class _Shown:
    view: AboutYouView | None = None
    is_kept: bool = False


def about_you_values(session: Session) -> Mapping[str, object]:
    """Cached, since each key typed in the search redraws the page."""
    shown = session.state(_Shown)
    if not (shown.view and shown.is_kept):
        shown.view = session.vault.cached((AboutYouView, session.place), lambda: _view(session))
    shown.is_kept = False
    return {"about": shown.view}


def keep_for_one_frame(session: Session) -> None:
    """A new memory can enter About you only once it has a vector, which brings another frame."""
    session.state(_Shown).is_kept = session.screen.path == "memory"


def _view(session: Session) -> AboutYouView:
    about_you, caller = session.vault.about_you, session.memory.caller
    lines = sorted(about_you.lines(caller), key=lambda each: list(_HEADINGS).index(each.topic))
    groups = [
        (heading, [line.memory for line in group]) for heading, group in groupby(lines, _heading)
    ]
    if pinned := about_you.pinned(caller):
        groups.append(("Pinned", pinned))
    names = list(about_you.names(caller).items())[:_NAMES_SHOWN]
    return AboutYouView(groups, about_you.kept_out(caller), names)


def _heading(line: CoreLine) -> str:
    return line.person or _HEADINGS[line.topic]


@action("about.keep_out")
async def keep_out(session: Session, form: Form) -> None:
    await session.vault.about_you.keep_out(form["id"], is_kept_out=form.flag("out"))


@action("about.pin")
async def pin(session: Session, form: Form) -> None:
    await session.memory.edit([form["id"]], pinned=form.flag("pinned"))


@action("about.person")
async def open_person(session: Session, form: Form) -> None:
    person = session.vault.about_you.person(session.memory.caller, form["name"])
    session.open_dialog("person", person=person, shown=_MEMORIES_OF_A_PERSON_SHOWN)
