"""Settings > Project knowledge > Tidy and archive, with Reset."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from keepsake.memories.findings import DEFAULT_AGE, KEPT_IMPORTANCE, Finding, Verdict
from keepsake.model.records import Memory, State
from keepsake.model.scopes import Place, Scope
from keepsake.ui.events import Form
from keepsake.ui.registry import action, screen
from keepsake.ui.screens.places import contents_of
from keepsake.ui.session import Session
from keepsake.ui.wording import counted, listed

_ROWS_AT_A_TIME = 25
_AGES = {30: "a month", 91: "3 months", 182: "6 months", 365: "a year", 730: "2 years"}
_DONE = {
    Verdict.REDUNDANT: "merged",
    Verdict.OUTDATED: "replaced",
    Verdict.EXPIRED: "archived as expired",
    Verdict.QUOTED: "reworded",
    Verdict.OLD: "archived",
}


@dataclass
class Tidying:
    days: int = DEFAULT_AGE.days
    findings: list[Finding] | None = None
    """None until a preview is asked for."""
    spared: set[str] = field(default_factory=set)
    shown: int = _ROWS_AT_A_TIME
    search: str = ""
    archive_shown: int = _ROWS_AT_A_TIME

    def of(self, verdict: str) -> list[Finding]:
        return [each for each in self.findings or () if each.verdict == verdict]

    def chosen(self, findings: list[Finding] | None) -> list[Finding]:
        return [each for each in findings or () if each.memory.id not in self.spared]


def _profile(session: Session) -> Place:
    return session.place.widened(Scope.PERSONAL)


def _archived(session: Session) -> list[Memory]:
    memories = session.vault.memories
    archive = memories.around(session.place, State.ARCHIVED)
    return memories.containing(archive, session.state(Tidying).search)


async def _enter(session: Session, parts: list[str]) -> None:
    state = session.state(Tidying)
    state.findings, state.archive_shown = None, _ROWS_AT_A_TIME


@screen("settings/knowledge/tidy", "Tidy and archive", enter=_enter, position=2)
def view(session: Session) -> Mapping[str, object]:
    return {
        "state": session.state(Tidying),
        "connections": session.vault.connections.all(),
        "ages": _AGES,
        "kept_importance": KEPT_IMPORTANCE,
        "archived": _archived(session),
        "profile": session.vault.places.path(_profile(session))[-1],
    }


@action("tidy.preview")
async def preview(session: Session, form: Form) -> None:
    state = session.state(Tidying)
    state.days = min(max(form.number("days"), min(_AGES)), max(_AGES))
    age = timedelta(days=state.days)
    connection = session.vault.connections.find(form["connection"])
    state.findings = await session.memory_at(_profile(session)).preview_tidy(
        age=age, model=connection
    )
    state.spared, state.shown = set(), _ROWS_AT_A_TIME


@action("tidy.choose")
async def choose(session: Session, form: Form) -> None:
    state = session.state(Tidying)
    ids = {form["id"]} if form["id"] else {each.memory.id for each in state.of(form["verdict"])}
    state.spared = state.spared - ids if form.flag("chosen") else state.spared | ids


@action("tidy.more")
async def show_more(session: Session, form: Form) -> None:
    session.state(Tidying).shown += _ROWS_AT_A_TIME


@action("tidy.apply")
async def apply(session: Session, form: Form) -> None:
    state = session.state(Tidying)
    chosen, state.findings = state.chosen(state.findings), None
    done = await session.memory_at(_profile(session)).tidy(chosen)
    counts = Counter(finding.verdict for finding in done)
    outcomes = [f"{counts[verdict]:,} {verb}" for verdict, verb in _DONE.items() if counts[verdict]]
    if skipped := len(chosen) - len(done):
        outcomes.append(f"{skipped:,} left alone, having changed since the preview")
    session.toast(f"Tidied: {listed(outcomes) or 'nothing to do'}.")


@action("archive.search")
async def search_archive(session: Session, form: Form) -> None:
    state = session.state(Tidying)
    state.search, state.archive_shown = form["search"], _ROWS_AT_A_TIME


@action("archive.more")
async def show_more_of_archive(session: Session, form: Form) -> None:
    session.state(Tidying).archive_shown += _ROWS_AT_A_TIME


@action("archive.restore_all")
async def restore_all(session: Session, form: Form) -> None:
    ids = [memory.id for memory in _archived(session)]
    await session.memory.restore(ids)
    session.toast(f"Restored {counted(len(ids), 'memory')}.")


@action("profile.reset")
async def reset(session: Session, form: Form) -> None:
    profile = _profile(session)
    name = session.vault.places.path(profile)[-1].name
    text = (
        f"This removes {listed(contents_of(session, profile))} from this profile and its projects, "
        "the archive included. Its chats stay readable but are no longer recalled. Other profiles, "
        "global memories and seed lines stay. This cannot be undone."
    )
    if await session.confirm(f"Reset “{name}”?", text, "Reset profile"):
        await session.memory.clear(profile)
        session.state(Tidying).findings = None
        session.toast("Profile reset.")
