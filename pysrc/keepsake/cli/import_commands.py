"""`keepsake import` and `keepsake review`."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import click

from keepsake.cli import background, import_results, terminal, views
from keepsake.cli.ids import picked
from keepsake.cli.invocation import Invocation, command, level_option
from keepsake.documents.folders import (
    FileTree,
    FolderFile,
    Skipped,
    folder_at,
    opener_of,
    reason_to_skip,
)
from keepsake.documents.limits import NoRoomError, check_size, past_limit
from keepsake.errors import DocumentError, NotFoundError
from keepsake.exchange.arrivals import Arrival, Arrivals, sort_arrivals
from keepsake.exchange.import_plan import Choices
from keepsake.library.review import ReviewQueue
from keepsake.library.scoped import ScopedMemory
from keepsake.library.vault import Vault
from keepsake.model.levels import Level
from keepsake.ui.wording import counted

_PROPOSING_SECONDS = 5


@dataclass(frozen=True)
class _Options:
    level: Level
    kind: str | None
    dry_run: bool
    bring_back: bool
    replace: bool
    remove_missing: bool
    raise_limits: bool
    learn: bool
    connection: str | None


@command("import")
@click.argument(
    "paths",
    metavar="PATH...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, path_type=Path),
)
@level_option("Its level, unless the file names a higher one.", Level.PRIVATE)
@click.option(
    "--as",
    "kind",
    type=click.Choice(["memories", "document"]),
    help="By default its content decides.",
)
@click.option("--dry-run", is_flag=True, help="Only count what an export would add.")
@click.option("--bring-back", is_flag=True, help="Import again what was rejected or deleted.")
@click.option("--replace", is_flag=True, help="Replace a document of this name. Else both stay.")
@click.option("--remove-missing", is_flag=True, help="Remove, unasked, what left a folder.")
@click.option("--raise-limits", is_flag=True, help="Give this organization ten times the room.")
@click.option("--learn/--no-learn", default=True, help="Propose memories from conversations.")
@click.option("--connection", metavar="NAME", help="Send the conversations to this model for that.")
async def import_file(call: Invocation, paths: Sequence[Path], **given: Any) -> None:
    """Import documents, folders, zips, or exports of Keepsake, ChatGPT, Claude and others.

    A folder or a zip becomes one collection, and importing it again updates that. Documents and
    conversations are searchable at once. Memories, and those that are proposed from the
    conversations, wait in quarantine for `keepsake review`.
    """
    options = _Options(**given)
    as_exports = options.kind == "memories" if options.kind else None
    arrivals = sort_arrivals(
        [_given(each, len(paths) > 1) for each in paths], as_exports=as_exports
    )
    if options.dry_run and arrivals.documents:
        raise click.UsageError("--dry-run is for exports, and this file is a document.")
    # An export's count of what is already here would confirm guesses at any level's text.
    async with call.memory(needs=Level.ENCRYPTED if arrivals.exports else options.level) as memory:
        run = _ImportRun(call.vault, memory, options)
        refusals = await run.import_all(arrivals)
        if refusals and not arrivals.are_several:
            raise refusals[0]
        call.report(run.results if arrivals.are_several else run.results[0], run.lines)
        if not options.dry_run:
            if arrivals.exports and options.learn and await _finish_proposing(call.vault):
                terminal.tell("The proposals are in quarantine. See `keepsake review`.")
            await background.index_everything(call.vault)
        if refusals:
            raise DocumentError(
                refusals[0].cause, f"Not imported: {counted(len(refusals), 'path')}."
            )


def _given(path: Path, is_one_of_several: bool) -> FolderFile | FileTree | Skipped:
    if is_one_of_several and (reason := reason_to_skip(path)):
        return Skipped(path.name, reason)
    if path.is_dir():
        return folder_at(path)
    return FolderFile(path.name, path.stat().st_size, opener_of(path))


class _ImportRun:
    """Gathers each path's result, as JSON and as lines."""

    def __init__(self, vault: Vault, memory: ScopedMemory, options: _Options) -> None:
        self.results: list[object] = []
        self.lines: list[str] = []
        self._vault = vault
        self._memory = memory
        self._options = options

    async def import_all(self, arrivals: Arrivals) -> list[DocumentError]:
        """A path that is refused does not stop the others."""
        if self._options.raise_limits and not self._options.dry_run:
            await self._vault.documents.raise_limits((await self._memory.for_writing()).place)
        refused = [*arrivals.refused]
        for each in (*arrivals.exports, *arrivals.documents):
            try:
                if each in arrivals.exports:
                    if arrivals.are_several:
                        self.lines.append(f"{each.name}:")
                    await self._export(each)
                elif each.folder:
                    await self._folder(each.folder)
                elif each.file:
                    await self._document(each.file, masks_secrets=arrivals.are_several)
            except NoRoomError as error:
                offer = f"{error} Or add {import_results.MORE_ROOM}"
                refused.append((each.name, DocumentError(error.cause, offer)))
            except DocumentError as error:
                refused.append((each.name, error))
        for name, why in (*((each.path, each.reason) for each in arrivals.skipped), *refused):
            self.results.append({"name": name, "skipped": str(why)})
            self.lines.append(f"Skipped {name}: {why}")
        return [error for _, error in refused]

    async def _export(self, arrival: Arrival) -> None:
        imports, options = self._vault.imports, self._options
        with terminal.progress(f"Reading {arrival.name}") as advance, arrival.opened() as source:
            if options.dry_run:
                place = (await self._memory.for_reading()).place
                report = await imports.preview(
                    arrival.name, source, place=place, on_progress=advance
                )
            else:
                choices = Choices(
                    options.level,
                    bring_back=options.bring_back,
                    learn=options.learn,
                    connection=self._connection_id(),
                )
                place = (await self._memory.for_writing()).place
                report = await imports.run(
                    arrival.name, source, place=place, choices=choices, on_progress=advance
                )
        self.results.append(asdict(report))
        self.lines += import_results.export_lines(report, dry_run=options.dry_run)

    def _connection_id(self) -> str | None:
        if (name := self._options.connection) is None:
            return None
        for each in self._vault.connections.all():
            if each.name.casefold() == name.casefold():
                return each.id
        raise NotFoundError("No connection has that name. Add it in the page, under Connections.")

    async def _document(self, file: FolderFile, *, masks_secrets: bool) -> None:
        documents, place = self._vault.documents, (await self._memory.for_writing()).place
        check_size(file.size, documents.limits(place).file_bytes)
        with terminal.progress(f"Reading {file.path}") as advance:
            document = await self._memory.import_document(
                file.path,
                file.read(),
                level=self._options.level,
                replace=self._options.replace,
                masks_secrets=masks_secrets,
                on_progress=advance,
            )
        if document.name != file.path.strip():
            terminal.tell("A document of that name is here already, and stays. See --replace.")
        if document.paused:
            terminal.tell("It is paused, as its earlier version was. Resume it on the Memory page.")
        result = {"id": document.id, "name": document.name, "passages": document.chunks}
        self.results.append({**result, "left_out": document.left_out})
        self.lines.append(f"Imported {document.name}: {counted(document.chunks, 'passage')}.")
        if document.left_out:
            self.lines.append(f"Left out: {'; '.join(document.left_out)}.")

    async def _folder(self, folder: FileTree) -> None:
        with terminal.progress(f"Reading {folder.name}") as advance:
            report = await self._memory.import_folder(
                folder, level=self._options.level, on_progress=advance
            )
        collection, removed = report.collection, []
        if collection and report.missing and self._may_remove(report.missing):
            await self._vault.collections.remove_files(collection.id, report.missing)
            removed, report.missing = report.missing, []
            collection = self._vault.documents.require(collection.id)
        result = asdict(replace(report, collection=None)) | {"removed": removed}
        del result["collection"]
        held = {"id": collection.id, "passages": collection.chunks} if collection else {}
        name = collection.name if collection else folder.name
        self.results.append({"name": name, **held, **result})
        self.lines += import_results.folder_lines(name, report, removed)
        if collection is None:
            reasons = "; ".join(report.skipped_by_reason) or "It is empty"
            refusal = DocumentError("no-text", f"Nothing in this folder can be read: {reasons}.")
            raise past_limit(refusal, fits_if_raised=report.lacks_room)

    def _may_remove(self, paths: Sequence[str]) -> bool:
        if self._options.remove_missing:
            return True
        terminal.tell("\n".join(["No longer in the folder:", *map(views.indented, paths)]))
        return terminal.agrees(f"Remove {counted(len(paths), 'file')} from the collection?")


