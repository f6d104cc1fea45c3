"""Settings > Project knowledge > Import: each file's preview, progress and result."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from keepsake.errors import KeepsakeError
from keepsake.exchange.import_plan import Choices, ImportReport
from keepsake.exchange.reading import EXTENSIONS
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import new_id
from keepsake.model.scopes import Place
from keepsake.recall.searching import HISTORY
from keepsake.ui.events import Form, PickedFile
from keepsake.ui.registry import action, screen
from keepsake.ui.session import PROGRESS_SECONDS, Session

PATH = "settings/knowledge/import"


class Stage(StrEnum):
    READING = "reading"
    PREVIEW = "preview"
    IMPORTING = "importing"
    DONE = "done"
    FAILED = "failed"


@dataclass
class ImportJob:
    file: PickedFile
    place: Place
    level: Level
    id: str = field(default_factory=new_id)
    stage: Stage = Stage.READING
    progress: float = 0.0
    report: ImportReport = field(default_factory=ImportReport)
    error: str = ""
    task: asyncio.Task[None] | None = None


@dataclass
class Jobs:
    by_id: dict[str, ImportJob] = field(default_factory=dict)
    one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)


@screen(PATH, "Import", position=5)
def view(session: Session) -> Mapping[str, object]:
    return {"jobs": [*reversed(session.state(Jobs).by_id.values())], "extensions": EXTENSIONS}


@action("importing.pick")
async def pick(session: Session, form: Form) -> None:
    for file in form.files:
        start_preview(session, file, Level.PRIVATE)


def start_preview(session: Session, file: PickedFile, level: Level) -> None:
    job = ImportJob(file, session.place, level)
    session.state(Jobs).by_id[job.id] = job

    async def preview() -> ImportReport:
        return await session.vault.imports.preview(
            file.name, file.open(), place=job.place, on_progress=_tracker(session, job)
        )

    job.task = session.spawn(_work(session, job, preview, then=Stage.PREVIEW))


@action("importing.confirm")
async def confirm(session: Session, form: Form) -> None:
    job = session.state(Jobs).by_id.get(form["id"])
    if job is None or job.stage is not Stage.PREVIEW:
        return
    privacy.require_workspace_memory(session.vault.settings)
    declined = set(job.report.kinds).difference(form.all("kinds"))
    choices = Choices(
        form.level(),
        memories="memories" not in declined,
        conversations="conversations" not in declined,
        documents="documents" not in declined,
        bring_back=form.flag("bring_back"),
    )

    async def run() -> ImportReport:
        report = await session.vault.imports.run(
            job.file.name,
            job.file.open(),
            place=job.place,
            choices=choices,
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
