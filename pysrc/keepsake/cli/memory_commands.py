"""`keepsake memory`: looking after what has been saved."""

from datetime import timedelta

import click

from keepsake.cli import background, editor, terminal, views
from keepsake.cli.ids import find_memories, ids_argument
from keepsake.cli.invocation import (
    NO_PROJECT,
    Invocation,
    Named,
    command,
    confirm,
    level_option,
    yes_option,
)
from keepsake.cli.recall_commands import IMPORTANCE
from keepsake.errors import InvalidInputError, PrivacyError
from keepsake.library.scoped import ScopedMemory
from keepsake.library.sharing import Sharing
from keepsake.memories.findings import DEFAULT_AGE
from keepsake.memories.line_edits import FileChanges
from keepsake.memories.markdown import FileName
from keepsake.model.levels import Level
from keepsake.model.records import Category
from keepsake.model.scopes import Scope
from keepsake.ui.wording import counted, kept_levels

_MAX_AGE_DAYS = 36_500

_file_argument = click.argument("name", metavar="[USER.md|MEMORY.md]", default="USER.md")


@command()
@click.option(
    "--older-than",
    "days",
    metavar="DAYS",
    type=click.IntRange(0, _MAX_AGE_DAYS),
    default=DEFAULT_AGE.days,
    help="Archive unimportant memories of this age.",
)
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@yes_option
async def tidy(call: Invocation, days: int, dry_run: bool, yes: bool) -> None:
    """Merge repeats, retire outdated memories and archive old ones."""
    async with call.memory() as memory:
        found = await memory.preview_tidy(age=timedelta(days=days))
        lines = [
            f"{each.memory.id}  {each.verdict}\n{views.indented(each.memory.text)}"
            for each in found
        ]
        if found and not dry_run:
            confirm("\n".join([*lines, f"Tidy {counted(len(found), 'memory')}?"]), yes=yes)
            found = await memory.tidy(found)
            lines = [f"Tidied {counted(len(found), 'memory')}."]
        findings = ({"verdict": each.verdict, **views.memory_json(each.memory)} for each in found)
        call.report({"applied": not dry_run, "findings": findings}, lines or ["Nothing to tidy."])


@command()
@click.option("--format", "form", type=click.Choice(["markdown", "ndjson"]), default="markdown")
@click.option("--documents/--no-documents", default=True)
@click.option("--conversations/--no-conversations", default=True)
@level_option("Leave out what is above this level.")
async def export(
    call: Invocation, form: str, documents: bool, conversations: bool, level: Level | None
) -> None:
    """Write memory to standard output, in plain text. NDJSON can be imported again.

    In a project it holds what that project sees; outside one, the profile with all its projects.
    """
    async with call.memory(up_to=level) as memory:
        made = await memory.export(documents=documents, conversations=conversations)
        terminal.write(made.ndjson() if call.as_json or form == "ndjson" else made.markdown())
        ceiling = memory.policy.unlocked
        if level is None and ceiling is not Level.ENCRYPTED:
            terminal.tell(f"This goes up to {ceiling.label}. For all, add --ask-passphrase.")


@command()
@click.option(
    "--only-project", is_flag=True, help="Reset this project, and leave the rest of the profile."
)
@yes_option
async def reset(call: Invocation, only_project: bool, yes: bool) -> None:
    """Empty the profile.

    Its memories, conventions, documents and searchable turns go, with those of its projects.
    """
    only_project = only_project or bool(call.project)
    async with call.memory(needs=Level.ENCRYPTED) as memory:
        place, names = (await memory.for_reading()).place, memory.names
        if only_project and place.project is None:
            raise click.UsageError(NO_PROJECT)
        place = place if only_project else place.widened(Scope.PERSONAL)
        call.vault.places.require(place.project or place.profile or "")
        what = f"the project {names[2]}" if only_project else f"the profile {names[1]}"
        live = sum(place.contains(each.place) for each in await memory.listed(everywhere=True))
        confirm(
            f"Delete {counted(live, 'memory')}, and the archive, conventions, documents and "
            f"searchable turns of {what}{'' if only_project else ' and all its projects'}, "
            "on every paired device?",
            yes=yes,
        )
        await memory.clear(place)
        call.report({"deleted": live}, [f"Reset {what}."])


@command()
@_file_argument
@level_option("Leave out what is above this level.")
async def show(call: Invocation, name: str, level: Level | None) -> None:
    """Print USER.md or MEMORY.md."""
    file = FileName.parse(name)
    async with call.memory(up_to=level) as memory:
        text = await memory.read_file(file, marked=True)
        call.report({"name": file, "text": text}, [text.rstrip()])


