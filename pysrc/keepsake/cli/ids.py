"""Finding records by the ids that the user typed."""

from collections.abc import Sequence
from typing import TypeVar

import click

from keepsake.errors import InvalidInputError, NotFoundError
from keepsake.library.review import Reviewable
from keepsake.library.scoped import ScopedMemory
from keepsake.model.records import Memory, State

RecordT = TypeVar("RecordT", bound=Reviewable)

LISTED_STATES = (State.LIVE, State.ARCHIVED, State.SUPERSEDED)
_SHORTEST_ID = 4

ids_argument = click.argument("ids", metavar="ID...", nargs=-1, required=True)


async def find_memories(memory: ScopedMemory, ids: Sequence[str]) -> list[Memory]:
    """Among all of the profile's memories, live or not."""
    lists = [await memory.listed(state, everywhere=True) for state in LISTED_STATES]
    return picked([found for each in lists for found in each], ids)


def picked(records: Sequence[RecordT], ids: Sequence[str]) -> list[RecordT]:
    """The records with these ids. The beginning of an id will do, if no other starts so."""
    by_id = {record.id: record for record in records}
    chosen = {}
    for typed in (each.strip().lower() for each in ids):
        fitting = [typed] if typed in by_id else [each for each in by_id if each.startswith(typed)]
        if len(typed) < _SHORTEST_ID or len(fitting) > 1:
            raise InvalidInputError("That is too little of an id. Give more of it.")
        if not fitting:
            raise NotFoundError("Nothing here has that id. Take one from the list.")
        chosen[fitting[0]] = by_id[fitting[0]]
    return list(chosen.values())