async def _finish_proposing(vault: Vault) -> bool:
    """Says whether there was anything to read."""
    learning = vault.imports.learning
    if unread := len(learning.unread()):
        terminal.tell(
            f"Proposing memories from {counted(unread, 'conversation')}. "
            "If you stop it, it goes on from there the next time."
        )
        with terminal.progress("Reading history") as advance:
            await learning.learn(on_progress=advance)
    _tell_if_unanswered(vault)
    return bool(unread)


def _tell_if_unanswered(vault: Vault) -> None:
    if unanswered := len(vault.imports.learning.unanswered()):
        terminal.tell(
            f"The model that you picked gave no usable answer for "
            f"{counted(unanswered, 'conversation')}, so Keepsake judged alone."
        )


async def _propose_briefly(vault: Vault) -> None:
    """A long history must not keep the user from what is there to review."""
    learning = vault.imports.learning
    with suppress(TimeoutError):
        async with asyncio.timeout(_PROPOSING_SECONDS):
            await learning.learn()
    _tell_if_unanswered(vault)
    if unread := len(learning.unread()):
        terminal.tell(
            f"More may follow from {counted(unread, 'imported conversation')}. "
            "To wait for all of it, import the same file again."
        )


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
        if verdict is None:
            await _propose_briefly(call.vault)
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
