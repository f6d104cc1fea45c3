"""Leading each file or folder that was picked to the import that suits it."""

from collections import defaultdict
from dataclasses import replace
from itertools import chain, repeat

from keepsake.documents.folders import FileTree, FolderFile, folder_of_files
from keepsake.exchange.arrivals import Arrival, Arrivals, sort_arrivals
from keepsake.model.levels import Level
from keepsake.ui.events import Form
from keepsake.ui.registry import action
from keepsake.ui.screens import importing
from keepsake.ui.screens.documents import DocumentJob, start_import
from keepsake.ui.session import Session


@action("documents.import")
async def pick_documents(session: Session, form: Form) -> None:
    """What holds memories or conversations goes on to the import with its preview."""
    workbench, level = form.flag("workbench"), form.level()
    arrivals = sort_arrivals(_given(form), as_exports=False if workbench else None)
    _show_refusals(session, arrivals, workbench=workbench)
    for each in arrivals.documents:
        job = DocumentJob(each, session.place, level, workbench, arrivals.are_several)
        start_import(session, job)
    for each in arrivals.exports:
        importing.start_preview(session, each, level)
    if arrivals.exports:
        await session.go(importing.PATH)


@action("importing.pick")
async def pick_exports(session: Session, form: Form) -> None:
    arrivals = sort_arrivals(_given(form), as_exports=True)
    _show_refusals(session, arrivals, workbench=False)
    for each in arrivals.documents:
        importing.offer_document(session, each, masks_secrets=arrivals.are_several)
    for each in arrivals.exports:
        importing.start_preview(session, each, Level.PRIVATE)


def _given(form: Form) -> list[FolderFile | FileTree]:
    """The shell sends a path for each file, which begins with its folder if it came in one."""
    loose: list[FolderFile | FileTree] = []
    folders: dict[str, list[FolderFile]] = defaultdict(list)
    for picked, path in zip(form.files, chain(form.all("paths"), repeat("")), strict=False):
        file = FolderFile(picked.name, picked.size, picked.open, fetch=picked.read)
        folder, _, within = path.partition("/")
        if within:
            folders[folder].append(replace(file, path=within))
        else:
            loose.append(file)
    return [*loose, *(folder_of_files(name, inside) for name, inside in folders.items())]


def _show_refusals(session: Session, arrivals: Arrivals, *, workbench: bool) -> None:
    skipped = [(each.path, f"{each.reason}, so it was skipped.") for each in arrivals.skipped]
    for name, error in (*skipped, *arrivals.refused):
        job = DocumentJob(Arrival(name), session.place, Level.PRIVATE, workbench, error=str(error))
        start_import(session, job)
