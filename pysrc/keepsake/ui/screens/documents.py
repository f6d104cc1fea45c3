"""Importing files, each with its own progress and result, and the list of documents."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from keepsake.documents.reading import check_size
from keepsake.errors import KeepsakeError, NotFoundError
from keepsake.exchange import reading as exports
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import Document, new_id
from keepsake.model.scopes import Place
from keepsake.ui.events import Form, PickedFile
from keepsake.ui.registry import action
from keepsake.ui.screens import importing
from keepsake.ui.session import Session
from keepsake.ui.wording import counted


@dataclass
class DocumentJob:
    file: PickedFile
    place: Place
    level: Level
    workbench: bool
    id: str = field(default_factory=new_id)
    progress: float = 0.0
    error: str = ""
    task: asyncio.Task[None] | None = None
    namesake: Document | None = None
    """An earlier document of its name, which the user may have it replace."""
    copy: Document | None = None
    """What it was stored as, beside its namesake."""

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def is_over(self) -> bool:
        return bool(self.error or self.copy)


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
        "jobs": [
            job
            for job in session.state(DocumentJobs).jobs.values()
            if job.workbench == workbench and (job.place == place or not job.is_over)
        ],
    }


@action("documents.import")
async def import_files(session: Session, form: Form) -> None:
    """A file that holds memories or conversations goes on to the import with its preview."""
    workbench, found_export = form.flag("workbench"), False
    for file in form.files:
        if not workbench and exports.is_export(file.name, file.open()):
            importing.start_preview(session, file, form.level())
            found_export = True
            continue
        job = DocumentJob(file, session.place, form.level(), workbench)
        session.state(DocumentJobs).jobs[job.id] = job
        job.task = session.spawn(_import(session, job))
    if found_export:
        await session.go(importing.PATH)


async def _import(session: Session, job: DocumentJob, *, replace: bool = False) -> None:
    imports, documents = session.state(DocumentJobs), session.vault.documents
    earlier_copy, job.copy, job.error = job.copy, None, ""

    def show_progress(progress: float) -> None:
        job.progress = progress
        session.redraw_soon()

    try:
        # Checked before reading, so that a huge file never enters memory.
        check_size(job.file.size)
        async with imports.one_at_a_time:
            job.namesake = documents.named(job.name, job.place, workbench=job.workbench)
            document = await documents.add(
                job.name,
                await job.file.read(),
                place=job.place,
                level=privacy.rewritten_level(
                    job.level, [earlier_copy.level] if earlier_copy else []
                ),
                workbench=job.workbench,
                replace=replace,
                on_progress=show_progress,
            )
        imports.unannounced.append(document)
        if earlier_copy:
            with suppress(NotFoundError):
                await documents.delete(earlier_copy.id)
        job.copy = document if job.namesake and not replace else None
    except KeepsakeError as error:
        job.error, job.copy = str(error), earlier_copy
    finally:
        if job.is_over:
            session.page.effect("reveal", id=f"job-{job.id}")
        else:
            imports.jobs.pop(job.id, None)
        if imports.unannounced and all(each.is_over for each in imports.jobs.values()):
            _announce(session, imports)


def _announce(session: Session, imports: DocumentJobs) -> None:
    """One notice for all the files that were picked together."""
    added, imports.unannounced = imports.unannounced, []
    names = added[0].name if len(added) == 1 else counted(len(added), "document")
    session.toast(f"Imported {names}: {counted(sum(each.chunks for each in added), 'passage')}.")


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


@action("documents.reveal")
async def reveal(session: Session, form: Form) -> None:
    session.page.effect("reveal", id="documents-title")
    session.page.effect("focus", id="documents-title")


@action("documents.cancel")
async def cancel(session: Session, form: Form) -> None:
    job = session.state(DocumentJobs).jobs.pop(form["id"], None)
    if job and job.task:
        job.task.cancel()


@action("documents.pause")
async def pause(session: Session, form: Form) -> None:
    await session.vault.documents.set_paused(form["id"], paused=form.flag("paused"))


@action("documents.level")
async def set_level(session: Session, form: Form) -> None:
    await session.vault.documents.set_level(form["id"], form.level())


@action("documents.delete")
async def delete(session: Session, form: Form) -> None:
    document = session.vault.documents.require(form["id"])
    text = f"Its {counted(document.chunks, 'passage')} go for good. Your own file is not touched."
    if await session.confirm(f"Delete “{document.name}”?", text, "Delete"):
        await session.vault.documents.delete(document.id)
