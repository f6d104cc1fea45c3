"""What MEMORY.md holds for one caller: recent entries whole, and older ones summarised."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from keepsake.model.levels import Level
from keepsake.model.records import Memory
from keepsake.model.scopes import Place
from keepsake.recall.access import AccessFilter
from keepsake.recall.hits import Hit, hit_of_memory, hit_of_summary
from keepsake.recall.message import estimate_tokens
from keepsake.recall.summaries import gist
from keepsake.storage.record_store import RecordStore

# In tokens, counted as the entries are sent to a model: each with its source and date.
OVERVIEW_BUDGET = 8000
_SUMMARIES_BUDGET = 2000
_TOKENS_AROUND_AN_ENTRY = 4
_TOKENS_AROUND_A_SUMMARY = 24
# What matters this much, as an allergy does, is the last to be summarised however old it is.
_VITAL_IMPORTANCE = 8


@dataclass(frozen=True)
class Overview:
    entries: list[Hit]
    summaries: list[Hit]


def overview(store: RecordStore, access: AccessFilter) -> Overview:
    visible = list(filter(access.sees, store.view(_freshest_first, Memory)))
    whole = _leading(visible, OVERVIEW_BUDGET)
    if len(whole) < len(visible):
        whole = _leading(visible, OVERVIEW_BUDGET - _SUMMARIES_BUDGET)
    entries = access.current([hit_of_memory(memory) for memory in whole])
    return Overview(entries, _summaries(visible[len(whole) :], access))


def _leading(memories: list[Memory], tokens: int) -> list[Memory]:
    for count, memory in enumerate(memories):
        tokens -= estimate_tokens(f"{memory.source}, {memory.text}") + _TOKENS_AROUND_AN_ENTRY
        if tokens < 0:
            return memories[:count]
    return memories


def _summaries(older: list[Memory], access: AccessFilter) -> list[Hit]:
    """One for each level and scope, so that no summary mixes what two callers may not share."""
    groups: dict[tuple[Level, Place], list[Memory]] = defaultdict(list)
    for memory in older:
        groups[memory.level, memory.place].append(memory)
    summaries = []
    for group, told in zip(groups.values(), _share_budget(list(groups.values())), strict=True):
        current = {hit.id for hit in access.current([hit_of_memory(each) for each in told])}
        if sources := [memory for memory in told if memory.id in current]:
            summaries.append(hit_of_summary(sources, left_out=len(group) - len(told)))
    return summaries


def _share_budget(groups: Sequence[list[Memory]]) -> list[list[Memory]]:
    """The memories of each group that its summary has room for. The groups take turns."""
    tokens = _SUMMARIES_BUDGET - _TOKENS_AROUND_A_SUMMARY * len(groups)
    told: list[list[Memory]] = [[] for _ in groups]
    openings: set[tuple[int, str]] = set()
    for row in zip_longest(*groups):
        for number, memory in enumerate(row):
            if memory is None:
                continue
            opening, rest = gist(memory)
            is_new = (number, opening) not in openings
            tokens -= estimate_tokens(f"{opening}: {rest}; " if is_new else f"{rest}; ")
            if tokens < 0:
                return told
            openings.add((number, opening))
            told[number].append(memory)
    return told


def _freshest_first(memories: Iterable[Memory]) -> list[Memory]:
    return sorted(
        (memory for memory in memories if not memory.pinned),
        key=lambda each: (each.importance >= _VITAL_IMPORTANCE, each.last_touched_at),
        reverse=True,
    )
