"""Importing files and folders, each with its own progress and result, and the list of documents."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from keepsake.documents.collections import CollectionReport
from keepsake.documents.folders import FileTree, FolderFile
from keepsake.documents.limits import RAISED_LIMITS, NoRoomError, check_size
from keepsake.errors import KeepsakeError, NotFoundError
from keepsake.exchange.arrivals import Arrival
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import Document, new_id
from keepsake.model.scopes import Place
from keepsake.pacing import OnProgress
from keepsake.ui.events import Form
from keepsake.ui.registry import action
from keepsake.ui.session import PROGRESS_SECONDS, Session
from keepsake.ui.wording import counted

_MOST_PATHS_ASKED_ABOUT = 12


@dataclass
class DocumentJob:
    arrival: Arrival
    place: Place
    level: Level
    workbench: bool = False
    masks_secrets: bool = False
    id: str = field(default_factory=new_id)
    progress: float = 0.0
    error: str = ""
    lacks_room: bool = False
    task: asyncio.Task[None] | None = None
    namesake: Document | None = None
    """An earlier document of its name, which the user may have it replace."""
    copy: Document | None = None
    """What it was stored as, beside its namesake."""
    report: CollectionReport | None = None

    @property
    def name(self) -> str:
        return self.arrival.name

    @property
    def is_over(self) -> bool:
        return bool(self.error or self.copy or self.report)


@dataclass
class DocumentJobs:
    jobs: dict[str, DocumentJob] = field(default_factory=dict)
    unannounced: list[Document] = field(default_factory=list)
    one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)


def document_values(session: Session, *, workbench: bool = False) -> Mapping[str, object]:
    vault, place = session.vault, session.place
    in_organization = vault.documents.in_organization(place.organization)
    documents = vault.documents.seen_from(place, workbench=workbench)
    return {
        "documents": documents,
        "unembedded": {each.id: vault.backfill.lacking(each.id) for each in documents},
        "documents_in_organization": len(in_organization),
        "limits": vault.documents.limits(place),
        "raised_limits": RAISED_LIMITS,
        "jobs": [
            job
            for job in session.state(DocumentJobs).jobs.values()
            if job.workbench == workbench and (job.place == place or not job.is_over)
        ],
    }


def start_import(session: Session, job: DocumentJob) -> None:
    """A job that has failed already is only shown."""
    session.state(DocumentJobs).jobs[job.id] = job
    if not job.error:
        job.task = session.spawn(_import(session, job))


async def _import(session: Session, job: DocumentJob, *, replace: bool = False) -> None:
    imports = session.state(DocumentJobs)
    earlier_copy = job.copy
    job.copy, job.report, job.error, job.lacks_room, job.progress = None, None, "", False, 0.0

    def show_progress(progress: float) -> None:
        job.progress = progress
        session.redraw_soon(PROGRESS_SECONDS)

    try:
        async with imports.one_at_a_time:
            if job.arrival.folder:
                await _import_folder(session, job, job.arrival.folder, show_progress)
            elif file := job.arrival.file:
                await _import_file(session, job, file, earlier_copy, replace, show_progress)
    except KeepsakeError as error:
        job.error, job.copy = str(error), earlier_copy
        job.lacks_room = isinstance(error, NoRoomError)
    finally:
        if not job.is_over:
            imports.jobs.pop(job.id, None)
        elif not (job.lacks_room and sum(each.lacks_room for each in imports.jobs.values()) > 1):
            session.page.effect("reveal", id=f"job-{job.id}")
        if imports.unannounced and all(each.is_over for each in imports.jobs.values()):
            _announce(session, imports)


async def _import_folder(
    session: Session, job: DocumentJob, folder: FileTree, on_progress: OnProgress
) -> None:
    job.report = await session.memory_at(job.place).import_folder(
        folder, level=job.level, workbench=job.workbench, on_progress=on_progress
    )
    job.lacks_room = job.report.lacks_room


async def _import_file(
    session: Session,
    job: DocumentJob,
    file: FolderFile,
    earlier_copy: Document | None,
    replace: bool,
    on_progress: OnProgress,
) -> None:
    documents = session.vault.documents
    # Checked before reading, so that a huge file never enters memory.
    check_size(file.size, documents.limits(job.place).file_bytes)
    job.namesake = documents.named(job.name, job.place, workbench=job.workbench)
    documents.require_room(job.place, job.namesake if replace else None)
    document = await session.memory_at(job.place).import_document(
        job.name,
        file.read(),
        level=privacy.rewritten_level(job.level, [earlier_copy.level] if earlier_copy else []),
        workbench=job.workbench,
        replace=replace,
        masks_secrets=job.masks_secrets,
        on_progress=on_progress,
    )
    session.state(DocumentJobs).unannounced.append(document)
    if earlier_copy:
        with suppress(NotFoundError):
            await documents.delete(earlier_copy.id)
    job.copy = document if job.namesake and not replace else None


def _announce(session: Session, imports: DocumentJobs) -> None:
    """One notice for all the files that were picked together."""
    added, imports.unannounced = imports.unannounced, []
    names = added[0].name if len(added) == 1 else counted(len(added), "document")
    passages = counted(sum(each.chunks for each in added), "passage")
    if not any(each.left_out for each in added):
        left_out = ""
    elif len(added) == 1:
        left_out = f" Left out: {'; '.join(added[0].left_out)}."
    else:
        left_out = " Parts were left out: see the list of documents."
    session.toast(f"Imported {names}: {passages}.{left_out}")


@action("documents.replace")
async def replace_namesake(session: Session, form: Form) -> None:
    job = session.state(DocumentJobs).jobs.get(form["id"])
    if job is None or job.namesake is None or not job.is_over:
        return
    text = (
        f"The earlier document’s {counted(job.namesake.chunks, 'passage')} will go for good. The "
        "new one keeps its name, its pause and at least its level."
    )
    if await session.confirm(f"Replace “{job.namesake.name}”?", text, "Replace"):
        job.task = session.spawn(_import(session, job, replace=True))


@action("documents.raise_limits")
async def raise_limits(session: Session, form: Form) -> None:
    """Everything that was refused for want of room in that organization is tried again."""
    jobs = session.state(DocumentJobs).jobs
    if asking := jobs.get(form["id"]):
        await session.vault.documents.raise_limits(asking.place)
        for job in jobs.values():
            if job.lacks_room and job.place.organization == asking.place.organization:
                job.lacks_room = False
                job.task = session.spawn(_import(session, job))


@action("documents.remove_missing")
async def remove_missing(session: Session, form: Form) -> None:
    job = session.state(DocumentJobs).jobs.get(form["id"])
    report = job.report if job else None
    if report is None or report.collection is None or not report.missing:
        return
    named = report.missing[:_MOST_PATHS_ASKED_ABOUT]
    if unnamed := len(report.missing) - len(named):
        named.append(f"and {unnamed:,} more")
    title = f"Remove {counted(len(report.missing), 'file')} from “{report.collection.name}”?"
    text = "Their passages go for good. Your own folder is not touched."
    if await session.confirm(title, text, "Remove", items=named):
        await session.vault.collections.remove_files(report.collection.id, report.missing)
        session.toast(f"Removed {counted(len(report.missing), 'file')}.")
        report.missing = []


@action("documents.reveal")
async def reveal(session: Session, form: Form) -> None:
    session.page.effect("reveal", id="documents-title")
    session.page.effect("focus", id="documents-title")


@action("documents.cancel")
async def cancel(session: Session, form: Form) -> None:
    job = session.state(DocumentJobs).jobs.pop(form["id"], None)
    if job and job.task and job.task.cancel() and job.arrival.folder:
        session.toast("Stopped. What was imported stays, and importing again adds the rest.")


@action("documents.cancel_all")
async def cancel_all(session: Session, form: Form) -> None:
    jobs = session.state(DocumentJobs).jobs
    while jobs:
        if task := jobs.popitem()[1].task:
            task.cancel()


@action("documents.pause")
async def pause(session: Session, form: Form) -> None:
    await session.vault.documents.set_paused(form["id"], paused=form.flag("paused"))


@action("documents.level")
async def set_level(session: Session, form: Form) -> None:
    await session.vault.documents.set_level(form["id"], form.level())


@action("documents.delete")
async def delete(session: Session, form: Form) -> None:
    document = session.vault.documents.require(form["id"])
    text = f"Its {counted(document.chunks, 'passage')} go for good. Your own files are not touched."
    if await session.confirm(f"Delete “{document.name}”?", text, "Delete"):
        await session.vault.documents.delete(document.id)