@command()
@_file_argument
@level_option("The level of new lines.", Level.PRIVATE)
async def edit(call: Invocation, name: str, level: Level) -> None:
    """Open USER.md or MEMORY.md in $EDITOR. A line that you remove is deleted for good.

    Each line ends with its level. To change that, change only the mark.
    """
    terminal.require_own()
    file = FileName.parse(name)
    async with call.memory(needs=level) as memory:
        changes = await _edited(memory, file, level)
        counts = {
            "added": len(changes.added) + len(changes.conflicting),
            "edited": len(changes.edited),
            "deleted": len(changes.deleted),
        }
        summary = ", ".join(f"{number} {what}" for what, number in counts.items())
        call.report(
            counts,
            [f"{file}: {summary}.{kept_levels(changes)}", *views.replaced_lines(changes.replaced)],
        )
        await call.vault.backfill.fill_fresh_facts()


async def _edited(memory: ScopedMemory, file: FileName, level: Level) -> FileChanges:
    await memory.for_writing()
    base = text = await memory.read_file(file, marked=True)
    while True:
        text = editor.edit(file, text)
        try:
            return await memory.save_file(file, text, base=base, level=level, marked=True)
        except (InvalidInputError, PrivacyError) as error:
            # There is no copy on disk, so giving up would lose the user's work.
            if not (terminal.is_attended() and terminal.agrees(f"{error}\nEdit it again?")):
                raise


@command("set")
@ids_argument
@level_option("Which chats and agents may receive them.")
@click.option("--importance", type=IMPORTANCE)
@click.option("--category", type=Named(Category))
@click.option("--pin/--unpin", default=None, help="Move to USER.md, or back to MEMORY.md.")
async def set_fields(
    call: Invocation,
    ids: tuple[str, ...],
    level: Level | None,
    importance: int | None,
    category: Category | None,
    pin: bool | None,
) -> None:
    """Change the level, importance, category or pin of memories."""
    if (level, importance, category, pin) == (None, None, None, None):
        raise click.UsageError("Say what to change, as with --level.")
    async with call.memory(needs=level) as memory:
        chosen = [each.id for each in await find_memories(memory, ids)]
        await memory.edit(chosen, level=level, importance=importance, category=category, pinned=pin)
        call.report({"changed": chosen}, [f"Changed {counted(len(chosen), 'memory')}."])


@command()
@ids_argument
async def unarchive(call: Invocation, ids: tuple[str, ...]) -> None:
    """Make archived or superseded memories live again."""
    async with call.memory() as memory:
        chosen = [each.id for each in await find_memories(memory, ids)]
        await memory.restore(chosen)
        await call.vault.backfill.fill_fresh_facts()
        call.report({"restored": chosen}, [f"Brought back {counted(len(chosen), 'memory')}."])


@command()
@level_option("The highest level to put in the file.", Level.ANONYMOUS)
@yes_option
async def share(call: Invocation, level: Level, yes: bool) -> None:
    """Share this project's memory in its repository.

    It is written to .keepsake/memory.ndjson, in plain text, for you to commit.
    """
    if call.checkout is None:
        raise click.UsageError("Run this in a repository, and name no other project.")
    async with call.memory(needs=level) as memory:
        sharing = Sharing(call.vault, memory)
        made = await sharing.prepare(level)
        amount = counted(made.count, "entry")
        if made.left_out:
            left_out = counted(made.left_out, "entry")
            terminal.tell(f"Left out, as above {level.label}: {left_out}. See --level.")
        if not made.count:
            raise InvalidInputError("This project has no memory to share at that level.")
        confirm(f"Write {amount} in plain text, for anyone with this repository to read?", yes=yes)
        path = call.checkout.write_shared(made.data)
        await sharing.note_seen(made.data)
        result = {"path": str(path), "shared": made.count, "left_out": made.left_out}
        call.report(result, [f"Wrote {amount} to {path}. Commit it to share it."])


@command(placed=False)
async def index(call: Invocation) -> None:
    """Finish indexing after an interrupted import."""
    terminal.require_own()
    async with call.unlocked() as unlocked:
        count = await background.index_everything(unlocked.vault)
        call.report({"indexed": count}, [f"Indexed {counted(count, 'text')}."])


memory = click.Group(
    "memory",
    [tidy, export, reset, show, edit, set_fields, unarchive, share, index],
    help="Look after what has been saved.",
)
