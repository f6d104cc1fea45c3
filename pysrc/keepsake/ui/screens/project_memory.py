"""Settings > Project knowledge > Project memory: exporting, copying context and deleting."""

from collections.abc import Mapping

from keepsake.errors import InvalidInputError, PrivacyError
from keepsake.exchange.items import (
    Portable,
    PortableConvention,
    PortableConversation,
    PortableDocument,
    PortableMemory,
)
from keepsake.library.exporting import Export, Selection
from keepsake.model.callers import Policy
from keepsake.model.validation import valid_turn_text
from keepsake.ui.events import Form
from keepsake.ui.registry import action, screen
from keepsake.ui.screens.places import contents_of
from keepsake.ui.session import Session
from keepsake.ui.wording import counted, listed

_NOUNS: Mapping[type[Portable], str] = {
    PortableMemory: "memory",
    PortableConvention: "convention",
    PortableDocument: "document",
    PortableConversation: "conversation",
}


@screen("settings/knowledge/project", "Project memory", position=-1)
def view(session: Session) -> Mapping[str, object]:
    return {"name": _name(session), "contents": listed(contents_of(session, session.place))}


def _name(session: Session) -> str:
    return session.vault.places.path(session.place)[-1].name


@action("project.export")
async def export(session: Session, form: Form) -> None:
    selection = Selection(
        session.place,
        inherited=form.flag("inherited"),
        highest_level=form.level(),
        documents=form.flag("documents"),
        conversations=form.flag("conversations"),
    )
    gathered = await session.vault.exports.gather(selection)
    if not gathered.items:
        raise InvalidInputError("There is nothing to export here. Include more, or switch project.")
    as_markdown = form["format"] == "markdown"
    # The name says nothing of the project: the browser keeps a list of its downloads.
    name = f"keepsake-{gathered.made_at.date()}.{'md' if as_markdown else 'ndjson'}"
    parts = gathered.markdown() if as_markdown else gathered.ndjson()
    session.page.effect("save", name=name, text="".join(parts), saved=_summary(gathered))


def _summary(gathered: Export) -> str:
    counts = [counted(n, noun) for kind, noun in _NOUNS.items() if (n := gathered.count(kind))]
    levels = listed([level.label for level in gathered.levels])
    return f"Exported {listed(counts)} as plain text. Levels in the file: {levels}."


@action("project.copy_context")
async def copy_context(session: Session, form: Form) -> None:
    prompt = valid_turn_text(form["prompt"])
    memory = session.vault.scoped(session.place, Policy.for_program(form.level()))
    if why_not := memory.permissions.why_no_reads:
        raise PrivacyError(why_not)
    context = await memory.build_context(prompt)
    if context.message is None:
        withheld = " Something matches at a higher level." if context.withheld else ""
        raise InvalidInputError(f"That prompt recalls nothing, so nothing was copied.{withheld}")
    session.open_dialog("context", text=context.message, level=memory.level)
    session.page.effect("copy", text=context.message, copied="Context copied.")


@action("project.delete")
async def delete(session: Session, form: Form) -> None:
    place, name = session.place, _name(session)
    if place.project:
        title = f"Delete all memory of “{name}”?"
        reach = "Personal and global memories stay."
    else:
        title = f"Delete all memory of the profile “{name}”?"
        reach = "No project is active, so this reaches the profile and all of its projects."
    text = (
        f"{reach} This removes {listed(contents_of(session, place))}, with Workbench "
        "sources and imported conversations. Your chats stay readable but are no longer "
        "recalled. This cannot be undone."
    )
    if await session.confirm(title, text, "Delete"):
        await session.memory.clear(place)
        session.toast("Memory deleted.")
