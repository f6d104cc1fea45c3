"""Settings > Project knowledge > Markdown files: USER.md and MEMORY.md."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from keepsake.memories.line_edits import FileChanges
from keepsake.memories.markdown import FileName
from keepsake.model.records import Memory, new_id
from keepsake.model.scopes import Place
from keepsake.recall.overview import OVERVIEW_BUDGET
from keepsake.ui.events import Form
from keepsake.ui.registry import action, screen
from keepsake.ui.screens.memory_editing import announce_saving
from keepsake.ui.session import Session
from keepsake.ui.wording import counted, kept_levels, listed

_DELETIONS_LISTED = 12


@dataclass
class OpenFile:
    name: FileName
    base: str
    """The file as it was when the user began to edit it."""
    is_edited: bool = False
    draft: str = field(default_factory=new_id)
    """The page keeps what is typed under this key."""


@dataclass
class Editor:
    files: dict[tuple[Place, FileName], OpenFile] = field(default_factory=dict)


def _read(session: Session, name: FileName) -> str:
    """Cached, as reading a file goes through all memories and each redraw compares it."""
    vault, caller = session.vault, session.memory.caller
    return vault.cached((_read, caller, name), lambda: vault.files.read(caller, name, marked=True))


def _opened(session: Session, name: FileName) -> OpenFile:
    files = session.state(Editor).files
    if (session.place, name) not in files:
        files[session.place, name] = OpenFile(name, _read(session, name))
    return files[session.place, name]


def _close(session: Session, name: FileName) -> None:
    session.state(Editor).files.pop((session.place, name), None)


async def _enter(session: Session, parts: list[str]) -> None:
    editor = session.state(Editor)
    editor.files = {key: file for key, file in editor.files.items() if file.is_edited}


@screen("settings/knowledge/files", "Markdown files", enter=_enter, position=1)
def view(session: Session) -> Mapping[str, object]:
    files = [_opened(session, name) for name in FileName if session.vault.settings.workspace_memory]
    stale = [file.name for file in files if file.base != _read(session, file.name)]
    return {"files": files, "stale": stale, "budget": OVERVIEW_BUDGET}


@action("files.note_edit")
async def note_edit(session: Session, form: Form) -> None:
    _opened(session, FileName.parse(form["file"])).is_edited = True


@action("files.reload")
async def reload(session: Session, form: Form) -> None:
    _close(session, FileName.parse(form["file"]))


@action("files.save")
async def save(session: Session, form: Form) -> None:
    file, memory = _opened(session, FileName.parse(form["file"])), session.memory
    files = session.vault.files
    planned = files.preview(memory.caller, file.name, form["text"], base=file.base, marked=True)
    if planned.deleted and not await _confirm_deleting(session, planned.deleted):
        return
    changes = await memory.save_file(
        file.name, form["text"], base=file.base, level=form.level(), marked=True
    )
    _close(session, file.name)
    outcome = f"{file.name}: {_outcome(changes)}{kept_levels(changes)}"
    announce_saving(session, outcome, changes.replaced)


async def _confirm_deleting(session: Session, doomed: list[Memory]) -> bool:
    lines = [memory.text for memory in doomed[:_DELETIONS_LISTED]]
    if unlisted := len(doomed) - len(lines):
        lines.append(f"… and {unlisted:,} more")
    return await session.confirm(
        f"Delete {counted(len(doomed), 'memory')}?",
        "You removed these lines. They go for good, with their history.",
        "Delete and save",
        items=lines,
    )


def _outcome(changes: FileChanges) -> str:
    counts = {
        "added": len(changes.added),
        "known already": len(changes.repeated),
        "edited": len(changes.edited),
        "deleted": len(changes.deleted),
    }
    done = listed([f"{count:,} {verb}" for verb, count in counts.items() if count])
    if changes.conflicting:
        both = counted(len(changes.conflicting), "line")
        return (
            f"{done or 'saved'}. {both} had changed elsewhere meanwhile, so your wording was added "
            "as a new, Encrypted memory."
        )
    return f"{done or 'nothing changed'}."
