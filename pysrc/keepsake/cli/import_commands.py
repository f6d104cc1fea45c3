"""`keepsake import` and `keepsake review`."""

import io
from dataclasses import asdict
from pathlib import Path
from typing import IO

import click

from keepsake.cli import background, terminal, views
from keepsake.cli.ids import picked
from keepsake.cli.invocation import Invocation, command, level_option
from keepsake.documents.limits import check_size
from keepsake.exchange.import_plan import Choices, ImportReport
from keepsake.exchange.reading import is_export
from keepsake.library.review import ReviewQueue
from keepsake.library.scoped import ScopedMemory
from keepsake.model.levels import Level
from keepsake.ui.wording import counted


@command("import")
@click.argument(
    "path", metavar="FILE", type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@level_option("Its level, unless the file names a higher one.", Level.PRIVATE)
@click.option(
    "--as",
    "kind",
    type=click.Choice(["memories", "document"]),
    help="By default its name decides.",
)
@click.option("--dry-run", is_flag=True, help="Only count what an export would add.")
@click.option("--bring-back", is_flag=True, help="Import again what was rejected or deleted.")
@click.option("--replace", is_flag=True, help="Replace a document of this name. Else both stay.")
async def import_file(
    call: Invocation,
    path: Path,
    level: Level,
    kind: str | None,
    dry_run: bool,
    bring_back: bool,
    replace: bool,
) -> None:
    """Import an export of Keepsake, ChatGPT, Claude, mem0 and others, or a document.

    Memories wait in quarantine for `keepsake review`. Conversations and documents are searchable
    at once.
    """
    with path.open("rb") as stream:
        holds_memories = kind == "memories" if kind else is_export(path.name, stream)
        if dry_run and not holds_memories:
            raise click.UsageError("--dry-run is for exports, and this file is a document.")
        # An export's count of what is already here would confirm guesses at any level's text.
        async with call.memory(needs=Level.ENCRYPTED if holds_memories else level) as memory:
            if holds_memories:
                choices = None if dry_run else Choices(level, bring_back=bring_back)
                report = await _read_export(call, memory, path.name, stream, choices)
                call.report(asdict(report), _report_lines(report, dry_run=dry_run))
            else:
                check_size(stream.seek(0, io.SEEK_END))
                stream.seek(0)
                await _import_document(call, memory, path.name, stream, level, replace=replace)
            if not dry_run:
                await background.index_everything(call.vault)


async def _read_export(
    call: Invocation, memory: ScopedMemory, name: str, stream: IO[bytes], choices: Choices | None
) -> ImportReport:
    """Without choices it is a preview."""
    imports = call.vault.imports
    with terminal.progress(f"Reading {name}") as advance:
        if choices is None:
            place = (await memory.reader()).place
            return await imports.preview(name, stream, place=place, on_progress=advance)
        place = (await memory.writer()).place
        return await imports.run(name, stream, place=place, choices=choices, on_progress=advance)


async def _import_document(
    call: Invocation,
    memory: ScopedMemory,
    name: str,
    stream: IO[bytes],
    level: Level,
    *,
    replace: bool,
) -> None:
    with terminal.progress(f"Reading {name}") as advance:
        document = await memory.import_document(
            name, stream.read(), level=level, replace=replace, on_progress=advance
        )
    if document.name != name.strip():
        terminal.tell("A document of that name is here already, and stays. See --replace.")
    if document.paused:
        terminal.tell("It is paused, as its earlier version was. Resume it on the Memory page.")
    call.report(
        {"id": document.id, "name": document.name, "passages": document.chunks},
        [f"Imported {document.name}: {counted(document.chunks, 'passage')}."],
    )


def _report_lines(report: ImportReport, *, dry_run: bool) -> list[str]:
    added = [
        counted(report.memories, "memory"),
        counted(report.conversations, "conversation"),
        counted(report.documents, "document"),
    ]
    lines = [f"{'Would import' if dry_run else 'Imported'} {', '.join(added)}."]
    if report.present:
        lines.append(f"Already here: {report.present:,}.")
    if report.removed:
        lines.append(f"Rejected or deleted earlier: {report.removed:,}. See --bring-back.")
    if report.problem_count:
        lines.append(f"Left out: {report.problem_count:,}.")
        lines += (views.indented(str(problem)) for problem in report.problems)
    if report.memories and not dry_run:
        lines.append("The memories are in quarantine. See `keepsake review`.")
    return lines


@command()
@click.argument("verdict", required=False, type=click.Choice(["accept", "reject"]))
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Everything that is listed.")
async def review(
    call: Invocation, verdict: str | None, ids: tuple[str, ...], everything: bool
) -> None:
    """List, accept or reject imports in quarantine, and what awaits your approval."""
    if bool(verdict) != (bool(ids) or everything) or (ids and everything):
        raise click.UsageError("Give accept or reject, followed by either ids or --all.")
    async with call.memory() as memory:
        queue = ReviewQueue(call.vault, memory)
        waiting = await queue.waiting()
        if verdict is None:
            call.report(map(views.waiting_json, waiting), views.waiting_lines(waiting))
            hint = "Next: `keepsake review accept|reject ID...|--all`."
            terminal.tell(hint if waiting else "Nothing is waiting.")
            return
        chosen = waiting if everything else picked(waiting, ids)
        if verdict == "accept":
            with terminal.progress("Accepting") as advance:
                await queue.accept(chosen, advance)
        else:
            await queue.reject(chosen)
        done = f"{verdict}ed"
        call.report({done: len(chosen)}, [f"{done.capitalize()} {counted(len(chosen), 'entry')}."])
        await background.index(call.vault)
