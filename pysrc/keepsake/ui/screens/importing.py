"""Settings > Project knowledge > Import: each file's preview, progress and result."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from keepsake.errors import KeepsakeError
from keepsake.exchange.arrivals import Arrival
from keepsake.exchange.import_plan import Choices, ImportReport
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import new_id
from keepsake.model.scopes import Place
from keepsake.recall.searching import HISTORY
from keepsake.ui.events import Form
from keepsake.ui.registry import action, screen
from keepsake.ui.screens.documents import DocumentJob, document_values, start_import
from keepsake.ui.session import PROGRESS_SECONDS, Session

PATH = "settings/knowledge/import"


class Stage(StrEnum):
    READING = "reading"
    PREVIEW = "preview"
    DOCUMENT = "document"
    """It is no export, and is offered as a document."""
    IMPORTING = "importing"
    DONE = "done"
    FAILED = "failed"


@dataclass
class ImportJob:
    arrival: Arrival
    place: Place
    level: Level
    id: str = field(default_factory=new_id)
    stage: Stage = Stage.READING
    progress: float = 0.0
    report: ImportReport = field(default_factory=ImportReport)
    error: str = ""
    choices: Choices | None = None
    masks_secrets: bool = False
    task: asyncio.Task[None] | None = None


@dataclass
class Jobs:
    by_id: dict[str, ImportJob] = field(default_factory=dict)
    one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)


@screen(PATH, "Import", position=5)
def view(session: Session) -> Mapping[str, object]:
    return {
        **document_values(session),
        "imports": [*reversed(session.state(Jobs).by_id.values())],
        "connections": session.vault.connections.all(),
    }


def offer_document(session: Session, arrival: Arrival, *, masks_secrets: bool) -> None:
    job = ImportJob(arrival, session.place, Level.PRIVATE, masks_secrets=masks_secrets)
    job.stage = Stage.DOCUMENT
    session.state(Jobs).by_id[job.id] = job


def start_preview(session: Session, arrival: Arrival, level: Level) -> None:
    job = ImportJob(arrival, session.place, level)
    session.state(Jobs).by_id[job.id] = job

    async def preview() -> ImportReport:
        with arrival.opened() as source:
            return await session.vault.imports.preview(
                arrival.name, source, place=job.place, on_progress=_tracker(session, job)
            )

    job.task = session.spawn(_work(session, job, preview, then=Stage.PREVIEW))


@action("importing.as_document")
async def offer_as_document(session: Session, form: Form) -> None:
    if (job := session.state(Jobs).by_id.get(form["id"])) and job.stage is not Stage.IMPORTING:
        job.stage = Stage.DOCUMENT


@action("importing.confirm")
async def confirm(session: Session, form: Form) -> None:
    job = session.state(Jobs).by_id.get(form["id"])
    if job is None or job.stage not in (Stage.PREVIEW, Stage.DOCUMENT):
        return
    privacy.require_workspace_memory(session.vault.settings)
    level = form.level()
    if job.stage is Stage.DOCUMENT:
        del session.state(Jobs).by_id[job.id]
        start_import(session, DocumentJob(job.arrival, job.place, level, False, job.masks_secrets))
        return
    declined = set(job.report.kinds).difference(form.all("kinds"))
    connection = session.vault.connections.find(form["learn"])
    if connection:
        privacy.require_reader(level, connection.level)
    job.choices = Choices(
        level,
        memories="memories" not in declined,
        conversations="conversations" not in declined,
        documents="documents" not in declined,
        bring_back=form.flag("bring_back"),
        learn=form["learn"] != "never",
        connection=connection.id if connection else None,
    )
    _run(session, job)


@action("importing.raise_limits")
async def raise_limits(session: Session, form: Form) -> None:
    job = session.state(Jobs).by_id.get(form["id"])
    if job and job.stage is Stage.DONE:
        await session.vault.documents.raise_limits(job.place)
        _run(session, job)


def _run(session: Session, job: ImportJob) -> None:
    async def run() -> ImportReport:
        with job.arrival.opened() as source:
            report = await session.vault.imports.run(
                job.arrival.name,
                source,
                place=job.place,
                choices=job.choices,
                on_progress=_tracker(session, job),
            )
        session.spawn(session.memory.load(HISTORY))
        return report

    job.stage, job.progress = Stage.IMPORTING, 0.0
    job.task = session.spawn(_work(session, job, run, then=Stage.DONE))


@action("importing.dismiss")
async def dismiss(session: Session, form: Form) -> None:
    job = session.state(Jobs).by_id.pop(form["id"], None)
    if job and job.task and job.task.cancel() and job.stage is Stage.IMPORTING:
        session.toast("Stopped. What was imported stays, and importing again adds the rest.")


def _tracker(session: Session, job: ImportJob) -> Callable[[float], None]:
    def show_progress(progress: float) -> None:
        job.progress = progress
        session.redraw_soon(PROGRESS_SECONDS)

    return show_progress


async def _work(
    session: Session, job: ImportJob, step: Callable[[], Awaitable[ImportReport]], *, then: Stage
) -> None:
    stage = Stage.FAILED
    try:
        async with session.state(Jobs).one_at_a_time:
            job.report, stage = await step(), then
    except KeepsakeError as error:
        job.error = str(error)
    finally:
        job.stage = stage
