"""`keepsake remember`, `recall`, `search`, `context`, `list` and `forget`."""

import click

from keepsake.cli import terminal, views
from keepsake.cli.ids import LISTED_STATES, find_memories, ids_argument
from keepsake.cli.invocation import (
    NO_PROJECT,
    Invocation,
    Named,
    command,
    confirm,
    level_option,
    yes_option,
)
from keepsake.documents.decoding import decode_text
from keepsake.learning.admission import AdmissionResult
from keepsake.model.callers import Policy
from keepsake.model.levels import Level
from keepsake.model.records import DEFAULT_IMPORTANCE, MAX_IMPORTANCE, Category, State
from keepsake.model.scopes import Scope
from keepsake.model.validation import MAX_TURN_LENGTH, valid_turn_text
from keepsake.recall.searching import HISTORY, KNOWLEDGE, SearchResult
from keepsake.ui.wording import counted

IMPORTANCE = click.IntRange(1, MAX_IMPORTANCE)

_OUTCOMES = {
    AdmissionResult.ADDED: "Remembered",
    AdmissionResult.REPEATED: "Already known",
    AdmissionResult.OUTDATED: "Kept as history, since a later memory contradicts it",
}

_query_argument = click.argument("query", nargs=-1, required=True)
_reading_level_option = level_option("Leave out what is above this level.")


@command()
@click.argument("text", nargs=-1, required=True)
@level_option("Which chats and agents may receive it.", Level.PRIVATE)
@click.option("--scope", type=Named(Scope), help="By default the project, or else the profile.")
@click.option("--importance", type=IMPORTANCE, default=DEFAULT_IMPORTANCE)
@click.option("--category", type=Named(Category), default="fact")
@click.option("--pin", is_flag=True, help="Put it in USER.md, which goes with every prompt.")
async def remember(
    call: Invocation,
    text: tuple[str, ...],
    level: Level,
    scope: Scope | None,
    importance: int,
    category: Category,
    pin: bool,
) -> None:
    """Save TEXT as a memory. With -, read it from standard input."""
    given = _standard_input() if text == ("-",) else " ".join(text)
    async with call.memory(needs=level) as memory:
        if scope is Scope.PROJECT and call.address.project is None:
            raise click.UsageError(NO_PROJECT)
        admitted = await memory.add(
            given,
            level=level,
            scope=scope or Scope.PROJECT,
            importance=importance,
            category=category,
            pinned=pin,
        )
        await call.vault.backfill.fill_fresh_facts()
        await call.vault.settling.settle([admitted.memory.id])
        saved, replaced = admitted.memory, call.vault.memories.replaced_by([admitted])
        call.report(
            {
                "result": admitted.result.name.lower(),
                **views.memory_json(saved),
                "replaced": [each.id for each in replaced],
            },
            [
                f"{_OUTCOMES[admitted.result]}: {saved.id} ({level.label}, {saved.place.scope})",
                *views.replaced_lines(replaced),
            ],
        )


@command()
@_query_argument
@click.option("--limit", "-n", type=click.IntRange(1), default=5)
@_reading_level_option
async def recall(call: Invocation, query: tuple[str, ...], limit: int, level: Level | None) -> None:
    """Show the memories and document passages that best match QUERY."""
    async with call.memory(up_to=level) as memory:
        _report(call, await memory.search(" ".join(query), KNOWLEDGE, limit))


@command()
@_query_argument
@click.option("--limit", "-n", type=click.IntRange(1), default=10)
@_reading_level_option
async def search(call: Invocation, query: tuple[str, ...], limit: int, level: Level | None) -> None:
    """Search past chats and agents' sessions, as in "What did we decide last week?"."""
    async with call.memory(up_to=level) as memory:
        _report(call, await memory.search(" ".join(query), HISTORY, limit))


@command()
@click.argument("prompt", nargs=-1, required=True)
@level_option("Show what an assistant of this level would get.")
async def context(call: Invocation, prompt: tuple[str, ...], level: Level | None) -> None:
    """Print the memory that would be sent with PROMPT. Nothing is sent or saved."""
    async with call.memory(up_to=level) as memory:
        reader = call.vault.scoped(call.address, Policy.for_assistant(level)) if level else memory
        chosen = await reader.build_context(valid_turn_text(" ".join(prompt), may_be_empty=True))
        message = chosen.message
        items = [views.hit_json(hit) for hit in chosen.used]
        call.report({"message": message, "items": items}, [message] if message else [])
        if not message:
            terminal.tell(reader.permissions.why_no_reads or "Nothing would be sent.")


@command("list")
@click.argument("words", nargs=-1)
@click.option("--category", type=Named(Category))
@click.option("--state", type=Named(LISTED_STATES), default="live")
@click.option("--all-projects", is_flag=True, help="Add the profile's other projects.")
@click.option("--limit", "-n", type=click.IntRange(1))
@_reading_level_option
async def list_memories(
    call: Invocation,
    words: tuple[str, ...],
    category: Category | None,
    state: State,
    all_projects: bool,
    limit: int | None,
    level: Level | None,
) -> None:
    """List memories, newest first. With WORDS, only those that hold all of them."""
    async with call.memory(up_to=level) as memory:
        found = await memory.listed(state, everywhere=all_projects)
        found = call.vault.memories.containing(found, " ".join(words))
        found = [each for each in found if category in (None, each.category)][:limit]
        call.report(map(views.memory_json, found), views.memory_lines(found))
        if not found:
            terminal.tell("No memories to list. Save one with `keepsake remember TEXT`.")


@command()
@ids_argument
@yes_option
async def forget(call: Invocation, ids: tuple[str, ...], yes: bool) -> None:
    """Delete memories for good, with their history, on every paired device."""
    async with call.memory() as memory:
        doomed = await find_memories(memory, ids)
        amount = counted(len(doomed), "memory")
        confirm("\n".join([*views.memory_lines(doomed), f"Delete {amount} for good?"]), yes=yes)
        deleted = [each.id for each in doomed]
        await memory.delete(deleted)
        call.report({"deleted": deleted}, [f"Deleted {amount}."])


def _standard_input() -> str:
    return decode_text(terminal.read(MAX_TURN_LENGTH))


def _report(call: Invocation, result: SearchResult) -> None:
    matches = [views.hit_json(hit) for hit in result.hits]
    call.report({"matches": matches, "withheld": result.withheld}, views.hit_lines(result.hits))
    if result.withheld:
        terminal.tell(f"Withheld, as above this level: {counted(result.withheld, 'match')}.")
    elif not result.hits:
        terminal.tell(result.why_none or "Nothing matches.")
