"""About you, at the top of the Memory page: the core of who the user is, and their people."""

from collections.abc import Mapping
from dataclasses import dataclass, field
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


@dataclass
class AboutYouView:
    """Made again only after a change, since each key typed in the search redraws the page."""

    made_for: object = None
    groups: list[tuple[str, list[Memory]]] = field(default_factory=list)
    kept_out: list[Memory] = field(default_factory=list)
    names: list[tuple[str, str]] = field(default_factory=list)


def about_you_values(session: Session) -> Mapping[str, object]:
    view, about_you = session.state(AboutYouView), session.vault.about_you
    if view.made_for != (session.vault.revision, session.place):
        caller = session.memory.caller
        view.made_for = (session.vault.revision, session.place)
        lines = sorted(about_you.core(caller), key=lambda each: list(_HEADINGS).index(each.topic))
        view.groups = [
            (heading, [line.memory for line in group])
            for heading, group in groupby(lines, _heading)
        ]
        if pinned := about_you.pinned(caller):
            view.groups.append(("Pinned", pinned))
        view.kept_out = about_you.kept_out(caller)
        view.names = list(about_you.names(caller).items())[:_NAMES_SHOWN]
    return {"about": view}


def _heading(line: CoreLine) -> str:
    return line.person or _HEADINGS[line.topic]


@action("about.keep_out")
async def keep_out(session: Session, form: Form) -> None:
    await session.vault.about_you.keep_out(form["id"], is_kept_out=form.flag("out"))


@action("about.pin")
async def pin(session: Session, form: Form) -> None:
    await session.vault.memories.edit([form["id"]], pinned=form.flag("pinned"))


@action("about.person")
async def open_person(session: Session, form: Form) -> None:
    person = session.vault.about_you.person(session.memory.caller, form["name"])
    session.open_dialog("person", person=person, shown=_MEMORIES_OF_A_PERSON_SHOWN)
